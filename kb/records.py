"""Result types, shared by the library, text, JSON, MCP and the evals."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, dataclass_transform

    from kb.config import Config
else:

    def dataclass_transform(**_):
        return lambda cls: cls


@dataclass_transform(kw_only_default=True)
class Record:
    """A dataclass in all but import cost: annotate the fields, then pass them by keyword."""

    def __init__(self, **fields: Any) -> None:
        self.__dict__ = fields

    def _items(self) -> Iterator[tuple[str, Any]]:
        for cls in reversed(type(self).__mro__[:-1]):
            for name in cls.__annotations__:
                yield name, getattr(self, name)

    def to_dict(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        return {name: plain(value) for name, value in self._items()}

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self.to_dict() == plain(other)

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self._items())
        return f"{type(self).__name__}({fields})"


def plain(value: Any) -> Any:
    """Records, at any depth, as dicts and lists."""
    if isinstance(value, Record):
        return value.to_dict()
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return value


class Page(Record):
    """What the index keeps about a page. Only plain values, so that it loads in microseconds."""

    path: str
    real: str  # `path` with symlinks resolved; absolute where it leaves the pages' folder
    slug: str
    title: str
    aliases: list[str]
    retired: list[str]
    summary: str
    type: str | None
    status: str | None
    tags: list[str]
    updated: str | None
    private: bool
    pinned: bool
    generated: bool
    review_every: str | None
    repos: list[str]
    urls: list[str]
    outline: list[tuple[int, str, int]]  # level, heading, line
    links: list[tuple[str, str, str, int]]  # style, target, fragment, line
    body_line: int  # the first line after the front matter
    problems: list[tuple[str, str]]  # kind (unreadable, front-matter, date, limit), message


class Section(Record):
    heading: str
    line: int


class Heading(Record):
    level: int
    heading: str
    line: int


class PageInfo(Record):
    """The fields that open every result about a page."""

    path: str
    file: str
    slug: str
    title: str
    summary: str
    type: str | None
    updated: str | None
    private: bool


def page_info(config: Config, page: Page) -> dict[str, Any]:
    """The arguments for a result's PageInfo fields."""
    return {name: config.file(page.path) if name == "file" else getattr(page, name) for name in _PAGE_INFO}


_PAGE_INFO = tuple(PageInfo.__annotations__)


class Explanation(Record):
    signals: dict[str, float]  # what each ranking signal added to the score
    words: dict[str, list[str]]  # where in the page each query word was found


class Hit(PageInfo):
    score: float
    match: str  # the kind of exact name (path, slug, title, alias, redirect, repo, site), text or meaning
    section: Section | None
    explain: Explanation | None = None


class Repair(Record):
    word: str
    to: str
    kind: str  # spelling, completion or split


class SearchResult(Record):
    query: str
    hits: list[Hit]
    repairs: list[Repair]
    unmatched: list[str]  # query words that no page has
    hint: str | None  # what to try next, after no hits or weak ones

    def __iter__(self) -> Iterator[Hit]:
        return iter(self.hits)

    def __len__(self) -> int:
        return len(self.hits)

    def __getitem__(self, index: int) -> Hit:
        return self.hits[index]


class Note(Record):
    id: str
    page: str  # the name as given
    path: str | None  # null while that name is unknown
    text: str
    source: str | None
    kind: str
    created: str
    state: str
    cwd: str | None = None


class StalePage(Record):
    path: str
    reason: str
    updated: str | None
    newest_commit: str | None
    commits: int
    subjects: list[str]
    questions: str | None = None


class Excerpt(PageInfo):
    """What `get` returns: some lines of a page, and what is known about it."""

    via: str  # the kind of name that matched
    name: str  # the name that was asked for
    missing_heading: str | None = None  # from NAME#Heading, where the page has no such heading
    repos: list[str]  # as written
    repo_paths: list[str]  # absolute
    urls: list[str]
    text: str
    lines: tuple[int, int]  # the first and last line of `text`
    total_lines: int
    truncated: bool
    outline: list[Heading]
    hash: str  # of the file's bytes, for `--if-hash`
    backlinks: list[str]
    notes: list[Note]
    stale: StalePage | None


class IndexReport(Record):
    pages: int
    indexed: int
    removed: int
    rebuilt: bool
    cache: str
