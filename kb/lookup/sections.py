"""Which of a page's sections answers a query."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kb.index.schema import PageTokens
    from kb.lookup.query import ParsedQuery
    from kb.lookup.weights import Weights


def section_scores(page: PageTokens, query: ParsedQuery, weights: Weights) -> list[float]:
    """One score for the text before the first heading, then one for each heading's own text."""
    body = page.body
    spans = list(zip([0, *page.starts], [*page.starts, len(body)], strict=True))
    headings = ["", *page.headings]
    average = max(len(body) / len(spans), 200)
    scores = [0.0] * len(spans)
    for term in query.terms:
        forms = [(token, share) for token, share in term.forms if token in body]
        if not forms:
            continue
        counts = [sum(share * body.count(token, *span) for token, share in forms) for span in spans]
        # A word that is all over the page, or in its title, says little about where to look.
        spread = sum(map(bool, counts)) / len(spans)
        weight = term.weight * (1 - 0.5 * spread) * (0.5 if forms[0][0] in page.names[0] else 1)
        for number, count in enumerate(counts):
            if count:
                start, end = spans[number]
                frequency = count / (0.6 + 0.4 * (end - start) / average)
                if any(token in headings[number] for token, _ in forms):
                    frequency += 2
                scores[number] += weight * frequency / (frequency + 0.8)
    for pair, weight in query.pairs + [(f" {phrase} ", 10.0) for phrase in query.phrases]:
        if pair in body:
            for number, span in enumerate(spans):
                if body.find(pair, *span) >= 0:
                    scores[number] += weight * 0.2
    return scores
