"""Writing approved notes into their pages.

The order is pages, commit, archive. A note stays pending until the last step, and each step skips
what is already done, so running again finishes a harvest that was killed anywhere.
"""

import os
from collections.abc import Iterable, Sequence

from kb.base.config import Config
from kb.base.encoding import decode, split_lines
from kb.base.files import sweep_scratch
from kb.base.git import run_git
from kb.base.phrases import counted
from kb.errors import KbError, NoAnswer, Refused
from kb.index.reader import Reader
from kb.notes.advice import advise, advise_on_page, remarks
from kb.notes.entry import section_entry, timeline_entry, times_written, wording
from kb.notes.filing import apart_from_handover
from kb.notes.inbox import Queue
from kb.notes.placing import Approval, as_approved, check_no_credential_in, placed
from kb.notes.stored import StoredNote
from kb.pages.history import wiki_repo
from kb.results import HANDOVER, Note, Record
from kb.write.commit import Commit, check_git_is_settled, commit_files
from kb.write.page_file import PageFile, read_page, real_file, write_page
from kb.write.timeline import HEADING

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
    warnings: Sequence[str] = ()  # where a page now says two things


def apply_all(reader: Reader, force: bool) -> Harvested:
    """Every pending note that needs no judgement. The caller holds the wiki's write lock."""
    queue, ids, skipped = Queue(reader, archived=False), [], []
    notes = apart_from_handover(queue.notes())[0]
    for note, advice in zip(notes, advise(reader, notes), strict=True):
        advice.credential = None if force else advice.credential
        reasons = list(filter(None, [_unfit(reader, note), *remarks(advice)]))
        if reasons and not _was_written(reader, note):
            skipped.append(SkippedNote(id=note.id, reason="; ".join(reasons)))
        else:
            ids.append(note.id)
    result = apply_notes(reader, ids, force)
    result.skipped = skipped
    return result


def _was_written(reader: Reader, note: Note) -> bool:
    """By a harvest that was killed."""
    if not (page := note.path and reader.page_at(note.path)) or note.created[:10] not in reader.text(page):
        return False
    file = read_page(reader.config, page.path)
    return bool(times_written(timeline_entry(note, file), file.text))


def apply_notes(reader: Reader, given: str | Iterable[str | Approval], force: bool) -> Harvested:
    """The caller holds the wiki's write lock."""
    config = reader.config
    queue = Queue(reader, archived=True)
    picked, warnings = _picked(queue, [given] if isinstance(given, str) else list(given)), []
    result = Harvested(
        applied=[], already_done=[], commit=Commit(state="unchanged"), uncommitted=[], failures=[]
    )
    by_page: dict[str, _Approved] = {}
    for stored, approval in picked:
        note = queue.note(stored)
        if stored.state == "done":
            result.already_done.append(note)
        elif note.kind == HANDOVER:
            advice = "Queue what will last as a fact"
            raise NoAnswer(
                f"note {note.id} is a handover, which stays out of its page, so nothing was changed. {advice}"
            )
        elif (problem := _unfit(reader, note)) or not note.path:
            advice = f"Run: kb inbox assign {note.id} NAME"
            raise NoAnswer(f"note {note.id} {problem}, so nothing was changed. {advice}")
        else:
            check_no_credential_in(as_approved(note, approval), force)
            by_page.setdefault(note.path, []).append((stored, approval))
    if not by_page:
        return result
    try:
        check_git_is_settled(config, by_page)
        top = wiki_repo(config)
    except Refused as refusal:
        result.commit = Commit(state="refused", reason=str(refusal))
        result.failures.append(f"nothing was written: {refusal}")
        return result
    finished, every_note = [], queue.notes()
    for path, approved in by_page.items():
        try:
            was = read_page(config, path)
            page = _write_notes(reader, queue, was, approved, force)
        except KbError as error:
            result.failures.append(str(error))
            continue
        finished.append(path)
        notes = [as_approved(queue.note(stored), approval) for stored, approval in approved]
        warnings += _conflicts_left(reader, page, notes)
        if top and _holds_other_work(config, top, was, every_note + notes):
            result.uncommitted.append(path)
    if ours := {path: by_page[path] for path in finished if path not in result.uncommitted}:
        result.commit = commit_files(config, ours, _message(ours))
    if result.commit.state == "refused":
        result.failures.append(f"the lines are written, but git refused the commit: {result.commit.reason}")
        finished = result.uncommitted
    for stored, _ in picked:
        if stored.state == "pending" and queue.note(stored).path in finished:
            queue.change(stored, "done")
            result.applied.append(queue.note(stored))
    result.warnings = warnings
    return result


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
    return "has no page" if not page else "is on a generated page" if page.generated else None


def _write_notes(reader: Reader, queue: Queue, was: PageFile, approved: _Approved, force: bool) -> PageFile:
    page = was
    for stored, approval in approved:
        note = queue.note(stored)
        if not (stored.fields.get("written") and _has_it_relinked(queue, note, page)):
            before, page = page, placed(reader, page, note, approval, force)
            entry = timeline_entry(note, page)
            if page is not before and wording(entry) != wording(entry, with_links=False):
                queue.change(stored, written=True)
    sweep_scratch(os.path.dirname(real_file(reader.config, was.path)))  # no other writer is at work
    if page is not was:
        write_page(reader.config, page, was=was)
    return page


def _has_it_relinked(queue: Queue, note: Note, page: PageFile) -> bool:
    """An entry with other links counts only for a note that was written before, and each entry once."""
    written = [queue.note(other) for other in queue.stored.values() if other.fields.get("written")]
    entries = "\n".join(timeline_entry(other, page) for other in written if other.path == page.path)
    has, needs = (
        times_written(timeline_entry(note, page), text, with_links=False) for text in (page.text, entries)
    )
    return has >= needs


def _conflicts_left(reader: Reader, page: PageFile, notes: list[Note]) -> list[str]:
    return [
        f"{page.path}:{conflict.passage.line} still says {conflict.against}, and note {advice.id} says "
        f"{conflict.says}. Correct the page with `kb page replace`"
        for advice in advise_on_page(reader, page.path, page.text, notes)
        for conflict in advice.conflicts
        if conflict.passage
    ]


def _holds_other_work(config: Config, top: str, page: PageFile, notes: list[Note]) -> bool:
    """Whether the page, or what is staged of it, differs from HEAD by more than harvested lines."""
    name = os.path.relpath(real_file(config, page.path), top)
    entries = (
        entry(n, page) for n in notes if n.path == page.path for entry in (timeline_entry, section_entry)
    )
    harvested = {wording(line) for entry in entries for line in entry.split("\n")}

    def own_lines(data: bytes) -> list[str]:
        lines = split_lines(decode(data, page.encoding).removeprefix("\ufeff"))
        kept = [line for line in lines if wording(line) not in harvested]
        return [line for line in kept if line.strip() and line != HEADING]

    committed, staged = (run_git(top, "cat-file", "blob", f"{place}:{name}") for place in ("HEAD", ":0"))
    if committed.code:
        return bool(staged.data)  # a page that git has never seen is committed whole
    before = own_lines(committed.data)
    return before != own_lines(page.data) or before != own_lines(staged.data)


def _message(by_page: dict[str, _Approved]) -> str:
    count = counted(sum(map(len, by_page.values())), "note")
    where = next(iter(by_page)) if len(by_page) == 1 else f"{len(by_page)} pages"
    body = [f"{path}: {', '.join(note.id for note, _ in notes)}" for path, notes in by_page.items()]
    return "\n".join([f"Harvest {count} into {where}", "", *body])
