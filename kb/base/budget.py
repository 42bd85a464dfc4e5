"""Token counts for budgets. kb has no model's tokenizer, so it counts high."""

import re

_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+| {2,}|[^ ]")
_CONSONANTS = re.compile(r"[b-df-hj-np-tv-xz]{3}")


def count_tokens(text: str) -> int:
    """An upper estimate of what a byte-pair tokenizer makes of `text`.

    A lower-case word costs a token per four letters, plus one for each three consonants in a row;
    capitals and digits cost two per three; a run of spaces one per space; anything else one per
    UTF-8 byte. The total is never under a third of the bytes.
    """
    tokens = 0
    for piece in _PIECE.findall(text):
        if not piece.isascii():
            tokens += len(piece.encode("utf-8", "replace"))
        elif piece[-1].islower():
            tokens += (len(piece) + 3) // 4 + len(_CONSONANTS.findall(piece))
        elif piece.isalnum():
            tokens += (2 * len(piece) + 2) // 3
        else:
            tokens += len(piece)
    return max(tokens, (len(text.encode("utf-8", "replace")) + 2) // 3)
