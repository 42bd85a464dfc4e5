"""Running git safely, and committing just the files that kb changed."""

import os
import subprocess
import time
from collections.abc import Iterable

from kb.config import Config
from kb.records import Record

# What `git rev-parse --local-env-vars` lists. Inherited from a hook, they would override -C.
_LOCAL_VARIABLES = """
    GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_CONFIG GIT_CONFIG_PARAMETERS GIT_CONFIG_COUNT GIT_OBJECT_DIRECTORY
    GIT_DIR GIT_WORK_TREE GIT_IMPLICIT_WORK_TREE GIT_GRAFT_FILE GIT_INDEX_FILE GIT_NO_REPLACE_OBJECTS
    GIT_REPLACE_REF_BASE GIT_PREFIX GIT_INTERNAL_SUPER_PREFIX GIT_SHALLOW_FILE GIT_COMMON_DIR
    GIT_GLOB_PATHSPECS GIT_NOGLOB_PATHSPECS GIT_ICASE_PATHSPECS GIT_LITERAL_PATHSPECS
""".split()
# Hooks may live in the wiki's own tree, and nothing in a wiki makes kb run a command.
_SETTINGS = """
    core.hooksPath=/dev/null core.fsmonitor=false safe.bareRepository=explicit
    log.showSignature=false core.quotePath=false color.ui=false
""".split()
_FROM_STDIN = ("--pathspec-from-file=-", "--pathspec-file-nul")
_BUSY_SECONDS = 3.0
TRAILER = "Made-with: kb"


class Commit(Record):
    state: str  # committed, unchanged, no-git, ignored or refused
    id: str | None = None
    reason: str | None = None  # why git refused; the files are saved all the same


def run_git(
    folder: str, *arguments: str, stdin: str = "", timeout: float = 60
) -> subprocess.CompletedProcess[str]:
    """Never raises: a git that is missing or hangs gives a failed result. Paths are never globs."""
    environment = {name: value for name, value in os.environ.items() if name not in _LOCAL_VARIABLES}
    environment.update(LC_ALL="C", GIT_TERMINAL_PROMPT="0", GIT_OPTIONAL_LOCKS="0", GIT_LITERAL_PATHSPECS="1")
    command = ["git", "-C", folder, *(part for setting in _SETTINGS for part in ("-c", setting)), *arguments]
    try:
        done = subprocess.run(
            command, input=os.fsencode(stdin), capture_output=True, env=environment, timeout=timeout
        )
    except OSError as error:
        return subprocess.CompletedProcess(command, 127, "", f"cannot run git: {error.strerror}")
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 124, "", f"git took over {timeout:g} s")
    return subprocess.CompletedProcess(
        command, done.returncode, os.fsdecode(done.stdout), os.fsdecode(done.stderr)
    )


def wiki_repo(config: Config) -> str | None:
    """The top of the checkout that keeps the wiki. A repo that merely lies around it does not count."""
    found = run_git(config.pages, "rev-parse", "--show-toplevel")
    if found.returncode:
        return None
    top = os.path.realpath(found.stdout.removesuffix("\n"))
    is_own = (top + "/").startswith(config.root + "/")
    return top if is_own or run_git(config.root, "ls-files", "--", ".").stdout else None


def commit_files(config: Config, files: Iterable[str], message: str) -> Commit:
    """One commit of these files as they are now: changed, new or deleted. Other staged work stays staged.

    `files` are absolute, or relative to the pages' folder. Ignored files are left out.
    """
    top = wiki_repo(config)
    if top is None:
        return Commit(state="no-git")
    names = {os.path.relpath(os.path.realpath(config.file(file)), top) for file in files}
    inside = sorted(name for name in names if not name.startswith("../"))
    tracked = _listed(top, inside, "--cached")
    new = _listed(top, inside, "--others", "--exclude-standard")
    if not tracked and not new:
        return Commit(state="ignored" if names else "unchanged")
    if unfinished := _unfinished_work(top):
        return Commit(state="refused", reason=f"a {unfinished} is in progress")
    done = _patiently(top, new, "add", "--intent-to-add") if new else None
    if done is None or not done.returncode:
        text = message.replace("\0", "").encode("utf-8", "replace").decode()[:20_000].strip()
        done = _patiently(top, tracked + new, "commit", "--only", "-m", text, "-m", TRAILER)
    if not done.returncode:
        return Commit(state="committed", id=run_git(top, "rev-parse", "--short", "HEAD").stdout.strip())
    if new:
        _patiently(top, new, "rm", "--cached", "--force", "--quiet", "--ignore-unmatch")
    if done.returncode == 1 and ("nothing " in done.stdout or "no changes " in done.stdout):
        return Commit(state="unchanged")
    return Commit(state="refused", reason=_reason(done.stderr))


def ignored_pages(config: Config, paths: list[str]) -> list[str]:
    """Those of the pages that exist and that git is told to leave out."""
    return (
        _listed(config.pages, paths, "--others", "--ignored", "--exclude-standard")
        if wiki_repo(config)
        else []
    )


def _listed(top: str, names: list[str], *which: str) -> list[str]:
    found: set[str] = set()
    for start in range(0, len(names), 200):
        found.update(
            run_git(top, "ls-files", "-z", *which, "--", *names[start : start + 200]).stdout.split("\0")
        )
    return sorted(found - {""})


def _unfinished_work(top: str) -> str | None:
    folder = run_git(top, "rev-parse", "--absolute-git-dir").stdout.removesuffix("\n")
    signs = {
        "MERGE_HEAD": "merge",
        "CHERRY_PICK_HEAD": "cherry-pick",
        "REVERT_HEAD": "revert",
        "rebase-merge": "rebase",
        "rebase-apply": "rebase",
    }
    return next((work for sign, work in signs.items() if os.path.exists(os.path.join(folder, sign))), None)


def _patiently(top: str, names: list[str], *arguments: str) -> subprocess.CompletedProcess[str]:
    """An editor or another agent may hold git's lock for a moment."""
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        done = run_git(top, *arguments, *_FROM_STDIN, stdin="\0".join(names))
        if not done.returncode or ".lock': File exists" not in done.stderr or time.monotonic() > deadline:
            return done
        time.sleep(0.1)


def _reason(stderr: str) -> str:
    if "identity unknown" in stderr or "Please tell me who you are" in stderr:
        return "git has no identity: set user.name and user.email with `git config`"
    lines = [line for line in stderr.splitlines() if line.strip()] or ["git failed"]
    first = next((line for line in lines if line.startswith(("fatal: ", "error: "))), lines[0])
    return first.removeprefix("fatal: ").removeprefix("error: ").rstrip(".")
