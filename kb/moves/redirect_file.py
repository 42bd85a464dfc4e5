"""Editing the redirects file as text, so that it keeps its shape, indentation and other entries."""

import json
import os
import re
from typing import Any, NamedTuple

from kb.config import Config
from kb.edits.page_file import Edit, PageFile, read_page
from kb.errors import KbError
from kb.pages.redirects import parse_redirects
from kb.pages.scan import REDIRECTS_FILE

_DECODER = json.JSONDecoder(parse_int=str, parse_float=str)
_FILLER = re.compile(r"[\s,:]*")


class _Member(NamedTuple):
    key: str | None  # None in a list
    value: Any
    start: int
    key_end: int
    value_start: int
    end: int


def read_redirects(config: Config) -> PageFile:
    if not os.path.lexists(config.file(REDIRECTS_FILE)):
        return PageFile(REDIRECTS_FILE, b"")
    file = read_page(config, REDIRECTS_FILE)
    for problem in parse_redirects(file.text)[1]:
        if not problem.startswith("entry "):
            raise KbError(f"{REDIRECTS_FILE} {problem}. Correct it first: a move must add to it")
    return file


def with_redirect(file: PageFile, old: str, new: str) -> PageFile:
    if not file.text.strip():
        file = file.with_text("{}\n")
    text = file.text
    opening, members = _entries(text)
    if same := [member for member in members if _old_name(member) == old]:
        targets = [member if member.key is not None else _field(text, member, "to") for member in same]
        if all(targets):
            return file.edited(Edit(to.value_start, to.end, _quoted(new)) for to in targets if to)
    last = members[-1] if members else None
    if text[opening] == "{":
        entry = _quoted(old) + (text[last.key_end : last.value_start] if last else ": ") + _quoted(new)
    else:
        entry = _row_like(text, last, old, new)
    if last is None:
        line = text[text.rfind("\n", 0, opening) + 1 : opening]
        indent = line[: len(line) - len(line.lstrip())]
        closing = _skip(text, opening + 1)
        return file.edited([Edit(opening + 1, closing, f"\n{indent}  {entry}\n{indent}")])
    gap = text[len(text[: last.start].rstrip()) : last.start]
    return file.edited([Edit(last.end, last.end, f",{gap}{entry}")])


def without_redirect(file: PageFile, old: str) -> PageFile:
    while True:
        opening, members = _entries(file.text)
        at = next((n for n, member in enumerate(members) if _old_name(member) == old), None)
        if at is None:
            return file
        if at:
            span = members[at - 1].end, members[at].end
        elif len(members) > 1:
            span = members[0].start, members[1].start
        else:
            span = opening + 1, _skip(file.text, members[0].end)
        file = file.edited([Edit(*span, "")])


def entry_lines(text: str) -> dict[str | None, int]:
    """The line of each old name's first entry. The text is known to be valid JSON."""
    lines: dict[str | None, int] = {}
    line, position = 1, 0
    for member in _entries(text)[1]:
        line, position = line + text.count("\n", position, member.start), member.start
        lines.setdefault(_old_name(member), line)
    return lines


def _row_like(text: str, model: _Member | None, old: str, new: str) -> str:
    source, target = (_field(text, model, key) if model else None for key in ("from", "to"))
    if not (model and source and target):
        return f'{{"from": {_quoted(old)}, "to": {_quoted(new)}}}'
    fields = _members(text, model.start)
    pairs = sorted([(source, old), (target, new)], key=lambda pair: pair[0].start)
    written = [text[field.start : field.value_start] + _quoted(name) for field, name in pairs]
    before, between = text[model.start : fields[0].start], text[fields[0].end : fields[1].start]
    return before + between.join(written) + text[fields[-1].end : model.end]


def _quoted(name: str) -> str:
    return json.dumps(name, ensure_ascii=False)


def _skip(text: str, position: int) -> int:
    filler = _FILLER.match(text, position)
    return filler.end() if filler else position


def _members(text: str, opening: int) -> list[_Member]:
    """Those of the object or list that opens there. The text is known to be valid JSON."""
    members = []
    start = _skip(text, opening + 1)
    while text[start] not in "]}":
        key, key_end = _DECODER.raw_decode(text, start) if text[opening] == "{" else (None, start)
        value_start = _skip(text, key_end)
        value, end = _DECODER.raw_decode(text, value_start)
        members.append(_Member(key, value, start, key_end, value_start, end))
        start = _skip(text, end)
    return members


def _entries(text: str) -> tuple[int, list[_Member]]:
    opening = _skip(text, 0)
    for member in _members(text, opening):
        if member.key == "redirects" and isinstance(member.value, (dict, list)):
            opening = member.value_start
    return opening, _members(text, opening)


def _field(text: str, row: _Member, key: str) -> _Member | None:
    fields = _members(text, row.start) if isinstance(row.value, dict) else []
    return next((field for field in fields if (field.key or "").lower() == key), None)


def _old_name(member: _Member) -> str | None:
    if member.key is not None:
        return member.key.strip()
    row = member.value if isinstance(member.value, dict) else {}
    return next((str(value).strip() for key, value in row.items() if key.lower() == "from"), None)
