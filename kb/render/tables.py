"""Records and the rows of a query as text."""

from __future__ import annotations

import kb
from kb.base.names import log_name
from kb.base.phrases import clip, counted, screenful
from kb.base.terminal import one_line, rows
from kb.tables.sources import as_written

_CELL_BYTES = 300


def render_added_record(added: kb.AddedRecord) -> str:
    earlier = f" It supersedes line {added.supersedes}." if added.supersedes else ""
    return one_line(f"Added {log_name(added.log)}#{added.id} at {added.log}:{added.line}.{earlier}")


def render_rows(result: kb.Rows, full: bool) -> str:
    if result.tables:
        return rows(
            [
                f"{t.name}({', '.join(map(as_written, t.columns))})" + f"  {t.source}" * bool(t.source)
                for t in result.tables
            ]
        )

    def line(cells: list[object]) -> str:
        texts = [one_line("NULL" if cell is None else str(cell)).replace("|", "\\|") for cell in cells]
        return " | ".join(text if full else clip(text, _CELL_BYTES) for text in texts)

    lines = list(map(line, result.rows))
    shown = lines if full else screenful(lines)
    rest = [f"Not shown: {counted(len(lines) - len(shown), 'row')}, which --full lists."] * (shown != lines)
    rest += [
        f"The result was cut at {counted(len(lines), 'row')}. Narrow it, or raise -n."
    ] * result.truncated
    return "\n".join([line([*result.columns]), *(shown or ["No rows."]), *rest])
