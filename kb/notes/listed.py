"""Under which page each note was last listed. An id is approved for that page, and for no other."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from kb.base.config import Config
from kb.base.data_folder import inbox_dir, make_inbox
from kb.base.files import write_atomic
from kb.base.name_holder import read_object
from kb.base.quick_json import json_bytes
from kb.results import Note

FORMAT_VERSION = 1
# Each listing, and the command that renews it. A saved table is still read after another is printed.
PRINTED, SAVED = "kb harvest", "kb harvest --save"
_FILES = {PRINTED: ".listed", SAVED: ".listed-saved"}
Listed = dict[str, Any]  # by id: the path or, for an unfiled note, a list of the name that it waits under


def read_listed(config: Config, listing: str) -> Listed:
    pages = read_object(f"{inbox_dir(config)}/{_FILES[listing]}").get("pages")
    return pages if isinstance(pages, dict) else {}


def is_as_listed(note: Note, listed: Listed) -> bool:
    """Or was never listed. One that has found the page of its name is where it was meant to be."""
    return listed.get(note.id, note.path) in (note.path, [note.page])


def remember_listed(config: Config, notes: list[Note], listing: str = PRINTED, whole: bool = False) -> None:
    """With `whole`, these are all that wait, so the others are forgotten."""
    pages = {note.id: note.path or [note.page] for note in notes if note.state == "pending"}
    _change(config, listing, lambda was: pages if whole else was | pages)


def relist(config: Config, id: str, path: str, instead_of: str | None = None) -> None:
    """For a note that someone here has refiled, or whose page they have moved from `instead_of`."""

    def changed(was: Listed) -> Listed:
        return was | {id: path} if id in was and instead_of in (None, was[id]) else was

    for listing in _FILES:
        _change(config, listing, changed)


def _change(config: Config, listing: str, change: Callable[[Listed], Listed]) -> None:
    if (pages := change(was := read_listed(config, listing))) != was:
        with suppress(OSError):  # a listing must work where nothing can be written
            data = json_bytes({"version": FORMAT_VERSION, "pages": pages})
            write_atomic(f"{make_inbox(config)}/{_FILES[listing]}", data)
