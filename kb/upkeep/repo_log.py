"""A bound repo's recent commits. On the lookup path, so git is started without `subprocess`."""

from __future__ import annotations

import os
import select
import time

# A bound repo's own config must not get to run a command. rev-list is plumbing, which runs no pager,
# hook or signature check; an empty GIT_ALLOW_PROTOCOL stops a partial clone from fetching.
_SAFE_OPTIONS = ("--no-pager", "-c", "core.fsmonitor=false", "-c", "log.showSignature=false")
_SAFE_VARIABLES = {
    b"GIT_ALLOW_PROTOCOL": b"",
    b"GIT_NO_LAZY_FETCH": b"1",
    b"GIT_OPTIONAL_LOCKS": b"0",
    b"GIT_TERMINAL_PROMPT": b"0",
    b"GIT_FLUSH": b"0",
    b"LC_ALL": b"C",
}
_KEPT_VARIABLES = (b"GIT_CONFIG_GLOBAL", b"GIT_CONFIG_SYSTEM", b"GIT_CONFIG_NOSYSTEM", b"GIT_EXEC_PATH")
_LIST = ("rev-list", "--format=%ct %H %s", "--encoding=UTF-8", "--ignore-missing")
_TIPS = ("HEAD", "--branches", "--")  # HEAD alone misses worktrees, and --all counts stashes
_FIRST_LOOK = 32


class RepoUnknown(Exception):
    """The repo cannot be read. The message is the cause."""


def commits_since(folder: str, since: int, limit: int, deadline: float) -> list[tuple[int, str, str]]:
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
        commits = _parse(_git(folder, (*_LIST, f"--max-count={_FIRST_LOOK}", *_TIPS), deadline, ceiling))
        if not commits:
            raise RepoUnknown("has no commits")
        if len(commits) == _FIRST_LOOK < limit and commits[-1][0] >= since:
            commits = _parse(_git(folder, (*_LIST, *window, *_TIPS), deadline, ceiling))
    else:
        commits = _parse(_git(folder, (*_LIST, *window, *_TIPS, "."), deadline))
        if not commits and not _git(folder, ("ls-tree", "HEAD"), deadline):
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


def _parse(listing: bytes) -> list[tuple[int, str, str]]:
    commits = []
    for line in listing.decode("utf-8", "replace").split("\n"):
        seconds, _, rest = line.partition(" ")
        id, _, subject = rest.partition(" ")
        if seconds.isascii() and seconds.isdigit() and len(seconds) < 12:
            commits.append((int(seconds), id, subject))
    return sorted(commits, key=lambda commit: -commit[0])


def _git(folder: str, arguments: tuple[str, ...], deadline: float, ceiling: str = "") -> bytes:
    # An inherited GIT_DIR, as in a hook, would override -C.
    environment = {k: v for k, v in os.environb.items() if k[:4] != b"GIT_" or k in _KEPT_VARIABLES}
    environment.update(_SAFE_VARIABLES)
    environment[b"GIT_CEILING_DIRECTORIES"] = os.fsencode(ceiling)
    (output, output_end), (errors, errors_end) = os.pipe(), os.pipe()
    try:
        try:
            process = os.posix_spawnp(
                "git",
                ["git", *_SAFE_OPTIONS, "-C", folder, *arguments],
                environment,
                file_actions=[
                    (os.POSIX_SPAWN_DUP2, output_end, 1),
                    (os.POSIX_SPAWN_DUP2, errors_end, 2),
                    (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
                ],
            )
        except OSError as error:
            raise RepoUnknown(f"cannot be checked, since git cannot be run: {error.strerror}") from None
        finally:
            os.close(output_end)
            os.close(errors_end)
        try:
            received = _read_all([output, errors], deadline)
        except BaseException:
            os.kill(process, 9)  # by number: importing `signal` brings in `enum`
            raise
        finally:
            status = os.waitpid(process, 0)[1]
    finally:
        os.close(output)
        os.close(errors)
    if status:
        raise RepoUnknown(_cause(received[errors].decode("utf-8", "replace")))
    return bytes(received[output])


def _read_all(pipes: list[int], deadline: float) -> dict[int, bytearray]:
    received = {pipe: bytearray() for pipe in pipes}
    waiting, still_open = select.poll(), len(pipes)
    for pipe in pipes:
        waiting.register(pipe, select.POLLIN)
    while still_open:
        left = deadline - time.monotonic()
        if left <= 0 or not (ready := waiting.poll(left * 1000)):
            raise RepoUnknown("took git too long to read")
        for pipe, _ in ready:
            if chunk := os.read(pipe, 65536):
                received[pipe] += chunk
            else:
                waiting.unregister(pipe)
                still_open -= 1
    return received


def _cause(errors: str) -> str:
    if "not a git repository" in errors:
        return "is not a git repo"
    if "dubious ownership" in errors:
        return "belongs to another user: add it to git's safe.directory"
    if "Not a valid object name HEAD" in errors:
        return "has no commits"
    first = errors.strip().partition("\n")[0].removeprefix("fatal: ").removeprefix("error: ")
    return f"cannot be read: {first[:200] or 'git failed'}"
