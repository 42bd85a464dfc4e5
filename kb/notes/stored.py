"""A note's file: reading it, which is on the lookup path, and changing it by one rename at a time.

A note is `ID-KEY-KEY….json`. The keys are checksums of its text and of the names under which it may
be filed, so that `kb get` rules out the notes of other pages without opening them.
"""

import os
from zlib import crc32

from kb.base.encoding import decode, well_formed
from kb.base.files import make_private_dir, read_whole, sync_dir, write_atomic
from kb.base.names import bare_name, fold, site_domain
from kb.base.places import NOTE_SUFFIX
from kb.base.quick_json import from_json
from kb.index import schema
from kb.light_typing import Any, Iterable
from kb.results import HANDOVER, Note, NoteKind, NoteState

FORMAT_VERSION = 3
KINDS: tuple[NoteKind, ...] = ("fact", "decision", "opinion", "hypothesis", HANDOVER)
STATES: tuple[NoteState, ...] = ("pending", "done", "dropped")
MAX_NOTE_BYTES = 64 * 1024
MAX_FIELD_BYTES = 4096
_TEXT_FIELDS = ("id", "page", "text", "kind", "created")
_NULLABLE_FIELDS = ("path", "source", "cwd", "wiki", "author", "origin", "replaces", "replaces_at")


class StoredNote:
    """docs/reference.md lists the fields."""

    def __init__(self, file: str, fields: dict[str, Any], state: NoteState = "pending") -> None:
        self.file, self.fields, self.state = file, fields, state
        self.id: str = fields["id"]
        self.order: tuple[int, str] = fields["time_ns"], self.id
        self.is_handover: bool = fields["kind"] == HANDOVER

    def as_note(self, path: str | None) -> Note:
        shown = {key: self.fields[key] for key in (*_TEXT_FIELDS, "source", "cwd", "author", "origin")}
        shown |= correction_in(self.fields)
        was_hidden = not path and bool(self.fields.get("private") or self.fields.get("hidden_from"))
        return Note(**shown, path=path, state=self.state, was_hidden=was_hidden)

    def save(self, **changes: Any) -> None:
        fields = self.fields | changes
        fields["version"] = version_for(fields)
        write_atomic(self.file, dumped(fields))
        self.fields = fields
        self.move(os.path.dirname(self.file))

    def move(self, folder: str) -> None:
        """A rename alone, which needs no free space to speak of."""
        if (target := os.path.join(folder, file_name(self.fields))) != self.file:
            make_private_dir(folder)
            os.rename(self.file, target)
            sync_dir(folder)
            self.file = target


def version_for(fields: dict[str, Any]) -> int:
    """A kb must not open a note with a field that it would overlook."""
    return 3 if fields.get("replaces") else 2 if fields.get("hidden_from") else 1


def correction_in(fields: dict[str, Any]) -> dict[str, Any]:
    """The fields that only a correction has."""
    if not (old := fields.get("replaces")):
        return {}
    return {"replaces": old, "replaces_at": fields.get("replaces_at")}


def hidden_from_either(one: dict[str, Any], other: dict[str, Any]) -> list[str] | None:
    known = [fields["hidden_from"] for fields in (one, other) if fields["hidden_from"] is not None]
    return sorted(set().union(*known)) if known else None


def dumped(fields: dict[str, Any]) -> bytes:
    import json  # orjson refuses the lone surrogates that stand for a file name's undecodable bytes

    return (json.dumps(fields, ensure_ascii=False, indent=2) + "\n").encode("utf-8", "backslashreplace")


def state_dir(inbox: str, state: NoteState) -> str:
    return inbox if state == "pending" else f"{inbox}/{state}"


def _checksum(text: str) -> str:
    return f"{crc32(well_formed(text).encode()):08x}"


def text_key(text: str) -> str:
    return _checksum(" ".join(text.split()))


def name_keys(names: Iterable[str]) -> set[str]:
    """Two spellings of one name share at least one key."""
    return {_checksum(form) for name in names for form in (schema.link_key(name), fold(name))}


def file_name(fields: dict[str, Any]) -> str:
    name = bare_name(fields["page"])
    unfiled = [name, name.partition("#")[0], name.rpartition("#")[0] or name, site_domain(name)]
    keys = name_keys([fields["path"], *fields["names"]] if fields["path"] else unfiled)
    return "-".join([fields["id"], text_key(fields["text"]), *sorted(keys)]) + NOTE_SUFFIX


def note_names(folder: str) -> list[str]:
    """A writer's scratch file starts with a dot, so half a note is never among them."""
    try:
        return [name for name in os.listdir(folder) if name.endswith(NOTE_SUFFIX) and name[0] != "."]
    except (FileNotFoundError, NotADirectoryError):
        return []


def read_note(file: str, state: NoteState = "pending") -> StoredNote:
    """Raises OSError, or ValueError with what is wrong."""
    return StoredNote(file, check_fields(from_json(decode(read_whole(file)))), state)


def check_fields(fields: Any) -> dict[str, Any]:
    """Fills in those that may be absent. Raises ValueError with what is wrong."""
    if not isinstance(fields, dict) or not isinstance(fields.get("version"), int):
        raise ValueError("it has no format version")
    if fields["version"] > FORMAT_VERSION:
        raise ValueError(f"version {fields['version']} needs a newer kb")
    wrong = [key for key in _TEXT_FIELDS if not (isinstance(fields.get(key), str) and fields[key])]
    wrong += [key for key in _NULLABLE_FIELDS if not isinstance(fields.setdefault(key, None), str | None)]
    blind = fields.setdefault("hidden_from", None)  # None where it was never worked out
    lists = {"names": fields.setdefault("names", []), "hidden_from": [] if blind is None else blind}
    for key, texts in lists.items():
        if not (isinstance(texts, list) and all(isinstance(text, str) for text in texts)):
            wrong.append(key)
    wrong += [key for key in ("time_ns", "revision") if not isinstance(fields.setdefault(key, 0), int)]
    if not wrong:  # these go into file names and pages unquoted
        checks = {
            "id": fields["id"].isalnum(),
            "kind": fields["kind"] in KINDS,
            "replaces": not (fields["replaces"] or "").isspace(),
            "created": fields["created"][:10].replace("-", "").isdigit(),
        }
        wrong = [key for key, is_sound in checks.items() if not is_sound]
    if wrong:
        raise ValueError(f"its `{wrong[0]}` is missing or wrong")
    return fields
