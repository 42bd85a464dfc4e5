"""How `kb watch` proves the index fresh, so that a lookup can skip its walk and still see every write.

A lookup asks by opening the `watching` file, which a sandbox allows too. The kernel queues that event
behind those of all earlier writes. The watcher works through them, then writes into the file up to when it
has seen everything, and the pages' fingerprint at that time.
"""

import os
import time

from kb.base.cached import pack, unpack
from kb.base.config import Config
from kb.base.files import make_private_dir
from kb.errors import FailsAs

WATCH_FILE = "watching"
_HEARD_WITHIN = 100_000_000  # nanoseconds; else the watcher hangs
_DONE_WITHIN = 750_000_000  # of the work that it has begun
_SIZE = 128


def watched_fingerprint(config: Config) -> int | None:
    """Of the pages as they are now. None without a watcher that can say so in good time."""
    asked = time.time_ns()
    try:
        descriptor = os.open(os.path.join(config.cache_dir, WATCH_FILE), os.O_RDONLY)
    except OSError:
        return None
    from kb.base.lock import is_locked

    try:
        pause, give_up = 0.00005, time.monotonic() + 1
        while is_locked(descriptor) and time.monotonic() < give_up:
            _, began, seen, fingerprint = _read(descriptor)
            now = time.time_ns()
            if asked <= seen <= now:
                return fingerprint
            if not began or now > max(asked + _HEARD_WITHIN, began + _DONE_WITHIN if began > seen else began):
                break
            time.sleep(pause := min(pause * 1.3, 0.005))
        return None
    finally:
        os.close(descriptor)


def watcher_pid(config: Config) -> int | None:
    """None where no watcher runs, and 0 while one has not said."""
    from kb.base.lock import is_locked

    try:
        with open(os.path.join(config.cache_dir, WATCH_FILE), "rb") as file:
            return _read(file.fileno())[0] if is_locked(file.fileno()) else None
    except OSError:
        return None


def _read(descriptor: int) -> tuple[int, int, int, int]:
    try:
        pid, began, seen, fingerprint = map(int, unpack(os.pread(descriptor, 2 * _SIZE, 0)).split())
    except (OSError, ValueError):  # caught in the middle of a write
        return 0, 0, 0, 0
    return pid, began, seen, fingerprint


class Proof:
    """The watcher's side. Only one can hold a wiki's file."""

    def __init__(self, config: Config) -> None:
        from kb.base.lock import Lock

        self.file = os.path.join(config.cache_dir, WATCH_FILE)
        # A lookup holds the lock for microseconds, to test it.
        self._lock = Lock(self.file, 0.5, f"another `kb watch` is already watching {config.root}")
        with FailsAs(f"cannot write {self.file}", "Watch outside the sandbox"):
            make_private_dir(config.cache_dir)
            self._descriptor = self._lock.__enter__().descriptor
            os.ftruncate(self._descriptor, 0)
            self.withdraw()

    def withdraw(self) -> None:
        """Lookups walk at once, until the next `publish`."""
        self._seen = self._fingerprint = 0
        self._write(0)

    def begin(self) -> None:
        """Lookups wait a little longer, since work is under way."""
        if self._seen:
            self._write(time.time_ns())

    def publish(self, seen: int, fingerprint: int) -> None:
        self._seen, self._fingerprint = seen, fingerprint
        self._write(seen)

    def _write(self, began: int) -> None:
        text = f"{os.getpid()} {began} {self._seen} {self._fingerprint}"
        os.pwrite(self._descriptor, pack(text.encode().ljust(_SIZE)), 0)

    def is_in_place(self) -> bool:
        return os.path.exists(self.file) and os.path.samestat(os.stat(self.file), os.fstat(self._descriptor))

    def close(self) -> None:
        self._lock.__exit__()
