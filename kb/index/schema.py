"""What an index document holds. Change any of it, or the tokenizer, and raise FORMAT."""

import os

import tantivy

from kb.base.config import Config
from kb.base.encoding import well_formed
from kb.base.names import caseless, file_stem, fold, is_folder_page, is_log, site_domain, without_suffix
from kb.light_typing import Iterator
from kb.pages.scan import linked_stamp, stamp_of
from kb.results import NameKind, Page, Record

FORMAT = 18

VERSION = "version"  # "stamp path": the index is its own manifest, so the two never disagree
TEXT = "text"  # every token, those of names and summaries repeated to weigh more
WORDS = "words"  # unstemmed words, for spelling repair
KEYS = "keys"  # "kind:value": names, filters and link targets
LENGTH = "length"
PAGE = "page"  # a packed Page
TOKENS = "tokens"  # a packed PageTokens
PASSAGES = "passages"  # a packed PagePassages
NEWEST = "newest"  # the page's latest date, as a number such as 20260314

# Marks on tokens in TEXT. The tokenizer makes none of these characters.
FRONT = "^"  # the token stands in a name or the summary
DAY = "@"  # a date, as YYYY-MM-DD and again as --MM-DD
INITIALS = "="  # the first letters of the title's words
COMMENT = "%"  # the token stands where the page's readers never see it
FIELD_KEY = ":"  # the token stands in a key of the front matter

# Marks on tokens in WORDS: a long word's stem, and that stem backwards, in a language that has compounds.
STARTS, ENDS = ">", "<"

# The kinds of passage: plain, with code or numbered steps, and front matter or a link's definition.
PLAIN, STEPS, ASIDE = "PSA"

UNSETTLED = 0  # a stamp that no file has, so that the next lookup reads the file again

IS_PAGE = "is:page"
IS_PRIVATE = "is:private"
IS_DRAFT = "is:draft"
IS_SOURCE = "is:source"
IS_COPY = "is:copy"
IS_DIGEST = "is:digest"  # generated from other pages, whose text it may hold
LEFT_OUT = "left-out:"  # before the path of a generated file in a repo, whose document has only its stamp
IS_UNREADABLE = "is:unreadable"
HAS_PROBLEM = "is:problem"
NOT_UTF8 = "is:not-utf-8"
OPENS, EXPIRES = "opens:", "expires:"  # before a day
HIDES = "hides:"  # before a front matter key, a space and a glob
SETS = "sets:"  # before such a key, which the page has itself
LANGUAGE = "language:"
SUPERSEDES_ANY = "is:superseding"
IS_REDIRECTS = "is:redirects"
IS_LOG = "is:log"
IS_RECORD = "is:record"
IN_LOG = "log:"  # before the path of a log, which has this key as its records do
RECORD_VERSION = "held:"  # before that path, a NUL, and a digest of the record: what the index holds of a log


class PageTokens(Record):
    """A page as the ranker reads it. Each text is a string of `token_code` characters."""

    path: str
    names: list[str]  # the title first, then the slug and aliases
    folder: str
    summary: str
    tags: str
    extra: str  # other front matter, and link destinations
    headings: str
    body: str
    listing: float  # from 0 to 1: how much of the page is a list of links
    has_own_summary: bool  # written as one, not just the first paragraph
    is_log_like: bool  # a log or a source page: it mentions subjects that other pages own
    days: str  # the dates in its text, each once
    is_copy: bool
    is_outdated: bool


class PagePassages(Record):
    """A page as it is shown. Pieces and passages go by their numbers."""

    # For each piece:
    texts: list[str]  # as written, with the empty lines after it
    lines: list[int]
    needs: list[list[int]]  # the pieces that are shown with it
    bound: set[int]  # only those that belong with the piece before them, as a next step does
    # For each passage:
    runs: list[tuple[int, int]]  # its first piece, and the one after its last
    kinds: str  # a letter each
    codes: list[str]
    headings: list[str]  # the codes of its own heading
    contexts: list[str]  # and of those above that, of the pieces that it needs, and of its links' addresses
    days: list[int]  # as numbers such as 20260314, or 20260300 for a month; 0 for none
    # For each link: its number in `Page.links`, the codes of its sentence and heading, and whether it embeds.
    links: list[tuple[int, str, bool]]

    def is_aside(self, passage: int) -> bool:
        return self.kinds[passage] == ASIDE

    def last_line(self, piece: int) -> int:
        return self.lines[piece] + self.texts[piece].rstrip().count("\n")

    def sections(self) -> list[int]:
        """For each passage, the first of those under its heading."""
        firsts, headings = [0] * len(self.runs), self.headings
        for n in range(1, len(firsts)):
            firsts[n] = firsts[n - 1] if headings[n] == headings[n - 1] else n
        return firsts

    def passage_of(self, piece: int) -> int:
        low, high = 0, len(self.runs) - 1  # by hand, since importing bisect takes longer
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if self.runs[middle][1] <= piece else (low, middle)
        return low


def day_number(day: str | None) -> int:
    return int(day.replace("-", "")) if day else 0


def day_text(day: int) -> str | None:
    return f"{day // 10000:04}-{day // 100 % 100:02}-{day % 100:02}" if day % 100 else None


def day_tokens(day: str) -> list[str]:
    return [DAY + day, yearless_token(day) if day[0] == "-" else f"{DAY}-{day[4:]}"]


def yearless_token(day: str) -> str:
    """For that day of the month, where it is written without a year."""
    return f"{DAY}?{day[-6:]}"


def build_schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field(VERSION, tokenizer_name="raw", index_option="basic")
    builder.add_text_field(TEXT, tokenizer_name="whitespace", index_option="position")
    builder.add_text_field(WORDS, tokenizer_name="whitespace", index_option="basic")
    builder.add_text_field(KEYS, tokenizer_name="raw", index_option="basic")
    builder.add_unsigned_field(LENGTH, fast=True)
    builder.add_unsigned_field(NEWEST, fast=True)
    builder.add_bytes_field(PASSAGES, stored=True)
    builder.add_bytes_field(PAGE, stored=True)
    builder.add_bytes_field(TOKENS, stored=True)
    return builder.build()


def exact_term(path: str) -> str:
    """A path as a term that is distinct for each file name, UTF-8 or not."""
    return path if path.isascii() else path.encode("utf-8", "surrogateescape").decode("latin-1")


def path_of(term: str) -> str:
    """The inverse of `exact_term`."""
    return term.encode("latin-1").decode("utf-8", "surrogateescape")


def page_stamp(config: Config, page: Page, status: os.stat_result) -> int:
    """The stamp that the walk gives a page whose file has this status."""
    stamp = stamp_of(status)
    return (
        stamp
        if page.real == page.path and not is_log(page.path)
        else linked_stamp(stamp, config.file(page.real))
    )


def version_term(path: str, stamp: int) -> str:
    return f"{stamp} {exact_term(path)}"


def folder_key(folder: str) -> str:
    return "in:" + well_formed(caseless(folder))


def name_key(kind: str, name: str) -> str:
    return f"{kind}:{well_formed(fold(name))}"


def log_key(path: str) -> str:
    return IN_LOG + exact_term(path)


def retired_key(name: str) -> str:
    return name_key("retired", without_suffix(name))


def link_key(target: str) -> str:
    """A link is filed under its target's last name. Whether it leads to a page is decided on reading."""
    parts = [part for part in target.split("/") if part]
    name = parts[-2] if is_folder_page("/".join(parts)) else without_suffix("".join(parts[-1:]))
    return name_key("link", name)


def page_names(page: Page) -> Iterator[tuple[NameKind, str]]:
    """Every (kind, name) that the page answers to."""
    yield "path", without_suffix(page.path)
    if is_folder_page(page.path):
        yield "path", page.path.rpartition("/")[0] + "/"
    else:
        yield "slug", file_stem(page.path)
    yield "slug", page.slug
    yield "title", page.title
    for alias in page.aliases:
        yield "alias", alias
    for name in page.retired:
        yield "redirect", name
    for repo in page.repos:
        yield "repo", os.path.basename(repo.rstrip("/")).removesuffix(".git")
    for url in page.urls:
        yield "site", site_domain(url)
