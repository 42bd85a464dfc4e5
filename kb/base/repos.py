"""A bound repo's recent commits, and how git is asked about it. On the lookup path."""

import os
import time

from kb.base.config import Config
from kb.base.git import run_git

Commits = list[tuple[int, str, str]]  # time, id, subject
LOOKUP_SECONDS = 1.0
# rev-list is plumbing, which runs no pager, hook or signature check.
_LIST = ("rev-list", "--format=%ct %H %s", "--encoding=UTF-8", "--ignore-missing")
_TIPS = ("HEAD", "--branches", "--")  # HEAD alone misses worktrees, and --all counts stashes
_FIRST_LOOK = 32
_CAUSES = {"not a git repository": "is not a git repo", "Not a valid object name HEAD": "has no commits"}

Removal = tuple[int, str, str | None]  # the time and id of the commit that took a name away, and the name now


class RepoUnknown(Exception):
    """The repo cannot be read. The message is the cause."""


def bound_commits(config: Config, repo: str, since: int, limit: int, deadline: float) -> Commits | str:
    """A bound repo's commits from `since` on or, where they cannot be known, why."""
    if "://" in repo or repo.startswith("git@"):
        return f"repo {repo} is a URL: give the path of a local checkout"
    try:
        return commits_since(config.repo_path(repo), since, limit, deadline)
    except RepoUnknown as cause:
        return f"repo {repo} {cause}"


def commits_since(folder: str, since: int, limit: int, deadline: float) -> Commits:
    """The committer time, id and subject of up to `limit` commits from `since` on, newest first.

    `deadline` is on the clock of `time.monotonic`.
    """
    if not os.path.isdir(folder):
        raise RepoUnknown(_why_no_folder(folder))
    window = (f"--max-age={max(since, 0)}", f"--max-count={limit}")
    if os.path.lexists(folder + "/.git") or _is_bare(folder):
        # A damaged .git must not let git climb to the repo around it.
        ceiling = os.path.dirname(os.path.realpath(folder))
        # --max-age stops at the first older commit, and so would miss what a wrong clock put behind it.
        commits = _parse(repo_git(folder, (*_LIST, f"--max-count={_FIRST_LOOK}", *_TIPS), deadline, ceiling))
        if not commits:
            raise RepoUnknown("has no commits")
        if len(commits) == _FIRST_LOOK < limit and commits[-1][0] >= since:
            commits = _parse(repo_git(folder, (*_LIST, *window, *_TIPS), deadline, ceiling))
    else:
        commits = _parse(repo_git(folder, (*_LIST, *window, *_TIPS, "."), deadline))
        if not commits and not repo_git(folder, ("ls-tree", "HEAD"), deadline):
            raise RepoUnknown("is not a git repo, and the repo around it tracks nothing in it")
    return [commit for commit in commits if commit[0] >= since][:limit]


def _why_no_folder(folder: str) -> str:
    try:
        os.stat(folder)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return "does not exist"
    except OSError as error:
        return f"cannot be read: {error.strerror}"
    return "is not a folder"


def _is_bare(folder: str) -> bool:
    return os.path.isfile(folder + "/HEAD") and os.path.isdir(folder + "/objects")


def _parse(listing: bytes) -> Commits:
    commits = []
    for line in listing.decode("utf-8", "replace").split("\n"):
        seconds, _, rest = line.partition(" ")
        id, _, subject = rest.partition(" ")
        if seconds.isascii() and seconds.isdigit() and len(seconds) < 12:
            commits.append((int(seconds), id, subject))
    return sorted(commits, key=lambda commit: -commit[0])


def repo_git(
    folder: str, arguments: tuple[str, ...], deadline: float, ceiling: str = "", stdin: bytes = b""
) -> bytes:
    """Its output. A path may have pathspec magic, so pass none of a user's."""
    bare = ("-c", "safe.bareRepository=all")  # a bound repo may be one
    variables = {"GIT_CEILING_DIRECTORIES": ceiling, "GIT_LITERAL_PATHSPECS": "0"}
    done = run_git(folder, *bare, *arguments, stdin=stdin, timeout=deadline - time.monotonic(), **variables)
    if done.code and (done.code, arguments[0], done.errors) != (1, "grep", ""):  # which only found nothing
        known = (cause for sign, cause in _CAUSES.items() if sign in done.errors)
        raise RepoUnknown(next(known, f"cannot be read: {done.cause}"))
    return done.data
