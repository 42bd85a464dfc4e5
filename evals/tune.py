#!/usr/bin/env python3
"""Fit the ranking weights, or measure what each signal is worth. Reads tuning sets only.

evals/tune.py ablate --corpora DIR [--cranfield FILE] [--deep]
evals/tune.py fit --corpora DIR [--cranfield FILE] [--deep] [WEIGHT...]
evals/tune.py sentences --corpora DIR [--agentwiki DIR] [WEIGHT...]
evals/tune.py confidence --corpora DIR [--agentwiki DIR] [--deep]
"""

import argparse
import math
from pathlib import Path
from statistics import mean

from kb import Wiki
from kb.evaluation.sets import comparable, load_set
from kb.lookup.answers.confidence import LOW, SIGNS, signs_of
from kb.lookup.answers.reading import Reading
from kb.lookup.answers.result import search_result
from kb.lookup.meaning.deep import DeepSearch
from kb.lookup.meaning.hub import find_model, model_name
from kb.lookup.search import Ranking
from kb.lookup.weights import WEIGHTS, Weights
from kb.pages.markdown import plain_text
from kb.text.names import fold

EVALS = Path(__file__).resolve().parent
BOUNDED = ("length_norm", "section_length_norm", "section_spread", "meaning_of_names")  # stay under 1
SWITCHES = {
    "names: title, slug and aliases": {"title": 0, "alias": 0, "name_fit": 0},
    "summary": {"summary": 0, "summary_fit": 0},
    "folder and tags": {"folder": 0, "tags": 0},
    "headings": {"heading": 0},
    "length normalisation": {"length_norm": 0, "title_length_norm": 0},
    "ceiling on repetition": {"text_ceiling": 1e9},
    "related words": {"related_name": 0, "related_summary": 0, "related_text": 0},
    "abbreviations and initials": {"abbreviation": 0, "initials": 0},
    "compounds and joined words": {"compound": 0, "joined": 0, "identifier": 0},
    "spelling repair": {"repair": False},
    "proximity": {"proximity": 0},
    "the best sentence": {"passage": 0},
    "links": {"link": 0},
    "demoting lists of links": {"listing": 0},
}
DEEP_SWITCHES = {"meaning word by word": {"word_meaning": 0}, "feedback": {"meaning_feedback": 0}}


class Corpus:
    def __init__(self, folder: Path, files: list[Path], deep: bool) -> None:
        wiki = Wiki(folder)
        self.reader = wiki.reader()
        sets = [load_set(wiki.config, str(file)) for file in files]
        if any(each.held_out for each in sets):
            raise SystemExit("held-out sets are never tuned on")
        self.lookups = [lookup for each in sets for lookup in each.lookups]
        self.deep = DeepSearch(find_model(model_name())) if deep else None
        if self.deep:
            self.deep.update(self.reader, None)

    def read(self, query: str, weights: Weights) -> Reading:
        ranking = Ranking(self.reader, query, 10, weights=weights)
        if self.deep:
            self.deep.deepen(ranking)
        return Reading(ranking)

    def chance_of_answer(self, weights: Weights) -> float:
        """The mean log of the chance that the best pages' odds give to sentences with the answer."""
        logs = []
        for lookup in (lookup for lookup in self.lookups if lookup.answer):
            reading, answers = self.read(lookup.query, weights), list(map(comparable, lookup.answer))
            odds = reading.odds(list(map(reading.evidence, reading.ranking.candidates()[:5])))
            right = [p for p, page, n in odds if any(each in comparable(page.texts[n]) for each in answers)]
            logs.append(math.log(sum(right) + 0.01))
        return mean(logs)

    def measure(self, weights: Weights) -> dict[str, float]:
        rows = []
        sections = []
        for lookup in self.lookups:
            reading = self.read(lookup.query, weights)
            found = reading.ranking.candidates()
            right = [place for place, each in enumerate(found) if each.tokens.path in lookup.expect]
            ideal = sum(map(discount, range(min(10, len(lookup.expect)))))
            first = min(right, default=math.inf)
            ndcg = sum(discount(place) for place in right if place < 10) / ideal
            smooth = sum(discount(smooth_place(found, place)) for place in right) / ideal
            rows.append((first < 1, first < 5, ndcg, smooth))
            if lookup.section and first < 5:
                section = search_result(reading, []).hits[first].section
                sections.append(bool(section) and fold(section.heading) == fold(plain_text(lookup.section)))
        figures = dict(
            zip(("top1", "top5", "ndcg", "smooth"), map(mean, zip(*rows, strict=True)), strict=True)
        )
        return {**figures, "section": mean(sections or [0])}


def discount(place: float) -> float:
    return 1 / math.log2(place + 2)


def smooth_place(found: list, place: int) -> float:
    """A near tie counts as half a place, so that the fit does not chase single lookups."""
    width = 0.04 * max(each.score for each in found) or 1.0
    gaps = [(each.score - found[place].score) / width for each in found if each is not found[place]]
    return place if found[place].is_named else sum(1 / (1 + math.exp(-gap)) for gap in gaps)


def changed(weights: Weights, **values: float) -> Weights:
    return Weights(**{**weights.to_dict(), **values})


def show(label: str, corpora: dict[str, Corpus], weights: Weights) -> None:
    cells = []
    for name, corpus in corpora.items():
        got = corpus.measure(weights)
        pair = f"{100 * got['top5']:.1f} / {100 * got['top1']:.1f}"
        cells.append(f"{got['ndcg']:.3f}" if name == "cranfield" else pair)
    print(f"| {label} | {' | '.join(cells)} |", flush=True)


def fit_confidence(questions: dict[str, Corpus], others: dict[str, Corpus]) -> None:
    """Logistic regression. Lookups of pages count a quarter: they only show what has an answer."""
    import numpy as np

    rows = [
        (name, share * (1 if lookup.expect else 1.5), not lookup.expect, list(signs_of(reading).values()))
        for share, corpora in ((1, questions), (0.25, others))
        for name, corpus in corpora.items()
        for lookup in corpus.lookups
        if (found := (reading := corpus.read(lookup.query, WEIGHTS)).ranking.candidates())
        and not found[0].is_named
    ]
    names, shares, is_none, signs = map(np.array, zip(*rows, strict=True))

    def fitted(used: np.ndarray) -> np.ndarray:
        weights, x = np.zeros(signs.shape[1]), signs[used]
        for _ in range(15):
            p = 1 / (1 + np.exp(-x @ weights))
            curve = (x.T * (shares[used] * p * (1 - p))) @ x + 0.05 * np.eye(len(weights))
            weights -= np.linalg.solve(curve, x.T @ (shares[used] * (p - is_none[used])) + 0.05 * weights)
        return weights

    print(dict(zip(SIGNS, fitted(shares > 0).round(2).tolist(), strict=False)))
    for name in questions:
        is_low, own = (
            signs @ fitted(names != name) > LOW,
            (names == name) & (shares >= 1),
        )
        caught, alarms = is_low[own & is_none].mean(), is_low[own & ~is_none].mean()
        print(f"{name}, fitted on the others: flags {caught:.0%} of unanswerable, {alarms:.0%} of the rest")


def fit(corpora: dict[str, Corpus], names: list[str]) -> Weights:
    """Coordinate ascent. A step is kept only if it helps on the whole and harms no corpus much."""

    def scores(weights: Weights, figure: str) -> list[float]:
        if figure == "sentence":  # a tenth of a log is about a point of the others
            return [corpus.chance_of_answer(weights) / 10 for corpus in corpora.values()]
        return [corpus.measure(weights)[figure] for corpus in corpora.values()]

    best = WEIGHTS
    for name in names:
        figure = next(filter(name.startswith, ("section", "sentence")), "smooth")
        current = scores(best, figure)
        for factor in (1.4, 1 / 1.4):
            start = getattr(best, name)
            while True:
                value = round(
                    getattr(best, name) ** (1 / factor) if name in BOUNDED else getattr(best, name) * factor,
                    3,
                )
                trial = scores(changed(best, **{name: value}), figure)
                gains = [after - before for before, after in zip(current, trial, strict=True)]
                if mean(gains) < 0.0004 or min(gains) < -0.003:
                    break
                best, current = changed(best, **{name: value}), trial
            if getattr(best, name) != start:
                print(f"{name}: {start} -> {getattr(best, name)}", flush=True)
                break
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", choices=["ablate", "fit", "sentences", "confidence"])
    parser.add_argument("weights", nargs="*", help="which to fit; default: all")
    parser.add_argument("--corpora", type=Path, default=EVALS / "corpora")
    parser.add_argument("--cranfield", type=Path, help="the Cranfield lookups")
    parser.add_argument("--agentwiki", type=Path, help="that corpus, which is not fetched")
    parser.add_argument("--deep", action="store_true")
    options = parser.parse_intermixed_args()
    sources = {
        name: (options.corpora / name, sorted(EVALS.glob(f"{name}-tuning*.json")))
        for name in ("garden", "hugo")
    }
    sources["example"] = EVALS.parent, [EVALS / "kb-retrieval.json"]
    if options.cranfield:
        sources["cranfield"] = options.corpora / "cranfield", [options.cranfield]
    corpora = {name: Corpus(*source, options.deep) for name, source in sources.items()}
    numbers = [name for name, value in WEIGHTS.to_dict().items() if isinstance(value, float)]
    if options.task in ("sentences", "confidence"):
        folders = {name: folder for name, (folder, _) in sources.items()} | {"agentwiki": options.agentwiki}
        sets = {name: sorted(EVALS.glob(f"{name}-answers-tuning*.json")) for name in folders if folders[name]}
        questions = {
            name: Corpus(folders[name], files, options.deep) for name, files in sets.items() if files
        }
        if options.task == "confidence":
            fit_confidence(questions, corpora)
        else:
            fit(questions, options.weights or [name for name in numbers if name.startswith("sentence")])
        return
    print(f"| switched off | {' | '.join(corpora)} |\n|{'---|' * (len(corpora) + 1)}")
    show("nothing", corpora, WEIGHTS)
    if options.task == "ablate":
        for label, values in (DEEP_SWITCHES if options.deep else SWITCHES).items():
            show(label, corpora, changed(WEIGHTS, **values))
    else:
        numbers = [name for name in numbers if not name.startswith("sentence")]
        names = options.weights or [name for name in numbers if options.deep or "meaning" not in name]
        show("nothing, after the fit", corpora, fit(corpora, names))


if __name__ == "__main__":
    main()
