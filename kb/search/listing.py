"""`kb list`: the pages that filters leave, sorted and with the chosen fields."""

from typing import Any

from kb.errors import KbError
from kb.results import Page, Record, Texts, as_list, page_info
from kb.search.field_filters import order_of, texts_of, value_of
from kb.search.several import read_together
from kb.search.view import Filters, View


class Listing(Record):
    total: int  # before the cut
    pages: list[dict[str, Any]]  # each has `path`, then the chosen fields or else a hit's PageInfo


def make_listing(view: View, filters: Filters, sort: Texts, fields: Texts, limit: int) -> Listing:
    """The wiki's pages, then the docs of the repo beside it."""
    if limit < 0:
        raise KbError("-n must be 0 or more")
    found = read_together(
        [view, *filter(None, [filters.repo_beside(view)])],
        filters,
        lambda parts: [(page, within.config) for _, _, within in parts for page in within.pages()],
    )
    pages, homes = [page for page, _ in found], {id(page): config for page, config in found}
    for key in reversed(_keys(sort)):
        pages = _sorted(pages, key.removeprefix("-"), key.startswith("-"))

    def row(page: Page) -> dict[str, Any]:
        info = page_info(homes[id(page)], page)
        chosen = {key: info[key] if key == "file" else value_of(page, key) for key in _keys(fields)}
        return (
            {"path": page.path, **chosen, **({"in_repo": True} if info["in_repo"] else {})}
            if chosen
            else info
        )

    return Listing(total=len(pages), pages=list(map(row, pages[:limit])))


def _keys(given: Texts) -> list[str]:
    return [key.strip() for text in as_list(given) for key in text.split(",") if key.strip()]


def _sorted(pages: list[Page], key: str, is_descending: bool) -> list[Page]:
    """Pages that lack the field come last either way."""
    orders = {id(page): list(map(order_of, texts_of(value_of(page, key)))) for page in pages}
    having = sorted(
        (page for page in pages if orders[id(page)]), key=lambda p: orders[id(p)], reverse=is_descending
    )
    return having + [page for page in pages if not orders[id(page)]]
