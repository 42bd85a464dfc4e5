"""All that the command prints goes through here, so that no control character reaches a terminal."""

from __future__ import annotations

import os
import sys
import time

from kb.records import plain

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kb.errors import KbError

BOLD, DIM, YELLOW = "1", "2", "33"

_CONTROLS = [*range(0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_SHOWN = {code: "\ufffd" for code in _CONTROLS if chr(code) not in "\n\t"}
_ESCAPED = {code: f"\\u{code:04x}" for code in _CONTROLS if code >= 0x7F}


class Styled(str):
    """Text that is already safe, and may hold kb's own colour codes."""


def safe(text: str) -> str:
    if isinstance(text, Styled) or text.replace("\n", "").isprintable():
        return text
    return text.replace("\r\n", "\n").translate(_SHOWN)


def one_line(text: str) -> str:
    return safe(text).replace("\n", " ").replace("\t", " ")


def _is_fancy(descriptor: int) -> bool:
    return os.isatty(descriptor) and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def style(text: str, code: str) -> str:
    """One line, coloured on a terminal. Print what is built from it as `Styled`."""
    return f"\x1b[{code}m{one_line(text)}\x1b[0m" if _is_fancy(1) else one_line(text)


def _write(descriptor: int, data: bytes) -> None:
    view = memoryview(data)
    while view:
        try:
            view = view[os.write(descriptor, view) :]
        except BlockingIOError:  # some harnesses hand over non-blocking pipes
            time.sleep(0.001)
        except BrokenPipeError:  # the reader has seen enough; a failed check still exits 1
            return


def say(text: str) -> None:
    """A line or several on stdout."""
    _write(1, (safe(text).removesuffix("\n") + "\n").encode("utf-8", "replace"))


def warn(text: str) -> None:
    """A message on stderr."""
    try:
        _write(2, f"kb: {safe(text)}\n".encode("utf-8", "replace"))
    except OSError:
        pass


def say_json(value: object) -> None:
    """One object on stdout. A file name that is not UTF-8 keeps its `\\udcXX` escapes."""
    text = to_json(plain(value))
    if not text.isprintable():
        text = text.translate(_ESCAPED)
    _write(1, text.encode("utf-8", "backslashreplace") + b"\n")


def to_json(value: object) -> str:
    """By hand, since importing json or orjson would add a third to a lookup."""
    from _json import encode_basestring

    def encode(item: object) -> str:
        if isinstance(item, str):
            return encode_basestring(item)
        if isinstance(item, dict):
            return "{" + ",".join([f"{encode_basestring(k)}:{encode(v)}" for k, v in item.items()]) + "}"
        if isinstance(item, (list, tuple)):
            return "[" + ",".join(map(encode, item)) + "]"
        if item is None or isinstance(item, bool):
            return "null" if item is None else "true" if item else "false"
        if isinstance(item, (int, float)):
            return repr(item) if item - item == 0 else "null"
        raise TypeError(f"{type(item).__name__} has no JSON form")

    return encode(value)


def report(error: KbError, *, as_json: bool) -> None:
    warn(str(error))
    if as_json:
        try:
            say_json({"error": str(error), **error.details()})
        except OSError:
            pass


class ProgressLine:
    """A counter on stderr, on a terminal only, that leaves nothing behind."""

    def __init__(self) -> None:
        self._shown_at = 0.0

    def __call__(self, task: str, done: int, total: int) -> None:
        if total < 20 or (done < total and time.monotonic() - self._shown_at < 0.1):
            return
        self._shown_at = time.monotonic()
        if _is_fancy(2):
            sys.stderr.write("\r\x1b[K" + (f"kb: {task} {done}/{total}" if done < total else ""))
            sys.stderr.flush()
