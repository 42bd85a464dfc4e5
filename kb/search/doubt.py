"""When a lookup uses meaning: if told to, or if it is switched on and the words alone leave doubt."""

from kb.errors import IndexDamaged, KbError
from kb.search.confidence import doubt_of
from kb.search.ranking import Ranking
from kb.search.retrieve import Source
from kb.search.view import View

_CLEAR_LEAD = 1.2  # of the best page's score over the next one's
_LITTLE_DOUBT = -0.5  # as the log of the odds of no answer


def with_meaning(views: list[View], ranking: Ranking, deep: bool | None) -> Ranking:
    """`views` are those of the ranking's wikis. Their scores compare only if all or none use meaning."""
    if not (deep or (deep is None and all(map(View.uses_meaning, views)) and _leaves_doubt(ranking))):
        return ranking
    sources = []
    try:
        searches = [view.deep_search(download=bool(deep)) for view in views]
        for view, search, source in zip(views, searches, ranking.sources, strict=True):
            if deep:
                search.update(source.reader, view.cache.progress)
            meaning = search.meaning_of(ranking, source)
            if not meaning and any(page.candidate.source is source for page in ranking.pages):
                return ranking
            sources.append(Source(source.reader, source.within, source.label, meaning, source.caller_in))
        return Ranking(ranking.query, sources, ranking.limit, ranking.half_life)
    except KbError as error:
        if deep or isinstance(error, IndexDamaged):
            raise
        return ranking  # the words still answer, and `kb doctor` says what is wrong


def _leaves_doubt(ranking: Ranking) -> bool:
    pages = ranking.pages
    leads = bool(pages) and all(pages[0].score >= _CLEAR_LEAD * other.score for other in pages[1:2])
    return not (ranking.is_named or (leads and doubt_of(ranking) <= _LITTLE_DOUBT))
