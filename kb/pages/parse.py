"""One page's text to its fields, as the contract defines them."""

import os
import posixpath
import re
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote

from kb.base.config import Config
from kb.base.dialects import Dialect
from kb.base.encoding import unix_text, well_formed
from kb.base.names import UPDATED_KEYS, file_stem, is_rst, own_name
from kb.base.phrases import clip
from kb.base.settings import period_days
from kb.pages import privacy
from kb.pages.anchors import block_ids, bullet_sections, inline_tags
from kb.pages.body import read_body
from kb.pages.dates import day_or_none, first_day, journal_name, moment_or_none, parse_day
from kb.pages.front_matter import FrontMatter, read_front_matter, table_at
from kb.pages.globs import Globs
from kb.pages.links import PREDECESSOR_KEYS, SUCCESSOR_KEYS, Link, find_links
from kb.pages.markdown import Block, blanked, plain_text, without_html_comments
from kb.pages.mentions import PAST_DOC, find_mentions
from kb.pages.privacy import NULL, TRUE
from kb.pages.statuses import NOT_IN_FORCE, OUTDATED
from kb.pages.unshown import Span, without_data
from kb.results import WHOLE_ON_CARD, Page, ProblemKind

TITLE_KEYS = ("title", "name")
SUMMARY_KEYS = ("summary", "description", "desc")
WRITTEN_KEYS = ("date", "created", "created_at", "published", "ingested")
_SAYS_SUCCEEDED = re.compile(
    r"(?:^[\W_]*|\. |status\W+)(?:super[sc]eded|replaced)\b[^.\[\n]{0,40}\bby[\s:*_]+\[", re.I
)
MAX_HEADINGS = 5000
_SUMMARY_BYTES = 400
_SUMMARY_BLOCKS = 200
_OVERSIZE_CHARS_READ = 1024 * 1024
_NOT_PROSE = re.compile(
    r"\$\$|\||:::|\[!|\[+_?(?i:toc)_?\]+$|#[^\s#]+( #\S+)*$"
    r"|.*\|.*\n[ :|-]*-\|?[ :|-]*\n"
)
Problems = list[tuple[ProblemKind, str]]


@dataclass
class ParsedPage:
    page: Page
    text: str  # the whole file, with LF line ends
    matter: FrontMatter
    blocks: list[Block]  # their lines count from the start of `body`
    links: list[Link]
    unshown: list[Span]  # in `body`: comments and the like
    shown: str  # the body without those, on the same lines
    prose: str  # the body with its code blanked

    @property
    def body(self) -> str:
        return self.text[self.matter.end :]

    @cached_property
    def readable(self) -> str:
        """`shown` without base64 and drawings, on the same lines."""
        return without_data(self.shown)


def parse_page(config: Config, path: str, text: str, *, oversize: bool = False) -> ParsedPage:
    """Never fails: what cannot be understood is listed in the page's `problems`."""
    text, dialect = unix_text(text), config.dialect
    matter = read_matter("" if is_rst(path) else text, dialect)  # there, `---` is a title's overline
    problems: Problems = [("front-matter", matter.problem)] if matter.problem else []
    if oversize:
        text = text[: matter.end + _OVERSIZE_CHARS_READ]
        problems.append(("limit", "is over 16 MiB, so only its start is searched"))
    body = read_body(text[matter.end :], path, dialect)
    body_line = text.count("\n", 0, matter.end) + 1
    prose, unshown, blocks = body.prose, body.unshown, body.blocks
    links = find_links(text, matter, without_html_comments(prose), dialect)
    commented = [number for number, link in enumerate(links) if body.is_unshown(link.start - matter.end)]
    shown_links = [link for link in links if not body.is_unshown(link.start - matter.end)]
    headings = [block for block in blocks if block.kind == "heading"]
    if len(headings) > MAX_HEADINGS:
        problems.append(("limit", f"has over {MAX_HEADINGS} headings, so its outline is cut short"))

    real = real_path(config, path)
    file_name = well_formed(own_name(path))
    own_title = unquote(file_name.replace("___", "/")) if dialect.titled_by_file else _leading_h1(blocks)
    aliases = [_line(alias) for alias in matter.values("aliases", "alias")]
    aliases = [] if aliases in (["null"], ["~"]) else aliases
    urls = _given(matter, "url", "urls")
    title = _line(matter.first(*TITLE_KEYS) or own_title or file_name)
    day = first_day(file_name) or first_day(path) or first_day(title)
    aliases += (
        [journal_name(day)] if day and dialect.titled_by_file and file_name == day.replace("-", "_") else []
    )
    summary = _summary(matter, blocks) or _list_summary(blocks[:_SUMMARY_BLOCKS])
    successors = _successors(matter, text, shown_links[:3])
    readings = privacy.readings(text, matter, prose)
    if privacy.has_unclear_flag(matter.fields):
        problems.append(("front-matter", "`private` is neither true nor false, so it counts as private"))
    tags = [tag for value in _given(matter, "tags", "tag") for tag in split_tags(value)]
    marks, seen = inline_tags(prose), blanked(prose, unshown)
    if dialect.inline_tags:
        tags += [tag for tag in (inline_tags(seen) if unshown else marks) if tag not in tags]
    is_draft = (
        any(map(privacy.says_draft, readings))
        or privacy.is_never_built(matter.loaded)
        or privacy.in_drafts_folder(config, path)
    )
    hides = list(privacy.hidden_by_defaults(matter.loaded, posixpath.dirname(path)))
    if is_draft and "/" in path and file_stem(path) in dialect.folder_pages:
        hides.append(("", "/" + posixpath.dirname(path)))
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
        tags=list(map(well_formed, tags)),
        updated=_updated(matter, problems),
        private=matter.may_be_private
        or any(map(privacy.says_private, readings))
        or any(map(privacy.is_private_tag, marks))
        or privacy.under_private_glob(config, path, real),
        pinned=(_one(matter, "card") or "").lower() in (*TRUE, WHOLE_ON_CARD),
        generated=(_one(matter, "generated") or "false").lower() in (*TRUE, "kb"),
        review_every=_review_every(matter, problems),
        repos=[] if config.is_checkout else _given(matter, "repo", "repos"),
        urls=[url for url in urls if not _is_url_path(url)],
        outline=[(h.level, plain_text(h.text, 300), h.start + body_line) for h in headings[:MAX_HEADINGS]],
        links=[(link.style, link.target, link.fragment, link.line) for link in links],
        body_line=body_line,
        problems=problems,
        day=day,
        date=day or next(filter(None, map(day_or_none, _given(matter, *WRITTEN_KEYS))), None),
        outdated=bool(successors) or _is_outdated(matter, path),
        in_force=_status_word(matter) not in NOT_IN_FORCE,
        successors=successors,
        supersedes=_given(matter, *PREDECESSOR_KEYS),
        blocks=block_ids(body, body_line),
        bullet_sections=bullet_sections(body, body_line),
        commented_links=commented,
        draft=is_draft,
        public_days=privacy.public_days(config, path, matter, first_day(file_name)),
        hides=hides,
        overrules=privacy.own_say(matter),
        source=config.is_capture(path) or Globs(config.settings["sources"]).match(path),
        fields={well_formed(key): list(map(well_formed, values)) for key, values in matter.fields.items()},
        updated_at=moment_or_none(_one(matter, *UPDATED_KEYS) or ""),
        revisit=day_or_none(_one(matter, "revisit") or ""),
    )
    if page.repos or (config.is_checkout and not PAST_DOC.search(path)):
        page.mentions = find_mentions(page, config.file(path), blocks, body.shown, seen, shown_links)
    return ParsedPage(page, text, matter, blocks, links, unshown, body.shown, prose)


def read_matter(text: str, dialect: Dialect) -> FrontMatter:
    """With the lists that this app writes as one text split up."""
    matter = read_front_matter(text)
    for key in dialect.spaced_lists:
        if isinstance(written := table_at(matter.loaded, key), str) and "," not in written:
            matter.fields[key] = written.split()[:500]
    return matter


def _line(value: str) -> str:
    return well_formed(" ".join(value[:500].replace("\0", "").split()))


def _given(matter: FrontMatter, *keys: str) -> list[str]:
    return [_line(value) for value in matter.values(*keys) if value.lower() not in NULL]


def _one(matter: FrontMatter, *keys: str) -> str | None:
    return next(iter(_given(matter, *keys)), None)


def _is_url_path(name: str) -> bool:
    return (
        " " not in name and len(name) > 1 and (name.startswith("/") or (name[-1] == "/" and ":" not in name))
    )


def split_tags(value: str) -> list[str]:
    return [tag for part in value.replace(" #", ",").split(",") if (tag := part.strip().lstrip("#"))]


def real_path(config: Config, path: str) -> str:
    file = config.pages
    for name in path.split("/"):
        file += "/" + name
        if name == ".." or os.path.islink(file):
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


def _summary(matter: FrontMatter, blocks: list[Block]) -> str:
    if quote := plain_text(opening_quote(blocks)):
        return quote
    if written := [value for value in matter.values(*SUMMARY_KEYS) if value.lower() not in NULL]:
        return well_formed(plain_text(written[0]))
    for block in blocks[:_SUMMARY_BLOCKS]:
        if block.kind == "paragraph" and not _NOT_PROSE.match(block.text[:300]):
            prose = plain_text(without_data(block.text[:20_000]))
            if any(char.isalnum() for char in prose):
                return prose
    return ""


def _list_summary(blocks: list[Block]) -> str:
    """The items of a list or, where they stand under headings in bullets, those headings."""
    bullets = [block for block in blocks if block.kind == "heading" and block.within]
    items = [b for b in blocks if b.kind == "item" and not (bullets and b.start > bullets[0].start)]
    return "; ".join(
        filter(None, (plain_text(without_data(block.text[:20_000])) for block in items + bullets))
    )


def _status_word(matter: FrontMatter) -> str:
    return "".join(re.findall(r"[a-z]+", (_one(matter, "status") or "").lower())[:1])


def _successors(matter: FrontMatter, text: str, links: list[Link]) -> list[str]:
    """By its front matter, or by a sentence near its top such as "Superseded by [[x]]"."""
    for link in links:
        before = text[text.rfind("\n", 0, link.start) + 1 : link.start]
        said = link.start < matter.end + 500 and _SAYS_SUCCEEDED.search(before)
        if said and "]" not in before[said.end() :].removesuffix("](") and link.target:
            return [*_given(matter, *SUCCESSOR_KEYS), link.target]
    return _given(matter, *SUCCESSOR_KEYS)


def _is_filed_away(path: str) -> bool:
    folders = {folder.strip("0123456789 ._-") for folder in path.lower().split("/")[:-1]}
    return not folders.isdisjoint(("archive", "archived", "archives"))


def _is_outdated(matter: FrontMatter, path: str) -> bool:
    is_flagged = (_one(matter, "archived", "deprecated") or "").lower() in TRUE
    return is_flagged or _is_filed_away(path) or _status_word(matter) in OUTDATED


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
