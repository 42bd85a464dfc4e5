"""The links in a page that may lead to other pages, with where each target is written."""

import re
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote

from kb.pages.markdown import Block, without_code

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
    style: str  # wiki, markdown or reference (the definition, `[label]: target`)
    target: str  # decoded, without its fragment; empty for a link within the page
    fragment: str
    label: str
    embed: bool
    line: int  # from 0, in the body
    start: int  # body[start:end] is the target as written, without its fragment
    end: int


def find_links(body: str, blocks: list[Block]) -> list[Link]:
    """Every link outside code, but for those with a URL scheme. `blocks` are the body's."""
    if "]" not in body:
        return []
    text = _without_template_code(without_code(body, blocks))
    links = []
    line = position = 0
    for match in islice(_LINK.finditer(text), MAX_LINKS):
        line += text.count("\n", position, match.start())
        position = match.start()
        link = _wikilink(body, match, line) if match["wiki"] else _markdown_link(body, match, line)
        if link and (link.target or link.fragment):
            links.append(link)
    return links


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


def _wikilink(body: str, match: re.Match[str], line: int) -> Link:
    start, end = match.span("wiki")
    written = body[start:end]
    # A `#` that ends the name, or stands before another, is part of it: [[C#]], [[C##Syntax]].
    cut = re.search(r"#(?=[^#\s])|(?<=\s)#", written)
    target, fragment = (written[: cut.start()], written[cut.end() :]) if cut else (written, "")
    start += len(target) - len(target.lstrip())
    target = target.strip()
    label = body[slice(*match.span("wiki_label"))] if match["wiki_label"] else ""
    embed = body[match.start() - 1 : match.start()] == "!"
    return Link("wiki", target, fragment.strip(), label, embed, line, start, start + len(target))


def _markdown_link(body: str, match: re.Match[str], line: int) -> Link | None:
    text = match.string
    style = "markdown" if match["reference_label"] is None else "reference"
    start, end = match.span(style if match[style] else f"{style}_angled")
    written, _, fragment = body[start:end].partition("#")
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
        if opening is None:
            return None
        label, embed = body[opening + 1 : match.start()], body[opening - 1 : opening] == "!"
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
