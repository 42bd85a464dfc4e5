"""Where the parts of a JSON text stand, so that one can be edited and the others keep their bytes."""

import json
import re
from dataclasses import dataclass
from typing import Any

DECODER = json.JSONDecoder(parse_int=str, parse_float=str)  # 1.10 stays as typed
_FILLER = re.compile(r"[\s,:]*")


@dataclass(frozen=True)
class Member:
    key: str | None  # None in a list
    value: Any
    start: int
    key_end: int
    value_start: int
    end: int


def skip_filler(text: str, position: int) -> int:
    filler = _FILLER.match(text, position)
    return filler.end() if filler else position


def find_members(text: str, opening: int) -> list[Member]:
    """Those of the object or list that opens there. The text is known to be valid JSON."""
    members = []
    start = skip_filler(text, opening + 1)
    while text[start] not in "]}":
        key, key_end = DECODER.raw_decode(text, start) if text[opening] == "{" else (None, start)
        value_start = skip_filler(text, key_end)
        value, end = DECODER.raw_decode(text, value_start)
        members.append(Member(key, value, start, key_end, value_start, end))
        start = skip_filler(text, end)
    return members


def with_members(text: str, opening: int, members: list[Member], written: list[str | None]) -> str:
    """The text with each member as `written`, or gone for None. Further ones follow, set like the last."""
    closing = skip_filler(text, members[-1].end if members else opening + 1)
    if members:
        starts = [opening + 1, *(member.end for member in members)]
        gaps = [text[start : member.start].rpartition(",")[2] for start, member in zip(starts, members)]  # noqa: B905
        tail = text[members[-1].end : closing]
    else:
        line = text[text.rfind("\n", 0, opening) + 1 : opening]
        tail = "\n" + line[: len(line) - len(line.lstrip())]
        gaps = [tail + "  "]
    is_spaced = len(members) == 1 and text[members[0].value_start - 1] == " "
    later = gaps[-1] or (" " if is_spaced else "")
    gaps += [later] * (len(written) - len(gaps))
    kept = [(gap, each) for gap, each in zip(gaps, written, strict=False) if each is not None]
    inside = ",".join((gap if number else gaps[0]) + each for number, (gap, each) in enumerate(kept))
    return text[: opening + 1] + (inside and inside + tail) + text[closing:]


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
