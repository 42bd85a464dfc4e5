"""When a lookup uses meaning: if told to, or if it is switched on and the words alone leave doubt."""

from kb.errors import IndexDamaged, KbError
from kb.lookup.answers.confidence import doubt_of, signs_of
from kb.lookup.answers.reading import Reading
from kb.lookup.search import Ranking
from kb.lookup.view import View

_CLEAR_LEAD = 1.4  # of the best page's score over the next one's
_LITTLE_DOUBT = -1.5  # as the log of the odds of no answer


def read_for(views: list[View], ranking: Ranking, deep: bool | None, half_life: float | None) -> Reading:
    """`views` are those of the ranking's wikis. Their scores compare only if all or none use meaning."""
    found = ranking.candidates()
    if deep is False or not (
        deep or (all(map(View.uses_meaning, views)) and not (found and found[0].is_named))
    ):
        return Reading(ranking, half_life)
    reading = None
    if not deep and found and all(found[0].score >= _CLEAR_LEAD * other.score for other in found[1:2]):
        reading = Reading(ranking, half_life)
        if doubt_of(reading, signs_of(reading)) <= _LITTLE_DOUBT:
            return reading
    try:
        searches = [view.deep_search(download=bool(deep)) for view in views]
        if reading:  # it has changed the scores
            ranking = ranking.anew()
        for view, search, part in zip(views, searches, ranking.parts, strict=True):
            if deep:
                search.update(part.reader, view.cache.progress)
            search.deepen(part)
        if (
            len({not part.meaning for part in ranking.parts if part.candidates()}) > 1
        ):  # one has no vectors yet
            ranking = ranking.anew()
    except KbError as error:
        if deep or isinstance(error, IndexDamaged):
            raise
        # The words still answer, and `kb doctor` says what is wrong.
        return reading or Reading(ranking.anew(), half_life)
    return Reading(ranking, half_life)
