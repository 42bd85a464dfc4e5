"""The one table that the owner reviews: pending notes, then stale pages."""

from kb.data_folder import harvest_file, save_report
from kb.freshness.stale import UnknownPage, find_stale
from kb.index.reader import Reader
from kb.notes.inbox import DamagedNote, list_inbox
from kb.records import Note, Record, StalePage
from kb.text.escape import escape_markdown, single_line
from kb.text.wording import clip

_CELL_BYTES = 400
_COLUMNS = ("id", "page", "kind", "date", "what", "source")


class HarvestTable(Record):
    notes: list[Note]
    stale: list[StalePage]
    unknown: list[UnknownPage]
    damaged: list[DamagedNote]
    text: str  # Markdown
    file: str | None = None  # where it was saved


def make_table(reader: Reader, save: bool) -> HarvestTable:
    inbox, report = list_inbox(reader, None, False), find_stale(reader)
    rows: list[tuple[str, ...]] = [
        (n.id, n.path or f"{n.page} (unfiled)", n.kind, n.created[:10], n.text, n.source or "")
        for n in inbox.notes
    ]
    rows += [
        ("", s.path, "stale", s.newest_commit or "", s.reason, "; ".join(s.subjects)) for s in report.stale
    ]
    rows += [("", page.path, "unknown", "", page.reason, "") for page in report.unknown]
    rows += [("", "", "damaged", "", damaged.reason, damaged.file) for damaged in inbox.damaged]
    lines = ["Nothing to harvest: no pending notes, and no stale pages."]
    if rows:
        lines = [*map(_row, [_COLUMNS, ("---",) * len(_COLUMNS), *rows]), ""]
    if inbox.notes:
        lines.append("Approve: `kb harvest --apply ID…`. Reject: `kb inbox drop ID…`.")
    if any(len(single_line(note.text).encode()) > _CELL_BYTES for note in inbox.notes):
        lines.append("Some notes are cut short here. `kb inbox NAME` shows them whole.")
    if any(note.path is None for note in inbox.notes):
        lines.append("An unfiled note needs a page first: `kb inbox assign ID NAME`.")
    if report.stale:
        lines.append("Check a stale page against its sources, then: `kb page checked NAME`.")
    lines += [
        f"\nTo ask about {escape_markdown(page.path)}:\n\n{page.questions}"
        for page in report.stale
        if page.questions
    ]
    text = "\n".join(lines).rstrip("\n") + "\n"
    file = save_report(harvest_file(reader.config), text) if save else None
    return HarvestTable(**vars(inbox), **vars(report), text=text, file=file)


def _row(cells: tuple[str, ...]) -> str:
    shown = [escape_markdown(clip(single_line(cell), _CELL_BYTES)).replace("|", "\\|") for cell in cells]
    return f"| {' | '.join(shown)} |"
