"""Finding damage that opening an index does not: each of Tantivy's files ends with its checksum."""

import json  # the lookup after an edit has loaded this, and orjson would add 5 ms
import os
from zlib import crc32

_SEGMENT_FILES = ("fast", "fieldnorm", "idx", "pos", "store", "term")


def find_damage(index_dir: str) -> str | None:
    """What is wrong with the committed files, or None. Leftovers of a killed writer do not count."""
    name = "meta.json"
    try:
        for name in committed_files(index_dir):
            if not _checksum_holds(os.path.join(index_dir, name)):
                return f"{name} fails its checksum"
    except OSError as error:
        return f"{name}: {error.strerror}"
    except (ValueError, KeyError, TypeError, AttributeError):
        return f"{name} cannot be understood"
    return None


def _segments(index_dir: str) -> list[tuple[str, dict[str, int] | None]]:
    with open(os.path.join(index_dir, "meta.json"), "rb") as file:
        segments = json.loads(file.read())["segments"]
    return [(segment["segment_id"].replace("-", ""), segment["deletes"]) for segment in segments]


def committed_files(index_dir: str) -> list[str]:
    names = []
    for segment, deletes in _segments(index_dir):
        names += [f"{segment}.{suffix}" for suffix in _SEGMENT_FILES]
        if deletes:
            names.append(f"{segment}.{deletes['opstamp']}.del")
    return names


def deleted_documents(index_dir: str) -> int:
    return sum(deletes["num_deleted_docs"] for _, deletes in _segments(index_dir) if deletes)


def _checksum_holds(path: str) -> bool:
    """The layout is: body, a JSON footer with the body's CRC-32, the footer's length, a magic number."""
    with open(path, "rb") as file:
        size = file.seek(-8, os.SEEK_END)
        footer_size = int.from_bytes(file.read(4), "little")
        remaining = size - footer_size
        if remaining < 0 or footer_size > 50_000:
            return False
        file.seek(0)
        checksum = 0
        while remaining and (chunk := file.read(min(remaining, 1 << 20))):
            checksum = crc32(chunk, checksum)
            remaining -= len(chunk)
        return bool(json.loads(file.read(footer_size))["crc"] == checksum)
