"""Keeping the notes in step with a change to the pages. Each part can be repeated after a kill."""

from collections.abc import Container
from typing import Any

from kb.base.data_folder import inbox_dir
from kb.errors import KbError
from kb.index.reader import Reader
from kb.notes.entry import has_links
from kb.notes.filing import filed_under
from kb.notes.inbox import Queue, inbox_lock
from kb.notes.leases import others_leases
from kb.notes.listed import relist
from kb.notes.stored import StoredNote
from kb.results import Lease
from kb.search.view import View
from kb.write.steps import Change


class NoteKeeper:
    """The part of a writer's `Dependents` that is kept in the inbox."""

    def __init__(self, view: View) -> None:
        self._view = view

    def others_leases(self, reader: Reader) -> dict[str, Lease]:
        return others_leases(reader)

    def prepare_notes(self, change: Change) -> None:
        if moving := change.destinations():
            self._view.read(lambda reader: pin_notes(reader.unrestricted(), moving), walk=True)
        if change.notes:
            self._view.read(lambda reader: _mark_written(reader, change.notes))

    def withdrawn_notes(self, change: Change) -> dict[str, str]:
        if not change.notes:
            return {}
        return self._view.read(lambda reader: _withdrawn(reader.unrestricted(), change.notes))

    def settle_notes(self, moved: dict[str, str], written: dict[str, list[str]]) -> dict[str, str]:
        if moved:
            self._view.read(lambda reader: _follow(reader.unrestricted(), moved), walk=True)
        try:
            return self._view.read(lambda reader: _archive(reader.unrestricted(), written)) if written else {}
        except (KbError, OSError) as error:  # the next harvest archives them, so no writer need wait
            return {id: str(error) for ids in written.values() for id in ids}


def pin_notes(reader: Reader, moving: Container[str] = (), *, archived: bool = True) -> None:
    """Write into each note its page of today, and who cannot see that, while the page is there to tell.

    A guess is not made a fact, but for the pages that are `moving`.
    """
    queue = Queue(reader, archived=archived)
    for stored in queue.stored.values():
        fields: dict[str, Any] = {"hidden_from": queue.filing.hidden_from(stored.fields)}
        path = queue.note(stored).path
        is_sure = path in moving or not queue.filing.is_guess(stored.fields)
        if path and path != stored.fields["path"] and is_sure:
            fields |= _refiled(reader, stored, path)
        if stored.fields | fields != stored.fields:
            queue.change(stored, **fields)


def _follow(reader: Reader, moved: dict[str, str]) -> None:
    queue = Queue(reader, archived=True)
    for stored in queue.stored.values():
        path = moved.get(stored.fields["path"])
        if path and path != stored.fields["path"] and (fields := _refiled(reader, stored, path)):
            fields["hidden_from"] = queue.filing.hidden_from(stored.fields | fields)
            relist(reader.config, stored.id, path, instead_of=stored.fields["path"])
            queue.change(stored, **fields)


def _refiled(reader: Reader, stored: StoredNote, path: str) -> dict[str, Any]:
    if not (page := reader.page_at(path)):
        return {}
    return filed_under(reader, page) | {"private": page.private or stored.fields.get("private", False)}


def _mark_written(reader: Reader, notes: dict[str, list[str]]) -> None:
    """Should such a note stay pending, a move may rewrite its line, which the next harvest has to know."""
    queue = Queue(reader)
    for stored in filter(None, (queue.stored.get(id) for ids in notes.values() for id in ids)):
        if has_links(queue.note(stored)) and not stored.fields.get("written"):
            queue.change(stored, written=True)


def _withdrawn(reader: Reader, notes: dict[str, list[str]]) -> dict[str, str]:
    standing = {
        (note.path, note.id) for note in Queue(reader, archived=True).notes() if note.state != "dropped"
    }
    return {
        path: f"note {id} was dropped or refiled meanwhile"
        for path, ids in notes.items()
        for id in ids
        if (path, id) not in standing
    }


def _archive(reader: Reader, written: dict[str, list[str]]) -> dict[str, str]:
    problems = {}
    with inbox_lock(inbox_dir(reader.config)):
        queue = Queue(reader)
        for path, ids in written.items():
            for stored in filter(None, map(queue.stored.get, ids)):
                if queue.note(stored).path == path:
                    queue.change(stored, "done")
                else:
                    problems[stored.id] = f"note {stored.id} is in {path}, but was refiled meanwhile"
    return problems
