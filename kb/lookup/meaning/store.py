"""Passage vectors on disk, keyed by what was embedded, so that nothing is embedded twice.

The log only grows, a checked record at a time: a killed run loses one record at most.
"""

import os
from hashlib import blake2b
from zlib import crc32

import numpy as np
import numpy.typing as npt

from kb.lookup.meaning.model import Vectors
from kb.storage import write_atomic

_KEY_BYTES = 12
_CHUNK_ROWS = 16_384


def content_key(text: str) -> bytes:
    return blake2b(text.encode("utf-8", "replace"), digest_size=_KEY_BYTES).digest()


class VectorLog:
    """Records of: a checksum of the rest, the content key, a scale, and one signed byte a dimension."""

    def __init__(self, file: str, dimensions: int) -> None:
        self.file = file
        self._record = np.dtype(
            [("crc", "<u4"), ("key", f"V{_KEY_BYTES}"), ("scale", "<f4"), ("values", "i1", dimensions)]
        )

    def seal(self) -> tuple[int, int] | None:
        try:
            status = os.stat(self.file)
        except OSError:
            return None
        return status.st_size, status.st_mtime_ns

    def sound_records(self) -> dict[bytes, bytes]:
        """Every record that passes its checksum, by key, in the log's order."""
        size, records = self._record.itemsize, {}
        if os.path.exists(self.file):
            with open(self.file, "rb") as log:
                while len(record := log.read(size)) == size:
                    if crc32(record[4:]).to_bytes(4, "little") == record[:4]:
                        records[record[4 : 4 + _KEY_BYTES]] = record
        return records

    def rewrite(self, records: dict[bytes, bytes]) -> None:
        write_atomic(self.file, b"".join(records.values()), durable=False)

    def holds_only(self, count: int) -> bool:
        seal = self.seal()
        return seal is not None and seal[0] == count * self._record.itemsize

    @staticmethod
    def encode(key: bytes, vector: Vectors) -> bytes:
        scale = np.float32(np.abs(vector).max() / 127 or 1)
        rest: bytes = key + scale.astype("<f4").tobytes() + np.rint(vector / scale).astype("i1").tobytes()
        return crc32(rest).to_bytes(4, "little") + rest

    def open(self) -> npt.NDArray[np.void]:
        """The records as they are now. A later rewrite does not disturb them."""
        if not os.path.getsize(self.file):
            return np.empty(0, self._record)
        return np.memmap(self.file, self._record, "r")


def similarities(records: npt.NDArray[np.void], query: Vectors) -> Vectors:
    """The cosine of every record with the query, a chunk at a time to bound memory."""
    result = np.empty(len(records), np.float32)
    for start in range(0, len(records), _CHUNK_ROWS):
        chunk = records[start : start + _CHUNK_ROWS]
        result[start : start + _CHUNK_ROWS] = (chunk["values"].astype(np.float32) @ query) * chunk["scale"]
    return result
