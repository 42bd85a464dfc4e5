"""Which lines a page's sections have. On the lookup path."""

from kb.base.names import is_timeline
from kb.results import Page

Outline = list[tuple[int, str, int]]  # each heading's level, text and line
PAST_ANY_LINE = 2**31
_TEMPLATE_TAGS = "{{}}", "<%%>"  # as in `# {{ page.title }}`


def section_lines(outline: Outline, start: int) -> range:
    """From the heading at that line, with its subsections. The last section has no end."""
    level = next(level for level, _, line in outline if line == start)
    ends = (line for other, _, line in outline if line > start and other <= level)
    return range(start, next(ends, PAST_ANY_LINE))


def open_headings(page: Page, line: int) -> Outline:
    """Those that a line stands under, the outermost first. An H1 that only gives the title is none."""
    found: Outline = []
    has_title = any(
        level == 1 and (text == page.title or text[:2] + text[-2:] in _TEMPLATE_TAGS)
        for level, text, _ in page.outline[:1]
    )
    for entry in page.outline[has_title:]:
        if entry[2] > line:
            break
        while found and found[-1][0] >= entry[0]:
            found.pop()
        found.append(entry)
    return found


def own_section_end(page: Page, line: int) -> int:
    """The line after the section that a line is in, with its subsections. A page's opening has none."""
    for _, _, start in open_headings(page, line)[-1:]:
        return section_lines(page.outline, start).stop
    return next((start for _, _, start in page.outline if start > line), PAST_ANY_LINE)


def timelines(outline: Outline) -> list[range]:
    return [section_lines(outline, line) for _, text, line in outline if is_timeline(text)]


def own_timeline(outline: Outline) -> range | None:
    """One inside a `##` section is that section's, as after a merge."""
    own, foreign, section = [], [], None
    for level, text, line in outline:
        if level <= 2:
            section = line if level == 2 else None
        if is_timeline(text):
            if level > 2 and section:
                foreign.append(section)
            else:
                own.append((level, line))
    if not own:
        return None
    lines = section_lines(outline, min(own, key=lambda heading: heading[0] != 2)[1])
    return range(lines.start, min([lines.stop, *(line for line in foreign if line > lines.start)]))
