"""Everyday English words of like meaning, from a fixed table that evals/build-related-words.py makes.

The file holds a count, that many sorted stems of STEM_BYTES each, then a row for each stem:
NEIGHBOURS two-byte stem numbers, closest first, and as many one-byte similarities in hundredths.
"""

import os

TABLE_FILE = os.path.join(os.path.dirname(__file__), "data", "related-words.bin")
WORDS_FILE = os.path.join(os.path.dirname(__file__), "data", "english-words.txt")  # the rarer stems
STEM_BYTES = 12
NEIGHBOURS = 20
_ROW_BYTES = 3 * NEIGHBOURS


_TABLE = os.open(TABLE_FILE, os.O_RDONLY)  # kept for the life of the process
_COUNT = int.from_bytes(os.pread(_TABLE, 4, 0), "little")


def _stem_at(number: int) -> bytes:
    """A lookup needs a few dozen, and reading all of them would cost more."""
    return os.pread(_TABLE, STEM_BYTES, 4 + number * STEM_BYTES)


def _number_of(stem: str) -> int | None:
    padded, low, high = stem.encode("ascii", "replace").ljust(STEM_BYTES), 0, _COUNT
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if _stem_at(middle) < padded else (low, middle)
    return low if _stem_at(low) == padded else None


def is_common_word(stem: str) -> bool:
    return _number_of(stem) is not None


def is_english_word(stem: str) -> bool:
    with open(WORDS_FILE, "rb") as rarer:
        return is_common_word(stem) or b"\n%b\n" % stem.encode("ascii", "replace") in rarer.read()


def related_stems(stem: str) -> list[tuple[str, float]]:
    """Each with its cosine similarity, closest first."""
    if (number := _number_of(stem)) is None:
        return []
    data = os.pread(_TABLE, _ROW_BYTES, 4 + _COUNT * STEM_BYTES + number * _ROW_BYTES)
    numbers = memoryview(data)[: 2 * NEIGHBOURS].cast("H")  # Tantivy's platforms are all little-endian
    row = zip(numbers, data[2 * NEIGHBOURS :], strict=True)
    return [(_stem_at(other).decode().rstrip(), similarity / 100) for other, similarity in row if similarity]
