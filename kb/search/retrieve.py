"""Stage 2: the pages that may answer a query. Tantivy only chooses them; kb scores them."""

from __future__ import annotations

from tantivy import DocAddress, Occur, Query

from kb.base.names import bare_name, fold
from kb.base.symbols import dotted_names
from kb.index.reader import Reader
from kb.index.schema import FRONT, IS_COPY, IS_RECORD, PagePassages, exact_term, page_names
from kb.light_typing import Iterator
from kb.results import MatchKind, Page, Record
from kb.search.query import NOW_WORDS, ParsedQuery
from kb.search.resolve import Match, find_matches, record_matches

_CANDIDATES = 24
_ALWAYS_SCORED = 10
_WORTH_SCORING = 0.5  # of Tantivy's top score; below it, a page all but never reaches the top five
_MAX_TIED = 300
_NEWEST = 4
# These bring Tantivy's order near kb's own.
_FRONT_SHARE, _RELATED_SHARE, _RELATED_ENOUGH = 0.6, 0.8, 0.25

Key = tuple[int, int]


class Closeness(Record):
    """How close a page comes to the query in meaning, as cosines."""

    whole: float
    by_word: float  # matching each word of the query with the closest that the page has
    weakest: float  # for the word that it matches worst
    passages: dict[int, float]  # by their numbers
    is_whole: bool  # else only its start is embedded yet


class Meaning(Record):
    near: list[DocAddress]
    pages: dict[str, Closeness]  # by the `exact_term` of the path


class Source:
    """One wiki. `reader` sees all that the caller may see, and `within` what the filters leave."""

    def __init__(
        self,
        reader: Reader,
        within: Reader | None = None,
        label: str | None = None,  # its name, if several are searched
        meaning: Meaning | None = None,
        caller_in: str | None = None,  # the repo, if that comes first
    ) -> None:
        self.reader, self.within, self.label, self.meaning = reader, within or reader, label, meaning
        self.caller_in = caller_in


class Candidate:
    """A page, and how it was found. What the index has of it is loaded when it is first needed."""

    def __init__(self, source: Source, address: DocAddress) -> None:
        self.source, self.address = source, address
        self.named_by: MatchKind | None = None  # the kind of its name that the query is
        self.tokens = source.reader.tokens(address)
        self.name_rank: tuple[int, ...] = (2 + self.tokens.is_copy,)  # after every rank of an exact name
        self.is_newest = False  # among the pages that have the query's words
        self.is_near = False  # in meaning
        self.closeness = source.meaning.pages.get(exact_term(self.tokens.path)) if source.meaning else None
        self.link: tuple[Candidate, float] | None = None  # the page that the query names, and how firmly
        self._page: Page | None = None
        self._passages: PagePassages | None = None

    @property
    def is_named(self) -> bool:
        return bool(self.named_by)

    @property
    def page(self) -> Page:
        self._page = self._page or self.source.reader.page(self.address)
        return self._page

    @property
    def passages(self) -> PagePassages:
        self._passages = self._passages or self.source.reader.passages(self.address)
        return self._passages


def retrieve(query: ParsedQuery, source: Source, limit: int) -> list[Candidate]:
    found: dict[Key, Candidate] = {}

    def add(address: DocAddress) -> Candidate:
        key = address.segment_ord, address.doc
        found[key] = found.get(key) or Candidate(source, address)
        return found[key]

    named = _exact_names(source.within, query.text)
    for match in named:
        candidate = add(match.address)
        candidate.named_by, candidate.name_rank = match.via, match.rank
        if source.caller_in and source.reader.config.is_checkout:  # a page keeps its names, as in `home_of`
            candidate.name_rank = (*match.rank, 1) if match.page.path == query.text else (1, 1, *match.rank)
    for reader in _kinds_of_page(query, source.within):
        for address in _by_words(query, reader, limit):
            add(address)
    best = list(found.values())[:_ALWAYS_SCORED]
    if not query.days and any(candidate.tokens.is_log_like for candidate in best):
        for address in _newest(query, source.within):
            add(address).is_newest = True
    for address in source.meaning.near if source.meaning else ():
        add(address).is_near = True
    subject = max(best, key=lambda each: query.share_in_name(each.tokens.names), default=None)
    if subject and not named and query.asks_about(subject.tokens.names):
        from kb.search.neighbours import neighbours

        for address, worth in neighbours(query, source.within, subject.address):
            add(address).link = subject, worth
    return list(found.values())


def _exact_names(reader: Reader, text: str) -> list[Match]:
    name = bare_name(text)
    matches = find_matches(reader, name)
    if not matches and name != text.strip():
        matches = find_matches(reader, name.partition("#")[0])
    return [
        match
        for match in matches + record_matches(reader, name)
        if (match.via == "path" or not match.page.copy) and not _differs_by_dot(name, match)
    ]


def _differs_by_dot(name: str, match: Match) -> bool:
    """Separators do not matter in a name, but `.env` is not `env`."""
    names = [own for _, own in page_names(match.page) if fold(own) == fold(name)]
    return bool(names) and all(_is_dotted(own) != _is_dotted(name) for own in names)


def _is_dotted(name: str) -> bool:
    return name[:1] == "." and bool(dotted_names(name))


def _kinds_of_page(query: ParsedQuery, within: Reader) -> Iterator[Reader]:
    """Each is searched apart, since copies or short records would take every place."""
    pages = real = within.without_records()
    if pages.has_key(IS_COPY):
        real = pages.restricted([(Occur.MustNot, pages.any_key([IS_COPY]))])
    yield real
    # A copy is worth showing only for a word that it alone has.
    if real is not pages and any(pages.frequency(t.stem) and not real.frequency(t.stem) for t in query.terms):
        yield pages.restricted([(Occur.Must, pages.any_key([IS_COPY]))])
    if within.state.records:
        yield within.restricted([(Occur.Must, within.any_key([IS_RECORD]))])


def _by_words(query: ParsedQuery, reader: Reader, limit: int) -> list[DocAddress]:
    own, related = _boosts(query)
    if not own:
        return []
    words = _any_of(reader, own | related)
    found = _best(reader, words, limit)
    with_words = (address for address in found if query.is_in(reader.tokens(address)))
    if related and len(found) >= limit > sum([1 for _ in zip(with_words, range(limit), strict=False)]):
        found += _best(reader, _any_of(reader, own), limit)  # pages with only related words took the places
    for phrase in (stems for forms in query.phrases for stems in forms.values()):
        both = [(Occur.Must, reader.phrase(phrase)), (Occur.Should, words)]
        found += [address for _, address in reader.top(Query.boolean_query(both), max(_CANDIDATES, limit))]
    return found


def _any_of(reader: Reader, boosts: dict[str, float]) -> Query:
    """Nothing but term queries: then Tantivy can skip whole blocks of pages that cannot win."""
    return Query.boolean_query([(Occur.Should, reader.term(*entry)) for entry in boosts.items()])


def _best(reader: Reader, words: Query, limit: int) -> list[DocAddress]:
    depth = max(_CANDIDATES, limit + 10)
    hits = reader.top(words, depth)
    if len(hits) == depth and hits[-1][0] == hits[limit - 1][0]:  # which ties were cut is chance
        hits = [hit for hit in reader.top(words, depth + _MAX_TIED) if hit[0] >= hits[-1][0]]
    elif len(hits) > (always := max(_ALWAYS_SCORED, limit)):
        hits[always:] = [hit for hit in hits[always:] if hit[0] >= _WORTH_SCORING * hits[0][0]]
    return [address for _, address in hits]


def _boosts(query: ParsedQuery) -> tuple[dict[str, float], dict[str, float]]:
    """Of the query's own tokens, and of the words related to them."""
    own: dict[str, float] = {}
    related = {}
    rarest = query.rarity(1)
    for term in query.terms:
        for code, share in term.forms:
            stem = query.stems[code]
            rarity = max(term.rarity, query.rarities.get(stem, 0.0))  # Tantivy would favour a rare form
            own[stem] = own.get(stem, 0.0) + share * term.weight / rarity
        own[FRONT + term.stem] = _FRONT_SHARE * term.weight / rarest
    for code, meanings in query.related_in_front.items():
        closeness, number = max((closeness, number) for number, closeness in meanings)
        if closeness > _RELATED_ENOUGH:
            boost = _RELATED_SHARE * closeness * query.terms[number].weight / rarest
            related[FRONT + query.stems[code]] = boost
    return own, related


def _newest(query: ParsedQuery, reader: Reader) -> list[DocAddress]:
    """Where logs answer, the latest may mention the subject too briefly to be among the best."""
    unwanted = NOW_WORDS.union(query.unmatched)
    terms = [term for term in query.words if term.word not in unwanted]
    required = [(Occur.Must, reader.term(term.stem)) for term in terms[: max(2, len(terms) - 1)]]
    return reader.newest(Query.boolean_query(required), _NEWEST) if required else []
