"""One agent's process: its output as it comes, and its end when the time is up."""

import os
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

import orjson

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
            env=environment | (start.variables or {}),
            start_new_session=True,
        )
    # Should kb be killed, the guard's stdin closes, and it ends the agent. TERM lets git remove its lock.
    stop = f"kill -s TERM -- -{agent.pid} && sleep 1 && kill -s KILL -- -{agent.pid}"
    watch = ["/bin/sh", "-c", f"read line || {{ {stop}; }} 2>/dev/null"]
    with agent, subprocess.Popen(watch, stdin=subprocess.PIPE, start_new_session=True) as guard:
        try:
            for line in _lines(agent, time.monotonic() + seconds):
                for text in _event_texts(line) if start.has_events else [line]:
                    report(text)
            return agent.poll()
        finally:
            _stop(agent)
            guard.kill()


def _lines(agent: "subprocess.Popen[bytes]", deadline: float) -> Iterator[str]:
    """Until it has ended. A process that it left behind may hold the pipe open."""
    assert agent.stdout
    pending, sources = b"", [agent.stdout.fileno()]
    while time.monotonic() < deadline:
        has_ended = agent.poll() is not None
        if select.select(sources, [], [], 0 if has_ended else _TICK_SECONDS)[0]:
            chunk = os.read(sources[0], MIB)
            sources = sources if chunk else []
            cut = b"\n" if len(pending) > _MAX_LINE_BYTES else b""
            *lines, pending = (pending + chunk + cut).split(b"\n")
            yield from (line.decode("utf-8", "replace").rstrip("\r") for line in lines)
        elif has_ended:
            break
    if pending:
        yield pending.decode("utf-8", "replace")


def _stop(agent: "subprocess.Popen[bytes]") -> None:
    for number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(agent.pid, number)
        with suppress(subprocess.TimeoutExpired):
            agent.wait(_GRACE_SECONDS)


def _event_texts(line: str) -> list[str]:
    """What the agent says, and the tools that it calls. A line that is no event is shown as it is."""
    try:
        event = orjson.loads(line)
        if event["type"] != "assistant":
            return [str(event.get("result"))] if event.get("is_error") else []
        parts = [part for part in event["message"]["content"] if part["type"] in ("text", "tool_use")]
        return [
            part.get("text") or f"$ {_call(part['name'], part['input'])}"
            for part in parts
            if part.get("text") != ""
        ]
    except (ValueError, KeyError, TypeError, AttributeError):
        return [line]


def _call(tool: str, arguments: dict[str, object]) -> object:
    return arguments.get("command") or " ".join([tool, *map(str, arguments.values())])[:200]
