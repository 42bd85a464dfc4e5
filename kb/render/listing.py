"""A list of pages as text."""

from collections.abc import Iterable

from kb.base.phrases import clip
from kb.base.terminal import rows
from kb.search.field_filters import texts_of
from kb.search.listing import Listing

_CELL_BYTES = 120


def render_listing(listing: Listing, fields: Iterable[str]) -> str:
    lines, has_chosen_fields = [], "".join(fields).strip(", ")
    for page in listing.pages:
        if has_chosen_fields:
            values = {key: ", ".join(texts_of(value)) for key, value in page.items() if key != "path"}
            cells = [f"{key}: {clip(text, _CELL_BYTES)}" for key, text in values.items() if text]
        else:
            facts = ", ".join(filter(None, [page["type"], page["updated"] and f"checked {page['updated']}"]))
            cells = [clip(page["title"], _CELL_BYTES), facts and f"({facts})", "[private]" * page["private"]]
        lines.append("  ".join([page["path"], *filter(None, cells)]))
    if listing.total > len(lines):
        lines.append(f"{len(lines)} of {listing.total} pages. All: -n {listing.total}")
    return rows(lines) or "No page fits."
