"""The queue of notes: adding, listing, archiving and filing."""

import os
from collections.abc import Iterable
from contextlib import suppress
from itertools import product
from typing import Any

from kb.base.config import Config
from kb.base.data_folder import inbox_dir, inbox_dirs
from kb.base.files import make_private_dir
from kb.base.in_a_run import check_may_edit
from kb.base.lock import Lock
from kb.base.name_holder import NAMED, named_dir
from kb.base.names import fold
from kb.base.places import INBOX, wikis_home
from kb.errors import FailsAs, NoAnswer
from kb.index.reader import Reader
from kb.notes.filing import Filing, apart_from_handover, filed_under, sees_notes
from kb.notes.listed import relist
from kb.notes.stored import STATES, StoredNote, note_names, read_note, state_dir
from kb.results import Note, NoteState, Record
from kb.search.find import find_page

NO_PUBLIC_NOTES = "a public view shows no notes. Do that without --public or a public route"
_SHORTEST_PREFIX = 4


class DamagedNote(Record):
    file: str
    reason: str


class Inbox(Record):
    notes: list[Note]  # by page, the unfiled last; within a page, oldest first
    damaged: list[DamagedNote]


class StrayInbox(Record):
    """Pending notes that no wiki reads any more: theirs was moved without a name, or given another."""

    inbox: str
    wiki: str
    notes: int


def inbox_lock(inbox: str) -> Lock:
    """Only guards against doubles, so a holder that hangs is not waited for without end."""
    make_private_dir(inbox)
    return Lock(inbox, 15, None)


def adopt_earlier_notes(config: Config) -> None:
    """Bring in notes from before the wiki had its name, so that they move with it from now on."""
    inbox, *earlier = inbox_dirs(config)
    for old, new in ((state_dir(old, state), state_dir(inbox, state)) for old in earlier for state in STATES):
        with suppress(OSError):  # they are read where they are until then
            for name in note_names(old):
                make_private_dir(new)
                os.rename(f"{old}/{name}", f"{new}/{name}")


def read_notes(config: Config, *, archived: bool) -> tuple[dict[str, StoredNote], list[DamagedNote]]:
    """By id, whoever may see them."""
    adopt_earlier_notes(config)
    notes, damaged = {}, []
    for state, inbox in product(STATES if archived else STATES[:1], inbox_dirs(config)):
        with FailsAs(f"cannot read {(folder := state_dir(inbox, state))}", "Check its permissions"):
            names = sorted(note_names(folder))
        for file in (os.path.join(folder, name) for name in names):
            try:
                note = read_note(file, state)
                notes[note.id] = note
            except (OSError, ValueError) as error:
                if os.path.lexists(file):  # else it was archived just now
                    reason = error.strerror if isinstance(error, OSError) else error
                    damaged.append(DamagedNote(file=file, reason=str(reason)))
    return notes, damaged


class Queue:
    """The notes that `reader` may see, each with the page that it is about today."""

    def __init__(self, reader: Reader, *, archived: bool = False) -> None:
        self._reader = reader
        self.stored, self.damaged = read_notes(reader.config, archived=archived)
        self.filing = filing = Filing(reader)
        self.stored = {id: note for id, note in self.stored.items() if filing.is_shown(note.fields)}
        self._paths = {id: filing.path_of(note.fields) for id, note in self.stored.items()}
        if reader.is_restricted:  # it could be about a hidden page
            self.damaged = []

    def note(self, stored: StoredNote) -> Note:
        return stored.as_note(self._paths[stored.id])

    def notes(self) -> list[Note]:
        def place(stored: StoredNote) -> tuple[bool, str, tuple[int, str]]:
            path = self._paths[stored.id]
            return path is None, path or stored.fields["page"], stored.order

        return [self.note(stored) for stored in sorted(self.stored.values(), key=place)]

    def pick(self, ids: str | Iterable[str]) -> list[StoredNote]:
        """All of these notes, or an error. The start of an id will do."""
        picked = {}
        for given in [ids] if isinstance(ids, str) else ids:
            start = given.strip().lower()
            candidates = [start] if start in self.stored else self.stored
            found = [id for id in candidates if id.startswith(start) and len(start) >= _SHORTEST_PREFIX]
            if len(found) != 1:
                problem = "several notes have an id that starts with" if found else "no note has the id"
                advice = "See `kb inbox`" if sees_notes(self._reader) else f"Note that {NO_PUBLIC_NOTES}"
                raise NoAnswer(f"{problem} {given!r}, so nothing was changed. {advice}")
            picked[found[0]] = self.stored[found[0]]
        return list(picked.values())

    def replaced_handovers(self, notes: Iterable[StoredNote]) -> list[StoredNote]:
        """The pending ones that are older than a handover among `notes`, on the same page."""
        newest = {
            self._subject(note): note.order
            for note in sorted(notes, key=lambda note: note.order)
            if note.is_handover
        }
        pending = (note for note in self.stored.values() if note.is_handover and note.state == "pending")
        return [note for note in pending if note.order < newest.get(self._subject(note), note.order)]

    def _subject(self, note: StoredNote) -> tuple[str | None, str]:
        return (path, "") if (path := self._paths[note.id]) else (None, fold(note.fields["page"]))

    def change(self, stored: StoredNote, state: "NoteState | None" = None, **fields: Any) -> None:
        inbox = inbox_dir(self._reader.config)
        advice = f"Check {inbox} and the free space, then try again"
        with FailsAs(f"cannot change note {stored.id}", advice), inbox_lock(inbox):
            # Each choice that overrules an earlier one counts, so that it wins on other machines too.
            if "page" in fields or (state and stored.state not in ("pending", state)):
                fields["revision"] = stored.fields["revision"] + 1
            if fields:
                os.stat(stored.file)  # or one that was archived just now would come back
                stored.save(**fields)
            if state:
                stored.move(state_dir(inbox, state))
                stored.state = state


def list_inbox(reader: Reader, name: str | None, archived: bool) -> Inbox:
    queue = Queue(reader, archived=archived)
    notes = queue.notes()
    if name is not None:
        unfiled = [note for note in notes if note.path is None and fold(note.page) == fold(name)]
        try:
            path = find_page(reader, name)[0].page.path
            notes = [note for note in notes if note.path == path] + unfiled
        except NoAnswer:
            if not unfiled:
                raise
            notes = unfiled
    return Inbox(notes=notes, damaged=queue.damaged)


def list_for_review(reader: Reader) -> Inbox:
    """The pending notes, but for handovers."""
    inbox = list_inbox(reader, None, False)
    inbox.notes = apart_from_handover(inbox.notes)[0]
    return inbox


def archive_notes(reader: Reader, ids: str | Iterable[str], state: NoteState) -> Inbox:
    check_may_edit()
    with inbox_lock(inbox_dir(reader.config)):
        queue = Queue(reader, archived=True)
        picked = queue.pick(ids)
        for stored in set(queue.replaced_handovers(picked)).difference(picked):  # or one would take its place
            queue.change(stored, "done")
        for stored in picked:
            queue.change(stored, state)
    return Inbox(notes=[queue.note(stored) for stored in picked], damaged=[])


def assign_note(reader: Reader, id: str, name: str) -> Note:
    """File a note under a page. An archived one becomes pending again."""
    check_may_edit()
    with inbox_lock(inbox_dir(reader.config)):
        queue = Queue(reader, archived=True)
        [stored] = queue.pick(id)
        page = find_page(reader, name)[0].page
        fields = filed_under(reader, page) | {"page": name, "hidden_from": []}
        queue.change(stored, "pending", **fields | {"hidden_from": queue.filing.hidden_from(fields)})
    relist(reader.config, stored.id, page.path)
    return stored.as_note(page.path)


def stray_inboxes(config: Config) -> list[StrayInbox]:
    own, found = inbox_dirs(config), []
    for key in sorted(os.listdir(wikis_home())) if os.path.isdir(wikis_home()) else []:
        inbox = f"{wikis_home()}/{key}/{INBOX}"
        with suppress(OSError, ValueError):
            if inbox not in own and (names := note_names(inbox)):
                wiki = read_note(f"{inbox}/{min(names)}").fields["wiki"]
                # A named wiki whose old folder is gone has only moved, and still reads its inbox,
                # unless it is this one and kb could not tell.
                is_named = key.startswith(NAMED) and f"{wikis_home()}/{key}" != named_dir(config)
                if wiki and (wiki == config.root or not (is_named or os.path.isdir(wiki))):
                    found.append(StrayInbox(inbox=inbox, wiki=wiki, notes=len(names)))
    return found
