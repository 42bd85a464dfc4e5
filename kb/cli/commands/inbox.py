"""`kb inbox`."""

import os

import click

from kb.base.name_holder import why_apart
from kb.base.quick_json import to_json
from kb.cli.arguments import FILE, ID, NAME, Kind, words_argument
from kb.cli.command import Call, KbCommand, KbGroup, Words, force_option, full_option
from kb.cli.stdin import read_given
from kb.errors import PageNotFound
from kb.notes.filing import sees_notes
from kb.notes.inbox import NO_PUBLIC_NOTES
from kb.notes.listed import remember_listed
from kb.render.notes import render_archived, render_exchange, render_inbox

_ABOUT = """List the notes that wait for review.

To write notes into their pages, use `kb harvest`. Four characters of an id are enough.
"""


def _has_inbox(call: Call, words: Words) -> bool:
    """Unfiled notes wait under a name that no page has."""
    try:
        call.open().inbox(" ".join(words))
    except PageNotFound:
        return False
    return True


@click.command("list", cls=KbCommand)
@words_argument("[NAME]", Kind("a page's name", _has_inbox, completes="page"), required=False)
@click.option("--all", "archived", is_flag=True, help="Also the notes that are done or dropped.")
@full_option
def list_command(call: Call, words: Words, archived: bool, full: bool) -> None:
    """List the pending notes, or one page's in full. The default."""
    wiki = call.open()
    inbox, reader = wiki.inbox(" ".join(words) if words else None, all=archived), wiki.reader()
    remember_listed(wiki.config, inbox.notes)
    damage = [f"cannot read the note {e.file}: {e.reason}. Mend it, or move it away" for e in inbox.damaged]
    apart = None if reader.is_restricted else why_apart(wiki.config)
    why_not_more = apart if sees_notes(reader) else NO_PUBLIC_NOTES
    warnings = [*damage, why_not_more] if why_not_more else damage
    call.answer(inbox, render_inbox(inbox, full or bool(words), archived), warnings)


inbox_command = KbGroup("inbox", _ABOUT, list_command)


@inbox_command.command("done")
@words_argument("ID...", ID)
def done_command(call: Call, words: Words) -> None:
    """Archive notes that have been dealt with."""
    inbox = call.open().mark_done(words)
    call.answer(inbox, render_archived(inbox))


@inbox_command.command("drop")
@words_argument("ID...", ID)
def drop_command(call: Call, words: Words) -> None:
    """Archive notes that are wrong or not wanted."""
    inbox = call.open().drop_notes(words)
    call.answer(inbox, render_archived(inbox))


@inbox_command.command("assign")
@click.argument("id", type=ID)
@words_argument("NAME", NAME)
def assign_command(call: Call, id: str, words: Words) -> None:
    """File a note under a page, and make it pending."""
    note = call.open().assign_note(id, " ".join(words))
    call.answer({"notes": [note], "damaged": []}, f"Filed {note.id} under {note.path}.")


@inbox_command.command("sync")
@click.option("--remote", metavar="URL", help="The git remote. Default: KB_SYNC_REMOTE, or your setting.")
@force_option
def sync_command(call: Call, remote: str | None, force: bool) -> None:
    """Exchange notes and their states with a git remote.

    git never asks for a password here, so use a key or a credential helper. Offline, the notes wait. If two
    machines disagree, the one that refiled the note more often wins. After that, done beats dropped, and both
    beat pending.

    Each named wiki has a branch of its own, and one without a name uses kb-notes. A note on a page that
    git ignores stays here unless you add --force, but an export includes it. A received note's author is
    only what the sender claims.
    """
    from kb.notes.sync import left_out

    result = call.open().sync_notes(remote, force=force)
    call.answer(result, render_exchange(result), left_out(result))


@inbox_command.command("export")
@force_option
def export_command(call: Call, force: bool) -> None:
    """Print every note as JSON: kb inbox export > FILE."""
    from kb.notes.sync import left_out

    export = call.open().export_notes(force=force)
    call.answer(export, to_json(export), left_out(export))


@inbox_command.command("import")
@click.argument("file", metavar="FILE|-", type=FILE)
@click.option("--force", is_flag=True, help="Even if they are another wiki's notes.")
def import_command(call: Call, file: str, force: bool) -> None:
    """Take in the notes of an export."""
    from kb.notes.exchange import MAX_TOTAL_BYTES
    from kb.notes.sync import left_out

    wiki, origin = call.open(), "stdin" if file == "-" else os.path.basename(file)
    result = wiki.import_notes(read_given(file, call.caller.cwd, MAX_TOTAL_BYTES), origin, force=force)
    call.answer(result, render_exchange(result), left_out(result))
