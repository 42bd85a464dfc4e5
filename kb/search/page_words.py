"""How well a page's words fit a query, by BM25F."""

from kb.index.schema import PageTokens
from kb.search.query import ParsedQuery

_EXACT = 0.5  # what a ticket's id, or the day in a page's name, adds to its word's worth


def word_signals(query: ParsedQuery, page: PageTokens) -> dict[str, float]:
    """What each adds to the page's score. Empty if it has no word of the query."""
    weights, body, names = query.weights, page.body, "".join(page.names)
    front, near = (
        names + page.summary + page.folder + page.tags,
        _related_in_front(query, names, page.summary),
    )
    norm = 1 - weights.length_norm + weights.length_norm * len(body) / query.average_length
    words = related = exact = 0.0
    for number, term in enumerate(query.terms):
        frequency = 0.0
        for code, share in term.forms:
            if code in front:
                frequency += share * _front_frequency(query, code, page, names)
            if code in body:
                count = body.count(code) / norm
                frequency += share * count / (1 + count / weights.text_ceiling)
                frequency += share * weights.heading * (code in page.headings)
            elif code in page.extra:
                frequency += share * weights.other_form
            elif code in page.days:
                frequency += share
        met, standing_in = frequency / (frequency + weights.saturation), near.get(number, 0.0)
        if frequency and (term.is_identifier or (term in query.days and term.is_in(names))):
            exact += _EXACT * term.weight
        words += term.weight * met
        related += term.weight * (1 - met) * standing_in / (1 + standing_in)
    if not words:
        return {}
    in_summary = sum([term.weight for term in query.terms if term.is_in(page.summary)])
    quoted = sum([any(codes in front or codes in body for codes in forms) for forms in query.phrases])
    return {
        "words": words,
        "related": related,
        "summary": weights.summary_fit * in_summary * query.share_of(page.summary),
        "identifier": exact,
        "phrase": 2 * quoted * query.total_weight,
    }


def _front_frequency(query: ParsedQuery, code: str, page: PageTokens, names: str) -> float:
    weights, title = query.weights, page.names[0]
    frequency = weights.label * (code in page.folder or code in page.tags)
    if code in title:
        frequency += weights.title * (2 / len(title)) ** weights.title_length_norm
    elif code in names:
        frequency += weights.label
    if page.has_own_summary and code in page.summary:  # a first paragraph is counted as text
        frequency += weights.summary
    return frequency


def _related_in_front(query: ParsedQuery, names: str, summary: str) -> dict[int, float]:
    """By term: what its closest related words in the names and the summary are worth."""
    worth: dict[int, float] = {}
    for codes, weight in ((names, query.weights.related_name), (summary, query.weights.related_name / 2)):
        closest: dict[int, float] = {}
        for code in query.related_in_front.keys() & codes:
            for number, closeness in query.related_in_front[code]:
                closest[number] = max(closeness, closest.get(number, 0.0))
        for number, closeness in closest.items():
            worth[number] = worth.get(number, 0.0) + weight * closeness
    return worth


def where_found(query: ParsedQuery, page: PageTokens) -> dict[str, list[str]]:
    """For each query word: the fields that have it, then any related words, each behind a `~`."""
    fields = {
        "title": page.names[0],
        "alias": "".join(page.names[1:]),
        "folder": page.folder,
        "summary": page.summary,
        "tags": page.tags,
        "heading": page.headings,
        "text": page.body + page.days,
        "other": page.extra,
    }
    found: dict[str, list[str]] = {}
    front = query.related_in_front.keys() & "".join([*page.names, page.summary])
    for number, term in enumerate(query.terms):
        places = [name for name, text in fields.items() if term.is_in(text)]
        near = {code for code in front if any(number == other for other, _ in query.related_in_front[code])}
        near.update(code for code, _ in term.related if not places and code in page.body)
        found.setdefault(term.word, []).extend(places + sorted(f"~{query.stems[code]}" for code in near))
    return found
