"""Running a program other than git, within a time limit."""

import os
import shlex
import subprocess
import sys
from collections.abc import Mapping
from threading import Thread
from typing import Any

from kb.errors import KbError

Finished = subprocess.CompletedProcess[bytes]
NOT_FOUND = 127  # as in a shell


def run_program(command: list[str], stdin: bytes = b"", timeout: float = 60, **options: Any) -> Finished:
    options.setdefault("env", {**os.environ, "LC_ALL": "C"})  # its messages are read
    try:
        return subprocess.run(command, input=stdin, capture_output=True, timeout=timeout, **options)
    except OSError as error:
        code = NOT_FOUND if isinstance(error, FileNotFoundError) else 126
        return subprocess.CompletedProcess(command, code, b"", str(error.strerror).encode())
    except subprocess.TimeoutExpired:
        raise KbError(f"`{command[0]}` did not finish in {timeout:g} s. Check it by hand") from None


def failure(done: Finished) -> str:
    cause = " ".join(os.fsdecode(done.stderr).split()).rstrip(".") or f"exit {done.returncode}"
    return f"`{shlex.join(done.args)}` failed: {cause}"


def python_running(module: str, function: str) -> list[str]:
    """The command that calls one of kb's functions, with this Python and this copy of kb."""
    home = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    code = f"import sys; sys.path.append(sys.argv[1]); from {module} import {function}; {function}()"
    return [sys.executable, "-P", "-c", code, home]


def start_detached(command: list[str], environ: Mapping[str, str]) -> subprocess.Popen[bytes]:
    """It outlives this process, and holds none of its pipes: a hook's caller waits until those are closed."""
    closed = subprocess.DEVNULL
    child = subprocess.Popen(
        command, stdin=closed, stdout=closed, stderr=closed, cwd="/", env=environ, start_new_session=True
    )
    Thread(target=child.wait, daemon=True).start()  # so that a server leaves no zombie
    return child
