"""`kb note` and `kb inbox`."""

import os
from itertools import groupby

import click

from kb.cli import output
from kb.cli.common import KbCommand, complete_page_name, emit, open_wiki
from kb.cli.render import shell_word
from kb.cli.writing import STDIN_SECONDS, SilentStdin, read_as_search, read_stdin
from kb.errors import AmbiguousName, KbError, PageNotFound
from kb.records import Note
from kb.text.encoding import clip, decode
from kb.upkeep.inbox import Inbox
from kb.upkeep.note_files import KINDS, PENDING
from kb.upkeep.notes import MAX_NOTE_BYTES, NoteNotSaved, QueuedNote, editable_file
from kb.wiki.whole import Wiki

_LONGEST_WORD_BYTES = 24
_LOOKUP_STDIN_SECONDS = 2.0
_OVERVIEW_BYTES = 300


@click.command("note", cls=KbCommand)
@click.argument("name", shell_complete=complete_page_name)
@click.argument("words", metavar="[TEXT]", nargs=-1)
@click.option("--source", metavar="S", help="Where it comes from: a commit, a URL, who said it.")
@click.option("--kind", type=click.Choice(KINDS, case_sensitive=False), help="Default: fact.")
def note_command(name: str, words: tuple[str, ...], source: str | None, kind: str | None) -> None:
    """Queue what you learned about a page, for its owner to review.

    Works from any folder, and never changes the wiki. Without TEXT, or with -, it is read from stdin.
    """
    is_deliberate = source is not None or kind is not None or words == ("-",)
    text = decode(os.fsencode(" ".join(words)))[0]
    if words == ("-",) or (is_deliberate and not words):
        text = _piped_text(None if words else STDIN_SECONDS)
    try:
        wiki = open_wiki()
    except KbError as error:
        if not text:
            raise
        raise NoteNotSaved(str(error), name, text, source, kind or "fact") from None
    if not is_deliberate:
        text = _unless_a_lookup(wiki, name, text, len(words))
    note = wiki.note(name, text, source=source, kind=kind or "fact")
    emit(note, _acknowledgement(wiki, note))


def _unless_a_lookup(wiki: Wiki, name: str, text: str, arguments: int) -> str:
    """The note's text. `kb note taking apps` has the shape of a note, but is a search."""
    is_one_word = text.replace("-", "").isalnum() and len(text.encode()) <= _LONGEST_WORD_BYTES
    if arguments == 1 and not is_one_word:
        return text
    meanings = _pages_named(wiki, name)
    is_note = meanings == 1 and not _pages_named(wiki, f"note {name} {text}")
    if arguments == 0:
        try:
            text = _piped_text(STDIN_SECONDS if meanings else _LOOKUP_STDIN_SECONDS)
        except SilentStdin:
            if is_note:
                raise
        is_note = is_note or bool(text.strip())
    if arguments > 1 or not is_note:
        read_as_search('To queue a note: kb note NAME "TEXT" --source "WHERE FROM"')
    return text


def _pages_named(wiki: Wiki, name: str) -> int:
    """0, 1, or 2 for several."""
    try:
        wiki.page(name)
    except KbError as error:
        return 2 if isinstance(error, AmbiguousName) else 0
    return 1


def _piped_text(patience: float | None) -> str:
    limit = 4 * MAX_NOTE_BYTES + 8  # enough to pass the note's limit in any encoding
    return decode(read_stdin(limit, patience=patience, instead='the text as in `kb note NAME "TEXT"`'))[0]


def _acknowledgement(wiki: Wiki, note: QueuedNote) -> str:
    opening = f"Already pending as {note.id}" if note.repeated else f"Queued {note.id}"
    if note.path is None:
        lines = [f"{opening}, unfiled: {note.page!r} could not be matched to one page."]
        if note.suggestions:
            lines += ["Did you mean:", *(f"  {output.one_line(path)}" for path in note.suggestions)]
        return "\n".join([*lines, f"File it with: kb inbox assign {note.id} NAME"])
    answer = f"{opening} for {output.one_line(note.path)}."
    if file := editable_file(wiki.config, note.path):
        answer += f"\nYou are in the wiki's own checkout, so you can also edit the page directly: {file}"
    return answer


@click.command("inbox", cls=KbCommand)
@click.argument(
    "words",
    metavar="[NAME] | done ID... | drop ID... | assign ID NAME",
    nargs=-1,
    shell_complete=complete_page_name,
)
@click.option("--all", "archived", is_flag=True, help="Also the notes that are done or dropped.")
def inbox_command(words: tuple[str, ...], archived: bool) -> None:
    """List pending notes by page; mark them done, drop or assign them.

    \b
    kb inbox [NAME]           the pending notes, or one page's in full
    kb inbox done ID...       archive notes that have been dealt with
    kb inbox drop ID...       archive notes that are wrong or not wanted
    kb inbox assign ID NAME   file a note under a page, and make it pending
    """
    wiki = open_wiki()
    verb, rest = words[0] if words else "", words[1:]
    if verb in ("done", "drop", "assign"):
        _change(wiki, verb, rest)
        return
    try:
        inbox = wiki.inbox(" ".join(words) if words else None, all=archived)
    except PageNotFound:
        if not archived:
            read_as_search("No page has that name. To list the pending notes: kb inbox")
        raise
    for damaged in inbox.damaged:
        output.warn(f"cannot read the note {damaged.file}: {damaged.reason}. Mend it, or move it away")
    emit(inbox, _listing(inbox, in_full=bool(words)) or ("No notes." if archived else "No pending notes."))


def _change(wiki: Wiki, verb: str, rest: tuple[str, ...]) -> None:
    if rest and all(word.isalpha() and word.lower().strip("abcdef") for word in rest):
        read_as_search("Those are words, not ids. To list the ids: kb inbox")
    if len(rest) < (2 if verb == "assign" else 1):
        raise KbError(
            f"use: kb inbox {verb} {'ID NAME' if verb == 'assign' else 'ID...'} (`kb inbox` lists the ids)"
        )
    if verb == "assign":
        note = wiki.assign_note(rest[0], " ".join(rest[1:]))
        emit(Inbox(notes=[note], damaged=[]), f"Filed {note.id} under {note.path}.")
    else:
        inbox = wiki.mark_done(rest) if verb == "done" else wiki.drop_notes(rest)
        emit(inbox, f"Archived as {inbox.notes[0].state}: {' '.join(note.id for note in inbox.notes)}")


def _listing(inbox: Inbox, *, in_full: bool) -> str:
    lines = []
    for heading, notes in groupby(inbox.notes, lambda note: note.path or f"unfiled: {shell_word(note.page)}"):
        lines += [output.one_line(heading), *(_note_lines(note, in_full) for note in notes)]
    if any(note.path is None and note.state == PENDING for note in inbox.notes):
        lines.append("File an unfiled note with: kb inbox assign ID NAME")
    return "\n".join(lines)


def _note_lines(note: Note, in_full: bool) -> str:
    state = "" if note.state == PENDING else f" [{note.state}]"
    text, source = note.text, note.source or ""
    if not in_full:
        text, source = (clip(output.one_line(part), _OVERVIEW_BYTES) for part in (text, source))
    said = text + (f" (source: {source})" if source else "")
    return f"  {note.id}{state} {note.created[:10]} {note.kind}: {said}".replace("\n", "\n      ")
