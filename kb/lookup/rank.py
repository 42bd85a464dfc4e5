"""Scoring one page, and its sections, against a query. Tantivy only chooses which pages are scored."""

from kb.index.schema import PageTokens
from kb.lookup.query import ParsedQuery
from kb.lookup.weights import Weights

_MAX_POSITIONS = 12
_WINDOW = 16  # words: about a sentence


class Scorer:
    def __init__(self, query: ParsedQuery, weights: Weights) -> None:
        self._query = query
        self._weights = weights
        self._per_word = weights.length_norm / query.average_length
        self._saturation: float = weights.saturation * (len(query.terms) / 4) ** weights.long_query

    def signals(self, page: PageTokens) -> dict[str, float]:
        """What each signal adds to the page's score, which is their sum. Empty if it has no query word."""
        query, weights, body = self._query, self._weights, page.body
        names = "".join(page.names)
        front = names + page.summary + page.folder + page.tags
        near = self._stand_ins(names, page.summary)
        norm = 1 - weights.length_norm + self._per_word * len(body)
        ceiling = weights.text_ceiling
        words = related = identifiers = in_summary = 0.0
        in_body = []
        for number, term in enumerate(query.terms):
            frequency = 0.0
            for code, share in term.forms:
                if code in front:
                    frequency += share * self._front_frequency(code, page, names)
                    in_summary += share * term.weight * (code in page.summary)
                if code in body:
                    count = body.count(code) / norm
                    frequency += share * (
                        count / (1 + count / ceiling) + weights.heading * (code in page.headings)
                    )
                    in_body.append((code, number))
                elif code in page.extra:
                    frequency += share * weights.extra
                elif code in page.days:
                    frequency += share
            standing_in = near.get(number, 0.0)
            met = 0.0
            if frequency:
                met = frequency / (frequency + self._saturation)
                words += term.weight * met
                identifiers += term.weight * term.is_identifier
            else:
                for code, closeness in term.near_forms:
                    if code in body:
                        standing_in += weights.related_text * closeness / max(norm, 0.5)
                        break
            if standing_in:
                related += term.weight * (1 - met) * standing_in / (1 + standing_in / 1.5)
        if not words:
            return {}

        found = {"words": words, "related": related}
        if identifiers:
            found["identifier"] = weights.identifier * identifiers
        for term in query.days:
            if any(code in names for code, _ in term.forms):
                found["day"] = weights.day * term.weight
        if len(in_body) > 1:
            found["proximity"] = weights.proximity * self._best_window(body, in_body)
        if not query.codes.isdisjoint(names):
            found["name_fit"] = weights.name_fit * self._name_fit(page.names)
        if in_summary:
            fit = len(query.codes.intersection(page.summary)) / len(page.summary)
            found["summary_fit"] = weights.summary_fit * in_summary * fit
        for forms in query.phrases:
            if any(codes in front or codes in body for codes in forms):
                found["phrase"] = found.get("phrase", 0.0) + 2 * query.total_weight
        if page.listing:
            found["listing"] = -weights.listing * page.listing * sum(found.values())
        return found

    def _front_frequency(self, code: str, page: PageTokens, names: str) -> float:
        weights, title = self._weights, page.names[0]
        frequency = weights.folder * (code in page.folder) + weights.tags * (code in page.tags)
        if code in title:
            frequency += weights.title * (2 / len(title)) ** weights.title_length_norm
        elif code in names:
            frequency += weights.alias
        if page.has_own_summary and code in page.summary:  # a first paragraph is counted as text
            frequency += weights.summary
        return frequency

    def _stand_ins(self, names: str, summary: str) -> dict[int, float]:
        """By term: what its closest stand-ins in the names and the summary are worth."""
        stand_ins = self._query.stand_ins
        worth: dict[int, float] = {}
        for codes, weight in ((names, self._weights.related_name), (summary, self._weights.related_summary)):
            if shared := stand_ins.keys() & codes:
                closest: dict[int, float] = {}
                for code in shared:
                    for number, closeness in stand_ins[code]:
                        closest[number] = max(closeness, closest.get(number, 0.0))
                for number, closeness in closest.items():
                    worth[number] = worth.get(number, 0.0) + weight * closeness
        return worth

    def _best_window(self, body: str, in_body: list[tuple[str, int]]) -> float:
        """The greatest weight of other query words that stand near one of the two rarest."""
        terms = self._query.terms
        weighted = [(code, terms[number].weight) for code, number in in_body]
        most = sum([weight for _, weight in weighted[1:]])
        best = 0.0
        for first in range(min(2, len(weighted) - 1)):
            anchor, others = weighted[first][0], weighted[first + 1 :]
            at = body.find(anchor)
            for _ in range(_MAX_POSITIONS):
                if at < 0 or best >= most:
                    break
                window = body[max(0, at - _WINDOW) : at + _WINDOW]
                near = 0.0
                for code, weight in others:
                    if code in window:
                        near += weight
                if near > best:
                    best = near
                at = body.find(anchor, at + 1)
            most -= others[0][1]
        return best

    def _name_fit(self, names: list[str]) -> float:
        """High where the query holds the whole of one of the page's names, stop words too."""
        query = self._query
        fit = max([len(query.codes.intersection(name)) / len(name) for name in names if name])
        return fit * fit * query.total_weight / len(query.terms)


def where_found(page: PageTokens, query: ParsedQuery) -> dict[str, list[str]]:
    """For each query word: the fields that have it, then any stand-ins, each behind a `~`."""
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
    front = query.stand_ins.keys() & "".join([*page.names, page.summary])
    for number, term in enumerate(query.terms):
        places = [name for name, text in fields.items() if any(code in text for code, _ in term.forms)]
        near = {code for code in front if any(number == other for other, _ in query.stand_ins[code])}
        near.update(code for code, _ in term.near_forms if not places and code in page.body)
        found.setdefault(term.word, []).extend(places + sorted(f"~{query.stems[code]}" for code in near))
    return found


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
