#!/usr/bin/env python3
"""Time whole installed processes side by side: kb, bare Python, rg and `qmd search`.

    .venv/bin/python benchmarks/speed.py --corpora DIR [--sizes garden 30000 150000] [--deep] [--first-index]

The generated wikis, both programs' indexes and the vectors are kept under --scratch, so only the first run
is long. A program that is missing is reported as not run.
"""

import argparse
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from generate import generate
from timing import row, run, run_with_memory, take_turns, tree_memory

CHECKOUT = Path(__file__).resolve().parent.parent
KB = str(Path(sys.executable).with_name("kb"))
MOST_EMBEDDED = 30_000  # pages


def megabytes_in(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


def in_process(wiki: Path, queries: list[str]) -> None:
    from kb import Wiki

    times = []
    for _ in range(10):
        snapshot = Wiki(wiki).snapshot()  # anew, so that it meets each query for the first time
        for query in queries:
            started = time.perf_counter()
            snapshot.search(query, deep=False)
            times.append(time.perf_counter() - started)
    row("`Wiki.search`, in process", times)


def edit_delay(wiki: Path, page: Path, word: str) -> float:
    """From saving a page until the next lookup, which must show it, has ended."""
    started = time.perf_counter()
    with page.open("a") as file:
        file.write(f"\n{word}\n")
    found = json.loads(subprocess.check_output([KB, "--wiki", wiki, "--json", "--no-deep", word]))
    if not found["hits"] or found["repairs"]:
        raise SystemExit("a lookup missed an edit")
    return time.perf_counter() - started


def use_folders(home: Path) -> None:
    for name in ("CACHE", "CONFIG", "DATA"):
        os.environ[f"XDG_{name}_HOME"] = str(home / name)


@contextmanager
def watched(wiki: Path) -> Iterator[int]:
    with subprocess.Popen([KB, "--wiki", wiki, "watch"], stderr=subprocess.PIPE) as watcher:
        try:
            watcher.stderr.readline()
            threading.Thread(target=watcher.stderr.read, daemon=True).start()
            time.sleep(2)
            yield watcher.pid
        finally:
            watcher.terminate()


def build_indexes(wiki: Path, home: Path, anew: bool) -> None:
    """Those that are missing are timed."""
    commands = {"kb": [KB, "--wiki", wiki, "index"]}
    if shutil.which("qmd"):
        commands["qmd"] = ["qmd", "collection", "add", wiki, "--name", "wiki"]
    for program, command in commands.items():
        cache = home / "CACHE" / program
        if anew:
            for folder in cache.glob("*/index-*") if program == "kb" else (cache, home / "CONFIG" / program):
                shutil.rmtree(folder, ignore_errors=True)
        if anew or not cache.exists():
            seconds, memory = run_with_memory(*command, every=0.02)
            size = sum(map(megabytes_in, cache.glob("*/index-*") if program == "kb" else [cache]))
            row(f"first index, {program}", [seconds], memory, f"index: {size:.0f} MB")


def measure(wiki: Path, queries: list[str], options: argparse.Namespace) -> None:
    home = options.scratch / f"{wiki.name}-kept"
    use_folders(home)
    pages = sorted(wiki.rglob("*.md"))
    print(f"\n{wiki.name}: {len(pages):,} pages, {megabytes_in(wiki):.0f} MB\n")
    print("| work | median | p95 | peak memory | |\n|---|---|---|---|---|")
    kb = [KB, "--wiki", wiki]
    build_indexes(wiki, home, options.first_index)
    run(*kb, "index", "--no-deep")

    def words(number: int) -> list[str]:
        return queries[number % len(queries)].split()

    def name(number: int) -> str:
        return pages[number * 37 % len(pages)].relative_to(wiki).as_posix()

    lookups = {
        "`kb WORDS`": lambda n: [*kb, "--", *words(n)],
        "`kb get NAME`": lambda n: [*kb, "get", name(n)],
        "`kb context WORDS`": lambda n: [*kb, "context", "--", *words(n)],
    }
    others = {
        "`qmd search`": lambda n: ["qmd", "search", " ".join(words(n))],
        "`rg -ilF WORDS`": lambda n: ["rg", "-ilF", "--", " ".join(words(n)), wiki],
    }
    for label in [label for label, command in others.items() if not shutil.which(command(0)[0])]:
        print(f"| {label} | not run | | | |")
        del others[label]
    take_turns(lookups | others, options.rounds)
    in_process(wiki, queries)

    original = pages[0].read_bytes()
    try:
        row("first lookup after an edit", [edit_delay(wiki, pages[0], f"edited{n}x") for n in range(10)])
        with watched(wiki) as pid:
            take_turns({f"{label}, watched": call for label, call in lookups.items()}, options.rounds)
            delays = [time.sleep(1) or edit_delay(wiki, pages[0], f"watched{n}x") for n in range(10)]
            row("first lookup after an edit, watched", delays, tree_memory(pid), "memory: the watcher's")
    finally:
        pages[0].write_bytes(original)

    if options.deep and len(pages) <= MOST_EMBEDDED:
        is_first = not any(home.glob("CACHE/kb/*/vectors"))
        seconds, memory = run_with_memory(*kb, "index", "--deep", every=0.02)
        if is_first:
            size = sum(map(megabytes_in, home.glob("CACHE/kb/*/vectors")))
            row("first embedding", [seconds], memory, f"vectors: {size:.0f} MB")
        meant = {
            "`kb WORDS`, meaning on": lookups["`kb WORDS`"],
            "`kb --deep WORDS`": lambda n: [*kb, "--deep", "--", *words(n)],
        }
        take_turns(meant | {label: call for label, call in others.items() if "qmd" in label}, options.rounds)
        with watched(wiki) as pid:
            take_turns({f"{label}, watched": call for label, call in meant.items()}, options.rounds)
            print(f"| the watcher, meaning on | | | {tree_memory(pid):.0f} MB | |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--corpora", type=Path, default=CHECKOUT / "evals" / "corpora")
    parser.add_argument("--sizes", nargs="+", default=["garden", "30000"])
    parser.add_argument("--scratch", type=Path, default=Path(tempfile.gettempdir(), "kb-benchmark"))
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--deep", action="store_true", help="also with meaning, up to 30,000 pages")
    parser.add_argument("--first-index", action="store_true", help="build both indexes anew, and time that")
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
            if not wiki.exists():
                shutil.copytree(garden, wiki, copy_function=shutil.copyfile)
        else:
            generate(wiki, int(size), garden)
        measure(wiki, queries, options)


if __name__ == "__main__":
    main()
