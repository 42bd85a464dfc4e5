"""Running a set's lookups through a search, and scoring what comes back."""

from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter

from kb.evaluation import metrics
from kb.evaluation.answers import Answer, same_heading
from kb.evaluation.metrics import DEPTH, SHOWN, Rate, Scores, Spread
from kb.evaluation.results import AnswerScores, Miss, SectionScores, SetReport
from kb.evaluation.sets import LookupSet, comparable
from kb.results import Confidence, SearchResult
from kb.search.pack import ANSWER_BYTES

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
    confidence: Confidence = "medium"

    @property
    def output(self) -> bytes:
        return (self.printed or "").encode("utf-8", "replace")

    def _shows(self, text: str) -> bool:
        return comparable(text) in comparable(self.output[:ANSWER_BYTES].decode("utf-8", "ignore"))

    @property
    def is_answered(self) -> bool:
        lookup = self.answer.lookup
        return (
            any(map(self._shows, lookup.answer)) if lookup.answer else bool(lookup.parts) and self.is_usable
        )

    @property
    def is_usable(self) -> bool:
        parts = self.answer.lookup.parts
        return all(map(self._shows, parts)) if parts else self.is_answered

    @property
    def is_asked(self) -> bool:
        return bool(self.answer.lookup.answer or self.answer.lookup.parts)

    @property
    def rank(self) -> int | None:
        return metrics.first_rank(self.ranked, self.answer.paths)

    @property
    def is_hit(self) -> bool:
        return metrics.is_within(self.rank, SHOWN)


def run_lookup(answer: Answer, search: Search, render: Render) -> Outcome:
    started = perf_counter()
    result = search(answer.lookup.query, SHOWN)  # more hits would take room from passages
    milliseconds = (perf_counter() - started) * 1000
    ranked = [hit.path for hit in search(answer.lookup.query, DEPTH).hits]
    right_section = any(
        hit.path in answer.paths and same_heading(answer.section, hit.section.heading)
        for hit in result.hits
        if answer.section and hit.section
    )
    return Outcome(answer, ranked, milliseconds, right_section, render(result) + "\n", result.confidence)


def answerable(outcomes: list[Outcome]) -> list[Outcome]:
    """Only these have a rank."""
    return [outcome for outcome in outcomes if outcome.answer.lookup.is_answerable]


def score(outcomes: list[Outcome]) -> Scores:
    return metrics.score([(outcome.ranked, outcome.answer.paths) for outcome in answerable(outcomes)])


def score_answers(lookup_set: LookupSet, outcomes: list[Outcome]) -> AnswerScores | None:
    if not lookup_set.has_questions:
        return None
    asked = [each for each in outcomes if each.is_asked]
    unanswerable = [each for each in outcomes if not each.answer.lookup.is_answerable]
    kinds = _by_kind(lookup_set, asked)

    def share(values: list[bool]) -> Rate | None:
        return metrics.rate(values) if values else None

    return AnswerScores(
        answered=share([each.is_answered for each in asked]),
        kinds={kind: metrics.rate([each.is_answered for each in kinds[kind]]) for kind in kinds},
        usable=share([each.is_usable for each in asked]),
        usable_kinds={kind: metrics.rate([each.is_usable for each in kinds[kind]]) for kind in kinds},
        flagged=share([each.confidence == "low" for each in unanswerable]),
        false_alarms=metrics.rate([each.confidence == "low" for each in answerable(outcomes)]),
        high_answered=share([each.is_answered for each in asked + unanswerable if each.confidence == "high"]),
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
    unanswered = [each.answer.lookup.query for each in ranked if each.is_asked and not each.is_usable]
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
