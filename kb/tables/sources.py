"""The tables that a caller may see. A connection gets only visible rows, so SQL can find no others."""

import os
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

from kb.base.encoding import well_formed
from kb.base.files import read_start
from kb.base.names import is_database, log_name
from kb.base.quick_json import to_json
from kb.errors import KbError
from kb.index import schema
from kb.index.reader import Reader
from kb.notes.inbox import list_inbox
from kb.pages.logs.doubt import Doubt, toml_key
from kb.results import Page, Record
from kb.search.links import LinkResolver
from kb.tables.log_cache import CachedColumn, cached_log
from kb.tables.query import Query, as_written, quoted

_PAGE_COLUMNS = "path title type updated slug summary status date private tags aliases".split()
_NOTE_COLUMNS = "id path page kind state text source created author replaces".split()
_MOST_COLUMNS = 1000
_MOST_ATTACHED = 10
_MOST_EMPTY_CELLS = 25_000_000  # past which they must not outnumber the others tenfold
Rows = Iterable[Iterable[Any]]


class Table(Record):
    name: str  # as a query writes it
    columns: list[str]
    source: str | None  # the path of its log or SQLite file


def _pages(reader: Reader, pages: Callable[[], list[Page]]) -> Rows:
    return ([getattr(page, column) for column in _PAGE_COLUMNS] for page in pages())


def _fields(reader: Reader, pages: Callable[[], list[Page]]) -> Rows:
    return ((p.path, key, value) for p in pages() for key, values in p.fields.items() for value in values)


def _links(reader: Reader, pages: Callable[[], list[Page]]) -> Rows:
    resolver = LinkResolver(reader, pages())
    for page in pages():
        for style, written, _, line in page.links:
            if written:
                target = resolver.resolve(page.path, style, written)
                yield page.path, target and target.path, written, line


def _notes(reader: Reader, pages: Callable[[], list[Page]]) -> Rows:
    return ([getattr(note, key) for key in _NOTE_COLUMNS] for note in list_inbox(reader, None, True).notes)


_OWN_TABLES = {
    "pages": (_PAGE_COLUMNS, _pages),
    "fields": (["path", "key", "value"], _fields),
    "links": (["source", "target", "written", "line"], _links),
    "notes": (_NOTE_COLUMNS, _notes),
}


class Sources:
    """Fills `connection` with the tables whose names `query` has. With no query, it only lists them."""

    def __init__(self, reader: Reader, connection: sqlite3.Connection, query: Query | None) -> None:
        self._reader, self._connection, self._query = reader, connection, query
        self.tables: list[Table] = []
        self.problems: list[str] = []
        self.attached: list[tuple[str, str, list[str]]] = []  # each SQLite file's name, address and tables
        self.barred: dict[tuple[str, str], str] = {}  # why a table's column, or with "" any, must not be read
        pages = cache(reader.pages)
        for name, (columns, rows) in _OWN_TABLES.items():
            self.tables.append(Table(name=name, columns=columns, source=None))
            connection.execute(f"CREATE TABLE {name} ({', '.join(columns)})")
            if query and self._is_wanted(name):
                insert = f"INSERT INTO {name} VALUES ({', '.join('?' * len(columns))})"
                connection.executemany(insert, (list(map(_cell, row)) for row in rows(reader, pages)))
        logs = reader.pages(schema.IS_LOG)
        names = _table_names([log.path for log in logs])
        for log in sorted(logs, key=lambda log: is_database(log.path)):
            try:
                (self._add_database if is_database(log.path) else self._add_log)(log, names[log.path])
            except (sqlite3.Error, OSError, KbError) as error:
                self.problems.append(f"{log.path} is left out: {error}")

    def _is_wanted(self, *names: str) -> bool:
        return not self._query or self._query.reads_schema or any(map(self._query.mentions, names))

    def _add_log(self, log: Page, name: str) -> None:
        if not self._is_wanted(name):
            return
        cached, is_public, query = cached_log(self._reader, log.path), self._reader.is_public, self._query
        self.problems += [f"{log.path}: {message}" for _, message in log.problems]
        columns = [column for column in cached.columns if column.is_public or not is_public]
        if query and not query.takes_every_column:
            columns = [column for column in columns if column.name == "id" or query.mentions(column.name)]
        if len(columns) > _MOST_COLUMNS:
            self.problems.append(
                f"{log.path}: of its columns past {_MOST_COLUMNS}, each must be asked for by name"
            )
            columns = columns[:_MOST_COLUMNS]
        names = [column.name for column in columns]
        self.tables.append(Table(name=as_written(name), columns=names, source=log.path))
        if not cached.lines and len(cached.columns) == 1:
            self.problems.append(f"{log.path} has no header or records yet")
        if cached.guess and (not is_public or cached.guess.line in cached.public_lines):
            self.problems.append(guess := cached.guess.message(log.path, may_quote=False))
            if query and query.gives_figure:
                self.barred.setdefault((name, ""), guess)
        doubts = [(column, doubt) for column, doubt in cached.doubts if not column or column in names]
        if not query:
            self.problems += [doubt.message(log.path, may_quote=not is_public) for _, doubt in doubts]
            return
        for column, doubt in [*doubts, *_sums_of_text(query, columns)]:
            if not doubt.may_list or (query.computes_with(column) if column else query.gives_figure):
                self.barred.setdefault((name, column), doubt.message(log.path, may_quote=not is_public))
        self._fill(name, columns, cached.public_lines if is_public else cached.lines)

    def _fill(self, name: str, columns: list[CachedColumn], lines: list[int]) -> None:
        declared = ", ".join(f"{quoted(column.name)} {column.type}" for column in columns)
        self._connection.execute(f"CREATE TABLE {quoted(name)} ({declared})")
        values = [column.values() for column in columns]
        if len(lines) * len(columns) > _MOST_EMPTY_CELLS + 10 * sum(map(len, values)):
            self.barred[name, ""] = (
                f"{name} has {len(columns)} columns, mostly empty. Name those that you need"
            )
            return
        listed = ", ".join(quoted(column.name) for column in columns)
        self._connection.executemany(
            f"INSERT INTO {quoted(name)} (_rowid_, {listed}) VALUES (?{', ?' * len(columns)})",
            zip(lines, *(map(each.get, lines) for each in values), strict=True),
        )

    def _add_database(self, log: Page, name: str) -> None:
        address = _read_only_address(self._reader.config.file(log.path))
        with closing(sqlite3.connect(address, uri=True)) as own:
            listed = (
                "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite%'"
            )
            tables = {table: _columns(own, table) for (table,) in own.execute(listed).fetchall()}
        self.tables += [
            Table(name=f"{as_written(name)}.{as_written(table)}", columns=columns, source=log.path)
            for table, columns in tables.items()
        ]
        if self._query and self._is_wanted(name, *tables):
            if len(self.attached) == _MOST_ATTACHED:
                raise KbError(f"a query can read only {_MOST_ATTACHED} SQLite files")
            readable = [f"{quoted(name)}.{quoted(table)}" for table, columns in tables.items() if columns]
            self.attached.append((quoted(name), address, readable))


def _sums_of_text(query: Query, columns: list[CachedColumn]) -> Iterator[tuple[str, Doubt]]:
    """SQLite would take 1:30 for 1, and a word for 0."""
    for column in columns:
        if column.type == "TEXT" and query.sums(column.name):
            cause = f"holds text in the column {column.name}, which therefore has no sum or average"
            setting = f'columns.{toml_key(column.name)} = "number", or use CAST in the query'
            yield column.name, Doubt(0, cause, setting)


def _columns(connection: sqlite3.Connection, table: str) -> list[str]:
    """Empty for one that needs an extension."""
    try:
        found = connection.execute(f"SELECT * FROM {quoted(table)} LIMIT 0")
    except sqlite3.OperationalError:
        return []
    return [column[0] for column in found.description]


def _read_only_address(file: str) -> str:
    """Even to read a closed database in WAL mode, SQLite would leave two files beside it."""
    is_closed = read_start(file, 20)[0][18:19] == b"\2" and not os.path.exists(
        os.path.realpath(file) + "-wal"
    )
    return Path(file).as_uri() + ("?mode=ro&immutable=1" if is_closed else "?mode=ro")


def _table_names(paths: list[str]) -> dict[str, str]:
    """Each log's stem or, where that is taken, its path."""
    uses = Counter([*_OWN_TABLES, "main", "temp", *(log_name(path).lower() for path in paths)])
    return {path: log_name(path) if uses[log_name(path).lower()] == 1 else path for path in paths}


def _cell(value: Any) -> Any:
    text = to_json(value) if isinstance(value, list) else value
    return well_formed(text) if isinstance(text, str) else text
