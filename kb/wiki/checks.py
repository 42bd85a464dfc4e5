"""Checks on the wiki's content."""

from __future__ import annotations

from kb.wiki.base import WikiBase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kb.lookup.scope import Texts
    from kb.upkeep.lint import LintReport


class Checks(WikiBase):
    def lint(self, only: Texts = ()) -> LintReport:
        """What is wrong with the wiki, worst first. `only` names rules or groups, such as "privacy"."""
        from kb.lookup.scope import as_list
        from kb.upkeep.lint import lint

        names = as_list(only)
        return self._read(lambda reader: lint(reader, names))
