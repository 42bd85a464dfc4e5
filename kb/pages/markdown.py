"""A page's block structure (headings, prose, code), and inline Markdown as plain text."""

import html
import re
from itertools import islice
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

from kb.pages.margin import Mark, find_marks

# Past these, markdown-it takes seconds and hundreds of megabytes, and a line scanner stands in.
_MAX_PARSED_CHARS = 1_000_000
_MAX_PARSED_LINES = 20_000
_STEPS_PER_LINE = 8


class Block(NamedTuple):
    kind: str  # heading, paragraph, item (a paragraph in a list), quote (in a blockquote), code or other
    start: int  # lines from 0, in the text that was parsed
    end: int
    text: str = ""  # the inline source, without block markers
    level: int = 0  # of a heading; for a quote, the line on which its blockquote opens


class _TooMuchWork(Exception):
    pass


def _count_step(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Runs wherever the parser looks at a line, so it bounds the quadratic cases."""
    state.env["steps"] -= 1
    if state.env["steps"] < 0:
        raise _TooMuchWork
    return False


_PARSER = MarkdownIt("commonmark", {"maxNesting": 100}).disable(["inline", "text_join"])
_PARSER.block.ruler.before(
    "code", "count_step", _count_step, {"alt": ["paragraph", "reference", "blockquote", "list"]}
)


def is_parseable(body: str) -> bool:
    return len(body) <= _MAX_PARSED_CHARS and body.count("\n") < _MAX_PARSED_LINES


def parse_blocks(body: str) -> list[Block]:
    """`body` has LF line ends and no front matter."""
    if is_parseable(body):
        try:
            return _parse(body)
        except (_TooMuchWork, RecursionError, IndexError):
            pass
    return _scan_lines(body)


def _parse(body: str) -> list[Block]:
    blocks = []
    containers: list[tuple[str, int]] = []
    tokens = _PARSER.parse(body, {"steps": 2000 + _STEPS_PER_LINE * body.count("\n")})
    for index, token in enumerate(tokens):
        kind = token.type
        if kind in ("blockquote_close", "list_item_close"):
            containers.pop()
        if token.map is None:
            continue
        start, end = token.map
        if kind in ("blockquote_open", "list_item_open"):
            containers.append(("quote" if kind == "blockquote_open" else "item", start))
        elif kind == "heading_open" and not containers and not _is_math(tokens[index + 1].content):
            blocks.append(Block("heading", start, end, tokens[index + 1].content, int(token.tag[1])))
        elif kind in ("paragraph_open", "heading_open"):
            outer, opened = containers[0] if containers else ("paragraph", 0)
            blocks.append(Block(outer, start, end, tokens[index + 1].content, opened))
        elif kind in ("fence", "code_block"):
            blocks.append(Block("code", start, end))
        elif kind == "html_block":
            blocks.append(Block("other", start, end, token.content))
    return blocks


def _is_math(text: str) -> bool:
    """An `=` alone on a line of a $$ formula underlines nothing."""
    return text.startswith("$$") and text.count("$$") == 1


_MAX_SCANNED_BLOCKS = 50_000


def block_at(mark: Mark) -> Block:
    return Block(
        "heading" if mark.level else "code", mark.lines.start, mark.lines.stop, mark.text, mark.level
    )


def _scan_lines(body: str) -> list[Block]:
    """Linear: `#` headings, fences and the first paragraph only."""
    blocks = list(map(block_at, islice(find_marks(body), _MAX_SCANNED_BLOCKS)))
    for number, text in enumerate(body[:4096].split("\n")):
        if text.strip() and not text.startswith("#"):
            if not text.startswith(("```", "~~~")):
                kind = "quote" if text.startswith(">") else "paragraph"
                blocks.append(Block(kind, number, number + 1, text.lstrip("> "), number))
            break
    return sorted(blocks, key=lambda block: block.start)


EMBEDDED_DATA = re.compile(r";base64,[A-Za-z0-9+/=]+")
_CODE_SPAN = re.compile(r"(?<!`)(`{1,3})(?!`)(.{1,1000}?)(?<!`)\1(?!`)", re.DOTALL)
_TAGS = (
    "a|b|i|u|p|br|hr|em|div|img|kbd|sub|sup|span|code|mark|small|strong|ul|ol|li|h[1-6]|pre|center|table|"
    "thead|tbody|tr|td|th|details|summary|figure|figcaption|blockquote|iframe|video|audio|source|svg"
)
_INLINE_RULES = [
    (signs.split(), re.compile(pattern, re.DOTALL), replacement)
    for signs, pattern, replacement in (  # a rule is tried only on text with one of its signs
        ("]:", r"(?m)^\[\^[^\]]*\]: *", ""),
        ("<! %% {{ [^ {#", r"<!--.*?-->|%%.*?%%|\{\{[<%].*?[>%]\}\}|\[\^[^\]]*\]|\{#[\w-]+\}$", ""),
        ("![", r"!\[\[[^\]]*\]\]|!\[[^\]]*\]\((?:[^()]|\([^()]*\))*\)", ""),
        ("[[", r"\[\[[^\[\]|]*\|([^\[\]]*)\]\]", r"\1"),
        ("[[", r"\[\[(?:(?![A-Z]+/)[^\[\]#]*/)?([^\[\]]*)\]\]", r"\1"),
        ("](", r"\[([^\[\]]*)\]\((?:[^()]++|\([^()]*\))*\)", r"\1"),
        ("][", r"(?<![\w\]])\[([^\[\]]*)\]\[[^\[\]]*\]", r"\1"),
        ("<http", r"<(https?://[^<>]*)>", r"\1"),
        ("<sup", r"(?<=\d)<sup>(?=[-−\d])", "^"),
        ("<", r"(?<=\S)(?:<br ?/?>|</(?:td|th|li|p)>)(?=\S)", " "),
        ("<", rf"</?(?:{_TAGS})(?=[\s/>])[^<>]*>", ""),
        # ~~ stays, and the stars of 2*3*4: without them the text says something else.
        ("* ==", r"(?<![\\*])(?!(?a:\b\*\b))(\*{1,3}|(?<!\w)==)(?=[^\s*])(.+?)(?<=[^\s\\])\1", r"\2"),
        ("_", r"(?<![\w\\])(_{1,3})(?=[^\s_])(.+?)(?<=\S)\1(?!\w)", r"\2"),
        ("\\", r"\\([!-/:-@\[-`{-~])", r"\1"),
    )
]
_HAS_MARKUP = re.compile(r"[`<%{\[*~=_\\&]")
_HELD_CODE = re.compile("\0(\\d+)\0")


def plain_text(inline: str, limit: int = 1000) -> str:
    """The first `limit` characters of inline Markdown, as one line of what a reader sees."""
    return " ".join(without_markup(inline[:limit]).split())


def without_markup(inline: str) -> str:
    """What a reader sees, on the same lines. Keep it short: unclosed marks take quadratic time."""
    text = inline.replace("\0", "")
    if _HAS_MARKUP.search(text):
        spans: list[str] = []

        def hold(match: re.Match[str]) -> str:
            spans.append(match[2].strip())
            return f"\0{len(spans) - 1}\0"

        text = _CODE_SPAN.sub(hold, text) if "`" in text else text
        for signs, pattern, replacement in _INLINE_RULES:
            if any(map(text.__contains__, signs)):
                text = pattern.sub(replacement, text)
        text = _HELD_CODE.sub(lambda match: spans[int(match[1])], html.unescape(text))
    return text


def without_code(body: str, blocks: list[Block]) -> str:
    """The body with code and comments blanked out. Offsets and lines stay the same."""
    if any(block.kind == "code" for block in blocks):
        lines = body.split("\n")
        for block in blocks:
            if block.kind == "code":
                lines[block.start : block.end] = [" " * len(line) for line in lines[block.start : block.end]]
        body = "\n".join(lines)
    body = _without_code_spans(body) if "`" in body else body
    return _without_between(body, "<!--", "-->", body)


def without_comments(text: str) -> str:
    """HTML's and Obsidian's, and what HTML never shows, blanked out. Offsets and lines stay the same."""
    for opening, closing in (("<!--", "-->"), ("%%", "%%"), ("<style", "</style>"), ("<script", "</script>")):
        if opening in text:
            text = _without_between(text, opening, closing, _without_code_spans(text))
    return text


def _without_code_spans(text: str) -> str:
    return "\n\n".join(_CODE_SPAN.sub(_blank, part) if "`" in part else part for part in text.split("\n\n"))


def _without_between(text: str, opening: str, closing: str, sought_in: str) -> str:
    pieces, position = [], 0
    while (start := sought_in.find(opening, position)) >= 0 and (
        end := sought_in.find(closing, start + 2)
    ) >= 0:
        pieces += [
            text[position:start],
            _NOT_NEWLINE.sub(" ", text[start : (position := end + len(closing))]),
        ]
    return "".join(pieces) + text[position:]


_NOT_NEWLINE = re.compile(r"[^\n]")


def _blank(match: re.Match[str]) -> str:
    return _NOT_NEWLINE.sub(" ", match[0])
