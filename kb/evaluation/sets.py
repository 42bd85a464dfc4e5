"""Eval sets: kb's own format and qmd's bench fixtures. No error quotes from a held-out set."""

import json
import os
import re
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

from kb.base.config import Config
from kb.base.json_file import read_versioned
from kb.base.names import caseless, fold
from kb.base.places import absolute
from kb.errors import KbError
from kb.search.query import check_query

FORMAT_VERSION = 1

_MARKS = dict.fromkeys(map(ord, "*_`[]"))
_HELD_OUT = ("heldout", "holdout")
_QMD_LINE = re.compile(r"^\s*(lex|vec|hyde):(.*)$", re.IGNORECASE | re.MULTILINE)
_QMD_COLLECTION = re.compile(r"^qmd://[^/]*/")


@dataclass(frozen=True)
class Lookup:
    query: str
    expect: tuple[str, ...]  # names, as written
    kind: str
    section: str | None
    answer: tuple[str, ...] = ()  # any of these in the output answers it
    parts: tuple[str, ...] = ()  # and all of these make the output usable

    @property
    def is_answerable(self) -> bool:
        return bool(self.expect)

    @property
    def id(self) -> str:
        """Pairs the lookup across runs wherever it moves in its file, without showing it."""
        return blake2b(json.dumps([self.query, sorted(self.expect)]).encode(), digest_size=8).hexdigest()


@dataclass(frozen=True)
class LookupSet:
    file: str
    held_out: bool
    lookups: list[Lookup]

    @property
    def has_questions(self) -> bool:
        """Whether what is printed can be judged."""
        return any(lookup.answer or lookup.parts or not lookup.is_answerable for lookup in self.lookups)

    @property
    def name(self) -> str:
        return os.path.splitext(os.path.basename(self.file))[0]


def own_set(config: Config, role: str) -> str:
    """The file of the wiki's `tuning` or `heldout` set."""
    return os.path.join(config.root, config.settings[f"eval.{role}"])


def find_set(config: Config, given: str | os.PathLike[str]) -> str:
    """A path from the working directory or, if only that exists, from the wiki's root."""
    here, in_wiki = absolute(given, config.cwd), os.path.join(config.root, given)
    return in_wiki if not os.path.exists(here) and os.path.exists(in_wiki) else here


def read_json(file: str) -> dict[str, Any]:
    return read_versioned(file, FORMAT_VERSION, '{"lookups": […]}')


def is_held_out(config: Config, file: str, document: dict[str, Any]) -> bool:
    """Any one sign is enough: a set that has been shown cannot be hidden again."""
    role, real = document.get("role") or "tuning", os.path.realpath(file)
    labels = [fold(str(label)) for label in (role, os.path.basename(file), os.path.basename(real))]
    if any(word in label for word in _HELD_OUT for label in labels):
        return True
    if real == os.path.realpath(own_set(config, "heldout")):
        return True
    if labels[0] != "tuning":
        raise KbError(f'{file}: `role` must be "tuning" or "heldout"')
    return False


def load_set(config: Config, file: str) -> LookupSet:
    document = read_json(file)
    lookups = parse_lookups(file, document)
    if not any(lookup.is_answerable for lookup in lookups):
        raise KbError(f"{file} has no lookups with a page, so there is nothing to score. Add some")
    return LookupSet(file, is_held_out(config, file, document), lookups)


def parse_lookups(file: str, document: dict[str, Any]) -> list[Lookup]:
    is_qmd = "lookups" not in document and "queries" in document
    entries = document.get("queries" if is_qmd else "lookups")
    if not isinstance(entries, list):
        raise KbError(f"{file} is no eval set: it needs a list named `lookups` (or qmd's `queries`)")
    lookups = []
    for number, entry in enumerate(entries, 1):
        try:
            lookups.append(_lookup(entry, is_qmd))
        except KbError as error:
            raise KbError(f"{file}, lookup {number}: {error}") from None
    return lookups


def _lookup(entry: object, is_qmd: bool) -> Lookup:
    if not isinstance(entry, dict):
        raise KbError("it must be an object with `query` and `expect`")
    expect_key, kind_key = ("expected_files", "type") if is_qmd else ("expect", "kind")
    query, expect = entry.get("query"), entry.get(expect_key)
    names = expect if isinstance(expect, list) else [expect]
    if not isinstance(query, str) or not query.strip():
        raise KbError("`query` must be some text")
    is_unanswerable = (
        expect == [] and not entry.get("answer") and (entry.get("kind") == "none" or "answer" in entry)
    )
    if not (names or is_unanswerable) or not all(isinstance(name, str) and name.strip() for name in names):
        raise KbError(f'`{expect_key}` must name one page or more, or be [] with "kind": "none"')
    for key in (kind_key, "section"):
        if not isinstance(entry.get(key), str | None):
            raise KbError(f"`{key}` must be text")
    if is_qmd:
        query, names = _qmd_words(query), [_QMD_COLLECTION.sub("", str(name)) for name in names]
    check_query(query)
    kind, section = entry.get(kind_key) or "other", entry.get("section") or None
    return Lookup(
        query, tuple(map(str, names)), kind, section, _texts(entry.get("answer")), _texts(entry.get("parts"))
    )


def _texts(value: object) -> tuple[str, ...]:
    """Sets had no such fields at first, so one of another shape is somebody's own."""
    values = value if isinstance(value, list) else [value]
    return tuple(text for text in values if isinstance(text, str) and comparable(text))


def comparable(text: str) -> str:
    """An answer is sought in the output whatever its case, white space and emphasis."""
    return " ".join(text.translate(_MARKS).casefold().split())


def _qmd_words(query: str) -> str:
    """Of a structured query, the keyword lines; failing those, the others."""
    lines = _QMD_LINE.findall(query)
    chosen = [text for prefix, text in lines if prefix.lower() == "lex"] or [text for _, text in lines]
    return " ".join(text.strip() for text in chosen) or query


def overlap_warnings(scored: list[LookupSet], others: list[LookupSet]) -> list[str]:
    """Where a held-out set shares queries with a tuning set, in any letter case or word order."""

    def words(lookup: Lookup) -> frozenset[str]:
        return frozenset(re.findall(r"\w+[+#]*", caseless(lookup.query)) or [lookup.query])

    warnings = []
    for tuning in (each for each in scored + others if not each.held_out):
        tuned = set(map(words, tuning.lookups))
        for held_out in (each for each in scored + others if each.held_out):
            shared = sum(words(lookup) in tuned for lookup in held_out.lookups)
            if shared and (tuning in scored or held_out in scored):
                warnings.append(
                    f"{held_out.name} and {tuning.name} overlap in {shared} of {len(held_out.lookups)} "
                    "held-out lookups, which flatters the held-out score"
                )
    return warnings
