"""Source material, kept as it came until someone has worked it into pages."""

import hashlib
import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Literal

import orjson

from kb.base.config import Config
from kb.base.credentials import check_no_credential
from kb.base.encoding import decode, detect_encoding, well_formed
from kb.base.files import read_start, read_whole
from kb.base.names import is_skipped_folder
from kb.base.phrases import counted
from kb.base.places import SETTINGS_FILE, absolute
from kb.errors import FailsAs, KbError, NoAnswer
from kb.index.reader import Reader
from kb.notes.slack_export import export_folders
from kb.notes.zips import paths_in_zip
from kb.results import Record
from kb.search.owners import TEXT_READ, likely_owners
from kb.search.view import View
from kb.write.commit import Commit, uncommitted_files
from kb.write.page_file import real_file
from kb.write.staging import Staging
from kb.write.steps import MAX_FILE_BYTES
from kb.write.transaction import Writer

RAW_FOLDER = ".raw"  # in the pages' folder; the dot keeps it out of every search
MAX_RAW_BYTES = MAX_FILE_BYTES
FORMAT_VERSION = 1
WITH_OWNERS = 200  # of the oldest that wait: each takes a search, and an export brings thousands
_SIDECAR = re.compile(r"[0-9a-f]{12}\.json")
_GIVE_ORDERS = (SETTINGS_FILE, "agents.md", "claude.md", "gemini.md")  # so no capture gets such a name
_DRIVE_STUB = re.compile(r"\.g(?:doc|sheet|slides|draw|form|table|map|site|script|jam)$", re.IGNORECASE)


class Capture(Record):
    id: str  # the start of its SHA-256
    name: str
    file: str
    origin: str
    added: str
    bytes: int
    state: Literal["unprocessed", "archived"]
    owners: list[str]  # the pages most likely to own it, in a listing of what waits


class Captured(Capture):
    duplicate: bool
    commit: Commit


class Captures(Record):
    captures: list[Capture]
    problems: list[str]
    commit: Commit | None = None


@dataclass
class Material:
    """What is to become a capture."""

    data: bytes
    name: str
    origin: str
    file: str | None = None  # that it comes from
    is_private: bool = False  # whatever the rules say of that file
    messages: dict[str, float] = field(default_factory=dict)  # of Slack's, by id: when each was edited, or 0


def add_capture(
    writer: Writer, source: str | os.PathLike[str] | bytes, name: str | None, origin: str | None, force: bool
) -> Captured:
    writer.view.need_no_limits("keep captures")
    if isinstance(source, bytes):
        material = Material(source, name or "stdin.txt", origin or "stdin")
    else:
        file = absolute(source, writer.view.cache.config.cwd)
        data, real = read_source(file, may_be_pipe=True), os.path.realpath(file)
        material = Material(data, name or os.path.basename(file), origin or file)
        material.file = real if os.path.isfile(real) else None
    material.is_private = bool(export_folders(paths_in_zip(material.data)))  # whole, it may hold DMs
    check_material(material, "the source", force)
    [(capture, duplicate)], commit = keep(writer, [material])
    return Captured(**vars(capture), duplicate=duplicate, commit=commit)


def read_source(file: str, *, may_be_pipe: bool) -> bytes:
    if _DRIVE_STUB.search(file):
        raise KbError(
            f"{file} holds no text, only a link to Google Drive. Use File > Download there, and add that"
        )
    with FailsAs(f"cannot read {file}", "Only a readable file of up to 64 MiB can be kept"):
        return read_whole(file, MAX_RAW_BYTES, may_be_pipe=may_be_pipe)


def check_material(material: Material, what: str, force: bool) -> None:
    if not material.data:
        raise KbError("there is nothing to keep: the input is empty. Give a file, or pipe text to `-`")
    if len(material.data) > MAX_RAW_BYTES:
        raise KbError("the input is over 64 MiB. Keep it elsewhere, and note its place on a page")
    if not force:
        check_no_credential(what, f"{material.origin}\n{_text_of(material.data)}")


def keep(writer: Writer, materials: list[Material]) -> tuple[list[tuple[Capture, bool]], Commit]:
    """In one commit. Each comes with whether the wiki had it already."""

    def stage(staging: Staging) -> list[tuple[Capture, bool]]:
        shelf = Shelf(staging.config)
        kept = [shelf.stage(staging, material) for material in materials]
        what = kept[0][0].name if len(kept) == 1 else f"{len(kept)} sources"
        staging.change.message, staging.change.is_repeatable = f"Capture {what}", True
        return kept

    kept, outcome = writer.transact(stage)
    return kept, outcome.commit


class Shelf:
    """The captures that a wiki has, and where another goes."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._names_taken = set(_GIVE_ORDERS)  # in small letters, as macOS compares them

    def has(self, data: bytes) -> bool:
        """Archived or not, and even if only its sidecar is left."""
        key = _key_of(data)
        return os.path.lexists(self._config.file(_sidecar_of(key))) or key in self._own_files

    def messages(self) -> dict[str, float]:
        """As `Material.messages`, of all captures."""
        edits = [
            pair for _, fields in _sidecars(self._config, []) for pair in fields.get("messages", {}).items()
        ]
        return dict(sorted(edits, key=lambda pair: pair[1]))

    def stage(self, staging: Staging, material: Material) -> tuple[Capture, bool]:
        """With whether the wiki had it already."""
        config, key = self._config, _key_of(material.data)
        sidecar = _sidecar_of(key)
        duplicate = os.path.lexists(config.file(sidecar))
        fields = _read_sidecar(config, key) if duplicate else _new_fields(material)
        recorded = dict(fields) if duplicate else None
        # A sidecar never decides where kb writes.
        if (fields.pop("file", None) or not duplicate) and config.settings["raw"]:
            fields["file"], duplicate = self._place_in_own_folder(key, fields["name"])
        path, attributes = _path_of(key, fields), f"{RAW_FOLDER}/.gitattributes"
        # The sidecar goes last: a capture exists once that does.
        files = {attributes: b"* -text\n", path: material.data, sidecar: _dumped(fields)}
        missing = [
            each for each in files if not staging.exists(each) or (each == sidecar and fields != recorded)
        ]
        if path in missing and (material.file or material.is_private):
            staging.copies[path] = material.file or material.origin
        if path in missing and material.is_private:  # its sidecar tells who talked, and when
            staging.private_copies[path] = [path, sidecar]
        if staging.change.steps:  # an earlier capture has brought it into the commit
            del files[attributes]
        for each in files if missing else ():
            staging.write(each, files[each] if each in missing else staging.stored(each))
        return _capture(config, key, fields), duplicate

    @cached_property
    def _own_files(self) -> dict[str, str]:
        """By id, the first that has those bytes."""
        return dict(reversed(list(_own_files(self._config))))

    def _place_in_own_folder(self, key: str, name: str) -> tuple[str, bool]:
        """With whether the same bytes are there already."""
        if file := self._own_files.get(key):
            return os.path.relpath(file, self._config.pages), True
        folder = _own_folder(self._config)
        is_taken = name.lower() in self._names_taken or os.path.lexists(self._config.file(f"{folder}/{name}"))
        self._names_taken.add(name.lower())
        return os.path.join(folder, f"{key}-{name}" if is_taken else name), False


def show_captures(view: View, archived: bool) -> Captures:
    view.need_no_limits("list captures")
    return view.read(lambda reader: list_captures(view, reader, archived=archived))


def list_captures(view: View, reader: Reader, *, archived: bool) -> Captures:
    """Oldest first."""
    found = all_captures(reader.config)
    found.captures = [capture for capture in found.captures if archived or capture.state != "archived"]
    for capture in [capture for capture in found.captures if capture.state != "archived"][:WITH_OWNERS]:
        try:
            capture.owners = _owners(view, reader, capture)
        except (OSError, KbError):
            found.problems.append(f"{capture.file} cannot be read. Add it again, or run `kb raw done`")
    return found


def check_committed(config: Config) -> None:
    """Nothing commits them later, since they may have been kept out of git on purpose."""
    if left := uncommitted_files(config, [_sidecar_of(key) for key, _ in _sidecars(config, [])]):
        raise KbError(
            f"git lacks {counted(len(left), 'capture')}. Commit {config.file(RAW_FOLDER)}, or ignore it"
        )


def archive_captures(writer: Writer, names: Collection[str]) -> Captures:
    """All of them or, if one is unknown, none. Each file stays in place, so that pages can cite it."""
    writer.view.need_no_limits("archive captures")
    chosen, outcome = writer.transact(lambda staging: _stage_archiving(staging, names))
    return Captures(captures=chosen, problems=[], commit=outcome.commit)


def _stage_archiving(staging: Staging, names: Collection[str]) -> list[Capture]:
    config, known = staging.config, all_captures(staging.config).captures
    chosen = list({capture.id: capture for capture in (_named(known, name) for name in names)}.values())
    for capture in chosen:
        if capture.state != "archived":
            if staging.exists(sidecar := _sidecar_of(capture.id)):
                fields = _read_sidecar(config, capture.id)
            else:
                fields = _found_fields(config, capture.file)
            staging.write(sidecar, _dumped(fields | {"state": "archived"}))
            capture.state = "archived"
    what = chosen[0].name if len(chosen) == 1 else f"{len(chosen)} captures"
    staging.change.message, staging.change.is_repeatable = f"Archive {what}", True
    return chosen


def _owners(view: View, reader: Reader, capture: Capture) -> list[str]:
    text = _text_of(read_start(real_file(reader.config, capture.file), TEXT_READ)[0])
    return likely_owners(view, reader, os.path.splitext(capture.name)[0].removeprefix("stdin"), text)


def _text_of(data: bytes) -> str:
    """Nothing for a binary file."""
    text = decode(data, detect_encoding(data[:TEXT_READ]))
    if "\0" not in text:
        return text
    try:  # a stray NUL must not take a text past the check for credentials
        return data.decode().replace("\0", " ")
    except UnicodeDecodeError:
        return ""


def _named(captures: list[Capture], name: str) -> Capture:
    found = [
        capture
        for capture in captures
        if (len(name) >= 4 and capture.id.startswith(name.lower()))
        or (name == capture.name and capture.state != "archived")
        or os.path.basename(name) == os.path.basename(capture.file)
    ]
    if len(found) > 1 and "/" in name:
        found = [capture for capture in found if capture.file.endswith("/" + name.lstrip("/"))]
    if len(found) != 1:
        cause = "several captures match" if found else "no capture is named"
        raise NoAnswer(f"{cause} {name!r}, and nothing was changed. Take an id from `kb raw list`")
    return found[0]


def _sidecars(config: Config, problems: list[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    """The id and the fields of each that can be read."""
    folder = config.file(RAW_FOLDER)
    for name in filter(_SIDECAR.fullmatch, os.listdir(folder) if os.path.isdir(folder) else ()):
        try:
            yield name[:12], _read_sidecar(config, name[:12])
        except KbError as error:
            problems.append(str(error))


def all_captures(config: Config) -> Captures:
    found = Captures(captures=[], problems=[])
    found.captures = [_capture(config, key, fields) for key, fields in _sidecars(config, found.problems)]
    known = {capture.file for capture in found.captures}
    by_id = {capture.id: capture for capture in found.captures}
    for key, file in _own_files(config, known):
        if key not in by_id:
            found.captures.append(by_id.setdefault(key, _capture(config, key, _found_fields(config, file))))
        elif not os.path.lexists(by_id[key].file):  # it was renamed
            by_id[key].file = file
    found.captures.sort(key=lambda capture: (capture.added, capture.name, capture.id))
    return found


def _own_files(config: Config, known: Collection[str] = ()) -> Iterator[tuple[str, str]]:
    """The id and the file of each in the wiki's own raw folder, however it got there."""
    top = real_file(config, _own_folder(config)) if config.settings["raw"] else ""
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(name for name in folders if not is_skipped_folder(name))
        for file in (f"{folder}/{name}" for name in sorted(names) if name[0] != "."):
            if file not in known and not os.path.islink(file):
                with suppress(OSError):
                    yield _key_of(read_start(file, MAX_RAW_BYTES)[0]), file


def _own_folder(config: Config) -> str:
    return os.path.relpath(os.path.join(config.root, config.settings["raw"]), config.pages)


def _new_fields(material: Material) -> dict[str, Any]:
    fields = {
        "version": FORMAT_VERSION,
        "name": re.sub(r"[^\w.+-]+", "-", well_formed(material.name))[-50:].strip(".-") or "capture",
        "origin": well_formed(material.origin),
        "added": _moment(datetime.now(UTC)),
        "bytes": len(material.data),
        "state": "unprocessed",
    }
    return fields | {"messages": material.messages} if material.messages else fields


def _found_fields(config: Config, file: str) -> dict[str, Any]:
    """For a file that someone put into the raw folder."""
    status, path = os.stat(file), well_formed(os.path.relpath(file, config.pages))
    added = _moment(datetime.fromtimestamp(status.st_mtime, UTC))
    facts = {"name": os.path.basename(path), "origin": path, "added": added, "bytes": status.st_size}
    return {"version": FORMAT_VERSION, **facts, "state": "unprocessed", "file": path}


def _key_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


def _moment(when: datetime) -> str:
    return when.strftime("%Y-%m-%dT%H:%M:%SZ")


def _path_of(key: str, fields: dict[str, Any]) -> str:
    return str(fields.get("file") or f"{RAW_FOLDER}/{key}-{fields['name']}")


def _sidecar_of(key: str) -> str:
    return f"{RAW_FOLDER}/{key}.json"


def _read_sidecar(config: Config, key: str) -> dict[str, Any]:
    file = real_file(config, _sidecar_of(key))
    try:
        fields: dict[str, Any] = dict(orjson.loads(decode(read_whole(file))))
        if int(str(fields["version"])) > FORMAT_VERSION:
            raise KbError(f"{file} has version {fields['version']}. Upgrade kb")
        texts = [fields[name] for name in ("name", "origin", "added", "state")]
        if not all(isinstance(text, str) for text in texts) or re.search("[/\0]", str(fields["name"])):
            raise ValueError
        int(str(fields["bytes"]))
        if "file" in fields and not isinstance(fields["file"], str):
            raise ValueError
        if not all(isinstance(edited, int | float) for edited in fields.get("messages", {}).values()):
            raise ValueError
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        raise KbError(f"{file} is damaged. Delete it, and add the capture again") from None
    return fields


def _dumped(fields: dict[str, Any]) -> bytes:
    return orjson.dumps(fields, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def _capture(config: Config, key: str, fields: dict[str, Any]) -> Capture:
    shown = {name: fields[name] for name in ("name", "origin", "added", "state")}
    file = os.path.normpath(config.file(_path_of(key, fields)))
    return Capture(id=key, file=file, bytes=int(str(fields["bytes"])), owners=[], **shown)
