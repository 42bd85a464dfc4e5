"""A page's fields by name, and conditions on them."""

import operator
import re
from decimal import Decimal

from tantivy import Occur

from kb.base.clock import local_day
from kb.base.names import bare_name, caseless
from kb.errors import KbError
from kb.index import schema
from kb.index.reader import Reader
from kb.pages.dates import day_or_none, moment_of
from kb.pages.history import changed_since
from kb.pages.key_lines import normal_key
from kb.results import Page
from kb.search.find import find_page
from kb.search.links import LinkResolver, backlinks
from kb.search.resolve import best_matches

Value = str | bool | list[str] | None
Order = tuple[int, Decimal, str]  # numbers, then days, then other text

# As kb reads these, whichever of their keys a page uses.
_OWN = ("path", "slug", "title", "summary", "type", "status", "updated", "date", "private", "tags", "aliases")
_CONDITION = re.compile(r"\s*(!?)([^!=<>]+?)\s*(?:(!=|<=|>=|==?|<|>)\s*(.*?))?\s*", re.DOTALL)
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_NUMBER = re.compile(r"[-+]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?")


def value_of(page: Page, key: str) -> Value:
    """One value stands alone. Tags and aliases are always lists."""
    key = {"tag": "tags", "alias": "aliases"}.get(normal_key(key), normal_key(key))
    if key in _OWN:
        own: Value = getattr(page, key)
        return own
    values = [value for value in page.fields.get(key, ()) if value.lower() not in ("null", "~")]
    return values if len(values) > 1 else next(iter(values), None)


def texts_of(value: Value) -> list[str]:
    if isinstance(value, bool):
        return [str(value).lower()]
    return value if isinstance(value, list) else [value] if value else []


def order_of(text: str) -> Order:
    if _NUMBER.fullmatch(text):
        return 0, Decimal(text.replace(",", "")), ""
    day = day_or_none(text[:100])
    return (1, Decimal(0), day) if day else (2, Decimal(0), caseless(bare_name(text)))


class Condition:
    """`KEY=VALUE`, or with `!=`, `<`, `>`, `<=` or `>=`; `KEY` for present, and `!KEY` for absent."""

    def __init__(self, reader: Reader, written: str) -> None:
        match = _CONDITION.fullmatch(written)
        if not match or not match[2].strip() or (match[3] and (match[1] or not match[4])):
            raise KbError(f"--where {written!r} is no condition. Write KEY=VALUE (or != < >), KEY or !KEY")
        self._key, self._sign, self._wanted = match[2], match[3], match[4] or ""
        self._is_negated = bool(match[1]) or self._sign == "!="
        self._order = order_of(
            local_day() if self._wanted == "today" and self._sign in _COMPARISONS else self._wanted
        )
        self._resolver = LinkResolver(reader)
        self._named = {found.page.path for found in best_matches(reader, bare_name(self._wanted))}

    def holds(self, page: Page) -> bool:
        """Of a list, one value is enough."""
        value = value_of(page, self._key)
        if not self._sign:
            return bool(value) != self._is_negated
        return any(self._fits(page, text) for text in texts_of(value)) != self._is_negated

    def _fits(self, page: Page, text: str) -> bool:
        order = order_of(text)
        if self._sign in _COMPARISONS:
            return order[0] == self._order[0] and _COMPARISONS[self._sign](order, self._order)
        if text == self._wanted or (order[0] and order == self._order):  # 1.10 is not 1.1
            return True
        is_link = self._named and normal_key(self._key) not in _OWN
        linked = (
            self._resolver.resolve(page.path, "wiki", bare_name(text).partition("#")[0]) if is_link else None
        )
        return bool(linked and linked.path in self._named and text[0] != "#")


def meeting(
    reader: Reader, within: Reader, where: list[str], since: str | None, links_to: list[str]
) -> Reader:
    """The pages of `within` that meet every filter. Names are looked up in all of `reader`."""
    conditions = [Condition(reader, written) for written in where]
    moment = None if since is None else moment_of(since)
    pages = [page for page in within.pages() if all(condition.holds(page) for condition in conditions)]
    for name in links_to:
        linking = {source.path for source, _ in backlinks(reader, find_page(reader, name)[0].page)}
        pages = [page for page in pages if page.path in linking]
    if moment is not None:
        pages = changed_since(reader.config, pages, moment)
    keys = ("id:" + schema.exact_term(page.path) for page in pages)
    return within.restricted([(Occur.Must, within.any_key(keys))])
