"""A page's block structure (headings, prose, code), and inline Markdown as plain text."""

import html
import re
from functools import cache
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
    kind: str  # heading, code, other, or a paragraph: bare, as an item, in a quote or in an aside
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


ASIDE = re.compile(r"^([ \t>]*)(?:!!!|\?\?\?\+?|===[+!]{0,2}(?= +\")) *(?=[\w\"])(.*)", re.MULTILINE)
_CONTAINERS = {
    "blockquote": "quote",
    "list_item": "item",
    "admonition": "aside",
    "footnote_reference": "aside",
    "dd": "paragraph",
}


@cache
def _parser(indented_code: bool, has_asides: bool) -> MarkdownIt:
    """Admonitions, tabs, footnotes and definitions indent what they hold, which is then no code."""
    parser = MarkdownIt("commonmark", {"maxNesting": 100}).disable(["inline", "text_join"])
    if has_asides:
        from mdit_py_plugins import admon, deflist, footnote

        parser.use(admon.admon_plugin).use(deflist.deflist_plugin)
        parser.use(footnote.footnote_plugin, move_to_end=False)
    parser.block.ruler.before(
        "code", "count_step", _count_step, {"alt": ["paragraph", "reference", "blockquote", "list"]}
    )
    return parser if indented_code else parser.disable("code")


def has_asides(body: str) -> bool:
    is_indented = "\n    " in body or "\n\t" in body or ">     " in body
    return (
        ("[^" in body and "]:" in body)
        or any(sign in body for sign in ("!!!", "???", '=== "', '===+ "', '===! "'))
        or (is_indented and "\n:" in body)
    )


def is_parseable(body: str) -> bool:
    return len(body) <= _MAX_PARSED_CHARS and body.count("\n") < _MAX_PARSED_LINES


def parse_blocks(body: str, indented_code: bool = True) -> list[Block]:
    """`body` has LF line ends and no front matter."""
    if is_parseable(body):
        try:
            return _parse(body, indented_code)
        except (_TooMuchWork, RecursionError, IndexError):
            pass
    return _scan_lines(body)


def _parse(body: str, indented_code: bool) -> list[Block]:
    blocks = []
    containers: list[tuple[str, int]] = []
    if is_extended := has_asides(body):
        # The plugin knows no tabs, takes its indent from the first line, and stops at two empty lines.
        body = ASIDE.sub(r"\1!!! x", body)
        body = (
            re.sub(r"(?<=\n)[ \t]*(?=\n[ \t]*\n+[ \t])|(?<=\n\n)(?=\n+[ \t])", " " * 40, body)
            if "!!! x" in body
            else body
        )
    steps = 2000 + _STEPS_PER_LINE * body.count("\n")
    tokens = _parser(indented_code, is_extended).parse(body, {"steps": steps})
    for index, token in enumerate(tokens):
        kind = token.type
        container = _CONTAINERS.get(kind.rpartition("_")[0]) if token.nesting else None
        if container and token.nesting < 0:
            containers.pop()
        start, end = token.map or (0, 0)
        if container and token.nesting > 0:
            containers.append((container, start))
        elif (
            kind == "heading_open"
            and _is_in_outline(token.markup, tokens[index + 1].content, containers, start)
            and not _is_math(tokens[index + 1].content)
        ):
            blocks.append(Block("heading", start, end, tokens[index + 1].content, int(token.tag[1])))
        elif kind in ("paragraph_open", "heading_open", "dt_open"):
            outer, opened = containers[0] if containers else ("paragraph", 0)
            blocks.append(
                Block(outer, start, end, tokens[index + 1].content, opened * (outer != "paragraph"))
            )
        elif kind in ("fence", "code_block"):
            blocks.append(Block("code", start, end))
        elif kind == "html_block":
            blocks.append(Block("other", start, end, token.content))
    return blocks


def split_at_code(text: str) -> tuple[str, list[tuple[str, str, str]]]:
    """The prose before the first code block. Then each block's language and code, and the prose after it."""
    steps = {"steps": 2000 + _STEPS_PER_LINE * text.count("\n")}
    try:
        tokens = _parser(True, False).parse(text, steps) if "\n" in text else []
    except _TooMuchWork:
        tokens = []
    blocks = [(token, token.map) for token in tokens if token.type in ("fence", "code_block") and token.map]
    lines, starts = text.split("\n"), [*(start for _, (start, _) in blocks), None]
    return "\n".join(lines[: starts[0]]), [
        (token.info, token.content, "\n".join(lines[end:following]))
        for (token, (_, end)), following in zip(blocks, starts[1:], strict=True)
    ]


def _is_in_outline(markup: str, text: str, containers: list[tuple[str, int]], line: int) -> bool:
    """An outliner such as Logseq puts its headings in bullets. In `- # of rooms`, the sign is a word."""
    is_word = markup == "#" and not text[:1].isupper() and text[:1].isascii() and text[:1].isalnum()
    opens_item = containers[-1:] == [("item", line)] and markup.startswith("#") and not is_word
    return not containers or (opens_item and all(kind == "item" for kind, _ in containers))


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


BLOCK_ID = r"\^(?<![^\s\]]\^)(?!\d{1,5}\b(?!-))([A-Za-z0-9-]+)[ \t]*$"  # but 2 ^10 is a power
CODE_SPAN = re.compile(r"(`(?<![`\\]`)`{0,7}+)(?!`)(.{1,1000}?)(?<!`)\1(?!`)", re.DOTALL)
_BLOCK_START = re.compile(r"(\n(?=[ \t>]*(?:\n|[-+*] |\d{1,9}[.)] |#{1,6} |\|)))")
_TAGS = (
    "a|b|i|u|p|br|hr|em|div|img|kbd|sub|sup|span|code|mark|small|strong|ul|ol|li|h[1-6]|pre|center|table|"
    "thead|tbody|tr|td|th|details|summary|figure|figcaption|blockquote|iframe|video|audio|source|svg"
)
_INLINE_RULES = [
    (signs.split(), pattern, replacement)
    for signs, pattern, replacement in (  # a rule is compiled and tried only for text with one of its signs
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
_HELD_CODE = re.compile("\0(\\d+)\0")


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.DOTALL)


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

        text = CODE_SPAN.sub(hold, text) if "`" in text else text
        for signs, pattern, replacement in _INLINE_RULES:
            if any(map(text.__contains__, signs)):
                text = _compiled(pattern).sub(replacement, text)
        text = _HELD_CODE.sub(lambda match: spans[int(match[1])], html.unescape(text))
    return text


def outside_code(body: str, blocks: list[Block]) -> str:
    """The body with its code blanked out. Offsets and lines stay the same."""
    if any(block.kind == "code" for block in blocks):
        lines = body.split("\n")
        for block in blocks:
            if block.kind == "code":
                lines[block.start : block.end] = [" " * len(line) for line in lines[block.start : block.end]]
        body = "\n".join(lines)
    parts = _BLOCK_START.split(body) if "`" in body else [body]
    return "".join(
        [CODE_SPAN.sub(lambda span: _blank(span[0]), part) if "`" in part else part for part in parts]
    )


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
