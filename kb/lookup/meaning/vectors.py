"""A wiki's passage vectors, kept in step with its index."""

import os
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from kb.errors import FailsAs
from kb.index import schema
from kb.index.reader import Reader
from kb.index.state import SILENT_SECONDS, Progress
from kb.lookup.meaning.model import Model
from kb.lookup.meaning.store import VectorLog, content_key
from kb.system.cached import load_cached, save_cached
from kb.system.files import make_private_dir
from kb.system.lock import Lock

_FORMAT = 2
_BATCH = 32  # small, so that Ctrl-C is prompt


class Layout(NamedTuple):
    """Which records are whose. Page i has the passages from starts[i] up to starts[i + 1]."""

    versions: list[str]  # the index's "stamp path" of each page
    paths: list[str]
    starts: npt.NDArray[np.int32]
    rows: npt.NDArray[np.int32]  # of each passage, in the log
    sections: npt.NDArray[np.int32]

    def span(self, number: int) -> slice:
        return slice(self.starts[number], self.starts[number + 1])


class WikiVectors:
    def __init__(self, reader: Reader, model: Model, progress: Progress | None = None) -> None:
        """Embeds whatever the cache lacks first."""
        self.state = reader.state
        self.embedded = 0
        self._reader = reader.unrestricted()
        self._model = model
        self._progress = progress
        # A read-only cache still serves while it is current.
        if not any(self._load(folder) for folder in dict.fromkeys([reader.folder, reader.config.cache_dir])):
            self._update()

    def _log(self, folder: str) -> VectorLog:
        return VectorLog(os.path.join(folder, "vectors", self._model.key), self._model.dimensions)

    def _saved_layout(self, log: VectorLog) -> tuple[int, Layout] | None:
        saved = load_cached(log.file + ".layout")
        if not saved or saved[0] != (_FORMAT, schema.FORMAT, log.seal()):
            return None
        return saved[1], Layout(saved[2], saved[3], *(np.frombuffer(data, np.int32) for data in saved[4:]))

    def _load(self, folder: str) -> bool:
        log = self._log(folder)
        seal, saved = log.seal(), self._saved_layout(log)
        if not saved or saved[0] != self.state.fingerprint:
            return False
        try:
            self.layout, self.stored = saved[1], log.open()
        except (OSError, ValueError):
            return False
        return log.seal() == seal  # else another process wrote meanwhile

    def _update(self) -> None:

        folder = self._reader.folder
        log, source = self._log(folder), self._log(self._reader.config.cache_dir)
        when_hung = "a stopped kb process is embedding this wiki. Resume or end it"
        with FailsAs(f"cannot write {log.file}", "Free some space and try again"):
            make_private_dir(os.path.dirname(log.file))
            with Lock(log.file + ".lock", SILENT_SECONDS, when_hung, pulse=True):
                if self._load(folder):
                    return
                if log.seal() is None and source.seal():
                    log.copy_from(source)
                self.layout = self._embed_changes(log)
                arrays = [array.tobytes() for array in self.layout[2:]]
                stamp = _FORMAT, schema.FORMAT, log.seal()
                save_cached(log.file + ".layout", (stamp, self.state.fingerprint, *self.layout[:2], *arrays))
                self.stored = log.open()

    def _embed_changes(self, log: VectorLog) -> Layout:
        rows = log.sound_rows()
        pages, texts = self._passages(log, list(rows))
        used = {key for _, _, keys, _ in pages for key in keys}
        if len(rows) > 2 * len(used) + 1000:
            rows = {key: row for key, row in rows.items() if key in used}
        if not log.holds_only(len(rows)):
            log.keep_only(list(rows.values()))
        missing = {key: text for key, text in texts.items() if key not in rows}
        self._append(log, missing)
        row_of = {key: row for row, key in enumerate([*rows, *missing])}
        return Layout(
            versions=[version for version, _, _, _ in pages],
            paths=[path for _, path, _, _ in pages],
            starts=np.cumsum([0, *(len(keys) for _, _, keys, _ in pages)], dtype=np.int32),
            rows=np.array([row_of[key] for _, _, keys, _ in pages for key in keys], np.int32),
            sections=np.array([section for _, _, _, sections in pages for section in sections], np.int32),
        )

    def _passages(
        self, log: VectorLog, keys: list[bytes]
    ) -> tuple[list[tuple[str, str, list[bytes], list[int]]], dict[bytes, str]]:
        """Each page's version, path, content keys and sections; and the texts of the changed pages."""
        from kb.lookup.meaning.texts import page_texts

        saved = self._saved_layout(log) if log.holds_only(len(keys)) else None
        known = {version: number for number, version in enumerate(saved[1].versions)} if saved else {}
        pages = []
        texts: dict[bytes, str] = {}
        for version in self._reader.versions():
            if saved and version in known:
                old, number = saved[1], known[version]
                path, span = old.paths[number], old.span(number)
                pages.append(
                    (version, path, [keys[row] for row in old.rows[span]], old.sections[span].tolist())
                )
            elif page := next(iter(self._reader.pages("id:" + version.partition(" ")[2])), None):
                sections, passages = zip(*page_texts(self._reader, page), strict=True)
                own_keys = list(map(content_key, passages))
                texts.update(zip(own_keys, passages, strict=True))
                pages.append((version, page.path, own_keys, list(sections)))
        return pages, texts

    def _append(self, log: VectorLog, missing: dict[bytes, str]) -> None:
        from concurrent.futures import ThreadPoolExecutor

        from kb.system.cores import usable_cores

        items = list(missing.items())
        with ThreadPoolExecutor(usable_cores()) as pool:
            for start in range(0, len(items), _BATCH):
                batch = dict(items[start : start + _BATCH])
                log.append(dict(zip(batch, pool.map(self._model.embed, batch.values()), strict=True)))
                self.embedded += len(batch)
                if self._progress:
                    self._progress("embedding", self.embedded, len(items))
