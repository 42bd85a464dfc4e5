"""What an edit returns."""

from typing import Literal

from kb.edits.commit import Commit
from kb.records import Record

EditAction = Literal["new", "write", "append", "set", "checked"]


class EditResult(Record):
    path: str
    file: str
    action: EditAction
    changed: bool
    hash: str  # of the page now, for the next `--if-hash`
    commit: Commit
    warnings: list[str]
