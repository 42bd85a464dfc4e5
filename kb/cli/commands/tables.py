"""`kb record` and `kb sql`."""

import click

from kb.base.encoding import decode
from kb.base.phrases import capped
from kb.cli.arguments import Kind, words_argument
from kb.cli.command import Call, KbCommand, KbGroup, Words, force_option, full_option
from kb.cli.stdin import read_stdin
from kb.errors import KbError
from kb.pages.scan import is_log_named
from kb.render.tables import render_added_record, render_rows
from kb.tables.sql import DEFAULT_ROWS, MAX_QUERY_BYTES, MAX_ROWS

_PROBLEMS_SHOWN = 3

record_command = KbGroup("record", "Add a line to a JSONL or CSV log that kb.toml names.")


def _is_log(call: Call, words: Words) -> bool:
    reader = call.open().reader()
    return any(is_log_named(reader.config, path, " ".join(words)) for path in reader.log_paths())


def _is_log_or_field(call: Call, word: str) -> bool:
    return "=" in word or " " in word or _is_log(call, (word,))


@record_command.command("add")
@words_argument("LOG", Kind("a log's name, and fields after --set", _is_log, _is_log_or_field))
@click.option("--set", "pairs", multiple=True, metavar="KEY=VALUE", help="A field. Repeat for each.")
@click.option("--new", is_flag=True, help="Start the log, where `records` in kb.toml allows one.")
@force_option
def add_command(call: Call, words: Words, pairs: Words, new: bool, force: bool) -> None:
    """Append one record, with an id and today's date. It is not committed.

    LOG is a file's name, without its suffix. With --set id=ID, the record takes the place of the earlier
    one with that id.

    A new CSV row has only the header's columns, in the log's format, and =1+1 is stored as '=1+1. An add
    that would change how earlier rows read is refused.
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


def _is_query(call: Call, words: Words) -> bool:
    """`kb sql injection` and `kb sql select performance` are searches. One quoted argument is a query."""
    first, *rest = " ".join(words).lower().replace("(", " ").split() or [""]
    if len(words) == 1:
        return bool(rest) or first in ("", "-", "select", "vacuum", "reindex", "analyze", "begin")
    return first == "select" and ("from" in rest or not "".join(rest).isalpha())


@click.command("sql", cls=KbCommand)
@words_argument("QUERY|-", Kind("a query in quotes", _is_query), required=False)
@click.option("--schema", is_flag=True, help="Show the tables and their columns.")
@click.option(
    "-n", default=DEFAULT_ROWS, metavar="N", help=f"Most rows, up to {MAX_ROWS}. Default: {DEFAULT_ROWS}."
)
@full_option
def sql_command(call: Call, words: Words, schema: bool, n: int, full: bool) -> None:
    """Run a read-only SQLite query over pages, notes and logs.

    The tables are pages, fields, links, notes, each log by its stem, and those of SQLite files in kb.toml.
    """
    if schema == bool(words):
        raise KbError('give either a query or --schema, as in: kb sql "SELECT path FROM pages"')
    query = decode(read_stdin(MAX_QUERY_BYTES)) if words == ("-",) else " ".join(words)
    result = call.open().sql(None if schema else query, n=n)
    call.answer(result, render_rows(result, full), capped(result.problems, _PROBLEMS_SHOWN))
