"""Editing the redirects file as text, so that it keeps its shape, indentation and other entries."""

from kb.base.json_members import Member, as_json, find_members, skip_filler, with_members
from kb.errors import KbError
from kb.pages.redirects import parse_redirects
from kb.pages.scan import REDIRECTS_FILE
from kb.write.page_file import PageFile
from kb.write.staging import Staging


def read_redirects(staging: Staging) -> PageFile:
    file = PageFile(REDIRECTS_FILE, staging.stored(REDIRECTS_FILE) or b"")
    for problem in parse_redirects(file.text)[1]:
        if not problem.startswith("entry "):
            raise KbError(f"{REDIRECTS_FILE} {problem}. Correct it first: a move must add to it")
    return file


def stage_redirects(staging: Staging, file: PageFile, redirects: dict[str, str]) -> None:
    """New ones go before the other steps, and the rest after: a lookup between any two finds every page."""
    known = dict(parse_redirects(file.text)[0])
    early = _with_redirects(file, {old: new for old, new in redirects.items() if old not in known})
    late = _with_redirects(
        early, {old: redirects.get(old) for old, new in known.items() if redirects.get(old) != new}
    )
    if early.data != file.data:
        staging.write(REDIRECTS_FILE, early.data, first=True)
    if late.data != early.data:
        staging.write(REDIRECTS_FILE, late.data)


def _with_redirects(file: PageFile, changes: dict[str, str | None]) -> PageFile:
    """Each old name leads to its new one or, for None, is dropped."""
    if not changes:
        return file
    text = file.text if file.text.strip() else "{}\n"
    opening, members = _entries(text)
    written: list[str | None] = []
    waiting = {old: new for old, new in changes.items() if new is not None}
    for member in members:
        old = _old_name(member) or ""
        to = member if member.key is not None else _field(text, member, "to") if old in changes else None
        if old in changes and changes[old] is None:
            written.append(None)
        elif old in changes and to:
            written.append(
                text[member.start : to.value_start] + as_json(changes[old]) + text[to.end : member.end]
            )
            waiting.pop(old, None)
        else:
            written.append(text[member.start : member.end])
    last = members[-1] if members else None
    for old, new in waiting.items():
        if text[opening] == "{":
            written.append(
                as_json(old) + (text[last.key_end : last.value_start] if last else ": ") + as_json(new)
            )
        else:
            written.append(_row_like(text, last, old, new))
    return file.with_text(with_members(text, opening, members, written))


def entry_lines(text: str) -> dict[str | None, int]:
    """The line of each old name's first entry. The text is known to be valid JSON."""
    lines: dict[str | None, int] = {}
    line, position = 1, 0
    for member in _entries(text)[1]:
        line, position = line + text.count("\n", position, member.start), member.start
        lines.setdefault(_old_name(member), line)
    return lines


def _row_like(text: str, model: Member | None, old: str, new: str) -> str:
    source, target = (_field(text, model, key) if model else None for key in ("from", "to"))
    if not (model and source and target):
        return f'{{"from": {as_json(old)}, "to": {as_json(new)}}}'
    fields = find_members(text, model.start)
    pairs = sorted([(source, old), (target, new)], key=lambda pair: pair[0].start)
    written = [text[field.start : field.value_start] + as_json(name) for field, name in pairs]
    before, between = text[model.start : fields[0].start], text[fields[0].end : fields[1].start]
    return before + between.join(written) + text[fields[-1].end : model.end]


def _entries(text: str) -> tuple[int, list[Member]]:
    opening = skip_filler(text, 0)
    for member in find_members(text, opening):
        if member.key == "redirects" and isinstance(member.value, (dict, list)):
            opening = member.value_start
    return opening, find_members(text, opening)


def _field(text: str, row: Member, key: str) -> Member | None:
    fields = find_members(text, row.start) if isinstance(row.value, dict) else []
    return next((field for field in fields if (field.key or "").lower() == key), None)


def _old_name(member: Member) -> str | None:
    if member.key is not None:
        return member.key.strip()
    row = member.value if isinstance(member.value, dict) else {}
    return next((str(value).strip() for key, value in row.items() if key.lower() == "from"), None)
