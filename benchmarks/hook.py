#!/usr/bin/env python3
"""Time `kb hook prompt` beside a lookup, with garden's tuning prompts. Usage: hook.py GARDEN"""

import json
import sys
import tempfile
from pathlib import Path

from speed import CHECKOUT, KB, use_folders, watched
from timing import run, take_turns

ROUNDS = 100


def queries(name: str) -> list[str]:
    lookups = json.loads((CHECKOUT / "evals" / name).read_text())["lookups"]
    return [lookup["query"] for lookup in lookups[:: len(lookups) // ROUNDS]]


def main() -> None:
    wiki, prompts, lookups = (
        Path(sys.argv[1]),
        queries("garden-prompts-tuning.json"),
        queries("garden-tuning.json"),
    )
    with tempfile.TemporaryDirectory() as scratch:
        use_folders(Path(scratch))
        for number, prompt in enumerate(prompts):
            Path(scratch, str(number)).write_text(json.dumps({"prompt": prompt}))
        run(KB, "--wiki", wiki, "index")

        def fed(number: int, *words: str) -> list:
            return ["sh", "-c", 'exec "$@" <"$0"', Path(scratch, str(number)), KB, "--wiki", wiki, *words]

        commands = {
            "`kb WORDS`": lambda n: fed(n, "--", *lookups[n].split()),
            "`kb hook prompt`": lambda n: fed(n, "hook", "prompt"),
        }
        take_turns(commands, ROUNDS)
        with watched(wiki):
            take_turns({f"{label}, watched": command for label, command in commands.items()}, ROUNDS)


if __name__ == "__main__":
    main()
