"""Running a program other than git, within a time limit."""

import os
import shlex
import subprocess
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
