"""When a lookup uses meaning: if told to, or if it is switched on and the words alone leave doubt."""

import os

from kb.base.data_folder import VECTORS
from kb.errors import IndexDamaged, KbError
from kb.search.confidence import doubt_of
from kb.search.ranking import Ranking
from kb.search.retrieve import Source
from kb.search.view import View

_CLEAR_LEAD = 1.2  # of the best page's score over the next one's
_ASKED_SECONDS = 3.0  # for which `--deep` first embeds what waits
_LITTLE_DOUBT = -0.5  # as the log of the odds of no answer


def with_meaning(views: list[View], ranking: Ranking, deep: bool | None) -> Ranking:
    """`views` are those of the ranking's wikis. Nothing is downloaded."""
    if not (deep or (deep is None and all(map(View.uses_meaning, views)) and _leaves_doubt(ranking))):
        return ranking
    pairs = list(zip(views, ranking.sources, strict=True))
    if not (deep or any(_has_vectors(source) for source in ranking.sources)):  # so the model is not loaded
        for view in views:
            view.cache.has_chores |= view.has_model()
        return ranking
    try:
        sources = [_with_vectors(view, ranking, source, bool(deep)) for view, source in pairs]
    except KbError as error:
        if deep or isinstance(error, IndexDamaged):
            raise
        return ranking  # the words still answer, and `kb doctor` says what is wrong
    return Ranking(ranking.query, sources, ranking.limit, ranking.half_life)


def _has_vectors(source: Source) -> bool:
    return any(
        os.path.isdir(f"{each}/{VECTORS}") for each in (source.reader.folder, source.reader.config.cache_dir)
    )


def _with_vectors(view: View, ranking: Ranking, source: Source, is_asked_for: bool) -> Source:
    search = view.deep_search(download=False)
    meaning = search.meaning_of(ranking, source, _ASKED_SECONDS if is_asked_for else 0)
    view.cache.has_chores |= bool(search.waiting(source.reader)) and view.uses_meaning()
    return Source(source.reader, source.within, source.label, meaning, source.caller_in)


def _leaves_doubt(ranking: Ranking) -> bool:
    pages = ranking.pages
    leads = bool(pages) and all(pages[0].score >= _CLEAR_LEAD * other.score for other in pages[1:2])
    return not (ranking.is_named or (leads and doubt_of(ranking) <= _LITTLE_DOUBT))
