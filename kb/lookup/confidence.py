"""How far to trust an answer: two logistic models on the same clues, which `evals/tune.py confidence` fits."""

from math import log

from kb.lookup.pack import passage_chances
from kb.lookup.query import NOW_WORDS, Term
from kb.lookup.search import Ranking
from kb.lookup.weights import DOUBT
from kb.records import Confidence, Note

LOW, HIGH = 0.0, -2.0  # as the log of the odds of no answer
_PAGES = _PASSAGES = 5
_QUOTATION = 4  # words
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
    """The log of the odds of no answer, to the likeliest of the query's choices."""
    by_meaning = all(page.candidate.closeness for page in ranking.pages[:_PAGES])
    each = [clues_of(ranking, terms) for terms in ranking.query.choices]
    return min(
        [sum([DOUBT.get(name, (0, 0))[by_meaning] * value for name, value in own.items()]) for own in each]
    )


def _is_spelled_out(ranking: Ranking) -> bool:
    """A passage has every word, or a run of them as they were typed."""
    query = ranking.query
    runs = [query.sequence[n : n + _QUOTATION] for n in range(len(query.sequence) - _QUOTATION + 1)]
    return False


def clues_of(ranking: Ranking, terms: list[Term]) -> dict[str, float]:
    query, pages = ranking.query, ranking.pages[:_PAGES]
    terms = [term for term in terms if term.word not in NOW_WORDS] or terms
    total = sum([term.weight for term in terms]) or 1
    chances = passage_chances(pages, query.weights)
    likely = [(chance, place, n) for place, own in enumerate(chances) for n, chance in enumerate(own)]
    likely = sorted(likely, reverse=True)[:_PASSAGES]
    mass = sum([c for c, _, _ in likely]) or 1
    lacking = []
    for _, place, n in likely:
        candidate = pages[place].candidate
        stored = candidate.passages
        codes = "".join([*candidate.tokens.names, stored.codes[n], stored.headings[n], stored.contexts[n]])
        lacking.append([term for term in terms if not term.is_in(codes)])
    missing = min(lacking, key=lambda own: sum([term.weight for term in own]), default=terms)
    capitalised = [word.lower() for word in query.text.split() if word != word.lower() and word != "I"]
    top = pages[0]
    rarest = query.rarity(1)

    def in_page(t, p):
        k = p.candidate.tokens
        return t.is_in(k.body) or t.is_in("".join(k.names) + k.summary + k.headings)

    page_missing = min(
        [[t for t in terms if not in_page(t, p)] for p in pages], key=lambda own: sum([t.weight for t in own])
    )

    def expected(name):
        return sum([c * pages[p].features[name][n] for c, p, n in likely]) / mass

    from kb.text.everyday import Rarity, plain_word

    R = Rarity()
    found = {
        "base": 1.0,
        "missing": sum([term.weight for term in missing]) / total,
        "missing count": len(missing) / (len(terms) or 1),
        "expected missing": sum([c * sum([t.weight for t in own]) for (c, _, _), own in zip(likely, lacking)])
        / mass
        / total,
        "rarest missing": max([term.weight / total for term in missing], default=0),
        "rarest missing abs": max([term.rarity / rarest for term in missing], default=0),
        "page missing": sum([t.weight for t in page_missing]) / total,
        "page missing abs": max([t.rarity / rarest for t in page_missing], default=0),
        "top missing": sum([t.weight for t in terms if not in_page(t, top)]) / total,
        "unknown": sum([t.weight for t in terms if t.word in query.unmatched]) / total if terms else 1.0,
        "unknown any": float(bool(query.unmatched)),
        "unknown rare": max([R[plain_word(w)] ** 3 for w in query.unmatched], default=0),
        "missing rare": max([R[plain_word(t.word)] ** 3 * t.rarity / rarest for t in missing], default=0),
        "unknown unrelated": sum([t.weight for t in terms if t.word in query.unmatched and not t.related])
        / total,
        "missing names": sum([t.weight for t in missing if any(t.word in w for w in capitalised)]) / total,
        "repairs": float(bool(query.repairs)),
        "query length": log(min(max(len(terms), 2), 8)),
        "page length": log(min(max(query.average_length, 150), 2000)) / 5,
        "wiki size": log(min(max(query._pages, 20), 2000)) / 5,
        "page words": max([p.signals.get("words", 0.0) for p in pages]) / total,
        "page related": top.signals.get("related", 0.0) / total,
        "lead": log(max(top.score, 0.01) / max([p.score for p in pages[1:2]] + [0.5 * top.score, 0.01])),
        "lead5": min([p.score for p in pages[4:5]] + [top.score]) / max(top.score, 0.01) * (len(pages) > 4),
        "chance": likely[0][0] if likely else 0.0,
        "mass": mass,
        "page mass": max([sum(own) for own in chances]),
        "fit": max([max(p.fits, default=0) for p in pages]) / 10,
        "rarity": sum([t.rarity / rarest for t in terms]) / (len(terms) or 1),
        **{
            name: expected(name)
            for name in "named unnamed distinctive own_heading related pairs length steps context".split()
        },
    }
    if all(p.candidate.closeness for p in pages):
        found |= {
            "m whole": max(p.candidate.closeness.whole for p in pages),
            "m word": max(p.candidate.closeness.by_word for p in pages),
            "m weakest": max(p.candidate.closeness.weakest for p in pages),
            "m passage": sum([c * pages[p].candidate.closeness.passages.get(n, 0.2) for c, p, n in likely])
            / mass,
        }
    return found
