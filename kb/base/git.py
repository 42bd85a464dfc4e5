"""Running git so that no repo can make it run a command or fetch. On the lookup path: no `subprocess`."""

import os
import select
import time
from io import FileIO

from kb.results import Record

# Hooks may live in a wiki's own tree, and a folder in it may pose as a bare repo with settings of its own.
_SETTINGS = """
    core.hooksPath=/dev/null core.fsmonitor=false safe.bareRepository=explicit
    log.showSignature=false core.quotePath=false color.ui=false
""".split()
_VARIABLES = {
    "GIT_ALLOW_PROTOCOL": "",  # stops a partial clone from fetching
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_FLUSH": "0",
    "LC_ALL": "C",  # its messages are read
}
# Of git's own variables, only these are passed on. A GIT_DIR inherited from a hook would override -C.
_INHERITED = (
    "GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM",
    "GIT_EXEC_PATH", "GIT_CEILING_DIRECTORIES", "GIT_DISCOVERY_ACROSS_FILESYSTEM",
)  # fmt: skip
_SIGTERM, _SIGKILL = 15, 9  # importing `signal` brings in `enum`
_GRACE_SECONDS = 3.0
_CAUSES = {
    "dubious ownership": "the repo belongs to another user: add it to git's safe.directory",
    "Please tell me who you are": "git has no identity: set user.name and user.email with `git config`",
}


class GitResult(Record):
    code: int
    data: bytes
    errors: str

    @property
    def text(self) -> str:
        return os.fsdecode(self.data).removesuffix("\n")

    @property
    def cause(self) -> str:
        """Why it failed, in one line."""
        lines = [line for line in self.errors.splitlines() if line.strip()] or ["git failed"]
        first = next((line for line in lines if line.startswith(("fatal: ", "error: "))), lines[0])
        said = first.removeprefix("fatal: ").removeprefix("error: ").rstrip(".")[:300]
        return next((cause for sign, cause in _CAUSES.items() if sign in self.errors), said)


def run_git(
    folder: str, *arguments: str, stdin: bytes = b"", timeout: float = 60, **variables: str
) -> GitResult:
    """Never raises: a git that is missing or hangs gives a failed result. Paths are never globs."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k.startswith(_INHERITED)}
    settings = [part for setting in _SETTINGS for part in ("-c", setting)]
    (its_input, feed), (output, its_output), (errors, its_errors) = os.pipe(), os.pipe(), os.pipe()
    its_ends = its_input, its_output, its_errors
    # As files, so that each end is closed once, whenever that is.
    with open(feed, "wb", 0) as feeding, open(output, "rb", 0), open(errors, "rb", 0):
        try:
            process = os.posix_spawnp(
                "git",
                ["git", "--no-pager", *settings, "-C", folder, *arguments],
                inherited | _VARIABLES | variables,
                file_actions=[(os.POSIX_SPAWN_DUP2, end, number) for number, end in enumerate(its_ends)],
            )
        except OSError as error:
            return GitResult(code=127, data=b"", errors=f"git cannot be run: {error.strerror}")
        finally:
            for end in its_ends:
                os.close(end)
        received = None
        try:
            received = _exchange(feeding, stdin, [output, errors], time.monotonic() + timeout)
        finally:
            if received is None:
                _stop(process)
            else:
                code = os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])
    if received is None:
        return GitResult(code=124, data=b"", errors="git took too long")
    return GitResult(code=code, data=received[0], errors=received[1].decode("utf-8", "replace"))


def _stop(process: int) -> None:
    """Asked first, git removes its lock files."""
    os.kill(process, _SIGTERM)
    deadline = time.monotonic() + _GRACE_SECONDS
    while not os.waitpid(process, os.WNOHANG)[0]:
        if time.monotonic() > deadline:
            os.kill(process, _SIGKILL)
        time.sleep(0.005)


def _exchange(feeding: FileIO, stdin: bytes, pipes: list[int], deadline: float) -> list[bytes] | None:
    """What each pipe gave, or None at the deadline."""
    received = {pipe: bytearray() for pipe in pipes}
    waiting, still_open = select.poll(), len(pipes)
    waiting.register(feeding, select.POLLOUT)
    for pipe in pipes:
        waiting.register(pipe, select.POLLIN)
    while still_open:
        if (left := deadline - time.monotonic()) <= 0:
            return None
        for pipe, _ in waiting.poll(left * 1000):
            if pipe not in received:
                try:
                    stdin = stdin[os.write(pipe, stdin[: select.PIPE_BUF]) :]
                except BrokenPipeError:
                    stdin = b""
                if not stdin:
                    waiting.unregister(pipe)
                    feeding.close()
            elif chunk := os.read(pipe, 65536):
                received[pipe] += chunk
            else:
                waiting.unregister(pipe)
                still_open -= 1
    return list(map(bytes, received.values()))
