"""Which links a move could affect. Resolving them all would take minutes in a large wiki."""

from kb.index.reader import Reader
from kb.pages.files import read_file
from kb.pages.front_matter import read_front_matter
from kb.pages.parse import ParsedPage
from kb.records import Page
from kb.text.encoding import decode, unix_text
from kb.text.names import fold, without_suffix
from kb.upkeep.moves.relink import links_in

Target = tuple[str, str]  # style, target


class LinkTable:
    def __init__(self, reader: Reader) -> None:
        self._endings: dict[str, str] = {}
        self._links: dict[str, list[tuple[str, Target]]] = {}
        for page in reader.pages():
            self._set(page.path, _in_front_matter(reader, page) + [link[:2] for link in page.links])

    def put(self, parsed: ParsedPage) -> None:
        self._set(parsed.page.path, [link[:2] for link in links_in(parsed.text, parsed.matter, parsed.links)])

    def remove(self, path: str) -> None:
        del self._links[path]

    def ending_like(self, names: set[str]) -> dict[str, list[Target]]:
        """By page. Whatever its style, a link ends as one of its page's names does."""
        endings = {key[start:] for key in map(_letters, names) for start in range(len(key) + 1)}
        return {
            path: found
            for path, links in self._links.items()
            if (found := [link for ending, link in links if ending in endings])
        }

    def _set(self, path: str, links: list[Target]) -> None:
        for _, target in links:
            if target not in self._endings:
                self._endings[target] = _letters(target.rstrip("/").rpartition("/")[2])
        self._links[path] = [(self._endings[link[1]], link) for link in dict.fromkeys(links) if link[1]]


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, fold(without_suffix(name).removesuffix(".html"))))


def _in_front_matter(reader: Reader, page: Page) -> list[Target]:
    """The index lists only the body's links."""
    if page.body_line == 1:
        return []
    try:
        text = unix_text(decode(read_file(reader.config.file(page.path))[0])[0])
    except OSError:
        return []
    if not any("[[" in line for line in text.split("\n", page.body_line)[: page.body_line - 1]):
        return []
    return [link[:2] for link in links_in(text, read_front_matter(text), [])]
