"""A page's body in the forms that the other readers need: its blocks, its prose, and what readers see."""

import re
from collections.abc import Callable
from typing import NamedTuple

from kb.base.dialects import Dialect
from kb.pages.front_matter import read_front_matter
from kb.pages.markdown import Block, outside_code, parse_blocks
from kb.pages.skim import skim_blocks
from kb.pages.unshown import Span, find_unshown, without_spans

_LABEL_FIRST = re.compile(r"(?<!!)\[\[([^\[\]|\n]+)\|([^\[\]|\n]+)\]\]")
_MOST_REREADINGS = 5


class Body(NamedTuple):
    prose: str  # with code blanked out
    unshown: list[Span]  # comments and the like
    shown: str  # without those, on the same lines
    blocks: list[Block]  # of `shown`


def read_body(
    body: str, path: str, dialect: Dialect, is_enough: Callable[[list[Block]], bool] | None
) -> Body:
    """With `is_enough`, the blocks are skimmed."""
    indented_code = dialect.indented_code and not path.lower().endswith(".mdx")

    def blocks_of(text: str) -> list[Block]:
        return skim_blocks(text, is_enough, indented_code) if is_enough else parse_blocks(text, indented_code)

    blocks = blocks_of(body)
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
        prose = prose[:start] + body[start:end] + outside_code(rest, blocks_of(rest))
        unshown = find_unshown(body, prose, dialect)
    shown = without_spans(body, unshown)
    if dialect.label_first:
        shown = _LABEL_FIRST.sub(r"[[\2|\1]]", shown)
    return Body(prose, unshown, shown, blocks if shown == body else blocks_of(shown))


def public_text(dialect: Dialect, path: str, text: str) -> str:
    """A page without what its readers never see. All else stays on its line."""
    end = read_front_matter(text).end
    return text[:end] + without_spans(text[end:], read_body(text[end:], path, dialect, bool).unshown)
