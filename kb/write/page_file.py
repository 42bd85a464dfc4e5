"""A page read so that it can be written back with every untouched byte as it was."""

import os
import re
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from kb.base.config import Config
from kb.base.encoding import detect_encoding, unix_text
from kb.base.in_a_run import check_may_edit
from kb.base.lock import Lock
from kb.errors import KbError
from kb.pages.files import MAX_PAGE_BYTES, content_hash, read_page_file

_SURROGATE = re.compile("[\ud800-\udfff]")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


@dataclass(frozen=True)
class Edit:
    """Puts `text` in place of `PageFile.text[start:end]`."""

    start: int
    end: int
    text: str


class PageFile:
    """`text` has LF line ends and no byte-order mark, whatever the file has."""

    def __init__(self, path: str, data: bytes, encoding: str | None = None) -> None:
        self.path = path
        self.data = data
        self.encoding = (encoding or detect_encoding(data)).removesuffix("-sig")
        if self.encoding in ("utf-16", "utf-32"):  # these two would write this machine's byte order
            self.encoding += "-le" if data[0] == 0xFF else "-be"
        mark = "\ufeff".encode(self.encoding, "ignore")
        self._mark = mark if data.startswith(mark) else b""
        content = data[len(self._mark) :]
        unit = {"utf-16": 2, "utf-32": 4}.get(self.encoding[:6], 1)
        end = len(content) - len(content) % unit
        self._tail = content[end:]  # half a character
        self._errors = "surrogateescape" if unit == 1 else "surrogatepass"
        try:
            self._raw = content[:end].decode(self.encoding, self._errors)
            if self._raw.encode(self.encoding, self._errors) != content[:end]:
                raise UnicodeError
        except UnicodeError:
            raise KbError(f"{path} cannot be written back as {self.encoding}. Save it as UTF-8") from None
        self.text = _shown(self._raw)
        pairs = self._raw.count("\r\n")
        counts = {"\n": self._raw.count("\n") - pairs, "\r\n": pairs, "\r": self._raw.count("\r") - pairs}
        self.newline = max(counts, key=counts.__getitem__)

    @property
    def hash(self) -> str:
        return content_hash(self.data)

    def edited(self, edits: Iterable[Edit]) -> "PageFile":
        """This page with edits that do not overlap. New lines end as most of the file's do."""
        pieces, position = [], 0
        for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
            pieces += [self._raw[position : self._raw_offset(edit.start)], self._native(edit.text)]
            position = self._raw_offset(edit.end)
        return self._from_raw([*pieces, self._raw[position:]])

    def with_text(self, text: str) -> "PageFile":
        """This page with a whole new text. Lines that it already had keep their bytes."""
        old, new = _LINE.findall(self._raw), _LINE.findall(unix_text(text))
        known: dict[str, deque[str]] = defaultdict(deque)
        shown = _LINE.findall(self.text)
        same_end = 0
        while same_end < min(len(old), len(new)) and shown[-1 - same_end] == new[-1 - same_end]:
            same_end += 1
        for line, raw in zip(shown, old[: len(old) - same_end], strict=False):
            known[line].append(raw)
        lines = [
            known[line].popleft() if known.get(line) else self._native(line)
            for line in new[: len(new) - same_end]
        ]
        return self._from_raw(lines + old[len(old) - same_end :])

    @cached_property
    def _pairs(self) -> list[int]:
        """Where in `text` each CRLF is."""
        return [match.start() - count for count, match in enumerate(re.finditer("\r\n", self._raw))]

    def _raw_offset(self, offset: int) -> int:
        return offset + bisect_left(self._pairs, offset)

    def _native(self, text: str) -> str:
        return _shown(text).replace("\n", self.newline)

    def _from_raw(self, pieces: list[str]) -> "PageFile":
        joined: list[str] = []
        for piece in filter(None, pieces):
            # A lone CR and a new LF must not fuse into one line end.
            joined.append("\r" + piece if joined and joined[-1][-1] == "\r" and piece[0] == "\n" else piece)
        try:
            data = self._mark + "".join(joined).encode(self.encoding, self._errors) + self._tail
        except UnicodeEncodeError as error:
            raise KbError(
                f"{self.path} is saved as {self.encoding}, which has no {error.object[error.start]!r}. "
                "Leave that character out, or save the page as UTF-8 first"
            ) from None
        return PageFile(self.path, data, self.encoding)


def edited_text(text: str, edits: list[Edit]) -> str:
    return PageFile("", text.encode("utf-8", "replace"), "utf-8").edited(edits).text if edits else text


def _shown(raw: str) -> str:
    return unix_text(raw if raw.isascii() else _SURROGATE.sub("\ufffd", raw))


def real_file(config: Config, path: str) -> str:
    """Where a write to `path` (from the pages' folder) would land. Refuses places outside the wiki."""
    if "\0" in path:
        raise KbError(f"{path!r} is not a file name. Give another")
    real = os.path.realpath(config.file(path))
    inside = real.removeprefix(config.root.rstrip("/") + "/")
    if inside == real or ".git" in inside.lower().split("/"):
        raise KbError(f"{path} leads to {real}, outside the wiki, where kb never writes. Edit it by hand")
    return real


def read_page(config: Config, path: str) -> PageFile:
    """A page that is to be changed."""
    data, status = read_page_file(real_file(config, path))
    if status.st_size > MAX_PAGE_BYTES:
        raise KbError(f"{path} is over 16 MiB, too large for kb to edit. Split it by hand")
    return PageFile(path, data)


def within_limit(page: PageFile) -> PageFile:
    if len(page.data) > MAX_PAGE_BYTES:
        raise KbError(f"{page.path} would be over 16 MiB. Split the text over several pages")
    return page


def check_writable(config: Config, path: str) -> None:
    """A rename would replace even a read-only file, so ask first."""
    real = real_file(config, path)
    folder = os.path.dirname(real)
    while not os.path.lexists(folder):
        folder = os.path.dirname(folder)
    if not os.path.isdir(folder):
        raise KbError(f"cannot write {path}: {folder} is not a folder. Choose another path")
    for place in (folder, real):
        if os.path.exists(place) and not os.access(place, os.W_OK):
            raise KbError(f"cannot write {path}: {place} is read-only. Queue the fact with `kb note` instead")


def write_lock(config: Config, patience: float = 120) -> Lock:
    """One writer at a time. It locks the pages' folder itself: every sandbox sees the same one."""
    check_may_edit()
    return Lock(config.pages, patience, f"another kb is still writing to {config.pages}. Try again later")
