"""`kb raw`."""

from typing import Any

import click

from kb.cli.arguments import FILE, ID, Kind, words_argument
from kb.cli.command import Call, KbCommand, KbGroup, Words, force_option, publish_option
from kb.cli.stdin import read_stdin
from kb.notes.captures import MAX_RAW_BYTES
from kb.render.edits import commit_note
from kb.render.notes import render_captured, render_captures


@click.command("list", cls=KbCommand)
@click.option("--all", "archived", is_flag=True, help="Also what is archived.")
def list_command(call: Call, archived: bool) -> None:
    """Show what waits, with the pages it may belong in. The default."""
    found = call.open().captures(all=archived)
    call.answer(found, render_captures(found), found.problems)


raw_command = KbGroup("raw", "Keep source material until it is worked into pages.", list_command)


@raw_command.command("add")
@click.argument("file", metavar="FILE|-", type=FILE)
@click.option("--origin", "--source", metavar="TEXT", help="Where it came from. Default: the file's path.")
@click.option("--name", metavar="NAME", help="A file name for it. Default: the file's own.")
@force_option
@publish_option
def add_command(call: Call, file: str, **options: Any) -> None:
    """Keep a file, or stdin, as it came. The same content is kept once."""
    kept = call.open().capture(read_stdin(MAX_RAW_BYTES) if file == "-" else file, **options)
    call.answer(kept, render_captured(kept))


def _are_captures(call: Call, words: Words) -> bool:
    return ID.fits(call, words) or any(each.name in words for each in call.open().captures().captures)


@raw_command.command("done")
@words_argument("ID...", Kind("ids or names from `kb raw list`", _are_captures, ID.is_surely))
def done_command(call: Call, words: Words) -> None:
    """Archive sources that have been worked into pages."""
    done = call.open().archive_captures(*words)
    call.answer(done, f"Archived {', '.join(each.id for each in done.captures)}.{commit_note(done.commit)}")
