"""Reading many pages on every core.

Plain subprocesses, not a multiprocessing pool: a fork would inherit the writer's lock and Tantivy's
threads, a spawn would re-run the caller's script, and these end by themselves if the parent is killed.
"""

from __future__ import annotations

import gc
import os
import pickle
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection, Pipe, wait
from queue import Queue
from threading import Thread
from typing import TYPE_CHECKING, cast

from kb.base.config import Config
from kb.base.programs import python_running
from kb.errors import KbError

if TYPE_CHECKING:  # the workers are started before these slow imports
    from kb.index.document import Fields
    from kb.index.jobs import Job

_BATCH = 8
_BATCHES_AHEAD = 100  # so that the workers go on while the parent commits


def read_in_workers(config: Config, jobs: list[Job], count: int) -> Iterator[Fields | None]:
    """`do_job` of every job, in any order."""
    received = 0
    with ExitStack() as stack:
        channels = []
        for number in range(count):
            ours, theirs = Pipe()
            with theirs:
                command = python_running(__name__, "serve")
                worker = stack.enter_context(subprocess.Popen(command, stdin=theirs.fileno()))
            stack.callback(worker.kill)
            channels.append(stack.enter_context(ours))
            ours.send((vars(config), jobs[number::count]))
        while channels:
            for channel in cast(list[Connection], wait(channels)):
                try:
                    batch = channel.recv()
                except (EOFError, OSError):
                    channels.remove(channel)
                    continue
                received += len(batch)
                yield from batch
    if received != len(jobs):
        raise KbError("a worker process ended before the index was built. Try again: kb index")


def serve() -> None:
    gc.disable()  # the tokenizer's cache would be walked over and over, and pages leave no cycles
    from kb.index.jobs import do_job

    with suppress(EOFError, ConnectionError, KeyboardInterrupt), Connection(0) as parent:  # it may be gone
        fields, jobs = parent.recv()
        config = Config(**fields)
        ready: Queue[bytes] = Queue(_BATCHES_AHEAD)
        Thread(target=_send, args=(ready, parent), daemon=True).start()
        for start in range(0, len(jobs), _BATCH):
            ready.put(pickle.dumps([do_job(config, job) for job in jobs[start : start + _BATCH]]))
        ready.join()
    os._exit(0)


def _send(ready: Queue[bytes], parent: Connection) -> None:
    with suppress(OSError):
        while True:
            parent.send_bytes(ready.get())
            ready.task_done()
    os._exit(0)
