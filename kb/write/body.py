"""Putting new text into a page: all of it, one section, or at the end."""

import re
from itertools import pairwise

from kb.base.encoding import unix_text
from kb.base.names import fold
from kb.errors import KbError, Refused
from kb.pages.definitions import find_definitions, labels_used
from kb.pages.files import MAX_PAGE_BYTES
from kb.pages.front_matter import read_front_matter
from kb.pages.markdown import parse_blocks, plain_text, without_code
from kb.pages.parse import ParsedPage
from kb.pages.pieces import UNDER_HEADER
from kb.search.links import block_span
from kb.search.sections import section_span
from kb.write.page_file import Edit, PageFile
from kb.write.trailer import last_content, settings_offset

_ITEM = re.compile(r"\s*(?:[-+*]|\d+[.)]) ")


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
    text = _without_copied_sections(trimmed(text), level, file.text[end:])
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


def with_shared_parts(file: PageFile, before: ParsedPage, after: ParsedPage, last_line: int) -> PageFile:
    """Puts back what a section held for the whole page: definitions still in use, and a plug-in's settings.

    `last_line` is where that section ended.
    """
    lines, prose = before.text.split("\n"), without_code(after.body, after.blocks)
    defined, used = {each.label for each in find_definitions(after)}, labels_used(after.body, prose)
    lost = {
        each: "\n".join(lines[each.lines.start : each.lines.stop]).rstrip()
        for each in find_definitions(before)
    }
    lost = {each: text for each, text in lost.items() if each.label not in defined}
    while (
        more := {n for each, text in lost.items() if each.label in used for n in labels_used(text, text)}
        - used
    ):
        used |= more  # a footnote may have links of its own
    # A footnote would run on into a line right below it.
    kept = [
        text + ("\n" if each.label[:1] == "^" else "") for each, text in lost.items() if each.label in used
    ]
    parts = ["\n".join(kept).rstrip()]
    if settings_offset(after) == len(after.text):
        parts.append(before.text[settings_offset(before) :].rstrip())
    below = len("\n".join(lines[last_line:]))
    end = min(len(after.text) - below, settings_offset(after))
    at = _line_end(after.text, len(after.text[:end].rstrip()))
    return file.edited([Edit(at, at, "".join(f"\n\n{part}" for part in parts if part))])


def append(file: PageFile, parsed: ParsedPage, heading: str | None, text: str) -> PageFile:
    """After the page's last line or, in a section, after the last line above its first subsection.

    Items and rows join a list or table that ends it.
    """
    text = trimmed(text)
    first, below, end = _section(parsed, heading, subsections=False) if heading else (0, 0, len(file.text))
    if first in dict(parsed.page.bullet_sections):
        text = _nested_like(file.text[below:], text)
    if (position := _joining_offset(parsed, end, text)) is not None:
        return _inserted(file, position, "\n", text)
    end = min(end, max(below, settings_offset(parsed)))
    above = file.text[:end].rstrip()
    gap = "\n\n" if above else ""
    if end == len(file.text):
        return file.edited([Edit(end, end, gap[file.text.count("\n", len(above)) :] + text + "\n")])
    if not above:
        return file.edited([Edit(end, end, text + "\n\n")])
    return _inserted(file, _line_end(file.text, len(above)), gap, text)


def _inserted(file: PageFile, line_end: int, gap: str, text: str) -> PageFile:
    if line_end == len(file.text):
        return file.edited([Edit(line_end, line_end, gap + text + "\n")])
    return file.edited([Edit(line_end + 1, line_end + 1, gap[1:] + text + "\n")])


def _joining_offset(parsed: ParsedPage, end: int, text: str) -> int | None:
    """The end of the list or table above the offset `end`, if the text goes on with it."""
    if not (found := last_content(parsed, end)):
        return None
    (position, block), (first, *others) = found, text.split("\n", 2)
    last_line = parsed.text[:position].rpartition("\n")[2]
    if block.kind == "quote" and last_line.startswith(">") and first.startswith(">"):
        first, last_line = (line.lstrip("> ") for line in (first, last_line))
    if _ITEM.match(first):
        is_list = _ITEM.match(last_line) or any(each.kind == "item" for each in block.within[:1])
        return position if is_list else None
    is_table = last_line.lstrip().startswith("|") or any(map(UNDER_HEADER.match, block.text.split("\n")[1:2]))
    bars = [line.strip().strip("|").count("|") for line in (first, last_line)]
    is_row = first.lstrip().startswith("|") or bars[0] == bars[1] > 0
    is_new_table = any("--" in line and UNDER_HEADER.match(line) for line in others[:1])
    return position if is_table and is_row and not is_new_table else None


def ends_in_list(parsed: ParsedPage, heading: str) -> bool:
    """Whether the section's own text does."""
    return _joining_offset(parsed, _section(parsed, heading, subsections=False)[2], "- item") is not None


def without_heading(text: str, heading: str) -> str:
    """For an append, where the page already has it."""
    opening = next(iter(parse_blocks(text)), None)
    if opening and opening.kind == "heading" and fold(plain_text(opening.text)) == fold(heading):
        return given_text("\n".join(text.split("\n")[opening.end :]))
    return text


def _without_copied_sections(text: str, level: int, rest_of_page: str) -> str:
    """A text may run on into the next sections. Those that it leaves as they are need no writing."""
    lines = text.split("\n")
    starts = [b.start for b in parse_blocks(text) if b.kind == "heading" and b.level <= level and b.start]
    parts = ["\n".join(lines[start:end]) for start, end in pairwise([0, *starts, len(lines)])]
    new = [part for part in parts[1:] if f"\n{part.strip()}\n" not in f"\n{rest_of_page}\n"]
    return trimmed("\n".join([parts[0], *new]))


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
    lines = text.split("\n") if _ITEM.match(text) else ("- " + text.replace("\n", "\n  ")).split("\n")
    return "\n".join(line and indent + line for line in lines)


def _line_end(text: str, position: int) -> int:
    end = text.find("\n", position)
    return end if end >= 0 else len(text)


def trimmed(text: str) -> str:
    """Without blank lines around it. The first line keeps its indent."""
    start = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1
    return text[start : _line_end(text, len(text.rstrip()))]
