"""What closes a section without being its text: a block's id, definitions, comments, a plug-in's settings."""

import re
from itertools import accumulate

from kb.pages.definitions import find_definitions
from kb.pages.markdown import BLOCK_ID, Block, blanked
from kb.pages.parse import ParsedPage

# A block's id, or its attributes as kramdown and Hugo have them.
BLOCK_MARK = re.compile(rf"\s*(?:{BLOCK_ID}|\{{(?:[:.#]|\w+=).*\}}\s*$)")
_RULE = re.compile(r" {0,3}([-*_])(?: *\1){2,} *$")
# Whatever stands above such a comment is a tool's, which would overwrite a line added there.
_ENDS_GENERATED = re.compile(r"\bEND|(?i:\A\W*end\b|[:_-]end\b|stop\s*-->)|<!--\s*/")


def settings_offset(parsed: ParsedPage) -> int:
    """Where the `%%` block starts that a plug-in keeps at the page's end. Without one, that end."""
    shift = len(parsed.text) - len(parsed.body)
    for start, end in parsed.unshown[-1:]:
        block, is_at_margin = parsed.body[start:end], parsed.body[:start][-1:] in ("", "\n")
        if (
            is_at_margin
            and block.startswith("%%")
            and "\n" in block.strip()
            and not parsed.body[end:].strip()
        ):
            return start + shift
    return len(parsed.text)


def last_content(parsed: ParsedPage, end: int) -> tuple[int, Block] | None:
    """Of the last line above the offset `end` that is no trailer: the offset of its end, and its block."""
    shift, lines_above = len(parsed.text) - len(parsed.body), parsed.page.body_line - 1
    comments = [span for span in parsed.unshown if not _ENDS_GENERATED.search(parsed.body[slice(*span)])]
    lines = blanked(parsed.body, comments)[: max(0, end - shift)].split("\n")
    ends = list(accumulate(len(line) + 1 for line in lines))
    defining = {line - lines_above for each in find_definitions(parsed) for line in each.lines}
    for number, line in reversed(list(enumerate(lines))):
        if line.strip() and number not in defining and not (BLOCK_MARK.match(line) or _RULE.match(line)):
            block = next((block for block in parsed.blocks if block.start <= number < block.end), None)
            at = ends[number] - 1
            at = next((parsed.body.find("\n", stop) for start, stop in comments if start < at < stop), at)
            return (at + shift if at >= 0 else len(parsed.text), block) if block else None
    return None
