"""Getting a current index: the check that every lookup makes."""

from kb.base.config import Config
from kb.base.data_folder import writable_folder
from kb.errors import IndexDamaged
from kb.index.reader import Reader
from kb.index.state import Progress, Walk, current_state, load_state
from kb.index.watch_proof import watched_fingerprint
from kb.pages.scan import Scan, fingerprint
from kb.results import IndexReport

_LARGE = 4000  # documents


class IndexCache:
    may_fork = False  # set by a process that is kb's own, and has no threads yet

    def __init__(self, config: Config, progress: Progress | None = None) -> None:
        self.config = config
        self.progress = progress
        self.has_chores = False  # which no lookup waits for
        self._reader: Reader | None = None
        self._unfollowed: list[str] = []
        self._unread: list[str] = []

    def open(self, *, trust_watcher: bool = True) -> Reader:
        """A reader of the wiki as it is now."""
        wanted = watched_fingerprint(self.config) if trust_watcher else None
        folder = writable_folder(self.config)
        if wanted is not None and (reader := self._open_if_current(folder, wanted)):
            return reader
        wanted, stamps = self._walk(folder)
        reader = self._open_if_current(folder, wanted) or self.update(stamps)[0]
        reader.unfollowed, reader.unread = self._unfollowed, self._unread
        return reader

    def _walk(self, folder: str) -> tuple[int, dict[str, int] | None]:
        state = IndexCache.may_fork and load_state(folder, self.config)
        IndexCache.may_fork = False  # an open index has threads
        if state and state.pages >= _LARGE and not self.config.is_checkout:
            from kb.pages.shared_scan import scan_in_parts

            if walk := scan_in_parts(self.config, state.fingerprint):
                return walk
        scan = Scan(self.config)
        self._unfollowed = [f"{path} {problem}" for path, problem in scan.problems if path in scan.refused]
        self._unread = scan.unread
        return fingerprint(scan.stamps), scan.stamps

    def as_indexed(self, *, if_current: bool = False, folder: str | None = None) -> Reader | None:
        """Whatever the cache holds. Nothing is indexed, and the pages are not checked unless `if_current`."""
        folder = folder or self.config.cache_dir
        if not (state := load_state(folder, self.config)):
            return None
        wanted = watched_fingerprint(self.config) if if_current else state.fingerprint
        return self._open_if_current(folder, self._walk(folder)[0] if wanted is None else wanted)

    def reuse(self, other: "IndexCache") -> None:
        """Its open index serves here too, for as long as that is current."""
        self._reader = other._reader and other._reader.for_config(self.config)

    def release_if_large(self) -> None:
        """What lookups read of the mapped index stays resident until it is closed."""
        if self._reader and self._reader.state.documents >= _LARGE:
            self._reader = None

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
        self.has_chores |= self._reader.state.needs_merge
        return self._reader, report

    def _open_if_current(self, folder: str, wanted: int) -> Reader | None:
        state = current_state(folder, self.config, wanted)
        if not state or state.readable_again(self.config):
            return None
        if not self._reader or (self._reader.folder, vars(self._reader.state)) != (folder, vars(state)):
            try:
                self._reader = Reader(self.config, folder, state)
            except IndexDamaged:
                return None
        return self._reader
