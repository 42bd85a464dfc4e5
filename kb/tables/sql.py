"""`kb sql`: one query that can only read, within limits on its time and its size."""

import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from kb.base.credentials import redacted
from kb.base.encoding import well_formed
from kb.base.files import MIB
from kb.errors import KbError
from kb.index.reader import Reader
from kb.results import Record
from kb.tables.sources import Sources, Table

DEFAULT_ROWS, MAX_ROWS = 1000, 100_000
MAX_SECONDS = 5
MAX_BYTES = 16 * MIB  # of a result; a value may have a quarter
MAX_QUERY_BYTES = 64 * 1024
_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE)
_BARRED_FUNCTIONS = ("load_extension", "fts3_tokenizer")
_READING_PRAGMAS = ("table_info", "data_version")  # full-text tables ask for the second
_TABLE_FUNCTIONS = ("json_each('[]')", "json_tree('[]')", "pragma_table_info('pages')")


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
    with closing(sqlite3.connect(":memory:", uri=True, isolation_level=None)) as connection:
        connection.text_factory = lambda data: data.decode("utf-8", "replace")
        connection.execute("PRAGMA trusted_schema = OFF")
        sources = Sources(reader, connection, query)
        if query is not None:
            result = _answer(connection, query, limit, sources.problems)
            if reader.is_public:
                result.rows = [list(map(_masked, result.columns, row)) for row in result.rows]
            return result
    listed = [[table.name, ", ".join(table.columns)] for table in sources.tables]
    return Rows(columns=["table", "columns"], rows=listed, problems=sources.problems, tables=sources.tables)


def _answer(connection: sqlite3.Connection, query: str, limit: int, problems: list[str]) -> Rows:
    for function in _TABLE_FUNCTIONS:  # setting one up counts as a write
        connection.execute(f"SELECT * FROM {function}").fetchall()
    connection.execute("PRAGMA query_only = ON")
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_BYTES // 4)
    connection.setlimit(sqlite3.SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 1000)
    connection.set_authorizer(_authorize)
    deadline = time.monotonic() + MAX_SECONDS
    connection.set_progress_handler(lambda: time.monotonic() > deadline, 200)
    result, size = Rows(columns=[], rows=[], problems=problems), 0
    try:
        cursor = connection.execute(query)
        result.columns = [column[0] for column in cursor.description or ()]
        for found in cursor:
            row = [cell.hex() if isinstance(cell, bytes) else cell for cell in found]
            size += sum(len(cell) if isinstance(cell, str) else 8 for cell in row)
            if len(result.rows) == limit or size > MAX_BYTES:
                result.truncated = True
                break
            result.rows.append(row)
    except (sqlite3.Error, ValueError, MemoryError) as error:
        raise KbError("\n".join([_explained(error, time.monotonic() > deadline), *problems[:5]])) from None
    return result


def _masked(column: str, cell: object) -> object:
    """A password is told by the name before it."""
    label = f"{column}: "
    return redacted(label + cell).removeprefix(label) if isinstance(cell, str) else cell


def _authorize(action: int, first: str | None, second: str | None, *_: str | None) -> int:
    is_allowed = (
        action in _READING
        or (action == sqlite3.SQLITE_FUNCTION and str(second).lower() not in _BARRED_FUNCTIONS)
        or (action == sqlite3.SQLITE_PRAGMA and str(first).lower() in _READING_PRAGMAS)
    )
    return sqlite3.SQLITE_OK if is_allowed else sqlite3.SQLITE_DENY


def _explained(error: Exception, is_late: bool) -> str:
    if is_late:
        return f"the query was stopped after {MAX_SECONDS} s. Narrow it with WHERE, or join on a column"
    if "authoriz" in (said := str(error).rstrip(".")):
        return "kb sql only reads its own tables. Give one SELECT; `kb record add` adds to a log"
    return f"the query failed: {said or 'out of memory'}. For the tables: kb sql --schema"
