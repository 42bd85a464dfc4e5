"""Adding meaning to a lexical ranking. Exact names stay first."""

import numpy as np

from kb.lookup.meaning.model import Vectors
from kb.lookup.meaning.store import similarities
from kb.lookup.meaning.vectors import WikiVectors
from kb.lookup.search import Ranking

_CANDIDATES = 30
_LEAST_SIMILARITY = 0.2  # below this, a page with none of the words is no hit


def meant_text(ranking: Ranking) -> str:
    """The query with its spelling repaired, since a misspelt word embeds as nonsense."""
    repairs = {repair.word: repair.to for repair in ranking.query.repairs if repair.kind == "spelling"}
    return " ".join(repairs.get(word.lower().strip("?,."), word) for word in ranking.text.split())


def add_meaning(ranking: Ranking, vectors: WikiVectors, query: Vectors) -> None:
    layout, weights = vectors.layout, ranking.weights
    if not layout.paths:
        return
    passages = similarities(vectors.records, query)[layout.rows]
    firsts = layout.starts[:-1]
    # A long page has more chances of one close passage, which says less about it.
    best = np.maximum.reduceat(passages, firsts) - weights.meaning_length_norm * np.log(
        np.diff(layout.starts)
    )
    pages = (1 - weights.meaning_of_names) * best + weights.meaning_of_names * passages[firsts]

    visible = set(ranking.within.versions()) if ranking.within.is_restricted else None
    closest = (
        n for n in np.argsort(-pages, kind="stable") if visible is None or layout.versions[n] in visible
    )
    for _, number in zip(range(max(_CANDIDATES, ranking.limit)), closest, strict=False):
        if pages[number] >= _LEAST_SIMILARITY and (
            address := ranking.within.address_of(layout.paths[number])
        ):
            candidate = ranking.candidate(address)
            if not candidate.signals and not candidate.is_named:
                candidate.match = "meaning"

    number_of = {path: number for number, path in enumerate(layout.paths)}
    # Follows the lexical score, which grows with the query's weight and saturates later in a long query.
    length = max(len(ranking.query.terms), 1) / 4
    scale = weights.meaning * (ranking.query.total_weight or 1.0) / length**weights.long_query
    for candidate in ranking.candidates():
        found = number_of.get(candidate.tokens.path)
        if found is not None:
            candidate.signals["meaning"] = scale * float(pages[found])
            candidate.score += candidate.signals["meaning"]
            span = slice(layout.starts[found] + 1, layout.starts[found + 1])
            for section, similarity in zip(
                layout.sections[span].tolist(), passages[span].tolist(), strict=True
            ):
                worth = weights.section_meaning * scale * max(similarity, 0.0)
                candidate.section_bonus[section] = max(worth, candidate.section_bonus.get(section, 0.0))
    ranking.by_meaning = True
