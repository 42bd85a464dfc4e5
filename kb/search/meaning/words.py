"""A vector for each word in its context, and how well a passage's words cover a query's.

A passage's one vector blurs its words together. Matching word by word finds the passage that has
something for every word of the query, in whatever wording.
"""

from functools import cache

import numpy as np
import numpy.typing as npt

Vectors = npt.NDArray[np.float32]
Signs = npt.NDArray[np.uint8]  # a row for each word, a bit for each dimension

_SIGN_GAIN = 1.25  # √(π/2): what keeping only the signs takes off a cosine


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / np.sqrt(np.vecdot(vectors, vectors) + np.float32(1e-24))[..., None]
    return scaled


def group_pieces(pieces: list[str], word_mark: str) -> dict[str, list[int]]:
    """Each distinct word, and the places of its pieces. Punctuation and special tokens are in no word.

    A tokenizer either marks the piece that starts a word, with `word_mark`, or the others, with ##.
    """
    runs: list[tuple[str, list[int]]] = []
    for place, piece in enumerate(pieces):
        letters = piece.removeprefix(word_mark or "##")
        if not letters.isalnum():
            continue
        continues = (letters == piece) == bool(word_mark)
        if continues and runs and runs[-1][1][-1] == place - 1:
            runs[-1] = runs[-1][0] + letters, [*runs[-1][1], place]
        else:
            runs.append((letters, [place]))
    words: dict[str, list[int]] = {}
    for word, places in runs:
        words.setdefault(word.lower(), []).extend(places)
    return words


def word_vectors(tokens: Vectors, words: list[list[int]]) -> Vectors:
    """Pools the token vectors at each word's places."""
    starts = np.cumsum([0, *map(len, words)])[:-1]
    # No matrix product: its library's threads would fight the embedding threads for the cores.
    return unit(np.add.reduceat(tokens[[place for places in words for place in places]], starts))


def to_signs(vectors: Vectors | npt.NDArray[np.int8]) -> Signs:
    """A 32nd of the size, and it ranks words as well. Each row is filled up to whole 64-bit numbers."""
    signs = np.zeros((len(vectors), _sign_bytes(vectors.shape[1])), np.uint8)
    bits = np.packbits(vectors > 0, axis=1)
    signs[:, : bits.shape[1]] = bits
    return signs


def _sign_bytes(dimensions: int) -> int:
    return -(-dimensions // 64) * 8


def word_directions(signs: bytes, dimensions: int) -> Vectors:
    """Scaled so that a product with a unit vector is about the cosine with the word's own vector."""
    rows = _directions_of_bytes(dimensions).take(np.frombuffer(signs, np.uint8), axis=0)
    return rows.reshape(-1, 8 * _sign_bytes(dimensions))[:, :dimensions]


@cache
def _directions_of_bytes(dimensions: int) -> Vectors:
    bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.float32)
    directions: Vectors = (2 * bits - 1) * np.float32(_SIGN_GAIN / dimensions**0.5)
    return directions


def sign_columns(signs: bytes, dimensions: int) -> npt.NDArray[np.uint64]:
    """A column for each vector, which is how `differing_signs` reads them fastest."""
    return np.frombuffer(signs, np.uint64).reshape(-1, _sign_bytes(dimensions) // 8).T.copy()


def differing_signs(query: Vectors, columns: npt.NDArray[np.uint64]) -> npt.NDArray[np.uint16]:
    counts = np.zeros(columns.shape[1], np.uint16)
    for bits, row in zip(to_signs(query[None])[0].view(np.uint64), columns, strict=True):
        counts += np.bitwise_count(row ^ bits)
    return counts
