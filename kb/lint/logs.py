"""Faults of a log: lines that are no record, and committed lines that were changed."""

import os
import re
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress

from kb.base.config import Config
from kb.base.encoding import decode, split_lines
from kb.base.files import read_whole
from kb.base.git import run_git
from kb.base.phrases import counted
from kb.errors import Refused
from kb.lint.survey import Fault, Survey
from kb.pages.history import wiki_repo
from kb.pages.logs.log import MAX_LOG_BYTES, Log

_COMMITS_COMPARED = 20  # of those that took lines out of one log
_APPEND_INSTEAD = "put them back, and add a record with the same id instead: kb record add"


def bad_records(survey: Survey) -> Iterator[Fault]:
    for log in survey.logs:
        for kind, message in log.problems:
            if line := kind == "record" and re.match(r"line (\d+)", message):
                yield Fault(
                    log.path, int(line[1]), "this line" + message[line.end() :], "correct it, or delete it"
                )
            else:
                yield Fault(log.path, 1, f"the log {message}", "check the file")


def rewritten_logs(survey: Survey) -> Iterator[Fault]:
    config, top = survey.reader.config, None
    with suppress(Refused):
        top = wiki_repo(config) if survey.logs else None
    if not top:
        return
    for log in survey.logs:
        file = os.path.realpath(config.file(log.path))
        name = os.path.relpath(file, top)
        with suppress(OSError):
            if lost := _lost_lines(
                config, log.path, _blob(top, "HEAD", name), read_whole(file, MAX_LOG_BYTES)
            ):
                yield Fault(log.path, lost[0], f"{_changed(lost)} since the last commit", _APPEND_INSTEAD)
        counts = run_git(
            top, "log", "--no-merges", "--no-textconv", "--numstat", "--format=%H", "--", name
        ).text
        for commit in re.findall(r"(?m)^(\w{40,})\n+\S+\t(?!0\t)", counts)[:_COMMITS_COMPARED]:
            if lost := _lost_lines(
                config, log.path, _blob(top, commit + "^", name), _blob(top, commit, name)
            ):
                fix = "if that was meant, accept it: kb lint --only log-rewritten --update-baseline"
                yield Fault(
                    log.path, lost[0], f"{_changed(lost)} by commit {commit[:7]}", fix, subject=commit
                )


def _changed(lost: list[int]) -> str:
    return f"{counted(len(lost), 'committed line')} changed or went"


def _blob(top: str, commit: str, name: str) -> bytes:
    return run_git(top, "cat-file", "blob", f"{commit}:{name}").data


def _lost_lines(config: Config, path: str, before: bytes, after: bytes) -> list[int]:
    """The numbers of those that no longer stand in their order. A bad line may be mended."""
    old, places = decode(before), defaultdict[str, deque[int]](deque)
    if (new := decode(after)).startswith(old.rstrip("\n") + "\n"):
        return []
    for place, line in enumerate(split_lines(new)):
        places[line.strip()].append(place)
    bad, lost, reached = dict(Log(config, path, old).problems), [], -1
    for number, line in enumerate(map(str.strip, split_lines(old)), 1):
        while places[line] and places[line][0] <= reached:
            places[line].popleft()
        if line and number not in bad:
            if places[line]:
                reached = places[line].popleft()
            else:
                lost.append(number)
    return lost
