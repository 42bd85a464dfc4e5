"""Plain values in the cache: fast to load, and checked when read back."""

import marshal
import os
from zlib import crc32

from kb.base.files import make_private_dir, write_atomic
from kb.light_typing import Any, Callable, T


def pack(value: Any) -> bytes:
    """Plain values as bytes, behind a checksum: marshal is fast but trusts its input."""
    data = marshal.dumps(value, 4)
    return crc32(data).to_bytes(4, "big") + data


def unpack(blob: bytes) -> Any:
    data = memoryview(blob)[4:]
    if not data or crc32(data).to_bytes(4, "big") != blob[:4]:
        raise ValueError("checksum mismatch")
    return marshal.loads(data)


def load_cached(path: str) -> Any:
    """The value that `save_cached` wrote, or None if it is missing or damaged."""
    try:
        with open(path, "rb", buffering=0) as file:
            return unpack(file.read())
    except (OSError, ValueError):
        return None


def save_cached(path: str, value: Any) -> None:
    make_private_dir(os.path.dirname(path))
    write_atomic(path, pack(value), is_cache=True)


def remembered(path: str, key: object, compute: Callable[[], T]) -> T:
    """What `compute` gave when the key was last the same. A read-only cache only costs the work."""
    cached: tuple[object, T] | None = load_cached(path)
    if cached and len(cached) == 2 and cached[0] == key:
        return cached[1]
    value = compute()
    try:
        save_cached(path, (key, value))
    except OSError:
        pass
    return value
