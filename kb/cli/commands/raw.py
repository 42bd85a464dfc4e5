"""`kb raw`: source material that waits to be worked into pages."""

import os

import click

from kb.cli.common import KbGroup, emit, open_wiki
from kb.cli.output import one_line, warn
from kb.cli.writing import commit_note, has_options, read_as_search, read_stdin
from kb.text.encoding import clip

_SHOWN = 20


@click.group("raw", cls=KbGroup, invoke_without_command=True)
@click.pass_context
def raw_command(ctx: click.Context) -> None:
    """Keep source material until it is worked into pages."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_command)


@raw_command.command("add")
@click.argument("file", metavar="FILE|-")
@click.option("--origin", "--source", metavar="TEXT", help="Where it came from. Default: the file's path.")
@click.option("--name", metavar="NAME", help="A file name for it. Default: the file's own.")
def add_command(file: str, origin: str | None, name: str | None) -> None:
    """Keep a file, or stdin, as it came. The same content is kept once."""
    from kb.upkeep.raw import MAX_RAW_BYTES

    is_word = file not in ("", "-") and "/" not in file and "." not in file
    if is_word and not os.path.lexists(file) and not has_options():
        read_as_search(f"There is no file {file!r} here. To keep one: kb raw add FILE")
    kept = open_wiki().capture(read_stdin(MAX_RAW_BYTES) if file == "-" else file, name=name, origin=origin)
    done = f"Already kept ({kept.state}) as" if kept.duplicate else "Kept as"
    emit(kept, f"{done} {kept.id}.{commit_note(kept.commit)}\n{kept.file}")


@raw_command.command("list")
@click.option("--all", "everything", is_flag=True, help="Also what is archived.")
def list_command(everything: bool) -> None:
    """Show what waits, each with the pages most likely to own it."""
    found = open_wiki().captures(all=everything)
    for problem in found.problems:
        warn(problem)
    lines = []
    for capture in found.captures[:_SHOWN]:
        state = "  [archived]" if capture.state == "archived" else ""
        lines += [f"{capture.id}  {capture.added[:10]}  from {clip(capture.origin, 120)}{state}"]
        lines += [f"  {capture.file} ({capture.bytes} bytes)"]
        lines += [f"  likely owners: {', '.join(capture.owners)}"] * bool(capture.owners)
    if len(found.captures) > _SHOWN:
        lines.append(f"and {len(found.captures) - _SHOWN} more, which --json lists")
    emit(found, "\n".join(map(one_line, lines)) or "Nothing waits. Keep a source with: kb raw add FILE")


@raw_command.command("done")
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
def done_command(ids: tuple[str, ...]) -> None:
    """Archive captures that have been worked into pages."""
    wiki = open_wiki()
    if all(word.isalpha() and word.strip("abcdef") for word in ids):
        names = {capture.name for capture in wiki.captures().captures}
        if names.isdisjoint(ids):
            read_as_search("No capture has that id or name. To list them: kb raw list")
    done = wiki.archive_captures(*ids)
    emit(done, f"Archived {', '.join(capture.id for capture in done.captures)}.{commit_note(done.commit)}")
