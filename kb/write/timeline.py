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
_OWN_BLOCK = re.compile(r"#{1,6}(\s|$)|[<>]|```|~~~|([-*_] *){3,}$")


def with_lines(config: Config, page: PageFile, text: str, *, as_item: bool = False) -> PageFile:
    """Only inserts. With `as_item`, the text gets the bullet that the Timeline uses."""
    lines = page.text.split("\n")
    position, before, bullet, after = _place(parse_page(config, page.path, page.text), lines)
    offset = min(sum(len(line) + 1 for line in lines[:position]), len(page.text))
    if offset and page.text[offset - 1] != "\n":
        before = "\n" + before
    bullet = f"{bullet} " * as_item
    edited = page.edited([Edit(offset, offset, f"{before}{bullet}{text}\n{after}")])
    line = edited.text.count("\n", 0, offset + len(before))
    if line - 2 * (HEADING in before) in _verbatim_lines(parse_page(config, page.path, edited.text)):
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
    verbatim = _verbatim_lines(parsed)
    span = own_timeline(parsed.page.outline)
    start, end = (
        (span.start, min(span.stop - 1, len(lines))) if span else (parsed.page.body_line - 1, len(lines))
    )
    last = _before_definitions(lines, start, end, verbatim)
    if span is None and last == end:
        gap = "\n" if "".join(lines[-2:]).strip() else ""
        return end, f"{gap}{HEADING}\n\n", "-", ""
    if span is None:
        return last, "\n" * bool(last and lines[last - 1].strip()) + f"{HEADING}\n\n", "-", "\n"
    end = last
    items = [(n, item) for n in range(start, end) if n not in verbatim and (item := _ITEM.match(lines[n]))]
    if not items:
        while not lines[end - 1].strip():
            end -= 1
        return end, "\n", "-", "\n" if "".join(lines[end : end + 1]).strip() else ""
    days = [item[2] for _, item in items if item[2]]
    if days and days[0] > days[-1]:  # this page lists the newest first
        return items[0][0], "", items[0][1][1], ""
    return _end_of_item(lines, items[-1][0], end), "", items[-1][1][1], ""


def _before_definitions(lines: list[str], start: int, end: int, verbatim: set[int]) -> int:
    """Where the footnote and link definitions that close these lines begin, or else `end`."""
    first = end
    for at in range(start, end):
        line = lines[at]
        if _DEFINITION.match(line) and at not in verbatim:
            first = min(first, at)
        elif first < end and line.strip() and not line.startswith(("  ", "\t")):
            runs_on = lines[at - 1].strip() and not (_OWN_BLOCK.match(line) or _ITEM.match(line))
            first = first if runs_on else end
    return first


def _end_of_item(lines: list[str], start: int, section_end: int) -> int:
    end = start + 1
    for at in range(start + 1, section_end):
        line = lines[at]
        if line.strip():
            runs_on = at == end and not (_OWN_BLOCK.match(line) or _DEFINITION.match(line))
            if not (runs_on or line.startswith(("  ", "\t"))):
                break
            end = at + 1
    return end
