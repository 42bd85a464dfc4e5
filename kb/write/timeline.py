"""Adding to a page's Timeline, which is made if there is none."""

import re

from kb.base.config import Config
from kb.errors import KbError
from kb.pages.definitions import DEFINITION
from kb.pages.outline import own_timeline
from kb.pages.parse import ParsedPage, parse_page
from kb.write.page_file import Edit, PageFile
from kb.write.trailer import BLOCK_MARK, settings_offset

HEADING = "## Timeline"
_ITEM = re.compile(r" ?([-*+])[ \t]+(?![-* ]+$)(?:\W{0,4}(\d{4}-\d\d-\d\d))?")
_INDENTS = ("  ", "\t")


def with_lines(config: Config, page: PageFile, texts: list[str], *, as_items: bool = False) -> PageFile:
    """Only inserts. With `as_items`, each gets the Timeline's bullet. The last is the newest."""
    lines = page.text.split("\n")
    position, before, bullet, after, order = _place(parse_page(config, page.path, page.text), lines)
    offset = min(sum(len(line) + 1 for line in lines[:position]), len(page.text))
    if offset and page.text[offset - 1] != "\n":
        before = "\n" + before
    entry = "\n".join(f"{bullet} {text}" if as_items else text for text in texts[::order])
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


def _place(parsed: ParsedPage, lines: list[str]) -> tuple[int, str, str, str, int]:
    """The line to insert at, from 0; what goes before the entries, as their bullet and after; their order."""
    verbatim, shift = _verbatim_lines(parsed), parsed.page.body_line - 1
    span = own_timeline(parsed.page.outline)
    start, stop = (span.start, min(span.stop - 1, len(lines))) if span else (shift, len(lines))
    if (settings := settings_offset(parsed)) < len(parsed.text):
        stop = min(stop, max(start, parsed.text.count("\n", 0, settings)))
    spans = [(b.start + shift, b.end + shift) for b in parsed.blocks if start <= b.start + shift < stop]
    # Footnote and link definitions below the last block at the margin stay below the entry.
    own = [end for at, end in spans if not (lines[at].startswith(_INDENTS) or DEFINITION.match(lines[at]))]
    closing = (at for at in range(max(own, default=start), stop) if at not in verbatim)
    end = next((at for at in closing if DEFINITION.match(lines[at])), stop)
    if span is None:
        above, after = (lines[-2:], "") if end == len(lines) else (lines[max(0, end - 1) : end], "\n")
        return end, f"\n{HEADING}\n\n" if "".join(above).strip() else f"{HEADING}\n\n", "-", after, 1
    items = [(n, item) for n in range(start, end) if n not in verbatim and (item := _ITEM.match(lines[n]))]
    if not items:
        while not lines[end - 1].strip():
            end -= 1
        return end, "\n", "-", "\n" if "".join(lines[end : end + 1]).strip() else "", 1
    days = [item[2] for _, item in items if item[2]]
    if days and days[0] > days[-1]:  # this page lists the newest first
        return items[0][0], "", items[0][1][1], "", -1
    last, item = items[-1]
    below = last + 1
    for at, block_end in spans:
        if at > last and not lines[at].startswith(_INDENTS):
            break
        below = max(below, block_end)
    below = min(below, end)
    return (
        below - bool(BLOCK_MARK.match(lines[below - 1]) and lines[below - 1][0] in "^{"),
        "",
        item[1],
        "",
        1,
    )
