"""`kb watch --detach`: start a watcher that outlives the command, unless there is one. And `--stop`."""

import os
import signal
import sys
import time
from contextlib import suppress

from kb.agents import jobs
from kb.base.config import Config
from kb.base.in_a_run import check_not_in_a_run
from kb.base.lock import LockBusy
from kb.base.programs import start_detached
from kb.cli.client import shared_variables
from kb.errors import FailsAs, KbError
from kb.index.watch_proof import WATCH_FILE, Proof, watcher_pid

_START_SECONDS, _STOP_SECONDS = 10.0, 20.0


def detach_watcher(config: Config, options: list[str], *, waits: bool = True) -> tuple[int, bool]:
    """Its process id, and whether this started it. Its first index is not waited for."""
    if (pid := watcher_pid(config)) is not None:
        return pid, False
    check_not_in_a_run("start a watcher")
    try:
        Proof(config).close()  # what would stop it is said here, where it can be heard
    except LockBusy:
        return watcher_pid(config) or 0, False
    runner = jobs.this_runner()
    environ = {**os.environ, **runner.variables, **shared_variables()}
    child = start_detached(runner.command(config.root, ["watch", *options]), environ)
    if not waits:
        return child.pid, True
    give_up = time.monotonic() + _START_SECONDS
    while child.returncode is None and time.monotonic() < give_up and watcher_pid(config) != child.pid:
        time.sleep(0.01)
    if not (pid := watcher_pid(config)):
        raise KbError("the watcher did not start. Run `kb watch` to see why")
    return pid, pid == child.pid


def stop_watcher(config: Config) -> int | None:
    """Its process id, once it has ended. None if none ran."""
    check_not_in_a_run("stop the watcher")
    give_up, stopped = time.monotonic() + _STOP_SECONDS, None
    while (pid := watcher_pid(config)) is not None:
        if time.monotonic() > give_up:
            raise KbError(f"the watcher (process {pid}) is still at work. Try again, or: kill -9 {pid}")
        if pid and pid != stopped:
            if not _is_in_sight(pid):
                raise KbError(
                    f"the watcher (process {pid}) cannot be seen from here. Stop it outside the sandbox"
                )
            with (
                FailsAs(f"cannot stop process {pid}", "Stop it outside the sandbox"),
                suppress(ProcessLookupError),
            ):
                os.kill(stopped := pid, signal.SIGTERM)
        time.sleep(0.02)
    return stopped


def _is_in_sight(pid: int) -> bool:
    """On Linux a sandbox has process ids of its own, so there the number may be another program's."""
    with suppress(OSError):
        return sys.platform != "linux" or any(
            os.path.realpath(entry.path).endswith("/" + WATCH_FILE) for entry in os.scandir(f"/proc/{pid}/fd")
        )
    return False
