"""What is remembered of `kb run`: the last one's outcome, and what each playbook has been given."""

import os
from contextlib import suppress

from kb.base.config import Config
from kb.base.data_folder import runs_file, save_report
from kb.base.json_file import read_versioned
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


def read_runs(config: Config) -> tuple[LastRun | None, dict[str, list[str]]]:
    """With the keys of the pieces that earlier runs have finished, by playbook."""
    if not os.path.exists(file := runs_file(config)):
        return None, {}
    saved = read_versioned(file, FORMAT_VERSION, '{"version": 1}')
    try:
        last = LastRun(**{name: saved["last"][name] for name in LastRun._fields})
        return last, {name: list(map(str, keys)) for name, keys in saved["done"].items()}
    except (KeyError, TypeError, AttributeError):
        raise KbError(f"{file} is damaged. Delete it") from None


def last_run(config: Config) -> LastRun | None:
    with suppress(KbError):
        return read_runs(config)[0]
    return None


def save_runs(config: Config, last: LastRun, done: dict[str, list[str]]) -> None:
    save_report(
        config,
        runs_file(config),
        json_bytes({"version": FORMAT_VERSION, "last": last, "done": done}).decode(),
    )
