"""`kb note`, `kb inbox`, `kb harvest` and `kb raw`."""

from typing import Any

import click

from kb.cli.command import Call, KbCommand, KbGroup, page_names
from kb.cli.stdin import STDIN_SECONDS, piped_note, read_stdin
from kb.errors import KbError
from kb.notes.adding import NoteNotSaved, editable_file
from kb.notes.stored import KINDS
from kb.records import NoteKind
from kb.render.edits import commit_note
from kb.render.notes import render_captured, render_captures, render_harvested, render_inbox, render_queued


@click.command("note", cls=KbCommand)
@page_names("NAME [TEXT]")
@click.option("--source", metavar="S", help="Where it comes from: a commit, a URL, who said it.")
@click.option("--kind", type=click.Choice(KINDS, case_sensitive=False), help="Default: fact.")
def note_command(call: Call, words: tuple[str, ...], source: str | None, kind: "NoteKind | None") -> None:
    """Queue what you learned about a page, for its owner to review.

    Works from any folder, and never changes the wiki. Without TEXT, or with -, it is read from stdin.
    """
    name, text = words[0], " ".join(words[1:])
    if words[1:] in ((), ("-",)):
        text = piped_note(None if text else STDIN_SECONDS)
    try:
        wiki = call.open()
    except KbError as error:
        raise NoteNotSaved(str(error), name, text, source, kind or "fact") from None
    note = wiki.note(name, text, source=source, kind=kind or "fact")
    call.answer(note, render_queued(note, note.path and editable_file(wiki.config, note.path)))


@click.command("inbox", cls=KbCommand)
@page_names("[NAME] | done ID... | drop ID... | assign ID NAME", required=False)
@click.option("--all", "archived", is_flag=True, help="Also the notes that are done or dropped.")
def inbox_command(call: Call, words: tuple[str, ...], archived: bool) -> None:
    """List pending notes by page; mark them done, drop or assign them.

    \b
    kb inbox [NAME]           the pending notes, or one page's in full
    kb inbox done ID...       archive notes that have been dealt with
    kb inbox drop ID...       archive notes that are wrong or not wanted
    kb inbox assign ID NAME   file a note under a page, and make it pending
    """
    wiki = call.open()
    match words:
        case ("assign", id, *name) if name:
            note = wiki.assign_note(id, " ".join(name))
            call.answer({"notes": [note], "damaged": []}, f"Filed {note.id} under {note.path}.")
        case ("done" | "drop" as verb, *ids) if ids:
            inbox = wiki.mark_done(ids) if verb == "done" else wiki.drop_notes(ids)
            call.answer(inbox, f"Archived as {inbox.notes[0].state}: {' '.join(n.id for n in inbox.notes)}")
        case ("assign" | "done" | "drop" as verb, *_):
            usage = f"kb inbox {verb} {'ID NAME' if verb == 'assign' else 'ID...'}"
            raise KbError(f"use: {usage} (`kb inbox` lists the ids)")
        case _:
            inbox = wiki.inbox(" ".join(words) if words else None, all=archived)
            text = render_inbox(inbox, in_full=bool(words)) or f"No {'' if archived else 'pending '}notes."
            damage = "cannot read the note {0.file}: {0.reason}. Mend it, or move it away"
            call.answer(inbox, text, map(damage.format, inbox.damaged))


@click.command("harvest", cls=KbCommand)
@click.argument("words", metavar="[ID]...", nargs=-1)
@click.option("--apply", is_flag=True, help="Write these notes into their pages' Timelines, and commit.")
@click.option("--save", is_flag=True, help="Also write the table to a file, which `kb status` names.")
def harvest_command(call: Call, words: tuple[str, ...], apply: bool, save: bool) -> int:
    """Review pending notes and stale pages; --apply writes notes in."""
    if bool(words) != apply or (apply and save):
        raise KbError("use `kb harvest [--save]` to review, then `kb harvest --apply ID...` to approve")
    if not apply:
        table = call.open().harvest(save=save)
        call.answer(table, table.text)
        return 0
    result = call.open().apply_notes(id for word in words for id in word.replace(",", " ").split() or [word])
    advice = "those notes are still pending. Run the same command again: it writes nothing twice"
    call.answer(result, render_harvested(result), result.failures and [*result.failures, advice])
    return 2 if result.failures else 0


@click.group("raw", cls=KbGroup, invoke_without_command=True)
def raw_command(call: Call) -> None:
    """Keep source material until it is worked into pages."""
    _list_captures(call, everything=False)


@raw_command.command("add")
@click.argument("words", metavar="FILE|-", callback=lambda ctx, param, file: (file,))
@click.option("--origin", "--source", metavar="TEXT", help="Where it came from. Default: the file's path.")
@click.option("--name", metavar="NAME", help="A file name for it. Default: the file's own.")
def add_command(call: Call, words: tuple[str], **options: Any) -> None:
    """Keep a file, or stdin, as it came. The same content is kept once."""
    from kb.notes.captures import MAX_RAW_BYTES

    kept = call.open().capture(read_stdin(MAX_RAW_BYTES) if words[0] == "-" else words[0], **options)
    call.answer(kept, render_captured(kept))


def _list_captures(call: Call, everything: bool) -> None:
    """Show what waits, each with the pages most likely to own it."""
    found = call.open().captures(all=everything)
    call.answer(found, render_captures(found), found.problems)


_all = click.Option(["--all", "everything"], is_flag=True, help="Also what is archived.")
raw_command.command("list", params=[_all])(_list_captures)


@raw_command.command("done")
@click.argument("words", nargs=-1, required=True, metavar="ID...")
def done_command(call: Call, words: tuple[str, ...]) -> None:
    """Archive captures that have been worked into pages."""
    done = call.open().archive_captures(*words)
    call.answer(done, f"Archived {', '.join(each.id for each in done.captures)}.{commit_note(done.commit)}")
