"""The ways in which a well-meant write destroys a page."""

import re
from collections import Counter

from kb.base.names import fold
from kb.errors import Refused
from kb.pages.parse import ParsedPage
from kb.pages.unshown import Span
from kb.results import DRIFT_MARK, PENDING_NOTES, Page
from kb.search.excerpt import DEFAULT_LINES
from kb.write.page_file import PageFile
from kb.write.placeholders import find_placeholders

_GET_REMARKS = re.compile(
    rf"^Lines \d+-\d+ of \d+\. More: kb get |{re.escape(DRIFT_MARK)}|^{re.escape(PENDING_NOTES)}$",
    re.MULTILINE,
)
_SMALL_LOSS = 80  # characters: rewording a stub is no accident


def check_not_generated(page: Page) -> None:
    if page.generated:
        raise Refused(
            "generated",
            f"{page.path} is generated, so a change would be overwritten. Edit the pages it is made from",
        )


def check_hash(file: PageFile, expected: str | None) -> None:
    if expected is not None and expected.strip().lower() != file.hash:
        # The current hash is withheld: it would invite a retry without the reading.
        raise Refused(
            "changed",
            f"{file.path} has changed since it was read. Read it again with `kb get --full`, "
            "redo the edit on that text, and pass the new hash",
        )


def check_no_placeholder(before: str, after: str) -> None:
    """Those that the page already had are lint's business."""
    added = Counter(words for _, words in find_placeholders(after))
    if added and (added := added - Counter(words for _, words in find_placeholders(before))):
        raise Refused(
            "placeholder",
            f"{next(iter(added))!r} looks like a placeholder for text that was left out. Send the full text, "
            "or change one part with --section or `kb page append`. If it is meant, put it in backticks",
        )


def check_not_get_output(file: PageFile, text: str) -> None:
    if f"hash {file.hash}" in text.lstrip().partition("\n")[0] or _GET_REMARKS.search(text):
        raise Refused(
            "placeholder",
            "the text has remarks that `kb get` adds to a page. Send only the page's own text: "
            "`text` in `kb get NAME --full --json`",
        )


def check_keeps_most(before: ParsedPage, after: ParsedPage, *, is_whole_page: bool) -> None:
    old, new = (len("".join(parsed.body.split())) for parsed in (before, after))
    if new * 2 < old and (old - new > _SMALL_LOSS or not new):
        loss = f"drop {100 - new * 100 // old}% of {before.page.path}"
    elif is_whole_page and _ends_where_get_stops(before.text, after.text):
        loss = f"drop all of {before.page.path} after line {DEFAULT_LINES}, where `kb get` stops"
    else:
        return
    raise Refused(
        "shrink",
        f"this would {loss}. Read it all with `kb get --full`, or change one part with --section or "
        "`kb page append`. If the cut is meant, add --force",
    )


def _ends_where_get_stops(before: str, after: str) -> bool:
    lines, kept = [line.strip() for line in before.split("\n")], set(map(str.strip, after.split("\n")))
    seen = [line for line in lines[:DEFAULT_LINES] if line]
    unseen = {line for line in lines[DEFAULT_LINES:] if len(line) > 10}.difference(seen)
    return len(unseen) >= 3 and not unseen & kept and kept.issuperset(seen[-2:]) and len(after) < len(before)


def check_front_matter(before: ParsedPage, after: ParsedPage) -> None:
    if after.matter.problem and not before.matter.problem:
        raise Refused(
            "front-matter",
            f"the new text has {after.matter.problem}. Correct it, or leave it out to keep that of "
            f"{before.page.path}",
        )


def check_later_headings(before: ParsedPage, after: ParsedPage, last_line: int) -> None:
    """An unclosed code fence would swallow the rest of the page."""
    later = [entry[:2] for entry in before.page.outline if entry[2] > last_line]
    if later and [entry[:2] for entry in after.page.outline[-len(later) :]] != later:
        raise Refused("unclosed", "the text would hide the later sections. Close its code fence or comment")


def check_no_heading_twice(before: ParsedPage, after: ParsedPage, replaced: range) -> None:
    """Of those outside the `replaced` lines. One may be repeated under another parent."""
    old, new = _trails(before.page), _trails(after.page)
    added = Counter(new.values()) - Counter(old.values())
    for _, heading, line in before.page.outline:
        if line not in replaced and added[old[line]]:
            raise Refused(
                "ambiguous",
                f"{before.page.path} already has the heading {heading!r}, on line {line}. Send one section's "
                "text at a time, each with its own --section. If it is meant twice, add --force",
            )


def _trails(page: Page) -> dict[int, tuple[tuple[int, str], ...]]:
    """By line: each heading behind its parents."""
    trails, trail = {}, tuple[tuple[int, str], ...]()
    for level, heading, line in page.outline:
        trails[line] = trail = (*(parent for parent in trail if parent[0] < level), (level, fold(heading)))
    return trails


def check_keeps_unseen(before: ParsedPage, after: ParsedPage, unseen: list[Span]) -> None:
    """For a writer in a public view, who cannot have seen the page's comments and keys."""
    if any(before.text[start:end] not in after.text for start, end in unseen):
        raise Refused(
            "private",
            f"this would drop comments or keys of {before.page.path}, which a public view does not show. "
            "Use `kb page append`, or edit it without that limit",
        )
