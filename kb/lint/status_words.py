"""Reading a status from a text, and which statuses can be true together."""

import re
from dataclasses import dataclass

from kb.pages.statuses import STAGES

_WORD = "(?:" + "|".join(sorted(STAGES, key=len, reverse=True)) + ")"
# What else follows narrows it: "deprecated for new users", "live on staging", "archived nightly".
_WHOLE = re.compile(
    rf"[^\w\"“…]*(?:an? )?(?P<word>{_WORD})(?: now| for now| for good| project| service)?"
    r"(?:\W*$|(?P<remark>(?:[,;.] | \(| [-–—] | and | until | in favou?r of |(?<=[sc]eded) by ).*))",
    re.IGNORECASE,
)
_PROGRESS = ("planned", "not started", "in progress", "ongoing", "done", "complete", "completed", "finished")
# A quick look at Markdown, since few of these words stand where a status would.
_HINT = re.compile(
    r"(?:\b(?:is|are|an?|been|remains|now|still|already|\w+ly)\s|[:|(–—]|\S - |status\n)[^\w|]{0,12}"
    + _WORD.replace(" ", r"[\s_-]")
    + r"(?:[^\w ]|$| (?:\W|and|by|for|in|now|so|because|until|project|service))"
)
_ANY = re.compile(rf"\b{_WORD}\b", re.IGNORECASE)


@dataclass(frozen=True)
class Status:
    word: str
    stages: frozenset[str]

    @property
    def is_progress(self) -> bool:
        return self.word in _PROGRESS

    def excludes(self, other: "Status") -> bool:
        return self.stages.isdisjoint(other.stages)


def may_give_status(markdown: str) -> bool:
    return bool(_HINT.search(markdown.lower()))


def read_status(text: str) -> Status | None:
    """The status that the text gives outright. A remark after it may widen it: "live, but deprecated"."""
    match = _WHOLE.match(re.sub(r"(?<=[a-z])[_-](?=[a-z])", " ", text.lower()))
    if not match or match["word"] not in STAGES:
        return None
    given = [match["word"], *_ANY.findall(match["remark"] or "")]
    return Status(match["word"], frozenset(stage for word in given for stage in STAGES.get(word, ())))
