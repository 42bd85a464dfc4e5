"""Choosing, sorting and showing pages."""

from typing import Any

from tantivy import Occur

from kb.errors import KbError
from kb.index import schema
from kb.index.reader import Reader
from kb.pages.dates import moment_of
from kb.pages.history import changed_since
from kb.results import Page, Record, Texts, as_list, page_info
from kb.search.field_filters import Condition, order_of, texts_of, value_of
from kb.search.find import find_page
from kb.search.links import backlinks


class Listing(Record):
    total: int  # before the cut
    pages: list[dict[str, Any]]  # each has `path`, then the chosen fields or else a hit's first eight


def chosen_pages(
    reader: Reader, within: Reader, where: Texts, since: str | None, links_to: Texts
) -> list[Page]:
    """Those of `within` that meet every filter, by path. Names are looked up in all of `reader`."""
    conditions = [Condition(reader, written) for written in as_list(where)]
    moment = None if since is None else moment_of(since)
    pages = [page for page in within.pages() if all(condition.holds(page) for condition in conditions)]
    for name in as_list(links_to):
        linking = {source.path for source, _ in backlinks(reader, find_page(reader, name)[0].page)}
        pages = [page for page in pages if page.path in linking]
    return pages if moment is None else changed_since(reader.config, pages, moment)


def only(reader: Reader, pages: list[Page]) -> Reader:
    return reader.restricted(
        [(Occur.Must, reader.any_key("id:" + schema.exact_term(page.path) for page in pages))]
    )


def make_listing(reader: Reader, pages: list[Page], sort: Texts, fields: Texts, limit: int) -> Listing:
    if limit < 0:
        raise KbError("-n must be 0 or more")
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
