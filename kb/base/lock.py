"""A lock on a file or folder. The kernel frees it when its holder dies, and it shows through sandboxes."""

from __future__ import annotations

import fcntl
import os
import time
from _thread import get_ident

from kb.errors import KbError
from kb.light_typing import Callable

_PULSE_SECONDS = 0.5
_LONG_SECONDS = 3.0
_held: set[tuple[int, ...]] = set()  # process, thread, device, inode


class LockBusy(KbError):
    """Someone else held the lock for longer than the caller would wait."""


class Lock:
    """For `with`. A missing file is created, and a thread that holds the lock may take it again.

    After `patience` seconds, it raises LockBusy with `when_busy` or, without that message, goes on unlocked.
    With `pulse`, the holder keeps touching the file and only its silence counts, so a long job is no hang.
    """

    def __init__(
        self,
        path: str,
        patience: float,
        when_busy: str | None,
        *,
        pulse: bool = False,
        on_long_wait: Callable[[], None] | None = None,
    ) -> None:
        self._on_long_wait = on_long_wait
        self._path, self._patience, self._when_busy, self._pulse = path, patience, when_busy, pulse

    def __enter__(self) -> Lock:
        flags = os.O_RDONLY if os.path.isdir(self._path) else os.O_WRONLY | os.O_CREAT
        self.descriptor = os.open(self._path, flags, 0o600)
        status = os.fstat(self.descriptor)
        self._holder = os.getpid(), get_ident(), status.st_dev, status.st_ino
        self._is_outermost = self._holder not in _held
        if self._is_outermost:
            try:
                self._wait()
            except BaseException:
                os.close(self.descriptor)
                raise
            _held.add(self._holder)
        if self._pulse:
            self._start_pulse()
        return self

    def __exit__(self, *_: object) -> None:
        if self._pulse:
            self._released.set()
            self._pulser.join()
        if self._is_outermost:
            _held.discard(self._holder)
        os.close(self.descriptor)

    def _wait(self) -> None:
        started, pause = time.monotonic(), 0.002
        while True:
            try:
                return fcntl.flock(self.descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                waited = time.monotonic() - started
            except OSError as error:
                if self._when_busy is None:
                    return None
                raise KbError(f"cannot lock {self._path}: {error.strerror}. Use a local disk") from None
            if self._on_long_wait and waited > _LONG_SECONDS:
                self._on_long_wait()
            if self._pulse and waited > _PULSE_SECONDS:  # before that, a new holder may not have touched it
                waited = abs(time.time() - os.fstat(self.descriptor).st_mtime)
            if waited >= self._patience:
                if self._when_busy is None:
                    return None
                raise LockBusy(self._when_busy)
            time.sleep(pause := min(pause * 1.5, 0.03))

    def _start_pulse(self) -> None:
        from threading import Event, Thread

        def show_life() -> None:
            os.utime(self.descriptor)
            while not self._released.wait(_PULSE_SECONDS):
                os.utime(self.descriptor)

        self._released, self._pulser = Event(), Thread(target=show_life, daemon=True)
        self._pulser.start()


def is_locked(descriptor: int) -> bool:
    """Whether another process holds the open file. If not, the caller must close it at once."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
