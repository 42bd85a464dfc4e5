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
from kb.base.phrases import counted
from kb.base.quick_json import to_json
from kb.errors import KbError
from kb.index import schema
from kb.index.reader import Reader
from kb.notes.inbox import list_inbox
from kb.results import Page, Record
from kb.search.links import LinkResolver
from kb.tables.log_cache import CachedLog, cached_log

_PAGE_COLUMNS = "path title type updated slug summary status date private tags aliases".split()
_NOTE_COLUMNS = "id path page kind state text source created author".split()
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


def quoted(name: str) -> str:
    return '"' + well_formed(name).replace('"', '""').replace("\0", " ") + '"'


def as_written(name: str) -> str:
    """In a query."""
    return name if name.isidentifier() else quoted(name)


class Sources:
    """Fills `connection` with the tables whose names `query` has. With no query, it only lists them."""

    def __init__(self, reader: Reader, connection: sqlite3.Connection, query: str | None) -> None:
        self._reader, self._connection, self._query = reader, connection, query
        self.tables: list[Table] = []
        self.problems: list[str] = []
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
        if self._query is None or "sqlite_" in (query := self._query.lower()):
            return True
        return any(quoted(name)[1:-1].lower() in query for name in names)

    def _add_log(self, log: Page, name: str) -> None:
        if not self._is_wanted(name):
            return
        self.problems += [f"{log.path}: {message}" for _, message in log.problems]
        cached, is_public, run = (
            cached_log(self._reader, log.path),
            self._reader.is_public,
            self._connection.execute,
        )
        shown = {f"c{n}": each for n, each in enumerate(cached.columns) if each.is_public or not is_public}
        self.problems += [] if is_public else [f"{log.path}: {remark}" for remark in self._remarks(cached)]
        self.tables.append(
            Table(name=as_written(name), columns=[each.name for each in shown.values()], source=log.path)
        )
        run(
            f"CREATE TABLE {quoted(name)} ({', '.join(f'{quoted(c.name)} {c.type}' for c in shown.values())})"
        )
        run("ATTACH ':memory:' AS cached")
        try:
            self._connection.deserialize(cached.data, name="cached")
            columns = ", ".join(quoted(column.name) for column in shown.values())
            rows = f"SELECT line, {', '.join(shown)} FROM cached.records"
            if is_public:
                rows += " WHERE NOT hidden"
            run(f"INSERT INTO main.{quoted(name)} (_rowid_, {columns}) {rows}")
        finally:
            run("DETACH cached")

    def _remarks(self, cached: CachedLog) -> Iterator[str]:
        for column in cached.columns:
            if column.doubt and self._is_wanted(column.name):
                yield f"the column {column.name} {column.doubt}"
        if cached.superseded:
            yield f"{counted(cached.superseded, 'row')} left out, as a later one has the same `id`"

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
        if self._query and self._is_wanted(name, *tables):  # only ten can be attached
            self._connection.execute(f"ATTACH ? AS {quoted(name)}", [address])
            for table in tables:  # a virtual table must be set up before the authorizer is
                _columns(self._connection, table, name)


def _columns(connection: sqlite3.Connection, table: str, database: str = "main") -> list[str]:
    """Empty for one that needs an extension."""
    try:
        found = connection.execute(f"SELECT * FROM {quoted(database)}.{quoted(table)} LIMIT 0")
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
    uses = Counter([*_OWN_TABLES, "main", "temp", "cached", *(log_name(path).lower() for path in paths)])
    return {path: log_name(path) if uses[log_name(path).lower()] == 1 else path for path in paths}


def _cell(value: Any) -> Any:
    text = to_json(value) if isinstance(value, list) else value
    return well_formed(text) if isinstance(text, str) else text
