"""The one way in which kb changes a wiki's files. Callers only stage, and the rest happens here."""

from collections.abc import Callable
from contextlib import suppress
from typing import Protocol, TypeVar

from kb.errors import KbError, Refused
from kb.index.reader import Reader
from kb.search.view import View
from kb.write.commit import check_git_is_settled, has_uncommitted_changes
from kb.write.journal import Journal, Outcome, Recovery, has_journal
from kb.write.page_file import write_lock
from kb.write.staging import Staging
from kb.write.steps import Change

T = TypeVar("T")
_EARLIER_CHANGES = (
    "the commit also holds earlier, uncommitted changes to the same files; a revert undoes both"
)


class Dependents(Protocol):
    """What has to follow the pages. It lies in the layers above."""

    def lease_warnings(self, reader: Reader) -> dict[str, str]:
        """By path, for the pages that someone else holds."""

    def prepare_notes(self, change: Change) -> None:
        """Before the first step."""

    def withdrawn_notes(self, change: Change) -> dict[str, str]:
        """By page: why a killed harvest may no longer write there."""

    def settle_notes(self, moved: dict[str, str], written: dict[str, list[str]]) -> dict[str, str]:
        """After the commit, and again after a kill. Returns why each note that stays pending does."""

    def regenerate(self, staging: Staging) -> None:
        """What is made from the pages, once they have changed."""


class Writer:
    def __init__(self, view: View, dependents: Dependents) -> None:
        self.view, self._dependents = view, dependents

    def transact(self, stage: Callable[[Staging], T]) -> tuple[T, Outcome]:
        """Makes the change that `stage` works out, or raises and leaves the files as they were.

        `stage` runs again if the index turns out to be behind, so it must have no other effect.
        """
        with write_lock(self.view.cache.config):
            self.recover()
            result, staging, leased = self._staged(stage, walk=True)
            outcome = self._save(staging)
            outcome.leased = leased
            self._refresh(regenerate=bool(staging.change.message))
        return result, outcome

    def rehearse(self, stage: Callable[[Staging], T]) -> tuple[T, Outcome]:
        """Stops after the staging, and so needs no lock."""
        result, _, leased = self._staged(stage, walk=False)
        return result, Outcome(leased=leased)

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

    def _staged(self, stage: Callable[[Staging], T], walk: bool) -> tuple[T, Staging, dict[str, str]]:
        def work(reader: Reader) -> tuple[T, Staging, dict[str, str]]:
            staging = Staging(reader)
            return stage(staging), staging, self._dependents.lease_warnings(reader)

        return self.view.read(work, walk=walk)

    def _save(self, staging: Staging) -> Outcome:
        staging.flush()
        config, change = staging.config, staging.change
        self._check(staging)
        had_other_changes = has_uncommitted_changes(config, change.files_to_commit)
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

    def _check(self, staging: Staging) -> None:
        """Every change passes here, with each file's bytes before and after in its steps."""
        if staging.change.needs_journal:
            self._check_git(staging.change)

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
                self._dependents.regenerate(staging := Staging(reader.unrestricted()))
                self._save(staging)
