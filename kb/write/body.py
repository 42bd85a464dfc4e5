"""Putting new text into a page: all of it, one section, or at the end."""

import re

from kb.base.encoding import unix_text
from kb.base.names import fold
from kb.errors import KbError, Refused
from kb.pages.files import MAX_PAGE_BYTES
from kb.pages.front_matter import read_front_matter
from kb.pages.markdown import parse_blocks, plain_text
from kb.pages.parse import ParsedPage
from kb.search.links import block_span
from kb.search.sections import section_span
from kb.write.page_file import Edit, PageFile

_RUN_ON_LINES = (re.compile(r"\s*(?:[-+*]|\d+[.)]) "), re.compile(r"\s*\|"))  # lists and tables


def given_text(text: str) -> str:
    text = unix_text(text).removeprefix("\ufeff")
    if not text.strip():
        raise Refused("empty", "there is no text to write. Pipe it to stdin, or pass --text")
    if "\0" in text:
        raise KbError("the input is not text. Keep other files with `kb raw add`")
    if len(text) > MAX_PAGE_BYTES:
        raise KbError("the text is over 16 MiB. Split it over several pages")
    return text


def line_offsets(text: str) -> list[int]:
    """Where each line starts, counted from 0, and then where the text ends."""
    offsets = [0, *(match.end() for match in re.finditer("\n", text))]
    return offsets if offsets[-1] == len(text) else [*offsets, len(text)]


def replace_whole(file: PageFile, parsed: ParsedPage, text: str) -> PageFile:
    """Text without front matter replaces only the body."""
    if parsed.matter.syntax and read_front_matter(text).syntax not in ("yaml", "toml", parsed.matter.syntax):
        head = file.text[: parsed.matter.end].removesuffix("\n") + "\n"
        has_gap = parsed.body.startswith("\n") and not text.startswith("\n")
        text = f"{head}\n{text}" if has_gap else head + text
    if file.text.endswith("\n") and not text.endswith("\n"):
        text += "\n"
    elif file.text and not file.text.endswith("\n"):
        text = text.removesuffix("\n")
    return file.with_text(text)


def replace_section(file: PageFile, parsed: ParsedPage, heading: str, text: str) -> PageFile:
    """With its subsections, as `kb get --section` shows it. The heading stays unless the text has one."""
    first, below, end = _section(parsed, heading, subsections=True)
    level, written = next((n, words) for n, words, line in parsed.page.outline if line == first)
    text = trimmed(text)
    opening = next(iter(parse_blocks(text)), None)
    old = file.text[below:end]
    is_bullet = first in dict(parsed.page.bullet_sections)
    stop = below + len(old.rstrip())
    stop = _line_end(file.text, stop) if old.strip() else below - (file.text[below - 1] == "\n")
    if (
        opening
        and opening.kind == "heading"
        and (opening.level <= level or fold(plain_text(opening.text)) == fold(written))
    ):
        start = line_offsets(file.text)[first - 1]
    elif old.strip():
        text = _nested_like(old, text) if is_bullet else text
        start = file.text.rfind("\n", 0, end - len(old.lstrip())) + 1
    else:
        start, text = stop, "\n\n" + text
    return file.with_text(file.text[:start] + text + file.text[stop:])


def append(file: PageFile, parsed: ParsedPage, heading: str | None, text: str) -> PageFile:
    """After the page's last line or, in a section, after the last line above its first subsection."""
    text = trimmed(text)
    first, below, end = _section(parsed, heading, subsections=False) if heading else (0, 0, len(file.text))
    if first in dict(parsed.page.bullet_sections):
        text = _nested_like(file.text[below:], text)
    above = file.text[:end].rstrip()
    last_line = above.rpartition("\n")[2]
    runs_on = any(form.match(last_line) and form.match(text) for form in _RUN_ON_LINES)
    gap = "" if not above else "\n" if runs_on else "\n\n"
    if end == len(file.text) and not runs_on:
        has = file.text.count("\n", len(above))
        return file.edited([Edit(end, end, gap[has:] + text + "\n")])
    position = _line_end(file.text, len(above))
    if position == len(file.text):
        return file.edited([Edit(position, position, gap + text + "\n")])
    return file.edited([Edit(position + 1, position + 1, gap[1:] + text + "\n")])


def ends_in_list(parsed: ParsedPage, heading: str) -> bool:
    """Whether the section's own text does."""
    _, below, end = _section(parsed, heading, subsections=False)
    return bool(_RUN_ON_LINES[0].match(parsed.text[below:end].rstrip().rpartition("\n")[2]))


def _section(parsed: ParsedPage, heading: str, *, subsections: bool) -> tuple[int, int, int]:
    """The heading's line, the offset below it, and the offset of the section's end."""
    offsets = line_offsets(parsed.text)
    if block_span(parsed.page, heading):
        raise KbError(f"{heading} is a block, and only a heading's section can be written. Name a heading")
    first, last = section_span(parsed.page, heading, len(offsets) - 1)
    if not subsections:
        last = next((line - 1 for _, _, line in parsed.page.outline if first < line <= last), last)
    shift = parsed.page.body_line
    block = next(b for b in parsed.blocks if b.kind == "heading" and b.start + shift == first)
    return first, offsets[block.end + shift - 1], offsets[last]


def _nested_like(below: str, text: str) -> str:
    """As bullets under a heading's own, as deep as the first of those `below` it."""
    bullet = re.search(r"^([ \t]*)[-+*] ", below, re.MULTILINE)
    indent = bullet[1] if bullet else "\t"
    if text.startswith(indent):
        return text
    lines = (
        text.split("\n") if _RUN_ON_LINES[0].match(text) else ("- " + text.replace("\n", "\n  ")).split("\n")
    )
    return "\n".join(line and indent + line for line in lines)


def _line_end(text: str, position: int) -> int:
    end = text.find("\n", position)
    return end if end >= 0 else len(text)


def trimmed(text: str) -> str:
    """Without blank lines around it. The first line keeps its indent."""
    start = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1
    return text[start : _line_end(text, len(text.rstrip()))]
