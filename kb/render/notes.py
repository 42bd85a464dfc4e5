"""Notes, their harvest and captures as text."""

from __future__ import annotations

from itertools import groupby

import kb
from kb.render.edits import commit_note
from kb.render.text import one_line, rows
from kb.text.wording import capped, clip, shell_word

_OVERVIEW_BYTES = 300
_CAPTURES_SHOWN = 20


def render_queued(note: kb.QueuedNote, editable_file: str | None) -> str:
    opening = f"Already pending as {note.id}" if note.repeated else f"Queued {note.id}"
    if note.path is None:
        lines = [f"{opening}, unfiled: {note.page!r} could not be matched to one page."]
        if note.suggestions:
            lines += ["Did you mean:", *(f"  {path}" for path in note.suggestions)]
        return rows([*lines, f"File it with: kb inbox assign {note.id} NAME"])
    direct = f"You are in the wiki's own checkout, so you can also edit the page directly: {editable_file}"
    return rows([f"{opening} for {note.path}.", *[direct] * bool(editable_file)])


def render_inbox(inbox: kb.Inbox, in_full: bool) -> str:
    lines = []
    for heading, notes in groupby(inbox.notes, lambda note: note.path or f"unfiled: {shell_word(note.page)}"):
        lines += [one_line(heading), *(_note_lines(note, in_full) for note in notes)]
    if any(note.path is None and note.state == "pending" for note in inbox.notes):
        lines.append("File an unfiled note with: kb inbox assign ID NAME")
    return "\n".join(lines)


def _note_lines(note: kb.Note, in_full: bool) -> str:
    state = "" if note.state == "pending" else f" [{note.state}]"
    text, source = note.text, note.source or ""
    if not in_full:
        text, source = (clip(one_line(part), _OVERVIEW_BYTES) for part in (text, source))
    said = text + (f" (source: {source})" if source else "")
    return f"  {note.id}{state} {note.created[:10]} {note.kind}: {said}".replace("\n", "\n      ")


def render_harvested(result: kb.Harvested) -> str:
    lines = [f"Wrote {note.id} into {note.path}." for note in result.applied]
    lines += [f"{note.id} was already done." for note in result.already_done]
    lines += [f"Committed as {result.commit.id}."] * (result.commit.state == "committed")
    lines += ["Not committed: git ignores these pages."] * (result.commit.state == "ignored")
    left = "Not committed: {} also holds other changes. Commit it yourself."
    return rows(lines + list(map(left.format, result.uncommitted)))


def render_captured(kept: kb.Captured) -> str:
    done = f"Already kept ({kept.state}) as" if kept.duplicate else "Kept as"
    return f"{done} {kept.id}.{commit_note(kept.commit)}\n{kept.file}"


def render_captures(found: kb.Captures) -> str:
    def entry(capture: kb.Capture) -> str:
        state = "  [archived]" if capture.state == "archived" else ""
        lines = [f"{capture.id}  {capture.added[:10]}  from {clip(capture.origin, 120)}{state}"]
        lines += [f"  {capture.file} ({capture.bytes} bytes)"]
        return rows(lines + [f"  likely owners: {', '.join(capture.owners)}"] * bool(capture.owners))

    listing = "\n".join(capped(list(map(entry, found.captures)), _CAPTURES_SHOWN))
    return listing or "Nothing waits. Keep a source with: kb raw add FILE"
