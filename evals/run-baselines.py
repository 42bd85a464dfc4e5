#!/usr/bin/env python3
"""Score kb, rg and qmd on the same lookups, and print totals only."""

import argparse
import json
import sys
from pathlib import Path
from statistics import mean
from typing import Any

from kb import KbError
from kb.evaluation.baselines import UNMEASURED
from kb.evaluation.results import SetReport
from kb.render.evaluation import ANSWER_COLUMNS, SCORE_COLUMNS, answer_cells, percent, score_cells, table
from kb.results import plain

from totals import open_corpus, pool, pool_answers, pool_rates

EVALS = Path(__file__).resolve().parent
POOLED = ("tuning", "tuning-2", "heldout")  # garden's and hugo's lookups together
QUESTIONS = {
    "answers-tuning": ("agentwiki", "hugo"),
    "answers-tuning-2": ("example", "garden", "hugo"),
    "answers-heldout": ("example", "garden", "hugo"),
    "blind-tuning": ("hugo", "runbooks"),
    "blind-tuning-2": ("hugo", "runbooks"),
    "others-tuning": ("forge", "garden", "govuk", "handbook", "uv"),
    "blind-heldout": ("hugo", "runbooks"),
    "repos-tuning": ("click", "sqlite-utils"),
    "repos-heldout": ("click", "sqlite-utils"),
}
EXAMPLE = {"example": "kb-retrieval.json", "example-heldout": "kb-retrieval-heldout.json"}

Row = dict[str, Any]


def sources(name: str, options: argparse.Namespace) -> list[tuple[Path, Path]]:
    """Each wiki of a set, with its lookups."""
    if name in EXAMPLE:
        return [(EVALS.parent, EVALS / EXAMPLE[name])]
    if name in QUESTIONS:
        own = {"example": EVALS.parent, "agentwiki": options.agentwiki or options.corpora / "agentwiki"}
        stem = name.replace("repos", "blind").replace("others", "blind")
        return [(own.get(c, options.corpora / c), EVALS / f"{c}-{stem}.json") for c in QUESTIONS[name]]
    if name == "cranfield":
        return [(options.corpora / name, options.cranfield)]
    return [(options.corpora / corpus, EVALS / f"{corpus}-{name}.json") for corpus in ("garden", "hugo")]


def measure(pairs: list[tuple[Path, Path]], deep: bool, baselines: bool) -> list[Row]:
    def reports(**options: Any) -> list[SetReport]:
        found = [open_corpus(folder).evaluate(file, **options) for folder, file in pairs]
        for warning in (warning for each in found for warning in each.warnings):
            print(f"run-baselines: {warning}", file=sys.stderr)
        return [each.sets[0] for each in found]

    modes = {"kb-meaning": {"meaning": True}, "kb-deep": {"deep": True}} if deep else {}
    by_meaning = [kb_row(name, reports(**mode)) for name, mode in modes.items()]  # first: it needs a model
    by_words = reports(deep=False, baselines=baselines)
    rows = []
    for parts in zip(*(report.baselines or [] for report in by_words), strict=True):
        not_run = next((part.not_run for part in parts if part.not_run), None)
        scores = None if not_run else pool([part.scores for part in parts])
        row = {"method": parts[0].name, "version": parts[0].version, "scores": scores, "not_run": not_run}
        rows.append(row | answer_fields(parts))
    return [*rows, kb_row("kb", by_words), *by_meaning]


def kb_row(method: str, reports: list[SetReport]) -> Row:
    sections = [report.section for report in reports if report.section]
    rates = {key: [r for each in sections if (r := getattr(each, key))] for key in ("of_all", "of_found")}
    return {
        "method": method,
        "scores": pool([report.scores for report in reports]),
        "section": {key: pool_rates(found) if found else None for key, found in rates.items()},
        "not_run": None,
    } | answer_fields(reports)


def answer_fields(parts: Any) -> Row:
    """`bytes` is the mean of the sets' medians."""
    if not all(part.answers for part in parts):
        return {}
    sizes = [part.output_bytes.median for part in parts]
    return {"answers": pool_answers([part.answers for part in parts]), "bytes": round(mean(sizes))}


def as_text(name: str, rows: list[Row]) -> str:
    scored = [[row["method"], *score_cells(row["scores"])] for row in rows if row["scores"]]
    missing = [f"{row['method']}: not run: {row['not_run']}" for row in rows if row["not_run"]]
    lines = table([[name, *SCORE_COLUMNS], *scored])
    if judged := [row for row in rows if "answers" in row]:
        kinds = list(judged[0]["answers"].usable_kinds)
        cells = [
            [
                row["method"],
                *answer_cells(row["answers"], row["bytes"]),
                *map(percent, row["answers"].usable_kinds.values()),
            ]
            for row in judged
        ]
        lines += table([["", *ANSWER_COLUMNS, *kinds], *cells])
    return "\n".join([*lines, *missing, ""])


def main() -> int:
    known = [*POOLED, *QUESTIONS, *EXAMPLE, "cranfield"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", metavar="SET", help=f"{', '.join(known)}; default: tuning heldout")
    parser.add_argument(
        "--corpora", type=Path, default=EVALS / "corpora", metavar="DIR", help="holds a folder for each wiki"
    )
    parser.add_argument("--cranfield", type=Path, metavar="FILE", help="also these lookups, on DIR/cranfield")
    parser.add_argument("--agentwiki", type=Path, metavar="DIR", help="that corpus, for answers-tuning")
    parser.add_argument("--deep", action="store_true", help="also score kb with meaning on, and kb --deep")
    parser.add_argument("--kb-only", action="store_true", help="skip rg and qmd, which take minutes")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    options = parser.parse_args()
    names = [*(options.sets or ["tuning", "heldout"]), *["cranfield"] * bool(options.cranfield)]
    if unknown := [name for name in names if name not in known]:
        parser.error(f"there is no set {unknown[0]!r}. Choose from {', '.join(known)}")
    if "cranfield" in names and not options.cranfield:
        parser.error("the cranfield set needs --cranfield FILE")
    chosen = {name: sources(name, options) for name in names}
    for path in (path for pairs in chosen.values() for pair in pairs for path in pair):
        if not path.exists():
            parser.error(f"there is no {path}. Check the paths, or run evals/fetch-corpora.py")
    results = {}
    try:
        for name, pairs in chosen.items():
            results[name] = measure(pairs, options.deep, not options.kb_only)
            if not options.json:
                print(as_text(name, results[name]), flush=True)
    except KbError as error:
        print(f"run-baselines: {error}", file=sys.stderr)
        return 2
    if options.json:
        print(json.dumps({"version": 1, "sets": plain(results), "unmeasured": UNMEASURED}, indent=1))
    else:
        print(f"In brackets: 95% intervals. {UNMEASURED}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
