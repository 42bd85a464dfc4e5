"""The one reading of a page's body: its blocks, its prose, and what readers see."""

import re
from bisect import bisect_right
from dataclasses import dataclass

from kb.base.credentials import find_credentials
from kb.base.dialects import Dialect
from kb.base.names import is_rst
from kb.pages.front_matter import read_front_matter
from kb.pages.markdown import Block, blanked, outside_code, parse_blocks
from kb.pages.unshown import Span, find_unshown, without_spans

_LABEL_FIRST = re.compile(r"(?<!!)\[\[([^\[\]|\n]+)\|([^\[\]|\n]+)\]\]")
_MOST_REREADINGS = 5


@dataclass(slots=True)
class Body:
    written: str
    prose: str  # with code blanked out
    unshown: list[Span]  # comments and the like
    shown: str  # without those, on the same lines
    blocks: list[Block]  # of `shown`

    def is_unshown(self, position: int) -> bool:
        after = bisect_right(self.unshown, position, key=lambda span: span[0])
        return bool(after) and position < self.unshown[after - 1][1]


def read_body(body: str, path: str, dialect: Dialect) -> Body:
    """A comment may start and end in any block, so a body that has some is parsed again without them."""
    if is_rst(path):
        from kb.pages.rst import read_rst

        blocks, unshown = read_rst(body)
        return Body(body, outside_code(body, blocks), unshown, without_spans(body, unshown), blocks)
    indented_code = dialect.indented_code and not path.lower().endswith(".mdx")
    blocks = parse_blocks(body, indented_code)
    prose = outside_code(body, blocks)
    unshown = find_unshown(body, prose, dialect)
    for _ in range(_MOST_REREADINGS):
        # A fence that opens in a comment and never closes would make later comments look like code.
        cut_short = [
            (start, end) for start, end in unshown if prose[end - 1] != body[end - 1] and end < len(body)
        ]
        if not cut_short:
            break
        start, end = cut_short[0]
        rest = body[end:]
        prose = prose[:start] + body[start:end] + outside_code(rest, parse_blocks(rest, indented_code))
        unshown = find_unshown(body, prose, dialect)
    shown = without_spans(body, unshown)
    if dialect.label_first:
        shown = _LABEL_FIRST.sub(r"[[\2|\1]]", shown)
    return Body(body, prose, unshown, shown, blocks if shown == body else parse_blocks(shown, indented_code))


def hidden_spans(dialect: Dialect, path: str, text: str, keys: bool = False) -> list[Span]:
    """What a page's readers never see, in order. With `keys`, also the credentials in the rest."""
    matter = read_front_matter(text)
    unshown = read_body(text[matter.end :], path, dialect).unshown
    spans = [*matter.comments(text), *((start + matter.end, end + matter.end) for start, end in unshown)]
    found = find_credentials(blanked(text, spans)) if keys else []
    return sorted([*spans, *((each.start, each.end) for each in found)])


def public_text(dialect: Dialect, path: str, text: str) -> str:
    """A page without what its readers never see. All else stays on its line."""
    return without_spans(text, hidden_spans(dialect, path, text))
