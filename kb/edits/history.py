"""`kb log`: the commits that changed the wiki or one page."""

import os
import shlex

from kb.config import Config
from kb.edits.commit import TRAILER, wiki_repo
from kb.errors import KbError
from kb.records import Record
from kb.system.git import run_git

MAX_CHANGES = 1000


class Change(Record):
    id: str
    date: str
    author: str
    subject: str
    by_kb: bool
    undo: str  # a shell command


class History(Record):
    path: str | None
    repo: str | None  # null outside git
    changes: list[Change]
    truncated: bool


def read_history(config: Config, path: str | None, limit: int) -> History:
    """Newest first. A page's history goes on through its moves."""
    if not 1 <= limit <= MAX_CHANGES:
        raise KbError(f"-n must be from 1 to {MAX_CHANGES}")
    top = wiki_repo(config)
    target = os.path.realpath(config.file(path or ""))
    if top is None or not (target + "/").startswith(top + "/"):
        return History(path=path, repo=None, changes=[], truncated=False)
    options = ["-z", f"-n{limit + 1}", "--format=%h%n%cs%n%an%n%s%n%b", "--follow" if path else "--no-merges"]
    done = run_git(top, "log", *options, "--", target)
    if done.code and not run_git(top, "rev-parse", "--verify", "HEAD").code:
        raise KbError(f"git cannot read the history: {done.cause}. Check the repo at {top}")
    changes = []
    for record in filter(None, done.text.split("\0")):
        commit, day, author, subject, message = record.split("\n", 4)
        undo = f"git -C {shlex.quote(top)} revert --no-edit {commit}"
        by_kb = TRAILER in message.split("\n")
        changes.append(Change(id=commit, date=day, author=author, subject=subject, by_kb=by_kb, undo=undo))
    return History(path=path, repo=top, changes=changes[:limit], truncated=len(changes) > limit)
