"""Getting a current index: the check that every lookup makes, and where the cache lives."""

from __future__ import annotations

import os
import time

from kb.errors import IndexDamaged, KbError
from kb.index.reader import Reader
from kb.index.state import is_sealed, load_state
from kb.pages.scan import Scan, fingerprint
from kb.storage import make_private_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from kb.config import Config
    from kb.records import IndexReport

    Progress = Callable[[str, int, int], None]  # what is being done, how much is done, out of how much
    Walk = tuple[int, dict[str, int]]  # a fingerprint, and the stamps that give it

LOCK_FILE = "lock"
HEARTBEAT_FILE = "watching"
HEARTBEAT_TRUSTED_SECONDS = 0.75


class IndexCache:
    def __init__(self, config: Config, progress: Progress | None = None) -> None:
        self.config = config
        self.progress = progress
        self._reader: Reader | None = None

    def open(self, *, trust_watcher: bool = True) -> Reader:
        """A reader of the wiki as it is now."""
        wanted = self._watched_fingerprint() if trust_watcher else None
        folder = writable_folder(self.config)
        if wanted is not None and (reader := self._open_if_current(folder, wanted)):
            return reader
        stamps = Scan(self.config).stamps
        return self._open_if_current(folder, fingerprint(stamps)) or self.update(stamps)[0]

    def update(
        self,
        stamps: dict[str, int] | None = None,
        *,
        rebuild: bool = False,
        thorough: bool = False,
        earlier: Walk | None = None,
    ) -> tuple[Reader, IndexReport]:
        """`thorough` also checks every checksum, and rebuilds an index that many edits have skewed.

        If the index was made from the `earlier` walk, it need not be asked what it holds.
        """
        from kb.index.update import update_index

        self._reader, report = update_index(self.config, stamps, rebuild, thorough, self.progress, earlier)
        return self._reader, report

    def _open_if_current(self, folder: str, wanted: int) -> Reader | None:
        state = load_state(folder, self.config)
        if not state or state.fingerprint != wanted or not is_sealed(folder, state):
            return None
        if not self._reader or self._reader.state.seal != state.seal:
            try:
                self._reader = Reader(self.config, folder, state)
            except IndexDamaged:
                return None
        return self._reader

    def _watched_fingerprint(self) -> int | None:
        state = load_state(self.config.cache_dir, self.config) if is_watched(self.config) else None
        return state.fingerprint if state else None


def is_watched(config: Config) -> bool:
    """Whether a live `kb watch` vouches for the index. One that has just met an edit is waited for."""
    try:
        descriptor = os.open(os.path.join(config.cache_dir, HEARTBEAT_FILE), os.O_RDONLY)
    except OSError:
        return False
    try:
        give_up = time.monotonic() + HEARTBEAT_TRUSTED_SECONDS
        while _is_locked(descriptor) and time.monotonic() < give_up:
            status = os.fstat(
                descriptor
            )  # modified: when it last vouched; accessed: when it last showed life
            if _is_recent(status.st_mtime):
                return True
            if not _is_recent(status.st_atime):
                break
            time.sleep(0.005)
        return False
    finally:
        os.close(descriptor)


def _is_recent(moment: float) -> bool:
    return -0.05 < time.time() - moment < HEARTBEAT_TRUSTED_SECONDS


def _is_locked(descriptor: int) -> bool:
    """The watcher holds this lock until it dies. Unlike a process id, that shows through sandboxes."""
    import fcntl

    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def writable_folder(config: Config) -> str:
    """The wiki's cache folder or, where a sandbox shows that read-only, a private stand-in."""
    folder = config.cache_dir
    try:
        make_private_dir(folder)
        # Some sandboxes pass access() and refuse the open, and a file can outlast its folder's mode.
        os.close(os.open(os.path.join(folder, LOCK_FILE), os.O_WRONLY | os.O_CREAT, 0o600))
        if os.access(folder, os.W_OK):
            return folder
    except OSError:
        pass
    return stand_in_folder(config)


def stand_in_folder(config: Config) -> str:
    uid = os.getuid()
    failure = ""
    for base in filter(os.path.isabs, (os.environ.get("TMPDIR", ""), "/tmp")):
        home = os.path.join(base, f"kb-{uid}")
        try:
            make_private_dir(home)
            status = os.lstat(home)
            if status.st_uid == uid and status.st_mode & 0o170077 == 0o040000:  # a real folder, ours alone
                folder = os.path.join(home, os.path.basename(config.cache_dir))
                make_private_dir(folder)
                return folder
            failure = f"{home} is not private"
        except OSError as error:
            failure = f"{home}: {error.strerror}"
    raise KbError(
        f"cannot write the cache {config.cache_dir}, nor a stand-in for it ({failure}). "
        "Set XDG_CACHE_HOME to a writable folder"
    )
