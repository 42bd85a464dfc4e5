"""Where in its page an approved note goes: the Timeline, another section, or in a passage's place."""

from dataclasses import replace
from itertools import groupby

from kb.base.credentials import check_no_credential
from kb.base.names import is_timeline
from kb.errors import KbError, Refused
from kb.index.reader import Reader
from kb.notes.corrections import Correctable
from kb.notes.entry import Written, as_item, section_entry, timeline_entry
from kb.pages.parse import parse_page
from kb.results import Note, Record
from kb.write import body, timeline
from kb.write.change import PageChange, PageEdit
from kb.write.page_file import Edit, PageFile
from kb.write.replace import only_place


class Approval(Record):
    """With only its `id`, the note replaces what it says it does, and goes into the Timeline."""

    id: str
    text: str | None = None  # other words for the note
    source: str | None = None
    section: str | None = None  # at the end of this one instead
    replaces: str | None = None  # this exact text changes too, so that the Timeline says why
    line: int | None = None  # where that text starts, should the page have it twice
    by: str | None = None  # what it becomes; the note's words by default
    seen: Note | None = None  # as the reviewer saw it. If it has changed since, it is not written


def as_approved(note: Note, approval: Approval) -> Note:
    old = approval.replaces or (None if approval.section else note.replaces)
    return replace(note, text=approval.text or note.text, source=approval.source or note.source, replaces=old)


def check_no_credential_in(note: Note, force: bool) -> None:
    if not force:
        check_no_credential(f"note {note.id}", f"{note.text}\n{note.source or ''}")


class Placing:
    """Puts notes into `page`, but for those that it has already."""

    def __init__(self, reader: Reader, page: PageFile, force: bool) -> None:
        self._reader, self._force = reader, force
        self.page = page
        self.refused: dict[str, KbError] = {}  # by id: the corrections that cannot be made

    def place(self, approved: list[tuple[Note, Approval]]) -> None:
        # Those with no place chosen go in together, or each would cost a reading of the whole page.
        for is_as_queued, run in groupby(approved, key=lambda pair: _is_as_queued(pair[1])):
            notes = [(as_approved(note, approval), approval) for note, approval in run]
            for note, _ in notes:
                check_no_credential_in(note, self._force)
            if is_as_queued:
                self._as_queued([note for note, _ in notes])
            else:
                for note, approval in notes:
                    self._as_chosen(note, approval)

    def _as_queued(self, notes: list[Note]) -> None:
        written = Written(self.page.text)
        made = {note.id for note in notes if written.has(note, self.page)}
        if corrections := [note for note in notes if note.replaces]:
            made -= self._correct(corrections, made)
        self._add_to_timeline([note for note in notes if note.id not in made and note.id not in self.refused])

    def _correct(self, notes: list[Note], recorded: set[str]) -> set[str]:
        """Returns the ids of those that it made. A `recorded` one may have been undone since."""
        page, made = Correctable(self._reader, self.page), list[tuple[Edit, Note]]()
        for note in notes:
            old = note.replaces or ""
            try:
                span = page.find(old, note.replaces_at)
            except Refused as refusal:
                if note.id not in recorded:
                    self.refused[note.id] = KbError(f"the text that it replaces has changed: {refusal}")
                continue
            if note.id in recorded and old in note.text:
                continue
            try:
                edit, is_plain = page.edit_for(span, old, note.text)
                if first := next((n for e, n in made if e.start < edit.end and edit.start < e.end), None):
                    raise KbError(f"note {first.id} has replaced the same text")
                if not is_plain:
                    self._check(page, edit)
                made.append((edit, note))
            except KbError as error:
                self.refused[note.id] = error
        self.page = self.page.edited(edit for edit, _ in made)
        return {note.id for _, note in made}

    def _check(self, page: Correctable, edit: Edit) -> None:
        """As `kb page replace` would. Nor does a note decide who sees its page."""
        old, line, was = self.page.text[edit.start : edit.end], page.line_at(edit.start), page.parsed.page
        file = self._edited(PageEdit(action="replace", name=was.path, old=old, new=edit.text, line=line))
        now = parse_page(self._reader.config, file.path, file.text).page
        if (now.private, now.draft, now.hides) != (was.private, was.draft, was.hides):
            raise KbError("it would change who sees the page. Use `kb page set`")

    def _as_chosen(self, note: Note, approval: Approval) -> None:
        page, written, section = self.page, Written(self.page.text), approval.section
        if section is not None and not is_timeline(section):
            if not written.times(entry := section_entry(note, page)):
                if body.ends_in_list(parse_page(self._reader.config, page.path, page.text), section):
                    entry = f"- {as_item(entry)}"
                self.page = self._edited(
                    PageEdit(action="append", name=page.path, text=entry, section=section)
                )
        elif not written.has(note, page):
            old, line = approval.replaces or "", approval.line
            new = replacement_for(self._reader, note, page, approval) if approval.by is None else approval.by
            self.page = self._edited(PageEdit(action="replace", name=page.path, old=old, new=new, line=line))
            self._add_to_timeline([note])

    def _add_to_timeline(self, notes: list[Note]) -> None:
        if entries := list(dict.fromkeys(timeline_entry(note, self.page) for note in notes)):
            self.page = timeline.with_lines(self._reader.config, self.page, entries, as_items=True)

    def _edited(self, edit: PageEdit) -> PageFile:
        return PageChange(self._reader, self.page, edit, None, self._force).file


def replacement_for(reader: Reader, note: Note, page: PageFile, approval: Approval) -> str:
    """What the text that a reviewer has chosen becomes."""
    start = only_place(page.path, page.text, old := approval.replaces or "", approval.line)
    edit = Correctable(reader, page).edit_for((start, start + len(old)), old, note.text)[0]
    return page.text[start : edit.start] + edit.text


def _is_as_queued(approval: Approval) -> bool:
    return approval.replaces is None and (approval.section is None or is_timeline(approval.section))
