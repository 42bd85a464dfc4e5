"""How well each sentence of a page answers a query. A set of the query's terms is a bit mask."""

from math import log

from kb.index.schema import AMOUNT, FIGURE
from kb.lookup.query import NOW_WORDS
from kb.lookup.search import Candidate, Likeness, Ranking
from kb.records import CODE, FIELD, HEADING, PROSE, SUMMARY

_MOST_MATCHES = 4, 16  # in one page; the sentences that follow each are scored too
_WORTH_SCORING = 0.35  # of the share of the query that its best sentence has
_FOLLOWERS = 5
_OPENING = 3
_READ_WHOLE = 40  # sentences
_FRONT_MATTER = FIELD + SUMMARY + (FIELD + SUMMARY).lower()


class Coverage(dict[int, float]):
    """The share of the query's weight that a mask has."""

    def __init__(self, ranking: Ranking) -> None:
        query = ranking.query
        self.terms = [term for term in query.terms if term.share == 1] or query.terms
        weights = [
            term.weight * (ranking.weights.now_word if term.word in NOW_WORDS else 1) for term in self.terms
        ]
        self.shares = [weight / (sum(weights) or 1) for weight in weights]
        # By code: the terms that it stands for. A joined compound stands for its parts.
        self.masks: dict[str, int] = {}
        for term in query.terms:
            own = [n for n, other in enumerate(self.terms) if other is term]
            parts = own or [n for n, other in enumerate(self.terms) if other.word in term.word]
            for code, _ in term.forms:
                self.masks[code] = self.masks.get(code, 0) | sum(1 << n for n in parts)
        self.pairs, self.codes = query.pairs, query.codes

    def __missing__(self, mask: int) -> float:
        self[mask] = sum([share for number, share in enumerate(self.shares) if mask >> number & 1])
        return self[mask]

    def name_in_query(self, names: list[str]) -> int:
        """The terms of the longest of a page's names that the query has whole."""
        whole = [self.mask_of(name) for name in names if self.codes.issuperset(name)]
        return max(whole, key=self.__getitem__, default=0)

    def mask_of(self, codes: str) -> int:
        mask = 0
        for code in self.masks.keys() & codes:
            mask |= self.masks[code]
        return mask


class Evidence:
    """One page's sentences, read for one query. They go by their numbers."""

    def __init__(self, coverage: Coverage, candidate: Candidate, is_close: bool) -> None:
        """A page that is not close to the best is read less."""
        ranking = candidate.home
        self.candidate = candidate
        self.page = ranking.reader.page(candidate.address)
        self.sentences = ranking.reader.sentences(candidate.address)
        self.texts = self.sentences.texts.split("\n")
        self.codes = self.sentences.codes.split("\n")
        self.named = coverage.mask_of("".join(candidate.tokens.names))
        self.own: dict[int, int] = {}  # the terms in it
        self.near: dict[int, int] = {}  # and in what it goes on from
        self.around: dict[int, int] = {}  # and in its heading and the page's names
        self.related: dict[int, float] = {}  # the share of the others for which it has a stand-in
        self.scores: dict[int, float] = {}  # the log of its odds of holding the answer
        self.likeness: dict[int, Likeness] = {}
        self.successor: str | None = None
        self._coverage, self._weights, self._meaning = coverage, ranking.weights, ranking.meaning
        for code, mask in coverage.masks.items():
            if code in self.sentences.codes:
                for number in [number for number, codes in enumerate(self.codes) if code in codes]:
                    self.own[number] = self.own.get(number, 0) | mask
        self._stand_ins = [
            (code, 1 << number, closeness * coverage.shares[number])
            for number, term in enumerate(coverage.terms)
            for code, closeness in term.near_forms
            if code in self.sentences.codes
        ]
        kinds = self.sentences.kinds
        self._start = len(kinds) - len(kinds.lstrip(_FRONT_MATTER))
        self._opening = kinds.find(SUMMARY) if SUMMARY in kinds else max(kinds.find(PROSE), self._start)
        self.score(self._worth_scoring(is_close))
        self.share = max(map(coverage.__getitem__, self.around.values()), default=0.0)  # of its best sentence

    def best(self) -> int | None:
        return max(self.scores, key=self.scores.__getitem__, default=None)

    def heading_of(self, number: int) -> str | None:
        """Not the one that only repeats the page's title."""
        at = self.sentences.kinds.rfind(HEADING, 0, number + 1)
        return self.texts[at] if at >= 0 and at != number and self.texts[at] != self.page.title else None

    def asked_fields(self) -> list[int]:
        """The lines of the front matter whose keys start with a word of the query."""
        return [self.sentences.lines[number] for number in self.own if self._is_asked_field(number)]

    def _is_asked_field(self, number: int) -> bool:
        return self.sentences.kinds[number] == FIELD and self.codes[number][:1] in self._coverage.masks

    def _worth_scoring(self, is_close: bool) -> list[int]:
        kinds, leads, days = self.sentences.kinds, self.sentences.leads, self.sentences.days
        if is_close and len(kinds) <= _READ_WHOLE:
            return list(range(len(kinds)))
        shares = {mask: self._coverage[mask] for mask in set(self.own.values())}
        floor = _WORTH_SCORING * max(shares.values(), default=0.0)
        matches = [number for number, mask in self.own.items() if shares[mask] >= floor]
        if len(matches) > (most := _MOST_MATCHES[is_close]):
            matches.sort(key=lambda number: (-shares[self.own[number]], -days[number], number))
            del matches[most:]
        wanted = {*matches, self._opening, *range(self._start, self._start + _OPENING * is_close)}
        if self._meaning and is_close:
            wanted.update(self._meaning.closest_sentences(self.candidate))
        for number in matches:
            wanted.update((number + 1, number - kinds[number].islower()))
            for later in range(number + 2, min(number + 1 + _FOLLOWERS * is_close, len(kinds))):
                if kinds[number] == HEADING or leads[later] in (number, number + 1):
                    wanted.add(later)
        return sorted(number for number in wanted if number < len(kinds))

    def score(self, numbers: list[int]) -> None:
        weights, coverage, own_of = self._weights, self._coverage, self.own.get
        kinds, leads = self.sentences.kinds, self.sentences.leads
        per_word = weights.sentence_words / (len(coverage.terms) or 1)
        per_pair = weights.sentence_pairs / (len(coverage.pairs) or 1)
        priors = {
            HEADING: -weights.sentence_heading,
            FIELD: -weights.sentence_field,
            CODE: weights.sentence_code,
        }
        base = -weights.sentence_page_length * log(len(kinds) + 1)
        for number in numbers:
            kind, codes, own = kinds[number], self.codes[number], own_of(number, 0)
            goes_on = kind.islower()
            near = own | own_of(leads[number], 0) | (own_of(number - 1, 0) if goes_on else 0)
            around = near | own_of(kinds.rfind(HEADING, 0, number), 0) | self.named
            after = own_of(number + 1, 0) if kinds[number + 1 : number + 2].islower() else 0
            related, met = 0.0, around
            for code, mask, share in self._stand_ins:
                if code in codes and not met & mask:
                    related, met = related + share, met | mask
            self.near[number], self.around[number], self.related[number] = near, around, related
            prior = 0.0 if kind == FIELD and self._is_asked_field(number) else priors.get(kind.upper(), 0.0)
            score = base + prior + (0.0 if goes_on else weights.sentence_first)
            score += (
                weights.sentence_around * coverage[around]
                + weights.sentence_after * coverage[after & ~around]
            )
            score += per_word * own.bit_count() + weights.sentence_related * related
            if own & (own - 1):
                score += per_pair * sum([pair in codes for pair in coverage.pairs])
            score += weights.sentence_figure * (FIGURE in codes) + weights.sentence_amount * (AMOUNT in codes)
            score += weights.sentence_match * bool(own) + weights.sentence_length * log(len(codes) + 3)
            if number == self._opening:  # where the names say all that was asked, it says what the page is
                score += weights.sentence_opening * coverage[self.named] ** 2
            self.scores[number] = self._with_meaning(number, score) if self._meaning else score

    def _with_meaning(self, number: int, by_words: float) -> float:
        assert self._meaning
        weights = self._weights
        like = self.likeness[number] = self._meaning.likeness(self.candidate, number, self.around[number])
        return (
            weights.sentence_meaning_words * by_words
            + weights.sentence_meaning * like.whole
            + weights.sentence_meaning_missing * like.missing
            + weights.sentence_meaning_passage * like.passage
        )
