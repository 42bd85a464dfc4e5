"""The files that a plan changes, held in memory, and the steps that would bring the disk in line."""

import os
from stat import S_IMODE

from kb.config import Config
from kb.edits.page_file import PageFile, check_writable, read_page, within_limit
from kb.moves.redirect_file import read_redirects, with_redirect
from kb.moves.steps import Step
from kb.pages.redirects import parse_redirects
from kb.pages.scan import REDIRECTS_FILE


class Workspace:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._first_redirects = self.redirects = read_redirects(config)
        self._files: dict[str, PageFile] = {}
        self._saved: dict[str, bytes | None] = {}  # what the steps so far leave on disk
        self._modes: dict[str, int] = {}
        self._steps: list[Step] = []

    def exists(self, path: str) -> bool:
        saved = self._saved
        return saved[path] is not None if path in saved else os.path.lexists(self._config.file(path))

    def read(self, path: str) -> PageFile:
        if path not in self._files:
            check_writable(self._config, path)
            self._files[path] = read_page(self._config, path)
            self._saved[path] = self._files[path].data
            self._modes[path] = S_IMODE(os.stat(self._config.file(path)).st_mode)
        return self._files[path]

    def put(self, file: PageFile) -> None:
        self._files[file.path] = within_limit(file)

    def rename(self, old: str, new: str) -> None:
        """Written first, so that a page leaves a private folder already marked as private."""
        self._steps += [*self._saving(old), Step(old, to=new)]
        file = self._files.pop(old)
        self._files[new] = PageFile(new, file.data, file.encoding)
        self._saved[new], self._saved[old] = self._files[new].data, None
        self._modes[new] = self._modes[old]

    def delete(self, path: str, *, merged_into: str) -> None:
        """Only once its text is safe in the other page."""
        self._steps += [
            *self._saving(merged_into),
            Step(path, self._saved[path], None, mode=self._modes[path]),
        ]
        self._saved[path] = None
        del self._files[path]

    def steps(self) -> list[Step]:
        """New redirects, then the pages, then the links: a lookup between any two finds every page."""
        first, last = self._first_redirects, self.redirects
        known = {old for old, _ in parse_redirects(first.text)[0]}
        early = first
        for old, new in parse_redirects(last.text)[0]:
            early = early if old in known else with_redirect(early, old, new)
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
