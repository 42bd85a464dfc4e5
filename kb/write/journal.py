"""Taking a change's steps. They are saved first, so that the next writer can finish or undo killed work."""

import os
import shutil
from base64 import b64decode, b64encode
from collections.abc import Callable
from dataclasses import dataclass, field
from json import dumps, loads
from typing import Any, Literal

from kb.base.config import Config
from kb.base.files import MIB, read_whole, sweep_scratch, sync_dir, write_atomic
from kb.errors import KbError
from kb.pages.scan import is_page_name
from kb.results import Record
from kb.write.commit import Commit, commit_files, tracked_files
from kb.write.page_file import real_file
from kb.write.steps import Change, Conflict, Step, check_still_made, is_allowed, take

JOURNAL_FOLDER = ".kb-journal"
FORMAT_VERSION = 2  # version 1 has neither `notes` nor `uncommitted`
_MAX_BYTES = 1024 * MIB
SettleNotes = Callable[[dict[str, str], dict[str, list[str]]], dict[str, str]]


class Recovery(Record):
    subject: str
    state: Literal["finished", "undone"]
    cause: str | None  # why it was undone
    skipped: list[str]  # files that someone changed meanwhile, which were left as they are
    commit: Commit | None


@dataclass
class Outcome:
    commit: Commit = field(default_factory=lambda: Commit(state="unchanged"))
    undo_cause: str | None = None
    skipped: dict[str, str] = field(default_factory=dict)  # by path: why a file was left as it is
    written: list[str] = field(default_factory=list)  # the pages whose notes are to count as done
    unarchived: dict[str, str] = field(default_factory=dict)  # by id: why one of those notes is still pending
    warnings: list[str] = field(default_factory=list)


def has_journal(config: Config) -> bool:
    return os.path.lexists(config.file(JOURNAL_FOLDER))


class Journal:
    """`done` steps are made. Only the step at that boundary is in doubt, and it can be repeated."""

    def __init__(self, config: Config, change: Change) -> None:
        self.change = change
        self._config, self._folder = config, config.file(JOURNAL_FOLDER)
        self._is_saved = False
        self._done = 0
        self._outcome = Outcome()

    @classmethod
    def load(cls, config: Config) -> "Journal | None":
        """None if its writer was killed before the first step, or after the last."""
        folder = config.file(JOURNAL_FOLDER)
        try:
            if os.path.islink(folder) or os.path.isfile(folder):
                raise ValueError("it is not a folder")
            if tracked_files(config, [JOURNAL_FOLDER]):  # no writer here has checked its steps
                raise ValueError("it came with the repo")
            if not os.path.lexists(f"{folder}/steps.json"):
                if has_journal(config):  # else its writer has finished since
                    shutil.rmtree(folder)
                return None
            journal = cls(config, _as_change(config, _read(folder, "steps.json")))
            progress = _read(folder, "progress.json")
            journal._done = max(0, min(int(progress["done"]), len(journal.change.steps)))
            journal._outcome.undo_cause = progress["undo"] and str(progress["undo"])
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError, OSError, KbError) as error:
            raise KbError(
                f"cannot use the journal of an unfinished change ({error}). "
                f"Check the pages with `git status` and `kb lint`, then delete {folder}"
            ) from None
        journal._is_saved = True
        return journal

    def save(self) -> None:
        change, self._is_saved = self.change, True
        saved = {
            "version": FORMAT_VERSION,
            "message": change.message,
            "steps": [vars(step) for step in change.steps],
            "notes": change.notes,
            "uncommitted": change.uncommitted,
        }
        try:
            os.mkdir(self._folder, 0o700)
            write_atomic(f"{self._folder}/.gitignore", b"*\n")
            self._record(0)
            text = dumps(saved, default=lambda data: b64encode(data).decode())
            write_atomic(f"{self._folder}/steps.json", text.encode())
            sync_dir(self._config.pages)
        except OSError as error:
            shutil.rmtree(self._folder, ignore_errors=True)
            raise KbError(
                f"nothing was changed: cannot write {self._folder}: {error.strerror}. "
                "Check the folder and the free space"
            ) from None

    def run(self, settle_notes: SettleNotes, left_out: dict[str, str] | None = None) -> Outcome:
        """The order is files, commit, notes. Each part skips what is done, and the files `left_out`."""
        change, outcome = self.change, self._outcome
        outcome.skipped |= left_out or {}
        if self._is_saved:
            for folder in {os.path.dirname(real_file(self._config, path)) for path in change.files}:
                sweep_scratch(folder)
        if not outcome.undo_cause:
            self._forwards()
        if outcome.undo_cause:
            self._backwards()
        else:
            moved = change.destinations()
            files = {*change.files_to_commit} - {*outcome.skipped, *self._untracked_attachments(moved)}
            outcome.commit = commit_files(self._config, files, change.message)
            # A line that git refused may yet be lost, so its note stays for the next harvest.
            safe = change.uncommitted if outcome.commit.state == "refused" else change.files
            outcome.written = [path for path in safe if path in change.notes and path not in outcome.skipped]
            outcome.unarchived = settle_notes(moved, {path: change.notes[path] for path in outcome.written})
        if self._is_saved:
            os.unlink(f"{self._folder}/steps.json")
            shutil.rmtree(self._folder)
        return outcome

    def _untracked_attachments(self, moved: dict[str, str]) -> set[str]:
        """Their new paths. What was kept out of git does not get in by a move."""
        olds = [old for old in moved if not is_page_name(os.path.basename(old))]
        tracked = {moved.get(old) for old in tracked_files(self._config, olds)}
        return {moved[old] for old in olds if moved[old] not in tracked}

    def _forwards(self) -> None:
        steps, outcome = self.change.steps, self._outcome
        is_piecemeal = all(step.optional for step in steps)
        for number in range(self._done, len(steps)):
            if (step := steps[number]).optional and step.path in outcome.skipped:
                continue
            try:
                if step.ends_a_merge and os.path.lexists(self._config.file(step.path)):
                    check_still_made(self._config, steps[number - 1])  # its text must be safe
                take(self._config, step)
            except (Conflict, OSError, KbError) as error:
                is_conflict = isinstance(error, Conflict)
                if not (is_piecemeal or (step.optional and is_conflict)):
                    may_be_half_made = not (is_conflict or step.to)
                    outcome.undo_cause, self._done = str(error), number + may_be_half_made
                    return
                outcome.skipped[step.path] = str(error)
            # The last steps each have a file of their own, so all of them can be repeated.
            if not step.optional:
                self._record(number + 1)

    def _backwards(self) -> None:
        while self._done:
            self._record(self._done)
            step = self.change.steps[self._done - 1]
            try:
                take(self._config, step.inverse())
            except Conflict as conflict:
                self._outcome.skipped[step.path] = str(conflict)
            self._done -= 1

    def _record(self, done: int) -> None:
        self._done = done
        if self._is_saved:
            progress = {"done": done, "undo": self._outcome.undo_cause}
            write_atomic(f"{self._folder}/progress.json", dumps(progress).encode())


def _read(folder: str, name: str) -> Any:
    if os.path.islink(file := f"{folder}/{name}"):
        raise ValueError(f"{name} is a symlink")
    return loads(read_whole(file, _MAX_BYTES))


def _as_change(config: Config, saved: Any) -> Change:
    if saved["version"] not in range(1, FORMAT_VERSION + 1):
        raise ValueError(f"version {saved['version']} needs a newer kb")
    change = Change(
        message=str(saved["message"]),
        notes={path: list(map(str, ids)) for path, ids in saved.get("notes", {}).items()},
        uncommitted=list(map(str, saved.get("uncommitted", ()))),
    )
    for row in saved["steps"]:
        before, after = (None if row[key] is None else b64decode(row[key]) for key in ("before", "after"))
        mode = row["mode"] and int(row["mode"])
        change.steps.append(step := Step(row["path"], before, after, row["to"], mode, bool(row["optional"])))
        if not is_allowed(config, step):
            raise ValueError(f"{step.path!r} is not a page")
    return change
