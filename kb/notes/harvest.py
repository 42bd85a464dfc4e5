"""Writing approved notes into their pages.

A note stays pending until its line is committed. A line that its page already has is not written again,
so after a refused commit the same command finishes the work.
"""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import groupby

from kb.base.credentials import credential_in
from kb.base.encoding import decode, split_lines
from kb.base.git import run_git
from kb.base.phrases import counted, lease_terms
from kb.errors import KbError, NoAnswer, Refused
from kb.index.reader import Reader
from kb.notes.advice import advise, remarks
from kb.notes.entry import Written, section_entry, timeline_entry, timeline_spellings, wording
from kb.notes.filing import apart_from_handover
from kb.notes.inbox import Queue
from kb.notes.listed import PRINTED, SAVED, is_as_listed, read_listed
from kb.notes.placing import Approval, Placing, as_approved, check_no_credential_in
from kb.notes.stored import StoredNote
from kb.pages.history import wiki_repo
from kb.results import HANDOVER, Note, Record
from kb.write.commit import Commit
from kb.write.journal import Outcome
from kb.write.page_file import PageFile, read_page, real_file
from kb.write.staging import Staging
from kb.write.timeline import HEADING
from kb.write.transaction import Writer

_Approved = list[tuple[StoredNote, Approval]]


class SkippedNote(Record):
    id: str
    reason: str


class Harvested(Record):
    applied: list[Note]  # in their pages and marked done
    already_done: list[Note]
    commit: Commit
    uncommitted: list[str]  # pages left out of the commit, since they hold other work in progress
    failures: list[str]  # the notes concerned are still pending
    skipped: Sequence[SkippedNote] = ()  # left pending by `apply_all_notes`
    warnings: Sequence[str] = ()  # as when `force` overruled a lease


def apply_notes(writer: Writer, ids: str | Iterable[str | Approval], force: bool) -> Harvested:
    return _harvest(writer, [ids] if isinstance(ids, str) else list(ids), force)


def apply_all(writer: Writer, force: bool) -> Harvested:
    """Every pending note that needs no judgement."""
    return _harvest(writer, None, force)


def _harvest(writer: Writer, given: list[str | Approval] | None, force: bool) -> Harvested:
    staged: list[_Harvest] = []
    try:
        outcome = writer.transact(lambda staging: staged.append(_Harvest(staging, given, force)))[1]
    except KbError as error:
        if not staged:
            raise
        result = staged[-1].result
        result.failures.append(str(error))
        if isinstance(error, Refused) and error.reason == "git":
            result.commit = Commit(state="refused", reason=str(error))
        return result
    return staged[-1].finished(outcome)


class _Harvest:
    """Stages what it can. A page that cannot take its notes stops no other."""

    def __init__(self, staging: Staging, given: list[str | Approval] | None, force: bool) -> None:
        self._staging, self._reader, self._force = staging, staging.reader, force
        self._takes_all = given is None
        self._queue = Queue(self._reader, archived=True)
        self._warnings: dict[str, list[str]] = {}  # by page
        self.result = Harvested(
            applied=[], already_done=[], commit=Commit(state="unchanged"), uncommitted=[], failures=[]
        )
        listings = () if given is None else (PRINTED, SAVED)
        self._listed = {listing: read_listed(staging.config, listing) for listing in listings}
        self._picked = _picked(self._queue, self._undoubted() if given is None else given)
        for path, approved in self._by_page().items():
            try:
                self._stage_page(path, approved)
            except KbError as error:
                self.result.failures.append(str(error))
        change = staging.change
        change.message = _message({p: ids for p, ids in change.notes.items() if p not in change.uncommitted})

    def finished(self, outcome: Outcome) -> Harvested:
        result, written = self.result, set(outcome.written)
        result.commit = outcome.commit
        result.uncommitted = [path for path in self._staging.change.uncommitted if path in written]
        result.failures += [*outcome.skipped.values(), *dict.fromkeys(outcome.unarchived.values())]
        if outcome.commit.state == "refused":
            result.failures.append(
                f"the lines are written, but git refused the commit: {outcome.commit.reason}"
            )
        staged = {id for ids in self._staging.change.notes.values() for id in ids}
        for note in (self._queue.note(stored) for stored, _ in self._picked):
            if note.id in staged and note.path in written and note.id not in outcome.unarchived:
                note.state = "done"
                result.applied.append(note)
        warned = [found for path, found in self._warnings.items() if path not in outcome.skipped]
        result.warnings = [warning for found in warned for warning in found]
        return result

    def _undoubted(self) -> list[str | Approval]:
        """The ids of the notes that need no judgement. The others are listed as skipped."""
        reader, ids, skipped = self._reader, list[str | Approval](), []
        notes = apart_from_handover([note for note in self._notes if note.state == "pending"])[0]
        half_harvested = _half_harvested(reader, notes)
        for note, advice in zip(notes, advise(reader, notes), strict=True):
            advice.credential = None if self._force else advice.credential
            reasons = list(filter(None, [_unfit(reader, note), *remarks(note, advice)]))
            lease = None if self._force else self._staging.leases.get(note.path or "")
            reasons += [f"its page is {lease_terms(lease)}"] if lease else []
            if lease or (reasons and note.id not in half_harvested):
                skipped.append(SkippedNote(id=note.id, reason="; ".join(reasons)))
            else:
                ids.append(note.id)
        self.result.skipped = skipped
        return ids

    def _by_page(self) -> dict[str, _Approved]:
        by_page: dict[str, _Approved] = {}
        for stored, approval in self._picked:
            note = self._queue.note(stored)
            if note.state == "done":
                self.result.already_done.append(note)
            elif problem := self._changed_since(note, approval):
                self.result.failures.append(f"note {note.id} was not written: {problem}")
            elif note.kind == HANDOVER:
                raise NoAnswer(
                    f"note {note.id} is a handover, which stays out of its page, so nothing was changed. "
                    "Queue what will last as a fact"
                )
            elif (problem := _unfit(self._reader, note)) or not note.path:
                advice = f"Run: kb inbox assign {note.id} NAME"
                raise NoAnswer(f"note {note.id} {problem}, so nothing was changed. {advice}")
            else:
                check_no_credential_in(as_approved(note, approval), self._force)
                by_page.setdefault(note.path, []).append((stored, approval))
        return by_page

    def _changed_since(self, note: Note, approval: Approval) -> str | None:
        """An approval holds for what the reviewer saw: in a review, or else in the last listing."""
        now = f"is now under {note.path}" if note.path else "has no page now"
        if seen := approval.seen:
            if note.state == "dropped":
                return "it was dropped after its approval"
            if note.path != seen.path:
                return f"it was approved for {seen.path}, but {now}. Review it again"
            if (note.text, note.source, note.replaces) != (seen.text, seen.source, seen.replaces):
                return "its text or source changed after its approval. Review it again"
            return None
        for listing, listed in self._listed.items():
            if note.path and not is_as_listed(note, listed):
                return f"it {now}, and not where `{listing}` last listed it. Run that again to check it"
        return None

    def _stage_page(self, path: str, approved: _Approved) -> None:
        staging, queue = self._staging, self._queue
        leased, was = staging.check_lease(path, self._force), staging.read(path)
        relinked = (
            _relinked(queue, was) if any(stored.fields.get("written") for stored, _ in approved) else ()
        )
        notes = [(queue.note(stored), approval) for stored, approval in approved]
        placing = Placing(self._reader, was, self._force)
        placing.place([(note, approval) for note, approval in notes if note.id not in relinked])
        for id, refusal in placing.refused.items():
            if self._takes_all:
                self.result.skipped = [*self.result.skipped, SkippedNote(id=id, reason=str(refusal))]
            else:
                self.result.failures.append(f"note {id} was not written: {refusal}")
        taken = [(note, approval) for note, approval in notes if note.id not in placing.refused]
        if not taken:
            return
        self._warnings[path] = leased
        staging.put(placing.page)
        staging.write(path, placing.page.data, optional=True)  # even lines that it has may lack their commit
        staging.change.notes[path] = [note.id for note, _ in taken]
        if self._repo and self._holds_other_work(self._repo, was, taken):
            staging.change.uncommitted.append(path)

    def _holds_other_work(self, top: str, page: PageFile, taken: list[tuple[Note, Approval]]) -> bool:
        """Whether the page, or what is staged of it, differs from HEAD by more than what harvests wrote."""
        name = os.path.relpath(real_file(self._staging.config, page.path), top)
        committed, staged = (run_git(top, "cat-file", "blob", f"{place}:{name}") for place in ("HEAD", ":0"))
        if committed.code:
            return bool(
                staged.data or credential_in(page.text)
            )  # else a page that git lacks is committed whole
        if committed.data == staged.data == page.data:
            return False
        own = [note for note in self._notes if note.path == page.path] + [
            as_approved(*each) for each in taken
        ]
        entries = (
            each for note in own for each in (*timeline_spellings(note, page), section_entry(note, page))
        )
        harvested = {wording(line) for entry in entries for line in entry.split("\n")}

        def own_lines(data: bytes) -> list[str]:
            lines = split_lines(decode(data, page.encoding).removeprefix("\ufeff"))
            return [
                line for line in lines if line.strip() and line != HEADING and wording(line) not in harvested
            ]

        states = [own_lines(committed.data)]
        with suppress(KbError):  # git may have refused the commit of these very corrections
            corrected = Placing(self._reader, PageFile(page.path, committed.data), self._force)
            corrected.place(taken)
            states.append(own_lines(corrected.page.data))
        return own_lines(page.data) not in states or own_lines(staged.data) not in states

    @cached_property
    def _notes(self) -> list[Note]:
        return self._queue.notes()

    @cached_property
    def _repo(self) -> str | None:
        with suppress(Refused):  # the transaction refuses the whole harvest for that
            return wiki_repo(self._staging.config)
        return None


def _half_harvested(reader: Reader, notes: list[Note]) -> set[str]:
    """The ids of those that a harvest wrote, but could not finish. The notes come by page."""
    ids: set[str] = set()
    for path, same_page in groupby(notes, key=lambda note: note.path):
        with suppress(KbError):
            if path and reader.page_at(path):
                written = Written((file := read_page(reader.config, path)).text)
                ids.update(note.id for note in same_page if written.has(note, file))
    return ids


def _picked(queue: Queue, given: list[str | Approval]) -> _Approved:
    """Oldest first, but approvals keep their order: each may build on the one before."""
    approvals = [Approval(id=each) if isinstance(each, str) else each for each in given]
    picked = list({queue.pick(approval.id)[0]: approval for approval in approvals}.items())
    if all(isinstance(each, str) for each in given):
        picked.sort(key=lambda pair: pair[0].order)
    return picked


def _unfit(reader: Reader, note: Note) -> str | None:
    page = reader.page_at(note.path) if note.path else None
    if note.state == "dropped":
        return "was dropped"
    if note.was_hidden:
        return "is about a hidden page, which is gone or no longer as hidden"
    return "has no page" if not page else "is on a generated page" if page.generated else None


def _relinked(queue: Queue, page: PageFile) -> set[str]:
    """The notes, written before, that the page has with other links. Each entry counts once."""
    notes = [queue.note(stored) for stored in queue.stored.values() if stored.fields.get("written")]
    entries = {note.id: timeline_entry(note, page) for note in notes if note.path == page.path}
    has, needs = (Written(text, with_links=False) for text in (page.text, "\n".join(entries.values())))
    return {id for id, entry in entries.items() if has.times(entry) >= needs.times(entry)}


def _message(by_page: dict[str, list[str]]) -> str:
    count = counted(sum(map(len, by_page.values())), "note")
    where = next(iter(by_page)) if len(by_page) == 1 else f"{len(by_page)} pages"
    body = [f"{path}: {', '.join(ids)}" for path, ids in by_page.items()]
    return "\n".join([f"Harvest {count} into {where}", "", *body])
