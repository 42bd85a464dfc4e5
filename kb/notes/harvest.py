"""Writing approved notes into their pages.

The order is pages, commit, archive. A note stays pending until the last step, and each step skips
what is already done, so running again finishes a harvest that was killed anywhere.
"""

import os
from collections import Counter
from collections.abc import Iterable

from kb.config import Config
from kb.edits.commit import Commit, check_git_is_settled, commit_files, wiki_repo
from kb.edits.page_file import PageFile, read_page, real_file, write_page
from kb.errors import KbError, NoAnswer, Refused
from kb.index.reader import Reader
from kb.notes import timeline
from kb.notes.inbox import Queue
from kb.notes.stored import StoredNote
from kb.records import Note, Record
from kb.system.files import sweep_scratch
from kb.system.git import run_git
from kb.text.encoding import decode, split_lines
from kb.text.wording import counted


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
    result = Harvested(
        applied=[], already_done=[], commit=Commit(state="unchanged"), uncommitted=[], failures=[]
    )
    by_page: dict[str, list[StoredNote]] = {}
    for stored in picked:
        if stored.state == "done":
            result.already_done.append(queue.note(stored))
        else:
            by_page.setdefault(_checked_path(reader, queue.note(stored)), []).append(stored)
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
    for path, notes in by_page.items():
        try:
            page = _write_notes(config, queue, path, notes)
        except KbError as error:
            result.failures.append(str(error))
            continue
        finished.append(path)
        if top and _holds_other_work(config, top, page, every_note):
            result.uncommitted.append(path)
    if ours := {path: by_page[path] for path in finished if path not in result.uncommitted}:
        result.commit = commit_files(config, ours, _message(ours))
    if result.commit.state == "refused":
        result.failures.append(f"the lines are written, but git refused the commit: {result.commit.reason}")
        finished = result.uncommitted
    for stored in picked:
        if stored.state == "pending" and queue.note(stored).path in finished:
            queue.change(stored, "done")
            result.applied.append(queue.note(stored))
    return result


def _checked_path(reader: Reader, note: Note) -> str:
    page = reader.page_at(note.path) if note.path else None
    if page and not page.generated and note.state != "dropped":
        return page.path
    problem = (
        "was dropped" if note.state == "dropped" else "is on a generated page" if page else "has no page"
    )
    raise NoAnswer(f"note {note.id} {problem}, so nothing was changed. Run: kb inbox assign {note.id} NAME")


def _write_notes(config: Config, queue: Queue, path: str, notes: list[StoredNote]) -> PageFile:
    page = was = read_page(config, path)
    for stored in notes:
        if not _is_written(queue, stored, page):
            entry = timeline.entry(queue.note(stored), page)
            page = timeline.with_entry(config, page, entry)
            if timeline.wording(entry) != timeline.wording(entry, with_links=False):
                queue.change(stored, written=True)
    sweep_scratch(os.path.dirname(real_file(config, path)))  # no other writer is at work
    if page is not was:
        write_page(config, page, was=was)
    return page


def _is_written(queue: Queue, stored: StoredNote, page: PageFile) -> bool:
    """A line with other links counts only for a note that was written before, and each line once."""
    lines, entry = page.text.split("\n"), timeline.entry(queue.note(stored), page)
    if timeline.wording(entry) in map(timeline.wording, lines):
        return True
    if not stored.fields.get("written"):
        return False
    written = [queue.note(other) for other in queue.stored.values() if other.fields.get("written")]
    entries = [timeline.entry(note, page) for note in written if note.path == page.path]
    has, needs = (
        Counter(timeline.wording(line, with_links=False) for line in set(each)) for each in (lines, entries)
    )
    shape = timeline.wording(entry, with_links=False)
    return has[shape] >= needs[shape]


def _holds_other_work(config: Config, top: str, page: PageFile, notes: list[Note]) -> bool:
    """Whether the page, or what is staged of it, differs from HEAD by more than harvested lines."""
    name = os.path.relpath(real_file(config, page.path), top)
    harvested = {timeline.wording(timeline.entry(note, page)) for note in notes if note.path == page.path}

    def own_lines(data: bytes) -> list[str]:
        lines = split_lines(decode(data, page.encoding).removeprefix("\ufeff"))
        kept = [line for line in lines if timeline.wording(line) not in harvested]
        return [line for line in kept if line.strip() and line != timeline.HEADING]

    committed, staged = (run_git(top, "cat-file", "blob", f"{place}:{name}") for place in ("HEAD", ":0"))
    if committed.code:
        return bool(staged.data)  # a page that git has never seen is committed whole
    before = own_lines(committed.data)
    return before != own_lines(page.data) or before != own_lines(staged.data)


def _message(by_page: dict[str, list[StoredNote]]) -> str:
    count = counted(sum(map(len, by_page.values())), "note")
    where = next(iter(by_page)) if len(by_page) == 1 else f"{len(by_page)} pages"
    body = [f"{path}: {', '.join(note.id for note in notes)}" for path, notes in by_page.items()]
    return "\n".join([f"Harvest {count} into {where}", "", *body])
