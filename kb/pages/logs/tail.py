"""Reading only the lines that a JSONL log has gained, where they cannot change how the others read."""

from collections.abc import Callable
from hashlib import sha256

from kb.base.config import Config
from kb.base.encoding import decode, is_utf8
from kb.pages.logs.log import Log

Mark = tuple[int, int, str]  # how far a log was read: its bytes, its lines and their digest


def mark_of(log: Log, data: bytes) -> Mark | None:
    """None where later bytes may change earlier rows: as a total, a line's end or a hint at the encoding."""
    if log.is_csv or not data.endswith(b"\n") or not is_utf8(data):
        return None
    return len(data), log.last_line, sha256(data).hexdigest()


def read_tail(
    config: Config, path: str, data: bytes, mark: Mark, has_any: Callable[[set[str]], bool]
) -> Log | None:
    """The records after `mark`, or None unless each line there is one, with an id of its own.

    `has_any` tells whether an earlier record has one of these ids.
    """
    size, lines, digest = mark
    if not is_utf8(data[size:]) or sha256(memoryview(data)[:size]).hexdigest() != digest:
        return None
    tail = Log(config, path, decode(data[size:], "utf-8"), lines_before=lines)
    is_plain = len(tail.entries) == tail.last_line - lines and not has_any(set(tail.entries))
    return tail if is_plain else None
