"""`kb list`: the pages that filters leave, sorted and with the chosen fields."""

from typing import Any

from kb.errors import KbError
from kb.index.reader import Reader
from kb.results import Page, Record, Texts, as_list, page_info
from kb.search.field_filters import order_of, texts_of, value_of
from kb.search.view import Filters


class Listing(Record):
    total: int  # before the cut
    pages: list[dict[str, Any]]  # each has `path`, then the chosen fields or else a hit's first eight


def make_listing(reader: Reader, filters: Filters, sort: Texts, fields: Texts, limit: int) -> Listing:
    if limit < 0:
        raise KbError("-n must be 0 or more")
    pages = filters.narrow(reader)[1].pages()
    for key in reversed(_keys(sort)):
        pages = _sorted(pages, key.removeprefix("-"), key.startswith("-"))

    def row(page: Page) -> dict[str, Any]:
        info = page_info(reader.config, page)
        chosen = {key: info[key] if key == "file" else value_of(page, key) for key in _keys(fields)}
        return {"path": page.path, **chosen} if chosen else info

    return Listing(total=len(pages), pages=list(map(row, pages[:limit])))


def _keys(given: Texts) -> list[str]:
    return [key.strip() for text in as_list(given) for key in text.split(",") if key.strip()]


def _sorted(pages: list[Page], key: str, is_descending: bool) -> list[Page]:
    """Pages that lack the field come last either way."""
    orders = {page.path: list(map(order_of, texts_of(value_of(page, key)))) for page in pages}
    having = sorted(
        (page for page in pages if orders[page.path]), key=lambda p: orders[p.path], reverse=is_descending
    )
    return having + [page for page in pages if not orders[page.path]]
