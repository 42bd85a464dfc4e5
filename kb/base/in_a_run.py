"""What holds for a kb that the agent of a `kb run` starts. It learns of the run from its environment."""

import os
from collections.abc import Iterable
from contextlib import suppress

from kb.base.files import append_line, read_whole
from kb.base.places import IN_A_RUN
from kb.errors import Refused

NOTES_ONLY = "notes"
UNCOMMITTED = "KB_RUN_UNCOMMITTED"  # names a file


def check_may_edit() -> None:
    if os.environ.get(IN_A_RUN) == NOTES_ONLY:
        raise Refused("run", 'this run may only queue notes. Use: kb note NAME "TEXT" --source "WHERE FROM"')


def check_not_in_a_run(task: str) -> None:
    if os.environ.get(IN_A_RUN):
        raise Refused("run", f"the agent of a `kb run` may not {task}. Leave that to the user")


def leave_commit_to_run(files: Iterable[str]) -> None:
    """A sandbox keeps .git read-only, since a hook there would escape it."""
    if listing := os.environ.get(UNCOMMITTED):
        with suppress(OSError):
            append_line(listing, b"".join(os.fsencode(file) + b"\0" for file in files))


def left_to_commit(listing: str) -> list[str]:
    with suppress(OSError):
        return list(filter(None, os.fsdecode(read_whole(listing)).split("\0")))
    return []
