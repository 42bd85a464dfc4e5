"""`kb record` and `kb sql`."""

import click

from kb.base.encoding import decode
from kb.base.phrases import capped
from kb.cli.command import Call, KbCommand, KbGroup, full_option
from kb.cli.stdin import read_stdin
from kb.errors import KbError
from kb.render.tables import render_added_record, render_rows
from kb.tables.sql import DEFAULT_ROWS, MAX_QUERY_BYTES, MAX_ROWS

_PROBLEMS_SHOWN = 3


@click.group("record", cls=KbGroup, invoke_without_command=True)
def record_command(call: Call) -> None:
    """Add a line to a JSONL or CSV log that kb.toml names."""
    call.answer({"commands": list(record_command.commands)}, call.ctx.get_help())


@record_command.command("add")
@click.argument("words", nargs=-1, required=True, metavar="LOG")
@click.option("--set", "pairs", multiple=True, metavar="KEY=VALUE", help="A field. Repeat for each.")
@click.option("--new", is_flag=True, help="Start the log, under a glob of `records` in kb.toml.")
@click.option("--force", is_flag=True, help="Go on even where a text seems to hold a credential.")
def add_command(call: Call, words: tuple[str, ...], pairs: tuple[str, ...], new: bool, force: bool) -> None:
    """Append one record, with an id and today's date. It is not committed.

    LOG is a file's stem. With --set id=ID, the record takes the place of the earlier one with that id.
    """
    if any("=" in word for word in words):
        raise KbError("nothing was added. Put --set before each field: kb record add LOG --set KEY=VALUE")
    fields: dict[str, str] = {}
    for key, equals, value in (pair.partition("=") for pair in pairs):
        if not equals or key in fields:
            raise KbError(f"--set {key!r} {'is given twice' if equals else 'has no ='}. Use: --set KEY=VALUE")
        fields[key] = value
    added = call.open().add_record(" ".join(words), fields, new=new, force=force)
    call.answer(added, render_added_record(added), added.warnings)


@click.command("sql", cls=KbCommand)
@click.argument("words", nargs=-1, metavar="QUERY|-")
@click.option("--schema", is_flag=True, help="Show the tables and their columns.")
@click.option(
    "-n", default=DEFAULT_ROWS, metavar="N", help=f"Most rows, up to {MAX_ROWS}. Default: {DEFAULT_ROWS}."
)
@full_option
def sql_command(call: Call, words: tuple[str, ...], schema: bool, n: int, full: bool) -> None:
    """Run a read-only SQLite query over pages, notes and logs.

    The tables are pages, fields, links, notes, each log by its stem, and those of SQLite files in kb.toml.
    """
    if schema == bool(words):
        raise KbError('give either a query or --schema, as in: kb sql "SELECT path FROM pages"')
    query = decode(read_stdin(MAX_QUERY_BYTES)) if words == ("-",) else " ".join(words)
    result = call.open().sql(None if schema else query, n=n)
    call.answer(result, render_rows(result, full), capped(result.problems, _PROBLEMS_SHOWN))
