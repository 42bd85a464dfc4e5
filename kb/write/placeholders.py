"""Marks that stand where text was left out, such as `<<truncated>>` or "(rest unchanged)"."""

import re

from kb.base.encoding import unix_text
from kb.pages.front_matter import read_front_matter
from kb.pages.markdown import outside_code, parse_blocks

_PART = (
    r"(?:page|file|document|doc|note|text|contents?|sections?|body|entries|items|lines|paragraphs?|"
    r"list|table|timeline|details|front ?matter|code|output|rows|steps|chapters?)"
)
_REST = (
    rf"(?:(?:the )?(?:rest|remainder)(?: of (?:the |this )?(?:[\w-]+ )?{_PART})?|"
    r"everything (?:else|above|below)|"
    r"(?:all )?(?:the )?(?:remaining|other|previous|existing|original|earlier|prior|following) "
    rf"(?:[\w-]+ )?{_PART}(?: above| below)?)"
)
_VERB = r"(?: (?:is|are|was|were|remains?|stays?|left|kept|continues?))?"
_KEPT = r"(?:unchanged|unmodified|untouched|(?:the )?same(?: as (?:before|above))?|as before|as[ -]is)"
_CUT = r"(?:truncated|omitted|elided|snipped)"
_WHY = r"(?: (?:here|for (?:brevity|length|space)|due to (?:length|size)[\w ]{0,20}|to save space))?"
_AMOUNT = r"\d[\d,.]*k? (?:more |additional )?(?:lines?|char(?:acter)?s?|bytes|tokens|words)"
# These say that text is missing even with no brackets around them, if they fill a line.
_PLAIN = (
    rf"{_REST}:?{_VERB} (?:{_KEPT}|{_CUT}){_WHY}|(?:{_PART} )?{_CUT} for (?:brevity|length)|"
    rf"{_AMOUNT} {_CUT}|{_CUT}:? {_AMOUNT}|(?:contents?|output|text|file) truncated{_WHY}"
)
_MARKED = rf"{_PLAIN}|truncated{_WHY}|{_REST} (?:goes |go )?here|keep {_REST}(?: {_KEPT})?"
# In a sentence, "(unchanged)" is an ordinary remark; as a whole line it is not.
_ALONE = rf"{_MARKED}|{_REST}|(?:{_PART} )?(?:{_KEPT}|{_CUT}){_WHY}|snip|{_AMOUNT}(?= ?(?:\.\.\.|…))"
_DOTS = r"(?:\.{3}|…)"
_PAD = r"[ .…*_]{0,12}"

_HINT = re.compile(
    "truncat|omit|elided|snip|unchanged|unmodified|untouched|same|as before|as[ -]is|rest |remain|"
    "existing|previous|original|other |everything|earlier|prior |following| more "
)
_LINE_FORMS = re.compile(
    rf"{_PAD}(?:{_PLAIN}){_PAD}"
    rf"|{_PAD}(?:<!--|/\*|%%|[\[(<{{]{{1,2}}|{_DOTS}){_PAD}(?:{_ALONE}){_PAD}(?:-->|\*/|%%|[\])>}}]{{1,2}}|{_DOTS}){_PAD}"
    rf"|(?://)?{_PAD}{_DOTS}{_PAD}(?:{_MARKED}){_PAD}",
    re.IGNORECASE,
)
_INLINE_FORMS = re.compile(
    rf"<<{_PAD}(?:[\w,]{{1,20}} ){{0,3}}{_CUT}\b[^<>\n]{{0,120}}>>"
    rf"|(?:(?<![\[\]])\[|<!--|<){_PAD}(?:{_MARKED}){_PAD}(?:\](?![\](\[:])|-->|>)"
    rf"|\({_PAD}(?:{_REST}{_VERB} (?:{_KEPT}|{_CUT}){_WHY}){_PAD}\){_PAD}$"
    rf"|{_DOTS} ?\(?(?:{_PLAIN}|truncated)\)? ?(?:{_DOTS}|$)",
    re.IGNORECASE,
)
_QUOTED = re.compile(r""""[^"]*"|“[^”]*”|‘[^’]*’|(?<!\w)'[^']*'(?!\w)""")
_LINE_MARK = re.compile(r"\s*(?:[-+*] +|\d+[.)] +|#+ +)?")
_WIKILINK = re.compile(r"\[\[[^\[\]]*\]\]")


def find_placeholders(text: str) -> list[tuple[int, str]]:
    """Each placeholder with its line, from 1. Code, blockquotes and quoted words only mention one."""
    text = unix_text(text)
    suspects = [number for number, line in enumerate(text.lower().split("\n")) if _HINT.search(line)]
    lines = text.split("\n")
    suspects = [number for number in suspects if _placeholder(lines[number])]
    if not suspects:
        return []
    end = read_front_matter(text).end
    # Comments are read too, as a common place for one.
    prose = (text[:end] + outside_code(text[end:], parse_blocks(text[end:]))).split("\n")
    found = [(number + 1, _placeholder(prose[number], lines[number])) for number in suspects]
    return [(line, words) for line, words in found if words]


def _placeholder(line: str, with_code: str | None = None) -> str | None:
    if line.lstrip().startswith(">"):
        return None
    mark = _LINE_MARK.match(line)
    alone = line[mark.end() if mark else 0 :].strip()
    fills_line = with_code in (None, line) and len(alone) < 200 and not _WIKILINK.fullmatch(alone)
    if fills_line and _LINE_FORMS.fullmatch(alone):
        return alone
    match = _INLINE_FORMS.search(_QUOTED.sub('""', line) if len(line) < 10_000 else line)
    return match[0].strip() if match else None
