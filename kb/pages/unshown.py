"""What is in a page's file but never before its readers: comments, scripts, an app's bookkeeping and data."""

import re
from collections.abc import Iterator
from itertools import pairwise

from kb.base.dialects import Dialect
from kb.pages.markdown import parse_blocks

Span = tuple[int, int]

_OPENING = re.compile(
    r"<!--|%%|<style\b|<script\b|\{ ?/\*|\{%-? *comment\b"
    r"|\{\{[<%] *comment *[>%]\}\}|#\+(?i:begin_comment)|:LOGBOOK:"
)
_TRIGGERS = "<!-- %% <style <script /* comment #+ :LOGBOOK".split()  # quicker to seek than the above
_CLOSING = {  # by the start of the opening
    "<!": "-->",
    "%%": "%%",
    "<st": "</style>",
    "<sc": "</script>",
    "{%": r"\{%-? *endcomment *-?%\}",
    "{{": r"\{\{[<%] */ *comment *[>%]\}\}",
    "{": r"\*/ *\}",
    "#": r"#\+(?i:end_comment)",
    ":": ":END:",
}
_LINE = re.compile(
    r"^[ \t]*(?:(?:id|collapsed|heading|background-color|(?:created|updated)-at|logseq\.[\w.-]+"
    r"|(?:query|card|ls|hl)-[\w-]+):: .*|\[[^\[\]\n]*\]: +(?:#|<>) +[(\"'].*|\([\w:.-]+\)=[ \t]*)$",
    re.MULTILINE,
)
_MODULE_CODE = re.compile(
    r"""(?:\A\n?|(?<=\n\n))(?:import\s++(?:[\w\s{},*$]{1,2000}?\sfrom\s++)?["'][^"'\n]+["'];?[ \t]*$"""
    r"|export\s+(?:(?:const|let|var)\s+[\w${\[][^=\n]{0,200}=|(?:async\s+)?function\s+\w+\(|default\s++\w*+\s?\w*+[({;]|\{))",
    re.MULTILINE,
)
_BLANK_LINE = re.compile(r"\n[ \t]*\n|\Z")


def find_unshown(body: str, outside_code: str, dialect: Dialect) -> list[Span]:
    """In order, and apart. `outside_code` is the body with its code blanked."""
    spans = (
        list(_comments(body, outside_code, dialect.open_comments))
        if any(map(body.__contains__, _TRIGGERS))
        else []
    )
    if ":: " in body or ")=" in body or ("]: " in body and (" # " in body or " <> " in body)):
        spans += [line.span() for line in _LINE.finditer(outside_code)]
    if body.startswith(("import ", "export ")) or "\nimport " in body or "\nexport " in body:
        spans += _module_code(outside_code)
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            start, end = joined[-1][0], max(end, joined.pop()[1])
        joined.append((start, end))
    return joined


def _comments(body: str, outside_code: str, run_on: bool) -> Iterator[Span]:
    position, never_closed = 0, set()
    while opening := _OPENING.search(outside_code, position):
        start, position = opening.span()
        closer = next(pattern for prefix, pattern in _CLOSING.items() if opening[0].startswith(prefix))
        opens_line = not body[max(0, start - 4) : start].rpartition("\n")[2].strip(" ")
        # A stray backtick or fence in a comment can make its end look like code.
        texts = (outside_code, body) if opens_line or opening[0][:2] != "<s" else (outside_code,)
        for text in (text for text in texts if (closer, text is body) not in never_closed):
            if closing := re.compile(closer).search(text, position):
                if run_on or opening[0] != "%%" or opens_line or _is_comment(body, start, closing.start()):
                    yield start, (position := closing.end())
                break
            never_closed.add((closer, text is body))
        else:
            if (opening[0] in ("%%", "<!--") and opens_line) or (opening[0] == "%%" and run_on):
                yield start, len(body)
                return


def _is_comment(body: str, opening: int, closing: int) -> bool:
    """Where Obsidian is not known to keep the wiki: `100%%`, `%%time` and `a%%b` are text."""
    before, first, last, after = (
        body[opening - 1],
        body[opening + 2],
        body[closing - 1],
        body[closing + 2 : closing + 3],
    )
    if before.isdigit() and not first.isalnum():
        return False
    return not (first.isalnum() and after.isalnum() and (last.isspace() or before.isalnum()))


def _module_code(text: str) -> Iterator[Span]:
    """MDX's imports and exports. Each runs to a blank line at which its brackets are closed."""
    end = 0
    while opening := _MODULE_CODE.search(text, end):
        end, depth = opening.start(), 0
        for blank in _BLANK_LINE.finditer(text, opening.end()):
            part, end = text[end : blank.start()], blank.start()
            depth += sum(map(part.count, "{([")) - sum(map(part.count, "})]"))
            if depth <= 0 or not text[blank.end() : blank.end() + 1].isspace():
                break
        yield opening.start(), end


def without_spans(text: str, spans: list[Span]) -> str:
    """All else stays on its line."""
    pieces, position = [], 0
    for start, end in spans:
        pieces += [text[position:start], "\n" * text.count("\n", start, end)]
        # What follows must not come to stand indented, as code.
        opens_line = text[start - 1 : start] in ("", "\n") or pieces[-1]
        position = end + (len(gap := text[end : end + 80]) - len(gap.lstrip(" \t")) if opens_line else 0)
    return "".join(pieces) + text[position:]


_DATA = [  # a pattern is compiled and tried only for text with its trigger
    (
        ";base64,",
        r"(?<=;base64,)[A-Za-z0-9+/=_%-]+(?:\n[A-Za-z0-9+/=]{40,}+)*(?:\n[A-Za-z0-9+/=]+(?=[)\"']))?",
    ),
    ("<svg", r"<svg\b(?:(?!<svg\b)[\s\S]){300,}?</svg>"),
    ("TLDRAW_DATA", r"!!!_START_OF_TLDRAW_DATA[\s\S]*?(?:_END_OF_TLDRAW_DATA\S*|\Z)"),
    ("<mxfile", r"<mxfile\b[\s\S]*?(?:</mxfile>|\Z)"),
]
_ENCODED = re.compile(
    r"[A-Za-z0-9+/]{60,}+(?:\n[ \t]*[A-Za-z0-9+/]{60,}+)*+(?:(?:\n[ \t]*[A-Za-z0-9+/]+)?=+)?"
)
_LEAST_ENCODED = 180  # characters; a hash or a key's name is shorter, and is looked for
_AS_LETTERS = bytes(
    97 if (chr(code).isalnum() and code < 128) or code in b"+/" else 32 for code in range(256)
)


def _without_drawings(text: str) -> str:
    """Excalidraw keeps each in a code block under that heading."""
    lines = text.split("\n")
    for above, block in pairwise(parse_blocks(text)):
        is_json = block.language == "json" and "excalidraw" in block.text[:200]
        if above.text.endswith("Drawing") and (is_json or block.language == "compressed-json"):
            lines[block.start : block.end] = ["…", *[""] * (block.end - block.start - 1)]
    return "\n".join(lines)


def without_data(text: str) -> str:
    """Without base64 and drawings, whose words mean nothing. All else stays on its line."""

    def gone(match: re.Match[str]) -> str:
        return "…" + "\n" * match[0].count("\n")

    def gone_if_encoded(match: re.Match[str]) -> str:
        return gone(match) if len(run := match[0]) >= _LEAST_ENCODED and not run.isalpha() else run

    text = _without_drawings(text) if "# Drawing\n" in text else text
    for trigger, pattern in _DATA:
        text = re.sub(pattern, gone, text, flags=re.MULTILINE) if trigger in text else text
    has_long_run = b"a" * 60 in text.encode("utf-8", "replace").translate(_AS_LETTERS)  # faster than `re`
    return _ENCODED.sub(gone_if_encoded, text) if has_long_run else text
