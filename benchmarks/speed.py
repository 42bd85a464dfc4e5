#!/usr/bin/env python3
"""Time whole installed processes side by side: kb, bare Python, rg and `qmd search`.

    .venv/bin/python benchmarks/speed.py --corpora DIR [--sizes garden 30000 150000] [--deep]

Commands take turns, so that a noisy moment costs each the same. Caches, settings and the generated
wikis go under --scratch. A program that is missing is reported as not run.
"""

import argparse
import json
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

from generate import generate

CHECKOUT = Path(__file__).resolve().parent.parent
KB = str(Path(sys.executable).with_name("kb"))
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


def take_turns(commands: dict[str, Callable[[int], list]], rounds: int) -> None:
    times: dict[str, list[float]] = {label: [] for label in commands}
    for number in range(-2, rounds):  # two rounds to warm up
        for label, command in commands.items():
            times[label].append(run(*command(number)))
    bare = statistics.median(times["`python -c pass`"][2:])
    for label, command in commands.items():
        kept = times[label][2:]
        row(label, kept, run_with_memory(*command(0))[1], f"{statistics.median(kept) / bare:.2f} × Python")


def megabytes_in(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


def in_process(wiki: Path, queries: list[str]) -> None:
    from kb import Wiki

    times = []
    for _ in range(10):
        snapshot = Wiki(wiki).snapshot()  # anew, so that it meets each query for the first time
        for query in queries:
            started = time.perf_counter()
            snapshot.search(query)
            times.append(time.perf_counter() - started)
    row("`Wiki.search`, in process", times)


def edit_delay(wiki: Path, page: Path, word: str) -> float:
    """From saving a page until a lookup that shows it has ended."""
    started = time.perf_counter()
    with page.open("a") as file:
        file.write(f"\n{word}\n")
    while True:
        found = json.loads(subprocess.check_output([KB, "--wiki", wiki, "--json", word]))
        if found["hits"] and not found["repairs"]:
            return time.perf_counter() - started


def measure(wiki: Path, queries: list[str], options: argparse.Namespace, with_qmd: bool) -> None:
    cache = Path(tempfile.mkdtemp(dir=options.scratch))
    for name in ("CACHE", "CONFIG", "DATA"):
        os.environ[f"XDG_{name}_HOME"] = str(cache / name)
    pages = sorted(wiki.rglob("*.md"))
    print(f"\n{wiki.name}: {len(pages):,} pages, {megabytes_in(wiki):.0f} MB\n")
    print("| work | median | p95 | peak memory | |\n|---|---|---|---|---|")
    kb = [KB, "--wiki", wiki]

    def words(number: int) -> list[str]:
        return queries[number % len(queries)].split()

    def name(number: int) -> str:
        return pages[number * 37 % len(pages)].relative_to(wiki).as_posix()

    bare = {"`python -c pass`": lambda n: [sys.executable, "-c", "pass"]}
    lookups = {
        "`kb WORDS`": lambda n: [*kb, "--", *words(n)],
        "`kb --json WORDS`": lambda n: [*kb, "--json", "--", *words(n)],
        "`kb get NAME`": lambda n: [*kb, "get", name(n)],
    }
    others = {}
    seconds, memory = run_with_memory(*kb, "index", every=0.02)
    row("first index, kb", [seconds], memory, f"index: {megabytes_in(cache / 'CACHE' / 'kb'):.0f} MB")
    if with_qmd and shutil.which("qmd"):
        seconds, memory = run_with_memory("qmd", "collection", "add", wiki, "--name", "wiki", every=0.02)
        row("first index, qmd", [seconds], memory, f"index: {megabytes_in(cache / 'CACHE' / 'qmd'):.0f} MB")
        others["`qmd search`"] = lambda n: ["qmd", "search", " ".join(words(n))]
    else:
        print("| qmd | not run | | | |")
    if shutil.which("rg"):
        others["`rg -ilF WORDS`"] = lambda n: ["rg", "-ilF", "--", " ".join(words(n)), wiki]
    else:
        print("| rg | not run | | | |")
    if options.deep and len(pages) < 2000:
        seconds, memory = run_with_memory(*kb, "index", "--deep", every=0.02)
        row("first embedding", [seconds], memory)
        others["`kb --deep WORDS`"] = lambda n: [*kb, "--deep", "--", *words(n)]
    take_turns(bare | lookups | others, options.rounds)
    in_process(wiki, queries)

    original = pages[0].read_bytes()
    row("first lookup after an edit", [edit_delay(wiki, pages[0], f"edited{n}x") for n in range(10)])
    with subprocess.Popen([*kb, "watch"], stderr=subprocess.PIPE) as watcher:
        watcher.stderr.readline()
        threading.Thread(target=watcher.stderr.read, daemon=True).start()
        time.sleep(0.5)
        take_turns(bare | {f"{label}, watched": call for label, call in lookups.items()}, options.rounds)
        delays = [time.sleep(2) or edit_delay(wiki, pages[0], f"watched{n}x") for n in range(10)]
        row("an edit shows, watched", delays, tree_memory(watcher.pid), "memory: the watcher's")
        watcher.terminate()
    pages[0].write_bytes(original)
    shutil.rmtree(cache)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--corpora", type=Path, default=CHECKOUT / "evals" / "corpora")
    parser.add_argument("--sizes", nargs="+", default=["garden", "30000", "150000"])
    parser.add_argument("--scratch", type=Path, default=Path(tempfile.gettempdir(), "kb-benchmark"))
    parser.add_argument("--rounds", type=int, default=60)
    parser.add_argument(
        "--qmd-up-to", type=int, default=150_000, metavar="PAGES", help="its index takes long"
    )
    parser.add_argument("--deep", action="store_true", help="also time `kb --deep` on garden")
    options = parser.parse_args()
    garden = options.corpora / "garden"
    if not garden.is_dir():
        raise SystemExit(f"{garden} is missing. Run evals/fetch-corpora.py, or pass --corpora")
    options.scratch.mkdir(parents=True, exist_ok=True)
    os.environ.setdefault("HF_HOME", str(options.scratch / "models"))
    lookups = json.loads((CHECKOUT / "evals" / "garden-tuning.json").read_text())["lookups"]
    queries = [lookups[n * 37 % len(lookups)]["query"] for n in range(len(lookups))]  # the kinds, mixed
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {sys.version[:6]}")
    for size in options.sizes:
        wiki = options.scratch / size
        if size == "garden":
            shutil.copytree(garden, wiki, dirs_exist_ok=True, copy_function=shutil.copyfile)
        else:
            generate(wiki, int(size), garden)
        measure(wiki, queries, options, size == "garden" or int(size) <= options.qmd_up_to)


if __name__ == "__main__":
    main()
