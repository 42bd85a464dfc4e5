"""The one table that the owner reviews: pending notes, then stale pages."""

from collections.abc import Sequence

from kb.base.credentials import redacted_all
from kb.base.data_folder import harvest_file, save_report
from kb.base.escape import escape_markdown, single_line
from kb.base.phrases import clip, counted, screenful
from kb.index.reader import Reader
from kb.notes.advice import HOW_TO_JUDGE, NoteAdvice, advise, remarks
from kb.notes.inbox import DamagedNote, list_for_review
from kb.notes.listed import PRINTED, SAVED, remember_listed
from kb.results import Note, Record, StalePage
from kb.search.view import View
from kb.upkeep.freshness.stale import UnknownPage, find_stale

_CELL_BYTES, _PASSAGE_BYTES = 400, 160
_COLUMNS = ("id", "page", "kind", "date", "what", "source", "check")


class HarvestTable(Record):
    notes: list[Note]  # with any credential hidden
    stale: list[StalePage]
    unknown: list[UnknownPage]
    damaged: list[DamagedNote]
    text: str  # Markdown, of all of it
    file: str | None = None  # where it was saved
    advice: Sequence[NoteAdvice] = ()  # one for each note


def make_table(view: View, save: bool) -> HarvestTable:
    if save:
        view.need_no_limits("save the harvest table")
    table, config = view.read(_table), view.cache.config
    table.file = save_report(config, harvest_file(config), table.text) if save else None
    for listing in (PRINTED, SAVED) if save else (PRINTED,):
        remember_listed(config, table.notes, listing, whole=not view.is_limited)
    return table


def _table(reader: Reader) -> HarvestTable:
    inbox, report = list_for_review(reader), find_stale(reader)
    advice = advise(reader, inbox.notes)
    notes = list(map(redacted_all, inbox.notes))
    table = HarvestTable(
        notes=notes, damaged=inbox.damaged, stale=report.stale, unknown=report.unknown, advice=advice, text=""
    )
    table.text = table_text(table, full=True)
    return table


def table_text(table: HarvestTable, *, full: bool) -> str:
    def fitting(entries: list[str], share: float) -> list[str]:
        return entries if full else screenful(entries, share)

    note_rows, page_rows = _note_rows(table), _page_rows(table)
    if not (note_rows or page_rows):
        return "Nothing to harvest: no pending notes, and no stale pages.\n"
    asked = [
        f"\nTo ask about {escape_markdown(p.path)}:\n\n{p.questions}" for p in table.stale if p.questions
    ]
    notes, pages = fitting(note_rows, 0.7 if page_rows else 1), fitting(page_rows, 0.3 if note_rows else 0.8)
    lines = [_row(_COLUMNS), _row(("---",) * len(_COLUMNS)), *notes, *pages, ""]
    questions = fitting(asked, 0.3)
    left = {
        "note": len(note_rows) - len(notes),
        "page": len(page_rows) - len(pages),
        "interview": len(asked) - len(questions),
    }
    if rest := ", ".join(counted(count, noun) for noun, count in left.items() if count):
        lines.append(f"Not shown: {rest}. For all: `kb harvest --full`.")
    if table.notes:
        lines.append("Approve: `kb harvest --apply ID…`. Reject: `kb inbox drop ID…`.")
    if any(each.passage and not note.replaces for note, each in zip(table.notes, table.advice, strict=True)):
        lines.append(HOW_TO_JUDGE)
    if any(len(single_line(note.text).encode()) > _CELL_BYTES for note in table.notes):
        lines.append("Some notes are cut short here. `kb inbox NAME` shows them whole.")
    if any(note.path is None for note in table.notes):
        lines.append("An unfiled note needs a page first: `kb inbox assign ID NAME`.")
    if table.stale:
        lines.append("Check a stale page against its sources, then: `kb page checked NAME`.")
    return "\n".join(lines + questions).rstrip("\n") + "\n"


def _note_rows(table: HarvestTable) -> list[str]:
    """Each repeat follows the first note with its words."""
    groups: dict[str, list[str]] = {}
    for note, advice in zip(table.notes, table.advice, strict=True):
        check = ["is about a hidden page"] * note.was_hidden + remarks(note, advice)
        if (passage := advice.passage) and note.replaces and not advice.problem:
            check.append(f'replaces line {passage.line}: "{clip(passage.text, _PASSAGE_BYTES)}"')
        if note.origin:
            check.append(f"from {note.author or 'someone'}, through {note.origin}")
        cells = note.id, note.path or f"{note.page} (unfiled)", note.kind, note.created[:10], note.text
        row = _row((*cells, note.source or "", "; ".join(check)))
        groups.setdefault(advice.rewords or note.id, []).append(row)
    return [row for rows in groups.values() for row in rows]


def _page_rows(table: HarvestTable) -> list[str]:
    rows = [("", "", "damaged", "", damaged.reason, damaged.file, "") for damaged in table.damaged]
    for page in table.stale:
        drift = "; ".join(f"line {each.line}: {each}" for each in page.drift)
        rows.append(
            ("", page.path, "stale", page.newest_commit or "", page.reason, "; ".join(page.subjects), drift)
        )
    rows += [("", page.path, "unknown", "", page.reason, "", "") for page in table.unknown]
    return list(map(_row, rows))


def _row(cells: tuple[str, ...]) -> str:
    shown = [escape_markdown(clip(single_line(cell), _CELL_BYTES)).replace("|", "\\|") for cell in cells]
    return f"| {' | '.join(shown)} |"
