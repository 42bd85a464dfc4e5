"""Scoring one page against a query. Tantivy only chooses which pages are scored."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kb.index.schema import PageTokens
    from kb.lookup.query import ParsedQuery
    from kb.lookup.weights import Weights

_MAX_POSITIONS = 24


def signals(
    page: PageTokens, query: ParsedQuery, weights: Weights, average_length: float
) -> dict[str, float]:
    """What each signal adds to the page's score. The score is their sum."""
    body, title = page.body, page.names[0]
    aliases, headings = "".join(page.names[1:]), "".join(page.headings)
    norm = 1 - weights.length_norm + weights.length_norm * page.length / average_length
    words = covered = total = 0.0
    positions: list[tuple[int, int]] = []
    for number, term in enumerate(query.terms):
        total += term.weight
        frequency = 0.0
        for token, share in term.forms:
            found = weights.title if token in title else weights.alias if token in aliases else 0.0
            if token in page.folder:
                found += weights.folder
            if token in page.summary:
                found += weights.summary
            if token in page.tags:
                found += weights.tags
            at = body.find(token)
            if at >= 0:
                count = 0
                while at >= 0 and count < _MAX_POSITIONS:
                    positions.append((at, number))
                    count += 1
                    at = body.find(token, at + 1)
                found += (count + body.count(token, at) if at >= 0 else count) / norm
                if token in headings:
                    found += weights.heading
            elif token in page.extra:
                found += weights.extra
            frequency += share * found
        if frequency:
            words += term.weight * frequency / (frequency + weights.saturation)
            covered += term.weight
    front = "".join((title, aliases, page.summary))
    found_signals = {
        "words": words,
        "coverage": weights.coverage * covered * covered / total if total else 0.0,
        "proximity": weights.proximity * _best_window(positions, query, weights.window),
        "pairs": weights.pairs * sum(weight for pair, weight in query.pairs if pair in front or pair in body),
        "name_fit": weights.name_fit * _name_fit(page, query),
    }
    if query.phrases:
        whole = sum(f" {phrase} " in front or f" {phrase} " in body for phrase in query.phrases)
        found_signals["phrase"] = 2 * total * whole
    if page.listing:
        found_signals["listing"] = -weights.listing * page.listing * sum(found_signals.values())
    return found_signals


def _best_window(positions: list[tuple[int, int]], query: ParsedQuery, width: float) -> float:
    """The weight of the most query words that stand within `width` characters, less the rarest one."""
    positions.sort()
    terms = query.terms
    latest: dict[int, int] = {}
    best = 0.0
    before = -width
    for at, number in positions:
        latest[number] = at
        if at - before < width:
            near = [terms[other].weight for other, seen in latest.items() if at - seen < width]
            best = max(best, sum(near) - max(near))
        before = at
    return best


def _name_fit(page: PageTokens, query: ParsedQuery) -> float:
    """High where the query holds the whole of one of the page's names."""
    best = 0.0
    for name in page.names:
        weight = sum(term.weight for term in query.terms if term.forms[0][0] in name)
        if weight:
            tokens = name.split()
            best = max(best, weight * (sum(token in query.tokens for token in tokens) / len(tokens)) ** 2)
    return best


def where_found(page: PageTokens, query: ParsedQuery) -> dict[str, list[str]]:
    fields = {
        "title": page.names[0],
        "alias": "".join(page.names[1:]),
        "folder": page.folder,
        "summary": page.summary,
        "tags": page.tags,
        "heading": "".join(page.headings),
        "text": page.body,
        "other": page.extra,
    }
    return {
        term.word: [name for name, text in fields.items() if any(token in text for token, _ in term.forms)]
        for term in query.terms
    }
