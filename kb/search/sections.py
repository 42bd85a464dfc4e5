"""The section that a reader or a writer names."""

from kb.base.names import caseless, fold
from kb.base.phrases import capped, clip, shell_word
from kb.errors import NoAnswer
from kb.pages.outline import open_headings
from kb.results import Page
from kb.search.layout import TRAIL_MARK, printed_trail
from kb.search.links import block_span, heading_line, heading_span

_LISTED = 30


def section_span(page: Page, name: str, total_lines: int) -> tuple[int, int]:
    """The first and last line of a ^block, or of a heading's section with its subsections."""
    if span := block_span(page, name):
        return span
    starts = heading_lines(page, name)
    if not starts:
        known = capped([f"  {clip(text, 80)}" for _, text, _ in page.outline], _LISTED)
        advice = "\n".join(["Its headings are:", *known]) if known else "It has no headings."
        raise NoAnswer(f"{page.path} has no heading {name!r}. {advice}")
    if len(starts) > 1:
        raise NoAnswer(among_headings(page, name, starts))
    first, last = heading_span(page, starts[0])
    return first, min(last, total_lines)


def among_headings(page: Page, name: str, starts: list[int]) -> str:
    choices = [f"  --section {shell_word(_own_name(page, line))}  (line {line})" for line in starts[:_LISTED]]
    return "\n".join([f"{page.path} has {len(starts)} headings {name!r}. Choose one:", *choices])


def heading_lines(page: Page, name: str) -> list[int]:
    """Of the headings that it may mean: as written or printed, at the end of a trail, or as a link has it."""
    text, _, number = name.rpartition(":")
    for wanted in ([name], name.removeprefix("§").split(TRAIL_MARK)):
        for same in (str.strip, caseless, fold):
            parts = [same(part.lstrip("# ").strip()) for part in wanted]
            ending = [
                line for _, own, line in page.outline if parts[-1] in (same(own), same(printed_trail([own])))
            ]
            trails = {line: _trail(page, line) for line in ending[: 10 * _LISTED]}
            found = [
                line
                for line, trail in trails.items()
                if parts
                in (
                    [same(own) for own in trail[-len(parts) :]],
                    [same(printed_trail([own])) for own in trail[-len(parts) :]],
                )
            ]
            if found:
                # A whole trail, as search prints it, means itself and not a deeper heading of that name.
                whole = [line for line in found if len(parts) == len(trails[line]) > 1]
                return whole or found
    if number.isdecimal() and (found := [n for n in heading_lines(page, text) if str(n) == number]):
        return found
    return [line] if (line := heading_line(page, name)) else []


def _trail(page: Page, line: int) -> list[str]:
    return [text for _, text, _ in open_headings(page, line)] or [page.title]


def _own_name(page: Page, line: int) -> str:
    """Its trail, with its line where even that is repeated."""
    trail = printed_trail(_trail(page, line))
    return trail if heading_lines(page, trail) == [line] else f"{trail}:{line}"
