"""Lists of pages, records and the rows of a query as text."""

from __future__ import annotations

from collections.abc import Iterable

import kb
from kb.base.names import log_name
from kb.base.phrases import clip, counted, screenful
from kb.base.terminal import one_line, rows
from kb.results import marked
from kb.search.field_filters import texts_of

_FIELD_BYTES = 120
_CELL_BYTES = 300


def render_listing(listing: kb.Listing, fields: Iterable[str]) -> str:
    lines, has_chosen_fields = [], "".join(fields).strip(", ")
    for page in listing.pages:
        if has_chosen_fields:
            values = {
                key: ", ".join(texts_of(value))
                for key, value in page.items()
                if key not in ("path", "in_repo")
            }
            cells = [f"{key}: {clip(text, _FIELD_BYTES)}" for key, text in values.items() if text]
        else:
            facts = ", ".join(filter(None, [page["type"], page["updated"] and f"checked {page['updated']}"]))
            private = "[private]" if page["private"] else ""
            cells = [clip(page["title"], _FIELD_BYTES), facts and f"({facts})", private]
        lines.append("  ".join([marked(page["path"], page.get("in_repo", False)), *filter(None, cells)]))
    if listing.total > len(lines):
        lines.append(f"{len(lines)} of {listing.total} pages. All: -n {listing.total}")
    return rows(lines) or "No page fits."


def render_added_record(added: kb.AddedRecord) -> str:
    earlier = f" It supersedes line {added.supersedes}." if added.supersedes else ""
    return one_line(f"Added {log_name(added.log)}#{added.id} at {added.log}:{added.line}.{earlier}")


def render_rows(result: kb.Rows, full: bool) -> str:
    from kb.tables.query import as_written

    if result.tables:
        described = [
            f"{t.name}({', '.join(map(as_written, t.columns))})  {t.source or ''}" for t in result.tables
        ]
        return rows([text.rstrip() for text in described])

    def line(cells: list[object]) -> str:
        texts = [one_line("NULL" if cell is None else str(cell)).replace("|", "\\|") for cell in cells]
        return " | ".join(text if full else clip(text, _CELL_BYTES) for text in texts)

    every = list(map(line, result.rows))
    shown = every if full else screenful(every)
    lines = [line([*result.columns]), *(shown or ["No rows."])]
    if left := len(every) - len(shown):
        lines.append(f"Not shown: {counted(left, 'row')}, which --full lists.")
    if result.truncated:
        lines.append(f"The result was cut at {counted(len(every), 'row')}. Narrow it, or raise -n.")
    return "\n".join(lines)
