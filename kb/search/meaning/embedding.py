"""Embedding the passages that a wiki's vectors lack. What is done is kept, so a killed run resumes."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from hashlib import blake2b
from itertools import islice, takewhile
from math import inf

import numpy as np

from kb.index.reader import Reader
from kb.index.state import Progress
from kb.search.meaning.model import Model
from kb.search.meaning.store import Sketch, StoredPage, StoredPassage
from kb.search.meaning.texts import Text, names_text, passage_texts
from kb.search.meaning.vectors import WikiVectors
from kb.search.meaning.words import to_signs

_MOST_PASSAGES = 400  # of a page
_BATCH = 32  # small, so that Ctrl-C is prompt

Job = tuple[str, bool]  # a page's path as a term, and whether more than its names and summary is wanted


def content_key(text: str) -> bytes:
    return blake2b(text.encode(), digest_size=12).digest()


def names_first(vectors: WikiVectors) -> list[Job]:
    """Names and summaries are a tenth of the work, and let every page be found."""
    names = [(path, False) for path in vectors.waiting if not vectors.is_begun(path)]
    return names + [(path, True) for path in vectors.waiting]


class Embedder:
    """For a caller that holds the store's lock. It starts no passage after `deadline`."""

    def __init__(self, reader: Reader, model: Model, vectors: WikiVectors, deadline: float = inf) -> None:
        self.embedded = 0
        self._reader, self._model, self._vectors = reader.unrestricted(), model, vectors
        self._deadline = deadline

    def run(self, jobs: list[Job], threads: int, progress: Progress | None = None) -> None:
        pages: list[tuple[Job, list[Text]]] = []
        with ThreadPoolExecutor(threads) as pool:
            for done, job in enumerate(jobs, 1):
                pages.append((job, list(self._texts(*job))))
                is_late = time.monotonic() > self._deadline
                if is_late or done == len(jobs) or sum(len(texts) for _, texts in pages) >= _BATCH:
                    self._store(pages, pool)
                    pages = []
                    if progress:
                        progress("embedding", done, len(jobs))
                if is_late:
                    break

    def _texts(self, path: str, is_whole: bool) -> Iterator[Text]:
        for address in self._reader.addresses(["id:" + path], 1):
            yield names_text(page := self._reader.page(address))
            if is_whole:
                yield from islice(passage_texts(page, self._reader.passages(address)), _MOST_PASSAGES)

    def _store(self, pages: list[tuple[Job, list[Text]]], pool: ThreadPoolExecutor) -> None:
        wanted = {content_key(text): text for _, texts in pages for _, text in texts}
        found = self._vectors.passages(wanted)
        missing = [key for key in wanted if key not in found]
        for start in range(0, len(missing), _BATCH):
            keys = missing[start : start + _BATCH]
            results = zip(keys, pool.map(self._embed, map(wanted.__getitem__, keys)), strict=True)
            new = {key: passage for key, passage in results if passage}
            self._vectors.own.add_passages(new)
            self.embedded += len(new)
            found |= new
        rows = []
        for (path, is_whole), texts in pages:
            if keys := list(takewhile(found.__contains__, (content_key(text) for _, text in texts))):
                vectors = b"".join(found[key].vector for key in keys)
                numbers = [number for number, _ in texts[: len(keys)]]
                signs = to_signs(np.frombuffer(vectors, np.int8).reshape(len(keys), -1)).tobytes()
                sketch = Sketch(signs, is_whole and len(keys) == len(texts))
                rows.append((self._vectors.versions[path], sketch, StoredPage(keys, vectors, numbers)))
        self._vectors.own.add_pages(rows)

    def _embed(self, text: str) -> StoredPassage | None:
        return (
            StoredPassage.of(self._model.embed_passage(text)) if time.monotonic() < self._deadline else None
        )
