"""Running a set's lookups through a search, and scoring what comes back."""

from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter

from kb.evaluation import metrics
from kb.evaluation.answers import Answer, same_heading
from kb.evaluation.metrics import DEPTH, SHOWN, Rate, Scores, Spread
from kb.evaluation.results import AnswerScores, Miss, SectionScores, SetReport
from kb.evaluation.sets import LookupSet, comparable
from kb.lookup.answers import ANSWER_BYTES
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
    printed: str | None = None
    is_flagged: bool = False  # as having no answer

    @property
    def output(self) -> bytes:
        return (self.printed or "").encode("utf-8", "replace")

    @property
    def is_answered(self) -> bool:
        seen = comparable(self.output[:ANSWER_BYTES].decode("utf-8", "ignore"))
        return any(comparable(text) in seen for text in self.answer.lookup.answer)

    @property
    def rank(self) -> int | None:
        return metrics.first_rank(self.ranked, self.answer.paths)

    @property
    def is_hit(self) -> bool:
        return metrics.is_within(self.rank, SHOWN)


def run_lookup(answer: Answer, search: Search, render: Render) -> Outcome:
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
    return Outcome(
        answer, ranked, milliseconds, right_section, render(result) + "\n", result.confidence == "low"
    )


def answerable(outcomes: list[Outcome]) -> list[Outcome]:
    """Only these have a rank."""
    return [outcome for outcome in outcomes if outcome.answer.lookup.is_answerable]


def score(outcomes: list[Outcome]) -> Scores:
    return metrics.score([(outcome.ranked, outcome.answer.paths) for outcome in answerable(outcomes)])


def score_answers(lookup_set: LookupSet, outcomes: list[Outcome]) -> AnswerScores | None:
    if not lookup_set.has_questions:
        return None
    asked = [outcome for outcome in outcomes if outcome.answer.lookup.answer]
    flags = [outcome.is_flagged for outcome in outcomes if not outcome.answer.lookup.is_answerable]
    kinds = _by_kind(lookup_set, asked)
    return AnswerScores(
        answered=metrics.rate([outcome.is_answered for outcome in asked]) if asked else None,
        kinds={kind: metrics.rate([outcome.is_answered for outcome in kinds[kind]]) for kind in kinds},
        flagged=metrics.rate(flags) if flags else None,
        false_alarms=metrics.rate([outcome.is_flagged for outcome in answerable(outcomes)]),
    )


def pool_answers(parts: list[AnswerScores]) -> AnswerScores:
    """As if their lookups were one set."""

    def pooled(rates: list[Rate | None]) -> Rate | None:
        return metrics.pool_rates(known) if (known := list(filter(None, rates))) else None

    kinds = {
        kind: [part.kinds[kind] for part in parts if kind in part.kinds]
        for part in parts
        for kind in part.kinds
    }
    return AnswerScores(
        answered=pooled([part.answered for part in parts]),
        kinds={kind: metrics.pool_rates(rates) for kind, rates in kinds.items()},
        flagged=pooled([part.flagged for part in parts]),
        false_alarms=metrics.pool_rates([part.false_alarms for part in parts]),
    )


def output_bytes(outcomes: list[Outcome]) -> Spread | None:
    sizes = [len(outcome.output) for outcome in outcomes if outcome.printed is not None]
    return metrics.spread(sizes) if sizes else None


def _by_kind(lookup_set: LookupSet, outcomes: list[Outcome]) -> dict[str, list[Outcome]]:
    kinds: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        kinds.setdefault(outcome.answer.lookup.kind, []).append(outcome)
    smallest = _SMALLEST_HELD_OUT_KIND if lookup_set.held_out else 1
    return {kind: kinds[kind] for kind in sorted(kinds) if len(kinds[kind]) >= smallest}


def report_set(lookup_set: LookupSet, outcomes: list[Outcome]) -> SetReport:
    ranked = answerable(outcomes)
    unanswered = [
        each.answer.lookup.query for each in ranked if each.answer.lookup.answer and not each.is_answered
    ]
    return SetReport(
        name=lookup_set.name,
        file=lookup_set.file,
        held_out=lookup_set.held_out,
        scores=score(outcomes),
        kinds={kind: score(own) for kind, own in _by_kind(lookup_set, ranked).items()},
        section=_section_scores([outcome for outcome in outcomes if outcome.answer.section]),
        latency_ms=metrics.spread(outcome.milliseconds for outcome in outcomes),
        output_bytes=output_bytes(outcomes),
        misses=None if lookup_set.held_out else [_miss(each) for each in ranked if not each.is_hit],
        answers=score_answers(lookup_set, outcomes),
        unanswered=None if lookup_set.held_out else unanswered,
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
