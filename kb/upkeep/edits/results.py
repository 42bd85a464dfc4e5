"""What an edit returns, and how it says no."""

from kb.errors import KbError
from kb.records import Record
from kb.upkeep.git import Commit


class EditResult(Record):
    path: str
    file: str
    action: str  # new, write, append, set or checked
    changed: bool
    hash: str  # of the page now, for the next `--if-hash`
    commit: Commit
    warnings: list[str]


class Refused(KbError):
    """A guard stopped a change, and nothing was written. `reason` is a fixed word for programs."""

    def __init__(self, reason: str, message: str) -> None:
        self.reason = reason
        super().__init__(message)

    def details(self) -> dict[str, object]:
        return {"refused": self.reason}
