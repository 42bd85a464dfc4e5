#!/usr/bin/env python3
"""Time lookups in a generated checkout of 100,000 files, 500 of them docs, with and without a wiki."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import row, run, take_turns

KB = Path(sys.executable).with_name("kb")
LOOKUPS = Path(__file__).resolve().parent.parent / "evals/garden-tuning.json"


def make_checkout(root: Path, garden: Path, files: int, per_folder: int) -> None:
    docs = sorted(garden.rglob("*.md"))[:500]
    (root / "docs").mkdir(parents=True)
    for number, doc in enumerate(docs):
        shutil.copy(doc, root / f"docs/{number}-{doc.name}")
    for number in range(files - len(docs)):
        group = number // per_folder
        folder = root / f"src/package{group // 200}/module{group // 10 % 20}/part{group % 10}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"file{number}.py").touch()
    (root / ".gitignore").write_text("build/\n*.pyc\n")
    subprocess.run(["git", "init", "-q", root], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("garden", type=Path)
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--per-folder", type=int, default=20, help="how many files a folder has")
    parser.add_argument("--rounds", type=int, default=60)
    options = parser.parse_args()
    queries, garden = (
        [each["query"] for each in json.loads(LOOKUPS.read_text())["lookups"]],
        options.garden.resolve(),
    )
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.pop("KB_WIKI", None)
        os.environ.update({f"XDG_{name}_HOME": f"{scratch}/{name}" for name in ("CACHE", "CONFIG", "DATA")})
        make_checkout(root := Path(scratch, "repo"), garden, options.files, options.per_folder)
        os.chdir(root)
        row("first lookup", [run(KB, "search", "--no-deep", "walrus")])
        both = ["--wiki", garden, "--with-repo"]
        commands = {
            "`kb WORDS`": lambda n: [KB, "search", "--no-deep", "--", queries[n]],
            "the same, with garden as the wiki": lambda n: [
                KB,
                "search",
                "--no-deep",
                *both,
                "--",
                queries[n],
            ],
        }
        take_turns(commands, options.rounds)
        for label, name in (("after a new source file", "new{}.py"), ("after a new doc", "new{}.md")):
            times = []
            for number in range(10):
                (root / "src/package0/module0/part0" / name.format(number)).write_text("A walrus.\n")
                times.append(run(KB, "search", "--no-deep", "walrus"))
            row(label, times)


if __name__ == "__main__":
    main()
