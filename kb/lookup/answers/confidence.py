"""How likely it is that the wiki has no answer: a logistic model, which `evals/tune.py confidence` fits."""

from math import log

from kb.lookup.answers.evidence import Coverage, Evidence
from kb.lookup.answers.reading import Reading
from kb.lookup.query import NOW_WORDS, ParsedQuery
from kb.lookup.search import Candidate
from kb.records import Confidence, Note

# What each sign adds to the log of the odds of no answer: by words alone, and with meaning.
# "same sense" takes off the part of a sentence's meaning that shared words alone explain.
SIGNS = {
    "base": (2.31, 6.76),
    "words together": (-4.61, -2.73),
    "stand-ins": (-9.07, -0.95),
    "page's words": (-5.19, -1.99),
    "unknown words": (2.74, 1.89),
    "rarest missing word": (2.47, 2.85),
    "missing names": (5.19, 4.73),
    "query length": (-3.87, -2.5),
    "page length": (4.73, 1.9),
    "word meaning": (0.0, -4.05),
    "sentence meaning": (0.0, -7.81),
    "weakest word": (0.0, -3.04),
    "same sense": (0.0, 3.76),
    "like words": (0.0, -5.69),
}
LOW, HIGH = 0.2, -3.0
_PAGES = 5
_REACH = 2  # sentences each way
_SHORT_WORD = 5
_NOTED = 0.75  # of the query, in a pending note


def confidence_of(reading: Reading, notes: list[tuple[float, Note]]) -> Confidence:
    """`notes` are the pending ones that match, each with its share of the query."""
    found, noted = reading.ranking.candidates(), max([share for share, _ in notes], default=0.0)
    if found and found[0].is_named:
        return "high"
    if not found:
        return "medium" if noted >= _NOTED else "low"
    query, signs = reading.ranking.query, signs_of(reading)
    doubt = doubt_of(reading, signs)
    if query.is_only_a_day:
        is_missing = not query.days
    else:
        is_partly_read = "limit" in dict(reading.evidence(found[0]).page.problems) and not query.unmatched
        is_missing = doubt > LOW and signs["words together"] < 1 and not is_partly_read
    if is_missing and noted < _NOTED:
        return "low"
    return "high" if doubt < HIGH and not query.repairs else "medium"


def doubt_of(reading: Reading, signs: dict[str, float]) -> float:
    """The log of the odds of no answer."""
    by_meaning = reading.ranking.by_meaning and all(
        each.home.meaning and each.home.meaning.has_read(each)
        for each in reading.ranking.candidates()[:_PAGES]
    )
    return sum([SIGNS[name][by_meaning] * value for name, value in signs.items()])


def signs_of(reading: Reading) -> dict[str, float]:
    """For a ranking with hits."""
    ranking, coverage, query = reading.ranking, reading.coverage, reading.ranking.query
    found = ranking.candidates()[:_PAGES]
    sentences = [(page, number) for page in map(reading.evidence, found) for number in page.scores]
    matches = [(page, number) for page, number in sentences if number in page.own or not page.own]
    capitalised = [word.lower() for word in ranking.text.split() if word != word.lower() and word != "I"]
    guessed = _mask(coverage, _doubtful_repairs(query, capitalised))
    names = _mask(
        coverage, [term.word for term in coverage.terms if any(term.word in word for word in capitalised)]
    )
    together = max([_window(*each) & ~guessed for each in matches], key=coverage.__getitem__, default=0)
    together |= _mask(coverage, NOW_WORDS) if together else 0
    closest = max(
        [(coverage[page.around[n]] + page.related[n], page.related[n]) for page, n in sentences] or [(0, 0)]
    )
    words = max([candidate.signals.get("words", 0.0) for candidate in found]) / (query.total_weight or 1)
    return {
        "base": 1.0,
        "words together": together.bit_count() / (len(coverage.terms) or 1),
        "stand-ins": 0.0 if guessed else closest[1],
        "page's words": words * (1 - coverage[guessed]),
        "unknown words": coverage[_mask(coverage, query.unmatched) | guessed] if coverage.terms else 1.0,
        "rarest missing word": max(
            [share for n, share in enumerate(coverage.shares) if not together >> n & 1] or [0]
        ),
        "missing names": coverage[names & ~together] if coverage.terms else bool(capitalised),
        "query length": log(min(max(len(coverage.terms), 2), 8)),
        # Long pages bring words together by chance.
        "page length": log(min(max(query.average_length, 150), 2000)) / 5,
        **(_signs_of_meaning(reading, found) if ranking.by_meaning else {}),
    }


def _signs_of_meaning(reading: Reading, found: list[Candidate]) -> dict[str, float]:
    """Of the best pages, and of their sentences by their chance of holding the answer."""
    odds = reading.odds(list(map(reading.evidence, found)))
    likely = [(chance, page.likeness[number]) for chance, page, number in odds]
    return {
        "word meaning": max([candidate.by_word for candidate in found]),
        "sentence meaning": sum([chance * like.whole for chance, like in likely]),
        "weakest word": sum([chance * like.weakest for chance, like in likely]),
        "same sense": sum([chance * like.present for chance, like in likely]),
        "like words": sum([chance * like.missing for chance, like in likely]),
    }


def _doubtful_repairs(query: ParsedQuery, capitalised: list[str]) -> list[str]:
    """A short word or a name is one edit from many others, unless two letters merely changed places."""
    return [
        repair.to
        for repair in query.repairs
        if repair.kind == "spelling"
        and sorted(repair.word) != sorted(repair.to)
        and (len(repair.word) <= _SHORT_WORD or any(repair.word in word for word in capitalised))
    ]


def _mask(coverage: Coverage, words: list[str] | frozenset[str]) -> int:
    return sum([1 << number for number, term in enumerate(coverage.terms) if term.word in words])


def _window(page: Evidence, number: int) -> int:
    mask = page.around[number]
    for near in range(number - _REACH, number + _REACH + 1):
        mask |= page.own.get(near, 0)
    return mask
