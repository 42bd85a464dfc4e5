"""Committing just the files that kb changed, and knowing when a commit would not be safe."""

import os
import time
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import Literal

from kb.base.config import Config
from kb.base.encoding import decode
from kb.base.git import GitResult, run_git
from kb.base.in_a_run import UNCOMMITTED, WRITTEN, tell_run
from kb.base.places import checkout_of
from kb.errors import Refused
from kb.pages.history import TRAILER, wiki_repo
from kb.pages.ignored import ignored_by_git
from kb.results import Record

_BUSY_SECONDS = 3.0
_UNFINISHED = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase or `git am`",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "sequencer": "cherry-pick or revert",
    "BISECT_LOG": "bisect",
}


class Commit(Record):
    state: Literal["committed", "unchanged", "no-git", "ignored", "refused"]
    id: str | None = None
    reason: str | None = None  # why it was refused


def check_git_is_settled(config: Config, paths: Iterable[str]) -> None:
    """Refuses where git's next step, such as `rebase --abort`, could drop a change to these pages."""
    if top := wiki_repo(config):
        folders = {os.path.dirname(os.path.realpath(config.file(path))) for path in paths}
        nested = {checkout_of(folder) or top for folder in folders if folder.startswith(top + "/")}
        for checkout in sorted({top, *nested}):
            if trouble := _unsettled(checkout):
                raise Refused("git", trouble)


def _unsettled(top: str) -> str | None:
    folder = run_git(top, "rev-parse", "--absolute-git-dir")
    if folder.code:
        return f"git cannot use {top}: {folder.cause}"
    for marker, work in _UNFINISHED.items():
        if os.path.exists(os.path.join(folder.text, marker)):
            return f"a {work} is in progress in {top}: finish or abort it first"
    if run_git(top, "symbolic-ref", "--quiet", "HEAD").code:
        return f"HEAD is detached in {top}, so a commit would be on no branch: first run `git switch BRANCH`"
    if run_git(top, "ls-files", "--unmerged").data:
        return f"git has conflicts in {top}: resolve them first"
    return None


def abandoned_lock(config: Config) -> str | None:
    """The lock on git's index, if it stays for longer than a commit would wait."""
    with suppress(Refused):
        if (top := wiki_repo(config)) and not (
            folder := run_git(top, "rev-parse", "--absolute-git-dir")
        ).code:
            lock, deadline = f"{folder.text}/index.lock", time.monotonic() + _BUSY_SECONDS
            while os.path.exists(lock):
                if time.monotonic() > deadline:
                    return lock
                time.sleep(0.1)
    return None


def commit_files(config: Config, files: Collection[str], message: str) -> Commit:
    """One commit of these files as they are now: changed, new or deleted. Other staged work stays staged.

    `files` are absolute, or relative to the pages' folder. Ignored files are left out.
    """
    if not files:
        return Commit(state="unchanged")
    tell_run(WRITTEN, map(config.file, files))
    try:
        if top := wiki_repo(config):
            names = {os.path.relpath(os.path.realpath(config.file(file)), top) for file in files}
            return _commit(top, sorted(names), message)
    except Refused as refusal:
        tell_run(UNCOMMITTED, map(config.file, files))
        return Commit(state="refused", reason=str(refusal))
    return Commit(state="no-git")


def _commit(top: str, names: list[str], message: str) -> Commit:
    inside = [name for name in names if not name.startswith("../")]
    tracked = _listed(top, inside, "ls-files", "--cached")
    new = _listed(top, inside, "ls-files", "--others", "--exclude-standard")
    if not tracked and not new:
        return Commit(state="ignored")
    if trouble := _unsettled(top):
        raise Refused("git", trouble)
    done = _patiently(top, new, "add", "--intent-to-add") if new else None
    if done is None or not done.code:
        text = message.replace("\0", "").encode("utf-8", "replace").decode()[:20_000].strip()
        done = _patiently(top, tracked + new, "commit", "--only", "-m", text, "-m", TRAILER)
    if not done.code:
        return Commit(state="committed", id=run_git(top, "rev-parse", "--short", "HEAD").text)
    if new:
        _patiently(top, new, "rm", "--cached", "--force", "--quiet", "--ignore-unmatch")
    if done.code == 1 and ("nothing " in done.text or "no changes " in done.text):
        return Commit(state="unchanged")
    raise Refused("git", done.cause)


def tracked_files(config: Config, paths: list[str]) -> list[str]:
    return _listed_if_possible(config, paths, "ls-files", "--cached")


def kept_out_of_git(config: Config, paths: list[str], moved: Mapping[str, str] | None = None) -> set[str]:
    """Those that git ignores and does not track, once the `moved` files have moved."""
    ignored = ignored_by_git(config, paths, moved)
    return {*ignored}.difference(tracked_files(config, ignored))


def uncommitted_files(config: Config, paths: list[str]) -> list[str]:
    """Those that differ from their last commit or have none, and that git does not ignore."""
    reals = {os.path.realpath(config.file(path)): path for path in paths}
    rows = _listed_if_possible(config, list(reals), "status", "--porcelain", "--no-renames", "-uall")
    top = rows and wiki_repo(config)
    return [reals[file] for row in rows if (file := f"{top}/{row[3:]}") in reals]


def committed_text(config: Config, path: str) -> str:
    folder, name = os.path.split(os.path.realpath(config.file(path)))
    return decode(run_git(folder, "cat-file", "blob", f"HEAD:./{name}").data)


def _listed_if_possible(config: Config, paths: list[str], *command: str) -> list[str]:
    with suppress(Refused):
        if paths and wiki_repo(config):
            return _listed(config.pages, paths, *command)
    return []


def _listed(folder: str, names: list[str], *command: str) -> list[str]:
    """A failure must not read as "none": the files would pass for ignored."""
    found: set[str] = set()
    for start in range(0, len(names), 200):
        done = run_git(folder, *command, "-z", "--", *names[start : start + 200])
        if done.code:
            raise Refused("git", done.cause)
        found.update(done.text.split("\0"))
    return sorted(found - {""})


def _patiently(top: str, names: list[str], *arguments: str) -> GitResult:
    """An editor or another agent may hold git's lock for a moment."""
    deadline, paths = time.monotonic() + _BUSY_SECONDS, os.fsencode("\0".join(names))
    while True:
        done = run_git(top, *arguments, "--pathspec-from-file=-", "--pathspec-file-nul", stdin=paths)
        if not done.code or ".lock': File exists" not in done.errors or time.monotonic() > deadline:
            return done
        time.sleep(0.1)
