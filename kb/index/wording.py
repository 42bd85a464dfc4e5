"""A page's text in the one spelling that is indexed, where there are several."""

import html
import re

from kb.base.tokens import UNITS

_ENTITY = re.compile(r"&#?\w{1,32};")
_GROUPS = re.compile(r"[1-9](?<![\w.,:/-].)[0-9]{0,2}(?:[ \xa0\u2009\u202f][0-9]{3})+(?![0-9])")
_UNIT = re.compile(rf"([0-9])[ \xa0\u2009\u202f](?=(?i:{'|'.join(sorted(UNITS))})\b(?![-'’]))")
_DESTINATION = re.compile(r"\]\(([^()\s]{1,1000})\)|\]: {1,4}((?:https?:)?/\S{1,1000})")
_WIKILINK_FOLDER = re.compile(r"\[\[(\w[^\[\]|#\n]{0,200})/(?=[^\[\]\n]{1,300}\]\])")
_DIGIT_AND_SPACE = re.compile(r"[0-9][ \xa0\u2009\u202f]")


def searchable(text: str) -> str:
    """`mus&eacute;e` as `musée`, `32 GB` as `32GB` and `12 500` as `12,500`, whose parts still count."""
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if not _DIGIT_AND_SPACE.search(text):
        return text
    return _UNIT.sub(r"\1", _GROUPS.sub(lambda number: ",".join(number[0].split()), text))


def without_destinations(text: str) -> tuple[str, list[str]]:
    """The text without its links' addresses and folders, and those."""
    destinations = []

    def take(match: re.Match[str]) -> str:
        destinations.append(match[1] or match[2])
        return "] " if match[0][0] == "]" else "[["

    return _WIKILINK_FOLDER.sub(take, _DESTINATION.sub(take, text)), destinations


def entity_names(text: str) -> list[str]:
    """A page about entities is still found by their names."""
    return list(dict.fromkeys(_ENTITY.findall(text)))[:100] if "&" in text else []
