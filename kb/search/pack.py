"""Stage 4: the chance that each passage holds the answer, and the best that fit in a budget."""

from math import exp

from kb.base.phrases import clip_around, size_of
from kb.errors import KbError
from kb.light_typing import Callable
from kb.results import Passage, Record
from kb.search.page_scores import ScoredPage
from kb.search.query import ParsedQuery
from kb.search.retrieve import Candidate
from kb.search.stretches import RemarksOf, Stretches
from kb.search.weights import Weights

ANSWER_BYTES = 4000
_USUAL_BYTES, _LABEL_BYTES = 600, 150  # of a passage, and what it costs to set a passage apart
_SIZE_MATTERS = 0.7
_USUAL_TOKENS, _BUDGET_MATTERS = 1000, 3
_REACH = 8  # passages each way
_TIMELINE_DAYS = 4
_MAY_REPLACE = 0.02  # the least chance of a passage that is newer than the likeliest
_NEGLIGIBLE = 0.05  # of the least that is worth printing
_LEAST_CUT = 500  # bytes

Cost = Callable[[Candidate, list[Passage]], int]


class Offer(Record):
    candidate: Candidate
    number: int
    chance: float
    day: int
    worth: float  # its chance, for its size
    worth_beside: float  # with a share of its neighbours' chances, once one of them is printed


def checked_budget(budget: int) -> int:
    if budget < 1:
        raise KbError("--budget must be more than 0")
    return budget


def passage_chances(pages: list[ScoredPage], weights: Weights) -> list[list[float]]:
    """That each passage of each page is the one with the answer, given that one of them is."""
    per_point = weights.page / max([1e-9, *(page.score for page in pages)])
    logs = [[fit + per_point * page.score for fit in page.fits] for page in pages]
    most = max([max(each) for each in logs if each], default=0.0)
    odds = [[exp(value - most) for value in each] for each in logs]
    total = sum(map(sum, odds))
    return [[value / total for value in each] for each in odds]


def offers_of(pages: list[ScoredPage], weights: Weights, least: float) -> list[Offer]:
    """By their worth. Those far under `least` are left out, but for each page's best."""
    chances = zip(pages, passage_chances(pages, weights), strict=True)
    floor = _NEGLIGIBLE * least
    offers = [offer for page, own in chances for offer in _page_offers(page.candidate, own, weights, floor)]
    return sorted(offers, key=lambda offer: -offer.worth_beside)


def _page_offers(candidate: Candidate, chances: list[float], weights: Weights, floor: float) -> list[Offer]:
    """What follows the answer's words often completes it, as the fix does an error."""
    passages, best = candidate.passages, max(chances, default=0.0)
    runs, headings = passages.runs, passages.headings
    # Its entries stand alone, and a reader needs several to see what has changed.
    is_timeline = len({*passages.days}) >= _TIMELINE_DAYS
    shares: dict[int, float] = {}
    for start in [n for n, chance in enumerate(chances) if chance > floor or chance == best]:
        shares[start] = shares.get(start, 0.0) + chances[start]
        for step, spill in ((1, weights.forward), (-1, weights.backward)):
            share = chances[start]
            for n in range(start + step, start + step * (_REACH + 1), step):
                later = max(n, n - step)
                if not 0 < later < len(runs) or passages.is_aside(n) or passages.is_aside(start):
                    break
                is_bound, is_apart = runs[later][0] in passages.bound, headings[later] != headings[later - 1]
                if is_timeline and not is_bound:
                    break
                share *= spill * (weights.by_step if is_bound else weights.by_section if is_apart else 1)
                if share < floor:
                    break
                shares[n] = shares.get(n, 0.0) + share
    offers = []
    for n, share in shares.items():
        size = (sum(map(size_of, passages.texts[slice(*runs[n])])) + _LABEL_BYTES) / _USUAL_BYTES
        scale = (weights.timeline if is_timeline else 1) / size**_SIZE_MATTERS
        worth, beside = scale * chances[n], scale * share
        offers.append(
            Offer(
                candidate=candidate,
                number=n,
                chance=chances[n],
                day=passages.days[n],
                worth=worth,
                worth_beside=beside,
            )
        )
    return offers


def _wording(text: str) -> str:
    return " ".join(text.lower().split())


class Packer:
    """Chooses passages until `room` is spent. `cost` says what one page's passages take when printed."""

    def __init__(self, room: int, cost: Cost, query: ParsedQuery, remarks_of: RemarksOf) -> None:
        self.room, self._remarks_of = room, remarks_of
        self.repeating: set[Candidate] = set()  # pages with a passage that another had given already
        self._cost, self._weights, self._stems = cost, query.weights, [term.stem for term in query.words]
        self._chosen: dict[Candidate, tuple[Stretches, int]] = {}  # with what they cost
        self._taken: set[tuple[Candidate, int]] = set()
        self._said: set[str] = set()
        self._embedded: dict[str, set[str]] = {}  # by the path of the page that it comes from

    def passages(self, candidate: Candidate) -> list[Passage]:
        """The best first, then the others in the page's order."""
        return self._chosen[candidate][0].passages() if candidate in self._chosen else []

    def fill(self, pages: list[ScoredPage], first: Candidate | None, tokens: int | None) -> None:
        """The likeliest passage and the `first` page's best are always taken, and others by their worth."""
        # A reader who gives a larger budget wants longer shots too.
        least = self._weights.worth_printing / max((tokens or 0) / _USUAL_TOKENS, 1) ** _BUDGET_MATTERS
        offers = offers_of(pages, self._weights, least)
        likeliest = sorted(offers, key=lambda offer: -offer.chance)
        best_of: dict[Candidate, Offer] = {}
        for offer in likeliest:
            best_of.setdefault(offer.candidate, offer)
        for offer in likeliest[:1]:
            self.take(offer.candidate, offer.number, least_cut=0)
        for offer in [best_of[first]] if first in best_of else []:
            self.take(offer.candidate, offer.number, least_cut=_LEAST_CUT)
        later = [
            offer for offer in likeliest if offer.day > likeliest[0].day > 0 and offer.chance >= _MAY_REPLACE
        ]
        for offer in sorted(later, key=lambda offer: -offer.day)[:1]:
            self.take(offer.candidate, offer.number, best=best_of[offer.candidate].number)
        waiting = [offer for offer in offers if offer.worth_beside >= least]
        while waiting:
            worth = [offer.worth_beside if self._adjoins(offer) else offer.worth for offer in waiting]
            if max(worth) < least:
                break
            offer = waiting.pop(worth.index(max(worth)))
            self.take(offer.candidate, offer.number, best=best_of[offer.candidate].number)

    def _adjoins(self, offer: Offer) -> bool:
        return not self._taken.isdisjoint([(offer.candidate, offer.number + step) for step in (-1, 1)])

    def take_from_top(self, candidate: Candidate, most: int | None = None) -> None:
        """The page's text in its order, as far as it fits."""
        stored = candidate.passages
        for number in [n for n in range(len(stored.runs)) if not stored.is_aside(n)][:most]:
            is_first = not (most or self._chosen)
            if not self.take(candidate, number, least_cut=0 if is_first else _LEAST_CUT, best=-1):
                break

    def take(
        self, candidate: Candidate, number: int, least_cut: int | None = None, best: int | None = None
    ) -> bool:
        """Whole or, where `least_cut` bytes or more of it fit, up to the end of a block."""
        texts, pieces = candidate.passages.texts, range(*candidate.passages.runs[number])
        chosen, spent = self._chosen.get(candidate) or (Stretches(candidate, self._remarks_of), 0)
        if (candidate, number) in self._taken:
            return False
        wording = _wording("".join(texts[pieces.start : pieces.stop]))
        is_embedded = any(wording in text for text in self._embedded.get(candidate.tokens.path, ()))
        if is_embedded or (wording in self._said and candidate not in self._chosen):
            self.repeating.add(candidate)
            return False
        spent = spent or self._cost(candidate, [])

        def fits(trial: Stretches) -> bool:
            if (cost := self._cost(candidate, passages := trial.passages())) - spent > self.room:
                return False
            self.room -= cost - spent
            self._chosen[candidate] = trial, cost
            self._taken.add((candidate, number))
            self._said.add(wording)
            for embed in [embed for passage in passages for embed in passage.embeds]:
                self._embedded.setdefault(embed.path, set()).add(_wording(embed.text))
            return True

        size, is_best = sum(map(size_of, texts[pieces.start : pieces.stop])), best in (None, number)
        for stop in range(pieces.stop, pieces.start, -1):
            if stop < pieces.stop and (least_cut is None or size < least_cut):
                break
            # No measure takes less than a third of the bytes.
            if size <= 3 * self.room and fits(chosen.with_pieces(range(pieces.start, stop), is_best)):
                return True
            size -= size_of(texts[stop - 1])
        if least_cut == 0:  # not even one block fits
            text = "".join(texts[pieces.start : pieces.stop]).rstrip()
            limits = (min(size_of(text), 3 * self.room) * n // 12 for n in range(12, 0, -1))
            clips = (clip_around(text, self._stems, limit) for limit in limits if limit > 20)
            return any(fits(chosen.with_clip(pieces, clipped)) for clipped in clips)
        return False
