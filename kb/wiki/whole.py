"""Wiki itself: every family of methods in one class."""

from kb.wiki.checks import Checks
from kb.wiki.daily import DailyLoop
from kb.wiki.editing import Editing
from kb.wiki.lookups import Lookups
from kb.wiki.measuring import Measuring


class Wiki(Lookups, DailyLoop, Editing, Checks, Measuring):
    """A folder of Markdown. Every call sees the pages as they are at that moment."""
