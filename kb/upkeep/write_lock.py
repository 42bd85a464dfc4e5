"""One writer per wiki at a time."""

import fcntl
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from kb.config import Config
from kb.errors import KbError

_held: set[tuple[int, int, str]] = set()  # process, thread, folder


@contextmanager
def write_lock(config: Config, *, timeout: float = 120) -> Iterator[None]:
    """Locks the pages' folder itself: that needs no writable cache, and every sandbox sees the same one.

    The kernel frees it when its holder dies. A thread that holds it may take it again.
    """
    holder = os.getpid(), threading.get_ident(), config.pages
    if holder in _held:
        yield
        return
    with folder_lock(
        config.pages, timeout, f"another kb is still writing to {config.pages}. Try again when it ends"
    ):
        _held.add(holder)
        try:
            yield
        finally:
            _held.discard(holder)


@contextmanager
def folder_lock(folder: str, timeout: float, when_busy: str) -> Iterator[None]:
    deadline = time.monotonic() + timeout
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        while not _try_lock(descriptor, folder):
            if time.monotonic() > deadline:
                raise KbError(when_busy)
            time.sleep(0.02)
        yield
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int, folder: str) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError as error:
        raise KbError(f"cannot lock {folder}: {error.strerror}. Keep it on a local disk") from None
    return True
