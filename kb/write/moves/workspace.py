"""The files that a plan changes, held in memory, and the steps that would bring the disk in line."""

import os
from stat import S_IMODE

from kb.base.config import Config
from kb.pages.redirects import parse_redirects
from kb.pages.scan import REDIRECTS_FILE
from kb.write.moves.redirect_file import read_redirects, with_redirects
from kb.write.page_file import PageFile, check_writable, read_page, within_limit
from kb.write.steps import Step


class Workspace:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._redirects = read_redirects(config)
        self.redirects = parse_redirects(self._redirects.text)[0]  # as they are on disk
        self._origins: dict[str, str] = {}  # by path: where a renamed file still is
        self._places: dict[str, str] = {}
        self._folders: set[str] = set()  # that renames make
        self._files: dict[str, PageFile] = {}
        self._saved: dict[str, bytes | None] = {}  # what the steps so far leave on disk
        self._modes: dict[str, int] = {}
        self._steps: list[Step] = []

    def exists(self, path: str) -> bool:
        saved = self._saved
        return (
            saved[path] is not None
            if path in saved
            else path in self._folders or os.path.lexists(self._config.file(path))
        )

    def read(self, path: str) -> PageFile:
        if path not in self._files:
            origin = self._origins.get(path, path)
            check_writable(self._config, origin)
            file = read_page(self._config, origin)
            self._files[path], self._saved[path] = PageFile(path, file.data, file.encoding), file.data
            self._modes[path] = S_IMODE(os.stat(self._config.file(origin)).st_mode)
        return self._files[path]

    def place_of(self, origin: str) -> str:
        """Where the file that is at `origin` on disk will be."""
        return self._places.get(origin, origin)

    def renamed(self) -> list[str]:
        return list(self._origins)

    def changed_text(self, path: str) -> str | None:
        """None for a file that the plan has not opened, and empty for one that it deletes."""
        return (
            self._files[path].text
            if path in self._files
            else ""
            if self._saved.get(path, b"") is None
            else None
        )

    def put(self, file: PageFile) -> None:
        self._files[file.path] = within_limit(file)

    def rename(self, old: str, new: str) -> None:
        """Written first, so that a page leaves a private folder already marked as private."""
        if old in self._files:
            self._steps += self._saving(old)
            file = self._files.pop(old)
            self._files[new], self._modes[new] = PageFile(new, file.data, file.encoding), self._modes[old]
        self._steps.append(Step(old, to=new))
        self._saved[new], self._saved[old] = self._saved.get(old, b""), None
        self._origins[new] = self._origins.pop(old, old)
        self._places[self._origins[new]] = new
        self._folders.update(new[:at] for at, char in enumerate(new) if char == "/")

    def delete(self, path: str, *, merged_into: str) -> None:
        """Only once its text is safe in the other page."""
        self._steps += [
            *self._saving(merged_into),
            Step(path, self._saved[path], None, mode=self._modes[path]),
        ]
        self._saved[path] = None
        del self._files[path]

    def steps(self, redirects: dict[str, str]) -> list[Step]:
        """New redirects, then the pages, then the links: a lookup between any two finds every page."""
        first, known = self._redirects, dict(self.redirects)
        early = with_redirects(first, {old: new for old, new in redirects.items() if old not in known})
        last = with_redirects(
            early, {old: redirects.get(old) for old, new in known.items() if redirects.get(old) != new}
        )
        on_disk = first.data if os.path.lexists(self._config.file(REDIRECTS_FILE)) else None
        steps = list(self._steps)
        if early.data != first.data:
            steps.insert(0, Step(REDIRECTS_FILE, on_disk, early.data))
            on_disk = early.data
        if last.data != early.data:
            steps.append(Step(REDIRECTS_FILE, on_disk, last.data))
        if last.data != first.data:
            check_writable(self._config, REDIRECTS_FILE)
        changed = [file for path, file in sorted(self._files.items()) if file.data != self._saved[path]]
        return steps + [Step(file.path, self._saved[file.path], file.data, optional=True) for file in changed]

    def _saving(self, path: str) -> list[Step]:
        before, after = self._saved[path], self._files[path].data
        self._saved[path] = after
        return [Step(path, before, after)] if before != after else []
