"""The tools that `--writable` adds. None can force its way past a guard, or read a file."""

from __future__ import annotations

from typing import Any

import kb
from kb.mcp.tool import Tool, field, texts
from kb.mcp.tools import NAME
from kb.render.edits import render_edit, render_edits
from kb.render.notes import render_captured
from kb.render.tables import render_added_record
from kb.wiki import Wiki
from kb.write.batch_file import FIELDS, as_edits


def _set(
    wiki: Wiki, name: str, key: str, value: list[str], add: bool = False, if_hash: str | None = None
) -> kb.EditResult:
    return wiki.set_field(
        name, key, value if value[1:] else next(iter(value), None), add=add, if_hash=if_hash
    )


def _checked(wiki: Wiki, names: list[str]) -> kb.EditBatch:
    return wiki.edit(kb.PageEdit(action="checked", name=name) for name in names)


def _batch(wiki: Wiki, edits: list[Any]) -> kb.EditBatch:
    return wiki.edit(as_edits(edits))


def _capture(wiki: Wiki, text: str, name: str = "capture.md", origin: str = "MCP") -> kb.Captured:
    return wiki.capture(text.encode("utf-8", "replace"), name=name, origin=origin)


def _one(result: kb.EditResult, _: object) -> str:
    return render_edit(result)


def _many(batch: kb.EditBatch, _: object) -> str:
    return render_edits(batch)


_TEXT = field("string", "Markdown")
_IF_HASH = field("string", "Only if the page still has the hash that `get` gave")
_WHERE = {"section": field("string", "Only this heading"), "if_hash": _IF_HASH}

EDIT_TOOLS = (
    Tool(
        "page_new",
        Wiki.new_page,
        _one,
        "Create a page. Search first: an existing page may own the subject.",
        name=field("string", "A name, or a path"),
        type=field("string", "Such as project, person or decision"),
        title=field("string"),
        summary=field("string", "One sentence"),
        text=field("string", "The body, in place of the type's template"),
        private=field("boolean"),
    ).that("adds"),
    Tool(
        "page_append",
        Wiki.append,
        _one,
        "Add text at the end of a page or section.",
        name=NAME,
        text=_TEXT,
        **_WHERE,
    ).that("adds"),
    Tool(
        "page_replace",
        Wiki.replace,
        _one,
        "Change a piece of text that the page has exactly once.",
        name=NAME,
        old=field("string"),
        new=field("string"),
        **_WHERE,
    ).that("changes"),
    Tool(
        "page_write", Wiki.write_page, _one, "Rewrite a page or one section.", name=NAME, text=_TEXT, **_WHERE
    ).that("changes"),
    Tool(
        "page_set",
        _set,
        _one,
        "Set a front matter key.",
        name=NAME,
        key=field("string"),
        value=texts("One text or several. None at all, as [], removes the key"),
        add=field("boolean", "Extend the key's list"),
        if_hash=_IF_HASH,
    ).that("changes"),
    Tool(
        "page_checked",
        _checked,
        _many,
        "Record that pages are still true today.",
        names=texts("Of the pages"),
    ).that("changes"),
    Tool(
        "page_batch",
        _batch,
        _many,
        "Make several edits as one commit: all of them, or none.",
        edits=field(
            "array",
            "Each has `action`, `name`, and the other arguments of that page_ tool",
            items=field("object", properties={"action": {"enum": list(FIELDS)}, "name": field("string")}),
        ),
    ).that("changes"),
    Tool(
        "record_add",
        Wiki.add_record,
        lambda added, _: render_added_record(added),
        "Append a record to a log. It gets an id and a date; a given id supersedes the earlier record.",
        log=field("string", "The file's stem"),
        fields=field("object"),
    ).that("adds"),
    Tool(
        "raw_add",
        _capture,
        lambda kept, _: render_captured(kept),
        "Keep source text as it came, to be worked into pages later.",
        text=field("string"),
        name=field("string", "A file name for it"),
        origin=field("string", "A URL, or where else it is from"),
    ).that("adds"),
)
