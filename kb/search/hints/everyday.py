"""How ordinary a word is in programming, from a fixed table that `evals/tune-hints.py words` makes.

Each line has a digit, then the words whose rarity is that many tenths. A word that is absent is rare.
"""

import os

from kb.base.tokens import chunk_words

TABLE_FILE = os.path.join(os.path.dirname(__file__), "everyday-words.txt")


def plain_word(word: str) -> str:
    """Without a plural's ending. Unlike a stem, it keeps `portly` apart from `port`."""
    return word.removesuffix("s") if len(word) > 3 else word


def plain_words(text: str) -> list[str]:
    return [plain_word(word) for chunk in text.split() for word in chunk_words(chunk)[0]]


class Rarity(dict[str, float]):
    """From 0 to 1, by plain word. Searching the table's bytes is quicker than parsing them."""

    def __init__(self, table: bytes | None = None) -> None:
        if table is None:
            with open(TABLE_FILE, "rb") as file:
                table = file.read()
        self._table = table

    def __missing__(self, word: str) -> float:
        at = self._table.find(f" {word} ".encode("ascii", "replace"))
        self[word] = 1.0 if at < 0 else int(chr(self._table[self._table.rfind(b"\n", 0, at) + 1])) / 10
        return self[word]
