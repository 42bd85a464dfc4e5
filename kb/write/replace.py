"""Changing one exact piece of a page's text."""

import re
from difflib import SequenceMatcher
from heapq import nlargest

from kb.base.credentials import redacted
from kb.base.phrases import clip_around
from kb.errors import Refused
from kb.results import Record

_SHOWN, _COMPARED = 3, 20
_LONGEST_COMPARED = 2000
_NEAR = 0.6  # of the wanted text's characters
_SHOWN_BYTES = 300


class NearMatch(Record):
    line: int
    text: str


class TextNotFound(Refused):
    def __init__(self, path: str, near: list[NearMatch]) -> None:
        self.near = near
        listing = "".join(f"\n  {match.line}: " + match.text.replace("\n", "\n     ") for match in near)
        advice = f"Copy it exactly from the nearest:{listing}" if near else "Read it with `kb get --full`"
        super().__init__("no-match", f"{path} does not have the old text. {advice}")

    def details(self) -> dict[str, object]:
        return {**super().details(), "near": [match.to_dict() for match in self.near]}


def only_place(path: str, text: str, old: str, line: int | None = None) -> int:
    """Where `old` starts. `line` may choose between several places."""
    places: list[tuple[int, int]] = []
    at = text.find(old)
    while at >= 0 and len(places) < 1000:
        places.append((text.count("\n", 0, at) + 1, at))
        at = text.find(old, at + 1)
    places = [place for place in places if place[0] == line] or places
    if not places:
        raise TextNotFound(path, _near_matches(text, old))
    if len(places) > 1:
        lines = ", ".join(map(str, list(dict(places))[:10]))
        raise Refused(
            "ambiguous",
            f"{path} has the old text more than once (lines: {lines}). Give more of the words around it",
        )
    return places[0][1]


def _near_matches(text: str, old: str) -> list[NearMatch]:
    wanted = " ".join(old.lower().split())[:_LONGEST_COMPARED]
    words = sorted(set(re.findall(r"\w+", wanted)), key=len, reverse=True)[:50]
    lines, height = text.split("\n"), min(old.strip().count("\n") + 1, 50)
    shared = [sum(word[:4] in line for word in words) for line in map(str.lower, lines)]
    scored = []
    for first in nlargest(_COMPARED, range(len(lines)), key=lambda n: sum(shared[n : n + height])):
        for last in (first + height, first + height + 1):  # the page may wrap it over one more line
            window = redacted("\n".join(lines[first:last]))
            shown = clip_around(window, words, max(_SHOWN_BYTES, 2 * len(wanted)))
            matcher = SequenceMatcher(None, wanted, " ".join(shown.lower().split()), autojunk=False)
            common = sum(block.size for block in matcher.get_matching_blocks() if block.size > 1)
            if common >= _NEAR * len(wanted) > 0:
                scored.append((-common, len(shown), first, last, shown))
    near: dict[range, NearMatch] = {}
    for _, _, first, last, shown in sorted(scored):
        if not any(first < taken.stop and taken.start < last for taken in near):
            near[range(first, last)] = NearMatch(line=first + 1, text=shown)
    return list(near.values())[:_SHOWN]
