"""`kb page links`: what a page links to, what links to it, and which of its links lead nowhere."""

import os
from collections.abc import Callable, Iterator, Sequence

from kb.errors import KbError
from kb.index.reader import Reader
from kb.results import Page, Record
from kb.search.find import find_page
from kb.search.links import LinkResolver, backlinks, is_attachment, is_loose

MAX_DEPTH = 10
_MAX_LINKED = 1000


class LinkedPage(Record):
    path: str
    title: str
    private: bool
    depth: int
    via: str  # the page one step nearer the start
    line: int  # of the link, in whichever of the two pages holds it


class UnresolvedLink(Record):
    path: str
    target: str
    line: int


class PageLinks(Record):
    path: str
    links: list[LinkedPage]
    backlinks: list[LinkedPage]
    unresolved: list[UnresolvedLink]
    truncated: bool
    title: str = ""
    edges: Sequence[tuple[str, str]] = ()  # every link among these pages, by the paths of its two ends


def page_links(reader: Reader, name: str, depth: int) -> PageLinks:
    """In a limited view, a link to a hidden page is unresolved, like one to no page at all."""
    if not 1 <= depth <= MAX_DEPTH:
        raise KbError(f"--depth must be from 1 to {MAX_DEPTH}")
    start, resolver = find_page(reader, name)[0].page, LinkResolver(reader)
    unresolved = []

    def links_out(page: Page) -> Iterator[tuple[Page, int]]:
        for style, target, _, line in page.links:
            if linked := resolver.resolve(page.path, style, target):
                yield linked, line
            elif not is_loose(style, target) and not _is_other_file(reader, page, target):
                unresolved.append(UnresolvedLink(path=page.path, target=target, line=line))

    out = _reach(start, depth, links_out)
    back = _reach(start, depth, lambda page: iter(backlinks(reader, page, resolver)))
    shown = dict.fromkeys([start.path, *(each.path for each in out[:_MAX_LINKED] + back[:_MAX_LINKED])])
    edges = [
        (page.path, linked.path)
        for page in filter(None, map(reader.page_at, shown))
        for style, target in dict.fromkeys(link[:2] for link in page.links)
        if (linked := resolver.resolve(page.path, style, target)) and linked.path in shown
        if linked.path != page.path
    ]
    return PageLinks(
        title=start.title,
        edges=list(dict.fromkeys(edges)),
        path=start.path,
        links=out[:_MAX_LINKED],
        backlinks=back[:_MAX_LINKED],
        unresolved=unresolved[:_MAX_LINKED],
        truncated=max(len(out), len(back), len(unresolved)) > _MAX_LINKED,
    )


def _is_other_file(reader: Reader, page: Page, target: str) -> bool:
    beside = os.path.join(os.path.dirname(reader.config.file(page.path)), target)
    return is_attachment(target) or (not reader.is_restricted and os.path.isdir(beside))


def _reach(
    start: Page, depth: int, neighbours: Callable[[Page], Iterator[tuple[Page, int]]]
) -> list[LinkedPage]:
    """Breadth first, so each page appears once, at its least depth."""
    seen, frontier = {start.path}, [start]
    reached: list[LinkedPage] = []
    for level in range(1, depth + 1):
        pages, frontier = frontier, []
        for page in pages:
            for other, line in neighbours(page):
                if other.path not in seen:
                    seen.add(other.path)
                    frontier.append(other)
                    where = {"path": other.path, "title": other.title, "via": page.path}
                    reached.append(LinkedPage(**where, private=other.private, depth=level, line=line))
            if len(reached) > _MAX_LINKED:
                return reached
    return reached
