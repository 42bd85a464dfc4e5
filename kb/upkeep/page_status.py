"""What `kb get` says beyond the page itself. On the lookup path."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kb.index.reader import Reader
    from kb.records import Excerpt, Page


def add_status(reader: Reader, page: Page, excerpt: Excerpt) -> None:
    """Fill in the page's pending notes, and whether it is stale."""
