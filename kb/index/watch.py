"""`kb watch`: keep the index current, and vouch for it so that lookups can skip their walk."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import closing
from stat import S_ISDIR, S_ISLNK, S_ISREG

from kb.base.config import Config, find_wiki
from kb.errors import KbError
from kb.index.cache import IndexCache
from kb.index.events import Events
from kb.index.state import Walk, load_state
from kb.index.watch_proof import Voucher
from kb.pages.scan import REDIRECTS_FILE, Scan, fingerprint, is_page_name, log_stamps, stamp_of

_TICK_SECONDS = 0.2
_GATHER_SECONDS = 0.03  # a save is several events, and a checkout thousands
_POLL_SECONDS = 10.0  # for changes that raise no event; longer where the walk is slow
_PAUSED = "paused, so lookups check the files themselves"


class _Session:
    """Watching one folder under one kb.toml. It ends when the settings change, or the cache is deleted."""

    def __init__(self, config: Config, voucher: Voucher, events: Events) -> None:
        self._config, self._voucher, self._events = config, voucher, events
        self._cache = IndexCache(config)
        self._links: list[str] = []
        self._unheard: list[object] = []
        self._next_walk = 0.0
        self._indexed: Walk | None = None

    def run(
        self,
        stop: threading.Event,
        say: Callable[[str], None],
        on_ready: Callable[[], None],
        on_lookup: Callable[[], None],
    ) -> None:
        events, voucher = self._events, self._voucher
        self._catch_up(time.time_ns(), say)
        on_ready()
        while not stop.is_set():
            has_knocked, gathered = events.gather(), time.monotonic() + _GATHER_SECONDS
            while events.paths and not has_knocked and (left := gathered - time.monotonic()) > 0:
                events.wait(left)
                has_knocked = events.gather()
            while (seen := time.time_ns()) and events.gather():  # each knock must be from before `seen`
                has_knocked = True
            if not voucher.is_in_place() or find_wiki(self._config.root) != self._config:
                return
            if has_knocked or events.paths or events.needs_walk or time.monotonic() > self._next_walk:
                self._catch_up(seen, say)
            if has_knocked:
                on_lookup()
            events.wait(_TICK_SECONDS)

    def _catch_up(self, seen: int, say: Callable[[str], None]) -> None:
        """Every write from before the time `seen` is among the events, or is found by a walk."""
        events, is_due = self._events, time.monotonic() > self._next_walk
        needs_walk = is_due or events.needs_walk or self._stat_unheard() != self._unheard
        if needs_walk or events.paths:
            self._voucher.begin()
            paths, events.paths = events.paths, set()
            if needs_walk or not self._restat(paths):
                self._walk()
            self._index()
        if events.hears_all:
            self._voucher.vouch(seen, self._wanted)
        else:
            self._voucher.withdraw()
        say(f"{_PAUSED}: {events.trouble}" if events.trouble else f"watching {self._config.root}")

    def _stat_unheard(self) -> list[object]:
        """What can change with no event in a watched folder."""
        found: list[object] = [log_stamps(self._config)]
        for path in ["", REDIRECTS_FILE, *self._links]:
            real = os.path.realpath(self._config.file(path))  # `private` globs go by it
            try:
                status = os.stat(real)
                found.append(
                    (real, status.st_dev, status.st_ino if S_ISDIR(status.st_mode) else stamp_of(status))
                )
            except OSError:
                found.append(None)
        return found

    def _walk(self) -> None:
        started, self._unheard = time.monotonic(), self._stat_unheard()
        self._events.begin_walk()
        self._scan = Scan(self._config, self._events.watch)
        self._events.end_walk()
        self._wanted = fingerprint(self._scan.stamps)
        if self._links != (links := sorted(self._scan.links)):
            self._links, self._events.needs_walk = links, True  # their stats must be from before a walk
        self._next_walk = time.monotonic() + max(_POLL_SECONDS, 100 * (time.monotonic() - started))

    def _restat(self, paths: set[str]) -> bool:
        """Update the stamps of these files alone. False where only a walk can tell what changed."""
        scan, linked, is_changed = self._scan, tuple(link + "/" for link in self._links), False
        for path in paths - {REDIRECTS_FILE}:
            try:
                status = os.lstat(self._config.file(path))
            except OSError:
                is_changed |= scan.stamps.pop(path, None) is not None
                continue
            if S_ISLNK(status.st_mode) or (path + "/").startswith(linked):
                return False
            if is_page_name(os.path.basename(path)) and not scan.is_excluded(path):
                if not S_ISREG(status.st_mode) or status.st_nlink > 1:
                    return False
                scan.stamps[path], is_changed = stamp_of(status), True
        if is_changed:
            self._wanted = fingerprint(scan.stamps)
        return True

    def _index(self) -> None:
        folder = self._config.cache_dir
        state = load_state(folder, self._config)
        if not (state and state.fingerprint == self._wanted and state.is_sealed(folder)):
            reader = self._cache.update(self._scan.stamps, earlier=self._indexed)[0]
            if reader.state.fingerprint != self._wanted:
                self._events.needs_walk = True  # a file changed as it was read
                return
        if not self._indexed or self._indexed[0] != self._wanted:
            self._indexed = self._wanted, dict(self._scan.stamps)


def watch(
    config: Config,
    stop: threading.Event,
    report: Callable[[str], None],
    on_ready: Callable[[], None] = lambda: None,
    on_lookup: Callable[[], None] = lambda: None,
) -> None:
    """Runs until `stop` is set. `report` hears when watching starts, and why it pauses."""
    voucher = Voucher(config)
    said = ""

    def say(message: str) -> None:
        nonlocal said
        if message != said:
            report(message)
        said = message

    try:
        while not stop.is_set():
            try:
                voucher.withdraw()
                current = find_wiki(config.root)
                if not voucher.is_in_place():  # the cache was deleted
                    voucher, old = Voucher(config), voucher
                    old.close()
                with closing(Events(voucher.file)) as events:
                    _Session(current, voucher, events).run(stop, say, on_ready, on_lookup)
            except (KbError, OSError) as error:
                say(f"{_PAUSED}: {error}")
                stop.wait(0.3)
    finally:
        voucher.close()
