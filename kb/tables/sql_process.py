"""Runs one query in a process of its own, since nothing but a signal stops SQLite inside a function.

It imports nothing of kb, so that it starts quickly.
"""

from __future__ import annotations

import marshal
import signal
import sqlite3
import sys

_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE)
_BARRED_FUNCTIONS = ("load_extension", "fts3_tokenizer")
_READING_PRAGMAS = ("table_info", "data_version")  # full-text tables ask for the second
_TABLE_FUNCTIONS = ("json_each('[]')", "json_tree('[]')", "pragma_table_info('pages')")


def main() -> None:
    database, attached, barred, query, strict, limit, most_bytes, seconds = marshal.loads(
        sys.stdin.buffer.read()
    )
    # The system ends this process, even if its caller is gone or had the signal ignored or blocked.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGALRM])
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    reasons: dict[str, None] = {}

    def authorize(action: int, first: str | None, second: str | None, schema: str | None, _: object) -> int:
        if action == sqlite3.SQLITE_READ and schema in ("main", None):
            reasons.update((barred[key], None) for key in ((first, ""), (first, second)) if key in barred)
        is_allowed = (
            action in _READING
            or (action == sqlite3.SQLITE_FUNCTION and str(second).lower() not in _BARRED_FUNCTIONS)
            or (action == sqlite3.SQLITE_PRAGMA and str(first).lower() in _READING_PRAGMAS)
        )
        return sqlite3.SQLITE_OK if is_allowed else sqlite3.SQLITE_DENY

    answer: dict[str, object]
    try:
        connection = _connected(database, attached, most_bytes)
        connection.set_authorizer(authorize)
        signal.setitimer(signal.ITIMER_REAL, seconds)
        connection.execute(strict if strict.lstrip()[:7].lower() == "explain" else f"EXPLAIN {strict}")
        answer = (
            {"barred": list(reasons)} if reasons else _fetched(connection.execute(query), limit, most_bytes)
        )
    except (sqlite3.Error, ValueError, MemoryError) as error:
        answer = {"barred": [], "error": str(error)}
    signal.setitimer(signal.ITIMER_REAL, 0)
    sys.stdout.buffer.write(marshal.dumps(answer))


def _connected(
    database: bytes, attached: list[tuple[str, str, list[str]]], most_bytes: int
) -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:", uri=True, isolation_level=None)
    connection.text_factory = lambda data: data.decode("utf-8", "replace")
    connection.deserialize(database)
    connection.execute("PRAGMA trusted_schema = OFF")
    for name, address, _ in attached:
        connection.execute(f"ATTACH ? AS {name}", [address])
    # Setting up a virtual table counts as a write, so it comes before the authorizer.
    for table in [*_TABLE_FUNCTIONS, *(table for _, _, tables in attached for table in tables)]:
        connection.execute(f"SELECT * FROM {table} LIMIT 0").fetchall()
    connection.execute("PRAGMA query_only = ON")
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, most_bytes // 4)
    connection.setlimit(sqlite3.SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 1000)
    return connection


def _fetched(cursor: sqlite3.Cursor, limit: int, most_bytes: int) -> dict[str, object]:
    rows: list[list[object]] = []
    size, is_cut = 0, False
    for found in cursor:
        row = [cell.hex() if isinstance(cell, bytes) else cell for cell in found]
        size += sum(len(cell) if isinstance(cell, str) else 8 for cell in row)
        if is_cut := len(rows) == limit or size > most_bytes:
            break
        rows.append(row)
    return {"columns": [column[0] for column in cursor.description or ()], "rows": rows, "truncated": is_cut}


if __name__ == "__main__":
    main()
