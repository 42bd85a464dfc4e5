"""Time `kb lint` on a wiki, and on larger wikis made of copies of it.

python benchmarks/lint.py WIKI [--copies 1 4 16] [--runs 5] [--private GLOB]
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def measure(source: Path, copies: int, runs: int, private: list[str]) -> tuple[int, int, float, float]:
    """Pages, findings and the median wall and CPU seconds of the whole command, with the index built."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "wiki")
        shutil.copytree(source, root)
        for number in range(1, copies):  # every page gains a duplicate and a namesake: the costly case
            shutil.copytree(source, root / f"copy-{number}")
        (root / "kb.toml").write_text(f"private = {json.dumps(private)}\n")
        command = [sys.executable, "-m", "kb", "--wiki", str(root), "lint", "--json"]
        environment = {**os.environ, "XDG_CACHE_HOME": f"{scratch}/cache"}
        wall, cpu = [], []
        for _ in range(runs + 1):
            start, used = time.perf_counter(), sum(os.times()[2:4])
            done = subprocess.run(command, env=environment, capture_output=True)
            wall.append(time.perf_counter() - start)
            cpu.append(sum(os.times()[2:4]) - used)
            if done.returncode > 1:
                sys.exit(done.stderr.decode())
        report = json.loads(done.stdout)
        return (
            report["pages"],
            len(report["findings"]),
            statistics.median(wall[1:]),
            statistics.median(cpu[1:]),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wiki", type=Path)
    parser.add_argument("--copies", type=int, nargs="+", default=[1, 4, 16])
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--private", action="append", default=[], help="so that the privacy rules have work")
    options = parser.parse_args()
    print("| pages | findings | wall s | CPU s |\n|---:|---:|---:|---:|")
    for copies in options.copies:
        pages, findings, wall, cpu = measure(options.wiki, copies, options.runs, options.private)
        print(f"| {pages:,} | {findings:,} | {wall:.2f} | {cpu:.2f} |", flush=True)


if __name__ == "__main__":
    main()
