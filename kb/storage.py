"""kb's own files: readable by their owner alone, replaced whole, and checked when read back."""

from __future__ import annotations

import marshal
import os
from zlib import crc32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def make_private_dir(path: str) -> None:
    """Create a folder, and any missing parents, for the owner alone."""
    if os.path.isdir(path):
        return
    make_private_dir(os.path.dirname(path))
    try:
        os.mkdir(path, 0o700)
    except FileExistsError:
        if not os.path.isdir(path):
            raise


def write_atomic(path: str, data: bytes, *, mode: int = 0o600, durable: bool = True) -> None:
    """Readers see the old bytes or the new. With `durable`, so does a reboot."""
    folder = os.path.dirname(path) or "."
    scratch = os.path.join(folder, f".kb-{os.urandom(6).hex()}.tmp")
    descriptor = os.open(scratch, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fchmod(descriptor, mode)
            if durable:
                os.fsync(descriptor)
        os.replace(scratch, path)
    except BaseException:
        remove_if_present(scratch)
        raise
    if durable:
        sync_dir(folder)


def sync_dir(folder: str) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def remove_if_present(path: str) -> None:
    try:
        os.unlink(path)
    except FileNotFoundError:
        pass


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
    write_atomic(path, pack(value), durable=False)


def path_key(path: str) -> str:
    """A short, readable folder name that stands for a path."""
    label = "".join(c for c in os.path.basename(path) if c.isascii() and c.isalnum())[:24]
    raw = os.fsencode(path)
    return f"{label or 'wiki'}-{crc32(raw):08x}{crc32(raw[::-1]):08x}"
