"""The links in a page that may lead to other pages, with where each target is written."""

import re
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote

from kb.pages.front_matter import FrontMatter
from kb.pages.markdown import Block, without_code
from kb.records import LinkStyle

MAX_LINKS = 20_000

_DESTINATION = (
    r"(?:<(?P<{0}_angled>[^<>\n]{{0,1000}})>|(?P<{0}>(?:[^\s()\\]|\\.|\([^\s()]{{0,200}}\)){{1,1000}}+))"
)
_LINK = re.compile(
    r"\[\[(?<!\\\[\[)(?P<wiki>[^\[\]\n|]{1,500}?)(?:\\?\|(?P<wiki_label>[^\[\]\n]{0,500}))?\]\](?!\()"
    # Only the tail of an inline link is matched, so that an image inside its label is found too.
    r"|\](?<!\\\])\([ \t]{0,8}"
    + _DESTINATION.format("markdown")
    + r"""(?:\s{1,8}["'(][^\n]{0,500}?["')])?[ \t]{0,8}\)"""
    r"|\[(?P<reference_label>[^\[\]\n^][^\[\]\n]{0,200})\]:[ \t]{0,80}"
    + _DESTINATION.format("reference")
    + r"""(?=[ \t]{0,80}(?:$|["'(]))""",
    re.MULTILINE,
)
_CODE_TAG = re.compile(
    r"\{(?:\{<|%-?) {0,4}(/ {0,4}|end)?(?:highlight|code)[\w-]{0,20}[^{}]{0,500}?(/?)[>%]\}"
)
_EXTERNAL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:|//|www\.|\{\{")
_ESCAPED = re.compile(r"\\([!-/:-@\[-`{-~])")


class Link(NamedTuple):
    style: LinkStyle  # a reference is the definition, `[label]: target`
    target: str  # decoded, without its fragment; empty for a link within the page
    fragment: str
    label: str
    embed: bool
    line: int  # from 1
    start: int  # text[start:end] is the target as written, without its fragment
    end: int


def find_links(page: str, matter: FrontMatter, blocks: list[Block]) -> list[Link]:
    """The front matter's wikilinks, then the body's links outside code, but for those with a URL scheme."""
    if "]" not in page:
        return []
    text = page[: matter.end] + _without_template_code(without_code(page[matter.end :], blocks))
    links = []
    line, position = 1, 0
    for match in islice(_LINK.finditer(text), MAX_LINKS):
        line += text.count("\n", position, match.start())
        position = match.start()
        if position < matter.end and not _is_field_link(match, matter):
            continue
        link = (
            _wikilink(page, match, line) if match["wiki"] else _markdown_link(page, match, line, matter.end)
        )
        if link and (link.target or link.fragment):
            links.append(link)
    return links


def _is_field_link(match: re.Match[str], matter: FrontMatter) -> bool:
    """Unquoted, `[[a, b]]` is a nested list, and in TOML `[[a]]` is a list or a table."""
    if not match["wiki"]:
        return False
    line = match.string[max(0, match.start() - 1000) : match.start()].rpartition("\n")[2]
    is_quoted = line.count('"') % 2 == 1 or line.count("'") % 2 == 1
    return is_quoted or (matter.syntax == "yaml" and "," not in match["wiki"])


def _without_template_code(text: str) -> str:
    """Blanks what Hugo's and Jekyll's code tags enclose: TOML's `[[table]]` there is no link."""
    pieces, position, opened = [], 0, None
    for tag in _CODE_TAG.finditer(text) if "{{<" in text or "{%" in text else ():
        if not tag[1]:
            opened = None if tag[2] else tag.end()
        elif opened is not None:
            pieces += [text[position:opened], re.sub(r"[^\n]", " ", text[opened : tag.start()])]
            position, opened = tag.start(), None
    return "".join(pieces) + text[position:]


def _wikilink(page: str, match: re.Match[str], line: int) -> Link:
    start, end = match.span("wiki")
    written = page[start:end]
    # A `#` that ends the name, or stands before another, is part of it: [[C#]], [[C##Syntax]].
    cut = re.search(r"#(?=[^#\s])|(?<=\s)#", written)
    target, fragment = (written[: cut.start()], written[cut.end() :]) if cut else (written, "")
    start += len(target) - len(target.lstrip())
    target = target.strip()
    label = page[slice(*match.span("wiki_label"))] if match["wiki_label"] else ""
    embed = page[match.start() - 1 : match.start()] == "!"
    return Link("wiki", target, fragment.strip(), label, embed, line, start, start + len(target))


def _markdown_link(page: str, match: re.Match[str], line: int, body_start: int) -> Link | None:
    text = match.string
    style: LinkStyle = "markdown" if match["reference_label"] is None else "reference"
    start, end = match.span(style if match[style] else f"{style}_angled")
    written, _, fragment = page[start:end].partition("#")
    written = written.partition("?")[0]
    if _EXTERNAL.match(written):
        return None
    if style == "reference":
        before = text[max(0, match.start() - 20) : match.start()].rpartition("\n")[2]
        if before.strip(" >"):
            return None
        label, embed = match["reference_label"], False
    else:
        opening = _label_start(text, match.start())
        if opening is None or opening < body_start:
            return None
        label, embed = page[opening + 1 : match.start()], page[opening - 1 : opening] == "!"
    target = unquote(_ESCAPED.sub(r"\1", written))
    return Link(style, target, unquote(fragment), label, embed, line, start, start + len(written))


def _label_start(text: str, closing: int) -> int | None:
    floor, position, depth = max(0, closing - 1000), closing, 1
    for _ in range(20):
        opening = text.rfind("[", floor, position)
        if opening < 0:
            return None
        depth += text.count("]", opening, position) - 1
        if depth == 0:
            return None if text[opening - 1 : opening] == "\\" else opening
        position = opening
    return None
