"""How far to trust an answer: a logistic model, which `evals/tune.py confidence` fits."""

from math import log

from kb.results import Confidence, Note
from kb.search.pack import passage_chances
from kb.search.page_scores import ScoredPage
from kb.search.query import NOW_WORDS, Term
from kb.search.ranking import Ranking
from kb.search.weights import DOUBT

LOW, HIGH = 1.0, -2.1  # as the log of the odds that the output lacks the answer
_PAGES = _PASSAGES = 5
_QUOTATION, _QUOTED_TERMS = 4, 3  # words in a row, and how many of them are no stop words
_NOTED = 0.75  # of the query, in a pending note


def confidence_of(ranking: Ranking, notes: list[tuple[float, Note]]) -> Confidence:
    """`notes` are the pending ones that match, each with its share of the query."""
    query, pages = ranking.query, ranking.pages
    is_noted = any(share >= _NOTED for share, _ in notes)
    if ranking.is_named:
        return "high"
    if not pages:
        return "medium" if is_noted else "low"
    doubt = doubt_of(ranking)
    if query.is_only_a_day:
        is_missing = not query.days
    else:
        is_partly_read = "limit" in dict(pages[0].candidate.page.problems) and not query.unmatched
        is_missing = doubt > LOW and not is_partly_read and not _is_spelled_out(ranking)
    if is_missing and not is_noted:
        return "low"
    return "high" if doubt < HIGH and not (query.repairs or query.unknown_names) else "medium"


def doubt_of(ranking: Ranking) -> float:
    """The log of the odds that the best passages lack the answer, to the likeliest of the query's choices."""
    doubts = []
    for terms in ranking.query.choices:
        clues = clues_of(ranking, terms)
        doubts.append(sum([DOUBT[name]["word meaning" in clues] * value for name, value in clues.items()]))
    return min(doubts)


def clues_of(ranking: Ranking, terms: list[Term]) -> dict[str, float]:
    """For a ranking with pages."""
    query, pages = ranking.query, ranking.pages[:_PAGES]
    terms = [term for term in terms if term.word not in NOW_WORDS] or terms
    total = sum([term.weight for term in terms]) or 1
    likely = _likeliest_passages(ranking)
    chance = sum([own for own, _, _ in likely])
    lacking = [[term for term in terms if not term.is_in(_codes(page, n))] for _, page, n in likely]
    missing = min(lacking, key=lambda own: sum([term.weight for term in own]), default=terms)
    names = " ".join([word.lower() for word in query.text.split() if word != word.lower() and word != "I"])

    def usual(feature: str) -> float:
        return sum([own * page.features[feature][n] for own, page, n in likely]) / (chance or 1)

    def best(signal: str) -> float:
        return max([page.signals.get(signal, 0.0) for page in pages]) / total

    unknown = [term for term in terms if term.word in query.unmatched and not term.related]
    clues = {
        "base": 1.0,
        "query length": log(min(max(len(terms), 2), 8)),
        "missing words": len(missing) / len(terms) if terms else 1.0,
        "missing names": sum([term.weight for term in missing if term.word in names]) / total,
        "unknown words": sum([term.weight for term in unknown]) / total if terms else 1.0,
        "page's words": best("words"),
        "page's related words": best("related"),
        "related words": usual("related"),
        "passage length": usual("length"),  # long ones bring words together by chance
        "few rivals": chance,
    }
    close = [own for page in pages if (own := page.candidate.closeness) and own.is_whole]
    if len(close) == len(pages):
        clues["word meaning"] = max([own.by_word for own in close])
        clues["weakest word"] = max([own.weakest for own in close])
    return clues


def _likeliest_passages(ranking: Ranking) -> list[tuple[float, ScoredPage, int]]:
    pages = ranking.pages[:_PAGES]
    chances = zip(pages, passage_chances(pages, ranking.query.weights), strict=True)
    found = [(chance, page, n) for page, own in chances for n, chance in enumerate(own)]
    return sorted(found, key=lambda each: -each[0])[:_PASSAGES]


def _codes(page: ScoredPage, passage: int) -> str:
    stored = page.candidate.passages
    return "".join(
        [
            *page.candidate.tokens.names,
            stored.headings[passage],
            stored.contexts[passage],
            stored.codes[passage],
        ]
    )


def _is_spelled_out(ranking: Ranking) -> bool:
    """A passage has every word or, as with a pasted message, a run of them as they were typed."""
    query = ranking.query
    own = {term.forms[0][0] for term in query.words}
    runs = [query.sequence[n : n + _QUOTATION] for n in range(len(query.sequence) - _QUOTATION + 1)]
    runs = [run for run in runs if len(own.intersection(run)) >= _QUOTED_TERMS]
    return any(
        any(map(codes.__contains__, runs))
        or any(terms and all(t.is_in(codes) for t in terms) for terms in query.choices)
        for codes in [_codes(page, n) for _, page, n in _likeliest_passages(ranking)]
    )
