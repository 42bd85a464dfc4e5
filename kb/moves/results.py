"""What a move or merge is asked as, and what it reports."""

from typing import Literal

from kb.edits.commit import Commit
from kb.records import Record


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


class Restructuring(Record):
    applied: bool
    moves: list[Move]  # by path
    redirects: list[Redirect]
    fields: list[FieldChange]  # additions to front matter
    links: list[LinkChange]
    files: list[str]
    warnings: list[str]
    commit: Commit | None = None
