"""Passage vectors on disk, keyed by what was embedded, so that nothing is embedded twice.

Every search reads all of the log, which has one record of fixed size for each passage. The words'
vectors are larger and read only for the best passages, so they are in a second file.
Both only grow, and a record's checksum covers its words: a killed run loses one batch at most.
"""

import os
import shutil
from hashlib import blake2b
from typing import NamedTuple, TypeVar
from zlib import crc32

import numpy as np
import numpy.typing as npt

from kb.lookup.meaning.model import Embedding
from kb.lookup.meaning.words import Signs, Vectors, to_signs, unit
from kb.system.files import write_atomic

_KEY_BYTES = 12
_CHUNK_ROWS = 16_384

Item = TypeVar("Item", bound=np.generic)


def content_key(text: str) -> bytes:
    return blake2b(text.encode("utf-8", "replace"), digest_size=_KEY_BYTES).digest()


class StoredVectors(NamedTuple):
    """The two files as they were when opened. A later rewrite does not disturb them."""

    records: npt.NDArray[np.void]
    words: npt.NDArray[np.uint8]

    def similarities(self, query: Vectors) -> Vectors:
        """The cosine of every record with the query, a chunk at a time to bound memory."""
        result = np.empty(len(self.records), np.float32)
        for start in range(0, len(result), _CHUNK_ROWS):
            rows = slice(start, start + _CHUNK_ROWS)
            chunk = self.records[rows]
            result[rows] = (chunk["values"].astype(np.float32) @ query) * chunk["scale"]
        return result

    def mean(self, rows: npt.NDArray[np.int32]) -> Vectors:
        records = self.records[rows]
        return unit(records["scale"] @ records["values"].astype(np.float32))

    def signs(self, row: int) -> Signs:
        record = self.records[row]
        width = -(-len(record["values"]) // 8)
        start = int(record["words_at"])
        found = self.words[start : start + int(record["words_size"])]
        return found[: len(found) - len(found) % width].reshape(-1, width)


class VectorLog:
    def __init__(self, stem: str, dimensions: int) -> None:
        self.file = stem + ".log"
        self.files = self.file, stem + ".words"
        self._record = np.dtype(
            [
                ("crc", "<u4"),  # of the record from its key on, and of its words
                ("words_at", "<u8"),
                ("key", f"V{_KEY_BYTES}"),
                ("words_size", "<u4"),
                ("scale", "<f4"),
                ("values", "i1", dimensions),
            ]
        )

    def seal(self) -> list[tuple[int, int]] | None:
        try:
            return [(status.st_size, status.st_mtime_ns) for status in map(os.stat, self.files)]
        except OSError:
            return None

    def open(self) -> StoredVectors:
        return StoredVectors(_mapped(self.file, self._record), _mapped(self.files[1], np.dtype(np.uint8)))

    def sound_rows(self) -> dict[bytes, int]:
        """The row of every record that passes its checksum, by key, in the log's order."""
        if self.seal() is None:
            return {}
        stored = self.open()
        fields = stored.records[["crc", "words_at", "key", "words_size"]].tolist()
        data, words, size = stored.records.view(np.uint8).data, stored.words.data, self._record.itemsize
        return {
            key: row
            for row, (crc, start, key, length) in enumerate(fields)
            if crc == _checksum(data[row * size : (row + 1) * size], words[start : start + length])
        }

    def holds_only(self, count: int) -> bool:
        seal = self.seal()
        return seal is not None and seal[0][0] == count * self._record.itemsize

    def keep_only(self, rows: list[int]) -> None:
        records, words = np.empty(0, self._record), b""
        if rows:
            stored = self.open()
            records = stored.records[rows]
            records["words_at"] = np.cumsum(records["words_size"], dtype=np.uint64) - records["words_size"]
            words = b"".join(stored.signs(row).tobytes() for row in rows)
        write_atomic(self.files[1], words, is_cache=True)
        write_atomic(self.file, records.tobytes(), is_cache=True)

    def copy_from(self, source: "VectorLog") -> None:
        for original, copy in zip(source.files, self.files, strict=True):
            write_atomic(copy, b"", is_cache=True)  # for its private mode
            shutil.copyfile(original, copy)

    def append(self, embeddings: dict[bytes, Embedding]) -> None:
        records = np.zeros(len(embeddings), self._record)
        with open(self.files[1], "ab") as file:
            for row, (key, embedding) in enumerate(embeddings.items()):
                words = to_signs(embedding.words).tobytes()
                scale = np.abs(embedding.whole).max() / 127 or 1
                records[row] = 0, file.tell(), key, len(words), scale, np.rint(embedding.whole / scale)
                records["crc"][row] = _checksum(records[row].tobytes(), words)
                file.write(words)
        with open(self.file, "ab") as file:
            file.write(records.tobytes())


def _checksum(record: bytes | memoryview, words: bytes | memoryview) -> int:
    return crc32(words, crc32(record[12:]))


def _mapped(file: str, item: np.dtype[Item]) -> npt.NDArray[Item]:
    """All of the file's whole items."""
    count = os.path.getsize(file) // item.itemsize
    return np.asarray(np.memmap(file, item, "r", shape=count)) if count else np.empty(0, item)
