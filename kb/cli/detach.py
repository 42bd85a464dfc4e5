"""`kb watch --detach`: start a watcher that outlives the command, unless there is one."""

import os
import subprocess
import time

from kb.agents import jobs
from kb.base.config import Config
from kb.base.lock import LockBusy
from kb.cli.client import shared_variables
from kb.errors import KbError
from kb.index.watch_proof import Proof, watcher_pid

_START_SECONDS = 10.0


def detach_watcher(config: Config, options: list[str], *, waits: bool = True) -> tuple[int, bool]:
    """Its process id, and whether this started it. Its first index is not waited for."""
    if (pid := watcher_pid(config)) is not None:
        return pid, False
    try:
        Proof(config).close()  # what would stop it is said here, where it can be heard
    except LockBusy:
        return watcher_pid(config) or 0, False
    runner = jobs.this_runner()
    child = subprocess.Popen(
        runner.command(config.root, ["watch", *options]),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,  # a hook waits until its pipes are closed
        stderr=subprocess.DEVNULL,
        cwd="/",
        env={**os.environ, **runner.variables, **shared_variables()},
        start_new_session=True,
    )
    if not waits:
        return child.pid, True
    give_up = time.monotonic() + _START_SECONDS
    while child.poll() is None and time.monotonic() < give_up and watcher_pid(config) != child.pid:
        time.sleep(0.01)
    if not (pid := watcher_pid(config)):
        raise KbError("the watcher did not start. Run `kb watch` to see why")
    return pid, pid == child.pid
