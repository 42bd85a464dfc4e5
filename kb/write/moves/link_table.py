"""Which links a move could affect. Resolving them all would take minutes in a large wiki."""

from collections.abc import Iterable
from functools import lru_cache

from kb.base.names import fold, without_suffix
from kb.results import Page

Target = tuple[str, str]  # style, target


class LinkTable:
    def __init__(self, pages: Iterable[Page]) -> None:
        self._links: dict[str, list[tuple[str, Target]]] = {}
        for page in pages:
            self.put(page)

    def put(self, page: Page) -> None:
        links = dict.fromkeys((style, target) for style, target, _, _ in page.links if target)
        self._links[page.path] = [(_ending(target), (style, target)) for style, target in links]

    def __contains__(self, path: str) -> bool:
        return path in self._links

    def remove(self, path: str) -> None:
        self._links.pop(path, None)

    def ending_like(self, names: set[str]) -> dict[str, list[Target]]:
        """By page. Whatever its style, a link ends as one of its page's names does."""
        endings = {key[start:] for key in map(_letters, names) for start in range(len(key) + 1)}
        return {
            path: found
            for path, links in self._links.items()
            if (found := [link for ending, link in links if ending in endings])
        }


@lru_cache(maxsize=65_536)
def _ending(target: str) -> str:
    return _letters(target.rstrip("/").rpartition("/")[2])


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, fold(without_suffix(name).removesuffix(".html"))))
