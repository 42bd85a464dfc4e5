"""When a lookup uses meaning: if told to, or if it is switched on and the words alone leave doubt."""

from kb.errors import IndexDamaged, KbError
from kb.lookup.answers.confidence import doubt_of, signs_of
from kb.lookup.answers.reading import Reading
from kb.lookup.search import Ranking
from kb.lookup.view import View

_CLEAR_LEAD = 1.4  # of the best page's score over the next one's
_LITTLE_DOUBT = -1.5  # as the log of the odds of no answer


def read_for(view: View, ranking: Ranking, deep: bool | None, half_life: float | None) -> Reading:
    if deep:
        search = view.deep_search()
        search.update(ranking.reader, view.cache.progress)
        search.deepen(ranking)
        return Reading(ranking, half_life)
    found = ranking.candidates()
    if deep is False or (found and found[0].is_named) or not view.uses_meaning():
        return Reading(ranking, half_life)
    reading = None
    if found and all(found[0].score >= _CLEAR_LEAD * other.score for other in found[1:2]):
        reading = Reading(ranking, half_life)
        if doubt_of(reading, signs_of(reading)) <= _LITTLE_DOUBT:
            return reading
    try:
        search = view.deep_search(download=False)
        if reading:  # it has changed the scores
            ranking = ranking.anew()
        search.deepen(ranking)
    except IndexDamaged:
        raise
    except KbError:  # the words still answer, and `kb doctor` says what is wrong
        return reading or Reading(ranking.anew(), half_life)
    return Reading(ranking, half_life)
