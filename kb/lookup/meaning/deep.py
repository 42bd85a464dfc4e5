"""The model and one wiki's vectors, loaded once for as many searches as a process makes."""

from functools import cache

from kb.index.reader import Reader
from kb.index.state import Progress
from kb.lookup.meaning.fuse import add_meaning, meant_text
from kb.lookup.meaning.model import Model, find_model, model_name
from kb.lookup.meaning.vectors import WikiVectors
from kb.lookup.search import Ranking
from kb.text.encoding import well_formed


@cache
def _load_model(name: str) -> Model:
    return Model(find_model(name))


class DeepSearch:
    def __init__(self, progress: Progress | None) -> None:
        self._model = _load_model(model_name())
        self._progress = progress
        self._vectors: WikiVectors | None = None

    def update(self, reader: Reader) -> int:
        """Bring the vectors up to date, and return how many passages that embedded."""
        self._vectors = WikiVectors(reader, self._model, self._progress)
        return self._vectors.embedded

    def deepen(self, ranking: Ranking) -> None:
        if not ranking.text.strip():
            return
        if not self._vectors or self._vectors.state != ranking.reader.state:
            self.update(ranking.reader)
        assert self._vectors
        add_meaning(ranking, self._vectors, self._model.embed(well_formed(meant_text(ranking))))
