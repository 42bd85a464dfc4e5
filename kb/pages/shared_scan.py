"""The walk of a large wiki, shared with forked processes. Threads would only take turns at Python's lock."""

import marshal
import os

from kb.base.config import Config
from kb.base.cores import usable_cores
from kb.light_typing import Any
from kb.pages.scan import Scan, fingerprint

_MOST_PARTS = 4  # each lists every folder


def scan_in_parts(config: Config, expected: int) -> tuple[int, dict[str, int] | None] | None:
    """The fingerprint and, unless it is the one expected, the stamps. None where one walk must do it all."""
    if (parts := min(usable_cores(), _MOST_PARTS)) == 1:
        return None
    pipes = []
    try:
        for part in range(1, parts):
            pipes.append(_fork_part(config, part, parts))
        own = Scan(config, part=(0, parts))
        total = fingerprint(own.stamps) + sum([marshal.load(pipe) for pipe in pipes])
        if own.links:
            return None
        if total == expected:
            return total, None
        for pipe in pipes:
            own.stamps.update(marshal.loads(pipe.read()))
        return total, own.stamps
    except (OSError, EOFError):
        return None
    finally:
        for pipe in pipes:
            pipe.close()


def _fork_part(config: Config, part: int, parts: int) -> Any:
    """The stream on which the child sends its fingerprint, and then its stamps."""
    reading, writing = os.pipe()
    if os.fork():
        os.close(writing)
        return open(reading, "rb")
    try:
        for descriptor in (reading, 1, 2):  # the caller's reader waits for the last holder of its pipes
            os.close(descriptor)
        stamps = Scan(config, part=(part, parts)).stamps
        with open(writing, "wb") as pipe:
            marshal.dump(fingerprint(stamps), pipe)
            pipe.flush()
            marshal.dump(stamps, pipe)
    finally:
        os._exit(0)
