"""One agent's process: its output as it comes, and its end when the time is up."""

import os
import select
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from kb.agents.headless import PROMPT, Start
from kb.base.files import MIB
from kb.errors import FailsAs

_GRACE_SECONDS = 3.0
_TICK_SECONDS = 0.1
_MAX_LINE_BYTES = 16 * MIB


def run_agent(
    start: Start,
    prompt: str,
    folder: str,
    environment: dict[str, str],
    seconds: float,
    report: Callable[[str], None],
) -> int | None:
    """Its exit code, or None if it was stopped. Its process group ends with it."""
    command = [prompt if word == PROMPT else word for word in start.command]
    with (
        tempfile.TemporaryFile() as stdin,
        FailsAs(f"cannot start `{command[0]}`", "Check [run] in your config.toml"),
    ):
        stdin.write(b"" if PROMPT in start.command else prompt.encode())
        stdin.seek(0)
        agent = subprocess.Popen(
            command,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=folder,
            env=environment | start.variables,
            start_new_session=True,
        )
    with agent, _guarded(agent.pid, seconds), ThreadPoolExecutor(1) as pool:
        ending = pool.submit(_wait, agent, seconds)  # apart, since `report` waits while nobody reads
        try:
            for line in _lines(agent):
                report(line)
            return ending.result()
        finally:
            _stop(agent)


@contextmanager
def _guarded(group: int, seconds: float) -> Iterator[None]:
    """A process that ends the agent if kb is killed, which closes its stdin, or is suspended for too long."""
    stop = f"kill -s TERM -- -{group} && sleep 1 && kill -s KILL -- -{group}"  # TERM lets git remove its lock
    script = f"(sleep {seconds + _GRACE_SECONDS:.0f} && {stop}) & read line; {stop}; kill 0"
    closed = subprocess.DEVNULL
    with subprocess.Popen(
        ["/bin/sh", "-c", script], stdin=subprocess.PIPE, stdout=closed, stderr=closed, start_new_session=True
    ) as guard:
        try:
            yield
        finally:
            os.killpg(guard.pid, signal.SIGKILL)


def _lines(agent: "subprocess.Popen[bytes]") -> Iterator[str]:
    """Until it has ended. A process that it left behind may hold the pipe open."""
    assert agent.stdout
    pending, sources, has_ended = b"", [agent.stdout.fileno()], False
    while not has_ended:
        has_ended = agent.returncode is not None  # then one more read empties the pipe
        if select.select(sources, [], [], 0 if has_ended else _TICK_SECONDS)[0]:
            chunk = os.read(sources[0], MIB)
            sources = sources if chunk else []
            cut = b"\n" if len(pending) > _MAX_LINE_BYTES else b""
            *lines, pending = (pending + chunk + cut).split(b"\n")
            yield from (line.decode("utf-8", "replace").rstrip("\r") for line in lines)
    if pending:
        yield pending.decode("utf-8", "replace")


def _wait(agent: "subprocess.Popen[bytes]", seconds: float) -> int | None:
    try:
        return agent.wait(seconds)
    except subprocess.TimeoutExpired:
        return None
    finally:
        _stop(agent)


def _stop(agent: "subprocess.Popen[bytes]") -> None:
    for number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(agent.pid, number)
        with suppress(subprocess.TimeoutExpired):
            agent.wait(_GRACE_SECONDS)
