"""The log of lookups: a JSON object a line. Writing it is on the lookup path, and never fails a lookup.

It lies in the inbox, which is the one folder that a sandbox allows. Only notes are ever sent from there.
"""

import os
import time

from kb.base.config import Config, user_settings
from kb.base.data_folder import in_a_writable_folder, writable_folders
from kb.base.files import MIB, append_line, read_start
from kb.base.phrases import clip
from kb.base.places import working_directory
from kb.base.quick_json import from_json, json_bytes
from kb.errors import FailsAs, KbError
from kb.light_typing import Any, Iterator, Literal, Mapping, Sequence, TypeAlias

EventKind: TypeAlias = 'Literal["search", "context", "get", "hint"]'

FORMAT_VERSION = 1
_FILE, _EARLIER = ".usage.jsonl", ".usage-earlier.jsonl"
_MOST_BYTES = MIB  # in each of the two
_QUERY_BYTES = 300
_PATHS_KEPT = 5


def is_allowed(environ: Mapping[str, str]) -> bool:
    return environ.get("KB_USAGE", "").lower() not in ("0", "off", "no", "false")


def is_on() -> bool:
    try:
        return is_allowed(os.environ) and bool(user_settings()["usage"])
    except KbError:  # they may say no
        return False


def record(
    config: Config,
    kind: EventKind,
    query: str,
    paths: Sequence[str],
    confidence: str | None = None,
) -> None:
    if not is_on():
        return
    if any(map(_may_be_key, query.split())):  # the full check would take as long as the lookup
        from kb.base.credentials import redacted

        query = redacted(query)
    line: dict[str, object] = {"version": FORMAT_VERSION, "time": round(time.time(), 3), "kind": kind}
    line |= {"query": clip(query, _QUERY_BYTES), "paths": paths[:_PATHS_KEPT], "confidence": confidence}
    data = json_bytes(line | {"cwd": working_directory(config.cwd)})

    def store(folder: str) -> None:
        if (size := append_line(f"{folder}/{_FILE}", data)) > _MOST_BYTES:
            _begin_anew(folder, size)

    in_a_writable_folder(config, store)


def _may_be_key(word: str) -> bool:
    digits, capitals = sum(map(str.isdigit, word)), sum(map(str.isupper, word))
    return len(word) >= 8 and word.lower() != word.upper() and (digits > 0 or capitals > 1)


def _begin_anew(folder: str, size: int) -> None:
    try:
        if os.lstat(f"{folder}/{_FILE}").st_size >= size:  # else another lookup has just done this
            os.rename(f"{folder}/{_FILE}", f"{folder}/{_EARLIER}")
    except OSError:
        pass


def log_files(config: Config) -> list[str]:
    return [
        file
        for folder in writable_folders(config)
        for name in (_EARLIER, _FILE)
        if os.path.lexists(file := f"{folder}/{name}")
    ]


def read_lines(config: Config) -> Iterator[dict[str, Any]]:
    """Those that are whole, and of this version."""
    for file in log_files(config):
        with FailsAs(f"cannot read {file}", "Check its permissions, or run `kb usage --clear`"):
            data = read_start(file, 2 * _MOST_BYTES)[0]
        for line in data.split(b"\n"):
            try:
                fields = from_json(line.decode())
            except ValueError:
                continue
            if isinstance(fields, dict) and fields.get("version") == FORMAT_VERSION:
                yield fields


def clear(config: Config) -> None:
    for file in log_files(config):
        with FailsAs(f"cannot delete {file}", "Check its folder's permissions"):
            os.unlink(file)
