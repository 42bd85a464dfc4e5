"""One model's vectors on disk, in SQLite.

A passage is kept by what was embedded, so nothing is embedded twice. A page is kept by its version, with
what a search needs of its passages in one row. Every value has a checksum, since SQLite has none.
"""

import os
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from kb.base.cached import pack, unpack
from kb.base.files import make_private_dir
from kb.search.meaning.model import Embedding
from kb.search.meaning.words import to_signs

_BUSY_SECONDS = 0.3
_SET_UP = """
    PRAGMA page_size = 16384; -- a passage is over half of the usual one
    PRAGMA auto_vacuum = FULL;
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS passages (key BLOB PRIMARY KEY, data BLOB);
    CREATE TABLE IF NOT EXISTS pages (
        id INTEGER PRIMARY KEY AUTOINCREMENT, version TEXT UNIQUE, sketch BLOB, data BLOB
    );
"""


@dataclass(frozen=True)
class StoredPassage:
    vector: bytes  # a byte for each dimension, at any scale
    words: bytes  # the signs of each word's vector

    @classmethod
    def of(cls, embedding: Embedding) -> "StoredPassage":
        vector = np.rint(embedding.whole * (127 / (np.abs(embedding.whole).max() or 1))).astype(np.int8)
        return cls(vector.tobytes(), to_signs(embedding.words).tobytes())


@dataclass(frozen=True)
class StoredPage:
    """Each field has an entry for each passage. The first is the page's names and summary."""

    keys: list[bytes]
    vectors: bytes
    numbers: list[int]  # of the page's passage that it is, or is part of


@dataclass(frozen=True)
class Sketch:
    """What is held in memory for every page."""

    signs: bytes  # of each passage's vector
    is_whole: bool  # else only its first passages are embedded


def _checked(data: bytes) -> Any:
    try:
        return unpack(data)
    except (ValueError, TypeError) as error:
        raise sqlite3.DatabaseError(error) from None


def is_damage(error: Exception) -> bool:
    """Of what a Store raises. A busy or full store is sound."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code not in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)


class Store:
    """All trouble is an sqlite3.DatabaseError."""

    def __init__(self, file: str, *, is_writable: bool) -> None:
        self.file = file
        if is_writable:
            make_private_dir(os.path.dirname(file))
            with suppress(FileExistsError):  # closing an existing one would free this process's locks on it
                os.close(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
        # Every byte is escaped, since importing urllib would take 5 ms.
        address = f"file:%{os.fsencode(file).hex('%')}?mode={'rw' if is_writable else 'ro'}"
        self._db = sqlite3.connect(address, _BUSY_SECONDS, uri=True, check_same_thread=False)
        self._identity, self._last_read = os.stat(file).st_ino, 0
        if is_writable:
            self._db.executescript(_SET_UP)

    def close(self) -> None:
        self._db.close()

    def is_in_place(self) -> bool:
        return os.path.exists(self.file) and os.stat(self.file).st_ino == self._identity

    def new_sketches(self) -> Iterator[tuple[str, Sketch]]:
        """Those written since the last call, by any process."""
        query = "SELECT id, version, sketch FROM pages WHERE id > ? ORDER BY id"
        for number, version, sketch in self._db.execute(query, [self._last_read]).fetchall():
            self._last_read = number
            yield version, Sketch(*_checked(sketch))

    def pages(self, versions: Collection[str]) -> dict[str, StoredPage]:
        return {key: StoredPage(*value) for key, value in self._values("pages", "version", versions)}

    def passages(self, keys: Collection[bytes]) -> dict[bytes, StoredPassage]:
        return {key: StoredPassage(*value) for key, value in self._values("passages", "key", keys)}

    def _values(self, table: str, column: str, keys: Collection[object]) -> list[tuple[Any, Any]]:
        """Many at once, since each query takes and frees the file's lock."""
        query = f"SELECT {column}, data FROM {table} WHERE {column} IN ({', '.join('?' * len(keys))})"
        rows = self._db.execute(query, list(keys)).fetchall() if keys else []
        return [(key, _checked(data)) for key, data in rows]

    def add_passages(self, passages: dict[bytes, StoredPassage]) -> None:
        with self._db:
            rows = [(key, pack(astuple(passage))) for key, passage in passages.items()]
            self._db.executemany("INSERT OR REPLACE INTO passages VALUES (?, ?)", rows)

    def add_pages(self, pages: Iterable[tuple[str, Sketch, StoredPage]]) -> None:
        with self._db:
            rows = [(version, pack(astuple(sketch)), pack(astuple(page))) for version, sketch, page in pages]
            self._db.executemany("INSERT OR REPLACE INTO pages VALUES (NULL, ?, ?, ?)", rows)

    def tidy(self, live: set[str]) -> None:
        """Checks every value, and forgets other pages. Unused passages go once they are the most."""
        used, gone = set(), []
        for version, data in self._db.execute("SELECT version, data FROM pages").fetchall():
            if version in live:
                used.update(StoredPage(*_checked(data)).keys)
            else:
                gone.append([version])
        unused = [key for key in self._sound_keys() if key not in used]
        with self._db:
            self._db.executemany("DELETE FROM pages WHERE version = ?", gone)
            if len(unused) > len(used) + 1000:  # until then, switching a branch back embeds nothing
                self._db.executemany("DELETE FROM passages WHERE key = ?", zip(unused))

    def _sound_keys(self) -> Iterator[bytes]:
        for key, data in self._db.execute("SELECT key, data FROM passages"):
            _checked(data)
            yield key
