"""A vector for each word in its context, and how well a passage's words cover a query's.

A passage's one vector blurs its words together. Matching word by word finds the passage that has
something for every word of the query, in whatever wording.
"""

import numpy as np
import numpy.typing as npt

Vectors = npt.NDArray[np.float32]
Signs = npt.NDArray[np.uint8]  # a row for each word, a bit for each dimension

_SIGN_GAIN = 1.25  # √(π/2): what keeping only the signs takes off a cosine


def unit(vectors: Vectors) -> Vectors:
    lengths: Vectors = np.linalg.norm(vectors, axis=-1, keepdims=True)
    scaled: Vectors = np.divide(vectors, np.maximum(lengths, np.float32(1e-12)))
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


def to_signs(words: Vectors) -> Signs:
    """A 32nd of the size, and it ranks as well."""
    return np.packbits(words > 0, axis=1)


def closest_words(query: Vectors, signs: Signs) -> Vectors:
    """For each word of the query, about its cosine with the closest word of a passage."""
    dimensions = query.shape[1]
    words = np.unpackbits(signs, axis=1, count=dimensions).astype(np.float32) * 2 - 1
    closest: Vectors = (query @ words.T).max(axis=1, initial=0) * np.float32(_SIGN_GAIN / dimensions**0.5)
    return closest
