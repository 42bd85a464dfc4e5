"""A query that names a page and asks about something around it: its links count, by the words beside them."""

from tantivy import DocAddress, Occur, Query

from kb.index.reader import Reader
from kb.index.schema import link_key
from kb.results import LinkStyle
from kb.search.links import LinkResolver, backlink_keys
from kb.search.query import ParsedQuery

_FOLLOWED = 10  # links, each way
_MOST_READ = 500
_BARE_LINK = 0.25  # its worth with none of the query's other words around it


def neighbours(query: ParsedQuery, reader: Reader, subject: DocAddress) -> list[tuple[DocAddress, float]]:
    """The pages linked to or from the subject, each with the chance that it is what was asked for."""
    own, names = reader.page(subject), reader.tokens(subject).names
    path = own.path
    resolver, asked = LinkResolver(reader), query.beyond_name(names)
    total = sum([term.weight for term in asked])

    def doubt(around: str) -> float:
        met = sum([term.weight * (term.is_in(around) or term.closest_in(around)) for term in asked])
        return 1 - min(_BARE_LINK + query.weights.link_words * met / total, 1)

    outwards: dict[tuple[LinkStyle, str], float] = {}
    for number, around, _ in reader.passages(subject).links[:_MOST_READ]:
        link = own.links[number][:2]
        outwards[link] = outwards.get(link, 1.0) * doubt(around)
    doubts: dict[str, float] = {}  # by path: each link leaves less
    for link in sorted(outwards, key=outwards.__getitem__)[:_FOLLOWED]:
        if page := resolver.resolve(path, *link):
            doubts[page.path] = doubts.get(page.path, 1.0) * outwards[link]

    keys = backlink_keys(reader, own)
    words = [(Occur.Should, reader.term(term.stem)) for term in query.words]
    for _, address in reader.top(
        Query.boolean_query([(Occur.Must, reader.any_key(keys)), *words]), _FOLLOWED
    ):
        other = reader.page(address)
        for number, around, _ in reader.passages(address).links:
            style, target, _, _ = other.links[number]
            page = resolver.resolve(other.path, style, target) if link_key(target) in keys else None
            if page and page.path == path:
                doubts[other.path] = doubts.get(other.path, 1.0) * doubt(around)
    doubts.pop(path, None)
    return [(found, 1 - left) for other, left in doubts.items() if (found := reader.address_of(other))]
