"""Whether a page still holds: what supersedes it, and how old it is."""

from kb.base.clock import days_since
from kb.index import schema
from kb.index.reader import Reader
from kb.results import Page

_MOST_HALVINGS = 4


def successor_of(reader: Reader, page: Page) -> Page | None:
    """The page that it names as its successor, else one that says it supersedes it."""
    claimants = []
    if reader.has_key(schema.SUPERSEDES_ANY):
        keys = ["supersedes:" + schema.link_key(name) for _, name in schema.page_names(page)]
        claimants = reader.addresses(keys, 20)
    if not page.successors and not claimants:
        return None
    from kb.search.links import LinkResolver

    resolver = LinkResolver(reader)
    found = resolver.pages_named(page.path, page.successors) + [
        other
        for other in map(reader.page, claimants)
        if other.in_force and page in resolver.pages_named(other.path, other.supersedes)
    ]
    return next((other for other in found if other.path != page.path), None)


def age_factor(page: Page, half_life: float) -> float:
    """What is left of its worth since it was written or checked. An undated page is two half-lives old."""
    day = max(page.updated or "", page.date or "")
    halvings = max(days_since(day), 0) / half_life if day else 2
    return float(0.5 ** min(halvings, _MOST_HALVINGS))
