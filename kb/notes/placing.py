"""Where in its page an approved note goes: the Timeline, another section, or in a passage's place."""

from dataclasses import replace
from itertools import groupby

from kb.base.credentials import check_no_credential
from kb.base.names import is_timeline
from kb.index.reader import Reader
from kb.notes.entry import Written, as_item, as_prose, section_entry, timeline_entry
from kb.pages.markdown import split_at_code
from kb.pages.parse import parse_page
from kb.results import Note, Record
from kb.write import body, timeline
from kb.write.change import PageChange, PageEdit
from kb.write.page_file import PageFile


class Approval(Record):
    """With only its `id`, the note goes into the Timeline as it is."""

    id: str
    text: str | None = None  # other words for the note
    source: str | None = None
    section: str | None = None  # at the end of this one instead
    replaces: str | None = None  # this exact text changes too, so that the Timeline says why
    line: int | None = None  # where that text starts, should the page have it twice
    by: str | None = None  # what it becomes; the note's words by default
    seen: Note | None = None  # as the reviewer saw it. If it has changed since, it is not written


def as_approved(note: Note, approval: Approval) -> Note:
    return replace(note, text=approval.text or note.text, source=approval.source or note.source)


def check_no_credential_in(note: Note, force: bool) -> None:
    if not force:
        check_no_credential(f"note {note.id}", f"{note.text}\n{note.source or ''}")


def replacement_for(note: Note, page: PageFile, passage: str) -> str:
    """Code stays in the Timeline: a passage is part of a paragraph."""
    words = as_prose(split_at_code(note.text)[0], page)
    lacks_a_stop = words and passage.endswith((".", "。")) and not words.endswith(tuple(".!?。"))
    return words.removesuffix(":") + passage[-1] if lacks_a_stop else words


def placed(reader: Reader, page: PageFile, approved: list[tuple[Note, Approval]], force: bool) -> PageFile:
    """The page with the notes in it, but for those that it has already."""
    # Plain entries go in together, or each would cost a reading of the whole page.
    for is_plain, run in groupby(approved, key=lambda pair: _is_plain(pair[1])):
        notes = [(as_approved(note, approval), approval) for note, approval in run]
        for note, _ in notes:
            check_no_credential_in(note, force)
        if is_plain:
            page = _in_timeline(reader, page, [note for note, _ in notes])
        else:
            for note, approval in notes:
                page = _edited_in(reader, page, note, approval, force)
    return page


def _is_plain(approval: Approval) -> bool:
    return approval.replaces is None and (approval.section is None or is_timeline(approval.section))


def _in_timeline(reader: Reader, page: PageFile, notes: list[Note]) -> PageFile:
    written = Written(page.text)
    entries = list(dict.fromkeys(timeline_entry(note, page) for note in notes if not written.has(note, page)))
    return timeline.with_lines(reader.config, page, entries, as_items=True) if entries else page


def _edited_in(reader: Reader, page: PageFile, note: Note, approval: Approval, force: bool) -> PageFile:
    def edited(edit: PageEdit) -> PageFile:
        return PageChange(reader, page, edit, None, force).file

    written, section = Written(page.text), approval.section
    if section is not None and not is_timeline(section):
        if written.times(entry := section_entry(note, page)):
            return page
        if body.ends_in_list(parse_page(reader.config, page.path, page.text), section):
            entry = f"- {as_item(entry)}"
        return edited(PageEdit(action="append", name=page.path, text=entry, section=section))
    if written.has(note, page):
        return page
    old = approval.replaces or ""
    new = replacement_for(note, page, old) if approval.by is None else approval.by
    page = edited(PageEdit(action="replace", name=page.path, old=old, new=new, line=approval.line))
    return _in_timeline(reader, page, [note])
