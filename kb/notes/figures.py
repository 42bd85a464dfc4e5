"""The numbers, dates and versions in a sentence, in forms that can be compared."""

import re
from dataclasses import dataclass, replace

from kb.pages.dates import find_days
from kb.pages.markdown import blanked

_NUMBER_WORDS = {
    word: str(number)
    for number, words in enumerate(
        "one|a|an two three four five six seven eight nine ten eleven twelve".split(), 1
    )
    for word in words.split("|")
}
_UNITS = {
    name: (kind, size)
    for kind, size, names in (
        ("duration", 0.001, "ms millisecond"),
        ("duration", 1, "s sec second"),
        ("duration", 60, "min minute"),
        ("duration", 3600, "h hr hour"),
        ("duration", 86400, "d day"),
        ("duration", 7 * 86400, "week"),
        ("duration", 30 * 86400, "month"),
        ("duration", 360 * 86400, "year"),
        ("size", 2**10, "kb kib kilobyte"),
        ("size", 2**20, "mb mi mib megabyte"),
        ("size", 2**30, "gb gi gib gigabyte"),
        ("size", 2**40, "tb tib terabyte"),
        ("share", 1, "% percent"),
        ("money", 1, "$ € £ usd eur gbp dollar euro pound"),
        ("number", 1000, "k thousand"),
        ("number", 10**6, "million"),
        ("number", 10**9, "billion"),
    )
    for name in names.split()
}
_FIGURE = re.compile(
    r"(?<![\w.#/])(?<![^\W\d]-)(?:"  # p95, LF-212 and #4 are names
    r"(?P<hour>\d\d?)(?::(?P<minute>\d\d)(?: ?(?P<half>[ap]m))?| ?(?P<whole>[ap]m))(?!\w)"
    r"|(?P<weekday>(?:mon|tues|wednes|thurs|fri|satur|sun)day)s?\b"
    r"|(?:v(?=\d)|(?=\d+\.\d+\.\d))(?P<version>\d+(?:\.\d+)*)"
    rf"|(?P<sign>[$€£])?(?P<number>\d{{1,3}}(?:,\d{{3}})+(?:\.\d+)?|\d+(?:\.\d+)?|(?:{'|'.join(_NUMBER_WORDS)})\b)"
    rf"(?:[ -]?(?P<unit>{'|'.join(sorted(map(re.escape, _UNITS), key=len, reverse=True))})s?(?!\w))?)",
    re.IGNORECASE | re.ASCII,
)
_FORMER = re.compile(
    r"\b(?:was|not|instead of|previously|formerly|no longer|used to be|(?:up|down) from) \W?$"
)
_THEN_TO = re.compile(r".{0,20}?(?: to |->|→)")


@dataclass(frozen=True, order=True)
class Figure:
    start: int
    written: str
    kind: str  # only figures of one kind can disagree
    value: str
    is_former: bool  # as the 30 of "raised from 30 to 90"

    def equals(self, other: "Figure") -> bool:
        if self.kind != other.kind:
            return False
        short, long = sorted([self.value, other.value], key=len)
        return long.endswith(short[1:]) if short.startswith("--") else short == long  # a day with no year


def find_figures(text: str) -> tuple[list[Figure], str]:
    """With the text that is left, on the same offsets."""
    found = [(start, end, "date", days[0]) for start, end, days in find_days(text)]
    rest = blanked(text, [(start, end) for start, end, _, _ in found])
    found += [(*match.span(), *_measured(match)) for match in _FIGURE.finditer(rest) if _is_a_figure(match)]
    found.sort()
    figures: list[Figure] = []
    for start, end, kind, value in found:
        before = text[max(0, start - 20) : start].lower()
        is_start = (
            bool(before.endswith("from ") and _THEN_TO.match(text, end)) or text[end:].lstrip()[:1] == "→"
        )
        if (
            figures
            and figures[-1].is_former
            and figures[-1].kind == "number" != kind
            and before[-3:] == "to "
        ):
            former = _FIGURE.match(figures[-1].written + text[start:end].lstrip("0123456789.,"))
            if former:  # "from 30 to 90 s"
                figures[-1] = replace(figures[-1], kind=kind, value=_measured(former)[1])
        is_former = is_start or (len(found) > 1 and bool(_FORMER.search(before)))
        figures.append(Figure(start, text[start:end], kind, value, is_former))
    return figures, blanked(text, [(start, end) for start, end, _, _ in found])


def _is_a_figure(match: re.Match[str]) -> bool:
    """`a` and `one` only count before a unit's whole name."""
    return _NUMBER_WORDS.get((match["number"] or "").lower()) != "1" or len(match["unit"] or "") > 2


def _measured(match: re.Match[str]) -> tuple[str, str]:
    if match["hour"]:
        half = (match["half"] or match["whole"] or "").lower()
        hour = int(match["hour"]) % 12 + 12 * (half == "pm") if half else int(match["hour"])
        return "time", f"{hour}:{match['minute'] or '00'}"
    if match["weekday"]:
        return "weekday", match["weekday"].lower()
    written = (match["version"] or match["number"]).lower().replace(",", "")
    written = _NUMBER_WORDS.get(written, written)
    if not (match["unit"] or match["sign"]):
        return "number", written  # as text, since version 1.10 is not 1.1
    kind, size = _UNITS[(match["unit"] or match["sign"]).lower()]
    return "money" if match["sign"] else kind, f"{float(written) * size:.12g}"
