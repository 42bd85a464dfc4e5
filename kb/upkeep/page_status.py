"""What `kb get` says beyond the page itself. On the lookup path."""

from __future__ import annotations

import os

from kb.upkeep.places import INBOX, data_dirs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kb.index.reader import Reader
    from kb.records import Excerpt, Page


def add_status(reader: Reader, page: Page, excerpt: Excerpt) -> None:
    """Fill in the page's pending notes, and whether it is stale."""
    config = reader.config
    if any(os.access(f"{folder}/{INBOX}", os.F_OK) for folder in data_dirs(config)):
        from kb.upkeep.note_files import page_notes

        excerpt.notes = page_notes(reader, page)
    if page.repos or page.review_every or config.settings["freshness.review_every"]:
        from kb.upkeep.freshness import page_staleness

        excerpt.stale = page_staleness(config, page)
