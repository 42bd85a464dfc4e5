"""What `kb eval` returns. For a held-out set, every field about single lookups is null."""

from typing import Literal

from kb.evaluation.metrics import Rate, Scores, Spread
from kb.results import Record

Mode = Literal["words", "meaning", "deep"]
MODES: dict[Mode, str] = {
    "words": "by words alone",
    "meaning": "with meaning where the words leave doubt",
    "deep": "with --deep",
}


class Miss(Record):
    query: str
    kind: str
    expect: list[str]
    rank: int | None  # null beyond the top 10
    got: list[str]


class SectionScores(Record):
    """How often a right page's best section is the right one, over the lookups that give a section."""

    of_all: Rate
    of_found: Rate | None  # of those whose page is in the top 5


class Coverage(Record):
    """How often the right section is inside `budget` tokens."""

    budget: int
    method: Literal["context", "pages"]  # pages: the top ones printed whole
    whole: Rate
    part: Rate  # whole or in part


class AnswerScores(Record):
    """What the printed text does for a reader. Each is null where the set has no such lookups."""

    answered: Rate | None  # of the lookups that give an `answer`: one of its texts is printed
    kinds: dict[str, Rate]  # the same, by kind
    usable: Rate | None  # all of their `parts` are printed; without parts, as `answered`
    usable_kinds: dict[str, Rate]
    flagged: Rate | None  # of the unanswerable ones: said to have no answer
    false_alarms: Rate  # of the others: said to have none
    high_answered: Rate | None  # of the outputs with high confidence: those that hold the answer


class Baseline(Record):
    name: str
    version: str | None = None
    scores: Scores | None = None
    latency_ms: Spread | None = None  # of whole processes
    not_run: str | None = None  # why there are no scores
    answers: AnswerScores | None = None
    output_bytes: Spread | None = None


class RankChange(Record):
    query: str
    before: int | None
    after: int | None


class PairedTest(Record):
    wins: int
    losses: int
    p: float


class Comparison(Record):
    paired: int
    unpaired: int  # lookups that the saved run does not have
    rank: PairedTest
    top1: PairedTest
    top5: PairedTest
    won: list[RankChange] | None
    lost: list[RankChange] | None


class SetReport(Record):
    name: str
    file: str
    held_out: bool
    scores: Scores
    kinds: dict[str, Scores]
    section: SectionScores | None
    latency_ms: Spread  # of the search alone, in a running process
    output_bytes: Spread | None
    misses: list[Miss] | None
    context: list[Coverage] | None = None
    baselines: list[Baseline] | None = None
    comparison: Comparison | None = None
    answers: AnswerScores | None = None  # null unless the set has answers or unanswerable lookups
    unanswered: list[str] | None = None  # the queries whose output is not usable


class Evaluation(Record):
    pages: int
    deep: bool  # whether meaning was forced
    mode: Mode = "words"
    sets: list[SetReport]
    warnings: list[str]
    written: list[str]


class AddedLookup(Record):
    file: str
    query: str
    expect: list[str]
    changed: bool  # false if the set had all of it already
    lookups: int
    rank: int | None  # today; null beyond the top 10
