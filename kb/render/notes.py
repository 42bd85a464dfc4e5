"""Notes, captures and leases as text."""

from __future__ import annotations

import shlex

import kb
from kb.base.credentials import redacted_all
from kb.base.phrases import capped, clip, counted, lease_terms, screenful, shell_word
from kb.base.terminal import one_line, rows
from kb.render.edits import commit_note

_OVERVIEW_BYTES = 300
_CAPTURES_SHOWN = 20


def render_queued(note: kb.QueuedNote, editable_file: str | None, command: str | None) -> str:
    """`command` is how the caller runs kb, if it does."""
    opening = f"Already pending as {note.id}" if note.repeated else f"Queued {note.id}"
    if note.path is None:
        lines = [f"{opening}, unfiled: {note.page!r} could not be matched to one page."]
        if note.suggestions:
            lines += ["Did you mean:", *(f"  {path}" for path in note.suggestions)]
        return rows([*lines, f"File it with: kb inbox assign {note.id} NAME"])
    lines = [f"{opening} for {note.path}."]
    if note.corrected:
        lines.append(f"Once harvested, line {note.corrected.line} reads: {clip(note.corrected.text, 600)}")
    elif note.nearest:
        lines.append(f"Line {note.nearest.line} says: {clip(note.nearest.text, _OVERVIEW_BYTES)}")
        if note.nearest_form:
            lines.append(f"If that is now wrong: {_correcting(note, note.nearest.text, command)}")
    if editable_file:
        direct = "You are in the wiki's own checkout, so you can also edit the page directly"
        lines.append(f"{direct}: {editable_file}")
    return rows(lines)


def _correcting(note: kb.QueuedNote, old: str, command: str | None) -> str:
    is_prose = note.nearest_form == "prose" and "\n" not in note.text
    if not command:
        text = "the same text" if is_prose else "the corrected line as its text"
        return f"queue the note again, with {text} and those words as `replaces`."
    new = note.text if is_prose and len(note.text) <= 2 * _OVERVIEW_BYTES else "THE LINE AS IT SHOULD READ"
    old = " ".join(old.split()) if len(old) <= 2 * _OVERVIEW_BYTES else "THE WRONG WORDS"
    options = {
        "--replaces": old,
        "--source": note.source,
        "--kind": note.kind if note.kind != "fact" else None,
    }
    given = [word for pair in options.items() if pair[1] for word in pair]
    dashes = ["--"] if new.startswith("-") else []
    words = [*given, *dashes, note.path, new] if dashes else [note.path, new, *given]
    return f"{command} note {shlex.join(map(str, words))}"


def render_inbox(inbox: kb.Inbox, in_full: bool, archived: bool = False) -> str:
    if not inbox.notes:
        return "No notes." if archived else "No pending notes."
    entries, above = [], None
    for note in inbox.notes:
        heading = one_line(note.path or f"unfiled: {shell_word(note.page)}")
        entry = _note_lines(redacted_all(note), in_full)
        entries.append(entry if heading == above else f"{heading}\n{entry}")
        above = heading
    lines = list(entries if in_full else screenful(entries))
    if left := len(entries) - len(lines):
        lines.append(
            f"Not shown: {counted(left, 'note')}. For one page's: kb inbox NAME. For all, add --full"
        )
    if any(note.path is None and note.state == "pending" for note in inbox.notes):
        lines.append("File an unfiled note with: kb inbox assign ID NAME")
    return "\n".join(lines)


def _note_lines(note: kb.Note, in_full: bool) -> str:
    state = "" if note.state == "pending" else f" [{note.state}]"
    state += " [of a hidden page]" if note.was_hidden else ""
    text, source = note.text, note.source or ""
    if not in_full:
        text, source = (clip(one_line(part), _OVERVIEW_BYTES) for part in (text, source))
    said = text + (f" (source: {source})" if source else "")
    said += f" [replaces: {clip(one_line(note.replaces), _OVERVIEW_BYTES)}]" if note.replaces else ""
    said += f" [{whose(note)}]" if note.origin or (in_full and note.author) else ""
    return f"  {note.id}{state} {note.created[:10]} {note.kind}: {said}".replace("\n", "\n      ")


def whose(note: kb.Note) -> str:
    parts = {"by": note.author, "received from": note.origin}
    return one_line(", ".join(f"{label} {clip(text, 100)}" for label, text in parts.items() if text))


def render_archived(inbox: kb.Inbox) -> str:
    return f"Archived as {inbox.notes[0].state}: {' '.join(note.id for note in inbox.notes)}"


def render_exchange(result: kb.Exchange) -> str:
    if result.remote is None:
        return f"Received {counted(result.received, 'note')}."
    return one_line(f"Sent {result.sent}, received {result.received} ({result.branch} of {result.remote}).")


def render_captured(kept: kb.Captured) -> str:
    done = f"Already kept ({kept.state}) as" if kept.duplicate else "Kept as"
    return f"{done} {kept.id}.{commit_note(kept.commit)}\n{kept.file}"


def render_captured_batch(batch: kb.CapturedBatch) -> str:
    lines = [f"Nothing new was kept from {batch.source}."]
    if batch.captures:
        lines = [f"Kept {counted(len(batch.captures), 'new capture')}.{commit_note(batch.commit)}"]
        lines += capped([f"  {each.id}  {each.name}" for each in batch.captures], _CAPTURES_SHOWN)
    if batch.private_left_out:
        left_out = counted(batch.private_left_out, "conversation")
        lines.append(f"Left out: {left_out} that Slack does not list as public. To keep those, add --private")
    return rows(lines)


def render_captures(found: kb.Captures) -> str:
    def entry(capture: kb.Capture) -> str:
        state = "  [archived]" if capture.state == "archived" else ""
        lines = [f"{capture.id}  {capture.added[:10]}  from {clip(capture.origin, 120)}{state}"]
        lines += [f"  {capture.file} ({capture.bytes} bytes)"]
        return rows([*lines, f"  likely owners: {', '.join(capture.owners)}"] if capture.owners else lines)

    listing = "\n".join(capped(list(map(entry, found.captures)), _CAPTURES_SHOWN))
    return listing or "Nothing waits. Keep a source with: kb raw add FILE"


def render_leases(leases: list[kb.Lease]) -> str:
    return rows([f"{lease.path} is {lease_terms(lease)}." for lease in leases]) or "No page is leased."
