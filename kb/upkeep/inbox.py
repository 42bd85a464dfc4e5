"""The queue of notes: listing, archiving and assigning."""

import os
from collections.abc import Iterable
from contextlib import suppress

from kb.config import Config
from kb.errors import KbError, NoAnswer
from kb.index.reader import Reader
from kb.lookup.find import find_page
from kb.records import Note, Record
from kb.text.names import fold
from kb.upkeep import note_store
from kb.upkeep.note_files import DONE, DROPPED, PENDING, Filing, StoredNote, inbox_dirs, note_names, read_note
from kb.upkeep.notes import own_names
from kb.upkeep.places import INBOX, NAMED, inbox_dir, wikis_home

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


class Queue:
    """The notes that `reader` may see, each with the page that it is about today."""

    def __init__(self, reader: Reader, *, archived: bool = False) -> None:
        self._reader = reader
        self.damaged: list[DamagedNote] = []
        note_store.adopt_earlier_notes(reader.config)
        self.stored: dict[str, StoredNote] = {}
        for state in (PENDING, DONE, DROPPED) if archived else (PENDING,):
            for inbox in inbox_dirs(reader.config):
                self._read(note_store.state_dir(inbox, state), state)
        filing = Filing(reader)
        self._paths = {id: filing.path_of(note) for id, note in self.stored.items()}
        if reader.is_restricted:  # an unfiled or damaged note could be about a hidden page
            visible = {path for path in set(self._paths.values()) if path and reader.address_of(path)}
            self.stored = {id: note for id, note in self.stored.items() if self._paths[id] in visible}
            self.damaged = []

    def _read(self, folder: str, state: str) -> None:
        try:
            names = sorted(note_names(folder))
        except OSError as error:
            raise KbError(f"cannot read {folder}: {error.strerror}. Check its permissions") from None
        for name in names:
            file = os.path.join(folder, name)
            try:
                note = read_note(file, state)
                self.stored[note.id] = note
            except (OSError, ValueError) as error:
                if os.path.lexists(file):  # else it was archived just now
                    reason = error.strerror if isinstance(error, OSError) else error
                    self.damaged.append(DamagedNote(file=file, reason=str(reason)))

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
            found = [id for id in self.stored if id.startswith(start) and len(start) >= _SHORTEST_PREFIX]
            if len(found) != 1:
                problem = "several notes have an id that starts with" if found else "no note has the id"
                raise NoAnswer(f"{problem} {given!r}, so nothing was changed. See `kb inbox`")
            picked[found[0]] = self.stored[found[0]]
        return list(picked.values())

    def archive(self, stored: StoredNote, state: str) -> None:
        try:
            note_store.archive(stored, inbox_dir(self._reader.config), state)
        except OSError as error:
            raise _not_changed(stored, error) from None


def _not_changed(stored: StoredNote, error: OSError) -> KbError:
    folder = os.path.dirname(stored.file)
    return KbError(f"cannot change note {stored.id}: {error.strerror}. Check {folder}, then try again")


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


def archive_notes(reader: Reader, ids: str | Iterable[str], state: str) -> Inbox:
    with note_store.inbox_lock(inbox_dir(reader.config)):
        queue = Queue(reader, archived=True)
        picked = queue.pick(ids)
        for stored in picked:
            queue.archive(stored, state)
    return Inbox(notes=[queue.note(stored) for stored in picked], damaged=[])


def assign_note(reader: Reader, id: str, name: str) -> Note:
    """File a note under a page. An archived one becomes pending again."""
    with note_store.inbox_lock(inbox_dir(reader.config)):
        queue = Queue(reader, archived=True)
        [stored] = queue.pick(id)
        page = find_page(reader, name)[0].page
        try:
            note_store.rewrite(stored, page=name, path=page.path, names=own_names(reader, page))
        except OSError as error:
            raise _not_changed(stored, error) from None
        queue.archive(stored, PENDING)
    return stored.as_note(page.path)


def stray_inboxes(config: Config) -> list[StrayInbox]:
    own, found = inbox_dirs(config), []
    for key in sorted(os.listdir(wikis_home())) if os.path.isdir(wikis_home()) else []:
        inbox = f"{wikis_home()}/{key}/{INBOX}"
        with suppress(OSError, ValueError):
            if inbox not in own and (names := note_names(inbox)):
                wiki = read_note(f"{inbox}/{min(names)}").fields["wiki"]
                # A named wiki whose old folder is gone has only moved, and still reads its inbox.
                is_named = key.startswith(NAMED)
                if wiki and (wiki == config.root or not (is_named or os.path.isdir(wiki))):
                    found.append(StrayInbox(inbox=inbox, wiki=wiki, notes=len(names)))
    return found
