"""Exchanging notes through a git remote that the user, and never the wiki, has named."""

import os
import random
import re
import time
from collections.abc import Sequence

from kb.base.config import Config, user_settings
from kb.base.data_folder import data_dir
from kb.base.files import MIB
from kb.base.in_a_run import check_not_in_a_run
from kb.base.name_holder import named_dir, why_apart
from kb.base.phrases import capped, clip, counted
from kb.base.places import path_key, real_folder, user_settings_file
from kb.base.scratch import scratch_folder
from kb.errors import FailsAs, KbError
from kb.notes import exchange
from kb.notes.branch import RemoteBranch, without_password
from kb.notes.exchange import Exchange, NoteExport, Portable
from kb.notes.stored import dumped
from kb.search.view import View

REMOTE_VARIABLE = "KB_SYNC_REMOTE"
_BRANCH, _MARKER = "kb-notes", "kb-notes.json"
_MAX_FILE_BYTES = MIB
_SYNC_SECONDS, _ON_NOTE_SECONDS = 180.0, 20.0
_PROBLEMS_SHOWN = 10
_TRIES_ON_ONE_TIP = 3  # another's push may hold the branch's lock for a moment


def named_remote(config: Config) -> str | None:
    """By the variable, else by the user's own settings."""
    if remote := os.environ.get(REMOTE_VARIABLE, "").strip():
        return remote
    settings = user_settings()
    default = settings["default_wiki"] and real_folder(settings["default_wiki"])
    # Wikis of one name share a branch, as do those without any, so only one of them may use it unasked.
    named = named_dir(config)
    may_use_it = named == data_dir(config) if named else default in ("", config.root)
    return (settings["sync.remote"].strip() or None) if may_use_it else None


def sync_notes(view: View, remote: str | None, force: bool) -> Exchange:
    check_not_in_a_run("sync notes")
    view.need_no_limits("sync notes")
    return sync_with(view.cache.config, remote, force)


def sync_with(config: Config, remote: str | None, force: bool, seconds: float = _SYNC_SECONDS) -> Exchange:
    url, name = _url(config, remote), config.settings["name"].strip()
    branch_name = f"{_BRANCH}-{path_key(name)}" if name else _BRANCH
    shown, deadline = without_password(url), time.monotonic() + seconds
    received, refused_tips = 0, []
    with FailsAs("cannot sync the notes", "Check TMPDIR"), scratch_folder("sync") as folder:
        branch = RemoteBranch(folder, url, branch_name, deadline)
        while True:
            report = Exchange(sent=0, received=0, held=[], problems=[], remote=shown, branch=branch_name)
            theirs = _fetch_notes(branch, f"{branch_name} of {shown}", report.problems)
            received += exchange.take_in(config, theirs.values(), shown)
            leaving = exchange.outgoing(config, theirs, force, report)
            report.sent, report.received = len(leaving), received
            if not leaving:
                return report
            files = {_path(note): dumped(note) for note in leaving}
            files[_MARKER] = dumped({"version": exchange.EXCHANGE_VERSION})
            if not (pushed := branch.push(files, f"Sync {counted(len(leaving), 'note')}")).code:
                return report
            refused_tips.append(branch.tip)
            if refused_tips.count(branch.tip) == _TRIES_ON_ONE_TIP:
                raise branch.failure("push to", pushed)
            time.sleep(random.uniform(0.02, 0.1) * min(len(refused_tips), 10))


def send_new_note(config: Config, id: str) -> list[str]:
    """Returns warnings, since no failure here undoes the note."""
    try:
        report = sync_with(config, None, False, _ON_NOTE_SECONDS)
    except KbError as error:
        return [f"the note is queued, but not sent: {error}"]
    return _held_warnings([id] if id in report.held else [], [id] if id in report.ignored else [])


def left_out(result: Exchange | NoteExport) -> list[str]:
    """As warnings."""
    ignored = result.ignored if isinstance(result, Exchange) else ()
    return [*capped(result.problems, _PROBLEMS_SHOWN), *_held_warnings(result.held, ignored)]


def _held_warnings(with_keys: Sequence[str], ignored: Sequence[str]) -> list[str]:
    warnings = {
        "held back, since they seem to hold a credential: {}. "
        "Drop them with `kb inbox drop`, or add --force to `kb inbox sync` or `export`": with_keys,
        "held back, since git ignores their pages: {}. "
        "Harvest them on this machine, or add --force to `kb inbox sync`": ignored,
    }
    return [warning.format(" ".join(ids)) for warning, ids in warnings.items() if ids]


def _url(config: Config, given: str | None) -> str:
    remote = (named_remote(config) or "") if given is None else given.strip()
    if not remote:
        is_unnamed = given is None and user_settings()["sync.remote"]
        raise KbError(
            why_apart(config)
            or "only the default wiki syncs without a name. Give this one a `name` in its kb.toml"
            if is_unnamed
            else f"no remote is named. Pass --remote URL, set {REMOTE_VARIABLE}, "
            f"or add `remote` under [sync] in {user_settings_file()}"
        )
    if "\0" in remote or remote[0] == "-":
        raise KbError(f"the remote {remote!r} is neither a URL nor a path. Correct it")
    if re.match(r"[^/]+:", remote):
        return remote
    if given is None and not remote.startswith(("/", "~")):  # it would depend on the working directory
        raise KbError(f"the remote {remote!r} is neither a URL nor a whole path. Correct it")
    return real_folder(remote, config.cwd)


def _fetch_notes(branch: RemoteBranch, where: str, problems: list[str]) -> dict[str, Portable]:
    files = branch.fetch()
    if branch.tip is None:
        return {}
    readable = {path: blob for path, (blob, size) in files.items() if size <= _MAX_FILE_BYTES}
    if _MARKER not in readable:
        raise KbError(f"the branch {where} holds something other than notes. Name another remote")
    if sum(files[path][1] for path in readable) > exchange.MAX_TOTAL_BYTES:
        raise KbError(f"the branch {where} is over 128 MiB. Delete it, and sync again")
    contents = dict(zip(readable, branch.read(list(readable.values())), strict=True))
    marker = exchange.loaded(contents[_MARKER])
    exchange.check_version(marker if isinstance(marker, dict) else {}, where)
    notes = {}
    for path in (path for path in files if path.startswith("notes/")):
        try:
            if path not in contents:
                raise ValueError("it is over the limits of a note")
            if _path(note := exchange.checked(exchange.loaded(contents[path]))) != path:
                raise ValueError("its words were changed")
            notes[exchange.key_of(note)] = note
        except ValueError as error:
            problems.append(f"{clip(path, 100)} on the remote was left out: {error}")
    return notes


def _path(note: Portable) -> str:
    return f"notes/{note['id'][:2]}/{exchange.key_of(note)}.json"  # small trees keep each commit small
