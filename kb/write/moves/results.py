"""What a move or merge is asked as, and what it reports."""

from collections.abc import Sequence
from typing import Literal

from kb.results import Record
from kb.write.commit import Commit


class Move(Record):
    action: Literal["mv", "merge"]
    old: str
    new: str


class Redirect(Record):
    old: str
    new: str


class FieldChange(Record):
    path: str
    key: str
    value: str


class LinkChange(Record):
    path: str
    line: int
    old: str
    new: str


class Mention(Record):
    path: str  # from the pages' folder, which it may lie outside
    line: int
    old: str


class Restructuring(Record):
    applied: bool
    moves: list[Move]  # by path
    redirects: list[Redirect]
    fields: list[FieldChange]  # additions to front matter
    links: list[LinkChange]
    files: list[str]
    warnings: list[str]
    commit: Commit | None = None
    attachments: Sequence[Move] = ()  # a folder's other files, which go along
    mentions: Sequence[Mention] = ()  # of old paths, where they were not rewritten
