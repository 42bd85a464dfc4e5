"""A page's block structure (headings, prose, code), and inline Markdown as plain text."""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

# Past these, lists and quotes take markdown-it seconds and hundreds of megabytes, so it leaves them out.
MAX_NESTED_CHARS = 1_000_000
_MAX_NESTED_LINES = 20_000
_STEPS_PER_LINE = 8
# Past these, even without them, the rest is plain text.
MAX_LINES = 300_000
_MAX_BLOCKS = 50_000

ASIDE = re.compile(r"[ \t>]*+(?:!!!|\?\?\?\+?|===[+!]{0,2}(?= +\")) *+(?=[\w\"])")
_INTERRUPTS = ["paragraph", "reference", "blockquote", "list"]

Kind = Literal["heading", "code", "other", "paragraph", "item", "quote", "aside"]
_CONTAINERS: dict[str, Kind] = {
    "blockquote_open": "quote",
    "list_item_open": "item",
    "aside_open": "aside",
    "footnote_reference_open": "aside",
    "dd_open": "paragraph",
}


@dataclass(slots=True)
class Container:
    """A quote, a list's item, an aside or a definition. Its lines may end in empty ones."""

    kind: Kind
    start: int
    end: int


@dataclass(slots=True)
class Block:
    kind: Kind  # a paragraph has that of its outermost container, and HTML is "other"
    start: int  # lines from 0, in the text that was parsed
    end: int
    text: str = ""  # the source, without block markers
    level: int = 0  # of a heading; in a container, the line on which the outermost opens
    within: tuple[Container, ...] = ()  # the outermost first
    top: int = 0  # the first line of the whole list or quote that holds it, else its own
    language: str = ""  # of code


class _TooMuchWork(Exception):
    pass


def _count_step(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Runs wherever the parser looks at a line, so it bounds the quadratic cases."""
    state.env["steps"] -= 1
    if state.env["steps"] < 0:
        raise _TooMuchWork
    return False


def _read_aside(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """MkDocs' admonitions and tabs. The stock plugin knows no tabs, and stops at two empty lines."""
    first = state.bMarks[start] + state.tShift[start]
    if not ASIDE.match(state.src, first, state.eMarks[start]) or state.is_code_block(start):
        return False
    if not silent:
        indent, line_max = state.blkIndent + 4, state.lineMax
        outside = (n for n in range(start + 1, end) if state.sCount[n] < indent and not state.isEmpty(n))
        stop = next(outside, end)
        state.push("aside_open", "", 1).map = [start, stop]
        state.blkIndent, state.lineMax = indent, stop  # so that no paragraph runs on past it
        state.md.block.tokenize(state, start + 1, stop)
        state.blkIndent, state.lineMax, state.line = indent - 4, line_max, stop
        state.push("aside_close", "", -1)
    return True


@cache
def _parser(indented_code: bool, with_plugins: bool) -> MarkdownIt:
    """Asides, footnotes and definitions indent what they hold, which is then no code."""
    parser = MarkdownIt("commonmark", {"maxNesting": 100})
    parser.block.ruler.before("code", "count_step", _count_step, {"alt": _INTERRUPTS})
    parser.block.ruler.after("blockquote", "aside", _read_aside, {"alt": _INTERRUPTS})
    if with_plugins:
        from mdit_py_plugins import deflist, footnote

        parser.use(deflist.deflist_plugin).use(footnote.footnote_plugin)
    return parser if indented_code else parser.disable("code")


@cache
def _flat_parser() -> MarkdownIt:
    """`#` headings, fences and paragraphs, in linear time."""
    parser = MarkdownIt("zero").enable(["code", "fence", "heading"])
    parser.block.ruler.at("code", _count_step)  # an indented line is then text, as it would be in a list
    return parser


def first_lines(text: str) -> list[str]:
    return text.split("\n", MAX_LINES)[:MAX_LINES]


def _tokens(body: str, indented_code: bool) -> list[Token]:
    """Only those of blocks: inline tokens have no positions, and would triple the time."""
    lines = body.count("\n")
    tokens: list[Token] = []
    if len(body) <= MAX_NESTED_CHARS and lines < _MAX_NESTED_LINES:
        has_definitions = "\n:" in body and ("\n    " in body or "\n\t" in body)
        parser = _parser(indented_code, has_definitions or ("[^" in body and "]:" in body))
        with suppress(_TooMuchWork, RecursionError, IndexError):
            parser.block.parse(body, parser, {"steps": 2000 + _STEPS_PER_LINE * lines}, tokens)
            return tokens
    parser, tokens = _flat_parser(), []
    with suppress(_TooMuchWork):
        parser.block.parse("\n".join(first_lines(body)), parser, {"steps": _MAX_BLOCKS}, tokens)
    return tokens


def parse_blocks(body: str, indented_code: bool = True) -> list[Block]:
    """`body` has LF line ends and no front matter."""
    tokens = _tokens(body, indented_code)
    blocks = []
    within: tuple[Container, ...] = ()
    top = 0
    for index, token in enumerate(tokens):
        if token.map is None:
            if token.type.replace("_close", "_open") in _CONTAINERS:
                within = within[:-1]
            continue
        start, end = token.map
        top = top if token.level else start
        if token.type in _CONTAINERS:
            within += (Container(_CONTAINERS[token.type], start, end),)
        elif token.type in ("fence", "code_block"):
            blocks.append(Block("code", start, end, token.content, 0, within, top, token.info))
        elif token.type == "html_block":
            blocks.append(Block("other", start, end, token.content, 0, within, top))
        elif token.type in ("paragraph_open", "heading_open", "dt_open"):
            text = tokens[index + 1].content
            kind, level = (within[0].kind, within[0].start) if within else ("paragraph", 0)
            if token.type == "heading_open" and _is_in_outline(token.markup, text, within, start):
                kind, level = "heading", int(token.tag[1])
            blocks.append(Block(kind, start, max(end, start + 1), text, level, within, top))
    return blocks


def _is_in_outline(markup: str, text: str, within: tuple[Container, ...], line: int) -> bool:
    """An outliner such as Logseq puts its headings in bullets. In `- # of rooms`, the `#` is a word."""
    if text.startswith("$$") and text.count("$$") == 1:  # an `=` alone in a formula underlines nothing
        return False
    if not within:
        return True
    is_word = markup == "#" and not text[:1].isupper() and text[:1].isascii() and text[:1].isalnum()
    opens_item = within[-1].start == line and markup.startswith("#") and not is_word
    return opens_item and all(container.kind == "item" for container in within)


def with_gaps(blocks: list[Block], lines: int) -> Iterator[Block]:
    """All of the first so many lines. Between blocks stand rules, links' definitions and asides' titles."""
    position = 0
    for block in blocks:
        if block.start >= lines:
            break
        if position < block.start:
            yield Block("other", position, block.start)
        yield block if block.end <= lines else replace(block, end=lines)
        position = block.end
    if position < lines:
        yield Block("other", position, lines)


def split_at_code(text: str) -> tuple[str, list[tuple[str, str, str]]]:
    """The prose before the first code block. Then each block's language and code, and the prose after it."""
    blocks = [block for block in parse_blocks(text) if block.kind == "code"] if "\n" in text else []
    lines, starts = text.split("\n"), [*(block.start for block in blocks), None]
    return "\n".join(lines[: starts[0]]), [
        (block.language, block.text, "\n".join(lines[block.end : following]))
        for block, following in zip(blocks, starts[1:], strict=True)
    ]


BLOCK_ID = r"\^(?<![^\s\]]\^)(?!\d{1,5}\b(?!-))([A-Za-z0-9-]+)[ \t]*$"  # but 2 ^10 is a power
CODE_SPAN = re.compile(r"(`(?<![`\\]`)`{0,7}+)(?!`)(.{1,1000}?)(?<!`)\1(?!`)", re.DOTALL)
# In HTML, in a table and in a page too large for its lists to be read, a code span ends here too.
_PART_START = re.compile(r"(\n(?=[ \t>]*(?:\n|[-+*] |\d{1,9}[.)] |#{1,6} |\|)))")
_TAGS = (
    "a|b|i|u|p|br|hr|em|div|img|kbd|sub|sup|span|code|mark|small|strong|ul|ol|li|h[1-6]|pre|center|table|"
    "thead|tbody|tr|td|th|details|summary|figure|figcaption|blockquote|iframe|video|audio|source|svg"
)
_INLINE_RULES = [
    (triggers.split(), pattern, replacement)
    for triggers, pattern, replacement in (  # a rule is compiled and tried only for text with a trigger
        ("]:", r"(?m)^\[\^[^\]]*\]: *", ""),
        (
            "<! %% {{ [^ {#",
            r"<!--.*?-->|(?<!\w)%%.*?%%(?!\w)|\{\{[<%].*?[>%]\}\}|\[\^[^\]]*\]|\{#[\w-]+\}$",
            "",
        ),
        ("^", f"(?m){BLOCK_ID}", ""),
        ("![", r"!\[\[[^\]]*\]\]|!\[[^\]]*\]\((?:[^()]|\([^()]*\))*\)", ""),
        ("[[", r"\[\[[^\[\]|]*\|([^\[\]]*)\]\]", r"\1"),
        ("[[", r"\[\[(?:(?![A-Z]+/)[^\[\]#]*/)?([^\[\]]*)\]\]", r"\1"),
        ("](", r"\[([^\[\]]*)\]\((?:[^()]++|\([^()]*\))*\)", r"\1"),
        ("][", r"(?<![\w\]])\[([^\[\]]*)\]\[[^\[\]]*\]", r"\1"),
        ("<http", r"<(https?://[^<>]*)>", r"\1"),
        ("<sup", r"(?<=\d)<sup>(?=[-−\d])", "^"),
        ("<", r"(?<=\S)(?:<br ?/?>|</(?:td|th|li|p)>)(?=\S)", " "),
        ("<", rf"</?(?:{_TAGS})(?=[\s/>])[^<>]*>", ""),
        (
            "<",
            r"(?m)(?<!\w)<[A-Z][a-z][\w.]*(?:\s[^<>]*=[^<>]*| ?/)>"
            r"|</[A-Z][a-z][\w.]*>|^ *<[A-Z][a-z][\w.]*>$",
            "",
        ),
        # ~~ stays, and the stars of 2*3*4: without them the text says something else.
        ("* ==", r"(?<![\\*])(?!(?a:\b\*\b))(\*{1,3}|(?<!\w)==)(?=[^\s*])(.+?)(?<=[^\s\\])\1", r"\2"),
        ("_", r"(?<![\w\\])(_{1,3})(?=[^\s_])(.+?)(?<=\S)\1(?!\w)", r"\2"),
        ("\\", r"\\([!-/:-@\[-`{-~])", r"\1"),
    )
]
_HAS_MARKUP = re.compile(r"[`<%{\[*~=_\\&^]")
_MYST_ROLE = r"(?<![\w`$/])\{[a-z][\w:-]*\}`~?([^`]+?)(?: <[^<>`]+>)?`"
_HELD_CODE = re.compile("\0(\\d+)\0")


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.DOTALL)


def plain_text(inline: str, limit: int = 1000) -> str:
    """The first `limit` characters of inline Markdown, as one line of what a reader sees.

    Keep it short: unclosed marks take quadratic time.
    """
    text = inline[:limit].replace("\0", "")
    if _HAS_MARKUP.search(text):
        spans: list[str] = []

        def hold(match: re.Match[str]) -> str:
            spans.append(match[2].strip())
            return f"\0{len(spans) - 1}\0"

        text = _compiled(_MYST_ROLE).sub(r"`\1`", text) if "}`" in text else text
        text = CODE_SPAN.sub(hold, text) if "`" in text else text
        for triggers, pattern, replacement in _INLINE_RULES:
            if any(map(text.__contains__, triggers)):
                text = _compiled(pattern).sub(replacement, text)
        text = _HELD_CODE.sub(lambda match: spans[int(match[1])], html.unescape(text))
    return " ".join(text.split())


def outside_code(body: str, blocks: list[Block]) -> str:
    """The body with its code blanked out. Offsets and lines stay the same."""
    lines = body.split("\n")
    texts = []
    for block in with_gaps(blocks, len(lines)):
        text = "\n".join(lines[block.start : block.end])
        if block.kind == "code":
            text = _blank(text)
        elif "`" in text:
            text = "".join([CODE_SPAN.sub(lambda span: _blank(span[0]), p) for p in _PART_START.split(text)])
        texts.append(text)
    return "\n".join(texts)


def without_code(body: str, blocks: list[Block]) -> str:
    """As `outside_code`, and HTML's comments are blanked too."""
    return without_html_comments(outside_code(body, blocks))


def without_html_comments(text: str) -> str:
    spans, end = [], 0
    while (start := text.find("<!--", end)) >= 0 and (end := text.find("-->", start + 2) + 3) >= 3:
        spans.append((start, end))
    return blanked(text, spans)


def blanked(text: str, spans: list[tuple[int, int]]) -> str:
    pieces, position = [], 0
    for start, end in spans:
        pieces += [text[position:start], _blank(text[start:end])]
        position = end
    return "".join(pieces) + text[position:]


def _blank(text: str) -> str:
    return "\n".join([" " * len(line) for line in text.split("\n")])
