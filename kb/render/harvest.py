"""A review and a harvest as text."""

from __future__ import annotations

import kb
from kb.base.credentials import redacted_all
from kb.base.phrases import capped
from kb.base.terminal import BOLD, DIM, GREEN, RED, YELLOW, Styled, rows, safe, style
from kb.notes.advice import HOW_TO_JUDGE, remarks
from kb.render.notes import whose

_HARVESTED_SHOWN = 20


def render_under_review(note: kb.Note, advice: kb.NoteAdvice | None, colour: bool) -> Styled:
    note = redacted_all(note)
    facts = ", ".join(filter(None, [f"{note.id} {note.created[:10]} {note.kind}", whose(note)]))
    facts += ", of a hidden page" if note.was_hidden else ""
    lines = ["", f"{style(note.path or note.page + ' (unfiled)', BOLD, colour)}  {style(facts, DIM, colour)}"]
    sides = {"note": note.text, "source": note.source, "replaces": note.replaces}
    if advice and (passage := advice.passage) and passage.text != note.replaces:
        sides[f"line {passage.line}"] = passage.text
    for label, text in sides.items():
        lines += [f"{label:>9}: " + safe(text).replace("\n", "\n" + " " * 11)] if text else []
    for remark in remarks(note, advice, with_passage=False) if advice else ():
        lines.append(style(f"{'!':>10} {remark}", YELLOW, colour))
    return Styled("\n".join(lines))


def render_diff(lines: list[str], colour: bool) -> Styled:
    codes = {"+": GREEN, "-": RED, "@": DIM}
    shown = [style(line, codes.get(line[0], "0"), colour) for line in lines]
    return Styled("\n".join(shown) or "The page has this already. Approving only marks the note done.")


def render_harvested(result: kb.Harvested) -> str:
    def listed(entries: list[str]) -> list[str]:
        return capped(entries, _HARVESTED_SHOWN)

    lines = listed([f"Wrote {note.id} into {note.path}." for note in result.applied])
    lines += [f"{note.id} was already done." for note in result.already_done]
    if result.commit.state == "committed":
        lines.append(f"Committed as {result.commit.id}.")
    elif result.commit.state == "ignored":
        lines.append("Not committed: git ignores these pages.")
    lines += map("Not committed: {} also holds other changes. Commit it yourself.".format, result.uncommitted)
    lines += listed([f"Left pending: {note.id} ({note.reason})." for note in result.skipped])
    lines += [HOW_TO_JUDGE] if result.skipped else []
    return rows(lines + listed([f"Note: {warning}" for warning in result.warnings]))
