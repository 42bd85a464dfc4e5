"""Writing approved notes into their pages.

The order is pages, commit, archive. A note stays pending until the last step, and each step skips
what is already done, so running again finishes a harvest that was killed anywhere.
"""

import os
from collections.abc import Iterable

from kb.config import Config
from kb.errors import KbError, NoAnswer
from kb.index.reader import Reader
from kb.records import Note, Record
from kb.text.encoding import decode, split_lines
from kb.upkeep import timeline
from kb.upkeep.freshness import counted
from kb.upkeep.git import Commit, commit_files, run_git, wiki_repo
from kb.upkeep.inbox import Queue
from kb.upkeep.note_files import DONE, DROPPED, PENDING
from kb.upkeep.note_store import sweep_scratch
from kb.upkeep.page_file import PageFile, read_page, real_file, write_page


class Harvested(Record):
    applied: list[Note]  # in their pages and marked done
    already_done: list[Note]
    commit: Commit
    uncommitted: list[str]  # pages left out of the commit, since they hold other work in progress
    failures: list[str]  # the notes concerned are still pending


def apply_notes(reader: Reader, ids: str | Iterable[str]) -> Harvested:
    """The caller holds the wiki's write lock."""
    config = reader.config
    queue = Queue(reader, archived=True)
    picked = sorted(queue.pick(ids), key=lambda stored: stored.order)
    already_done = [queue.note(stored) for stored in picked if stored.state == DONE]
    by_page: dict[str, list[Note]] = {}
    for stored in picked:
        if stored.state != DONE:
            note = queue.note(stored)
            by_page.setdefault(_checked_path(reader, note), []).append(note)

    written, failures = [], []
    for path, notes in by_page.items():
        try:
            written.append(_write_notes(config, path, notes))
        except KbError as error:
            failures.append(str(error))

    top, every_note = wiki_repo(config) if written else None, queue.notes()
    uncommitted = [page.path for page in written if top and _holds_other_work(config, top, page, every_note)]
    ours = {page.path: by_page[page.path] for page in written if page.path not in uncommitted}
    commit = commit_files(config, ours, _message(ours)) if ours else Commit(state="unchanged")
    finished = [page.path for page in written]
    if commit.state == "refused":
        failures.append(f"the lines are written, but git refused the commit: {commit.reason}")
        finished = uncommitted

    applied = []
    for stored in picked:
        if stored.state == PENDING and queue.note(stored).path in finished:
            queue.archive(stored, DONE)
            applied.append(queue.note(stored))
    return Harvested(
        applied=applied, already_done=already_done, commit=commit, uncommitted=uncommitted, failures=failures
    )


def _checked_path(reader: Reader, note: Note) -> str:
    page = reader.page_at(note.path) if note.path else None
    if page and not page.generated and note.state != DROPPED:
        return page.path
    problem = "was dropped" if note.state == DROPPED else "is on a generated page" if page else "has no page"
    raise NoAnswer(f"note {note.id} {problem}, so nothing was changed. Run: kb inbox assign {note.id} NAME")


def _write_notes(config: Config, path: str, notes: list[Note]) -> PageFile:
    page = was = read_page(config, path)
    for note in notes:
        entry = timeline.entry(note, page)
        if not timeline.has_entry(page, entry):
            page = timeline.with_entry(config, page, entry)
    sweep_scratch(os.path.dirname(real_file(config, path)), older_than=0)  # no other writer is at work
    if page is not was:
        write_page(config, page, was=was)
    return page


def _holds_other_work(config: Config, top: str, page: PageFile, notes: list[Note]) -> bool:
    """Whether the page, or what is staged of it, differs from HEAD by more than harvested lines."""
    name = os.path.relpath(real_file(config, page.path), top)
    harvested = {timeline.entry(note, page) for note in notes if note.path == page.path}

    def own_lines(data: bytes) -> list[str]:
        lines = split_lines(decode(data)[0])
        kept = [line for line in lines if timeline.without_bullet(line) not in harvested]
        return [line for line in kept if line.strip() and line != timeline.HEADING]

    committed, staged = (run_git(top, "cat-file", "blob", f"{place}:{name}") for place in ("HEAD", ":0"))
    if committed.returncode:
        return bool(staged.stdout)  # a page that git has never seen is committed whole
    before = own_lines(os.fsencode(committed.stdout))
    return before != own_lines(page.data) or before != own_lines(os.fsencode(staged.stdout))


def _message(by_page: dict[str, list[Note]]) -> str:
    count = counted(sum(map(len, by_page.values())), "note")
    where = next(iter(by_page)) if len(by_page) == 1 else f"{len(by_page)} pages"
    body = [f"{path}: {', '.join(note.id for note in notes)}" for path, notes in by_page.items()]
    return "\n".join([f"Harvest {count} into {where}", "", *body])
