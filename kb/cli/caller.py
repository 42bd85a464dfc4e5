"""Whoever ran the command. All output goes through here, so that no control character reaches a terminal."""

import os
import time

from kb.base.limits import as_options, routes_in
from kb.base.places import AGENT_VARIABLES
from kb.base.quick_json import json_bytes
from kb.base.terminal import safe
from kb.cli.client import read_hook_input, write_all
from kb.light_typing import Any, Mapping, Sequence
from kb.upkeep.usage_log import is_allowed
from kb.wiki import Wiki

SHORT_WORK = 20  # steps, which need no counter
_LONG_SECONDS = 1.5
_RESUMABLE = ("indexing", "embedding")


class Caller:
    """By default, this process. A process that answers for others makes one for each."""

    def __init__(
        self, out: int = 1, err: int = 2, cwd: str | None = None, environ: Mapping[str, str] = os.environ
    ) -> None:
        wants_colour = not environ.get("NO_COLOR") and environ.get("TERM") != "dumb"
        self.cwd = cwd
        self.colour = wants_colour and self._is_terminal(out)
        self.wiki: Wiki | None = None  # kept open: closing unmaps its files one by one, and the exit at once
        self.limit_options = ""  # those that it gave, for the commands that its answer suggests
        self._environ = environ
        self._shows_progress = wants_colour and self._is_terminal(err)
        self._out, self._err = out, err
        self._progress_at = 0.0
        self._began: dict[str, float] = {}

    def open(
        self, given: str | None, route: Sequence[str] = (), with_repo: bool | None = None, **limits: Any
    ) -> Wiki:
        path = self._environ.get("KB_WIKI") or None if given is None else given
        self.wiki = Wiki(
            path,
            route=[*route, *routes_in(self._environ)],
            progress=self.progress,
            cwd=self.cwd,
            reuse=self.wiki,
            logged=is_allowed(self._environ),
            with_repo=with_repo,
            **limits,
        )
        self.wiki._view.environ, self.wiki._view.may_detach = self._environ, True
        self.wiki._view.limit_options = self.limit_options = as_options(route, **limits)
        if any(map(self._environ.get, AGENT_VARIABLES)):
            from kb.search.bounds import Bounds

            self.wiki._view.bind(Bounds(self._environ))
        return self.wiki

    def hook_input(self) -> bytes:
        return read_hook_input()

    def say(self, text: str) -> None:
        self._write(self._out, (safe(text).removesuffix("\n") + "\n").encode("utf-8", "replace"))

    def say_json(self, value: object) -> None:
        self._write(self._out, json_bytes(value))

    def warn(self, *messages: str) -> None:
        try:
            lines = "".join(f"kb: {safe(text)}\n" for text in messages)
            self._write(self._err, lines.encode("utf-8", "replace"))
        except OSError:
            pass

    def progress(self, task: str, done: int, total: int) -> None:
        """On a terminal, a counter that leaves nothing behind. Off one, a line if the work is long."""
        now = time.monotonic()
        if total < SHORT_WORK:
            return
        if self._shows_progress:
            if done == total or now - self._progress_at > 0.1:
                self._progress_at = now
                counter = f"kb: {task} {done}/{total}" if done < total else ""
                self._write(self._err, f"\r\x1b[K{counter}".encode())
        elif (
            now - self._began.setdefault(task, now) > _LONG_SECONDS
            and task in _RESUMABLE
            and done < total / 2
        ):
            self._began[task] = float("inf")
            self.warn(
                f"{task} this wiki, which takes a while. If it is stopped, the next run goes on from there"
            )

    def _is_terminal(self, descriptor: int) -> bool:
        return os.isatty(descriptor)

    def _write(self, descriptor: int, data: bytes) -> None:
        write_all(descriptor, data)
