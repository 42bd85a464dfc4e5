"""Where in its page an approved note goes: the Timeline, another section, or in a passage's place."""

from dataclasses import replace

from kb.base.credentials import check_no_credential
from kb.base.names import is_timeline
from kb.index.reader import Reader
from kb.notes.entry import as_item, as_prose, section_entry, timeline_entry, times_written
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


def placed(reader: Reader, page: PageFile, note: Note, approval: Approval, force: bool) -> PageFile:
    """The page with the note in it. One that has it already is returned as it is."""
    note, section = as_approved(note, approval), approval.section
    check_no_credential_in(note, force)

    def edited(edit: PageEdit) -> PageFile:
        return PageChange(reader, page, edit, None, force).file

    if section is not None and not is_timeline(section):
        if times_written(entry := section_entry(note, page), page.text):
            return page
        if body.ends_in_list(parse_page(reader.config, page.path, page.text), section):
            entry = f"- {as_item(entry)}"
        return edited(PageEdit(action="append", name=page.path, text=entry, section=section))
    is_written = times_written(entry := timeline_entry(note, page), page.text)
    if approval.replaces is not None and not is_written:
        new = replacement_for(note, page, approval.replaces) if approval.by is None else approval.by
        old, line = approval.replaces, approval.line
        page = edited(PageEdit(action="replace", name=page.path, old=old, new=new, line=line))
    return page if is_written else timeline.with_lines(reader.config, page, entry, as_item=True)
