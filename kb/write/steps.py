"""The steps of a move or of several edits. Each is atomic, can be repeated, and has an inverse."""

import os
from typing import NamedTuple

from kb.base.config import Config
from kb.base.files import read_start, sync_dir
from kb.base.names import is_skipped_folder
from kb.base.places import SETTINGS_FILE, working_directory
from kb.pages.files import MAX_PAGE_BYTES
from kb.pages.scan import CANVAS, REDIRECTS_FILE, is_page_name
from kb.write.page_file import real_file, write_file


class Conflict(Exception):
    """The file is neither as the step expects it nor as it would leave it."""


class Step(NamedTuple):
    """Renames `path` if there is a `to`. Else turns `before` into `after`, where None is no file."""

    path: str
    before: bytes | None = None
    after: bytes | None = None
    to: str | None = None
    mode: int | None = None  # of a deleted file, should it come back
    optional: bool = False  # it only rewrites links, which a redirect would keep alive

    def inverse(self) -> "Step":
        return Step(self.to, to=self.path) if self.to else self._replace(before=self.after, after=self.before)

    @property
    def deletes(self) -> bool:
        return self.after is None and not self.to

    @property
    def paths(self) -> list[str]:
        return [self.path, self.to] if self.to else [self.path]


def is_allowed(config: Config, step: Step) -> bool:
    """A journal is data like any other in a wiki. It may write pages, canvases and the redirects, no more."""
    reals = [os.path.relpath(real_file(config, path), config.root) for path in step.paths]
    if step.paths == [REDIRECTS_FILE]:
        return reals[0].endswith(".json") and not any(map(is_skipped_folder, reals[0].split("/")[:-1]))
    if any(path.startswith("/") or any(map(is_skipped_folder, path.split("/")[:-1])) for path in step.paths):
        return False
    names = [os.path.basename(path) for path in step.paths + reals]
    if all(is_page_name(name) or name.endswith(CANVAS) for name in names):
        return True
    is_plain = all(
        config.file(path) == real_file(config, path) and not os.path.isdir(config.file(path))
        for path in step.paths
    )
    return bool(step.to and is_plain and may_be_renamed(step.path, step.to))


def may_be_renamed(old: str, new: str) -> bool:
    """A file that is no page keeps its name, and is never one that gives orders to kb or git."""
    name = os.path.basename(old)
    return name == os.path.basename(new) and name.lower() not in (
        SETTINGS_FILE,
        ".git",
        "wiki-redirects.json",
    )


def take(config: Config, step: Step) -> None:
    file = real_file(config, step.path)
    if step.to:
        _rename(config, file, real_file(config, step.to))
        return
    found = _content(file)
    if found == step.after:
        return
    if found != step.before:
        raise Conflict(step.path)
    if step.after is None:
        os.unlink(file)
        _tidy(config, os.path.dirname(file))
    else:
        write_file(config, step.path, step.after, (step.mode or 0o666) & 0o666)


def check_still_made(config: Config, step: Step) -> None:
    if _content(real_file(config, step.path)) != step.after:
        raise Conflict(step.path)


def _content(file: str) -> bytes | None:
    return read_start(file, MAX_PAGE_BYTES)[0] if os.path.lexists(file) else None


def _rename(config: Config, old: str, new: str) -> None:
    has_old, has_new = os.path.lexists(old), os.path.lexists(new)
    if has_new and not has_old:
        return
    if not has_old or (has_new and not is_same_file_in_other_case(old, new)):
        raise Conflict(os.path.relpath(new if has_old else old, config.pages))
    os.makedirs(os.path.dirname(new), exist_ok=True)
    os.rename(old, new)
    sync_dir(os.path.dirname(new))
    _tidy(config, os.path.dirname(old))


def is_same_file_in_other_case(old: str, new: str) -> bool:
    """As on macOS, where Page.md exists once page.md does."""
    return old.casefold() == new.casefold() and os.path.exists(new) and os.path.samefile(old, new)


def _tidy(config: Config, folder: str) -> None:
    """Folders left empty go, as they do in git."""
    sync_dir(folder)
    while folder.startswith(config.pages + "/") and folder != working_directory(config.cwd):
        try:
            os.rmdir(folder)
        except OSError:
            return
        folder = os.path.dirname(folder)
