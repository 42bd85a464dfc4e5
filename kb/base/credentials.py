"""Keys and passwords in text. Vendors' formats come from detect-secrets, which never checks one online."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from typing import Any, cast

from kb.base.cached import remembered
from kb.base.places import cache_home
from kb.errors import Refused
from kb.light_typing import T
from kb.results import Record

HIDDEN = "‹hidden›"

# All are ASCII, since a key may touch words of a script that has no spaces.
_LONG_WORD = re.compile(r"[!-~]{16,2000}")
_UNLIKE_WORDS = re.compile(r"[A-Za-z]\d+[A-Za-z]|\d[A-Za-z]+\d|[a-z][A-Z]{2}|[A-Za-z0-9]{20}|:[^/@]{1,200}@")
_STRUCTURE = re.compile(r"\n|<!--|-->|%%|\*/\}*")
_NAME_BEFORE = 60  # characters, for the rules that read a variable's name
_SHORTEST = 16
_REST = re.compile(r"[\w.+/=-]*(?<!\.)", re.ASCII)
_PIECE = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_PLACEHOLDER = re.compile(r"example|sample|redacted|change_?-?me|your|x{6}|0{12}|\*\*\*|\.\.\.|[…<{$]", re.I)
_NAMES_A_PASSWORD = re.compile(r"[A-Z_]+|(?i:[a-z_-]*(?:pass(?:word|wd)?|pwd|secret|token|key)|.{0,4}|x+)")
# The library finds only a private key's first line, and reads the other two shapes only in source code.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN[A-Z ]* PRIVATE KEY[A-Z ]*-----(?:[\s>]|\\n)*(?:[\w-]+: .{0,200}\s+){0,3}"
    r"(?P<value>[\w+/=]{16,}+(?:(?:[\s>]|\\n)+(?:[\w+/=]{16,}+|[\w+/=]+(?=(?:\s|\\n)*-----END)))*)"
)
_PREFIXED = re.compile(
    r"(?<![\w./=#?&+-])(?:[a-z]{2,8}[_-]|AIza)(?P<value>[\w-]{32,500})(?![\w/-]|\.\w)", re.ASCII
)
_OTHER_VENDORS = re.compile(
    r"\b(?:AGE-SECRET-KEY-1|GOCSPX-|do[opr]_v1_|hv[sbr]\.|shp(?:at|ca|pa|ss)_)[\w-]{24,500}", re.ASCII
)
_LOGIN = re.compile(
    r"(?:://:|(?<!\S)(?:-u|--user) ['\"]?[\w.@-]{1,80}:)(?P<value>[!#-&(-?A-~]{8,200})", re.ASCII
)
_LABEL = re.compile(rb"p(?=ass|wd|rivate)|s(?=ecret)|t(?=oken)|b(?=earer)|a(?=pi|ccess|uth)")
_ASSIGNED = re.compile(
    r"(?:(?P<password>pass(?:word|wd|phrase)|pwd)|secret|(?<!page_)token|bearer"
    r"|(?:api|access|auth|private)[ _-]?key)\w{0,30}+(?<!_id)[\]\"'`*]{0,3}"
    r"(?: {0,30}(?P<sign>:=|[:=|])\*{0,2} {0,30}| is(?: now)? |(?<=bearer) )[\"'`]?"
    r"(?P<value>[!#-&*+\--:<-Z\\^_a-~]{8,500})(?<![.])(?![!#-&(*+\-/-:<-_a-~])",
    re.IGNORECASE | re.ASCII,
)


@dataclass
class Credential:
    start: int
    end: int
    kind: str


def find_credentials(text: str) -> list[Credential]:
    """In order, and none inside another."""
    found: list[Credential] = []
    for each in sorted([*_by_vendor(text), *_by_shape(text)], key=lambda each: each.start):
        if found and each.start < found[-1].end:
            found[-1].end = max(each.end, found[-1].end)
        else:
            found.append(each)
    return found


def redacted(text: str) -> str:
    """With a mark for each credential. It is no syntax, and lines and comments end where they did."""
    pieces, position = [], 0
    for found in find_credentials(text):
        value = text[found.start : found.end].rstrip("-")
        pieces += [text[position : found.start], HIDDEN, *_STRUCTURE.findall(value)]
        position = found.start + len(value)
    return "".join(pieces) + text[position:]


def redacted_all(value: T) -> T:
    """A copy with every text redacted, in records, lists and dicts. Paths stay, since they are keys."""
    shown: Any = value
    if isinstance(value, str):
        shown = redacted(value)
    elif isinstance(value, list):
        shown = list(map(redacted_all, value))
    elif isinstance(value, dict):
        shown = {key: each if key == "path" else redacted_all(each) for key, each in value.items()}
    elif isinstance(value, Record):
        shown = type(value)(**redacted_all(vars(value)))
    return cast(T, shown)


def credential_in(*texts: str | None) -> str | None:
    """The kind of the first."""
    return next((found.kind for text in texts for found in find_credentials(text or "")), None)


def new_credential(text: str, before: str, among: list[Credential] | None = None) -> Credential | None:
    """The first that `before` does not have."""
    found = find_credentials(text) if among is None else among
    known = Counter(before[each.start : each.end] for each in found and find_credentials(before))
    for each in found:
        known[value := text[each.start : each.end]] -= 1
        if known[value] < 0:
            return each
    return None


def check_no_credential(what: str, text: str, before: str = "") -> None:
    """Those that `before` already had are lint's business."""
    if found := new_credential(text, before):
        raise Refused(
            "secret",
            f"{what} holds what looks like a credential ({found.kind}), so nothing was saved. "
            "Say where the secret is kept instead. If it is none, add --force",
        )


@cache
def vendor_rules() -> list[tuple[str, re.Pattern[str]]]:
    """Cached on disk: importing the library would double the time of `kb note`."""
    library = find_spec("detect_secrets")
    assert library and library.origin
    key = library.origin, os.stat(library.origin).st_mtime_ns
    rules = remembered(os.path.join(cache_home(), "credential-rules"), key, _read_vendor_rules)
    return [(kind, re.compile(pattern, flags & ~re.UNICODE | re.ASCII)) for kind, pattern, flags in rules]


def _read_vendor_rules() -> list[tuple[str, str, int]]:
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    plugins: dict[str, type] = get_mapping_from_secret_type_to_class()
    return [
        (kind, rule.pattern, int(rule.flags))
        for kind, plugin in plugins.items()
        if plugin.__name__ not in ("IPPublicDetector", "PrivateKeyDetector")
        for rule in getattr(plugin, "denylist", ())
    ]


def _by_vendor(text: str) -> Iterator[Credential]:
    for word in _LONG_WORD.finditer(text):
        if not _UNLIKE_WORDS.search(word[0]):
            continue
        offset = max(0, word.start() - _NAME_BEFORE)
        near = text[offset : word.end()]
        for kind, rule in vendor_rules():
            for match in rule.finditer(near):
                start, end = offset + match.end() - len(match[0].lstrip()), offset + match.end()
                if match[0].startswith("://"):
                    if _is_password(match[1]) and not match[0].startswith(f"://{match[1]}:"):
                        yield Credential(offset + match.start(1), offset + match.end(1), kind)
                elif (
                    end - start >= _SHORTEST
                    and not text[start - 1 : start].encode("ascii", "ignore").isalnum()
                ):
                    rest = _REST.match(text, end)
                    end = rest.end() if rest else end
                    if not _PLACEHOLDER.search(text, start, end):
                        yield Credential(start, end, kind)


def _by_shape(text: str) -> Iterator[Credential]:
    for match in _PRIVATE_KEY.finditer(text):
        yield Credential(*match.span("value"), "Private Key")
    for match in _PREFIXED.finditer(text):
        value = match["value"]
        if value.lower() != value != value.upper() and _is_random(value) and not _PLACEHOLDER.search(value):
            yield Credential(*match.span(), "API Token")
    for match in _OTHER_VENDORS.finditer(text):
        if not _PLACEHOLDER.search(match[0]):
            yield Credential(*match.span(), "API Token")
    for match in _LOGIN.finditer(text):
        if _is_random(match["value"]) and _is_password(match["value"]):
            yield Credential(*match.span("value"), "Password")
    for match in _assignments(text):
        value = match["value"]
        is_chosen = (
            match["password"]
            and match["sign"] not in (None, "|")
            and re.search(r"[A-Za-z]\d+[!#%&*?@]*$", value)
        )
        if (is_chosen or _is_random(value)) and _is_password(value) and "://" not in value:
            yield Credential(*match.span("value"), "Password" if match["password"] else "API Token")


def _assignments(text: str) -> Iterator[re.Match[str]]:
    """As `finditer`, which without regard to case takes five times as long to find where one may start."""
    end = 0
    for label in _LABEL.finditer(text.encode("ascii", "replace").lower()):
        if label.start() >= end and (match := _ASSIGNED.match(text, label.start())):
            end = match.end()
            yield match


def _is_password(value: str) -> bool:
    return not (_PLACEHOLDER.search(value) or _NAMES_A_PASSWORD.fullmatch(value))


def _is_random(value: str) -> bool:
    """Words change between capitals, small letters and digits far less often than chance does."""
    pieces = _PIECE.findall(value)
    length = sum(map(len, pieces))
    is_mixed = sum(len(_PIECE.findall(part)) - 1 for part in re.findall(r"[A-Za-z0-9]+", value)) >= 3
    return length >= 10 and is_mixed and len(pieces) >= 0.28 * length
