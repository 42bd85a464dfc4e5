#!/usr/bin/env python3
"""Fit the numbers in kb/search/weights.py, or measure what each is worth. Reads tuning sets only.

ablate      the figures with each weight switched off in turn
pages       the weights of pages, one step at a time
passages    the weights of passages, with figures for each corpus when it is left out of the fit
confidence  the weights of doubt, likewise
"""

import argparse
import math
from pathlib import Path
from statistics import mean

import numpy as np

from kb.evaluation.sets import comparable
from kb.search.confidence import HIGH, LOW, clues_of
from kb.search.ranking import Ranking
from kb.search.result import SHOWN
from kb.search.weights import WEIGHTS, Weights

from tuning import EVALS, Corpus, chances, find_corpora, fit_choices, outcome_of

Corpora = dict[str, Corpus]

NAMES = list(WEIGHTS.to_dict())
OF_PAGES = NAMES[: NAMES.index("page")]
OF_MEANING = [name for name in NAMES if "meaning" in name]
SWITCHED_OFF = {"text_ceiling": 1e9, "saturation": 1e-3}  # for the others, 0
_SPREAD_OVER = 10  # pages
UNDER_ONE = ("length_norm", "link")


def changed(weights: Weights, **values: float) -> Weights:
    return Weights(**weights.to_dict() | values)


def figures(corpora: Corpora, weights: Weights) -> str:
    found = [
        (outcome_of(answer, ranking), answer.lookup in corpus.blind)
        for corpus in corpora.values()
        for answer, ranking in corpus.rankings(weights)
        if answer.pages
    ]
    columns = [
        [each.is_hit for each, _ in found],
        [each.rank == 1 for each, _ in found],
        [each.is_usable for each, is_blind in found if is_blind],
        [each.is_usable for each, is_blind in found if each.is_asked and not is_blind],
    ]
    size = mean(len(each.output) for each, is_blind in found if is_blind)
    return " | ".join([*(f"{100 * mean(column):.1f}" for column in columns), f"{size:.0f}"])


def ablate(corpora: Corpora, names: list[str]) -> None:
    print(f"| switched off | top-5 | top-1 | usable, blind | usable, others | bytes, blind |\n|{'---|' * 6}")
    print(f"| nothing | {figures(corpora, WEIGHTS)} |")
    for name in names:
        weights = changed(WEIGHTS, **{name: SWITCHED_OFF.get(name, 0.0)})
        print(f"| {name} | {figures(corpora, weights)} |", flush=True)


def smooth_gain(ranking: Ranking, paths: list[str]) -> float:
    """By the first right page's place. A near tie counts as half, so that no fit chases single lookups."""
    pages = ranking.pages
    right = next((page for page in pages if page.path in paths), None)
    if not right:
        return 0.0
    scores = sorted([page.score for page in pages], reverse=True)[:_SPREAD_OVER]
    width = 0.1 * (scores[0] - scores[-1]) or 1.0  # or a fit would gain by what it takes off every score
    ahead = sum(
        (1 + math.tanh((page.score - right.score) / width / 2)) / 2 for page in pages if page is not right
    )
    return 1 / math.log2(2 + (pages.index(right) if ranking.is_named else ahead))


def fit_pages(corpora: Corpora, names: list[str]) -> None:
    """A step is kept only if it helps whichever corpus is left out."""

    def gains(weights: Weights) -> np.ndarray:
        each = (corpus.rankings(weights) for corpus in corpora.values())
        return np.array(
            [mean(smooth_gain(r, answer.paths) for answer, r in own if answer.pages) for own in each]
        )

    best, current = WEIGHTS, gains(WEIGHTS)
    for name in names:
        start = getattr(best, name)
        for factor in (1.35, 1 / 1.35):
            while True:
                value = getattr(best, name)
                trial = changed(
                    best, **{name: round(value ** (1 / factor) if name in UNDER_ONE else value * factor, 3)}
                )
                step = gains(trial) - current
                if step.sum() - step.max() < 0.0001 * len(step):
                    break
                best, current = trial, current + step
            if getattr(best, name) != start:
                print(f"{name}: {start} -> {getattr(best, name)}", flush=True)
                break
    print(f"before | {figures(corpora, WEIGHTS)}\nafter  | {figures(corpora, best)}")


def fit_passages(corpora: Corpora) -> None:
    """Each string that an output needs is one choice among the passages of the pages shown."""
    choices: dict[str, list] = {name: [] for name in corpora}
    names: list[str] = []
    for name, corpus in corpora.items():
        for answer, ranking in corpus.rankings(WEIGHTS):
            pages, lookup = [page for page in ranking.pages[:SHOWN] if page.fits], answer.lookup
            if not (pages and (lookup.parts or lookup.answer)) or ranking.is_named:
                continue
            names = ["page", *(name for name in pages[0].features if name in NAMES)]
            best = max(page.score for page in pages)
            values = np.hstack(
                [[[page.score / best] * len(page.fits), *map(page.features.get, names[1:])] for page in pages]
            ).T
            stored = [page.candidate.passages for page in pages]
            texts = [comparable("".join(own.texts[slice(*run)])) for own in stored for run in own.runs]
            wanted = [[part] for part in lookup.parts] or [lookup.answer]
            for strings in wanted:
                is_right = np.array([any(comparable(each) in text for each in strings) for text in texts])
                if is_right.any():
                    choices[name].append((values, is_right, (1 + (lookup in corpus.blind)) / len(wanted)))
    for name, own in choices.items():
        weights = fit_choices([each for other in choices if other != name for each in choices[other]])
        if own:
            chance = mean(chances(values @ weights)[is_right].sum() for values, is_right, _ in own)
            print(f"{name}, fitted on the others: the right passages get a chance of {chance:.3f}")
    weights = fit_choices([each for own in choices.values() for each in own])
    print(dict(zip(names, weights.round(2).tolist(), strict=True)))


def fit_confidence(corpora: Corpora) -> None:
    rows = [
        (
            name,
            answer.lookup in corpus.blind,
            outcome_of(answer, ranking),
            clues_of(ranking, ranking.query.words),
        )
        for name, corpus in corpora.items()
        for answer, ranking in corpus.rankings(WEIGHTS)
        if ranking.pages and not ranking.is_named and (answer.lookup.answer or not answer.pages)
    ]
    owners, is_blind = np.array([row[0] for row in rows]), np.array([row[1] for row in rows])
    is_none = np.array([not row[2].answer.pages for row in rows])
    holds = np.array([row[2].is_answered for row in rows])
    clues = np.array([list(row[3].values()) for row in rows])
    counts = np.where(is_blind, 1, 0.5)

    def fitted(used: np.ndarray) -> np.ndarray:
        options = np.stack([clues, 0 * clues], axis=1)
        return fit_choices(
            [(options[n], np.array([not holds[n], holds[n]]), counts[n]) for n in np.flatnonzero(used)]
        )

    doubt = np.zeros(len(rows))
    for name in corpora:
        doubt[owners == name] = clues[owners == name] @ fitted(owners != name)
    print("Each corpus by a fit on the others:")
    for label, own in (("blind", is_blind), ("other questions", ~is_blind)):
        low, high = doubt > LOW, own & (doubt < HIGH)
        print(
            f"{label}: flags {low[own & is_none].mean():.1%} of the unanswerable and"
            f" {low[own & ~is_none].mean():.1%} of the rest;"
            f" {holds[high].mean():.1%} of {high.sum()} high ones hold the answer"
        )
    print(dict(zip(rows[0][3], fitted(counts > 0).round(2).tolist(), strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", choices=["ablate", "pages", "passages", "confidence"])
    parser.add_argument("weights", nargs="*", metavar="WEIGHT", help="only these, for ablate and pages")
    parser.add_argument("--corpora", type=Path, default=EVALS / "corpora", metavar="DIR")
    parser.add_argument("--set", type=Path, action="append", default=[], help="another CORPUS-tuning.json")
    parser.add_argument("--deep", action="store_true", help="with meaning")
    options = parser.parse_intermixed_args()
    corpora = find_corpora(options.corpora, options.set, options.deep)
    if options.task == "ablate":
        ablate(corpora, options.weights or [name for name in NAMES if (name in OF_MEANING) == options.deep])
    elif options.task == "pages":
        fit_pages(
            corpora, options.weights or [name for name in OF_PAGES if (name in OF_MEANING) == options.deep]
        )
    else:
        (fit_passages if options.task == "passages" else fit_confidence)(corpora)


if __name__ == "__main__":
    main()
