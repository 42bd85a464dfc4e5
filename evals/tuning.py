"""The tuning sets as evals/tune.py runs them, and the one regression that it fits. Needs numpy."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from kb.evaluation.answers import Answer, find_answers
from kb.evaluation.scoring import Outcome
from kb.evaluation.sets import load_set
from kb.search.layout import render_hits
from kb.search.query import ParsedQuery
from kb.search.ranking import Ranking
from kb.search.result import SHOWN, search_result
from kb.search.retrieve import Meaning, Source
from kb.search.stretches import Remarks
from kb.search.weights import Weights

from totals import open_corpus

EVALS = Path(__file__).resolve().parent
_RIDGE = 0.1


class Corpus:
    def __init__(self, folder: Path, files: list[Path], deep: bool) -> None:
        wiki = open_corpus(folder)
        self._reader = wiki.reader()
        sets = [load_set(wiki.config, str(file)) for file in files]
        if any(each.held_out for each in sets):
            raise SystemExit("held-out sets are never tuned on")
        self.answers = [answer for each in sets for answer in find_answers(self._reader, each)]
        self.blind = {lookup for each in sets if "blind" in each.name for lookup in each.lookups}
        self._meanings: dict[str, Meaning | None] = {}
        if deep:
            search = wiki._view.deep_search(download=True)
            search.update(self._reader, None)
            for answer, ranking in list(self.rankings(Weights())):
                self._meanings[answer.lookup.query] = search.meaning_of(ranking, ranking.sources[0])

    def rankings(self, weights: Weights) -> Iterator[tuple[Answer, Ranking]]:
        for answer in self.answers:
            text = answer.lookup.query
            source = Source(self._reader, meaning=self._meanings.get(text))
            yield answer, Ranking(ParsedQuery(self._reader, text, weights), [source], SHOWN)


def outcome_of(answer: Answer, ranking: Ranking) -> Outcome:
    result = search_result(ranking, [], lambda _: Remarks(), False, None)
    return Outcome(
        answer, [hit.path for hit in result.hits], 0, False, render_hits(result), result.confidence
    )


def find_corpora(folder: Path, others: list[Path], deep: bool) -> dict[str, Corpus]:
    """A set's file is named after its corpus. Those whose corpus is not in `folder` are left out."""
    files: dict[str, list[Path]] = {"example": [EVALS / "kb-retrieval.json"]}
    for file in sorted(EVALS.glob("*-tuning*.json")) + others:
        name = file.name.partition("-tuning")[0].removesuffix("-blind").removesuffix("-answers")
        if name == "example" or (folder / name).is_dir():
            files.setdefault(name, []).append(file)
    return {
        name: Corpus(EVALS.parent if name == "example" else folder / name, own, deep)
        for name, own in files.items()
    }


def fit_choices(choices: list[tuple[np.ndarray, np.ndarray, float]]) -> np.ndarray:
    """The weights under which the right options are likeliest, by Newton's method.

    Each choice has a row of values for each option, which of them are right, and what the choice counts for.
    """
    weights = np.zeros(choices[0][0].shape[1])
    for _ in range(25):
        slope, curve = -_RIDGE * weights, _RIDGE * np.eye(len(weights))
        for values, is_right, counts in choices:
            chance = chances(values @ weights)
            right, usual = chances((values @ weights)[is_right]), chance @ values
            slope += counts * (right @ values[is_right] - usual)
            curve += counts * ((values.T * chance) @ values - np.outer(usual, usual))
        weights += 0.7 * np.linalg.solve(curve, slope)
    return weights


def chances(logs: np.ndarray) -> np.ndarray:
    odds = np.exp(logs - logs.max())
    return odds / odds.sum()
