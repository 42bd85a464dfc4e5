"""The vectors of the pages that a wiki has now, and which of them are near a query."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress

import numpy as np
import numpy.typing as npt

from kb.base.data_folder import VECTORS
from kb.index import schema
from kb.index.reader import Reader
from kb.search.meaning.store import Sketch, Store, StoredPage, StoredPassage
from kb.search.meaning.words import Vectors, differing_signs, sign_columns

_FORMAT = 5
_PASSAGES_PER_PAGE = 6  # that are looked at, for each page that is wanted


def store_file(folder: str, model_key: str) -> str:
    return os.path.join(folder, VECTORS, f"{model_key}.{_FORMAT}.sqlite")


def stored_version(version: str) -> str:
    """Another format of the index may number the passages otherwise."""
    return f"{schema.FORMAT} {version}"


class WikiVectors:
    """`own` is the store to write to. A read-only cache lends its own as well."""

    def __init__(self, reader: Reader, model_key: str, borrows: bool = True) -> None:
        self.folder = reader.folder
        self.own = Store(store_file(reader.folder, model_key), is_writable=True)
        self._stores = [self.own]
        lent = store_file(reader.config.cache_dir, model_key)
        if borrows and lent != self.own.file:
            with suppress(OSError):
                self._stores.append(Store(lent, is_writable=False))
        self.sketches: dict[str, Sketch] = {}  # by version
        self.versions: dict[str, str] = {}  # of each page that the index has, by its path as a term
        self.waiting: list[str] = []  # the paths of those that are not wholly embedded
        self._seal: object = None
        self._table: tuple[list[str], npt.NDArray[np.intp], npt.NDArray[np.uint64]] | None = None

    def is_in_place(self) -> bool:
        return all(store.is_in_place() for store in self._stores)

    def close(self) -> None:
        for store in self._stores:
            store.close()

    def catch_up(self, reader: Reader) -> None:
        """With the index, and with what any process has embedded."""
        is_changed = self._seal != reader.state.seal
        if is_changed:
            terms = reader.unrestricted().versions()
            self.versions = {term.partition(" ")[2]: stored_version(term) for term in terms}
            self._seal = reader.state.seal
        for store in self._stores:
            for version, sketch in store.new_sketches():
                if version not in self.sketches or len(self.sketches[version].signs) <= len(sketch.signs):
                    self.sketches[version], is_changed = sketch, True
        if is_changed:
            whole = {version for version, sketch in self.sketches.items() if sketch.is_whole}
            self.waiting = [path for path, version in self.versions.items() if version not in whole]
            self._table = None

    def tidy(self) -> None:
        self.own.tidy(set(self.versions.values()))
        for entry in os.scandir(os.path.dirname(self.own.file)):
            if f".{_FORMAT}.sqlite" not in entry.name:
                os.unlink(entry.path)

    def is_begun(self, path: str) -> bool:
        return self.versions.get(path) in self.sketches

    def is_whole(self, path: str) -> bool:
        return self.is_begun(path) and self.sketches[self.versions[path]].is_whole

    def pages(self, paths: Iterable[str]) -> dict[str, StoredPage]:
        """Those that are begun, from the store that has the most of each."""
        wanted = {self.versions[path]: path for path in paths if self.is_begun(path)}
        found = [each for store in self._stores for each in store.pages(wanted).items()]
        for version in wanted.keys() - dict(found).keys():  # tidied away by a process with an older index
            del self.sketches[version]
            self._seal = self._table = None
        return {wanted[version]: page for version, page in sorted(found, key=lambda each: len(each[1].keys))}

    def passages(self, keys: Collection[bytes]) -> dict[bytes, StoredPassage]:
        return {key: passage for store in self._stores for key, passage in store.passages(keys).items()}

    def near(self, query: Vectors, count: int, within: Reader) -> list[str]:
        """The paths of about the closest pages. Comparing signs alone reads an eighth of the bytes."""
        paths, owners, columns = self._table = self._table or self._lay_out(len(query))
        if within.is_restricted:
            visible = {term.partition(" ")[2] for term in within.versions()}
            is_kept = np.array([path in visible for path in paths], bool)[owners]
            owners, columns = owners[is_kept], columns[:, is_kept]
        distances = differing_signs(query, columns)
        farthest = np.searchsorted(np.bincount(distances).cumsum(), count * _PASSAGES_PER_PAGE)
        rows = np.flatnonzero(distances <= int(farthest))
        closest = owners[rows[np.argsort(distances[rows], kind="stable")]]
        return [paths[number] for number in list(dict.fromkeys(closest.tolist()))[:count]]

    def _lay_out(self, dimensions: int) -> tuple[list[str], npt.NDArray[np.intp], npt.NDArray[np.uint64]]:
        """The embedded pages, and for each passage the number of its page and its signs."""
        paths = sorted(path for path, version in self.versions.items() if version in self.sketches)
        signs = [self.sketches[self.versions[path]].signs for path in paths]
        columns = sign_columns(b"".join(signs), dimensions)
        counts = np.array(list(map(len, signs)), np.intp) // (8 * len(columns))
        return paths, np.repeat(np.arange(len(paths)), counts), columns
