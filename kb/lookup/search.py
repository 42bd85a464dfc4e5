"""A query to its pages: exact names by rule, then Tantivy's candidates in the ranker's order."""

from __future__ import annotations

from tantivy import DocAddress, Occur, Query

from kb.errors import KbError
from kb.hints import Protocol
from kb.index.reader import Reader
from kb.index.schema import FRONT, IS_COPY, IS_RECORD, page_names
from kb.lookup.query import ParsedQuery, check_query
from kb.lookup.rank import Scorer, section_scores
from kb.lookup.resolve import Match, find_matches, record_matches
from kb.lookup.weights import WEIGHTS, Weights
from kb.records import MatchKind, Record
from kb.text.names import bare_name, fold
from kb.text.symbols import dotted_names

MAX_HITS = 1000
_CANDIDATES = 24
_ALWAYS_SCORED = 10
_WORTH_SCORING = 0.5  # of Tantivy's top score; below it, a page all but never reaches the top five
_MAX_TIED = 300
_CLOSE_ENOUGH_TO_SEEK = 0.25
_FRONT_SHARE = 0.6
_STAND_IN_SHARE = 0.8
_COPY_SHARE = 0.1


class Candidate:
    __slots__ = "address by_word home match name_rank score section_bonus signals tokens".split()

    def __init__(self, ranking: Ranking, address: DocAddress) -> None:
        self.home = ranking  # that of its own wiki
        self.address = address
        self.tokens = ranking.reader.tokens(address)
        self.signals = ranking.scorer.signals(self.tokens)
        self.score = sum(self.signals.values())
        self.section_bonus: dict[int, float] = {}
        self.by_word = 0.0  # how close it comes in meaning to each word of the query
        self.match: MatchKind = "text"
        self.name_rank: tuple[int, ...] = (2 + self.tokens.is_copy,)  # after every rank of an exact name
        if self.tokens.is_copy and self.signals:
            self.add("copy", (_COPY_SHARE - 1) * self.score)

    @property
    def is_named(self) -> bool:
        return self.match not in ("text", "meaning", "link")

    def add(self, signal: str, value: float) -> None:
        self.signals[signal] = self.signals.get(signal, 0.0) + value
        self.score += value

    def order(self) -> tuple[object, ...]:
        # Rounded, then by path, so that ties fall the same way in every build.
        return self.name_rank, -round(self.score, 4), self.tokens.path


class Likeness(Record):
    """A sentence against the query, in cosines."""

    whole: float
    present: float  # for the query's words that it has: whether they are meant in the same sense
    missing: float  # for the others, by their shares of the query: whether it has words like them
    passage: float  # for all of the words, in its passage
    weakest: float  # and for the one that its passage comes least close to


class Meaning(Protocol):
    """What a model adds to a ranking."""

    def weigh(self, candidate: Candidate) -> None:
        """Set its signals of meaning."""

    def has_read(self, candidate: Candidate) -> bool:
        """Whether all of the page is embedded yet."""

    def closest_sentences(self, candidate: Candidate) -> list[int]: ...

    def likeness(self, candidate: Candidate, sentence: int, met: int) -> Likeness:
        """`met` is the mask of the query's terms that stand in or around the sentence."""


class Ranking:
    """The best pages for a query. `reader` sees the whole wiki, and `within` what the filters leave.

    `query` is given where several wikis are searched as one.
    """

    label: str | None = None  # its wiki's name, if several were asked for

    def __init__(
        self,
        reader: Reader,
        text: str,
        limit: int,
        within: Reader | None = None,
        weights: Weights = WEIGHTS,
        query: ParsedQuery | None = None,
    ) -> None:
        check_query(text)
        if not 1 <= limit <= MAX_HITS:
            raise KbError(f"-n must be from 1 to {MAX_HITS}")
        self.reader = reader
        self.within = within or reader
        self.text = text
        self.limit = limit
        self.weights = weights
        self.query = query or ParsedQuery(reader, text, weights)
        self.scorer = Scorer(self.query, weights)
        self._find()

    @property
    def parts(self) -> list[Ranking]:
        """One for each wiki."""
        return [self]

    def anew(self) -> Ranking:
        """The same query, with no signals but those of its words."""
        other = object.__new__(type(self))
        other.__dict__ = dict(vars(self))
        other._find()
        return other

    def _find(self) -> None:
        self.meaning: Meaning | None = None
        self._found: dict[tuple[int, int], Candidate] = {}
        self._add_exact_names()
        if self.within.state.records:  # they are short, and so would take every place among the candidates
            self._add_real_matches(self.within.without_records())
            self._add_text_matches(self.within.restricted([(Occur.Must, self.within.any_key([IS_RECORD]))]))
        else:
            self._add_real_matches(self.within)

    def _add_real_matches(self, within: Reader) -> None:
        if not within.has_key(IS_COPY):
            self._add_text_matches(within)
            return
        copies = within.any_key([IS_COPY])
        real = within.restricted([(Occur.MustNot, copies)])
        self._add_text_matches(real)
        # A copy is worth showing only for a word that it alone has.
        if any(within.frequency(term.stem) and not real.frequency(term.stem) for term in self.query.terms):
            self._add_text_matches(within.restricted([(Occur.Must, copies)]))

    @property
    def by_meaning(self) -> bool:
        return any(part.meaning for part in self.parts)

    def candidate(self, address: DocAddress) -> Candidate:
        """The page's place in this ranking, made if it has none yet."""
        key = address.segment_ord, address.doc
        if key not in self._found:
            self._found[key] = Candidate(self, address)
            if self.meaning and self._found[key].signals:
                self.meaning.weigh(self._found[key])
        return self._found[key]

    def candidates(self) -> list[Candidate]:
        found = [each for part in self.parts for each in part._found.values()]
        return sorted([each for each in found if each.signals or each.match != "text"], key=Candidate.order)

    def _add_exact_names(self) -> None:
        name = bare_name(self.text)
        matches = find_matches(self.within, name)
        if not matches and name != self.text.strip():
            matches = find_matches(self.within, name.partition("#")[0])
        for match in matches + record_matches(self.within, name):
            if (match.page.copy and match.via != "path") or _differs_by_dot(name, match):
                continue
            candidate = self.candidate(match.address)
            candidate.match, candidate.name_rank = match.via, match.rank

    def _add_text_matches(self, reader: Reader) -> None:
        own, standing_in = _weighted_tokens(self.query)
        if not own:
            return
        words = self._add_best_of(reader, own | standing_in)
        if standing_in and len(self.candidates()) < self.limit:  # pages with only stand-ins took the places
            self._add_best_of(reader, own)
        for phrase in (stems for forms in self.query.phrases for stems in forms.values()):
            both = [(Occur.Must, reader.phrase(phrase)), (Occur.Should, words)]
            for _, address in reader.top(Query.boolean_query(both), max(_CANDIDATES, self.limit)):
                self.candidate(address)

    def _add_best_of(self, reader: Reader, tokens: dict[str, float]) -> Query:
        depth = max(_CANDIDATES, self.limit + 10)
        # Nothing but term queries: then Tantivy can skip whole blocks of pages that cannot win.
        words = Query.boolean_query([(Occur.Should, reader.term(*entry)) for entry in tokens.items()])
        hits = reader.top(words, depth)
        if len(hits) == depth and hits[-1][0] == hits[self.limit - 1][0]:  # which ties were cut is chance
            hits = [hit for hit in reader.top(words, depth + _MAX_TIED) if hit[0] >= hits[-1][0]]
        elif len(hits) > (always := max(_ALWAYS_SCORED, self.limit)):
            hits[always:] = [hit for hit in hits[always:] if hit[0] >= _WORTH_SCORING * hits[0][0]]
        for _, address in hits:
            self.candidate(address)
        return words

    def section_scores(self, candidate: Candidate) -> list[float]:
        scores = section_scores(candidate.tokens, self.query, self.weights)
        return [score + candidate.section_bonus.get(number, 0.0) for number, score in enumerate(scores)]


def _differs_by_dot(name: str, match: Match) -> bool:
    """Separators do not matter in a name, but `.env` is not `env`."""
    names = [own for _, own in page_names(match.page) if fold(own) == fold(name)]
    return bool(names) and all(_is_dotted(own) != _is_dotted(name) for own in names)


def _is_dotted(name: str) -> bool:
    return name[:1] == "." and bool(dotted_names(name))


def _weighted_tokens(query: ParsedQuery) -> tuple[dict[str, float], dict[str, float]]:
    """The query's own tokens and its stand-ins, each with a boost that brings Tantivy near the ranker."""
    own: dict[str, float] = {}
    standing_in = {}
    rarest = query.rarity(1)
    for term in query.terms:
        for code, share in term.forms:
            stem = query.stems[code]
            rarity = max(term.rarity, query.rarities.get(stem, 0.0))  # Tantivy would favour a rare form
            own[stem] = own.get(stem, 0.0) + share * term.weight / rarity
        own[FRONT + term.stem] = _FRONT_SHARE * term.weight / rarest
    for code, meanings in query.stand_ins.items():
        closeness, number = max((closeness, number) for number, closeness in meanings)
        if closeness > _CLOSE_ENOUGH_TO_SEEK:
            boost = _STAND_IN_SHARE * closeness * query.terms[number].weight / rarest
            standing_in[FRONT + query.stems[code]] = boost
    return own, standing_in
