#!/usr/bin/env python3
"""The release gate: each held-out figure clears its bar, and is at most 2 points worse than recorded.json.

It gates top-5 and the answers: for the example wiki, for garden and hugo pooled, and for the blind
questions on hugo and runbooks. It gates the hints on prompts for the example wiki and garden.
Exit 1 is a failed gate; 2 is one that could not run.
"""

import argparse
import json
import sys
from pathlib import Path

from kb import KbError, Wiki
from kb.base.json_file import write_file
from kb.evaluation.gate import MIN_TOP5, describe
from kb.evaluation.metrics import Rate
from kb.evaluation.results import MODES, SetReport
from kb.evaluation.sets import FORMAT_VERSION, parse_lookups, read_json

from totals import hint_rates, pool, pool_answers, shortfalls

EVALS = Path(__file__).resolve().parent
RECORDED = EVALS / "recorded.json"
GROUPS = {"example": ["example"], "garden+hugo": ["garden", "hugo"], "blind": ["hugo", "runbooks"]}
ANSWER_BARS = {"answered": 0.75, "flagged": 0.5, "false_alarms": 0.2}
BLIND_BARS = {"usable": 0.6, "flagged": 0.5, "false_alarms": 0.2}  # for questions asked with no page in view
HINT_BARS = {"silent": 0.97, "right": 0.75}


def wiki_called(name: str, corpora: Path) -> Wiki:
    folder = EVALS.parent if name == "example" else corpora / name
    if not folder.is_dir():
        raise KbError(f"there is no {folder}. Run evals/fetch-corpora.py, or pass --corpora DIR")
    return Wiki(folder)


def measure(group: str, corpora: Path, questions: bool, meaning: bool) -> list[SetReport]:
    reports = []
    for name in GROUPS[group]:
        stem = f"{name}-answers" if questions else "kb-retrieval" if name == "example" else name
        stem = f"{name}-blind" if group == "blind" else stem
        evaluation = wiki_called(name, corpora).evaluate(
            EVALS / f"{stem}-heldout.json", deep=None if meaning else False, meaning=meaning
        )
        for warning in evaluation.warnings:
            print(f"gate: {warning}", file=sys.stderr)
        reports += evaluation.sets
    return reports


def measure_hints(name: str, corpora: Path) -> dict[str, Rate]:
    wiki, file = wiki_called(name, corpora), str(EVALS / f"{name}-prompts-heldout.json")
    wiki.index()
    prompts = parse_lookups(file, read_json(file))
    return hint_rates((each.expect, {hint.path for hint in wiki.hints(each.query).hints}) for each in prompts)


def described(rates: dict[str, Rate]) -> str:
    return ", ".join(f"{name} {each.value:.1%} of {each.of}" for name, each in rates.items())


def rounded(rates: dict[str, Rate]) -> dict[str, float]:
    return {name: round(each.value, 8) for name, each in rates.items()}


def verdict(group: str, figures: str, reasons: list[str]) -> bool:
    print(f"{'FAILED' if reasons else 'ok':<8}{group:<13}{figures}", *reasons, sep="\n  ")
    return not reasons


def run(groups: list[str], corpora: Path, record: bool, meaning: bool) -> bool:
    saved = read_json(str(RECORDED)) if RECORDED.exists() else {}
    own = saved.setdefault("meaning", {}) if meaning else saved
    top5, answers = own.setdefault("top5", {}), own.setdefault("answers", {})
    print(f"Scored {MODES['meaning' if meaning else 'words']}")
    for group in groups:
        if not record and not (isinstance(top5.get(group), int | float) and answers.get(group)):
            raise KbError(f"{RECORDED} has no figure for {group}. Record one: evals/gate.py --record")
    passed = True
    for group in groups:
        scores = pool([report.scores for report in measure(group, corpora, False, meaning)])
        reasons = shortfalls(
            {"top-5": scores.top5}, {"top-5": MIN_TOP5}, {} if record else {"top-5": top5[group]}
        )
        passed &= verdict(group, f"{describe(scores.top5)}, top-1 {scores.top1.value:.1%}", reasons)
        top5[group] = round(scores.top5.value, 8)

        found = [report.answers for report in measure(group, corpora, True, meaning)]
        if not all(found):
            raise KbError(f"a question set of {group} gives no `answer`")
        pooled, bars = pool_answers(found), BLIND_BARS if group == "blind" else ANSWER_BARS
        rates = {name: each for name in bars if (each := getattr(pooled, name))}
        reasons = shortfalls(rates, bars, {} if record else answers[group])
        passed &= verdict(group, described(rates), reasons)
        answers[group] = rounded(rates)

        if not meaning and group != "blind":  # hints never load the model
            name, hints = GROUPS[group][0], saved.setdefault("hints", {})
            rates = measure_hints(name, corpora)
            reasons = shortfalls(rates, HINT_BARS, {} if record else hints.get(name, {}))
            passed &= verdict(name, f"hints: {described(rates)}", reasons)
            hints[name] = rounded(rates)
    if record and passed:
        write_file(str(RECORDED), json.dumps({"version": FORMAT_VERSION, **saved}, indent=2) + "\n")
        print(f"Wrote {RECORDED}")
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--corpora",
        type=Path,
        default=EVALS / "corpora",
        metavar="DIR",
        help="holds garden/, hugo/ and runbooks/",
    )
    parser.add_argument("--only", choices=GROUPS, help="gate just this one")
    parser.add_argument("--record", action="store_true", help="rewrite the figures, if they clear the bars")
    parser.add_argument("--meaning", action="store_true", help="with meaning on, which has its own figures")
    options = parser.parse_args()
    try:
        groups = [options.only] if options.only else list(GROUPS)
        return 0 if run(groups, options.corpora, options.record, options.meaning) else 1
    except KbError as error:
        print(f"gate: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
