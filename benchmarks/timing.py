"""Timing whole processes, and printing the rows of a table."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

Command = Callable[[int], list]  # from the round's number
Sample = tuple[float, float]  # seconds, and peak megabytes


def run(*command: object) -> float:
    started = time.perf_counter()
    done = subprocess.run(list(map(str, command)), stdin=subprocess.DEVNULL, capture_output=True)
    elapsed = time.perf_counter() - started
    if done.returncode > (command[0] == "rg"):  # rg exits 1 for no match
        raise SystemExit(f"{command} failed: {done.stderr.decode()}")
    return elapsed


def tree_memory(pid: int) -> float:
    """The peak resident megabytes of a process and its children, added up. Linux only; else 0."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        own = int(status.partition("VmHWM:")[2].split()[0]) / 1024
    except (OSError, IndexError):
        return 0.0
    return own + sum(tree_memory(int(child)) for child in children)


def run_with_memory(*command: object, every: float = 0.001) -> Sample:
    started, peak = time.perf_counter(), 0.0
    with subprocess.Popen(
        list(map(str, command)), stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            peak = max(peak, tree_memory(process.pid))
            time.sleep(every)
    if process.returncode > (command[0] == "rg"):
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - started, peak


def row(label: str, seconds: list[float], megabytes: float = 0.0, note: str = "") -> None:
    def shown(value: float) -> str:
        return f"{value:.1f} s" if value >= 2 else f"{1000 * value:.{2 if value < 0.01 else 1}f} ms"

    p95 = shown(sorted(seconds)[int(0.95 * len(seconds))]) if len(seconds) > 1 else ""
    memory = f"{megabytes:.0f} MB" if megabytes else ""
    print(f"| {label} | {shown(statistics.median(seconds))} | {p95} | {memory} | {note} |", flush=True)


def take_turns(commands: dict[str, Command], rounds: int) -> None:
    """With bare Python, so that a noisy moment costs each the same."""
    commands = {"`python -c pass`": lambda n: [sys.executable, "-c", "pass"]} | commands
    times: dict[str, list[float]] = {label: [] for label in commands}
    for number in range(-2, rounds):  # two rounds to warm up
        for offset, (label, command) in enumerate(commands.items()):
            # No command follows another with the same query, which would find its pages loaded.
            times[label].append(run(*command((number + offset * 17) % rounds)))
    bare = statistics.median(times["`python -c pass`"][2:])
    for label, command in commands.items():
        kept = times[label][2:]
        row(label, kept, run_with_memory(*command(0))[1], f"{statistics.median(kept) / bare:.2f} × Python")
