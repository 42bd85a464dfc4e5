"""`kb watch`: keep the index current, and vouch for it so that lookups can skip their walk.

The vouching is a file that the watcher locks and keeps touching. It stops at the first event and
resumes after the commit, so a watcher that is slow, hung or dead only sends lookups back to walking.
"""

import os
import threading
import time
from collections.abc import Callable
from stat import S_ISREG

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from kb.config import SETTINGS_FILE, Config, find_wiki
from kb.errors import FailsAs, KbError
from kb.index.cache import HEARTBEAT_FILE, IndexCache
from kb.index.state import load_state
from kb.pages.scan import REDIRECTS_FILE, Scan, fingerprint, is_page_name, is_skipped_folder, stamp_of
from kb.system.files import make_private_dir
from kb.system.lock import Lock

_BEAT_SECONDS = 0.2
_GATHER_SECONDS = 0.03  # a save is several events, and a checkout thousands
_RETRY_SECONDS = 30.0
_POLL_SECONDS = 10.0  # for changes that raise no event; longer where the walk is slow
# Reads raise events too, and indexing reads.
_WRITES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent, events.FileModifiedEvent, events.FileDeletedEvent, events.FileMovedEvent,
    events.DirCreatedEvent, events.DirDeletedEvent, events.DirMovedEvent,
    events.FileAttribEvent, events.DirAttribEvent, events.EventsLostEvent,
]  # fmt: skip
_NO_NEW_FOLDER = (events.DirDeletedEvent, events.DirAttribEvent)


class _Heartbeat:
    def __init__(self, config: Config) -> None:
        file = os.path.join(config.cache_dir, HEARTBEAT_FILE)
        # A lookup holds the lock for microseconds, to test it.
        self._lock = Lock(file, 0.5, f"another `kb watch` is already watching {config.root}")
        with FailsAs(f"cannot write {file}", "Watch outside the sandbox"):
            make_private_dir(config.cache_dir)
            self._descriptor = self._lock.__enter__().descriptor
        self.stop()

    def beat(self) -> None:
        os.utime(self._descriptor)

    def stop(self) -> None:
        os.utime(self._descriptor, (time.time(), 0))

    def is_in_place(self) -> bool:
        return os.fstat(self._descriptor).st_nlink > 0

    def close(self) -> None:
        self._lock.__exit__()


class _Changes(events.FileSystemEventHandler):
    """Collects what events touch, on watchdog's thread."""

    def __init__(self, pages: str, heartbeat: _Heartbeat) -> None:
        self.arrived = threading.Event()
        self.linked: tuple[str, ...] = ()  # where symlinks lead: those count even inside a dot-folder
        self._prefix = pages + "/"
        self._heartbeat = heartbeat
        self._guard = threading.Lock()
        self._paths: set[str] = set()
        self._needs_walk = self._needs_rewatch = False

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        # An atomic save names the page only as its destination.
        for file in filter(None, map(os.fsdecode, (event.src_path, event.dest_path))):
            path = file.removeprefix(self._prefix)
            is_inside = path != file
            names = path.split("/")
            if is_inside and any(map(is_skipped_folder, names if event.is_directory else names[:-1])):
                if not file.startswith(self.linked):
                    continue
                is_inside = False
            with self._guard:
                self._heartbeat.stop()
                self._paths.add(path)
                self._needs_walk |= event.is_directory or not is_inside
                # If the watches run out at a new folder, only setting them anew says so.
                self._needs_rewatch |= event.is_directory and not isinstance(event, _NO_NEW_FOLDER)
                self.arrived.set()

    def take(self) -> tuple[set[str], bool, bool]:
        with self._guard:
            taken = self._paths, self._needs_walk, self._needs_rewatch
            self._paths, self._needs_walk, self._needs_rewatch = set(), False, False
            self.arrived.clear()
            return taken

    def vouch(self) -> None:
        with self._guard:
            if not self.arrived.is_set():
                self._heartbeat.beat()


class _Session:
    """Watching one folder under one kb.toml. It ends when either changes, or the watches fail."""

    def __init__(self, config: Config, heartbeat: _Heartbeat) -> None:
        self._config = config
        self._heartbeat = heartbeat
        self._cache = IndexCache(config)
        self._changes = _Changes(config.pages, heartbeat)
        self._observer: BaseObserver = Observer()
        self._identity = self._identify()
        self._next_walk = 0.0
        self._indexed: tuple[int, dict[str, int]] | None = None

    def _identify(self) -> list[object]:
        settings = os.path.join(self._config.root, SETTINGS_FILE)
        folder = os.stat(self._config.pages)
        return [folder.st_dev, folder.st_ino, os.path.exists(settings) and stamp_of(os.stat(settings))]

    def run(self, stop: threading.Event, on_ready: Callable[[], None]) -> None:
        self._observer.start()
        try:
            self._watch(self._config.pages, recursive=True)
            self._walk()
            outside = self._linked_folders()
            self._changes.linked = tuple(folder + "/" for folder in outside)
            for folder, recursive in outside.items():
                self._watch(folder, recursive)
            if outside:
                self._walk()
            self._index()
            on_ready()
            while not stop.is_set() and self._is_sound():
                if self._next_walk:  # else the index is known to be behind
                    self._changes.vouch()
                if self._changes.arrived.wait(_BEAT_SECONDS):
                    time.sleep(_GATHER_SECONDS)
                paths, needs_walk, needs_rewatch = self._changes.take()
                if needs_rewatch:
                    return
                if needs_walk or time.monotonic() > self._next_walk or not self._restat(paths):
                    self._walk()
                    if self._linked_folders() != outside:
                        return
                self._index()
        finally:
            self._heartbeat.stop()
            self._observer.stop()
            self._observer.join()

    def _watch(self, folder: str, recursive: bool) -> None:
        self._observer.schedule(self._changes, folder, recursive=recursive, event_filter=_WRITES)

    def _is_sound(self) -> bool:
        # A recreated root kills the emitter silently.
        alive = self._observer.is_alive() and all(emitter.is_alive() for emitter in self._observer.emitters)
        return alive and self._heartbeat.is_in_place() and self._identify() == self._identity

    def _walk(self) -> None:
        started = time.monotonic()
        self._scan = Scan(self._config)
        self._wanted = fingerprint(self._scan.stamps)
        self._next_walk = time.monotonic() + max(_POLL_SECONDS, 100 * (time.monotonic() - started))

    def _linked_folders(self) -> dict[str, bool]:
        """Folders that symlinks lead to and the main watch misses, each with whether to watch below it."""
        folders: dict[str, bool] = {}
        for link in self._scan.links:
            real = os.path.realpath(self._config.file(link))
            if os.path.isdir(real) and not (self._config.pages + "/").startswith(real.rstrip("/") + "/"):
                folders[real] = True
            elif is_page_name(link) and os.path.isdir(os.path.dirname(real)):
                folders.setdefault(os.path.dirname(real), False)
        return {folder: deep for folder, deep in folders.items() if not self._is_watched(folder)}

    def _is_watched(self, folder: str) -> bool:
        path = (folder + "/").removeprefix(self._config.pages + "/")
        return not path.startswith("/") and not any(map(is_skipped_folder, path.split("/")))

    def _restat(self, paths: set[str]) -> bool:
        """Update the stamps of these files alone. False where only a walk can tell what changed."""
        scan = self._scan
        if paths and scan.links:
            return False
        for path in paths:
            try:
                name, status = os.path.basename(path), os.lstat(self._config.file(path))
            except OSError:
                scan.stamps.pop(path, None)
                continue
            if not S_ISREG(status.st_mode):
                return False
            if path == REDIRECTS_FILE or (is_page_name(name) and not scan.is_excluded(path)):
                scan.stamps[path] = stamp_of(status)
        if paths:
            self._wanted = fingerprint(scan.stamps)
        return True

    def _index(self) -> None:
        folder = self._config.cache_dir
        state = load_state(folder, self._config)
        if not (state and state.fingerprint == self._wanted and state.is_sealed(folder)):
            self._heartbeat.stop()
            reader = self._cache.update(self._scan.stamps, earlier=self._indexed)[0]
            if reader.state.fingerprint != self._wanted:
                self._next_walk = 0.0  # a file changed as it was read
                return
        if not self._indexed or self._indexed[0] != self._wanted:
            self._indexed = self._wanted, dict(self._scan.stamps)


def watch(config: Config, stop: threading.Event, report: Callable[[str], None]) -> None:
    """Runs until `stop` is set. `report` hears when watching starts, and why it pauses."""
    heartbeat = _Heartbeat(config)
    said = ""

    def say(message: str) -> None:
        nonlocal said
        if message != said:
            report(message)
        said = message

    try:
        while not stop.is_set():
            try:
                if not heartbeat.is_in_place():  # the cache was deleted
                    heartbeat, old = _Heartbeat(config), heartbeat
                    old.close()
                current = find_wiki(config.root)
                _Session(current, heartbeat).run(stop, lambda: say(f"watching {config.root}"))
            except (KbError, OSError) as error:
                is_limit = isinstance(error, OSError) and "inotify" in str(error)
                advice = " (raise the fs.inotify limits)" if is_limit else ""
                say(f"paused, so lookups check the files themselves: {error}{advice}")
                stop.wait(_RETRY_SECONDS if is_limit else 0.3)
    finally:
        heartbeat.close()
