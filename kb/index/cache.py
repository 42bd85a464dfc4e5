"""Getting a current index: the check that every lookup makes."""

import os
import time

from kb.config import Config
from kb.errors import IndexDamaged
from kb.index.reader import Reader
from kb.index.state import Progress, Walk, load_state, writable_folder
from kb.pages.scan import Scan, fingerprint
from kb.records import IndexReport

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
        from kb.index.update import Update

        self._reader, report = Update(self.config, self.progress, earlier).run(stamps, rebuild, thorough)
        return self._reader, report

    def _open_if_current(self, folder: str, wanted: int) -> Reader | None:
        state = load_state(folder, self.config)
        if not state or state.fingerprint != wanted or not state.is_sealed(folder):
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
    from kb.system.lock import is_locked

    try:
        give_up = time.monotonic() + HEARTBEAT_TRUSTED_SECONDS
        while is_locked(descriptor) and time.monotonic() < give_up:
            status = os.fstat(descriptor)  # modified: when it last vouched; accessed: when it last lived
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
