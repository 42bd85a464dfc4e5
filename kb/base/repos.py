"""A bound repo's recent commits, and how git is asked about it. On the lookup path."""

import os
import time

from kb.base.config import Config
from kb.base.git import run_git

Commits = list[tuple[int, str, str]]  # committer time, id, subject
LOOKUP_SECONDS = 1.0
# rev-list is plumbing, which runs no pager, hook or signature check.
_LIST = ("rev-list", "--format=%ct %H %s", "--encoding=UTF-8", "--ignore-missing")
_TIPS = ("HEAD", "--branches")  # HEAD alone misses worktrees, and --all counts stashes
_FIRST_LOOK = 32
_CAUSES = {"not a git repository": "is not a git repo", "Not a valid object name HEAD": "has no commits"}


class RepoUnknown(Exception):
    """The repo cannot be read. The message is the cause."""


def local_folder(config: Config, repo: str) -> str:
    if "://" in repo or repo.startswith("git@"):
        raise RepoUnknown("is a URL: give the path of a local checkout")
    return config.repo_path(repo)


def bound_commits(config: Config, repo: str, since: int, limit: int, deadline: float) -> Commits | str:
    """A bound repo's commits from `since` on or, where they cannot be known, why."""
    try:
        return commits_since(local_folder(config, repo), since, limit, deadline)
    except RepoUnknown as cause:
        return f"repo {repo} {cause}"


def commits_since(
    folder: str, since: int, limit: int, deadline: float, excluded: tuple[str, ...] = ()
) -> Commits:
    """Up to `limit` commits of any branch, from `since` on. `deadline` is by `time.monotonic`."""
    if not os.path.isdir(folder):
        raise RepoUnknown(_why_no_folder(folder))
    window = (f"--max-age={max(since, 0)}", *_TIPS)
    if _is_top(folder):
        # --max-age stops at the first older commit, and so would miss what a wrong clock put behind it.
        commits = list_commits(folder, _TIPS, _FIRST_LOOK, deadline, excluded)
        if not commits and not excluded:
            raise RepoUnknown("has no commits")
        if len(commits) == _FIRST_LOOK < limit and commits[-1][0] >= since:
            commits = list_commits(folder, window, limit, deadline, excluded)
    else:
        commits = list_commits(folder, window, limit, deadline, excluded)
        if not commits and not repo_git(folder, ("ls-tree", "HEAD"), deadline):
            raise RepoUnknown("is not a git repo, and the repo around it tracks nothing in it")
    return [commit for commit in commits if commit[0] >= since][:limit]


def list_commits(
    folder: str, which: tuple[str, ...], limit: int, deadline: float, excluded: tuple[str, ...] = ()
) -> Commits:
    """Those that touch the folder, but for the `excluded` pathspecs. Newest first."""
    paths = () if _is_top(folder) and not excluded else (".", *excluded)
    return _parse(repo_git(folder, (*_LIST, f"--max-count={limit}", *which, "--", *paths), deadline))


def _why_no_folder(folder: str) -> str:
    try:
        os.stat(folder)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return "does not exist"
    except OSError as error:
        return f"cannot be read: {error.strerror}"
    return "is not a folder"


def _is_top(folder: str) -> bool:
    is_bare = os.path.isfile(folder + "/HEAD") and os.path.isdir(folder + "/objects")
    return is_bare or os.path.lexists(folder + "/.git")


def _parse(listing: bytes) -> Commits:
    commits = []
    for line in listing.decode("utf-8", "replace").split("\n"):
        seconds, _, rest = line.partition(" ")
        id, _, subject = rest.partition(" ")
        if seconds.isascii() and seconds.isdigit() and len(seconds) < 12:
            commits.append((int(seconds), id, subject))
    return sorted(commits, key=lambda commit: -commit[0])


def repo_git(folder: str, arguments: tuple[str, ...], deadline: float, stdin: bytes = b"") -> bytes:
    """Its output. A path may have pathspec magic, so pass none of a user's."""
    bare = ("-c", "safe.bareRepository=all")  # a bound repo may be one
    # A damaged .git must not let git climb to the repo around it.
    ceiling = os.path.dirname(os.path.realpath(folder)) if _is_top(folder) else ""
    variables = {"GIT_CEILING_DIRECTORIES": ceiling, "GIT_LITERAL_PATHSPECS": "0"}
    done = run_git(folder, *bare, *arguments, stdin=stdin, timeout=deadline - time.monotonic(), **variables)
    found_nothing = done.code == 1 and arguments[0] in ("grep", "merge-base")
    if done.code and not found_nothing:
        known = (cause for sign, cause in _CAUSES.items() if sign in done.errors)
        raise RepoUnknown(next(known, f"cannot be read: {done.cause}"))
    return done.data
