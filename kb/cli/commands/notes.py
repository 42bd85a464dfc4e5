"""`kb note`, `kb inbox`, `kb harvest` and `kb raw`."""

import os
from typing import Any

import click

import kb
from kb.base.phrases import counted
from kb.base.quick_json import to_json
from kb.cli.command import Call, KbCommand, KbGroup, full_option, page_names
from kb.cli.stdin import STDIN_SECONDS, piped_note, read_given, read_stdin
from kb.errors import KbError
from kb.notes.adding import NoteNotSaved, editable_file
from kb.notes.stored import KINDS
from kb.render.edits import commit_note
from kb.render.notes import render_captured, render_captures, render_exchange, render_inbox, render_queued
from kb.results import HANDOVER, NoteKind

_force = click.option("--force", is_flag=True, help="Go on even where a text seems to hold a credential.")


@click.command("note", cls=KbCommand)
@page_names("NAME [TEXT]")
@click.option("--source", metavar="S", help="Where it comes from: a commit, a URL, who said it.")
@click.option("--kind", type=click.Choice(KINDS, case_sensitive=False), help="Default: fact.")
@click.option("--author", metavar="WHO", help="Default: KB_AUTHOR, your setting, or USER@HOST.")
@_force
def note_command(
    call: Call, words: tuple[str, ...], source: str | None, kind: "NoteKind | None", **options: Any
) -> None:
    """Queue what you learned about a page, for its owner to review.

    Works from any folder, and never changes the wiki. Without TEXT, or with -, it is read from stdin.
    A handover says where you stopped: it shows with the page until the next, and is never harvested.
    """
    name, text = words[0], " ".join(words[1:])
    if words[1:] in ((), ("-",)):
        text = piped_note(None if text else STDIN_SECONDS)
    try:
        wiki = call.open()
    except KbError as error:
        raise NoteNotSaved(str(error), name, text, source, kind or "fact") from None
    note = wiki.note(name, text, source=source, kind=kind or "fact", **options)
    file = editable_file(wiki.config, note.path) if note.path and kind != HANDOVER else None
    call.answer(note, render_queued(note, file), note.warnings)


@click.command("inbox", cls=KbCommand)
@page_names("[NAME] | VERB ...", required=False)
@click.option("--all", "archived", is_flag=True, help="Also the notes that are done or dropped.")
@full_option
@click.option("--remote", metavar="URL", help="For sync. Default: KB_SYNC_REMOTE, or your setting.")
@click.option("--force", is_flag=True, help="Send notes that hold a credential; import another wiki's.")
def inbox_command(
    call: Call, words: tuple[str, ...], archived: bool, full: bool, remote: str | None, force: bool
) -> None:
    """List pending notes by page; archive, assign or exchange them.

    \b
    kb inbox [NAME]           the pending notes, or one page's in full
    kb inbox done ID...       archive notes that have been dealt with
    kb inbox drop ID...       archive notes that are wrong or not wanted
    kb inbox assign ID NAME   file a note under a page, and make it pending
    kb inbox sync             exchange notes and their states with a git remote
    kb inbox export           print every note as JSON
    kb inbox import FILE|-    take in such an export
    """
    if remote is not None and words != ("sync",):
        raise KbError("--remote goes with sync. Use: kb inbox sync --remote URL")
    wiki = call.open()
    match words:
        case ("assign", id, *name) if name:
            note = wiki.assign_note(id, " ".join(name))
            call.answer({"notes": [note], "damaged": []}, f"Filed {note.id} under {note.path}.")
        case ("done" | "drop" as verb, *ids) if ids:
            inbox = wiki.mark_done(ids) if verb == "done" else wiki.drop_notes(ids)
            call.answer(inbox, f"Archived as {inbox.notes[0].state}: {' '.join(n.id for n in inbox.notes)}")
        case ("sync",):
            result = wiki.sync_notes(remote, force=force)
            call.answer(result, render_exchange(result), _left_out(result))
        case ("export",):
            export = wiki.export_notes(force=force)
            call.answer(export, to_json(export), _left_out(export))
        case ("import", file):
            from kb.notes.exchange import MAX_TOTAL_BYTES

            data = read_given(file, call.caller.cwd, MAX_TOTAL_BYTES)
            result = wiki.import_notes(data, "stdin" if file == "-" else os.path.basename(file), force=force)
            call.answer(result, render_exchange(result), _left_out(result))
        case ("assign" | "done" | "drop" as verb, *_) | ("import" as verb,):
            usage = {"assign": "ID NAME (`kb inbox` lists the ids)", "import": "FILE"}
            raise KbError(f"use: kb inbox {verb} {usage.get(verb, 'ID... (`kb inbox` lists the ids)')}")
        case _:
            inbox = wiki.inbox(" ".join(words) if words else None, all=archived)
            text = render_inbox(inbox, full or bool(words), archived)
            damage = "cannot read the note {0.file}: {0.reason}. Mend it, or move it away"
            call.answer(inbox, text, map(damage.format, inbox.damaged))


def _left_out(result: "kb.Exchange | kb.NoteExport") -> list[str]:
    from kb.notes.sync import left_out

    return left_out(result)


@click.command("harvest", cls=KbCommand)
@click.argument("words", metavar="[ID]...", nargs=-1)
@click.option("--review", is_flag=True, help="Decide on each note in the terminal, then commit once.")
@click.option("--apply", is_flag=True, help="Write these notes into their pages' Timelines, and commit.")
@click.option("--apply-all", is_flag=True, help="The same for every note that needs no judgement.")
@click.option("--save", is_flag=True, help="Also write the table to a file, which `kb status` names.")
@full_option
@_force
def harvest_command(
    call: Call,
    words: tuple[str, ...],
    review: bool,
    apply: bool,
    apply_all: bool,
    save: bool,
    full: bool,
    force: bool,
) -> int:
    """Review pending notes and stale pages; --apply writes notes in."""
    from kb.render.harvest import render_harvested

    if bool(words) != apply or review + apply + apply_all + save > 1 or (review and call.as_json):
        raise KbError(
            "use `kb harvest [--save]` to review, then `kb harvest --apply ID...` to approve. "
            "--review and --apply-all each stand alone"
        )
    wiki = call.open()
    if apply:
        ids = (id for word in words for id in word.replace(",", " ").split() or [word])
        result = wiki.apply_notes(ids, force=force)
    elif apply_all:
        result = wiki.apply_all_notes(force=force)
    elif review:
        from kb.cli.review import walk

        walk(choices := wiki.review(force=force), call.caller)
        if choices.dropped:
            call.caller.say(f"Dropped {counted(len(wiki.drop_notes(choices.dropped).notes), 'note')}.")
        result = wiki.apply_notes(choices.approvals, force=force)
    else:
        from kb.upkeep.harvest_table import table_text

        table = wiki.harvest(save=save)
        call.answer(table, table_text(table, full=full))
        return 0
    advice = "those notes are still pending. Run the same command again: it writes nothing twice"
    text = render_harvested(result) or ("" if result.failures else "No note was written.")
    call.answer(result, text, result.failures and [*result.failures, advice])
    return 2 if result.failures else 0


@click.group("raw", cls=KbGroup, invoke_without_command=True)
def raw_command(call: Call) -> None:
    """Keep source material until it is worked into pages."""
    _list_captures(call, everything=False)


@raw_command.command("add")
@click.argument("words", metavar="FILE|-", callback=lambda ctx, param, file: (file,))
@click.option("--origin", "--source", metavar="TEXT", help="Where it came from. Default: the file's path.")
@click.option("--name", metavar="NAME", help="A file name for it. Default: the file's own.")
@_force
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
