"""A page's wording, without its markup, as overlapping runs of words that can be compared."""

import re
from collections.abc import Iterator
from zlib import crc32

from kb.base.names import unaccent

# Scripts without spaces: each character counts as a word.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+|[{_UNSPACED}]")
_IS_SLIGHT = re.compile(rf"[{_UNSPACED}]|\d\d?|20\d\d")
_TYPOGRAPHY = "‘’“”–—…\xa0"
_ASCII_LETTERS = bytes(code if bytes([code]).isalnum() else 32 for code in range(256)).lower()
_NOT_SHOWN = re.compile(r"\]\([^\s()]{0,1000}\)|\[\[[^\[\]|\n]{0,300}\||://[^\s<>()\]]+|</?[a-z]{1,10}>")


def words(text: str) -> list[str]:
    """Link destinations are left out, so a passage is the same with or without its links."""
    found: list[str] = []
    text = _NOT_SHOWN.sub(" ", text)
    for mark in _TYPOGRAPHY:  # so that most text takes the quick way
        text = text.replace(mark, " ")
    for line in [text] if text.isascii() else text.split("\n"):
        if line.isascii():
            found += line.encode().translate(_ASCII_LETTERS).decode().split()
        else:
            found += _WORD.findall(unaccent(line).casefold())
    return found


def runs(found: list[str], length: int) -> Iterator[int]:
    """A number for the run that starts at each word: unlike a text's hash, the same in every process."""
    codes = list(map(crc32, map(str.encode, found)))
    return map(hash, zip(*(codes[start:] for start in range(length)), strict=False))


def weight(found: list[str]) -> float:
    """How many words a run is worth: a date's three numbers, or one Chinese word's characters, say less."""
    return sum(0.5 if _IS_SLIGHT.fullmatch(word) else 1 for word in found)
