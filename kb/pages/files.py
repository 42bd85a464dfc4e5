"""Reading one page's bytes, safely and within the limit."""

import os
from errno import EINVAL
from stat import S_ISREG

from kb.errors import KbError

MAX_PAGE_BYTES = 16 * 1024 * 1024


def read_file(file: str) -> tuple[bytes, os.stat_result]:
    """At most MAX_PAGE_BYTES, and the status from just before they were read."""
    # O_NONBLOCK: opening a FIFO would otherwise wait for a writer.
    with open(os.open(file, os.O_RDONLY | os.O_NONBLOCK), "rb") as stream:
        status = os.fstat(stream.fileno())
        if not S_ISREG(status.st_mode):
            raise OSError(EINVAL, "not a regular file", file)
        return stream.read(min(status.st_size, MAX_PAGE_BYTES)), status


def read_page_file(file: str) -> tuple[bytes, os.stat_result]:
    """`read_file`, with failure as an error for the user."""
    try:
        return read_file(file)
    except OSError as error:
        raise KbError(f"cannot read {file}: {error.strerror}. Check that it is there and readable") from None


def content_hash(data: bytes) -> str:
    """Names one version of a page, for `--if-hash`."""
    try:
        from _blake2 import blake2b  # hashlib would load OpenSSL: milliseconds on every `kb get`
    except ImportError:
        from hashlib import blake2b
    return blake2b(data, digest_size=6).hexdigest()
