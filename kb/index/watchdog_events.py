"""Events on macOS and the other systems. They come late, so they update the index but prove nothing."""

import os
from contextlib import suppress
from queue import Empty, SimpleQueue
from unicodedata import normalize

from watchdog.events import DirModifiedEvent, FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from kb.base.config import Config
from kb.base.places import is_under, real_folder
from kb.index.events import Events
from kb.pages.scan import Scan, is_page_name

_NO_CHANGE = ("opened", "closed", "closed_no_write")  # the watcher's own reads raise these


class WatchdogEvents(Events, FileSystemEventHandler):
    def __init__(self) -> None:
        super().__init__()
        self._heard: SimpleQueue[FileSystemEvent] = SimpleQueue()
        self._prefixes: dict[str, str] = {}  # by real path, in NFC
        self._trees: dict[str, ObservedWatch] = {}  # the pages' folder, and those outside that links lead to
        self._observer = Observer()
        self._observer.start()

    def on_any_event(self, event: FileSystemEvent) -> None:
        """On watchdog's thread. A folder counts as modified whenever a file in it has its own event."""
        if event.event_type not in _NO_CHANGE and not isinstance(event, DirModifiedEvent):
            self._heard.put(event)

    def walk(self, config: Config) -> Scan:
        earlier, self._trees, self._prefixes, self.trouble = set(self._trees.values()), {}, {}, None
        scan = Scan(config, self._watch)
        for watch in earlier.difference(self._trees.values()):
            self._observer.unschedule(watch)
        return scan

    def _watch(self, folder: str, prefix: str) -> None:
        real = real_folder(folder)
        self._prefixes[normalize("NFC", real)] = prefix
        if not self.trouble and not any(is_under(real, top) for top in self._trees):
            try:
                self._trees[real] = self._observer.schedule(self, real, recursive=True)
            except (OSError, RuntimeError, SystemError) as error:  # FSEvents raises the last two
                self.trouble = f"cannot watch {real}: {error}"

    def gather(self, seconds: float) -> bool:
        with suppress(Empty):
            self._take(self._heard.get(timeout=seconds))
        for _ in range(self._heard.qsize()):
            self._take(self._heard.get())
        if not all(emitter.is_alive() for emitter in self._observer.emitters):  # its folder was deleted
            self._observer.unschedule_all()
            self._trees, self.needs_walk = {}, True
        return False

    def _take(self, event: FileSystemEvent) -> None:
        for given in (event.src_path, event.dest_path):  # an atomic save names the page only in the second
            path = normalize("NFC", os.fsdecode(given))
            folder, name = os.path.split(path)
            if folder in self._prefixes:
                self._touch(self._prefixes[folder], name, event.is_directory)
                # Where case and accents are folded, only a walk tells how a page's name is spelt now.
                self.needs_walk |= is_page_name(name)
            self.needs_walk |= path in self._prefixes

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()
