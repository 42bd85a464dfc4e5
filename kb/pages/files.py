"""Reading one page's bytes, within the limit."""

import os

from kb.base.files import MIB, read_start
from kb.errors import FailsAs

MAX_PAGE_BYTES = 16 * MIB


def read_page_file(file: str, limit: int = MAX_PAGE_BYTES) -> tuple[bytes, os.stat_result]:
    with FailsAs(f"cannot read {file}", "Check that it is there and readable"):
        return read_start(file, limit)


def content_hash(data: bytes, size: int = 6) -> str:
    """Names one version of a page, for `--if-hash`."""
    try:
        from _blake2 import blake2b  # hashlib would load OpenSSL: milliseconds on every `kb get`
    except ImportError:
        from hashlib import blake2b
    return blake2b(data, digest_size=size).hexdigest()
