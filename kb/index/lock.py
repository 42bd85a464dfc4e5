"""The writer's lock. The kernel frees it when its holder dies, however that happens."""

import fcntl
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_SILENT_SECONDS = 4.0


class HolderHung(Exception):
    """The lock's holder has stopped showing signs of life."""


@contextmanager
def writer_lock(file: str) -> Iterator[None]:
    """Waits for as long as the holder keeps touching the file, so a long build is not a hang."""
    descriptor = os.open(file, os.O_WRONLY | os.O_CREAT, 0o600)
    try:
        _acquire(descriptor)
        released = threading.Event()

        def show_life() -> None:
            while not released.wait(0.5):
                os.utime(descriptor)

        os.utime(descriptor)
        pulse = threading.Thread(target=show_life, daemon=True)
        pulse.start()
        try:
            yield
        finally:
            released.set()
            pulse.join()
    finally:
        os.close(descriptor)


def _acquire(descriptor: int) -> None:
    pause, waited = 0.002, 0.0
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        except BlockingIOError:
            # A holder that has only just taken the lock has not touched the file yet.
            if waited > 0.5 and abs(time.time() - os.fstat(descriptor).st_mtime) > _SILENT_SECONDS:
                raise HolderHung from None
        time.sleep(pause)
        waited += pause
        pause = min(pause * 1.5, 0.03)
