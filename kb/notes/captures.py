"""Source material, kept as it came until someone has worked it into pages."""

import hashlib
import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, Literal

import orjson

from kb.base.config import Config
from kb.base.credentials import check_no_credential
from kb.base.encoding import decode, detect_encoding, well_formed
from kb.base.files import MIB, read_start, read_whole
from kb.base.names import is_skipped_folder
from kb.base.places import absolute
from kb.errors import FailsAs, KbError, NoAnswer
from kb.index.reader import Reader
from kb.results import Record
from kb.search.owners import TEXT_READ, likely_owners
from kb.search.view import View
from kb.write.commit import Commit
from kb.write.page_file import real_file
from kb.write.staging import Staging
from kb.write.steps import MAX_FILE_BYTES
from kb.write.transaction import Writer

RAW_FOLDER = ".raw"  # in the pages' folder; the dot keeps it out of every search
MAX_RAW_BYTES = MAX_FILE_BYTES
FORMAT_VERSION = 1
_SIDECAR = re.compile(r"[0-9a-f]{12}\.json")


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


def add_capture(
    writer: Writer, source: str | os.PathLike[str] | bytes, name: str | None, origin: str | None, force: bool
) -> Captured:
    writer.view.need_no_limits("keep captures")
    file = None
    if isinstance(source, bytes):
        data, name, origin = source, name or "stdin.txt", origin or "stdin"
    else:
        file = absolute(source, writer.view.cache.config.cwd)
        with FailsAs(f"cannot read {file}", "Give a file of up to 64 MiB, or - for stdin"):
            data = read_whole(file, MAX_RAW_BYTES, may_be_pipe=True)
        name, origin = name or os.path.basename(file), origin or file
    if not data:
        raise KbError("there is nothing to keep: the input is empty. Give a file, or pipe text to `-`")
    if len(data) > MAX_RAW_BYTES:
        raise KbError("the input is over 64 MiB. Keep it elsewhere, and note its place on a page")
    if not force:
        check_no_credential("the source", f"{origin}\n{_text_of(data)}")
    (capture, duplicate), outcome = writer.transact(lambda staging: _stage(staging, data, name, origin, file))
    return Captured(**vars(capture), duplicate=duplicate, commit=outcome.commit)


def _stage(staging: Staging, data: bytes, name: str, origin: str, file: str | None) -> tuple[Capture, bool]:
    """With whether the wiki had it already."""
    config, key = staging.config, _key_of(data)
    sidecar = f"{RAW_FOLDER}/{key}.json"
    duplicate = os.path.lexists(config.file(sidecar))
    if duplicate:
        fields = _read_sidecar(config, f"{key}.json")
    else:
        fields = {
            "version": FORMAT_VERSION,
            "name": re.sub(r"[^\w.+-]+", "-", well_formed(name))[-50:].strip(".-") or "capture",
            "origin": well_formed(origin),
            "added": _moment(datetime.now(UTC)),
            "bytes": len(data),
            "state": "unprocessed",
        }
    recorded = dict(fields) if duplicate else None
    # A sidecar never decides where kb writes.
    if (fields.pop("file", None) or not duplicate) and config.settings["raw"]:
        fields["file"], duplicate = _place_in_own_folder(config, key, fields["name"])
    attributes = f"{RAW_FOLDER}/.gitattributes"
    # The sidecar goes last: a capture exists once that does.
    files = {attributes: b"* -text\n", _path_of(key, fields): data, sidecar: _dumped(fields)}
    missing = [path for path in files if not staging.exists(path) or (path == sidecar and fields != recorded)]
    if file and os.path.isfile(file) and _path_of(key, fields) in missing:
        staging.copies[_path_of(key, fields)] = os.path.realpath(file)
    for path in files if missing else ():
        staging.write(path, files[path] if path in missing else staging.stored(path))
    staging.change.message, staging.change.is_repeatable = f"Capture {fields['name']}", True
    return _capture(config, key, fields), duplicate


def show_captures(view: View, archived: bool) -> Captures:
    view.need_no_limits("list captures")
    return view.read(lambda reader: list_captures(view, reader, archived=archived))


def list_captures(view: View, reader: Reader, *, archived: bool) -> Captures:
    """Oldest first."""
    found = _all_captures(reader.config)
    found.captures = [capture for capture in found.captures if archived or capture.state != "archived"]
    for capture in found.captures:
        try:
            if capture.state != "archived":
                capture.owners = _owners(view, reader, capture)
        except (OSError, KbError):
            found.problems.append(f"{capture.file} cannot be read. Add it again, or run `kb raw done`")
    return found


def archive_captures(writer: Writer, names: Collection[str]) -> Captures:
    """All of them or, if one is unknown, none. Each file stays in place, so that pages can cite it."""
    writer.view.need_no_limits("archive captures")
    chosen, outcome = writer.transact(lambda staging: _stage_archiving(staging, names))
    return Captures(captures=chosen, problems=[], commit=outcome.commit)


def _stage_archiving(staging: Staging, names: Collection[str]) -> list[Capture]:
    config, known = staging.config, _all_captures(staging.config).captures
    chosen = list({capture.id: capture for capture in (_named(known, name) for name in names)}.values())
    for capture in chosen:
        if capture.state != "archived":
            if staging.exists(sidecar := f"{RAW_FOLDER}/{capture.id}.json"):
                fields = _read_sidecar(config, f"{capture.id}.json")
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
    return "" if "\0" in text else text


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


def _all_captures(config: Config) -> Captures:
    folder = config.file(RAW_FOLDER)
    found = Captures(captures=[], problems=[])
    for name in filter(_SIDECAR.fullmatch, os.listdir(folder) if os.path.isdir(folder) else ()):
        try:
            found.captures.append(_capture(config, name[:12], _read_sidecar(config, name)))
        except KbError as error:
            found.problems.append(str(error))
    known = {capture.file for capture in found.captures}
    by_id = {capture.id: capture for capture in found.captures}
    for key, file in _own_files(config, known):
        if key not in by_id:
            found.captures.append(by_id.setdefault(key, _capture(config, key, _found_fields(config, file))))
        elif not os.path.lexists(by_id[key].file):  # it was renamed
            by_id[key].file = file
    found.captures.sort(key=lambda capture: (capture.added, capture.id))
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


def _place_in_own_folder(config: Config, key: str, name: str) -> tuple[str, bool]:
    """With whether the same bytes are there already."""
    if file := next((file for own, file in _own_files(config) if own == key), None):
        return os.path.relpath(file, config.pages), True
    path = os.path.join(_own_folder(config), name)
    is_taken = os.path.lexists(config.file(path))
    return os.path.join(_own_folder(config), f"{key}-{name}") if is_taken else path, False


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


def _read_sidecar(config: Config, name: str) -> dict[str, Any]:
    file = real_file(config, f"{RAW_FOLDER}/{name}")
    try:
        fields: dict[str, Any] = dict(orjson.loads(decode(read_whole(file, MIB))))
        if int(str(fields["version"])) > FORMAT_VERSION:
            raise KbError(f"{file} has version {fields['version']}. Upgrade kb")
        texts = [fields[key] for key in ("name", "origin", "added", "state")]
        if not all(isinstance(text, str) for text in texts) or re.search("[/\0]", str(fields["name"])):
            raise ValueError
        int(str(fields["bytes"]))
        if "file" in fields and not isinstance(fields["file"], str):
            raise ValueError
    except (OSError, ValueError, KeyError, TypeError):
        raise KbError(f"{file} is damaged. Delete it, and add the capture again") from None
    return fields


def _dumped(fields: dict[str, Any]) -> bytes:
    return orjson.dumps(fields, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def _capture(config: Config, key: str, fields: dict[str, Any]) -> Capture:
    shown = {name: fields[name] for name in ("name", "origin", "added", "state")}
    file = os.path.normpath(config.file(_path_of(key, fields)))
    return Capture(id=key, file=file, bytes=int(str(fields["bytes"])), owners=[], **shown)
