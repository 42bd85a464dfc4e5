#!/usr/bin/env python3
"""The release gate: held-out top-5 is at least 85%, and at most 2 points under recorded.json.

It gates the example wiki, and garden and hugo pooled. Exit 1 is a failed gate; 2 is one that could not run.
"""

import argparse
import json
import sys
from pathlib import Path

from kb import KbError, Wiki
from kb.evaluation.gate import describe, shortfalls
from kb.evaluation.metrics import Scores, pool
from kb.evaluation.runs import write_file
from kb.evaluation.sets import FORMAT_VERSION, read_json

EVALS = Path(__file__).resolve().parent
RECORDED = EVALS / "recorded.json"
REAL = ("garden", "hugo")
GROUPS = ("example", "+".join(REAL))


def measure(group: str, corpora: Path) -> Scores:
    if group == "example":
        runs = [(EVALS.parent, "kb-retrieval")]
    else:
        runs = [(corpora / name, name) for name in REAL]
    parts = []
    for folder, name in runs:
        if not folder.is_dir():
            raise KbError(f"there is no {folder}. Run evals/fetch-corpora.py, or pass --corpora DIR")
        evaluation = Wiki(folder).evaluate(EVALS / f"{name}-heldout.json")
        for warning in evaluation.warnings:
            print(f"gate: {warning}", file=sys.stderr)
        parts.append(evaluation.sets[0].scores)
    return pool(parts)


def run(groups: list[str], corpora: Path, record: bool) -> bool:
    recorded = read_json(str(RECORDED)).get("top5", {}) if RECORDED.exists() else {}
    for group in groups:
        if not record and not isinstance(recorded.get(group), int | float):
            raise KbError(f"{RECORDED} has no figure for {group}. Record one: evals/gate.py --record")
    passed = True
    for group in groups:
        scores = measure(group, corpora)
        reasons = shortfalls(scores.top5, None if record else recorded[group])
        passed = passed and not reasons
        figures = f"{describe(scores.top5)}, top-1 {scores.top1.value:.1%}"
        print(f"{'FAILED' if reasons else 'ok':<8}{group:<13}{figures}", *reasons, sep="\n  ")
        recorded[group] = round(scores.top5.value, 8)
    if record and passed:
        write_file(str(RECORDED), json.dumps({"version": FORMAT_VERSION, "top5": recorded}, indent=2) + "\n")
        print(f"Wrote {RECORDED}")
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--corpora", type=Path, default=EVALS / "corpora", metavar="DIR", help="holds garden/ and hugo/"
    )
    parser.add_argument("--only", choices=GROUPS, help="gate just this one")
    parser.add_argument("--record", action="store_true", help="rewrite the figures, if they reach 85%%")
    options = parser.parse_args()
    try:
        return (
            0 if run([options.only] if options.only else list(GROUPS), options.corpora, options.record) else 1
        )
    except KbError as error:
        print(f"gate: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
