"""A list of changes, worked out in full before the first is made, so that a refusal changes nothing."""

import difflib
import os
import shlex
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import cached_property
from typing import Any, Literal

from tomlkit.exceptions import TOMLKitError

from kb.agents.jobs import Runner, this_runner
from kb.agents.receipt import EDITION, Wiring, read_receipt, save_receipt
from kb.base.encoding import decode
from kb.base.files import MIB, make_private_dir, read_whole, write_atomic
from kb.base.in_a_run import check_not_in_a_run
from kb.base.programs import failure, run_program
from kb.errors import FailsAs, KbError
from kb.results import Record
from kb.write.page_file import PageFile

_MAX_BYTES = 256 * MIB  # an agent may keep its history among its settings


class Step(Record):
    action: Literal["create", "update", "delete", "run", "manual"]  # the last is left to the user
    target: str  # a file, a folder, "crontab" or a command line
    details: list[str]  # lines added (+) and taken out (-)


class Plan:
    def __init__(self, *, remove: bool = False) -> None:
        self.remove = remove
        self.steps: list[Step] = []
        self.notes: list[str] = []
        self.receipt = read_receipt()
        self.crontab: str | None = None  # as it will be, once a step changes it
        self._work: list[Callable[[], object]] = []
        self._programs: list[str] = []
        self._planned: dict[str, bytes | None] = {}

    @cached_property
    def runner(self) -> Runner:
        return this_runner()

    def read(self, file: str) -> bytes | None:
        """As it will be after the steps so far."""
        return self._planned[file] if file in self._planned else read_bytes(file)

    def wirings(self, root: str) -> dict[str, Wiring]:
        places: dict[str, Wiring] = self.receipt["wikis"].setdefault(root, {})
        return places

    def record(self, root: str, place: str, target: str, **more: Any) -> None:
        """Note that the wiki is wired in there, or no longer is."""
        self.wirings(root).pop(place, None)
        if not self.remove:
            self.wirings(root)[place] = {
                "target": target,
                "edition": EDITION,
                "runner": asdict(self.runner),
                **more,
            }

    def add(self, step: Step, work: Callable[[], object], program: str | None = None) -> None:
        self.steps.append(step)
        self._work.append(work)
        self._programs += [program] if program else []

    def then(self, work: Callable[[], object]) -> None:
        """Work that changes nothing of the user's, and so is no step."""
        self._work.append(work)

    def run(self, command: list[str], *, may_fail: bool = False, tries: int = 1) -> None:
        def work() -> None:
            done = run_program(command)
            for _ in range(tries - 1):
                if not done.returncode:
                    break
                time.sleep(1)
                done = run_program(command)
            if done.returncode and not may_fail:
                raise KbError(f"{failure(done)}. Correct that, then run the same command again")
            if done.returncode and self.remove:
                self.notes.append(failure(done))

        self.add(Step(action="run", target=shlex.join(command), details=[]), work, command[0])

    def make_folder(self, folder: str) -> None:
        if not os.path.isdir(folder) and all(step.target != folder + "/" for step in self.steps):
            self.add(Step(action="create", target=folder + "/", details=[]), lambda: make_private_dir(folder))

    def put(self, file: str, data: bytes | None, details: Sequence[str] | None = None) -> bool:
        """Give a file these bytes, or delete it for None. Returns whether that is a change."""
        old = self.read(file)
        if old == data:
            return False
        self._planned[file] = data
        if details is None:
            details = [] if data is None else changed_lines(decode(old or b""), decode(data))
        action: Any = "delete" if data is None else "create" if old is None else "update"
        self.add(
            Step(action=action, target=file, details=list(details)), lambda: self._write(file, old, data)
        )
        return True

    def edit(self, file: str, change: Callable[[str], str], details: Sequence[str] | None = None) -> bool:
        """Change a user's file, keeping its encoding and line ends. `change` sees LF, and "" for no file."""
        old = PageFile(file, self.read(file) or b"")
        with naming_faults_of(file):
            new = change(old.text)
        if new == old.text:
            return False
        is_spent = new.strip() in ("", "{}") and file in self.receipt["created"] and not os.path.islink(file)
        return self.put(file, None if is_spent else old.with_text(new).data, details)

    def apply(self) -> None:
        check_not_in_a_run("change a set-up")
        for program in self._programs:
            if not shutil.which(program):
                raise KbError(f"nothing was changed: `{program}` is not on PATH. See `kb setup` for others")
        try:
            for work in self._work:
                work()
        finally:
            save_receipt(self.receipt)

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
        write_settings(file, data)


@contextmanager
def naming_faults_of(file: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, ArithmeticError, RecursionError, TOMLKitError) as error:
        raise KbError(f"{file}: {error}. Nothing was changed; correct the file and try again") from None


def write_settings(file: str, data: bytes, new_mode: int = 0o600) -> None:
    with FailsAs(f"cannot write {file}", "Check its permissions and try again"):
        write_atomic(file, data, new_mode=new_mode)


def read_bytes(file: str) -> bytes | None:
    with FailsAs(f"cannot read {file}", "Nothing was changed; check that path"), suppress(FileNotFoundError):
        return read_whole(file, _MAX_BYTES)
    return None


def changed_lines(old: str, new: str) -> list[str]:
    """No lines of context: the neighbours in a settings file may be secrets."""
    lines = list(difflib.unified_diff(old.splitlines(), new.splitlines(), n=0))[2:]
    return [f"{line[0]} {line[1:]}" for line in lines if line[0] != "@" and line[1:].strip()]
