"""What holds for a kb that the agent of a `kb run` starts. It learns of the run from its environment."""

import os
from collections.abc import Iterable
from contextlib import suppress

from kb.base.files import append_line, read_whole
from kb.base.places import IN_A_RUN
from kb.errors import Refused

NOTES_ONLY = "notes"
RUN_FOLDER = "KB_RUN_FOLDER"
# Lists of files in it. A sandbox keeps .git read-only, so the run has to commit for its agent.
WRITTEN, UNCOMMITTED = "written", "uncommitted"


def check_may_edit() -> None:
    if os.environ.get(IN_A_RUN) == NOTES_ONLY:
        raise Refused("run", 'this run may only queue notes. Use: kb note NAME "TEXT" --source "WHERE FROM"')


def check_not_in_a_run(task: str) -> None:
    if os.environ.get(IN_A_RUN):
        raise Refused("run", f"the agent of a `kb run` may not {task}. Leave that to the user")


def tell_run(listing: str, files: Iterable[str]) -> None:
    if folder := os.environ.get(RUN_FOLDER):
        with suppress(OSError):
            append_line(f"{folder}/{listing}", b"".join(os.fsencode(file) + b"\0" for file in files))


def told_files(folder: str, listing: str) -> list[str]:
    with suppress(OSError):
        return list(filter(None, os.fsdecode(read_whole(f"{folder}/{listing}")).split("\0")))
    return []
