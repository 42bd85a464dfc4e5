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
    descriptor = os.open(config.pages, os.O_RDONLY | os.O_DIRECTORY)
    try:
        _acquire(descriptor, config.pages, timeout)
        _held.add(holder)
        yield
    finally:
        _held.discard(holder)
        os.close(descriptor)


def _acquire(descriptor: int, folder: str, timeout: float) -> None:
    deadline = time.monotonic() + timeout
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise KbError(f"another kb is still writing to {folder}. Try again when it ends") from None
        except OSError as error:
            raise KbError(f"cannot lock {folder}: {error.strerror}. Keep the wiki on a local disk") from None
        time.sleep(0.02)
