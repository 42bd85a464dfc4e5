"""The wiki as it would be after some changes, which names and links resolve against as usual."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from typing import Any

from kb.base.encoding import well_formed
from kb.index import schema
from kb.index.reader import Reader
from kb.results import Page


@dataclass(frozen=True)
class _Address:
    """Shaped like Tantivy's, for a page that is not in the index. No segment has this number."""

    doc: str
    segment_ord: int = -1


class Draft(Reader):
    """Some pages and the redirects laid over the index. It knows names only, so it cannot be searched."""

    def __init__(self, base: Reader) -> None:
        self.__dict__ = dict(base.__dict__)
        self._base = base
        self._laid_over: dict[str, Page | None] = {}
        self._paths_by_key: dict[str, frozenset[str]] = {}
        self.retired: dict[str, str] = {}  # each old name with its new one
        self._retired_by_key: dict[str, tuple[str, ...]] = {}
        for old, new in base.redirects()[0]:
            self._retire(old, new)
        self._stored_pages: dict[tuple[int, int], Page] = {}  # shared by every later draft

    def with_pages(self, pages: dict[str, Page | None]) -> "Draft":
        """None removes a page. This draft stays as it is."""
        draft = copy(self)
        draft._laid_over = {**self._laid_over, **pages}
        draft._paths_by_key = dict(self._paths_by_key)
        for path, page in pages.items():
            for key in _keys(self._laid_over.get(path)):
                draft._paths_by_key[key] -= {path}
            for key in _keys(page):
                draft._paths_by_key[key] = draft._paths_by_key.get(key, frozenset()) | {path}
        return draft

    def with_redirect(self, old: str, new: str | None) -> "Draft":
        """None drops it."""
        draft = copy(self)
        draft.retired, draft._retired_by_key = dict(self.retired), dict(self._retired_by_key)
        draft._retire(well_formed(old.strip()), new and well_formed(new.strip()))
        return draft

    def _retire(self, old: str, new: str | None) -> None:
        key = schema.retired_key(old)
        others = tuple(name for name in self._retired_by_key.get(key, ()) if name != old)
        self._retired_by_key[key] = others if new is None else (*others, old)
        if new is None:
            self.retired.pop(old, None)
        else:
            self.retired[old] = new

    def redirects_from(self, name: str) -> list[tuple[str, str]]:
        return [(old, self.retired[old]) for old in self._retired_by_key.get(schema.retired_key(name), ())]

    def has_key(self, key: str) -> bool:
        return bool(self._paths_by_key.get(key)) or self._base.has_key(key)

    def addresses(self, keys: Iterable[str], limit: int | None = None) -> list[Any]:
        wanted = list(keys)
        stored = [a for a in self._base.addresses(wanted) if self.page(a).path not in self._laid_over]
        paths = {path for key in wanted for path in self._paths_by_key.get(key, ())}
        return [*stored, *map(_Address, sorted(paths))]

    def page(self, address: Any) -> Page:
        if isinstance(address, _Address):
            page = self._laid_over[address.doc]
            assert page
            return page
        key = address.segment_ord, address.doc
        if key not in self._stored_pages:
            self._stored_pages[key] = self._base.page(address)
        return self._stored_pages[key]

    def redirects(self) -> tuple[list[tuple[str, str]], list[str]]:
        return list(self.retired.items()), []


def _keys(page: Page | None) -> set[str]:
    if page is None:
        return set()
    names = (schema.name_key(kind, name) for kind, name in schema.page_names(page) if name)
    return {schema.IS_PAGE, "id:" + schema.exact_term(page.path), *names}
