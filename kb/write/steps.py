"""A change as steps. Each is atomic, can be repeated, and has an inverse."""

import os
from dataclasses import dataclass, field, replace

from kb.base.config import Config
from kb.base.files import MIB, read_start, sync_dir, write_atomic
from kb.base.names import is_skipped_folder
from kb.base.places import SETTINGS_FILE, working_directory
from kb.errors import FailsAs
from kb.pages.scan import CANVAS, REDIRECTS_FILE, is_page_name
from kb.write.page_file import check_writable, real_file

MAX_FILE_BYTES = 64 * MIB


class Conflict(Exception):
    """The file is neither as the step expects it nor as it would leave it."""

    def __str__(self) -> str:
        return f"{self.args[0]} changed meanwhile. Read it again with `kb get`, and redo the change"


@dataclass(frozen=True)
class Step:
    """Renames `path` if there is a `to`. Else turns `before` into `after`, where None is no file."""

    path: str
    before: bytes | None = None
    after: bytes | None = None
    to: str | None = None
    mode: int | None = None  # of a deleted file, should it come back
    optional: bool = False  # the others hold without it, as a move does without a rewritten link

    def inverse(self) -> "Step":
        return Step(self.to, to=self.path) if self.to else replace(self, before=self.after, after=self.before)

    @property
    def ends_a_merge(self) -> bool:
        """A merge deletes its page right after writing the other."""
        return self.after is None and not (self.to or self.optional)

    @property
    def paths(self) -> list[str]:
        return [self.path, self.to] if self.to else [self.path]


@dataclass
class Change:
    steps: list[Step] = field(default_factory=list)
    message: str = ""  # of the commit. Generated files have none, and are not committed
    notes: dict[str, list[str]] = field(default_factory=dict)  # by page: the ids of those that it takes in
    uncommitted: list[str] = field(default_factory=list)  # pages that hold someone's unfinished work
    is_repeatable: bool = False  # a half of it does no harm, and the same command finishes it

    @property
    def files(self) -> list[str]:
        return sorted({path for step in self.steps for path in step.paths})

    @property
    def files_to_commit(self) -> list[str]:
        return sorted({*self.files}.difference(self.uncommitted)) if self.message else []

    @property
    def needs_journal(self) -> bool:
        """One step is whole by itself, unless notes have to follow it."""
        return not self.is_repeatable and bool(len(self.steps) > 1 or self.notes or self.destinations())

    def destinations(self) -> dict[str, str]:
        """Where the text of each file that is moved or merged ends up."""
        origins: dict[str, list[str]] = {}
        seen: set[str] = set()
        for number, step in enumerate(self.steps):
            if step.to or step.ends_a_merge:
                carried = origins.pop(step.path, [])
                if step.path not in seen:
                    carried.append(step.path)
                origins.setdefault(step.to or self.steps[number - 1].path, []).extend(carried)
                seen.add(step.path)
        return {old: goal for goal, olds in origins.items() for old in olds}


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
    gives_orders = name.lower() in (SETTINGS_FILE, ".git", os.path.basename(REDIRECTS_FILE))
    return name == os.path.basename(new) and not gives_orders


def take(config: Config, step: Step) -> None:
    file = real_file(config, step.path)
    if step.to:
        _rename(config, file, real_file(config, step.to))
        return
    found = content_of(file)
    if found == step.after:
        return
    if found != step.before:
        raise Conflict(step.path)
    check_writable(config, step.path)
    with FailsAs(f"cannot write {step.path}", "Check the folder and the free space"):
        if step.after is None:
            os.unlink(file)
            _tidy(config, os.path.dirname(file))
        else:
            write_atomic(file, step.after, new_mode=(step.mode or 0o666) & 0o666)


def check_still_made(config: Config, step: Step) -> None:
    if content_of(real_file(config, step.path)) != step.after:
        raise Conflict(step.path)


def content_of(file: str) -> bytes | None:
    return read_start(file, MAX_FILE_BYTES)[0] if os.path.lexists(file) else None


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
