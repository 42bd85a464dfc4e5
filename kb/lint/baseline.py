"""The findings that a wiki has accepted, so that only new ones fail."""

import json
import os
from collections import Counter
from collections.abc import Iterable

from kb.base.in_a_run import check_may_edit
from kb.base.json_file import read_versioned, write_file
from kb.errors import KbError
from kb.lint.survey import Fault, Survey, digest
from kb.write.page_file import real_file

FORMAT_VERSION = 1
_EXAMPLE = '{"accepted": [["orphan", "a.md", ""]]}'


class Baseline:
    """A row is a rule, a path and a subject. It has no line or message, which edits and releases change.

    The file may be published, so a hidden page's row is the rule and a digest of the rest.
    """

    def __init__(self, survey: Survey) -> None:
        config = survey.reader.config
        self._survey, self._paths = survey, {page.path for page in survey.pages}
        self.file = os.path.normpath(os.path.join(config.root, config.settings["lint.baseline"]))
        self._rows: list[list[str]] = []
        self._unclaimed: Counter[tuple[str, str]] = Counter()

    def load(self) -> None:
        if not os.path.lexists(self.file):
            return
        rows = read_versioned(self.file, FORMAT_VERSION, _EXAMPLE).get("accepted")
        if not isinstance(rows, list) or not all(map(_is_row, rows)):
            raise KbError(f"{self.file} is not a baseline, such as {_EXAMPLE}. Correct it, or delete it")
        self._rows = rows
        self._unclaimed.update(map(self._key, rows))

    def claim(self, rule: str, fault: Fault) -> bool:
        """Whether it is accepted. Each row stands for one finding."""
        key = self._key([rule, fault.path, fault.subject])
        self._unclaimed[key] -= 1
        return self._unclaimed[key] >= 0

    def unclaimed(self, rules: Iterable[str]) -> int:
        checked = set(rules)
        return sum(count for (rule, _), count in (+self._unclaimed).items() if rule in checked)

    def replace(self, accepted: dict[str, list[Fault]]) -> None:
        """Rewrites the rows of these rules. One row a line keeps diffs and merges small."""
        rows = [row for row in self._rows if row[0] not in accepted]
        rows += [[rule, fault.path, fault.subject] for rule, faults in accepted.items() for fault in faults]
        shown = (list(self._key(row)) if row[1] in self._survey.hidden else row for row in rows)
        lines = ",".join(f"\n  {json.dumps(row, ensure_ascii=False)}" for row in sorted(shown))
        config = self._survey.reader.config
        file = real_file(config, os.path.relpath(self.file, config.pages))
        check_may_edit()
        write_file(file, f'{{"version": {FORMAT_VERSION}, "accepted": [{lines}\n]}}\n')

    def _key(self, row: list[str]) -> tuple[str, str]:
        if len(row) == 2:
            return row[0], row[1]
        rule, path, subject = row
        if path not in self._paths and (moved := self._survey.resolver.resolve("", "wiki", path)):
            path = moved.path
        return rule, digest(f"{path}\n{subject}")


def _is_row(row: object) -> bool:
    return isinstance(row, list) and len(row) in (2, 3) and all(isinstance(part, str) for part in row)
