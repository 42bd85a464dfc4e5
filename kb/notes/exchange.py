"""Notes as they travel between machines, and the one rule by which two copies of a note become one.

A note's words never change. Of its page and state, the copy with the higher `precedence` wins. That needs
no clocks, and gives the same result in any order. Two that are filed alike add up their `hidden_from`.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from kb.base.config import Config, main_checkout_wiki
from kb.base.credentials import credential_in
from kb.base.data_folder import inbox_dir, make_inbox
from kb.base.encoding import decode, well_formed
from kb.base.files import MIB, make_private_dir
from kb.base.in_a_run import check_may_edit
from kb.base.phrases import clip
from kb.errors import FailsAs, KbError
from kb.index.cache import IndexCache
from kb.index.reader import Reader
from kb.notes.audiences import GIT
from kb.notes.filing import NAMES_KEPT
from kb.notes.following import pin_notes
from kb.notes.inbox import Queue, inbox_lock, read_notes
from kb.notes.stored import (
    MAX_FIELD_BYTES,
    MAX_NOTE_BYTES,
    StoredNote,
    check_fields,
    correction_in,
    file_name,
    hidden_from_either,
    state_dir,
    version_for,
)
from kb.results import Record
from kb.search.view import View

EXCHANGE_VERSION = 1
MAX_TOTAL_BYTES = 128 * MIB
_STATES = ("pending", "dropped", "done")  # where two machines disagree, the later of these holds
_FILING = ("page", "path", "names", "private", "hidden_from", "revision")
_WORDS = ("text", "replaces", "source", "page", "author")
_SENT = ("text", "source", "kind", "created", "time_ns", "author", *_FILING)

Portable = dict[str, Any]


class Exchange(Record):
    sent: int  # this and the next count notes that were new, or whose state or page was
    received: int
    held: list[str]  # the ids of pending notes that stayed, since they hold a credential
    problems: list[str]  # with notes that were left out, here or there
    remote: str | None = None
    branch: str | None = None
    ignored: Sequence[str] = ()  # the ids of pending notes that stayed, since git ignores their page


class NoteExport(Record):
    version: int
    wiki: str  # its name, if it has one
    notes: list[Portable]
    held: list[str]
    problems: list[str]


def portable(note: StoredNote) -> Portable:
    """Without this machine's paths."""
    fields = {"private": False} | note.fields
    ids = {"version": version_for(fields), "id": fields.get("first_id") or note.id}
    return ids | {key: fields[key] for key in _SENT} | correction_in(fields) | {"state": note.state}


def key_of(note: Portable) -> str:
    """The same on every machine. Other words make another note, so no one can rewrite one."""
    words = [note[key] for key in ("text", "kind", "created", "time_ns")]
    fixed = json.dumps([*words, *correction_in(note).values()])
    return f"{note['id']}-{hashlib.sha256(fixed.encode()).hexdigest()[:16]}"


def precedence(note: Portable) -> tuple[int, int, str, str]:
    return note["revision"], _STATES.index(note["state"]), note["page"], note["source"] or ""


def _merged(own: Portable, other: Portable) -> Portable:
    """What `own` becomes on meeting the other copy."""
    first, second = (other, own) if precedence(other) > precedence(own) else (own, other)
    merged = own | {"state": first["state"], "source": first["source"] or second["source"]}
    if (own["revision"], own["page"]) == (other["revision"], other["page"]):
        merged["hidden_from"] = hidden_from_either(own, other)
    else:
        merged |= {name: first[name] for name in _FILING}
    return merged | {"version": version_for(merged)}


def checked(given: Any) -> Portable:
    """A note from elsewhere, with only the known fields. Raises ValueError with what is wrong."""
    fields = check_fields(dict(given) if isinstance(given, dict) else given)
    texts = [fields[key] or "" for key in ("page", "path", "source", "author", "replaces_at")]
    texts += [*fields["names"], "".join(fields["hidden_from"] or ())]
    sound = {
        "id": fields["id"].isascii()
        and 4 <= len(fields["id"]) <= 32
        and fields["id"].lower() == fields["id"],
        "state": fields.get("state") in _STATES,
        "private": isinstance(fields.setdefault("private", False), bool),
        "text": fields["text"].strip() and well_formed(fields["text"]) == fields["text"],
        "names": len(fields["names"]) <= NAMES_KEPT,
        "time_ns": 0 <= fields["time_ns"] < 2**63,
        "revision": 0 <= fields["revision"] < 2**31,
        "created": len(fields["created"]) < 40 and _is_a_moment(fields["created"]),
    }
    if wrong := [key for key, is_sound in sound.items() if not is_sound]:
        raise ValueError(f"its `{wrong[0]}` is missing or wrong")
    longest_field = max(len(well_formed(text).encode()) for text in texts)
    longest_text = max(len(well_formed(fields[key] or "").encode()) for key in ("text", "replaces"))
    if longest_text > MAX_NOTE_BYTES or longest_field > MAX_FIELD_BYTES:
        raise ValueError("it is over the limits of a note")
    return {key: fields[key] for key in ("version", "id", *_SENT, "state")} | correction_in(fields)


def _is_a_moment(text: str) -> bool:
    try:
        return datetime.fromisoformat(text).date().isoformat() == text[:10]
    except ValueError:
        return False


def outgoing(config: Config, theirs: dict[str, Portable], force: bool, report: Exchange) -> list[Portable]:
    """The notes that the other side lacks, or has in an earlier state. The rest go into `report`.

    Only with a `report.remote` do they go into git, where nothing of a page that git ignores belongs.
    """
    for wiki in filter(None, (config, main_checkout_wiki(config))):
        View(IndexCache(wiki)).read(pin_notes, walk=True)
    stored, damaged = read_notes(config, archived=True)
    report.problems += [f"{each.file} was left out: {each.reason}" for each in damaged]
    leaving = []
    for own in sorted(stored.values(), key=lambda note: note.order):
        try:
            note = checked(portable(own))
        except ValueError as error:
            report.problems.append(f"note {own.id} was left out: {error}")
            continue
        other = theirs.get(key_of(note), {})
        hides_more = other and _merged(other, note)["hidden_from"] != other["hidden_from"]
        if other and precedence(other) >= precedence(note) and not hides_more:
            continue
        if report.remote and GIT in (note["hidden_from"] or ()) and not (other or force):
            report.ignored = [*report.ignored, own.id] if own.state == "pending" else report.ignored
            continue
        unsent = [note.get(key) for key in _WORDS if note.get(key) != other.get(key)]
        if force or not credential_in(*unsent):
            leaving.append(note)
        elif own.state == "pending":
            report.held.append(own.id)
    return leaving


def take_in(config: Config, notes: Iterable[Portable], origin: str) -> int:
    """How many changed the inbox. Stopped anywhere, it leaves each note as it was, or on its way."""
    inbox, count, has_handover = inbox_dir(config), 0, False
    with FailsAs(f"cannot write {inbox}", "Check it and the free space"), inbox_lock(make_inbox(config)):
        by_id = read_notes(config, archived=True)[0]
        by_key = {key_of(portable(own)): own for own in by_id.values()}
        for note in notes:
            folder, own = state_dir(inbox, note["state"]), by_key.get(key := key_of(note))
            if own is None:
                fields = {name: note[name] for name in note if name != "state"}
                fields |= {"origin": origin, "cwd": None, "wiki": config.root}
                while fields["id"] in by_id:
                    fields |= {"id": os.urandom(4).hex(), "first_id": note["id"]}
                own = StoredNote(os.path.join(folder, file_name(fields)), fields, note["state"])
                make_private_dir(folder)
                own.save()
                by_key[key] = by_id[own.id] = own
            elif (merged := _merged(portable(own), note)) != portable(own):
                # First, or the old state would pass for one of the new revision.
                own.move(state_dir(inbox, merged["state"]))
                own.state = merged["state"]
                own.save(**{name: merged[name] for name in (*_FILING, "source")})
            else:
                continue
            count, has_handover = count + 1, has_handover or own.is_handover
        if has_handover:
            View(IndexCache(config)).read(_archive_replaced_handovers)
    return count


def _archive_replaced_handovers(reader: Reader) -> None:
    """But for one that a person has brought back."""
    queue = Queue(reader, archived=True)
    for stored in queue.replaced_handovers(queue.stored.values()):
        if not stored.fields["revision"]:
            queue.change(stored, "done")


def export_notes(view: View, force: bool) -> NoteExport:
    view.need_no_limits("export notes")
    config, report = view.cache.config, Exchange(sent=0, received=0, held=[], problems=[])
    notes = outgoing(config, {}, force, report)
    name = config.settings["name"].strip()
    return NoteExport(
        version=EXCHANGE_VERSION, wiki=name, notes=notes, held=report.held, problems=report.problems
    )


def import_notes(view: View, data: bytes, origin: str, force: bool) -> Exchange:
    view.need_no_limits("import notes")
    check_may_edit()  # an import can archive notes
    config, export = view.cache.config, loaded(data)
    if not (isinstance(export, dict) and isinstance(export.get("notes"), list)):
        raise KbError(f"{origin} is no export of notes, or is cut short. Make one with `kb inbox export`")
    check_version(export, origin)
    own, theirs = config.settings["name"].strip(), export.get("wiki")
    if own and theirs and own != theirs and not force:
        raise KbError(f"these notes are for the wiki {clip(str(theirs), 80)!r}, not {own!r}. Or add --force")
    notes, problems = [], []
    for number, given in enumerate(export["notes"], 1):
        try:
            notes.append(checked(given))
        except ValueError as error:
            problems.append(f"note {number} of {origin} was left out: {error}")
    return Exchange(sent=0, received=take_in(config, notes, origin), held=[], problems=problems)


def loaded(data: bytes) -> Any:
    """None for what is not JSON."""
    try:
        return json.loads(decode(data))
    except (ValueError, RecursionError):
        return None


def check_version(header: dict[str, Any], where: str) -> None:
    if header.get("version") != EXCHANGE_VERSION:
        raise KbError(f"the notes in {where} are not of version {EXCHANGE_VERSION}. Upgrade kb")
