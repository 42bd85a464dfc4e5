"""Running a set's lookups through a search, and scoring what comes back."""

from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter

from kb.evaluation import metrics
from kb.evaluation.answers import Answer, same_heading
from kb.evaluation.metrics import DEPTH, SHOWN, Scores
from kb.evaluation.results import Miss, SectionScores, SetReport
from kb.evaluation.sets import LookupSet
from kb.records import SearchResult

Search = Callable[[str, int], SearchResult]
Render = Callable[[SearchResult], str]

_SMALLEST_HELD_OUT_KIND = 5  # the totals of fewer lookups all but name the misses


@dataclass(frozen=True)
class Outcome:
    answer: Answer
    ranked: list[str]
    milliseconds: float
    right_section: bool = False
    output_bytes: int | None = None

    @property
    def rank(self) -> int | None:
        return metrics.first_rank(self.ranked, self.answer.paths)

    @property
    def is_hit(self) -> bool:
        return metrics.is_within(self.rank, SHOWN)


def run_lookup(answer: Answer, search: Search, render: Render | None) -> Outcome:
    started = perf_counter()
    result = search(answer.lookup.query, DEPTH)
    milliseconds = (perf_counter() - started) * 1000
    ranked = [hit.path for hit in result.hits]
    result.hits = result.hits[:SHOWN]
    right_section = any(
        hit.path in answer.paths and same_heading(answer.section, hit.section.heading)
        for hit in result.hits
        if answer.section and hit.section
    )
    printed = len(f"{render(result)}\n".encode("utf-8", "replace")) if render else None
    return Outcome(answer, ranked, milliseconds, right_section, printed)


def score(outcomes: list[Outcome]) -> Scores:
    return metrics.score([(outcome.ranked, outcome.answer.paths) for outcome in outcomes])


def report_set(lookup_set: LookupSet, outcomes: list[Outcome]) -> SetReport:
    kinds: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        kinds.setdefault(outcome.answer.lookup.kind, []).append(outcome)
    smallest = _SMALLEST_HELD_OUT_KIND if lookup_set.held_out else 1
    sizes = [outcome.output_bytes for outcome in outcomes if outcome.output_bytes is not None]
    return SetReport(
        name=lookup_set.name,
        file=lookup_set.file,
        held_out=lookup_set.held_out,
        scores=score(outcomes),
        kinds={kind: score(kinds[kind]) for kind in sorted(kinds) if len(kinds[kind]) >= smallest},
        section=_section_scores([outcome for outcome in outcomes if outcome.answer.section]),
        latency_ms=metrics.spread(outcome.milliseconds for outcome in outcomes),
        output_bytes=metrics.spread(sizes) if sizes else None,
        misses=None if lookup_set.held_out else [_miss(each) for each in outcomes if not each.is_hit],
    )


def _section_scores(outcomes: list[Outcome]) -> SectionScores | None:
    if not outcomes:
        return None
    found = [outcome.right_section for outcome in outcomes if outcome.is_hit]
    return SectionScores(
        of_all=metrics.rate([outcome.right_section for outcome in outcomes]),
        of_found=metrics.rate(found) if found else None,
    )


def _miss(outcome: Outcome) -> Miss:
    lookup = outcome.answer.lookup
    return Miss(
        query=lookup.query,
        kind=lookup.kind,
        expect=outcome.answer.paths,
        rank=outcome.rank,
        got=outcome.ranked[:SHOWN],
    )
