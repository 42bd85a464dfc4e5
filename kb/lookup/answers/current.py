"""What holds now: the newest of what says the same thing, the page that owns it, and nothing superseded."""

from math import log

from kb.index import schema
from kb.index.reader import Reader
from kb.lookup.answers.evidence import Coverage, Evidence
from kb.lookup.query import NOW_WORDS
from kb.lookup.search import Ranking
from kb.records import FIELD, HEADING, Page
from kb.system.clock import days_since, local_day

_ALL_WORDS = 0.95
_CLOSE_PAGES = 0.6  # of the best one's score
_SAME_WORDING = 0.5
_LAST_WORD_BEHIND = 2.0  # in the log of the odds
_MOST_HALVINGS = 4
_MOST_COMPARED = 200

Dated = tuple[int, Evidence, int]  # a day, and the sentence that has it


def favour_newest(ranking: Ranking, coverage: Coverage, pages: list[Evidence]) -> list[Dated]:
    """Raises the latest of the sentences that have about the same words of the query, and returns those."""
    now, weights = schema.day_number(local_day()), ranking.weights
    dated = [
        (day, page, number)
        for page in pages
        for number in page.scores
        if 0 < (day := page.sentences.days[number]) <= now
        and page.sentences.kinds[number] not in (HEADING, FIELD)
    ]
    best = max([coverage[page.near[number]] for _, page, number in dated], default=0.0)
    alike = [each for each in dated if coverage[each[1].near[each[2]]] >= weights.same_thing * best]
    days = sorted({day for day, _, _ in alike}, reverse=True)
    if ranking.query.days or len(days) < 2 or best < weights.dated_enough:
        return []
    # The more days say something about it, the likelier that it changes.
    urge = log(len(days)) + weights.now * any(
        word.strip("?,.") in NOW_WORDS for word in ranking.text.lower().split()
    )
    places = {day: place for place, day in enumerate(days, 1)}
    newest: dict[Evidence, float] = {}
    for day, page, number in alike:
        page.scores[number] += weights.sentence_newest * urge / places[day]
        if _is_own_day(page, number):
            newest[page] = max(newest.get(page, 0.0), urge / places[day] * coverage[page.near[number]] ** 4)
    for page, value in newest.items():
        page.candidate.add("newest", weights.newest * ranking.query.total_weight * value)
    return alike


def has_own_days(page: Evidence) -> bool:
    return any(page.sentences.days[number] and _is_own_day(page, number) for number in page.scores)


def _is_own_day(page: Evidence, number: int) -> bool:
    """A page that is kept up to date says more than it did on the day that it was begun."""
    return page.candidate.tokens.is_chronicle or page.sentences.days[number] != schema.day_number(
        page.page.date
    )


def put_newest_first(coverage: Coverage, pages: list[Evidence], alike: list[Dated]) -> None:
    """Sentences that give the same thing as the best one trade scores, as do their pages, by date."""
    top = max(pages, key=lambda page: page.candidate.score)
    alike = [each for each in alike if _is_close(coverage, *each[1:], top)]
    alike = [each for each in alike if _is_own_day(*each[1:]) or not _owns(coverage, each[1])]
    alike = [each for each in alike if not each[1].page.outdated and not each[1].successor]
    page, number = top, top.best()
    if number is None or not any(other is page and at == number for _, other, at in alike):
        return
    same = [each for each in alike if _gives_the_same(coverage, page, number, *each[1:])]
    same.sort(key=lambda each: (-each[0], -each[1].candidate.score, -each[1].scores[each[2]]))
    del same[_MOST_COMPARED:]
    scores = sorted([other.scores[at] for _, other, at in same], reverse=True)
    for place, ((_, other, at), score) in enumerate(zip(same, scores, strict=True)):
        other.scores[at] = score - place / 1000
    by_date = list(dict.fromkeys(other.candidate for _, other, _ in same))
    scores = sorted([candidate.score for candidate in by_date], reverse=True)
    for place, (candidate, score) in enumerate(zip(by_date, scores, strict=True)):
        candidate.add("newest", score - candidate.score + (len(scores) - 1 - place) / 1000)


def keep_last_word(page: Evidence) -> None:
    """A later line may put the same thing in other words, so the latest that might is shown too."""
    days, best = page.sentences.days, page.best()
    if best is None or not days[best] or not _is_own_day(page, best):
        return
    asked = page.near[best] & ~page.named
    later = [
        number
        for number, mask in page.own.items()
        if days[number] > days[best] and 2 * (mask & asked).bit_count() >= max(asked.bit_count(), 1)
        if page.sentences.kinds[number] not in (HEADING, FIELD)
    ]
    if later:
        last = max(later, key=days.__getitem__)
        if last not in page.scores:
            page.score([last])
        page.scores[last] = max(page.scores[last], page.scores[best] - _LAST_WORD_BEHIND)


def _is_close(coverage: Coverage, page: Evidence, number: int, top: Evidence) -> bool:
    """A long log scores low for what it says in one line, so there it is enough to have every word."""
    has_all = page.candidate.tokens.is_chronicle and coverage[page.near[number]] > _ALL_WORDS
    return has_all or page.candidate.score >= _CLOSE_PAGES * top.candidate.score


def _gives_the_same(coverage: Coverage, page: Evidence, number: int, other: Evidence, at: int) -> bool:
    """As many of the query's words, and either much the same wording or a date of its own each."""
    if coverage[other.around[at]] < _ALL_WORDS * coverage[page.around[number]]:
        return False
    if at not in other.own and (other, at) != (page, number):  # it only goes on from one that may
        return False
    words, others = ({*each.split()} for each in (page.texts[number].lower(), other.texts[at].lower()))
    is_reworded = len(words & others) >= _SAME_WORDING * min(len(words), len(others))
    return is_reworded or (_is_own_day(page, number) and _is_own_day(other, at))


def _owns(coverage: Coverage, page: Evidence) -> bool:
    tokens = page.candidate.tokens
    return not tokens.is_chronicle and bool(coverage.name_in_query(tokens.names))


def put_owner_first(ranking: Ranking, coverage: Coverage, pages: list[Evidence]) -> None:
    """Before the logs and source pages that mention its subject, unless they fit the query far better."""
    owners = [page for page in pages if _owns(coverage, page) and not (page.page.outdated or page.successor)]
    if not owners or ranking.query.days:
        return
    owner = max(owners, key=lambda page: page.candidate.score)
    for chronicle in (
        page for page in pages if page.candidate.tokens.is_chronicle and page.candidate.score > 0
    ):
        ratio = owner.candidate.score / chronicle.candidate.score
        if ratio <= 1 and (ratio >= ranking.weights.owner or owner.share >= chronicle.share):
            below = owner.candidate.score * (0.99 - ratio / 100)  # they keep their order
            chronicle.candidate.add("owner", below - chronicle.candidate.score)


def successor_of(reader: Reader, page: Page) -> Page | None:
    """The page that it names as its successor, else one that says it supersedes it."""
    claimants = []
    if reader.has_key(schema.SUPERSEDES_ANY):
        keys = ["supersedes:" + schema.link_key(name) for _, name in schema.page_names(page)]
        claimants = reader.addresses(keys, 20)
    if not page.successors and not claimants:
        return None
    from kb.lookup.links import LinkResolver

    resolver = LinkResolver(reader)
    found = resolver.pages_named(page.path, page.successors) + [
        other
        for other in map(reader.page, claimants)
        if other.in_force and page in resolver.pages_named(other.path, other.supersedes)
    ]
    return next((other for other in found if other.path != page.path), None)


def age_factor(page: Page, half_life: float) -> float:
    """What is left of its worth since it was written or checked. An undated page is two half-lives old."""
    day = max(page.updated or "", page.date or "")
    halvings = max(days_since(day), 0) / half_life if day else 2
    return float(0.5 ** min(halvings, _MOST_HALVINGS))
