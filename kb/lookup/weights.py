"""Every number that ranking depends on. evals/tune.py fits them, on tuning sets only."""

from kb.records import Record


class Weights(Record):
    # BM25F: what one occurrence counts for in each field, before saturation.
    title: float = 5.0
    alias: float = 4.0
    folder: float = 1.5
    summary: float = 2.0
    tags: float = 1.5
    heading: float = 1.5
    extra: float = 0.3
    saturation: float = 1.4
    length_norm: float = 0.7
    # What a query word is worth when it is not the word as typed.
    compound: float = 0.6
    joined: float = 0.6
    repaired: float = 0.9
    # Signals added to BM25F.
    coverage: float = 0.1
    proximity: float = 0.2
    window: float = 120.0
    pairs: float = 0.2
    name_fit: float = 0.15
    listing: float = 0.5


WEIGHTS = Weights()
