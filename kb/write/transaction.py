"""The one way in which kb changes a wiki's files. Callers only stage, and the rest happens here."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol, TypeVar

from kb.base.config import Config
from kb.errors import KbError, Refused
from kb.index.reader import Reader
from kb.results import Lease
from kb.search.view import View
from kb.write.commit import check_git_is_settled, kept_out_of_git, uncommitted_files
from kb.write.exposure import Exposure
from kb.write.journal import Journal, Outcome, Recovery, has_journal
from kb.write.page_file import write_lock
from kb.write.staging import Staging
from kb.write.steps import Change

T = TypeVar("T")
_FINDINGS_SHOWN = 5
_EARLIER_CHANGES = (
    "the commit also holds earlier, uncommitted changes to the same files; a revert undoes both"
)


class Dependents(Protocol):
    """What has to follow the pages. It lies in the layers above."""

    def others_leases(self, reader: Reader) -> dict[str, Lease]:
        """By path."""

    def prepare_notes(self, change: Change) -> None:
        """Before the first step."""

    def withdrawn_notes(self, change: Change) -> dict[str, str]:
        """By page: why a killed harvest may no longer write there."""

    def settle_notes(self, moved: dict[str, str], written: dict[str, list[str]]) -> dict[str, str]:
        """After the commit, and again after a kill. Returns why each note that stays pending does."""

    def regenerate(self, staging: Staging) -> None:
        """What is made from the pages, once they have changed."""


class Writer:
    def __init__(self, view: View, dependents: Dependents, publish: bool = False) -> None:
        """Only with `publish` may a change show a text to someone who could not see it."""
        if publish:
            view.need_no_limits("publish")
        self.view, self._dependents, self.publishes = view, dependents, publish

    def transact(self, stage: Callable[[Staging], T]) -> tuple[T, Outcome]:
        """Makes the change that `stage` works out, or raises and leaves the files as they were.

        `stage` runs again if the index turns out to be behind, so it must have no other effect.
        """
        with write_lock(self.view.cache.config):
            self.recover()
            result, staging = self._staged(stage, walk=True)
            exposed = self._exposed(staging)
            outcome = self._save(staging)
            outcome.warnings = exposed + outcome.warnings
            self._refresh(regenerate=bool(staging.change.message))
        return result, outcome

    def rehearse(self, stage: Callable[[Staging], T]) -> tuple[T, Outcome]:
        """Stops after the staging, and so needs no lock."""
        result, staging = self._staged(stage, walk=False)
        return result, Outcome(warnings=self._exposed(staging))

    def recover(self) -> Recovery | None:
        """Finishes or undoes the change of a writer that was killed."""
        if not has_journal(config := self.view.cache.config):
            return None
        with write_lock(config):
            if not (journal := Journal.load(config)):
                return None
            self._check_git(journal.change)
            outcome = journal.run(
                self._dependents.settle_notes, self._dependents.withdrawn_notes(journal.change)
            )
            self._refresh(regenerate=True)
        return Recovery(
            subject=journal.change.message.partition("\n")[0],
            state="undone" if outcome.undo_cause else "finished",
            cause=outcome.undo_cause,
            skipped=list(outcome.skipped),
            commit=None if outcome.undo_cause else outcome.commit,
        )

    def _staged(self, stage: Callable[[Staging], T], walk: bool) -> tuple[T, Staging]:
        def work(reader: Reader) -> tuple[T, Staging]:
            staging = Staging(reader, self._dependents.others_leases(reader))
            return stage(staging), staging

        return self.view.read(work, walk=walk)

    def _save(self, staging: Staging) -> Outcome:
        staging.flush()
        config, change = staging.config, staging.change
        if change.needs_journal:
            self._check_git(change)
        change.message = _without_ignored_names(config, change)
        had_other_changes = uncommitted_files(config, change.files_to_commit)
        self._dependents.prepare_notes(change)
        journal = Journal(config, change)
        if change.needs_journal:
            journal.save()
        outcome = journal.run(self._dependents.settle_notes)
        if outcome.undo_cause:
            raise KbError(f"the change was undone: {outcome.undo_cause}")
        if had_other_changes and outcome.commit.id:
            outcome.warnings.append(_EARLIER_CHANGES)
        return outcome

    def _exposed(self, staging: Staging) -> list[str]:
        """Warnings of what the change shows to more people, which it may only if the caller has said so."""
        staging.flush()
        if not (found := Exposure(staging).findings()):
            return []
        rest = len(found) - _FINDINGS_SHOWN
        shown = "; ".join(found[:_FINDINGS_SHOWN]) + (f"; and {rest} more" if rest > 0 else "")
        if self.publishes:
            return [f"the effect of --publish is to {shown}"]
        advice = (
            "Leave that to the wiki's owner" if self.view.is_limited else "If that is meant, add --publish"
        )
        raise Refused("private", f"nothing was changed: this would {shown}. {advice}")

    def _check_git(self, change: Change) -> None:
        """Git's next step could drop a part of the change, or a line whose note is already archived."""
        try:
            check_git_is_settled(self.view.cache.config, change.files)
        except Refused as refusal:
            raise Refused("git", f"nothing was changed: {refusal}") from None

    def _refresh(self, regenerate: bool) -> None:
        with suppress(KbError):  # the change is made; the next lookup reports the cache's trouble
            reader = self.view.walked()  # `kb watch` would take the old index for current a moment longer
            if regenerate:
                self._dependents.regenerate(staging := Staging(reader.unrestricted(), {}))
                self._save(staging)


def _without_ignored_names(config: Config, change: Change) -> str:
    """Its message. An ignored page by itself makes no commit."""
    message, files = change.message, change.files_to_commit
    if len(files) < 2:
        return message
    ignored = kept_out_of_git(config, files)
    if moved := change.destinations():  # a .gitignore may go along
        ignored |= kept_out_of_git(config, files, moved)
    for path in ignored:
        message = re.sub(rf"(?<!\S){re.escape(path)}(#.*)?", "an ignored page", message)
    return message
