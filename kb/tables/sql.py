"""`kb sql`: one query that can only read, within limits on its time and its size."""

import marshal
import signal
import sqlite3
import sys
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from kb.base.credentials import redacted
from kb.base.encoding import well_formed
from kb.base.files import MIB
from kb.base.programs import failure, run_program
from kb.errors import KbError
from kb.index.reader import Reader
from kb.results import Record
from kb.tables import sql_process
from kb.tables.query import Query
from kb.tables.sources import Sources, Table

DEFAULT_ROWS, MAX_ROWS = 1000, 100_000
MAX_SECONDS = 5
MAX_BYTES = 16 * MIB  # of a result; a value may have a quarter
MAX_QUERY_BYTES = 64 * 1024
_SECONDS_TO_START = 60


class Rows(Record):
    columns: list[str]
    rows: list[list[Any]]
    truncated: bool = False
    problems: list[str]  # with the logs that it read, such as bad lines
    tables: Sequence[Table] = ()  # only where the schema was asked for


def run_sql(reader: Reader, query: str | None, limit: int) -> Rows:
    """With no query, the tables, which the rows then list too."""
    if not 1 <= limit <= MAX_ROWS:
        raise KbError(f"-n must be from 1 to {MAX_ROWS}")
    query = query and well_formed(query)
    if query is not None and not 0 < len(query.strip().encode()) <= MAX_QUERY_BYTES:
        raise KbError("the query is empty, or over 64 KiB. For the tables: kb sql --schema")
    with closing(sqlite3.connect(":memory:")) as connection:
        sources = Sources(reader, connection, parsed := Query(query) if query else None)
        connection.commit()
        database = connection.serialize()
    if not parsed:
        listed = [[table.name, ", ".join(table.columns)] for table in sources.tables]
        return Rows(
            columns=["table", "columns"], rows=listed, problems=sources.problems, tables=sources.tables
        )
    result = _answer(database, sources, parsed, limit)
    if reader.is_public:
        result.rows = [list(map(_masked, result.columns, row)) for row in result.rows]
    return result


def _answer(database: bytes, sources: Sources, query: Query, limit: int) -> Rows:
    for (table, column), why in sources.barred.items():
        if query.joins_on(table, column):
            raise KbError(why)
    job = database, sources.attached, sources.barred, query.text, query.strict, limit, MAX_BYTES, MAX_SECONDS
    command = [sys.executable, "-P", "-S", sql_process.__file__]
    done = run_program(command, marshal.dumps(job), MAX_SECONDS + _SECONDS_TO_START)
    if done.returncode == -signal.SIGALRM:
        raise KbError(
            f"the query was stopped after {MAX_SECONDS} s. Narrow it with WHERE, or join on a column"
        )
    if done.returncode or not done.stdout:
        raise KbError(f"{failure(done)}. Try a simpler query")
    answer = marshal.loads(done.stdout)
    if "rows" in answer:
        return Rows(**answer, problems=sources.problems)
    raise KbError(
        "\n".join(answer["barred"][:5] or [_explained(answer["error"], query), *sources.problems[:5]])
    )


def _masked(column: str, cell: object) -> object:
    """A password is told by the name before it."""
    label = f"{column}: "
    return redacted(label + cell).removeprefix(label) if isinstance(cell, str) else cell


def _explained(error: str, query: Query) -> str:
    if "authoriz" in error:
        return "kb sql only reads its own tables. Give one SELECT; `kb record add` adds to a log"
    is_quoted = f'"{error.removeprefix("no such column: ")}"' in query.text
    hint = "A text takes 'single quotes'. " if is_quoted else ""
    return f"the query failed: {error.rstrip('.') or 'out of memory'}. {hint}For the tables: kb sql --schema"
