"""What each caller has been shown of the pages, as checksums of their lines. On the lookup path."""

import os
import time
from zlib import crc32

from kb.base.config import Config
from kb.base.data_folder import in_a_writable_folder, writable_folders
from kb.base.encoding import well_formed
from kb.base.files import MIB, append_line, make_private_dir, read_start, sweep
from kb.base.names import fold
from kb.base.places import CALLER_VARIABLES
from kb.base.quick_json import from_json, json_bytes
from kb.light_typing import Any, Iterator, Mapping, Sequence
from kb.results import Excerpt

FORMAT_VERSION = 1
_FOLDER = ".readings"  # with a file for each day and caller
_DAY = 86400
_KEPT_SECONDS = 7 * _DAY
_KEPT_FOR_NOBODY = 3600  # all scripts and people pass for this one caller
_KEPT_IN_MEMORY = 200  # for each page
_MOST_BYTES = 256 * MIB
Entry = dict[str, Any]


def checksum(line: str) -> int:
    """0 for a blank one."""
    return crc32(well_formed(line).rstrip().encode())


def page_keys(path: str, name: str) -> list[int]:
    """By its name, a page is known again after a move."""
    return [checksum(path), checksum(fold(name))]


class Readings:
    """Those of one `Wiki`. For a page that it has not opened, those of earlier commands by the same name."""

    def __init__(self, environ: Mapping[str, str] = os.environ) -> None:
        self._environ = environ
        self._own: dict[tuple[int, int], list[Entry]] = {}
        self.serves_many = False  # as a server may

    def add_reading(self, config: Config, shown: Excerpt, goes_on: bool) -> None:
        """One that `goes_on` from a line adds to the reading before it."""
        lines = list(map(checksum, shown.text.split("\n")[:-1]))
        place = {"first": shown.lines[0], "lines": lines, "is_cut": shown.truncated and not goes_on}
        self.add(config, page_keys(shown.path, shown.name), action="get", hash=shown.hash, **place)

    def add(self, config: Config, keys: list[int], **fields: Any) -> None:
        """Never fails: a sandbox may allow no write at all."""
        entry = {"version": FORMAT_VERSION, "time": time.time(), "keys": keys, **fields}
        caller = self._caller()
        for key in {*keys}:
            self._own[caller, key] = [*self._own.get((caller, key), ())[-_KEPT_IN_MEMORY:], entry]

        def store(folder: str) -> None:
            make_private_dir(folder := f"{folder}/{_FOLDER}")
            data = json_bytes(entry)
            if append_line(f"{folder}/{int(time.time() // _DAY)}-{caller}", data) == len(data):
                sweep(folder, older_than=_KEPT_SECONDS)

        try:
            store(config.cache_dir)
        except OSError:
            in_a_writable_folder(config, store)

    def of(self, config: Config, keys: list[int]) -> tuple[list[Entry], bool]:
        """A page's entries, oldest first, and whether all are surely from one agent."""
        caller, is_named = self._caller(), bool(self._environ.get("KB_AUTHOR"))
        for own in (self._own.get((caller, key), []) for key in keys):
            if any(entry["action"] == "get" for entry in own):
                return own, not self.serves_many
        since = time.time() - (_KEPT_SECONDS if caller else _KEPT_FOR_NOBODY)
        found = [entry for entry in _stored(config, caller, since, keys) if entry["time"] > since]
        return sorted(found, key=lambda entry: entry["time"]), is_named

    @property
    def is_nobody(self) -> bool:
        """A script or a person, and no agent."""
        return not (self._caller() or self.serves_many)

    def _caller(self) -> int:
        return checksum("\n".join([self._environ.get(name, "") for name in CALLER_VARIABLES]))


def _stored(config: Config, caller: int, since: float, keys: Sequence[int]) -> Iterator[Entry]:
    marks = [str(key).encode() for key in keys]
    for folder in (config.cache_dir, *writable_folders(config)):
        for day in range(int(since // _DAY), int(time.time() // _DAY) + 1):
            try:
                data = read_start(f"{folder}/{_FOLDER}/{day}-{caller}", _MOST_BYTES)[0]
            except OSError:
                continue
            for line in data.split(b"\n"):
                try:
                    entry = from_json(line.decode()) if any(mark in line for mark in marks) else {}
                except ValueError:  # cut short by a full disk
                    continue
                if entry.get("version") == FORMAT_VERSION and {*keys} & {*entry["keys"]}:
                    yield entry
