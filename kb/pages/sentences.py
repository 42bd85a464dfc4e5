"""Where sentences end."""

import re
from collections.abc import Iterator

_END = re.compile(
    r"[.!?](?<![\s.(]\w\.)(?<!\b[A-Z][a-z]\.)(?<!\bvs\.)[\"”’)]*\s+(?![a-z])|[.!?](?<=[a-z]{4}.)\s+|[。！？]"
    r"|\.(?<=\d [hms]\.)\s+(?=[A-Z])"  # a unit, not an initial
)


def split_sentences(text: str, start: int = 0) -> Iterator[tuple[int, str]]:
    """Each with its offset, and with the white space after it."""
    for end in [*(match.end() for match in _END.finditer(text, start)), len(text)]:
        if end > start:
            yield start, text[start:end]
        start = end
