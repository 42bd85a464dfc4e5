"""Reading a zip within limits. Nothing is ever unpacked to disk."""

import io
import os
import re
import stat
import zlib
from contextlib import suppress
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from kb.base.files import MIB, read_start
from kb.errors import KbError
from kb.write.steps import MAX_FILE_BYTES

MAX_UNPACKED_BYTES = 1024 * MIB
MAX_ENTRIES = 200_000
_START = b"PK\3\4"
_UTF8_FLAG = 0x800
_LEADS_OUT = re.compile(r"^/|^[A-Za-z]:/|(?:^|/)\.\.(?:/|$)")
# RuntimeError is for a password, and for a feature that zipfile lacks.
_DAMAGE = (BadZipFile, EOFError, RuntimeError, ValueError, zlib.error)


def is_zip(file: str) -> bool:
    """By its first bytes, so that half of one counts. A pipe is left unread."""
    with suppress(OSError):
        return os.path.isfile(file) and read_start(file, len(_START))[0] == _START
    return False


def paths_in_zip(data: bytes) -> list[str]:
    """Empty for other bytes."""
    with suppress(*_DAMAGE), ZipFile(io.BytesIO(data)) as archive:
        return list(map(_path_of, archive.infolist()))
    return []


class Zip:
    """It is judged by its table of contents, so a refusal is quick."""

    def __init__(self, file: str) -> None:
        try:
            self._archive = ZipFile(file)
        except (*_DAMAGE, OSError):
            raise KbError(f"{file} is a damaged or unfinished zip. Download it again") from None
        self._entries = {_path_of(entry): entry for entry in self._archive.infolist()}
        self.paths = [path for path in self._entries if not path.endswith("/")]
        if fault := self._fault():
            self.close()
            raise KbError(f"{file} {fault}. If you trust it, unpack it and add the folder")

    def close(self) -> None:
        self._archive.close()

    def read(self, path: str) -> bytes:
        entry = self._entries[path]
        try:
            with self._archive.open(entry) as stream:
                return stream.read(entry.file_size)  # with no size, it unpacks more than the table admits
        except _DAMAGE:
            raise OSError(0, "it is damaged or has a password") from None

    def _fault(self) -> str | None:
        if len(self._entries) > MAX_ENTRIES:
            return f"holds over {MAX_ENTRIES:,} files"
        if sum(entry.file_size for entry in self._entries.values()) > MAX_UNPACKED_BYTES:
            return f"unpacks to over {MAX_UNPACKED_BYTES // MIB:,} MiB"
        for path, entry in self._entries.items():
            if _LEADS_OUT.search(path) or stat.S_ISLNK(entry.external_attr >> 16):
                return "has a symlink, or a path that leads outside it"
            if entry.file_size > MAX_FILE_BYTES:
                return f"holds a file of over {MAX_FILE_BYTES // MIB} MiB"
            if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                return "is compressed in a way that kb cannot unpack within a limit"
        return None


def _path_of(entry: ZipInfo) -> str:
    """Slack writes names in UTF-8, without the flag that says so."""
    name = entry.orig_filename
    if not entry.flag_bits & _UTF8_FLAG:
        name = name.encode("cp437").decode("utf-8", "replace")
    return name.replace("\\", "/")
