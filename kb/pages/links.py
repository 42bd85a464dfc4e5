"""The links in a page that may lead to other pages or files, with where each target is written."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from urllib.parse import unquote

from markdown_it.common.utils import unescapeAll
from markdown_it.helpers import parseLinkDestination, parseLinkTitle

from kb.base.dialects import Dialect
from kb.pages.front_matter import FrontMatter
from kb.pages.markdown import blanked
from kb.results import LinkStyle

SUCCESSOR_KEYS = ("superseded_by", "replaced_by")
PREDECESSOR_KEYS = ("supersedes", "replaces")
MAX_LINKS = 20_000
_LONGEST = 2000  # of a label, a destination or a title

_EXTERNAL = r"[a-zA-Z][a-zA-Z0-9+.-]{0,40}:|//|www\.|\{[{%]|\(\(|\[\["  # the last two are Logseq's
_LINK = re.compile(
    r"\[\[(?P<first>[^\[\]\n|]{1,500}?)(?:\\?\|(?P<second>[^\[\]\n]{0,500}))?\]\](?!\()"
    # Only the tail of another link is matched, so that an image inside its label is found too.
    rf"|\](?P<opener>[(:])[ \t]{{0,80}}+(?:\n[ \t>]{{0,80}}+)?+(?=\S)(?!<?(?:{_EXTERNAL}))"
)
_ESCAPED_BRACKET = re.compile(r"\\[\\\[\]]")
_GAP = re.compile(r"[ \t]*(?:\n[ \t>]*)?")
_CONTAINERS = re.compile(r"(?:[ \t>]|[-+*:][ \t]|\d{1,9}[.)][ \t])*")
_ENDS_DEFINITION = re.compile(r"""[ \t]*$|[ \t]+["'(]""", re.MULTILINE)
_PATH_END = re.compile(r"(?<!&)\\?[#?]")

_HTML_TAG = re.compile(r"<[a-zA-Z][\w.-]*\s[^<>]{0,2000}")
_ATTRIBUTE = re.compile(r"""\s(?:src|href|poster)\s*=\s*(?:"([^"]+)|'([^']+)|([^\s"'=`{]+))""", re.IGNORECASE)
_QUOTED = r"""["'`](?P<path>[^"'`\n]{1,500})["'`]"""
_TEMPLATE_CALLS = [  # of Hugo, Jekyll, MkDocs' plugins and MDX, each after a trigger that is quick to seek
    (
        "{{",
        r"\{\{[<%]\s*(?:(?:rel)?ref|[\w-]*include[\w-]*)\s+(?:(?!path)\w+=\S+\s+(?=\w+=)){0,3}(?:\w+=)?[\"`]?(?P<path>(?<=[\"`])[^\"`\n]{1,500}|[^\s\"`>%]{1,500})",
    ),
    ("{{", r"\{\{[<%](?!\s*/\*)[^{}\n\"]{0,80}\"(?P<path>[^\"\n]{1,300}\.md(?:#[^\"\n]{0,200})?)\""),
    (
        "{%",
        r"\{%-?\s*(?:link|post_url|include_relative|include-markdown)\s+[\"']?(?P<path>[^\s\"'%]{1,500})",
    ),
    ("--8<--", rf"--8<--[ \t]+{_QUOTED}"),
    ("import ", r"""^import \w+ from ["'](?P<path>[^"'\n@][^"'\n]{0,500}\.mdx?)["']"""),
]
ONLY_REFERS = re.compile(r"\{[{%][<%-]?\s*(?:(?:rel)?ref|link|post_url)\s")  # other calls include their page
_CODE_TAG = re.compile(
    r"\{(?:\{<|%-?) {0,4}(/ {0,4}|end)?(?:highlight|code)[\w-]{0,20}[^{}]{0,500}?(/?)[>%]\}"
)


@dataclass(slots=True)
class Link:
    style: LinkStyle  # a reference is the definition, `[label]: target`
    target: str  # decoded, without its fragment; empty for a link within the page
    fragment: str
    label: str
    embed: bool
    start: int  # text[start:end] is the target as written, without its fragment
    end: int
    line: int = 0  # from 1


def find_links(page: str, matter: FrontMatter, outside_code: str, dialect: Dialect) -> list[Link]:
    """In order, but for those with a URL scheme. `outside_code` is the body with its code blanked."""
    text = page[: matter.end] + _without_template_code(outside_code)
    found: dict[int, Link] = {}
    for kind in (
        _named_in_fields(page, matter),
        _bracket_links(page, text, matter, dialect),
        _html_links(page, text),
        _template_links(text),
    ):
        found.update((link.start, link) for link in islice(kind, MAX_LINKS) if link.target or link.fragment)
    links = [found[start] for start in sorted(found)[:MAX_LINKS]]
    line, position = 1, 0
    for link in links:
        link.line = line = line + page.count("\n", position, link.start)
        position = link.start
    return links


def _named_in_fields(page: str, matter: FrontMatter) -> Iterator[Link]:
    for entry in matter.entries(page) if matter.values(*SUCCESSOR_KEYS, *PREDECESSOR_KEYS) else ():
        position = entry.value_start
        for value in matter.values(entry.key) if entry.key in SUCCESSOR_KEYS + PREDECESSOR_KEYS else ():
            for name in map(str.strip, value.split(",")):
                start = page.find(name, position, entry.end)
                if start >= 0 and name.lower() not in ("null", "~") and not re.search(r"[][#]|://", name):
                    yield Link("field", name, "", "", False, start, position := start + len(name))


def _bracket_links(page: str, text: str, matter: FrontMatter, dialect: Dialect) -> Iterator[Link]:
    text = _ESCAPED_BRACKET.sub("__", text) if "\\" in text else text
    for match in islice(_LINK.finditer(text), 2 * MAX_LINKS) if "]" in text else ():
        if match.start() < matter.end and not _is_field_link(match, matter):
            continue
        if match["first"]:
            yield _wikilink(page, match, dialect.label_first)
        elif link := _markdown_link(page, match):
            yield link


def _is_field_link(match: re.Match[str], matter: FrontMatter) -> bool:
    """Unquoted, `[[a, b]]` is a nested list, and in TOML and JSON so is `[[a]]`."""
    line = match.string[max(0, match.start() - 1000) : match.start()].rpartition("\n")[2]
    is_text = matter.syntax == "properties" or line.count('"') % 2 == 1 or line.count("'") % 2 == 1
    if match["opener"]:
        return match["opener"] == "(" and (is_text or matter.syntax == "yaml")
    return is_text or (matter.syntax == "yaml" and "," not in match["first"])


def _without_template_code(text: str) -> str:
    """Blanks what Hugo's and Jekyll's code tags enclose: TOML's `[[table]]` there is no link."""
    spans, opened = [], None
    for tag in _CODE_TAG.finditer(text) if "{{<" in text or "{%" in text else ():
        if not tag[1]:
            opened = None if tag[2] else tag.end()
        elif opened is not None:
            spans.append((opened, tag.start()))
            opened = None
    return blanked(text, spans)


def _wikilink(page: str, match: re.Match[str], label_first: bool) -> Link:
    embed = page[match.start() - 1 : match.start()] == "!"
    is_swapped = label_first and match["second"] and not embed and not re.match(r"\w+=", match["second"])
    name, other = ("second", "first") if is_swapped else ("first", "second")
    start, end = match.span(name)
    written = page[start:end]
    if is_swapped and re.match(r"\s*[a-z]+://", written):
        written = ""
    # A `#` that ends the name, or stands before another, is part of it: [[C#]], [[C##Syntax]].
    cut = re.search(r"#(?=[^#\s])|(?<=\s)#", written)
    target, fragment = (written[: cut.start()], written[cut.end() :]) if cut else (written, "")
    start += len(target) - len(target.lstrip())
    target = target.strip()
    label = page[slice(*match.span(other))] if match[other] else ""
    return Link("wiki", target, fragment.strip(), label, embed, start, start + len(target))


def _markdown_link(page: str, match: re.Match[str]) -> Link | None:
    text, start = match.string, match.end()
    opening = _label_start(text, match.start())
    if opening is None:
        return None
    label = page[opening + 1 : match.start()]
    if match["opener"] == ":":
        before = text[max(0, opening - 80) : opening].rpartition("\n")[2]
        if not label.strip() or label[0] == "^" or not _CONTAINERS.fullmatch(before):
            return None
    destination = parseLinkDestination(page, start, min(len(page), start + _LONGEST))
    if not destination.ok:
        return None
    end = destination.pos
    if not (_ENDS_DEFINITION.match(page, end) if match["opener"] == ":" else _closes_link(page, end)):
        return None
    start, end = (start + 1, end - 1) if page[start] == "<" else (start, end)
    written, fragment = _cut_path(page[start:end])
    style: LinkStyle = "reference" if match["opener"] == ":" else "markdown"
    target, embed = unquote(unescapeAll(written)), page[opening - 1 : opening] == "!"
    return Link(style, target, unquote(fragment), label, embed, start, start + len(written))


def _closes_link(page: str, position: int) -> bool:
    """Whether only a title stands between here and a closing bracket."""
    start = _after_gap(page, position)
    if start > position and (title := parseLinkTitle(page, start, min(len(page), start + _LONGEST))).ok:
        start = _after_gap(page, title.pos)
    return page.startswith(")", start)


def _after_gap(page: str, position: int) -> int:
    gap = _GAP.match(page, position)
    return gap.end() if gap else position


def _cut_path(written: str) -> tuple[str, str]:
    """What stands before any query, and the fragment."""
    path = _PATH_END.split(written, 1)[0]
    return path, written[len(path) :].partition("#")[2]


def _label_start(text: str, closing: int) -> int | None:
    floor, position, depth = max(0, closing - _LONGEST), closing, 1
    for _ in range(20):
        opening = text.rfind("[", floor, position)
        if opening < 0:
            return None
        depth += text.count("]", opening, position) - 1
        if depth == 0:
            return opening
        position = opening
    return None


def _html_links(page: str, text: str) -> Iterator[Link]:
    for tag in _HTML_TAG.finditer(page) if "=" in text else ():
        for attribute in _ATTRIBUTE.finditer(page, *tag.span()) if text[tag.start()] == "<" else ():
            start, end = attribute.span(attribute.lastindex or 0)
            written, fragment = _cut_path(page[start:end])
            if not re.match(_EXTERNAL, written):
                target, embed = unquote(html.unescape(written)), "href" not in attribute[0][:6].lower()
                yield Link("html", target, unquote(fragment), "", embed, start, start + len(written))


def _template_links(text: str) -> Iterator[Link]:
    for trigger, pattern in _TEMPLATE_CALLS:
        for call in re.finditer(pattern, text, re.MULTILINE) if trigger in text else ():
            target, _, fragment = call["path"].partition("#")
            if "://" not in target:
                target, start = target.partition(":")[0], call.start("path")  # a snippet's section
                embed = not ONLY_REFERS.match(call[0])
                yield Link("template", target, fragment, "", embed, start, start + len(target))
