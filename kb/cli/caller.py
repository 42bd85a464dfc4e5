"""Whoever ran the command. All output goes through here, so that no control character reaches a terminal."""

import os
import time

from kb.hints import Mapping
from kb.render.text import safe, to_json


class Caller:
    """By default, this process. A process that answers for others makes one for each."""

    def __init__(
        self, out: int = 1, err: int = 2, cwd: str | None = None, environ: Mapping[str, str] = os.environ
    ) -> None:
        wants_colour = not environ.get("NO_COLOR") and environ.get("TERM") != "dumb"
        self.cwd = cwd
        self.colour = wants_colour and os.isatty(out)
        self._shows_progress = wants_colour and os.isatty(err)
        self._out, self._err = out, err
        self._progress_at = 0.0

    def say(self, text: str) -> None:
        _write(self._out, (safe(text).removesuffix("\n") + "\n").encode("utf-8", "replace"))

    def say_json(self, value: object) -> None:
        _write(self._out, json_bytes(value))

    def warn(self, *messages: str) -> None:
        try:
            _write(self._err, "".join(f"kb: {safe(text)}\n" for text in messages).encode("utf-8", "replace"))
        except OSError:
            pass

    def progress(self, task: str, done: int, total: int) -> None:
        """A counter that leaves nothing behind."""
        is_due = done == total or time.monotonic() - self._progress_at > 0.1
        if self._shows_progress and total >= 20 and is_due:
            self._progress_at = time.monotonic()
            _write(self._err, b"\r\x1b[K" + f"kb: {task} {done}/{total}".encode() * (done < total))


def json_bytes(value: object) -> bytes:
    """A file name that is not UTF-8 keeps its `\\udcXX` escapes."""
    return to_json(value).encode("utf-8", "backslashreplace") + b"\n"


def _write(descriptor: int, data: bytes) -> None:
    view = memoryview(data)
    while view:
        try:
            view = view[os.write(descriptor, view) :]
        except BlockingIOError:  # some harnesses hand over non-blocking pipes
            time.sleep(0.001)
        except BrokenPipeError:  # the reader has seen enough; a failed check still exits 1
            return
