"""What is remembered of `kb run`: how the runs went, and what each playbook has finished."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from kb.base.config import Config
from kb.base.data_folder import data_dir, runs_file, save_report
from kb.base.json_file import read_versioned
from kb.base.lock import Lock
from kb.base.quick_json import json_bytes
from kb.errors import KbError
from kb.results import Record

FORMAT_VERSION = 1


class LastRun(Record):
    playbook: str
    finished: str
    failure: str | None
    commits: int
    notes: int
    last_words: str | None = None  # the agent's


@dataclass
class Runs:
    last: LastRun | None = None
    done: dict[str, list[str]] = field(default_factory=dict)  # the keys of finished input, by task
    failed: dict[str, LastRun] = field(default_factory=dict)  # by playbook, so that another's hides none


def read_runs(config: Config) -> Runs:
    def run(saved: dict[str, Any]) -> LastRun:
        return LastRun(**{name: saved[name] for name in LastRun._fields if name in saved})

    if not os.path.exists(file := runs_file(config)):
        return Runs()
    saved = read_versioned(file, FORMAT_VERSION, '{"version": 1}')
    try:
        done = {name: list(map(str, keys)) for name, keys in saved["done"].items()}
        failed = {name: run(each) for name, each in saved.get("failed", {}).items()}
        return Runs(run(saved["last"]), done, failed)
    except (KeyError, TypeError, AttributeError):
        raise KbError(f"{file} is damaged. Delete it") from None


def runs_to_show(config: Config) -> Runs:
    with suppress(KbError):
        return read_runs(config)
    return Runs()


@contextmanager
def changing_runs(config: Config) -> Iterator[Runs]:
    """It has a lock of its own, since a run that is skipped is recorded while another is at work."""
    with Lock(f"{data_dir(config)}/runs.lock", 15, None):
        yield (runs := read_runs(config))
        save_report(config, runs_file(config), json_bytes({"version": FORMAT_VERSION, **vars(runs)}).decode())
