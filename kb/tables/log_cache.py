"""A log as an SQLite table, kept in the cache for as long as the log is unchanged."""

import os
import sqlite3
from contextlib import closing
from dataclasses import astuple, dataclass
from typing import Any

from kb.base.cached import load_cached, save_cached
from kb.base.places import path_key
from kb.base.version import __version__
from kb.errors import FailsAs
from kb.index.reader import Reader
from kb.pages.logs import Log, marks_of, read_log
from kb.pages.scan import stamp_of
from kb.tables.numbers import typed

_FORMAT = 2
_MOST_COLUMNS = 1000


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    is_public: bool  # some record that is neither private nor a draft has it
    doubt: str


@dataclass(frozen=True)
class CachedLog:
    """The table `records` has the line as its rowid, `hidden`, and the columns as c0, c1 and so on."""

    data: bytes
    columns: list[Column]
    superseded: int  # rows of a CSV file, where an `id` may not have been meant as a record's own


def cached_log(reader: Reader, path: str) -> CachedLog:
    file = os.path.join(reader.folder, "tables", path_key(reader.config.file(path)))
    with FailsAs(f"cannot read {path} into {file}", "Check the log, and the free space"):
        made_from = _FORMAT, __version__, stamp_of(os.stat(reader.config.file(path)))
        if not (saved := load_cached(file)) or saved[0] != made_from:
            built = _built(read_log(reader.config, path))
            saved = made_from, built.data, list(map(astuple, built.columns)), built.superseded
            save_cached(file, saved)
    return CachedLog(saved[1], [Column(*column) for column in saved[2]], saved[3])


def _built(log: Log) -> CachedLog:
    entries = list(log.entries.values())
    hidden = [any(marks_of(entry.row)) for entry in entries]
    names = {name.lower(): name for name in ["id", *log.header]}  # SQL ignores their case
    cells: dict[str, list[Any]] = {key: [None] * len(entries) for key in names}
    public = set(names)
    for number, entry in enumerate(entries):
        for name, value in entry.row.items():
            if (key := name.lower()) not in names and len(names) < _MOST_COLUMNS:
                names[key], cells[key] = name, [None] * len(entries)
            if key in cells:
                cells[key][number] = value
        public.update(() if hidden[number] else map(str.lower, entry.row))
    cells["id"] = [
        own if type(own) is int else entry.id for own, entry in zip(cells["id"], entries, strict=True)
    ]
    read = {key: typed(values, log.delimiter if log.is_csv else None) for key, values in cells.items()}
    with closing(sqlite3.connect(":memory:")) as database:
        numbered = ", ".join(f"c{number}" for number in range(len(names)))
        database.execute(f"CREATE TABLE records (line INTEGER PRIMARY KEY, hidden, {numbered})")
        rows = zip(
            (entry.line for entry in entries), hidden, *(each.values for each in read.values()), strict=True
        )
        database.executemany(f"INSERT INTO records VALUES (?, ?{', ?' * len(names)})", rows)
        database.commit()
        columns = [
            Column(name, read[key].type, key in public, read[key].doubt) for key, name in names.items()
        ]
        return CachedLog(database.serialize(), columns, log.superseded if log.is_csv else 0)
