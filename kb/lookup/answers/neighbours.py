"""A query that names a page and asks about something around it: its links count, by the words beside them."""

from tantivy import Occur, Query

from kb.hints import Callable
from kb.index.schema import link_key
from kb.lookup.answers.evidence import Coverage, Evidence
from kb.lookup.links import LinkResolver, backlink_keys
from kb.lookup.search import Candidate, Ranking
from kb.records import HEADING, LinkStyle

_LINKS_FOLLOWED = 10  # each way


def weigh_neighbours(
    ranking: Ranking, coverage: Coverage, read: Callable[[Candidate], Evidence], named: Candidate, asked: int
) -> None:
    """`asked` is the mask of the terms beyond the name. No neighbour passes the named page by this."""
    reader, weights, start = ranking.within, ranking.weights, read(named)
    resolver = LinkResolver(reader)
    doubts: dict[Candidate, float] = {}  # that it is no answer; each link leaves less

    def worth(page: Evidence, number: int) -> float:
        page.score([number] * (number not in page.scores))
        heading = page.own.get(page.sentences.kinds.rfind(HEADING, 0, number), 0)
        words = coverage[(page.own.get(number, 0) | heading) & asked] + coverage[page.near[number] & asked]
        return weights.link_bare + weights.link_words * min(
            (words / 2 + page.related[number]) / coverage[asked], 1
        )

    outwards: dict[tuple[LinkStyle, str], float] = {}
    for number, place in start.sentences.links[:500]:
        link = start.page.links[place][:2]
        outwards[link] = outwards.get(link, 1.0) * (1 - worth(start, number))
    for link in sorted(outwards, key=outwards.__getitem__)[:_LINKS_FOLLOWED]:
        page = resolver.resolve(start.page.path, *link)
        if address := page and reader.address_of(page.path):
            candidate = ranking.candidate(address)
            doubts[candidate] = doubts.get(candidate, 1.0) * outwards[link]

    keys = backlink_keys(reader, start.page)
    words = [(Occur.Should, reader.term(term.stem)) for term in coverage.terms]
    for _, address in reader.top(
        Query.boolean_query([(Occur.Must, reader.any_key(keys)), *words]), _LINKS_FOLLOWED
    ):
        source = read(ranking.candidate(address))
        for number, place in source.sentences.links:
            style, target, _, _ = source.page.links[place]
            page = resolver.resolve(source.page.path, style, target) if link_key(target) in keys else None
            if page and page.path == start.page.path:
                doubts[source.candidate] = doubts.get(source.candidate, 1.0) * (1 - worth(source, number))

    doubts.pop(named, None)
    for candidate, doubt in doubts.items():
        gain = weights.link * (1 - doubt) * (named.score - candidate.score)
        if gain > 0:
            candidate.match = candidate.match if candidate.signals else "link"
            candidate.add("link", gain)
