"""Reading many pages on every core.

Plain subprocesses, not multiprocessing: a fork would inherit the writer's lock and Tantivy's
threads, a spawn would re-run the caller's script, and these end by themselves if the parent is killed.
"""

import gc
import marshal
import os
import selectors
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack

from kb.config import Config
from kb.errors import KbError
from kb.index.document import Fields, read_fields
from kb.system.cores import usable_cores

_PAGES_PER_WORKER = 300  # starting one costs about as much as reading 100 pages
_MAX_WORKERS = 6
_BATCH = 8
_PACKAGE_HOME = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
_WORKER = "import sys; sys.path.append(sys.argv[1]); from kb.index.workers import serve; serve()"

Job = tuple[str, int]  # a path and its stamp


def read_all(config: Config, jobs: list[Job]) -> Iterator[Fields | None]:
    """`read_fields` of every job, in any order."""
    count = min(usable_cores(), _MAX_WORKERS, len(jobs) // _PAGES_PER_WORKER)
    if count < 2 or not sys.executable:
        yield from (read_fields(config, *job) for job in jobs)
        return
    received = 0
    with ExitStack() as stack:
        selector = stack.enter_context(selectors.DefaultSelector())
        for number in range(count):
            command = [sys.executable, "-P", "-c", _WORKER, _PACKAGE_HOME]
            worker = stack.enter_context(
                subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            )
            stack.callback(worker.kill)
            assert worker.stdin and worker.stdout
            selector.register(worker.stdout, selectors.EVENT_READ)
            worker.stdin.write(marshal.dumps((config.__dict__, jobs[number::count])))
            worker.stdin.close()
        while selector.get_map():
            for ready, _ in selector.select():
                batch = _receive(ready.fd)
                if not batch:
                    selector.unregister(ready.fileobj)
                received += len(batch)
                yield from (Fields(*values) if values else None for values in batch)
    if received != len(jobs):
        raise KbError("a worker process ended before the index was built. Try again: kb index")


def _receive(descriptor: int) -> list[tuple]:  # type: ignore[type-arg]
    size = int.from_bytes(_read_exactly(descriptor, 8), "big")
    data = _read_exactly(descriptor, size)
    return marshal.loads(data) if data else []


def _read_exactly(descriptor: int, size: int) -> bytes:
    """Empty if the stream ends first."""
    data = bytearray()
    while len(data) < size:
        chunk = os.read(descriptor, size - len(data))
        if not chunk:
            return b""
        data += chunk
    return bytes(data)


def serve() -> None:
    try:
        fields, jobs = marshal.loads(sys.stdin.buffer.read())
        config = Config(**fields)
        gc.disable()  # the tokenizer's cache would be walked over and over, and pages leave no cycles
        for start in range(0, len(jobs), _BATCH):
            batch = [tuple(read_fields(config, *job) or ()) for job in jobs[start : start + _BATCH]]
            data = marshal.dumps(batch)
            sys.stdout.buffer.write(len(data).to_bytes(8, "big") + data)
            sys.stdout.buffer.flush()
    except (BrokenPipeError, EOFError, KeyboardInterrupt):
        pass  # the parent is gone
    os._exit(0)
