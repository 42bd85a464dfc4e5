"""A change held in memory: the files as it would leave them, and the steps that bring the disk in line."""

import os
from collections.abc import Mapping
from stat import S_IMODE

from kb.base.phrases import lease_terms
from kb.errors import FailsAs, Refused
from kb.index.reader import Reader
from kb.results import Lease
from kb.write.page_file import PageFile, check_writable, read_page, real_file, within_limit
from kb.write.steps import Change, Step, content_of


class Staging:
    """Nothing here writes. What could not be written is refused at once, so that a caller can go on."""

    def __init__(self, reader: Reader, leases: Mapping[str, Lease]) -> None:
        self.reader, self.config = reader, reader.config
        self.leases = leases  # by path, those of others
        self.change = Change()
        self.asked_for: dict[str, PageFile] = {}  # pages with only the edits that say who is to see them
        self.copies: dict[str, str] = {}  # by path: the file, wherever it lies, that a new one is a copy of
        self.private_copies: dict[str, list[str]] = {}  # of those: each private one's files
        self._origins: dict[str, str] = {}  # by path: where a renamed file still is
        self._places: dict[str, str] = {}
        self._folders: set[str] = set()  # that renames make
        self._files: dict[str, PageFile] = {}
        self._saved: dict[str, bytes | None] = {}  # what the steps so far leave on disk

    def check_lease(self, path: str, force: bool) -> list[str]:
        """Refuses a page that another holds. With `force`, it returns the warning instead."""
        if not (lease := self.leases.get(path)):
            return []
        if force:
            return [f"{path} is {lease_terms(lease)}. Tell them what you changed"]
        raise Refused(
            "leased",
            f"{path} is {lease_terms(lease)}. Wait, or queue a `kb note`. If that is you, set KB_AUTHOR "
            "to the holder's name. To overrule the lease, add --force",
        )

    def exists(self, path: str) -> bool:
        if path in self._saved:
            return self._saved[path] is not None
        return path in self._folders or os.path.lexists(self.config.file(path))

    def read(self, path: str) -> PageFile:
        if path not in self._files:
            file = read_page(self.config, self._origin(path))
            self._files[path], self._saved[path] = PageFile(path, file.data, file.encoding), file.data
        return self._files[path]

    def place_of(self, origin: str) -> str:
        """Where the file that is at `origin` on disk will be."""
        return self._places.get(origin, origin)

    def renamed(self) -> list[str]:
        return list(self._origins)

    def opened_text(self, path: str) -> str | None:
        """None for a file that has not been read, and empty for one that has gone."""
        if path in self._files:
            return self._files[path].text
        return "" if self._saved.get(path, b"") is None else None

    def put(self, file: PageFile) -> None:
        """A page that was read, or a new one. However often it is put, `flush` makes one step of it."""
        if file.data != self._saved.get(file.path):
            check_writable(self.config, self._origin(file.path))
        self._files[file.path] = within_limit(file)
        self._saved.setdefault(file.path, None)

    def flush(self, *paths: str, optional: bool = False) -> None:
        """Adds the steps for these pages, or else all, as far as they have changed."""
        for path in paths or sorted(self._files):
            if path in self._files and self._files[path].data != self._saved[path]:
                self.write(path, self._files[path].data, optional=optional)

    def write(self, path: str, data: bytes | None, *, optional: bool = False, first: bool = False) -> None:
        """One step, where None removes the file. A file that stays as it is still goes into the commit."""
        before = self.stored(path)
        if data != before:
            check_writable(self.config, self._origin(path))
        steps = self.change.steps
        steps.insert(0 if first else len(steps), Step(path, before, data, optional=optional))
        self._saved[path] = data
        if path in self._files and self._files[path].data != data:
            del self._files[path]

    def stored(self, path: str) -> bytes | None:
        """What the steps so far leave in a file."""
        if path not in self._saved:
            with FailsAs(f"cannot read {path}", "Check that it is a readable file"):
                self._saved[path] = content_of(real_file(self.config, path))
        return self._saved[path]

    def rename(self, old: str, new: str) -> None:
        """Written first, so that a page leaves a private folder already marked as private."""
        for path in (self._origin(old), new):
            check_writable(self.config, path)
        self.flush(old)
        if file := self._files.pop(old, None):
            self._files[new] = PageFile(new, file.data, file.encoding)
        self.change.steps.append(Step(old, to=new))
        self._saved[new], self._saved[old] = self._saved.get(old, b""), None
        self._origins[new] = self._origins.pop(old, old)
        self._places[self._origins[new]] = new
        self._folders.update(new[:at] for at, char in enumerate(new) if char == "/")

    def delete(self, path: str, *, merged_into: str) -> None:
        """Only once its text is safe in the other page."""
        check_writable(self.config, self._origin(path))
        self.flush(merged_into)
        mode = S_IMODE(os.stat(self.config.file(self._origin(path))).st_mode)
        self.change.steps.append(Step(path, self._saved[path], None, mode=mode))
        self._saved[path] = None
        del self._files[path]

    def _origin(self, path: str) -> str:
        return self._origins.get(path, path)
