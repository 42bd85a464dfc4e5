"""Adding to a page's Timeline, which is made if there is none."""

import re

from kb.base.config import Config
from kb.errors import KbError
from kb.pages.outline import own_timeline
from kb.pages.parse import ParsedPage, parse_page
from kb.write.page_file import Edit, PageFile

HEADING = "## Timeline"
_ITEM = re.compile(r" ?([-*+])[ \t]+(?![-* ]+$)(?:\W{0,4}(\d{4}-\d\d-\d\d))?")
_DEFINITION = re.compile(r" {0,3}\[[^\[\]]+\]:")
_INDENTS = ("  ", "\t")


def with_lines(config: Config, page: PageFile, text: str, *, as_item: bool = False) -> PageFile:
    """Only inserts. With `as_item`, the text gets the bullet that the Timeline uses."""
    lines = page.text.split("\n")
    position, before, bullet, after = _place(parse_page(config, page.path, page.text), lines)
    offset = min(sum(len(line) + 1 for line in lines[:position]), len(page.text))
    if offset and page.text[offset - 1] != "\n":
        before = "\n" + before
    entry = f"{bullet} {text}" if as_item else text
    edited = page.edited([Edit(offset, offset, f"{before}{entry}\n{after}")])
    first_line = edited.text.count("\n", 0, offset + len(before.removesuffix(f"{HEADING}\n\n")))
    if first_line in _verbatim_lines(parse_page(config, page.path, edited.text)):
        raise KbError(f"{page.path} has a code fence or comment that is never closed. Close it and try again")
    return edited


def _verbatim_lines(parsed: ParsedPage) -> set[int]:
    """The lines, from 0, of code, HTML and comments."""
    blocks = [block for block in parsed.blocks if block.kind in ("code", "other")]
    lines = {line for block in blocks for line in range(block.start, block.end)}
    for start, end in parsed.unshown:
        first = parsed.body.count("\n", 0, start)
        lines.update(range(first + 1, first + parsed.body.count("\n", start, end) + 1))
    return {line + parsed.page.body_line - 1 for line in lines}


def _place(parsed: ParsedPage, lines: list[str]) -> tuple[int, str, str, str]:
    """The line to insert at, from 0, and what goes before the entry, as its bullet, and after it."""
    verbatim, shift = _verbatim_lines(parsed), parsed.page.body_line - 1
    span = own_timeline(parsed.page.outline)
    start, stop = (span.start, min(span.stop - 1, len(lines))) if span else (shift, len(lines))
    spans = [(b.start + shift, b.end + shift) for b in parsed.blocks if start <= b.start + shift < stop]
    # Footnote and link definitions below the last block at the margin stay below the entry.
    own = [end for at, end in spans if not (lines[at].startswith(_INDENTS) or _DEFINITION.match(lines[at]))]
    closing = (at for at in range(max(own, default=start), stop) if at not in verbatim)
    end = next((at for at in closing if _DEFINITION.match(lines[at])), stop)
    if span is None:
        above, after = (lines[-2:], "") if end == stop else (lines[max(0, end - 1) : end], "\n")
        return end, f"\n{HEADING}\n\n" if "".join(above).strip() else f"{HEADING}\n\n", "-", after
    items = [(n, item) for n in range(start, end) if n not in verbatim and (item := _ITEM.match(lines[n]))]
    if not items:
        while not lines[end - 1].strip():
            end -= 1
        return end, "\n", "-", "\n" if "".join(lines[end : end + 1]).strip() else ""
    days = [item[2] for _, item in items if item[2]]
    if days and days[0] > days[-1]:  # this page lists the newest first
        return items[0][0], "", items[0][1][1], ""
    last, item = items[-1]
    below = last + 1
    for at, block_end in spans:
        if at > last and not lines[at].startswith(_INDENTS):
            break
        below = max(below, block_end)
    return min(below, end), "", item[1], ""
