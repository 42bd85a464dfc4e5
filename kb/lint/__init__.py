"""`kb lint`: the ways in which a wiki rots. Precision comes first: a rule that is unsure says nothing."""

from kb.lint.run import RULES, Finding, LintReport, lint

__all__ = ["RULES", "Finding", "LintReport", "lint"]
