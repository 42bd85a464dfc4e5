"""All or nothing: the steps are saved first, so that the next writer can finish or undo killed work."""

import os
import shutil
from base64 import b64decode, b64encode
from collections.abc import Callable
from json import dumps, loads
from typing import Any, Literal

from kb.base.config import Config
from kb.base.files import MIB, read_whole, sweep_scratch, sync_dir, write_atomic
from kb.errors import KbError, Refused
from kb.pages.scan import is_page_name
from kb.results import Record
from kb.write.commit import Commit, check_git_is_settled, commit_files, tracked_files
from kb.write.page_file import real_file
from kb.write.steps import Conflict, Step, check_still_made, is_allowed, take

JOURNAL_FOLDER = ".kb-journal"
FORMAT_VERSION = 1
_MAX_BYTES = 1024 * MIB
# Lets notes follow their pages. It hears None before the first step, and where each page went after the last.
OnMoved = Callable[[dict[str, str] | None], None]


class Recovery(Record):
    subject: str
    state: Literal["finished", "undone"]
    cause: str | None  # why it was undone
    skipped: list[str]  # files that someone changed meanwhile, which were left as they are
    commit: Commit | None


def has_journal(config: Config) -> bool:
    return os.path.lexists(config.file(JOURNAL_FOLDER))


def carry_out(config: Config, steps: list[Step], message: str, on_moved: OnMoved) -> Recovery:
    """The caller holds the write lock, and has recovered."""
    journal = _Journal(config, steps, message)
    journal.check_git()
    on_moved(None)
    journal.save()
    return journal.run(on_moved)


def recover(config: Config, on_moved: OnMoved) -> Recovery | None:
    """The caller holds the write lock."""
    folder = config.file(JOURNAL_FOLDER)
    if not has_journal(config):
        return None
    try:
        if os.path.islink(folder) or not os.path.isdir(folder):
            raise ValueError("it is not a folder")
        if not os.path.lexists(f"{folder}/steps.json"):  # killed before the first step, or after the last
            shutil.rmtree(folder)
            return None
        journal = _Journal.load(config)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, OSError, KbError) as error:
        raise KbError(
            f"cannot use the journal of an unfinished move or edit ({error}). "
            f"Check the pages with `git status` and `kb lint`, then delete {folder}"
        ) from None
    journal.check_git()
    return journal.run(on_moved)


class _Journal:
    """`done` steps are made. Only the step at that boundary is in doubt, and it can be repeated."""

    def __init__(self, config: Config, steps: list[Step], message: str) -> None:
        self._config = config
        self._folder = config.file(JOURNAL_FOLDER)
        self._steps = steps
        self._message = message
        self._done = 0
        self._undo_cause: str | None = None

    @classmethod
    def load(cls, config: Config) -> "_Journal":
        saved = _read(config, "steps.json")
        if saved["version"] != FORMAT_VERSION:
            raise ValueError(f"version {saved['version']} needs a newer kb")
        steps = [
            Step(
                row["path"],
                before=None if row["before"] is None else b64decode(row["before"]),
                after=None if row["after"] is None else b64decode(row["after"]),
                to=row["to"],
                mode=row["mode"] and int(row["mode"]),
                optional=bool(row["optional"]),
            )
            for row in saved["steps"]
        ]
        for step in steps:
            if not is_allowed(config, step):
                raise ValueError(f"{step.path!r} is not a page")
        journal = cls(config, steps, str(saved["message"]))
        progress = _read(config, "progress.json")
        journal._done = max(0, min(int(progress["done"]), len(steps)))
        journal._undo_cause = progress["undo"] and str(progress["undo"])
        for folder in {os.path.dirname(real_file(config, step.path)) for step in steps}:
            sweep_scratch(folder)
        return journal

    def check_git(self) -> None:
        try:
            check_git_is_settled(self._config, {path for step in self._steps for path in step.paths})
        except Refused as refusal:
            raise Refused("git", f"nothing was changed: {refusal}") from None

    def save(self) -> None:
        rows = [
            {k: b64encode(v).decode() if isinstance(v, bytes) else v for k, v in step._asdict().items()}
            for step in self._steps
        ]
        saved = {"version": FORMAT_VERSION, "message": self._message, "steps": rows}
        try:
            os.mkdir(self._folder, 0o700)
            write_atomic(f"{self._folder}/.gitignore", b"*\n")
            self._record(0)
            write_atomic(f"{self._folder}/steps.json", dumps(saved).encode())
            sync_dir(self._config.pages)
        except OSError as error:
            shutil.rmtree(self._folder, ignore_errors=True)
            raise KbError(f"cannot write {self._folder}: {error.strerror}. Nothing was changed") from None

    def run(self, on_moved: OnMoved) -> Recovery:
        skipped: list[str] = []
        commit = None
        if not self._undo_cause:
            self._forwards(skipped)
        if self._undo_cause:
            self._backwards(skipped)
        else:
            paths = {path for step in self._steps for path in step.paths}.difference(skipped)
            commit = commit_files(self._config, paths - self._untracked_attachments(), self._message)
            on_moved(self._destinations())
        os.unlink(f"{self._folder}/steps.json")
        shutil.rmtree(self._folder)
        return Recovery(
            subject=self._message.partition("\n")[0],
            state="undone" if self._undo_cause else "finished",
            cause=self._undo_cause,
            skipped=skipped,
            commit=commit,
        )

    def _untracked_attachments(self) -> set[str]:
        """Their new paths. What was kept out of git does not get in by a move."""
        moved = {
            old: new for old, new in self._destinations().items() if not is_page_name(os.path.basename(old))
        }
        return set(moved.values()) - {
            moved[old] for old in tracked_files(self._config, list(moved)) if old in moved
        }

    def _destinations(self) -> dict[str, str]:
        """Where the text of each page that there was before the first step is now."""
        origins: dict[str, list[str]] = {}
        seen: set[str] = set()
        for number, step in enumerate(self._steps):
            if step.to or step.deletes:  # a merge deletes its page right after writing the other
                goal = step.to or self._steps[number - 1].path
                origins.setdefault(goal, []).extend(
                    [*origins.pop(step.path, ()), *[step.path] * (step.path not in seen)]
                )
                seen.add(step.path)
        return {old: goal for goal, olds in origins.items() for old in olds}

    def _forwards(self, skipped: list[str]) -> None:
        for number in range(self._done, len(self._steps)):
            step = self._steps[number]
            try:
                if step.deletes and os.path.lexists(self._config.file(step.path)):
                    check_still_made(self._config, self._steps[number - 1])  # its text must be safe
                take(self._config, step)
            except Conflict as conflict:
                if not step.optional:
                    self._undo_cause, self._done = f"{conflict} changed meanwhile", number
                    return
                skipped.append(step.path)
            except (OSError, KbError) as error:
                self._undo_cause, self._done = str(error), number + (not step.to)  # it may be half made
                return
            # The last steps each have a file of their own, so all of them can be repeated.
            if not step.optional:
                self._record(number + 1)

    def _backwards(self, skipped: list[str]) -> None:
        while self._done:
            self._record(self._done)
            step = self._steps[self._done - 1]
            try:
                take(self._config, step.inverse())
            except Conflict:
                skipped.append(step.path)
            self._done -= 1

    def _record(self, done: int) -> None:
        self._done = done
        write_atomic(
            f"{self._folder}/progress.json", dumps({"done": done, "undo": self._undo_cause}).encode()
        )


def _read(config: Config, name: str) -> Any:
    file = config.file(f"{JOURNAL_FOLDER}/{name}")
    if os.path.islink(file):
        raise ValueError(f"{name} is a symlink")
    return loads(read_whole(file, _MAX_BYTES))
