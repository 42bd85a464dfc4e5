"""`kb raw`."""

from typing import Any

import click

from kb.base.phrases import capped
from kb.base.places import absolute
from kb.cli.arguments import FILE, ID, Kind, words_argument
from kb.cli.command import Call, KbCommand, KbGroup, Words, force_option, publish_option
from kb.cli.stdin import read_stdin
from kb.errors import KbError
from kb.notes.capture_batch import is_batch
from kb.notes.captures import MAX_RAW_BYTES
from kb.render.edits import commit_note
from kb.render.notes import render_captured, render_captured_batch, render_captures

_PROBLEMS_SHOWN = 20


@click.command("list", cls=KbCommand)
@click.option("--all", "archived", is_flag=True, help="Also what is archived.")
def list_command(call: Call, archived: bool) -> None:
    """Show what waits, with the pages it may belong in. The default."""
    found = call.open().captures(all=archived)
    call.answer(found, render_captures(found), found.problems)


raw_command = KbGroup("raw", "Keep source material until it is worked into pages.", list_command)


@raw_command.command("add")
@click.argument("file", metavar="FILE|DIR|-", type=FILE)
@click.option("--origin", "--source", metavar="TEXT", help="Where it came from. Default: the file's path.")
@click.option("--name", metavar="NAME", help="A file name for it. Default: the file's own.")
@click.option("--private", is_flag=True, help="Also Slack's private channels and direct messages.")
@force_option
@publish_option
def add_command(call: Call, file: str, name: str | None, private: bool, **options: Any) -> None:
    """Keep a file, stdin, or what is new in a folder or Slack export. The same content is kept once.

    In a folder, hidden, empty and half-downloaded files are skipped, and so are wikis. A file with a
    credential, a private one, a symlink that leads out and an archive that kb cannot check are reported,
    and the rest is kept. One commit takes 10,000 captures or 256 MiB. PDFs and Office files are not
    checked for credentials.

    A zip is refused past 1 GiB unpacked, 200,000 files or 64 MiB in one, or with a symlink or a path that
    leads out. A Slack export must be JSON. Its times are UTC, a thread stays with its first day, joins
    and reactions are dropped, and credentials are hidden. What it does not list as a public channel
    counts as private.
    """
    if file not in ("", "-") and is_batch(absolute(file, call.caller.cwd)):
        if name:
            raise KbError(f"--name is for one file, and {file} holds many. Leave it out")
        batch = call.open().capture_all(file, private=private, **options)
        call.answer(batch, render_captured_batch(batch), capped(batch.problems, _PROBLEMS_SHOWN))
    elif private:
        raise KbError("--private is for a folder or a Slack export, and hides nothing. Leave it out")
    else:
        kept = call.open().capture(read_stdin(MAX_RAW_BYTES) if file == "-" else file, name=name, **options)
        call.answer(kept, render_captured(kept))


def _are_captures(call: Call, words: Words) -> bool:
    return ID.fits(call, words) or any(each.name in words for each in call.open().captures().captures)


@raw_command.command("done")
@words_argument("ID...", Kind("ids or names from `kb raw list`", _are_captures, ID.is_surely))
def done_command(call: Call, words: Words) -> None:
    """Archive sources that have been worked into pages."""
    done = call.open().archive_captures(*words)
    call.answer(done, f"Archived {', '.join(each.id for each in done.captures)}.{commit_note(done.commit)}")
