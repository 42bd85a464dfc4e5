"""Stage 3: each page's score, which is the sum of its signals."""

from kb.index.schema import SUPERSEDES_ANY
from kb.results import MatchKind
from kb.search.page_words import word_signals
from kb.search.passage_fit import (
    Features,
    best_evidence,
    features_of,
    gains_by_date,
    passage_fits,
    rival_days,
)
from kb.search.query import ParsedQuery
from kb.search.retrieve import Candidate

_CLOSE = 0.6  # of the best score
_READ = 12  # pages whose passages are weighed
_ANY_TEXT = 0.2  # the cosine that nearly any text has; it would flatten the ratios of scores
# What is left of a page's score.
_COPY, _OUTDATED, _MERE_MENTION, _ALL_LINKS = 0.1, 0.55, 0.55, 0.7
_OTHER_PROJECT, _NO_PROJECT = 0.6, 0.85  # inside a repo, for a page that binds another one or none

Signals = dict[str, float]


class ScoredPage:
    def __init__(
        self,
        candidate: Candidate,
        signals: Signals,
        fits: list[float],  # of its passages; empty unless it is among the best pages
        features: Features,
        successor: str | None,
    ) -> None:
        self.candidate, self.signals, self.score = candidate, signals, sum(signals.values())
        self.fits, self.features, self.successor = fits, features, successor

    @property
    def path(self) -> str:
        return self.candidate.tokens.path

    @property
    def match(self) -> MatchKind:
        if self.candidate.named_by:
            return self.candidate.named_by
        return "text" if "words" in self.signals else "link" if self.signals.get("link") else "meaning"


def score_pages(query: ParsedQuery, candidates: list[Candidate], half_life: float | None) -> list[ScoredPage]:
    """The best first. An exact name is first by rule. `half_life` is in days."""
    by_words = {each: word_signals(query, each.tokens) for each in candidates}
    kept = [each for each in candidates if by_words[each] or each.is_named or each.is_near or each.link]
    cosines = _cosines(kept, by_words)
    first = {each: by_words[each] | _of_meaning(query, cosines.get(each)) for each in kept}
    totals = {each: sum(first[each].values()) for each in kept}
    kept.sort(key=lambda each: _order(each, totals[each]))
    read = [each for place, each in enumerate(kept) if place < _READ or each.is_newest]
    features = features_of(query, read)
    fits = {each: passage_fits(query, each, features[each]) for each in read}
    if cosines:
        fits = {each: _with_meaning(query, fits[each], each, cosines[each][0]) for each in read}
    scale = query.weights.best_passage * (query.total_weight or 1)
    passages = {each: {"passage": scale * best_evidence(query, features[each])} for each in read}
    totals |= {each: totals[each] + passages[each]["passage"] for each in read}
    for each, gain in _for_the_latest(query, features, totals).items():
        passages[each]["newest"] = gain
    has_owner = any(not each.tokens.is_log_like and query.share_in_name(each.tokens.names) for each in read)

    def scored(candidate: Candidate) -> ScoredPage:
        signals = first[candidate] | passages.get(candidate, {})
        if candidate.link:  # no page passes the one that the query names by this
            subject, worth = candidate.link
            signals["link"] = query.weights.link * worth * max(totals[subject] - totals[candidate], 0)
        successor = _successor(candidate)
        for name, left in _shares_left(candidate, has_owner and not query.days, successor, half_life).items():
            signals[name] = (left - 1) * sum(signals.values())
        return ScoredPage(candidate, signals, fits.get(candidate, []), features.get(candidate, {}), successor)

    return sorted(map(scored, kept), key=lambda page: _order(page.candidate, page.score))


def _for_the_latest(
    query: ParsedQuery, features: dict[Candidate, Features], totals: dict[Candidate, float]
) -> dict[Candidate, float]:
    """For pages that tell of one day. An old post is often still right, so a weak new one stays down."""
    least = _CLOSE * max(totals.values(), default=0.0)
    dated = {}
    for each, own in features.items():
        if days := rival_days(each, own):
            is_post = each.page.date and totals[each] >= least and not query.share_in_name(each.tokens.names)
            if each.tokens.is_log_like or is_post:
                dated[each] = max(days.values()), totals[each]
    return dict(zip(dated, gains_by_date(list(dated.values())), strict=True))


def _order(candidate: Candidate, score: float) -> tuple[object, ...]:
    # Rounded, then by path, so that ties fall the same way in every build.
    return candidate.name_rank, -round(score, 4), candidate.tokens.path


def _cosines(
    candidates: list[Candidate], by_words: dict[Candidate, Signals]
) -> dict[Candidate, tuple[float, float]]:
    """Each page's two. One that is not wholly embedded yet keeps the place that its words give it."""
    found = {each: (own.whole, own.by_word) for each in candidates if (own := each.closeness)}
    if not found:
        return {}
    whole, by_word = max(found.values())
    best = max([sum(signals.values()) for signals in by_words.values()]) or 1
    for each in candidates:
        if not (each.closeness and each.closeness.is_whole):
            share = sum(by_words[each].values()) / best
            found[each] = max(found.get(each, (0.0, 0.0)), (share * whole, share * by_word))
    return found


def _of_meaning(query: ParsedQuery, cosines: tuple[float, float] | None) -> Signals:
    if not cosines:
        return {}
    scale = query.total_weight or 1.0  # as the score by words grows
    whole, by_word = (scale * max(cosine - _ANY_TEXT, 0) for cosine in cosines)
    return {"meaning": query.weights.meaning * whole, "word_meaning": query.weights.word_meaning * by_word}


def _with_meaning(query: ParsedQuery, fits: list[float], candidate: Candidate, page: float) -> list[float]:
    """A passage with no vector has its page's cosine."""
    weights, cosines = query.weights, candidate.closeness.passages if candidate.closeness else {}
    sections, best = candidate.passages.sections(), dict[int, float]()
    for n, first in enumerate(sections):
        best[first] = max(best.get(first, -1.0), cosines.get(n, page))
    return [
        weights.by_words * fit
        + weights.passage_meaning * cosines.get(n, page)
        + weights.section_meaning * best[first]
        for n, (fit, first) in enumerate(zip(fits, sections, strict=True))
    ]


def _successor(candidate: Candidate) -> str | None:
    reader = candidate.source.reader
    if not (candidate.tokens.is_outdated or reader.has_key(SUPERSEDES_ANY)):
        return None
    from kb.search.current import successor_of

    successor = successor_of(reader, candidate.page)
    return successor.path if successor else None


def _shares_left(
    candidate: Candidate, has_owner: bool, successor: str | None, half_life: float | None
) -> Signals:
    """A log mentions subjects that other pages own."""
    tokens, left = candidate.tokens, {}
    if tokens.listing:
        left["listing"] = 1 - (1 - _ALL_LINKS) * tokens.listing
    if tokens.is_copy:
        left["copy"] = _COPY
    if tokens.is_outdated or successor:
        left["outdated"] = _OUTDATED
    if tokens.is_log_like and has_owner:
        left["owner"] = _MERE_MENTION
    if (here := candidate.source.caller_in) and not (config := candidate.source.reader.config).is_checkout:
        repos = candidate.page.repos
        if not config.binds(repos, here):
            left["elsewhere"] = _OTHER_PROJECT if repos else _NO_PROJECT
    if half_life:
        from kb.search.current import age_factor

        left["age"] = age_factor(candidate.page, half_life)
    return left
