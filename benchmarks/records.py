#!/usr/bin/env python3
"""Time SQL and lookups with 100,000 generated records beside a wiki. Usage: records.py GARDEN"""

import json
import random
import shutil
import sys
import tempfile
from pathlib import Path

from generate import vocabulary
from speed import KB, use_folders
from timing import row, run, take_turns

RECORDS, ROUNDS = 100_000, 21
QUERY = "SELECT kind, count(*), avg(ms) FROM events WHERE text LIKE '%a%' GROUP BY kind"


def main() -> None:
    chance = random.Random(1)
    words = vocabulary(Path(sys.argv[1]), chance)[:5000]
    with tempfile.TemporaryDirectory() as scratch:
        use_folders(Path(scratch))
        wiki = Path(shutil.copytree(sys.argv[1], f"{scratch}/wiki"))
        wiki.chmod(0o700)
        (wiki / "kb.toml").write_text('records = ["events.jsonl"]')
        with open(wiki / "events.jsonl", "w") as log:
            for number in range(RECORDS):
                own = {"id": f"e{number}", "date": f"2026-{number % 12 + 1:02}-01", "kind": f"k{number % 7}"}
                text = " ".join(chance.choices(words, k=10))
                print(json.dumps(own | {"ms": chance.randrange(2000), "text": text}), file=log)
        kb = [KB, "--wiki", wiki]
        row("first index", [run(*kb, "index")])
        commands = {
            "`kb sql`": lambda n: [*kb, "sql", QUERY],
            "`kb WORDS`": lambda n: [*kb, "--", *words[300 + 3 * n :][:3]],
            "`kb get ID`": lambda n: [*kb, "get", f"e{n * 4000}"],
        }
        take_turns(commands, ROUNDS)
        steps = {"`kb record add`": ["record", "add", "events", "--set", "ms=1"]}
        steps |= {"the next lookup": ["get", "e1"], "then the next `kb sql`": ["sql", QUERY]}
        rounds = [[run(*kb, *step) for step in steps.values()] for _ in range(5)]
        for label, times in zip(steps, zip(*rounds, strict=True), strict=True):
            row(label, list(times))


if __name__ == "__main__":
    main()
