"""`kb eval add`: a real miss becomes a lookup in a tuning set."""

import json
import os
from collections.abc import Iterable
from typing import Any

from kb.base.config import Config
from kb.base.json_file import write_file
from kb.base.names import caseless
from kb.errors import KbError, NoAnswer
from kb.evaluation.metrics import DEPTH, first_rank
from kb.evaluation.results import AddedLookup
from kb.evaluation.scoring import Search
from kb.evaluation.sets import FORMAT_VERSION, find_set, is_held_out, own_set, parse_lookups, read_json
from kb.index.reader import Reader
from kb.pages.markdown import plain_text
from kb.results import Page, as_list
from kb.search.find import find_page
from kb.search.links import heading_line
from kb.search.resolve import locate_with_records
from kb.write.page_file import write_lock


def add_lookup(
    reader: Reader,
    search: Search,
    query: str,
    expect: str | Iterable[str] | None,
    section: str | None,
    kind: str | None,
    given_file: str | os.PathLike[str] | None,
) -> AddedLookup:
    """A query that the set has already gains the pages, and is not counted twice."""
    query, names = query.strip(), as_list(expect)
    if not query or not names:
        raise KbError("a lookup needs words and a page: kb eval add WORDS --expect NAME")
    found = [find_page(reader, name, or_record=True) for name in names]
    pages = [match.page for match, _ in found]
    section = section or next((heading for _, heading in found if heading), None)
    fields = {"kind": kind, "section": _real_heading(pages, section) if section else None}
    ranked = [hit.path for hit in search(query, DEPTH).hits]
    file = _target(reader.config, given_file)
    with write_lock(reader.config):
        document = _read_tuning_set(reader.config, file)
        before = _layout(document)
        entry = next((e for e in document["lookups"] if caseless(e["query"]) == caseless(query)), None)
        if entry is None:
            document["lookups"].append(entry := {"query": query, "expect": []})
        written = entry["expect"] if isinstance(entry["expect"], list) else [entry["expect"]]
        known = [match.page.path for name in written for match in locate_with_records(reader, name)[0]]
        if new := [path for path in dict.fromkeys(page.path for page in pages) if path not in known]:
            entry["expect"] = written + new
        entry.update({key: value for key, value in fields.items() if value})
        if changed := _layout(document) != before:
            write_file(file, _layout(document))
    return AddedLookup(
        file=file,
        query=query,
        expect=known + new,
        changed=changed,
        lookups=len(document["lookups"]),
        rank=first_rank(ranked, known + new),
    )


def _real_heading(pages: list[Page], section: str) -> str:
    for page in pages:
        if line := heading_line(page, section) or heading_line(page, plain_text(section)):
            return next(heading for _, heading, at in page.outline if at == line)
    raise NoAnswer(f"{pages[0].path} has no heading {section!r}. `kb get` lists its outline")


def _target(config: Config, given: str | os.PathLike[str] | None) -> str:
    if given:
        return find_set(config, given)
    file = own_set(config, "tuning")
    if os.path.commonpath([config.root, os.path.realpath(file)]) != config.root:
        raise KbError(f"{file} is a symlink out of the wiki. To write there, name it with --set")
    return file


def _read_tuning_set(config: Config, file: str) -> dict[str, Any]:
    new = {"version": FORMAT_VERSION, "role": "tuning", "lookups": []}
    document = read_json(file) if os.path.exists(file) and os.path.getsize(file) else new
    if is_held_out(config, file, document):
        raise KbError(f"{file} is held out, and a miss that you have seen would bias it. Add to a tuning set")
    parse_lookups(file, document)
    if "lookups" not in document:
        raise KbError(f"{file} is a qmd fixture, which kb only reads. Add to a set in kb's format")
    return {"version": FORMAT_VERSION, **document}


def _layout(document: dict[str, Any]) -> str:
    """One lookup a line, so that an addition is a small diff."""

    def line(value: object) -> str:
        return json.dumps(value, ensure_ascii=False)

    head = "".join(f"  {line(key)}: {line(value)},\n" for key, value in document.items() if key != "lookups")
    lookups = ",\n".join(f"    {line(entry)}" for entry in document["lookups"])
    return f'{{\n{head}  "lookups": [\n{lookups}\n  ]\n}}\n'
