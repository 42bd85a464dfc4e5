"""Result types, shared by the library, text, JSON, MCP and the evals."""

from __future__ import annotations

import os

from kb.light_typing import (
    Any,
    ClassVar,
    Iterable,
    Iterator,
    Literal,
    Mapping,
    Protocol,
    Sequence,
    TypeAlias,
    dataclass_transform,
)

TYPE_CHECKING = False
Texts = str | Iterable[str] | None
NameKind: TypeAlias = 'Literal["path", "slug", "title", "alias", "redirect", "repo", "site", "id"]'
MatchKind: TypeAlias = 'NameKind | Literal["text", "meaning", "link"]'
RepairKind: TypeAlias = 'Literal["spelling", "completion", "split"]'
ProblemKind: TypeAlias = 'Literal["unreadable", "front-matter", "date", "limit", "record"]'
LinkStyle: TypeAlias = 'Literal["wiki", "markdown", "reference", "html", "template", "field"]'
NoteKind: TypeAlias = 'Literal["fact", "decision", "opinion", "hypothesis", "handover"]'
Standing: TypeAlias = 'Literal["copy", "source", "draft"] | None'
Confidence: TypeAlias = 'Literal["high", "medium", "low"]'
NoteState: TypeAlias = 'Literal["pending", "done", "dropped"]'

HANDOVER: NoteKind = "handover"  # where work stopped: shown until the next, and never written into a page
WHOLE_ON_CARD = "full"  # as the value of `card:`
REPO_MARK = "repo:"  # before the path of a doc in the repo that the caller is in
DRIFT_MARK = "  [kb drift: "  # after a line that `kb get` prints
PENDING_NOTES = "Pending notes (unreviewed):"  # above a list that it prints
SOURCE_MARK, REPLACED_MARK = " (source: ", " Replaces ~~"  # in the Timeline entry of a harvested note


class _AsDataclass:
    """Lends a record what `dataclasses.asdict`, `fields` and `replace` look for, once they ask."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, record: object, owner: type[Record]) -> Any:
        from dataclasses import make_dataclass

        if "_twin" not in vars(owner):
            owner._twin = make_dataclass(owner.__name__, owner._fields.items(), kw_only=True)
        return getattr(owner._twin, self._name)


@dataclass_transform(kw_only_default=True)
class Record:
    """A dataclass in all but import cost: annotate the fields, then pass them by keyword."""

    if TYPE_CHECKING:
        _fields: ClassVar[dict[str, Any]]
        _twin: ClassVar[type]
    else:
        _fields = {}
        __dataclass_fields__ = _AsDataclass()
        __dataclass_params__ = _AsDataclass()

    def __init_subclass__(cls) -> None:
        cls._fields = {**cls._fields, **cls.__annotations__}

    def __init__(self, **fields: Any) -> None:
        if not fields.keys() <= self._fields.keys():
            raise TypeError(f"{type(self).__name__} has no field {min(fields.keys() - self._fields)!r}")
        self.__dict__ = fields

    def to_dict(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        return {name: plain(getattr(self, name)) for name in self._fields}

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self.to_dict() == plain(other)

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in self._fields)
        return f"{type(self).__name__}({fields})"


def as_list(values: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None) -> list[str]:
    """An argument that may be one text or path, several, or none."""
    several = [values] if isinstance(values, (str, os.PathLike)) else values or ()
    return [os.fspath(each) for each in several]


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
    links: list[tuple[LinkStyle, str, str, int]]  # with target, fragment and line; front matter's too
    body_line: int  # the first line after the front matter
    problems: list[tuple[ProblemKind, str]]
    encoding: str = "utf-8"
    day: str | None = None  # the day that its path or title names, as a daily note's does
    date: str | None = None  # that day, else the one on which its front matter says it was written
    outdated: bool = False  # superseded or archived
    in_force: bool = True  # neither that, nor rejected or merely proposed
    successors: Sequence[str] = ()  # names, as written
    supersedes: Sequence[str] = ()
    blocks: Sequence[tuple[str, int, int]] = ()  # each ^id, with its first and last line
    bullet_sections: Sequence[
        tuple[int, int]
    ] = ()  # the first and last line of each heading with sub-bullets
    commented_links: Sequence[int] = ()  # the numbers of those that readers never see
    draft: bool = False  # or otherwise marked as not to be published
    public_days: tuple[str | None, str | None] = (None, None)  # when it is to be published, and to expire
    hides: Sequence[tuple[str, str]] = ()  # by a cascade: a front matter key, and a glob of pages
    overrules: Sequence[str] = ()  # the keys with which it has its own say against such defaults
    revisit: str | None = None  # the day on which a decision is due for another look
    updated_at: int | None = None  # in seconds, where `updated` has a time of day
    mentions: Sequence[tuple[str, str, int]] = ()  # of its repos' files and symbols: written, name, line
    source: bool = False  # source material, by its folder
    copy: bool = False  # left by a sync conflict, a build or an installer
    # All of the front matter that is flat. One value is a list of one.
    fields: Mapping[str, list[str]] = {}  # noqa: RUF012
    log: str | None = None  # for a record: the path of its log, where it stands at `body_line`
    record: str = ""  # and its fields, as one line of JSON


def standing_of(page: Page) -> Standing:
    """Why it is not the wiki's own settled word."""
    return "copy" if page.copy else "source" if page.source else "draft" if page.draft else None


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
    in_repo: bool = False  # a doc of the repo that the caller is in, and no page of the wiki


class _HasFiles(Protocol):
    is_checkout: bool

    def file(self, path: str) -> str: ...


def is_project(page: Page) -> bool:
    """`type: project`, or a page with no type in a `projects` folder."""
    if page.generated:
        return False
    if page.type:
        return page.type.lower() == "project"
    *folders, name = page.path.lower().split("/")
    is_the_list = folders[-1:] == ["projects"] and name.partition(".")[0] in ("index", "_index", "readme")
    return "projects" in folders and not is_the_list


def page_info(config: _HasFiles, page: Page) -> dict[str, Any]:
    """The arguments for a result's PageInfo fields."""
    place = {"file": config.file(page.log or page.path), "in_repo": config.is_checkout}
    return {key: place[key] if key in place else getattr(page, key) for key in PageInfo._fields}


def marked(path: str, in_repo: bool) -> str:
    """As `kb get` takes it, whatever pages the wiki has."""
    return REPO_MARK + path if in_repo else path


class Explanation(Record):
    signals: dict[str, float]  # what each ranking signal added to the score
    words: dict[str, list[str]]  # where in the page each query word was found


class Embed(Record):
    """The text that an `![[embed]]` brings in."""

    path: str
    line: int
    text: str
    truncated: bool


class Passage(Record):
    """One stretch of a page as it is written, but for comments."""

    text: str
    line: int
    end_line: int
    heading: str | None
    headings: list[str]  # all that it stands under, the outermost first
    date: str | None  # of its lines or heading, else of the page's name or front matter
    more: str | None = None  # the command that prints the rest, where the budget cut it short
    left_out: list[int] | None = None  # the first and last line of text after it that is not shown
    clipped: bool = False  # cut within a block, at a `…`, since not even one block fitted
    embeds: Sequence[Embed] = ()
    notes: Sequence[Note] = ()  # the pending ones on these lines
    drift: Sequence[Drift] = ()
    bears_on: int | None = None  # for a harvested entry of the Timeline: the line that it may overtake


class Hit(PageInfo):
    score: float
    match: MatchKind
    section: Section | None
    explain: Explanation | None = None
    passage: Passage | None = None  # the one that answers best; null for an exact name or a weak hit
    more_passages: Sequence[Passage] = ()  # in the page's order
    outdated: bool = False  # superseded or archived
    superseded_by: str | None = None  # a path
    standing: Standing = None
    wiki: str = ""  # its name
    stale: bool = False  # as last measured
    pending: int = 0  # how many notes its page has
    notes: Sequence[Note] = ()  # those on its summary, where that is printed

    @property
    def passages(self) -> list[Passage]:
        """All of them, in the page's order."""
        return sorted(filter(None, [self.passage, *self.more_passages]), key=lambda passage: passage.line)


class Repair(Record):
    word: str
    to: str
    kind: RepairKind


class SearchResult(Record):
    query: str
    hits: list[Hit]
    repairs: list[Repair]
    unmatched: list[str]  # query words that no page has
    hint: str | None  # what to try next, after no hits or weak ones
    confidence: Confidence = "medium"
    meaning: bool = False  # whether it was used
    notes: Sequence[Note] = ()  # pending and unreviewed
    # Where several were asked for: each wiki's name, with what `--wiki` takes for it.
    wikis: Mapping[str, str] = {}  # noqa: RUF012
    printed: int | None = None  # how many of the hits the text has room for
    searched: Sequence[Literal["wiki", "repo"]] = ("wiki",)

    def __iter__(self) -> Iterator[Hit]:
        return iter(self.hits)

    def __len__(self) -> int:
        return len(self.hits)

    def __getitem__(self, index: int) -> Hit:
        return self.hits[index]


class Hint(PageInfo):
    name: str  # what to type after `kb get`
    outdated: bool
    passage: Passage | None = None  # where the prompt asks more than the page's name, and a short one fits
    notes: Sequence[Note] = ()  # the pending ones on its summary


class Hints(Record):
    hints: list[Hint]
    command: str  # `kb`, with whatever it needs to reach this wiki


class Note(Record):
    id: str
    page: str  # the name as given
    path: str | None  # null while that name is unknown
    text: str
    source: str | None
    kind: NoteKind
    created: str
    state: NoteState
    cwd: str | None = None
    author: str | None = None
    origin: str | None = None  # the remote or file that it came from; its author is then only a claim
    wiki: str | None = None  # its name, in a search of several
    was_hidden: bool = False  # it is unfiled, and the page that it was about was hidden from some
    replaces: str | None = None  # the text of its page that it corrects
    replaces_at: str | None = None  # by which kb knows the sentence of that text again
    line: int | None = None  # in a lookup: where that text, or else the nearest, stands


class Lease(Record):
    """A claim on a page, which others then do not change."""

    path: str
    name: str  # as given
    holder: str
    since: str
    until: str  # this and the last are local times, with their offset


class Drift(Record):
    """Something that a page names, such as a file or an option, and that its repo no longer has."""

    mention: str
    line: int
    now: str | None  # null if it was deleted
    commit: str

    def __str__(self) -> str:
        return f"{self.mention} {f'is now {self.now}' if self.now else 'is gone'} ({self.commit[:7]})"


class StalePage(Record):
    path: str
    reason: str
    updated: str | None
    newest_commit: str | None
    commits: int
    subjects: list[str]
    questions: str | None = None
    drift: Sequence[Drift] = ()
    changed: Sequence[str] = ()  # the files that it names, and that were edited since
    unmerged: int = 0  # of the commits: those that only a side branch has
    in_repo: bool = False


class Excerpt(PageInfo):
    """What `get` returns: some lines of a page, and what is known about it."""

    via: NameKind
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
    section: str | None = None  # the heading that was asked for
    timeline: Sequence[Passage] = ()  # its newest lines that `text` stops short of
    handover: Note | None = None  # the newest; `notes` has none
    lease: Lease | None = None


class Check(Record):
    """One finding of `kb doctor`."""

    name: str
    status: Literal["ok", "failed", "skipped"]
    summary: str
    problems: list[str]


class IndexReport(Record):
    pages: int
    indexed: int
    removed: int
    rebuilt: bool
    cache: str
