"""`kb get`: the part of a page that was asked for, within limits."""

from kb.base.encoding import split_lines
from kb.base.phrases import clip
from kb.errors import KbError
from kb.index.reader import Reader
from kb.index.schema import day_text
from kb.pages.files import MAX_PAGE_BYTES, content_hash
from kb.pages.outline import own_timeline, timelines
from kb.results import Excerpt, Heading, Page, Passage, page_info
from kb.search.find import find_page
from kb.search.links import backlinks, fragment_span
from kb.search.resolve import Match
from kb.search.sections import section_span

DEFAULT_LINES = 50
_BYTES_PER_LINE = 160  # so the default is capped at 8,000 bytes
_SECTION_LINES = 150
_BACKLINKS_NAMED = 3
_TIMELINE_ENTRIES, _TIMELINE_BYTES = 5, 400


def make_excerpt(
    reader: Reader, name: str, section: str | None, lines: int | None, start: int | None, full: bool
) -> tuple[Page, Excerpt]:
    match, heading = find_page(reader, name, or_record=True)
    linked = fragment_span(match.page, heading) if heading else None  # a heading that has gone opens the page
    if (lines is not None and lines < 0) or (start is not None and start < 1):
        raise KbError("--lines must be 0 or more, and --from 1 or more")
    page, config = match.page, reader.config
    data, status = reader.read(page)
    all_lines = split_lines(reader.decoded(page, data))
    first, last = section_span(page, section, len(all_lines)) if section else linked or (1, len(all_lines))
    section, last = section or (heading if linked else None), min(last, len(all_lines))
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
        missing_heading=None if linked else heading,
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
    stored, entries = reader.passages(match.address), []
    for number, (line, written) in enumerate(zip(stored.lines, stored.texts, strict=True)):
        if line in lines and not written.startswith(("#", " ", "\t")) and line != lines.start:
            text, day = written.rstrip(), day_text(stored.days[stored.passage_of(number)])
            end, shown = line + text.count("\n"), clip(text, _TIMELINE_BYTES)
            entries.append(
                Passage(
                    text=shown,
                    line=line,
                    end_line=end,
                    heading=heading,
                    headings=[heading],
                    date=day,
                    clipped=shown != text,
                )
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
