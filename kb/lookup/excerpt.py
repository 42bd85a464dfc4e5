"""`kb get`: the part of a page that was asked for, within limits."""

from kb.errors import KbError, NoAnswer
from kb.index.reader import Reader
from kb.index.schema import day_text
from kb.lookup.find import find_page
from kb.lookup.links import backlinks, block_span, heading_line
from kb.lookup.resolve import Match
from kb.pages.files import MAX_PAGE_BYTES, content_hash
from kb.pages.outline import own_timeline, section_lines, timelines
from kb.records import HEADING, Excerpt, Heading, Page, Passage, page_info
from kb.text.encoding import split_lines
from kb.text.wording import clip

DEFAULT_LINES = 50
_BYTES_PER_LINE = 160  # so the default is capped at 8,000 bytes
_SECTION_LINES = 150
_BACKLINKS_NAMED = 3
_TIMELINE_ENTRIES, _TIMELINE_BYTES = 5, 400


def section_span(page: Page, heading: str, total_lines: int) -> tuple[int, int]:
    """The first and last line of a heading's section, subsections included, or of a ^block."""
    if span := block_span(page, heading):
        return span
    start = heading_line(page, heading)
    if start is None:
        known = "".join(f"\n  {clip(text, 80)}" for _, text, _ in page.outline[:30])
        advice = f"Its headings are:{known}" if known else "It has no headings."
        raise NoAnswer(f"{page.path} has no heading {heading!r}. {advice}")
    last = min(section_lines(page.outline, start)[-1], total_lines)
    return start, min(last, dict(page.bullet_sections).get(start, total_lines))


def make_excerpt(
    reader: Reader, name: str, section: str | None, lines: int | None, start: int | None, full: bool
) -> tuple[Page, Excerpt]:
    match, heading = find_page(reader, name, or_record=True)
    found = (
        heading
        if heading and (block_span(match.page, heading) or heading_line(match.page, heading))
        else None
    )
    section = section or found  # a link to a heading that has gone still opens its page
    if (lines is not None and lines < 0) or (start is not None and start < 1):
        raise KbError("--lines must be 0 or more, and --from 1 or more")
    page, config = match.page, reader.config
    data, status = reader.read(page)
    all_lines = split_lines(reader.decoded(page, data))
    first, last = section_span(page, section, len(all_lines)) if section else (1, len(all_lines))
    first = start or (page.body_line if page.log else first)
    if first > max(last, 1):
        raise KbError(f"--from {first} is past the end: the last line is {last}")
    wanted = all_lines[first - 1 : last]
    if lines is None:
        lines = _SECTION_LINES if section else DEFAULT_LINES
    shown = wanted if full else _within_limits(wanted, lines)
    is_cut_top = not (section or start) and len(shown) < len(wanted)
    linking = [] if page.log else backlinks(reader, page, limit=_BACKLINKS_NAMED)
    return page, Excerpt(
        **page_info(config, page),
        via=match.via,
        name=name,
        missing_heading=None if found else heading,
        repos=page.repos,
        repo_paths=[config.repo_path(repo) for repo in page.repos],
        urls=page.urls,
        text="".join(line + "\n" for line in shown),
        lines=(first, first + len(shown) - 1),
        total_lines=len(all_lines),
        truncated=shown != wanted or (status.st_size > MAX_PAGE_BYTES and not page.log),
        outline=[Heading(level=level, heading=text, line=line) for level, text, line in page.outline],
        hash=content_hash(data),
        backlinks=[source.path for source, _ in linking],
        notes=[],
        stale=None,
        section=section,
        timeline=_later_timeline(reader, match, len(shown)) if is_cut_top else [],
    )


def _later_timeline(reader: Reader, match: Match, lines_shown: int) -> list[Passage]:
    """Those of the Timeline's newest entries that lie past the cut, newest first. Harvest writes there."""
    outline = match.page.outline
    if not (lines := own_timeline(outline) or next(iter(timelines(outline)), None)):
        return []
    heading = next(text for _, text, line in outline if line == lines.start)
    sentences = reader.sentences(match.address)
    entries: list[Passage] = []
    for kind, line, day, text in zip(
        sentences.kinds, sentences.lines, sentences.days, sentences.texts.split("\n"), strict=False
    ):
        if line in lines and kind.upper() != HEADING:
            if kind.islower() and entries:
                entries[-1].text = clip(f"{entries[-1].text} {text}", _TIMELINE_BYTES)
            else:
                entries.append(
                    Passage(text=clip(text, _TIMELINE_BYTES), line=line, date=day_text(day), heading=heading)
                )
    newest = sorted(entries, key=lambda entry: (entry.date or "", entry.line), reverse=True)[
        :_TIMELINE_ENTRIES
    ]
    return [entry for entry in newest if entry.line > lines_shown]


def _within_limits(lines: list[str], count: int) -> list[str]:
    room = max(count, DEFAULT_LINES) * _BYTES_PER_LINE
    shown: list[str] = []
    for line in lines[:count]:
        size = len(line.encode("utf-8", "replace")) + 1
        if size > room:
            return [*shown, clip(line, room - 1)] if room > 200 else shown
        shown.append(line)
        room -= size
    return shown
