"""What the rules share: each page's text and links, worked out once and only if asked for."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b

from kb.base.names import caseless, is_database
from kb.index.reader import Reader
from kb.index.schema import IS_LOG
from kb.pages.front_matter import FrontMatter, read_front_matter
from kb.pages.key_lines import find_entries
from kb.pages.markdown import parse_blocks, without_code
from kb.results import Page
from kb.search.links import LinkResolver
from kb.search.visibility import Visibility

_SHORTCODE_TAG = re.compile(r"\{\{<\s*(/?)\s*([\w./-]+)")
_MATH_OR_COMMENT = re.compile(r"\$\$|%%")
_TEMPLATE_FIELD = re.compile(r"\{\{.*\}\}|<%.*%>")


@dataclass(frozen=True, order=True)
class Fault:
    path: str
    line: int
    message: str
    fix: str
    is_minor: bool = False  # a hint, whatever the rule's severity
    subject: str = ""  # tells it from the page's others under that rule. Baselines store it


@dataclass(slots=True)
class ResolvedLink:
    source: Page
    style: str
    target: str
    fragment: str
    line: int
    page: Page | None


class Survey:
    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self.pages = reader.pages()
        self.logs = [log for log in reader.pages(IS_LOG) if not is_database(log.path)]
        self.resolver = LinkResolver(reader, self.pages)
        self._texts: dict[str, str] = {}
        self._lines: dict[str, list[str]] = {}
        self._raw: dict[str, set[int]] = {}
        self._off: tuple[str, ...] = ()

    def switch_off(self, folders: list[str]) -> None:
        """Sets where the next rule does not apply."""
        self._off = tuple(folders)

    def is_checked(self, path: str) -> bool:
        return not (self._off and caseless(f"/{path}/").startswith(self._off))

    def written_pages(self) -> list[Page]:
        """Those that the current rule judges: no generated page, copy, source material or template."""
        return [page for page in self._written if self.is_checked(page.path)]

    @cached_property
    def _written(self) -> list[Page]:
        own = (page for page in self.pages if not (page.generated or page.copy or page.source))
        return [page for page in own if not _TEMPLATE_FIELD.fullmatch(page.title)]

    @cached_property
    def hidden(self) -> set[str]:
        """The paths of the pages that are private or otherwise unpublished."""
        return Visibility(self.reader).unpublished_paths()

    @cached_property
    def links(self) -> list[ResolvedLink]:
        return [
            ResolvedLink(page, *link, self.resolver.resolve(page.path, link[0], link[1]))
            for page in self.pages
            for link in page.links
        ]

    def text(self, page: Page) -> str:
        if page.path not in self._texts:
            self._texts[page.path] = self.reader.text(page)
        return self._texts[page.path]

    def line(self, page: Page, number: int) -> str:
        if page.path not in self._lines:
            self._lines[page.path] = self.text(page).split("\n")
        return "".join(self._lines[page.path][number - 1 : number])

    def is_markdown(self, page: Page, number: int) -> bool:
        """False for a line that a renderer hands to something else, where `[[x]]` is no link."""
        if page.path not in self._raw:
            self._raw[page.path] = _raw_lines(self.text(page))
        return number not in self._raw[page.path]

    def body(self, page: Page) -> str:
        return self.text(page).split("\n", page.body_line - 1)[-1]

    def head(self, page: Page) -> str:
        """The front matter, as text."""
        return "\n".join(self.text(page).split("\n", page.body_line - 1)[:-1])

    def front_matter(self, page: Page) -> FrontMatter:
        return read_front_matter(self.text(page))

    def prose(self, page: Page) -> str:
        """The text with code blanked out. This parses the page, so rule most pages out first."""
        text, body = self.text(page), self.body(page)
        return text[: len(text) - len(body)] + without_code(body, parse_blocks(body))

    def key_line(self, page: Page, *keys: str) -> int:
        """The line of a front matter key; 1 if it has none."""
        head = self.head(page)
        found = (entry.start for entry in find_entries(head, 0, len(head)) if entry.key in keys)
        return head.count("\n", 0, next(found, 0)) + 1


def _raw_lines(text: str) -> set[int]:
    """Lines that are not Markdown: inside `{{< x >}}` … `{{< /x >}}`, a $$ formula or a %% comment."""
    lines: set[int] = set()
    opened: dict[str, int] = {}
    for number, line in enumerate(text.split("\n"), 1):
        for closes, name in _SHORTCODE_TAG.findall(line):
            if not closes:
                opened[name] = number
            elif name in opened:
                lines.update(range(opened.pop(name), number + 1))
        for mark in _MATH_OR_COMMENT.findall(line) if line.lstrip()[:2] in ("$$", "%%") or opened else ():
            if mark in opened:
                lines.update(range(opened.pop(mark), number + 1))
            elif line.lstrip().startswith(mark):
                opened[mark] = number
    return lines


def digest(text: str) -> str:
    text = unicodedata.normalize("NFC", text)  # macOS may spell a file's accents the other way
    return blake2b(text.encode("utf-8", "backslashreplace"), digest_size=8).hexdigest()
