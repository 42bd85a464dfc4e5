"""What has been touched in the pages' folders, and whether a lookup has knocked, in the kernel's one order.

Only Linux's inotify tells both without a write into the wiki. Elsewhere nothing is heard.
"""

import errno
import select
import sys
import time
from contextlib import suppress

from kb.base.names import is_skipped_folder

_LIMIT = "the kernel can watch no more folders (raise the fs.inotify limits)"


class Events:
    def __init__(self, knocker: str) -> None:
        """`knocker` is the file that lookups open."""
        self.paths: set[str] = set()
        self.needs_walk = True
        self.trouble: str | None = None  # why some changes would go unheard
        self._prefixes: dict[int, str] = {}
        self._earlier: set[int] = set()
        self._inotify = None
        if sys.platform == "linux":
            from inotify_simple import INotify, flags

            self._flags = flags
            self._writes = flags.MODIFY | flags.ATTRIB | flags.CREATE | flags.DELETE | flags.DELETE_SELF
            self._writes |= flags.MOVED_FROM | flags.MOVED_TO | flags.MOVE_SELF
            try:
                self._inotify = INotify()
                self._knocker = self._inotify.add_watch(knocker, flags.OPEN)
            except OSError:
                self.close()
                self._inotify, self.trouble = None, _LIMIT

    @property
    def hears_all(self) -> bool:
        return self._inotify is not None and not self.trouble

    def close(self) -> None:
        if self._inotify:
            self._inotify.close()

    def begin_walk(self) -> None:
        self.paths, self.needs_walk = set(), False
        if self._inotify:
            self._earlier, self._prefixes, self.trouble = {*self._earlier, *self._prefixes}, {}, None

    def watch(self, folder: str, prefix: str) -> None:
        """Before the folder is read, so that no change falls between."""
        try:
            if self._inotify and not self.trouble:
                self._prefixes[self._inotify.add_watch(folder, self._writes)] = prefix
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.ENOMEM):
                self.trouble = _LIMIT
            else:  # it has just been moved
                self.needs_walk = True

    def end_walk(self) -> None:
        if self.trouble:  # some would be of no use, and other programs need them
            self._earlier, self._prefixes = {*self._earlier, *self._prefixes}, {}
        for watch in self._earlier.difference(self._prefixes):
            with suppress(OSError):
                assert self._inotify
                self._inotify.rm_watch(watch)
        self._earlier = set()

    def wait(self, seconds: float) -> None:
        """Until there is an event."""
        if self._inotify:
            select.select([self._inotify], [], [], seconds)
        else:
            time.sleep(seconds)

    def gather(self) -> bool:
        """Takes in all that has happened so far, and says whether a lookup knocked."""
        has_knocked = False
        for watch, mask, _, name in self._inotify.read(0) if self._inotify else ():
            if watch == self._knocker:
                has_knocked = True
            elif mask & self._flags.Q_OVERFLOW:
                has_knocked = self.needs_walk = True
            elif watch in self._prefixes and name:
                self.paths.add(self._prefixes[watch] + name)
                self.needs_walk |= bool(mask & self._flags.ISDIR) and not is_skipped_folder(name)
            elif watch in self._prefixes:
                self.needs_walk = True
        return has_knocked
