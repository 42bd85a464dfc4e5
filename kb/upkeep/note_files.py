"""Reading note files, and deciding which page each belongs to. On the lookup path.

A note is one JSON file, `ID-KEY-KEY….json`. The keys are checksums of the names under which it may
be filed, so that `kb get` rules out the notes of other pages without opening them.
"""

from __future__ import annotations

import os
from zlib import crc32

from kb.index import schema
from kb.index.reader import Reader
from kb.lookup.links import retired_names
from kb.lookup.resolve import bare_name, best_matches, locate
from kb.pages.files import read_file
from kb.records import Note
from kb.text.encoding import decode, well_formed
from kb.text.names import fold, site_domain
from kb.upkeep.places import INBOX, data_dirs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from kb.config import Config
    from kb.records import Page

FORMAT_VERSION = 1
KINDS = ("fact", "decision", "opinion", "hypothesis")
PENDING, DONE, DROPPED = "pending", "done", "dropped"
SUFFIX = ".json"

_TEXT_FIELDS = ("id", "page", "text", "kind", "created")
_OPTIONAL_TEXT_FIELDS = ("path", "source", "cwd", "wiki")


class StoredNote:
    """A note's file and fields. `names` are those that meant its page alone when it was filed."""

    def __init__(self, file: str, fields: dict[str, Any], state: str = PENDING) -> None:
        self.file = file
        self.fields = fields
        self.state = state

    @property
    def id(self) -> str:
        return str(self.fields["id"])

    @property
    def order(self) -> tuple[int, str]:
        return self.fields["time_ns"], self.id

    def as_note(self, path: str | None) -> Note:
        shown = {key: self.fields.get(key) for key in (*_TEXT_FIELDS, "source", "cwd")}
        return Note(**shown, path=path, state=self.state)  # type: ignore[arg-type]


def checksum(text: str) -> str:
    return f"{crc32(well_formed(text).encode()):08x}"


def name_keys(names: Iterable[str]) -> set[str]:
    """Two spellings of one name share at least one key."""
    return {checksum(form) for name in names for form in (schema.link_key(name), fold(name))}


def filing_keys(fields: dict[str, Any]) -> set[str]:
    if fields["path"]:
        return name_keys([fields["path"], *fields["names"]])
    name = bare_name(fields["page"])
    return name_keys([name, name.partition("#")[0], name.rpartition("#")[0] or name, site_domain(name)])


def inbox_dirs(config: Config) -> list[str]:
    return [f"{folder}/{INBOX}" for folder in data_dirs(config)]


def note_names(folder: str) -> list[str]:
    """A writer's scratch file starts with a dot, so half a note is never among them."""
    try:
        return [name for name in os.listdir(folder) if name.endswith(SUFFIX) and name[0] != "."]
    except (FileNotFoundError, NotADirectoryError):
        return []


class _JsonRules:
    strict = True
    object_hook = object_pairs_hook = None
    parse_int, parse_float, parse_constant = int, float, float


def _parse_json(text: str) -> Any:
    """With json's own C parser: importing the json package would add a third to `kb get`."""
    from _json import make_scanner

    try:
        value, end = make_scanner(_JsonRules)(text, 0)  # type: ignore[arg-type]
        if end == len(text):
            return value
    except (ValueError, StopIteration, RecursionError, SystemError):  # the last where json is not loaded
        pass
    raise ValueError("it is not JSON")


def read_note(file: str, state: str = PENDING) -> StoredNote:
    """Raises OSError, or ValueError with what is wrong."""
    fields = _parse_json(decode(read_file(file)[0])[0].strip())
    if not isinstance(fields, dict) or not isinstance(fields.get("version"), int):
        raise ValueError("it has no format version")
    if fields["version"] > FORMAT_VERSION:
        raise ValueError(f"version {fields['version']} needs a newer kb")
    wrong = [key for key in _TEXT_FIELDS if not (isinstance(fields.get(key), str) and fields[key])]
    wrong += [
        key for key in _OPTIONAL_TEXT_FIELDS if not isinstance(fields.setdefault(key, None), str | None)
    ]
    names = fields.setdefault("names", [])
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        wrong.append("names")
    if not isinstance(fields.setdefault("time_ns", 0), int):
        wrong.append("time_ns")
    if not wrong:  # these go into file names and pages unquoted
        checks = {
            "id": fields["id"].isalnum(),
            "kind": fields["kind"] in KINDS,
            "created": fields["created"][:10].replace("-", "").isdigit(),
        }
        wrong = [key for key, is_sound in checks.items() if not is_sound]
    if wrong:
        raise ValueError(f"its `{wrong[0]}` is missing or wrong")
    return StoredNote(file, fields, state)


class Filing:
    """Which page a note is about today. Hidden pages count, or their notes could land on a namesake."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader.unrestricted()
        self._known: dict[tuple[str | None, ...], str | None] = {}

    def path_of(self, note: StoredNote) -> str | None:
        fields = note.fields
        key = fields["path"], fields["page"], *fields["names"]
        if key not in self._known:
            self._known[key] = self._find(fields["path"], fields["page"], fields["names"])
        return self._known[key]

    def _find(self, path: str | None, given: str, names: list[str]) -> str | None:
        if not path:
            matches = locate(self._reader, given)[0]
            return matches[0].page.path if len(matches) == 1 else None
        if self._reader.address_of(path):
            return path
        for name in (path, *names):
            matches = best_matches(self._reader, name)
            # A path with no folder also reads as a slug, which another page may have had all along.
            if len(matches) == 1 and (name in names or matches[0].via in ("path", "redirect")):
                return matches[0].page.path
        return None


def page_notes(reader: Reader, page: Page) -> list[Note]:
    """The page's pending notes, oldest first. Damage is left for `kb inbox` to report."""
    listed = []
    for folder in inbox_dirs(reader.config):
        try:
            listed += [(folder, name) for name in note_names(folder)]
        except OSError:
            continue
    if not listed:
        return []
    names = [page.path, *(name for _, name in schema.page_names(page))]
    keys = name_keys(names + retired_names(reader, names))
    found = {}
    for folder, name in listed:
        if not keys.isdisjoint(name.removesuffix(SUFFIX).split("-")):
            try:
                note = read_note(f"{folder}/{name}")
                found[note.id] = note
            except (OSError, ValueError):
                continue
    if not found:
        return []
    filing = Filing(reader)
    notes = sorted(found.values(), key=lambda note: note.order)
    return [note.as_note(page.path) for note in notes if filing.path_of(note) == page.path]
