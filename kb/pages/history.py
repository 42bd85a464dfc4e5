"""`kb log`: the commits that changed the wiki or one page."""

import os
import shlex
from collections.abc import Callable
from contextlib import suppress

from kb.base.config import Config
from kb.base.git import run_git
from kb.base.places import checkout_of, is_under
from kb.errors import KbError, Refused
from kb.pages.dates import moment_of
from kb.results import Page, Record

TRAILER = "Made-with: kb"  # in each commit that kb makes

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
    pages: list[str] | None = None  # with `since`: all that changed, committed or not


def wiki_repo(config: Config) -> str | None:
    """The top of the checkout that keeps the wiki. A repo that merely lies around it does not count.

    Raises Refused where there is a checkout, but git cannot say.
    """
    nearest = checkout_of(config.pages)
    if nearest is None:
        return None
    found = run_git(config.pages, "rev-parse", "--show-toplevel")
    top = nearest if found.code else os.path.realpath(found.text)
    is_own = is_under(top, config.root)
    if found.code and (is_own or "not a git repository" not in found.errors):
        raise Refused("git", f"git cannot use {top}: {found.cause}")
    return top if is_own or run_git(config.root, "ls-files", "--", ".").data else None


def history_of(
    config: Config, page: Page | None, all_pages: Callable[[], list[Page]], limit: int, since: str | None
) -> History:
    """Of one page, or of the wiki. With `since`, it also lists the pages that changed."""
    moment = 0 if since is None else moment_of(since)
    history = read_history(config, page.path if page else None, limit, moment)
    if since is not None:
        history.pages = [each.path for each in changed_since(config, [page] if page else all_pages(), moment)]
    return history


def read_history(
    config: Config, path: str | None, limit: int, since: int = 0, committer: str = ""
) -> History:
    """Newest first. A page's history goes on through its moves."""
    if not 1 <= limit <= MAX_CHANGES:
        raise KbError(f"-n must be from 1 to {MAX_CHANGES}")
    top = wiki_repo(config)
    target = os.path.realpath(config.file(path or ""))
    if top is None or not is_under(target, top):
        return History(path=path, repo=None, changes=[], truncated=False)
    options = ["-z", f"-n{limit + 1}", "--format=%h%n%cs%n%an%n%s%n%b", "--follow" if path else "--no-merges"]
    if since:
        options.append(f"--max-age={since}")
    if committer:
        options += ["--fixed-strings", f"--committer={committer}"]
    changes = []
    for record in _read(top, "log", *options, "--", target):
        commit, day, author, subject, message = record.split("\n", 4)
        undo = f"git -C {shlex.quote(top)} revert --no-edit {commit}"
        by_kb = TRAILER in message.split("\n")
        changes.append(Change(id=commit, date=day, author=author, subject=subject, by_kb=by_kb, undo=undo))
    return History(path=path, repo=top, changes=changes[:limit], truncated=len(changes) > limit)


def changed_since(config: Config, pages: list[Page], since: int) -> list[Page]:
    """By their commits. Where git does not hold a page as it is now, by its file's time too."""
    committed: set[str] = set()
    clean: set[str] = set()
    if wiki_repo(config):
        names = ("-z", "--name-only", "--relative", "--no-renames")
        committed = set(_read(config.pages, "log", *names, "--format=", f"--max-age={since}", "--", "."))
        clean = set(_read(config.pages, "ls-tree", "-r", "-z", "--name-only", "HEAD"))
        clean -= set(_read(config.pages, "diff", *names, "--no-ext-diff", "HEAD", "--", "."))

    def is_saved_since(page: Page) -> bool:
        with suppress(OSError):
            return os.stat(config.file(page.path)).st_mtime >= since
        return False

    return [
        page for page in pages if page.real in committed or (page.real not in clean and is_saved_since(page))
    ]


def _read(folder: str, *arguments: str) -> list[str]:
    """Nothing, in a repo with no commit yet."""
    done = run_git(folder, *arguments)
    if done.code and not run_git(folder, "rev-parse", "--verify", "HEAD").code:
        raise KbError(f"git cannot read the history: {done.cause}. Check the repo at {folder}")
    return list(filter(None, done.text.split("\0")))
