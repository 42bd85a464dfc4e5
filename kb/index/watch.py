"""`kb watch`: keep the index current, and where events allow, prove it so that lookups skip their walk."""

import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing
from stat import S_ISDIR, S_ISLNK, S_ISREG

from kb.base.config import Config, find_wiki
from kb.errors import KbError
from kb.index.cache import IndexCache
from kb.index.events import Events
from kb.index.state import Walk, current_state
from kb.index.watch_proof import Proof
from kb.pages.scan import REDIRECTS_FILE, fingerprint, is_page_name, log_stamps, stamp_of

_TICK_SECONDS = 0.2
_GATHER_SECONDS = 0.03  # a save is several events, and a checkout thousands
_POLL_SECONDS = 10.0  # for changes that raise no event; longer where the walk is slow
_PAUSED = "paused, so lookups check the files themselves"


class _Session:
    """Watching one folder under one kb.toml. It ends when the settings change, or the cache is deleted."""

    def __init__(self, config: Config, proof: Proof, events: Events, say: Callable[[str], None]) -> None:
        self._config, self._proof, self._events, self._say = config, proof, events, say
        self._cache = IndexCache(config)
        self._links: list[str] = []
        self._unheard: list[object] = []
        self._next_walk = 0.0
        self._indexed: Walk | None = None

    def run(self, stop: threading.Event, on_lookup: Callable[[], None]) -> None:
        events = self._events
        while not stop.is_set():
            is_asked = events.gather(_TICK_SECONDS)
            gathered = time.monotonic() + _GATHER_SECONDS
            while events.paths and not is_asked and (left := gathered - time.monotonic()) > 0:
                is_asked = events.gather(left)
            while (seen := time.time_ns()) and events.gather(0):  # each request must be from before `seen`
                is_asked = True
            if not self._proof.is_in_place() or find_wiki(self._config.root) != self._config:
                return
            events.needs_walk |= time.monotonic() > self._next_walk
            if is_asked or events.paths or events.needs_walk:
                self.catch_up(seen)
            if is_asked:
                on_lookup()

    def catch_up(self, seen: int) -> None:
        """Every write from before the time `seen` is among the events, or is found by a walk."""
        events = self._events
        needs_walk = events.needs_walk or self._stat_unheard() != self._unheard
        if needs_walk or events.paths:
            self._proof.begin()
            paths, events.paths, events.needs_walk = events.paths, set(), False
            if needs_walk or not self._restat(paths):
                self._walk()
            self._index()
        if events.proves_fresh and not events.trouble:
            self._proof.publish(seen, self._wanted)
        else:
            self._proof.withdraw()
        self._say(f"{_PAUSED}: {events.trouble}" if events.trouble else f"watching {self._config.root}")

    def _stat_unheard(self) -> list[object]:
        """What can change with no event in a watched folder."""
        refused = self._config.refused_links(list(map(self._config.file, self._links)))
        found: list[object] = [log_stamps(self._config), refused]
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
        self._scan = self._events.walk(self._config)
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
        if not current_state(self._config.cache_dir, self._config, self._wanted):
            reader = self._cache.update(self._scan.stamps, earlier=self._indexed)[0]
            if reader.state.fingerprint != self._wanted:
                self._events.needs_walk = True  # a file changed as it was read
                return
        if not self._indexed or self._indexed[0] != self._wanted:
            self._indexed = self._wanted, dict(self._scan.stamps)


def _open_events(proof_file: str) -> Events:
    if sys.platform == "linux":
        from kb.index.inotify_events import AT_LIMIT, InotifyEvents

        try:
            return InotifyEvents(proof_file)
        except OSError:
            return Events(trouble=AT_LIMIT)
    from kb.index.watchdog_events import WatchdogEvents

    return WatchdogEvents()


def watch(
    config: Config,
    stop: threading.Event,
    report: Callable[[str], None],
    on_ready: Callable[[], None],
    on_lookup: Callable[[], None],
) -> None:
    """Runs until `stop` is set. `report` hears when watching starts, and why it pauses."""
    proof = Proof(config)
    said = ""

    def say(message: str) -> None:
        nonlocal said
        if message != said:
            report(message)
        said = message

    try:
        while not stop.is_set():
            try:
                proof.withdraw()
                current = find_wiki(config.root)
                if not proof.is_in_place():  # the cache was deleted
                    proof, old = Proof(config), proof
                    old.close()
                with closing(_open_events(proof.file)) as events:
                    session = _Session(current, proof, events, say)
                    session.catch_up(time.time_ns())
                    on_ready()
                    session.run(stop, on_lookup)
            except (KbError, OSError) as error:
                say(f"{_PAUSED}: {error}")
                stop.wait(0.3)
    finally:
        proof.close()
