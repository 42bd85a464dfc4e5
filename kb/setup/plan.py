"""A list of changes, worked out in full before the first is made, so that a refusal changes nothing."""

import difflib
import json
import os
import shlex
import shutil
import stat
import subprocess
from collections.abc import Callable, Sequence
from typing import Any

from kb.config import data_home
from kb.errors import KbError
from kb.records import Record
from kb.storage import make_private_dir, write_atomic
from kb.text.encoding import decode

RECEIPT_VERSION = 1
_COMMAND_SECONDS = 60


class Step(Record):
    action: str  # create, update, delete or run
    target: str  # a file, a folder, "crontab" or a command line
    details: list[str]  # lines added (+) and taken out (-)


class Plan:
    """`receipt` is kept between runs: what kb added where a file has no room to say so."""

    def __init__(self, *, remove: bool = False) -> None:
        self.remove = remove
        self.steps: list[Step] = []
        self.notes: list[str] = []
        self.receipt = _read_receipt()
        self._work: list[Callable[[], object]] = []
        self._programs: list[str] = []

    def add(self, step: Step, work: Callable[[], object], program: str | None = None) -> None:
        self.steps.append(step)
        self._work.append(work)
        self._programs += [program] if program else []

    def run(self, command: list[str], *, may_fail: bool = False) -> None:
        def work() -> None:
            done = run_program(command)
            if done.returncode and not may_fail:
                raise KbError(f"{failure(command, done)}. Correct that, then run the same command again")
            if done.returncode and self.remove:
                self.notes.append(failure(command, done))

        self.add(Step(action="run", target=shlex.join(command), details=[]), work, command[0])

    def make_folder(self, folder: str) -> None:
        if not os.path.isdir(folder):
            self.add(Step(action="create", target=folder + "/", details=[]), lambda: make_private_dir(folder))

    def put(self, file: str, data: bytes | None, details: Sequence[str] | None = None) -> bool:
        """Give a file these bytes, or delete it for None. Returns whether that is a change."""
        old = read_bytes(file)
        if old == data:
            return False
        action = "delete" if data is None else "create" if old is None else "update"
        if details is None:
            details = [] if data is None else changed_lines(decode(old or b"")[0], decode(data)[0])
        self.add(
            Step(action=action, target=file, details=list(details)), lambda: self._write(file, old, data)
        )
        return True

    def edit(self, file: str, change: Callable[[str], str], details: Sequence[str] | None = None) -> bool:
        """Change a user's file, keeping its encoding and line ends. `change` sees LF, and "" for no file."""
        old = read_bytes(file) or b""
        text, encoding, mark = decode(old)
        if mark + text.encode(encoding, "replace") != old:
            encoding, mark = "utf-8", b""
            text = old.decode(encoding, "surrogateescape")
        is_crlf = 0 < text.count("\r\n") == text.count("\n")
        text = text.replace("\r\n", "\n") if is_crlf else text
        try:
            new = change(text)
            data = mark + (new.replace("\n", "\r\n") if is_crlf else new).encode(encoding, "surrogateescape")
        except (ValueError, RecursionError) as error:
            raise KbError(f"{file}: {error}. Nothing was changed; correct the file and try again") from None
        if new == text:
            return False
        is_spent = new.strip() in ("", "{}") and file in self.receipt["created"] and not os.path.islink(file)
        return self.put(file, None if is_spent else data, details)

    def apply(self) -> None:
        for program in self._programs:
            if not shutil.which(program):
                raise KbError(
                    f"`{program}` is not on PATH, so nothing was changed. See `kb setup` for others"
                )
        try:
            for work in self._work:
                work()
        finally:
            _save_receipt(self.receipt)

    def _write(self, file: str, old: bytes | None, data: bytes | None) -> None:
        if read_bytes(file) != old:
            raise KbError(f"{file} changed while kb was working. Run the same command again")
        created: list[str] = self.receipt["created"]
        if data is None:
            os.unlink(file)
            created[:] = [path for path in created if path != file]
            while (file := os.path.dirname(file)) in created and not os.listdir(file):
                os.rmdir(file)
                created.remove(file)
            return
        path = file
        while not os.path.lexists(path):
            created += [path] if path not in created else []
            path = os.path.dirname(path)
        write_through_links(file, data)


def write_through_links(file: str, data: bytes, new_mode: int = 0o600) -> None:
    """Atomic, and a symlinked dotfile stays a symlink with the mode it had."""
    real = os.path.realpath(file)
    try:
        os.makedirs(os.path.dirname(real), exist_ok=True)
        write_atomic(
            real, data, mode=stat.S_IMODE(os.stat(real).st_mode) if os.path.exists(real) else new_mode
        )
    except OSError as error:
        raise KbError(f"cannot write {real}: {error.strerror}. Check its permissions and try again") from None


def read_bytes(file: str) -> bytes | None:
    try:
        with open(file, "rb") as stream:
            return stream.read()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise KbError(f"cannot read {file}: {error.strerror}. Nothing was changed; check that path") from None


def changed_lines(old: str, new: str) -> list[str]:
    """No lines of context: the neighbours in a settings file may be secrets."""
    lines = list(difflib.unified_diff(old.splitlines(), new.splitlines(), n=0))[2:]
    return [f"{line[0]} {line[1:]}" for line in lines if line[0] != "@" and line[1:].strip()]


def run_program(command: list[str], stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    """A program that is not installed exits 127, as in a shell."""
    environment = {**os.environ, "LC_ALL": "C"}  # its messages are read
    try:
        return subprocess.run(
            command, input=stdin, capture_output=True, env=environment, timeout=_COMMAND_SECONDS
        )
    except FileNotFoundError:
        return subprocess.CompletedProcess(command, 127, b"", b"not found")
    except subprocess.TimeoutExpired:
        raise KbError(f"`{shlex.join(command)}` did not finish. Check it by hand and try again") from None


def failure(command: list[str], done: subprocess.CompletedProcess[bytes]) -> str:
    cause = " ".join(os.fsdecode(done.stderr).split()).rstrip(".") or f"exit {done.returncode}"
    return f"`{shlex.join(command)}` failed: {cause}"


def _receipt_file() -> str:
    return os.path.join(data_home(), "setup.json")


def _blank_receipt() -> dict[str, Any]:
    return {"version": RECEIPT_VERSION, "created": [], "agents": {}, "playbooks": {}}


def _read_receipt() -> dict[str, Any]:
    blank, data = _blank_receipt(), read_bytes(_receipt_file())
    if data is None:
        return blank
    try:
        receipt = dict(json.loads(data))
        if receipt["version"] == RECEIPT_VERSION and all(type(receipt[k]) is type(blank[k]) for k in blank):
            return receipt
    except (ValueError, TypeError, KeyError):
        pass
    raise KbError(f"{_receipt_file()} is damaged, or from a newer kb. Upgrade kb, or move the file away")


def _save_receipt(receipt: dict[str, Any]) -> None:
    if receipt == _read_receipt():
        return
    if receipt == _blank_receipt():
        os.unlink(_receipt_file())
    else:
        make_private_dir(data_home())
        write_atomic(_receipt_file(), json.dumps(receipt, indent=2).encode() + b"\n")
