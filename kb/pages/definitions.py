"""A page's footnote and link definitions, which serve all of it wherever they stand."""

import re
from dataclasses import dataclass

from kb.pages.markdown import without_code
from kb.pages.parse import ParsedPage

DEFINITION = re.compile(r"^ {0,3}\[([^\[\]\n]{1,200})\]:(.*)", re.MULTILINE)
LABEL = re.compile(r"(?<![\[\\])\[([^\[\]\n]{1,200})\](\[\])?(?![(\]])")


@dataclass(frozen=True)
class Definition:
    label: str
    meaning: str  # as far as its first line has it
    lines: range  # of the file, from 0


def normal_label(label: str) -> str:
    return " ".join(label.casefold().split())


def find_definitions(parsed: ParsedPage) -> list[Definition]:
    """They are found outside code, but a label may itself be a code span."""
    body, found = parsed.body, []
    lines, number, position = body.split("\n"), 0, 0
    footnotes = {each.start: each.end for b in parsed.blocks for each in b.within[:1] if each.kind == "aside"}
    for match in DEFINITION.finditer(without_code(body, parsed.blocks)) if "]:" in body else ():
        number, position = number + body.count("\n", position, match.start()), match.start()
        label, meaning = (body[slice(*match.span(group))].strip() for group in (1, 2))
        end = footnotes.get(number, number + 1)
        while end < len(lines) and lines[end][:1].isspace() and lines[end].strip():  # its address or title
            if DEFINITION.match(lines[end]):
                break
            end += 1
        shift = parsed.page.body_line - 1
        found.append(Definition(normal_label(label), meaning, range(number + shift, end + shift)))
    return found


def labels_used(text: str, outside_code: str) -> set[str]:
    matches = LABEL.finditer(outside_code.replace("\n", " "))  # a label may be wrapped
    return {normal_label(text[slice(*match.span(1))]) for match in matches}
