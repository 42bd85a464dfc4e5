"""Events on Linux, read straight from the kernel's queue: once that is empty, no earlier write is unheard.

watchdog cannot say as much. Each of its watches has a thread of its own, so a lookup's request overtakes
earlier writes, and it holds a page's move out of the wiki back for half a second.
"""

import errno
from contextlib import suppress

from inotify_simple import INotify, flags

from kb.base.config import Config
from kb.index.events import Events
from kb.pages.scan import Scan

AT_LIMIT = "the kernel can watch no more folders (raise the fs.inotify limits)"
_WRITES = flags.MODIFY | flags.ATTRIB | flags.CREATE | flags.DELETE | flags.DELETE_SELF
_MOVES = flags.MOVED_FROM | flags.MOVED_TO | flags.MOVE_SELF


class InotifyEvents(Events):
    proves_fresh = True

    def __init__(self, proof_file: str) -> None:
        super().__init__()
        self._prefixes: dict[int, str] = {}
        self._inotify = INotify()
        try:
            self._requests = self._inotify.add_watch(proof_file, flags.OPEN)
        except OSError:
            self.close()
            raise

    def walk(self, config: Config) -> Scan:
        earlier, self._prefixes, self.trouble = set(self._prefixes), {}, None
        scan = Scan(config, self._watch)
        if self.trouble:  # some would be of no use, and other programs need them
            earlier, self._prefixes = earlier.union(self._prefixes), {}
        for watch in earlier.difference(self._prefixes):
            with suppress(OSError):
                self._inotify.rm_watch(watch)
        return scan

    def _watch(self, folder: str, prefix: str) -> None:
        try:
            if not self.trouble:
                self._prefixes[self._inotify.add_watch(folder, _WRITES | _MOVES)] = prefix
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.ENOMEM):
                self.trouble = AT_LIMIT
            else:  # it has just been moved
                self.needs_walk = True

    def gather(self, seconds: float) -> bool:
        is_asked = False
        for watch, mask, _, name in self._inotify.read(seconds * 1000):
            if watch == self._requests:
                is_asked = True
            elif mask & flags.Q_OVERFLOW:
                is_asked = self.needs_walk = True
            elif watch in self._prefixes:  # with no name, it is about the folder itself
                self._touch(self._prefixes[watch], name, is_folder=bool(mask & flags.ISDIR) or not name)
        return is_asked

    def close(self) -> None:
        self._inotify.close()
