"""One page's text to its fields, as the contract defines them."""

import os
import re
from dataclasses import dataclass

from kb.config import Config
from kb.pages.dates import day_or_none, first_day, parse_day
from kb.pages.front_matter import FrontMatter, read_front_matter
from kb.pages.globs import Globs
from kb.pages.links import Link, find_links
from kb.pages.markdown import Block, parse_blocks, plain_text
from kb.pages.skim import skim_blocks
from kb.records import Page, ProblemKind
from kb.settings import period_days
from kb.text.encoding import unix_text, well_formed
from kb.text.names import own_name
from kb.text.wording import clip

UPDATED_KEYS = ("updated", "last_updated", "lastupdated", "lastmod", "modified")
_SUCCESSOR_KEYS = ("superseded_by", "replaced_by")
_WRITTEN_KEYS = ("date", "created", "published", "ingested")
_OUTDATED = set("archived deprecated obsolete replaced retired superceded superseded".split())  # as a status
_NOT_IN_FORCE = _OUTDATED.union(
    "abandoned cancelled canceled closed dead decommissioned dropped inactive rejected reversed reverted "
    "sunset withdrawn draft idea planned proposed".split()
)
_SAYS_SUCCEEDED = re.compile(
    r"(?:^[\W_]*|\. |status\W+)(?:super[sc]eded|replaced)\b[^.\[\n]{0,40}\bby[\s:*_]+\[", re.I
)
MAX_HEADINGS = 5000
_LIST_CHARS_READ = 4000
_SUMMARY_BYTES = 400
_OVERSIZE_CHARS_READ = 1024 * 1024
_TRUE = ("true", "yes", "on", "y", "1")
_FALSE = ("false", "no", "off", "n", "0")
_NULL = ("null", "~")
_NOT_PROSE = re.compile(
    r"\$\$|\||:::|!!! |\[!|\[+_?(?i:toc)_?\]+$|import .* from |export (const|default) |#[^\s#]+( #\S+)*$"
    r"|.*\|.*\n[ :|-]*-\|?[ :|-]*\n|%%(?!(?s:.*)%%)|(?!(?s:.*)%%(?s:.*)%%)(?s:.*)%%$"
)
Problems = list[tuple[ProblemKind, str]]


@dataclass
class ParsedPage:
    page: Page
    text: str  # the whole file, with LF line ends
    matter: FrontMatter
    blocks: list[Block]  # their lines count from the start of `body`
    links: list[Link]

    @property
    def body(self) -> str:
        return self.text[self.matter.end :]


def parse_page(
    config: Config, path: str, text: str, *, oversize: bool = False, skim: bool = False
) -> ParsedPage:
    """Never fails: what cannot be understood is listed in the page's `problems`.

    With `skim`, the page and its links are the same, but `blocks` lacks most prose.
    """
    text = unix_text(text)
    matter = read_front_matter(text)
    problems: Problems = [("front-matter", matter.problem)] if matter.problem else []
    if oversize:
        text = text[: matter.end + _OVERSIZE_CHARS_READ]
        problems.append(("limit", "is over 16 MiB, so only its start is searched"))
    body = text[matter.end :]
    body_line = text.count("\n", 0, matter.end) + 1
    blocks = skim_blocks(body, lambda found: _holds_summary(matter, found)) if skim else parse_blocks(body)
    links = find_links(text, matter, blocks)
    headings = [block for block in blocks if block.kind == "heading"]
    if len(headings) > MAX_HEADINGS:
        problems.append(("limit", f"has over {MAX_HEADINGS} headings, so its outline is cut short"))

    real = _real_path(config, path)
    file_name = well_formed(own_name(path))
    aliases = [_line(alias) for alias in matter.values("aliases", "alias")]
    aliases = [] if aliases in (["null"], ["~"]) else aliases
    urls = _given(matter, "url", "urls")
    title = _line(matter.first("title", "name") or _leading_h1(blocks) or file_name)
    day = first_day(file_name) or first_day(path) or first_day(title)
    summary = _summary(matter, blocks) or _list_summary(parse_blocks(body[:_LIST_CHARS_READ]))
    successors = _successors(matter, text, links)
    page = Page(
        path=path,
        real=real,
        slug=_line(_one(matter, "slug") or file_name),
        title=title,
        aliases=[alias for alias in aliases if not _is_url_path(alias)],
        retired=[name for name in aliases + urls if _is_url_path(name)],
        summary=clip(summary, _SUMMARY_BYTES),
        type=_one(matter, "type"),
        status=_one(matter, "status"),
        tags=[tag for value in _given(matter, "tags", "tag") for tag in _split_tags(value)],
        updated=_updated(matter, problems),
        private=_says_private(matter, problems) or _under_private_glob(config, path, real),
        pinned=(_one(matter, "card") or "").lower() in _TRUE,
        generated=(_one(matter, "generated") or "false").lower() in (*_TRUE, "kb"),
        review_every=_review_every(matter, problems),
        repos=_given(matter, "repo", "repos"),
        urls=[url for url in urls if not _is_url_path(url)],
        outline=[(h.level, plain_text(h.text, 300), h.start + body_line) for h in headings[:MAX_HEADINGS]],
        links=[(link.style, link.target, link.fragment, link.line) for link in links],
        body_line=body_line,
        problems=problems,
        day=day,
        date=day or next(filter(None, map(day_or_none, _given(matter, *_WRITTEN_KEYS))), None),
        outdated=bool(successors) or _is_outdated(matter, path),
        in_force=_status_word(matter) not in _NOT_IN_FORCE,
        successors=successors,
        supersedes=_given(matter, "supersedes", "replaces"),
        fields={well_formed(key): list(map(well_formed, values)) for key, values in matter.fields.items()},
    )
    return ParsedPage(page, text, matter, blocks, links)


def _line(value: str) -> str:
    return well_formed(" ".join(value[:500].replace("\0", "").split()))


def _given(matter: FrontMatter, *keys: str) -> list[str]:
    return [_line(value) for value in matter.values(*keys) if value.lower() not in _NULL]


def _one(matter: FrontMatter, *keys: str) -> str | None:
    return next(iter(_given(matter, *keys)), None)


def _is_url_path(name: str) -> bool:
    return (
        " " not in name and len(name) > 1 and (name.startswith("/") or (name[-1] == "/" and ":" not in name))
    )


def _split_tags(value: str) -> list[str]:
    return [tag for part in value.replace(" #", ",").split(",") if (tag := part.strip().lstrip("#"))]


def _real_path(config: Config, path: str) -> str:
    file = config.pages
    for name in path.split("/"):
        file += "/" + name
        if os.path.islink(file):
            return os.path.realpath(config.file(path)).removeprefix(config.pages + "/")
    return path


def _leading_h1(blocks: list[Block]) -> str:
    for block in blocks:
        if block.kind == "heading":
            return plain_text(block.text) if block.level == 1 else ""
        if block.kind == "code" or (block.kind != "other" and plain_text(block.text)):
            break
    return ""


def opening_quote(blocks: list[Block]) -> str:
    """The Markdown of a blockquote that opens the page, after any H1, unless it is a callout."""
    content = [block for block in blocks[:50] if block.kind != "other"]
    if content and content[0].kind == "heading" and content[0].level == 1:
        del content[0]
    if not content or content[0].kind != "quote" or content[0].text.startswith("[!"):
        return ""
    return " ".join(
        block.text for block in content if block.kind == "quote" and block.level == content[0].level
    )


def _holds_summary(matter: FrontMatter, blocks: list[Block]) -> bool:
    """Whether later blocks can change neither the title nor the summary."""
    has_prose = any(block.kind not in ("heading", "other") and plain_text(block.text) for block in blocks)
    return has_prose and bool(_summary(matter, blocks))


def _summary(matter: FrontMatter, blocks: list[Block]) -> str:
    if quote := plain_text(opening_quote(blocks)):
        return quote
    if written := [value for value in matter.values("summary", "description") if value.lower() not in _NULL]:
        return well_formed(plain_text(written[0]))
    for block in blocks[:200]:
        if block.kind == "paragraph" and not _NOT_PROSE.match(block.text[:300]):
            prose = plain_text(block.text)
            if any(char.isalnum() for char in prose):
                return prose
    return ""


def _list_summary(blocks: list[Block]) -> str:
    return "; ".join(text for block in blocks if block.kind == "item" and (text := plain_text(block.text)))


def _status_word(matter: FrontMatter) -> str:
    return "".join(re.findall(r"[a-z]+", (_one(matter, "status") or "").lower())[:1])


def _successors(matter: FrontMatter, text: str, links: list[Link]) -> list[str]:
    """By its front matter, or by a sentence near its top such as "Superseded by [[x]]"."""
    for link in links[:3]:
        before = text[text.rfind("\n", 0, link.start) + 1 : link.start]
        said = link.start < matter.end + 500 and _SAYS_SUCCEEDED.search(before)
        if said and "]" not in before[said.end() :].removesuffix("](") and link.target:
            return [*_given(matter, *_SUCCESSOR_KEYS), link.target]
    return _given(matter, *_SUCCESSOR_KEYS)


def _is_outdated(matter: FrontMatter, path: str) -> bool:
    folders = {folder.strip("0123456789 ._-") for folder in path.lower().split("/")[:-1]}
    is_flagged = (_one(matter, "archived", "deprecated") or "").lower() in _TRUE
    is_filed_away = not folders.isdisjoint(("archive", "archived", "archives"))
    return is_flagged or is_filed_away or _status_word(matter) in _OUTDATED


def _updated(matter: FrontMatter, problems: Problems) -> str | None:
    written = _one(matter, *UPDATED_KEYS)
    try:
        return parse_day(written) if written else None
    except ValueError as error:
        problems.append(("date", f"`updated: {written}` {error}; write YYYY-MM-DD"))
        return None


def _review_every(matter: FrontMatter, problems: Problems) -> str | None:
    written = _one(matter, "review_every")
    if written and period_days(written) is None:
        problems.append(("date", f"`review_every: {written}` is not a period; write one like 30d"))
    return written


def _says_private(matter: FrontMatter, problems: Problems) -> bool:
    flags = [value.lower() for value in _given(matter, "private")]
    if any(flag not in _TRUE + _FALSE for flag in flags):
        problems.append(("front-matter", "`private` is neither true nor false, so it counts as private"))
    visibility = [value.lower() for value in matter.values("visibility")]
    return matter.may_be_private or "private" in visibility or any(flag not in _FALSE for flag in flags)


def _under_private_glob(config: Config, path: str, real: str) -> bool:
    files = config.file(path), config.file(real)
    return any(
        Globs(globs).match((name + file[len(folder) :]).lstrip("/"))
        for folder, name, globs in config.private_scopes
        for file in files
        if (file + "/").startswith(folder + "/")
    )
