"""Leases: who is at work on which page, and until when. Reading them is on the lookup path."""

import os
import time

from kb.base.clock import local_time
from kb.base.config import Config
from kb.base.data_folder import LEASES, inbox_dir, lease_files, make_inbox
from kb.base.encoding import decode
from kb.base.files import MIB, read_whole, write_atomic
from kb.base.phrases import lease_terms
from kb.base.places import SESSION_VARIABLES
from kb.base.quick_json import from_json, json_bytes
from kb.errors import FailsAs, KbError, NoAnswer
from kb.index.reader import Reader
from kb.light_typing import Any, Callable
from kb.notes.filing import Filing, filed_under, sees_notes
from kb.results import Lease
from kb.search.find import find_page

FORMAT_VERSION = 1
MAX_SECONDS = 7 * 86400
_USUAL_SECONDS = 1800
_KINDS = {"page": str, "path": str, "names": list, "holder": str, "since": int, "until": int}
Stored = dict[str, Any]


class LeaseHeld(NoAnswer):
    def __init__(self, lease: Lease) -> None:
        self.lease = lease
        super().__init__(
            f"{lease.path} is {lease_terms(lease)}. Work on something else, or wait. "
            "If that is you, give the name with --as"
        )

    def details(self) -> dict[str, object]:
        return {**self.lease.to_dict()}


def _read(config: Config) -> list[Stored]:
    """Those that have not run out. One that cannot be read binds nobody."""
    found = []
    for file in lease_files(config):
        try:
            document = from_json(decode(read_whole(file, MIB)))
            if document["version"] > FORMAT_VERSION:
                raise KbError(f"{file} needs a newer kb. Upgrade kb, or delete that file")
            sound = [
                each for each in document["leases"] if all(type(each[k]) is t for k, t in _KINDS.items())
            ]
        except (OSError, ValueError, KeyError, TypeError):
            continue
        found += [each for each in sound if 0 < each["until"] - time.time() <= 2 * MAX_SECONDS]
    return found


def _as_lease(stored: Stored, path: str) -> Lease:
    times = {key: local_time(stored[key]) for key in ("since", "until")}
    return Lease(path=path, name=stored["page"], holder=stored["holder"], **times)


def _by_page(reader: Reader, leases: list[Stored]) -> dict[str, Stored]:
    """A lease follows its page as a note does. After a merge, that of the page which remains holds."""
    filing = Filing(reader)  # a lease tells nothing of its page, so it need not stay as hidden
    placed = [(path, each) for each in leases if (path := filing.path_of(each | {"hidden_from": []}))]
    return dict(sorted(placed, key=lambda pair: (pair[0], pair[0] == pair[1]["path"])))


def list_leases(reader: Reader) -> list[Lease]:
    """Those on pages that the caller sees, by path."""
    leases = _by_page(reader, _read(reader.config)) if sees_notes(reader) else {}
    return [_as_lease(stored, path) for path, stored in leases.items() if reader.address_of(path)]


def _anothers(reader: Reader, stored: Stored, path: str) -> Lease:
    """A public caller learns that the page is taken, but not by whom."""
    unnamed = {} if sees_notes(reader) else {"holder": "someone else", "page": path}
    return _as_lease(stored | unnamed, path)


def take_lease(reader: Reader, name: str, holder: str | None, duration: str | None) -> Lease:
    """With no `duration`, renewing never shortens it."""
    from kb.base.settings import duration_seconds

    seconds = None if duration is None else duration_seconds(duration)
    if seconds and seconds > MAX_SECONDS:
        raise KbError("a lease lasts 7 days at most. Take it again to renew it")
    page, holder = find_page(reader, name)[0].page, _holder_name(holder)
    new = {"page": name, **filed_under(reader, page), "holder": holder}

    def renewed(held: Stored | None) -> Stored:
        now = time.time()
        until = max(int(now + (seconds or _USUAL_SECONDS)) + 1, held["until"] if held and not seconds else 0)
        return new | {"since": held["since"] if held else int(now), "until": until}

    return _as_lease(_change(reader, page.path, holder, renewed)[1] or {}, page.path)


def release_lease(reader: Reader, name: str, holder: str | None, force: bool) -> Lease | None:
    """The lease that ended, if there was one. With `force`, whoever has it."""
    path = find_page(reader, name)[0].page.path
    held = _change(reader, path, None if force else _holder_name(holder), lambda held: None)[0]
    return (_anothers(reader, held, path) if force else _as_lease(held, path)) if held else None


def _change(
    reader: Reader, path: str, holder: str | None, change: Callable[[Stored | None], Stored | None]
) -> tuple[Stored | None, Stored | None]:
    """The page's lease before and after."""
    from kb.base.in_a_run import check_may_edit
    from kb.base.lock import Lock

    check_may_edit()
    config, inbox = reader.config, inbox_dir(reader.config)
    with FailsAs(f"cannot write {inbox}", "In a sandbox, allow that folder, as `kb setup --apply` does"):
        make_inbox(config)
        with Lock(inbox, 15, f"a stopped kb process holds the lock on {inbox}. Resume or end it"):
            leases = _read(config)  # some may be on pages that only another worktree has
            held = _by_page(reader, leases).get(path)
            if held and holder not in (None, held["holder"]):
                raise LeaseHeld(_anothers(reader, held, path))
            new = change(held)
            kept = [each for each in [*leases, new] if each and each is not held]
            if kept:
                write_atomic(f"{inbox}/{LEASES}", json_bytes({"version": FORMAT_VERSION, "leases": kept}))
            for file in lease_files(config)[bool(kept) :]:
                os.unlink(file)
    return held, new


def others_leases(reader: Reader) -> dict[str, Lease]:
    """By path. They bind a public caller too."""
    leases = _by_page(reader, _read(reader.config)).items()
    own = _holder_name(None) if leases else None
    return {path: _anothers(reader, each, path) for path, each in leases if each["holder"] != own}


def _holder_name(given: str | None) -> str:
    """Agents on one machine share its user's name, so their sessions have to tell them apart."""
    from kb.notes.authors import author_name

    sessions = [session[-8:] for name in SESSION_VARIABLES if (session := os.environ.get(name))]
    is_named = given or os.environ.get("KB_AUTHOR")
    return author_name(given if is_named else "/".join([author_name(None), *sessions]))
