"""Ranking metrics with binary relevance, their intervals, and the paired test."""

from collections.abc import Collection, Iterable, Sequence
from math import ceil, comb, log2, sqrt

from kb.results import Record

DEPTH = 10  # hits scored
SHOWN = 5  # hits that a plain lookup prints
_Z = 1.959963984540054


class Rate(Record):
    """A mean from 0 to 1 over `of` lookups, with its 95% interval."""

    value: float
    low: float
    high: float
    of: int


class Scores(Record):
    lookups: int
    top1: Rate
    top5: Rate
    mrr: Rate
    ndcg10: Rate


class Spread(Record):
    median: float
    p95: float


def wilson(total: float, count: int) -> Rate:
    """Nothing from 0 to 1 varies more than a yes or no, so for MRR and nDCG this errs wide."""
    mean, pull = total / count, _Z**2 / count
    centre = (mean + pull / 2) / (1 + pull)
    half = sqrt(max(0.0, mean * (1 - mean)) * pull + pull**2 / 4) / (1 + pull)
    low, high = round(centre - half, 4), round(centre + half, 4)
    return Rate(value=mean, low=abs(low), high=high, of=count)


def rate(values: Sequence[float]) -> Rate:
    return wilson(sum(values), len(values))


def first_rank(ranked: Sequence[str], relevant: Collection[str]) -> int | None:
    return next((rank for rank, path in enumerate(ranked[:DEPTH], 1) if path in relevant), None)


def is_within(rank: int | None, top: int) -> bool:
    return rank is not None and rank <= top


def ndcg(ranked: Sequence[str], relevant: Collection[str]) -> float:
    gain = sum(1 / log2(rank + 1) for rank, path in enumerate(ranked[:DEPTH], 1) if path in relevant)
    return gain / sum(1 / log2(rank + 1) for rank in range(1, min(len(relevant), DEPTH) + 1))


def score(rankings: Sequence[tuple[Sequence[str], Collection[str]]]) -> Scores:
    """Each lookup as the paths that were returned and the paths that are right."""
    ranks = [first_rank(*pair) for pair in rankings]
    return Scores(
        lookups=len(ranks),
        top1=rate([is_within(rank, 1) for rank in ranks]),
        top5=rate([is_within(rank, SHOWN) for rank in ranks]),
        mrr=rate([1 / rank if rank else 0.0 for rank in ranks]),
        ndcg10=rate([ndcg(*pair) for pair in rankings]),
    )


def spread(values: Iterable[float]) -> Spread:
    ordered = sorted(values)
    median, p95 = (round(ordered[ceil(share * len(ordered)) - 1], 2) for share in (0.5, 0.95))
    return Spread(median=median, p95=p95)


def sign_test(wins: int, losses: int) -> float:
    """The exact two-sided p-value. On hits and misses this is McNemar's test."""
    tail = sum(comb(wins + losses, count) for count in range(min(wins, losses) + 1))
    return min(1.0, 2 * tail / (1 << (wins + losses)))
