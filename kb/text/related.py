"""Everyday English words of like meaning, from a fixed table that evals/build-related-words.py makes.

The file holds a count, that many sorted stems of STEM_BYTES each, then a row for each stem:
NEIGHBOURS two-byte stem numbers, closest first, and as many one-byte similarities in hundredths.
"""

import os

TABLE_FILE = os.path.join(os.path.dirname(__file__), "related-words.bin")
STEM_BYTES = 12
NEIGHBOURS = 20
_ROW_BYTES = 3 * NEIGHBOURS


class _Table:
    def __init__(self) -> None:
        self._descriptor = os.open(TABLE_FILE, os.O_RDONLY)  # kept for the life of the process
        self._count = int.from_bytes(os.pread(self._descriptor, 4, 0), "little")
        self._stems = os.pread(self._descriptor, self._count * STEM_BYTES, 4).decode("ascii")

    def number_of(self, stem: str) -> int | None:
        padded, stems = stem.ljust(STEM_BYTES), self._stems
        low, high = 0, self._count
        while low < high:
            middle = (low + high) // 2
            if stems[middle * STEM_BYTES : (middle + 1) * STEM_BYTES] < padded:
                low = middle + 1
            else:
                high = middle
        return low if stems[low * STEM_BYTES : (low + 1) * STEM_BYTES] == padded else None

    def row(self, number: int) -> list[tuple[str, float]]:
        stems = self._stems
        data = os.pread(self._descriptor, _ROW_BYTES, 4 + len(stems) + number * _ROW_BYTES)
        numbers = memoryview(data)[: 2 * NEIGHBOURS].cast("H")  # Tantivy's platforms are all little-endian
        return [
            (stems[other * STEM_BYTES : (other + 1) * STEM_BYTES].rstrip(), similarity / 100)
            for other, similarity in zip(numbers, data[2 * NEIGHBOURS :], strict=True)
            if similarity
        ]


_TABLE = _Table()


def is_english_word(stem: str) -> bool:
    return _TABLE.number_of(stem) is not None


def related_stems(stem: str) -> list[tuple[str, float]]:
    """Each with its cosine similarity, closest first."""
    number = _TABLE.number_of(stem)
    return [] if number is None else _TABLE.row(number)
