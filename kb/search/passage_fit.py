"""How well each passage of a page fits a query, whatever the page's own score."""

from math import log
from operator import mul

from kb.base.clock import local_day
from kb.index.schema import ASIDE, STEPS, day_number
from kb.search.query import ParsedQuery
from kb.search.retrieve import Candidate

_SATURATION, _LENGTH_NORM, _USUAL_LENGTH = 1.5, 0.4, 60  # BM25's, for a passage's words
_SAME_THING = 0.7  # of the best dated passage's coverage
_WHOLE = 0.99  # of the query
_QUOTED = 10.0  # as the log of the odds: a quoted phrase decides

Features = dict[str, list[float]]  # by the name of its weight, a value for each passage


def _by_words(query: ParsedQuery, candidate: Candidate) -> Features:
    passages, names = candidate.passages, "".join(candidate.tokens.names)
    codes, headings, contexts = passages.codes, passages.headings, passages.contexts
    count, texts = len(codes), [own + "\0" + heading for own, heading in zip(codes, headings, strict=True)]
    any_text, any_context = "".join(texts), "".join({*contexts})

    def having(code: str) -> list[int]:
        return [n for n, text in enumerate(texts) if code in text] if code in any_text else []

    coverage, words, unnamed, distinctive, context, related, pairs = ([0.0] * count for _ in range(7))
    sections = passages.sections()
    in_section = [0.0] * count
    named = named_words = 0.0
    for term in query.terms:
        share, is_named = term.weight / query.total_weight, term.is_in(names)
        named, named_words = named + share * is_named, named_words + is_named
        times: dict[int, float] = {}
        around: set[int] = set()
        for code, worth in term.forms:
            for n in having(code):
                norm = 1 - _LENGTH_NORM + _LENGTH_NORM * len(codes[n]) / _USUAL_LENGTH
                times[n] = times.get(n, 0.0) + worth * (codes[n].count(code) / norm + (code in headings[n]))
            if code in any_context:
                around.update([n for n, text in enumerate(contexts) if code in text])
        rarity = log((count + 1) / (len(times) + 0.5)) / log(2 * count + 2) if count else 0.0
        for n, frequency in times.items():
            met = share * frequency / (frequency + _SATURATION)
            distinctive[n] += met * rarity
            unnamed[n] += met * (not is_named)
        for n in around:
            context[n] += share
        if is_named:
            continue
        seen = around.union(times)
        for n in seen:
            coverage[n] += share
            words[n] += 1
        for first in {sections[n] for n in seen}:
            in_section[first] += share
        for code, closeness in term.related:
            for n in having(code):
                related[n] += share * closeness * (n not in seen)
                seen.add(n)
    for pair in query.pairs:
        for n in having(pair):
            pairs[n] += 1 / len(query.pairs)
    fits = {own: query.share_of(own) for own in {*headings}}
    fits[candidate.tokens.names[0]] = 0.0  # the title is no more one passage's heading than another's
    return {
        "coverage": [named + each for each in coverage],
        "words": [(named_words + each) / (len(query.terms) or 1) for each in words],
        "section": [named + in_section[first] for first in sections],
        "named": [named] * count,
        "unnamed": unnamed,
        "distinctive": distinctive,
        "own_heading": [fits[own] for own in headings],
        "context": context,
        "related": related,
        "pairs": pairs,
        "length": [log(1 + len(own) / 8) for own in codes],
        "steps": [kind == STEPS for kind in passages.kinds],
        "steps_asked": [kind == STEPS and query.asks_how for kind in passages.kinds],
        "aside": [-(kind == ASIDE and not unnamed[n]) for n, kind in enumerate(passages.kinds)],
    }


def features_of(query: ParsedQuery, candidates: list[Candidate]) -> dict[Candidate, Features]:
    found = {each: _by_words(query, each) for each in candidates}
    newest = _newness(query, found)
    return {each: own | {"newest": newest[each]} for each, own in found.items()}


def _newness(query: ParsedQuery, features: dict[Candidate, Features]) -> dict[Candidate, list[float]]:
    """Of passages with about the same words of the query at different days, the latest gains most."""
    today = day_number(local_day())
    dated = [
        (day, own["coverage"][n], candidate, n)
        for candidate, own in features.items()
        for n, day in enumerate(candidate.passages.days)
        if 0 < day <= today
    ]
    best = max([coverage for _, coverage, _, _ in dated], default=0.0)
    alike = [each for each in dated if each[1] >= _SAME_THING * best > 0]
    places = {day: place for place, day in enumerate(sorted({each[0] for each in alike}, reverse=True), 1)}
    found = {candidate: [0.0] * len(own["coverage"]) for candidate, own in features.items()}
    if len(places) > 1 and not query.days:
        # The more days say something about it, the likelier that it changes.
        changing = log(len(places)) + query.asks_for_latest
        for day, _, candidate, n in alike:
            found[candidate][n] = changing / places[day]
    return found


def rival_days(candidate: Candidate, features: Features) -> dict[int, int]:
    """The day of each passage that has all of the query, where passages of other days have it too."""
    both = zip(features["newest"], features["coverage"], strict=True)
    return {n: candidate.passages.days[n] for n, (newest, met) in enumerate(both) if newest and met > _WHOLE}


def gains_by_date(dated: list[tuple[int, float]]) -> list[float]:
    """What each (day, score) gains when they trade scores, so that the latest has the best."""
    scores = sorted([score for _, score in dated])
    by_date = sorted(range(len(dated)), key=dated.__getitem__)
    traded = dict(zip(by_date, scores, strict=True))
    return [traded[n] - score for n, (_, score) in enumerate(dated)]


def best_evidence(query: ParsedQuery, features: Features) -> float:
    """What its best passage says for a page. Length and steps only choose between one page's passages."""
    weights = query.weights
    pairs, length, newest = weights.best_pairs, weights.best_length, weights.best_newest
    rows = zip(*map(features.get, ("coverage", "related", "pairs", "length", "newest")), strict=True)
    return max(
        [0.0, *[met + near + pairs * p - length * size + newest * n for met, near, p, size, n in rows]]
    )


def passage_fits(query: ParsedQuery, candidate: Candidate, features: Features) -> list[float]:
    """For each passage, the log of the odds that it holds the answer."""
    codes = candidate.passages.codes
    weights = [getattr(query.weights, name, 0.0) for name in features]  # `coverage` only judges pages
    fits = [sum(map(mul, weights, values)) for values in zip(*features.values(), strict=True)]
    for n, own in enumerate(codes if query.phrases else ()):
        fits[n] += _QUOTED * sum([any(form in own for form in forms) for forms in query.phrases])
    days = rival_days(candidate, features)
    for n, gain in zip(days, gains_by_date([(day, fits[n]) for n, day in days.items()]), strict=True):
        fits[n] += gain
    return fits
