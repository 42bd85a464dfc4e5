"""Which of a page's sections answers a query."""

from kb.index.schema import PageTokens
from kb.lookup.query import ParsedQuery
from kb.lookup.weights import Weights


def section_scores(page: PageTokens, query: ParsedQuery, weights: Weights) -> list[float]:
    """One score for the text before the first heading, then one for each heading's own text."""
    body = page.body
    ends = [*page.starts, len(body)]
    headings = ["", *page.headings.split("\n")]
    average = max(len(body) / len(ends), 40)
    scores = [0.0] * len(ends)
    for term in query.terms:
        frequencies: dict[int, float] = {}
        near = [(code, weights.section_related * closeness) for code, closeness in term.near_forms]
        for code, share in term.forms + near:
            for number, count in _counts(body, code, ends).items():
                size = ends[number] - (ends[number - 1] if number else 0)
                found = count / (1 + weights.section_length_norm * (size / average - 1))
                found += weights.section_heading if code in headings[number] else 0
                frequencies[number] = frequencies.get(number, 0.0) + share * found
        # A word that is all over the page, or in its title, says little about where to look.
        weight = term.weight * (1 - weights.section_spread * len(frequencies) / len(ends))
        if term.forms[0][0] in page.names[0]:
            weight *= weights.section_title_word
        for number, frequency in frequencies.items():
            scores[number] += weight * frequency / (frequency + 0.8)
    for forms in query.phrases:
        for number in {number for codes in forms for number in _counts(body, codes, ends)}:
            scores[number] += query.total_weight
    return scores


def _counts(body: str, code: str, ends: list[int]) -> dict[int, int]:
    """How often the word or phrase stands in each section that has it."""
    counts = {}
    number, at = 0, body.find(code)
    while at >= 0:
        while ends[number] <= at:
            number += 1
        counts[number] = body.count(code, at, ends[number])
        at = body.find(code, ends[number])
    return counts
