"""Changing note files. Each change is one rename, so a kill leaves a note whole and in one place."""

import fcntl
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from kb.config import Config
from kb.storage import make_private_dir, sync_dir, write_atomic
from kb.upkeep.note_files import (
    DONE,
    DROPPED,
    PENDING,
    SUFFIX,
    StoredNote,
    checksum,
    filing_keys,
    inbox_dirs,
    note_names,
)

_LOCK_SECONDS = 15.0


@contextmanager
def inbox_lock(folder: str) -> Iterator[None]:
    """Only guards against doubles, so a holder that hangs is not waited for without end."""
    _make_durably(folder)
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        deadline, pause = time.monotonic() + _LOCK_SECONDS, 0.002
        while time.monotonic() < deadline:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                time.sleep(pause := min(pause * 1.5, 0.05))
            except OSError:
                break  # a file system without locks
        yield
    finally:
        os.close(descriptor)


def _make_durably(folder: str) -> None:
    if not os.path.isdir(folder):
        parent = os.path.dirname(folder)
        _make_durably(parent)
        make_private_dir(folder)
        with suppress(OSError):  # a sandbox may show the parent unreadable
            sync_dir(parent)


def state_dir(inbox: str, state: str) -> str:
    return inbox if state == PENDING else os.path.join(inbox, state)


def text_key(text: str) -> str:
    return checksum(" ".join(text.split()))


def _file_name(fields: dict[str, Any]) -> str:
    return "-".join([fields["id"], text_key(fields["text"]), *sorted(filing_keys(fields))]) + SUFFIX


def _encode(fields: dict[str, Any]) -> bytes:
    return (json.dumps(fields, ensure_ascii=False, indent=2) + "\n").encode("utf-8", "backslashreplace")


def save_new(inbox: str, fields: dict[str, Any]) -> StoredNote:
    file = os.path.join(inbox, _file_name(fields))
    write_atomic(file, _encode(fields))
    return StoredNote(file, fields)


def rewrite(note: StoredNote, **changes: Any) -> None:
    fields = {**note.fields, **changes}
    write_atomic(note.file, _encode(fields))
    note.fields = fields
    _move(note, os.path.dirname(note.file))


def archive(note: StoredNote, inbox: str, state: str) -> None:
    """A rename alone, which needs no free space to speak of."""
    _move(note, state_dir(inbox, state))
    note.state = state


def _move(note: StoredNote, folder: str) -> None:
    target = os.path.join(folder, _file_name(note.fields))
    if target != note.file:
        _make_durably(folder)
        os.rename(note.file, target)
        sync_dir(folder)
        note.file = target


def adopt_earlier_notes(config: Config) -> None:
    """Bring in notes from before the wiki had its name, so that they move with it from now on."""
    inbox, *earlier = inbox_dirs(config)
    for old in earlier:
        for state in (PENDING, DONE, DROPPED):
            with suppress(OSError):  # they are read where they are until then
                for name in note_names(state_dir(old, state)):
                    _make_durably(state_dir(inbox, state))
                    os.rename(f"{state_dir(old, state)}/{name}", f"{state_dir(inbox, state)}/{name}")


def sweep_scratch(folder: str, *, older_than: float) -> None:
    """Remove what killed writers left. None of it was ever acknowledged."""
    with suppress(OSError):
        for entry in list(os.scandir(folder)):
            is_scratch = entry.name.startswith(".kb-") and entry.name.endswith(".tmp")
            if is_scratch and time.time() - entry.stat().st_mtime >= older_than:
                os.unlink(entry.path)
