"""The tools that `--writable` adds. None can force its way past a guard, or read a file."""

from typing import Annotated, Any

import kb
from kb.mcp.tool import Answer, Name, Texts, Tool, about
from kb.render.edits import render_edit, render_edits
from kb.render.notes import render_captured
from kb.render.tables import render_added_record
from kb.wiki import Wiki
from kb.write.batch_file import as_edits

Edited = Answer[kb.EditResult]
Markdown = Annotated[str, about("Markdown")]
Section = Annotated[str | None, about("Only this heading")]
IfHash = Annotated[str | None, about("Only if the page still has the hash that `get` gave")]
_EDITS = "Each has `action` (new, append, replace, write, set or checked), `name`, and that tool's arguments"


def _edited(result: kb.EditResult) -> Edited:
    return result, render_edit(result)


def page_new(
    wiki: Wiki,
    name: Annotated[str, about("A name, or a path")],
    type: Annotated[str, about("Such as project, person or decision")],
    title: str | None = None,
    summary: Annotated[str | None, about("One sentence")] = None,
    text: Annotated[str | None, about("The body, in place of the type's template")] = None,
    private: bool = False,
) -> Edited:
    """Create a page. Search first: an existing page may own the subject."""
    return _edited(wiki.new_page(name, type, title=title, summary=summary, text=text, private=private))


def page_append(
    wiki: Wiki, name: Name, text: Markdown, section: Section = None, if_hash: IfHash = None
) -> Edited:
    """Add text at the end of a page or section."""
    return _edited(wiki.append(name, text, section=section, if_hash=if_hash))


def page_replace(
    wiki: Wiki, name: Name, old: str, new: str, section: Section = None, if_hash: IfHash = None
) -> Edited:
    """Change a piece of text that the page has exactly once."""
    return _edited(wiki.replace(name, old, new, section=section, if_hash=if_hash))


def page_write(
    wiki: Wiki, name: Name, text: Markdown, section: Section = None, if_hash: IfHash = None
) -> Edited:
    """Rewrite a page or one section."""
    return _edited(wiki.write_page(name, text, section=section, if_hash=if_hash))


def page_set(
    wiki: Wiki,
    name: Name,
    key: str,
    value: Annotated[Texts, about("One text or several. None at all, as [], removes the key")],
    add: Annotated[bool, about("Extend the key's list")] = False,
    if_hash: IfHash = None,
) -> Edited:
    """Set a front matter key."""
    given = value[0] if len(value) == 1 else list(value) or None
    return _edited(wiki.set_field(name, key, given, add=add, if_hash=if_hash))


def page_checked(wiki: Wiki, names: Annotated[Texts, about("Of the pages")]) -> Answer[kb.EditBatch]:
    """Record that pages are still true today."""
    done = wiki.edit(kb.PageEdit(action="checked", name=name) for name in names)
    return done, render_edits(done)


def page_batch(wiki: Wiki, edits: Annotated[list[dict[str, Any]], about(_EDITS)]) -> Answer[kb.EditBatch]:
    """Make several edits as one commit: all of them, or none."""
    done = wiki.edit(as_edits(edits))
    return done, render_edits(done)


def record_add(
    wiki: Wiki, log: Annotated[str, about("The file's stem")], fields: dict[str, Any]
) -> Answer[kb.AddedRecord]:
    """Append a record to a log. It gets an id and a date; a given id supersedes the earlier record."""
    added = wiki.add_record(log, fields)
    return added, render_added_record(added)


def raw_add(
    wiki: Wiki,
    text: str,
    name: Annotated[str, about("A file name for it")] = "capture.md",
    origin: Annotated[str, about("A URL, or where else it is from")] = "MCP",
) -> Answer[kb.Captured]:
    """Keep source text as it came, to be worked into pages later."""
    kept = wiki.capture(text.encode("utf-8", "replace"), name=name, origin=origin)
    return kept, render_captured(kept)


EDIT_TOOLS = (
    Tool(page_new, "adds"),
    Tool(page_append, "adds"),
    *(Tool(each, "changes") for each in (page_replace, page_write, page_set, page_checked, page_batch)),
    Tool(record_add, "adds"),
    Tool(raw_add, "adds"),
)
