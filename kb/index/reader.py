"""Reading one state of the index. The only place on the lookup path that talks to Tantivy's searcher."""

from __future__ import annotations

import os

import tantivy
from tantivy import Occur, Query

from kb.base.cached import unpack
from kb.base.config import Config
from kb.base.encoding import decode
from kb.base.languages import latin_language
from kb.base.names import without_suffix
from kb.base.tokens import tokenizer_for
from kb.errors import IndexBehind, IndexDamaged, KbError
from kb.index import schema
from kb.index.state import State
from kb.light_typing import Any, Callable, Iterable, T
from kb.results import Page

Clause = tuple[Occur, Query]
# Counting live pages costs time in step with their number, and changes a common word's weight little.
_EXACT_COUNT_BELOW = 2000
# A running process keeps the pages that it has scored, up to about 20 MB of typical ones.
_PAGES_KEPT = 4000
_LONGEST_KEPT = 20_000
_DOCUMENTS_KEPT = 40  # a lookup comes back to its best pages for their other fields


def guarded(call: Callable[..., T], *arguments: Any) -> T:
    """Damage shows as ValueError, or as a Rust panic, which is no Exception."""
    try:
        return call(*arguments)
    except BaseException as error:
        if isinstance(error, (ValueError, EOFError)) or type(error).__name__ == "PanicException":
            raise IndexDamaged(error) from None
        raise


class Reader:
    """An unchanging view of the wiki. `restricted` gives one from which some pages are absent."""

    def __init__(self, config: Config, folder: str, state: State) -> None:
        self.config = config
        self.folder = folder
        self.state = state
        languages = state.languages or [latin_language(config.settings["language"])]
        self.tokenizers = list(map(tokenizer_for, languages))
        self.tokenizer = self.tokenizers[0]  # for most pages
        index = guarded(tantivy.Index.open, os.path.join(folder, state.generation))
        self._schema = index.schema
        self._searcher = guarded(index.searcher)
        self.is_public = False
        self.limit_options = ""  # what a command that is suggested to its caller has to end with
        self.unfollowed: list[str] = []  # about the symlinks that need leave, where the caller walked itself
        self.unread: list[str] = []  # as its `Scan` has them
        self._visible: list[Clause] = []
        self._tokens: dict[tuple[int, int], schema.PageTokens] = {}
        self._documents: dict[tuple[int, int], tantivy.Document] = {}
        self._redirects: tuple[list[tuple[str, str]], list[str]] | None = None

    def restricted(self, clauses: list[Clause], *, public: bool = False) -> Reader:
        """With `public`, the pages that are left also lack their comments."""
        if not clauses:
            return self
        return self._view(
            _visible=self._visible + clauses, is_public=self.is_public or public, unfollowed=[], unread=[]
        )

    def suggesting(self, limit_options: str) -> Reader:
        return self._view(limit_options=limit_options)

    def without_records(self) -> Reader:
        if not self.state.records:
            return self
        return self.restricted([(Occur.Must, self.any_key([schema.IS_PAGE, schema.IS_LOG]))])

    def unrestricted(self) -> Reader:
        """The whole wiki again, for bookkeeping that must not depend on who is asking."""
        return self._view(_visible=[], is_public=False) if self._visible else self

    def for_config(self, config: Config) -> Reader:
        """For another caller, whose working directory may differ."""
        return self.unrestricted()._view(config=config)

    def _view(self, **differences: object) -> Reader:
        view = object.__new__(Reader)
        view.__dict__ = self.__dict__ | differences
        return view

    @property
    def is_restricted(self) -> bool:
        return bool(self._visible)

    def term(self, token: str, weight: float = 1.0) -> Query:
        return Query.boost_query(Query.term_query(self._schema, schema.TEXT, token, "freq"), weight)

    def phrase(self, tokens: list[str]) -> Query:
        if len(tokens) == 1:
            return self.term(tokens[0])
        return Query.phrase_query(self._schema, schema.TEXT, list(tokens))

    def any_key(self, keys: Iterable[str]) -> Query:
        """Matches pages with one of these keys, and adds nothing to their score."""
        terms = [(Occur.Should, Query.term_query(self._schema, schema.KEYS, key, "basic")) for key in keys]
        return Query.const_score_query(Query.boolean_query(terms), 0.0)

    def top(self, query: Query, limit: int) -> list[tuple[float, tantivy.DocAddress]]:
        limit = max(1, min(limit, self._searcher.num_docs))  # 0 panics, and a huge limit aborts
        return guarded(self._searcher.search, self._within_view(query), limit, False).hits

    def count(self, query: Query) -> int:
        result: Any = guarded(self._searcher.search, self._within_view(query), 1, True)
        return int(result.count)

    def _within_view(self, query: Query) -> Query:
        return Query.boolean_query([(Occur.Must, query), *self._visible]) if self._visible else query

    def frequency(self, token: str, field: str = schema.TEXT) -> int:
        """How many pages have the token. Deleted and hidden pages never make it known."""
        state, found = self.state, guarded(self._searcher.doc_freq, field, token)
        if found and (self._visible or (state.replaced and found < _EXACT_COUNT_BELOW)):
            found = self.count(Query.term_query(self._schema, field, token, "basic"))
        if found and state.size < state.documents:
            pages = self.without_records().count(Query.term_query(self._schema, field, token, "basic"))
            found = pages - (pages - found) * (state.size - state.pages) // state.records  # rounded up
        return min(found, state.size)

    def frequencies(self, mark: str, tokens: Iterable[str]) -> list[tuple[str, int]]:
        """A rough `frequency` of each marked token that is known. It counts deleted and hidden pages."""
        count = self._searcher.doc_freq
        return guarded(lambda: [(token, n) for token in tokens if (n := count(schema.TEXT, mark + token))])

    def has_in_language(self, token: str, language: str) -> bool:
        both = [(Occur.Must, self.term(token)), (Occur.Must, self.any_key([schema.LANGUAGE + language]))]
        return bool(self.frequency(token) and self.top(Query.boolean_query(both), 1))

    def key_values(self, kind: str) -> list[str]:
        """What follows `kind` in the keys of this view's pages, the commonest first."""
        pages = self._within_view(Query.all_query())
        found = guarded(self._searcher.terms_with_prefix, schema.KEYS, kind, pages)
        return [key[len(kind) :] for key, _ in sorted(found, key=lambda pair: (-pair[1], pair[0]))]

    def paths(self) -> list[str]:
        return list(map(schema.path_of, self.key_values("id:")))

    def unread_paths(self) -> list[str]:
        """A repo's prose that no search covers: generated, or in another format."""
        generated = [] if self._visible else self.key_values(schema.LEFT_OUT)
        return sorted([*self.unread, *map(schema.path_of, generated)])

    def log_paths(self) -> list[str]:
        return sorted(map(schema.path_of, self.key_values(schema.IN_LOG)))

    def has_key(self, key: str) -> bool:
        """A quick first check: it also counts deleted and hidden pages."""
        return guarded(self._searcher.doc_freq, schema.KEYS, key) > 0

    def terms_with_prefix(self, field: str, prefix: str) -> list[tuple[str, int]]:
        """Includes the terms of deleted and hidden pages: check the chosen one with `frequency`."""
        return guarded(self._searcher.terms_with_prefix, field, prefix)

    def versions(self) -> list[str]:
        """The "stamp path" of every page, which changes whenever the page does."""
        pages = self._within_view(self.any_key([schema.IS_PAGE]))
        return [term for term, _ in guarded(self._searcher.terms_with_prefix, schema.VERSION, "", pages)]

    def _stored(self, address: tantivy.DocAddress, field: str) -> Any:
        key = address.segment_ord, address.doc
        if (document := self._documents.get(key)) is None:
            if len(self._documents) >= _DOCUMENTS_KEPT:
                self._documents.clear()
            document = self._documents[key] = guarded(self._searcher.doc, address)
        return guarded(unpack, document.get_first(field) or b"")

    def page(self, address: tantivy.DocAddress) -> Page:
        page = Page(**self._stored(address, schema.PAGE))
        for number in page.commented_links if self.is_public else ():
            page.links[number] = "wiki", "", "", page.links[number][3]  # passages know links by number
        return page

    def tokens(self, address: tantivy.DocAddress) -> schema.PageTokens:
        key = address.segment_ord, address.doc
        found = self._tokens.get(key) or schema.PageTokens(**self._stored(address, schema.TOKENS))
        if len(self._tokens) < _PAGES_KEPT and len(found.body) < _LONGEST_KEPT:
            self._tokens[key] = found
        return found

    def passages(self, address: tantivy.DocAddress) -> schema.PagePassages:
        return schema.PagePassages(**self._stored(address, schema.PASSAGES))

    def newest(self, query: Query, limit: int) -> list[tantivy.DocAddress]:
        """The matching pages with the latest dates."""
        found = guarded(self._searcher.search, self._within_view(query), limit, False, schema.NEWEST).hits
        return [address for day, address in found if day]

    def addresses(self, keys: Iterable[str], limit: int | None = None) -> list[tantivy.DocAddress]:
        known = [key for key in keys if self.has_key(key)]
        if not known:
            return []
        query = self.any_key(known)
        found = [address for _, address in self.top(query, limit or self.count(query))]
        return sorted(found, key=lambda address: (address.segment_ord, address.doc))  # the store's order

    def address_of(self, path: str) -> tantivy.DocAddress | None:
        return next(iter(self.addresses(["id:" + schema.exact_term(path)], 1)), None)

    def page_at(self, path: str) -> Page | None:
        """The page with exactly this path."""
        address = self.address_of(path)
        return self.page(address) if address else None

    def pages(self, key: str = schema.IS_PAGE) -> list[Page]:
        """Every page, or those with a key, by path."""
        return sorted(map(self.page, self.addresses([key])), key=lambda page: page.path)

    def read(self, page: Page) -> tuple[bytes, os.stat_result]:
        """The page's file. A limited view gives only the version it judged: a later one may be private."""
        from kb.pages.files import read_page_file

        if page.log:  # on its own line, so that it is cited as any page is
            text = "\n" * (page.body_line - 1) + page.record
            return text.encode(), read_page_file(self.config.file(page.log), 0)[1]
        data, status = read_page_file(self.config.file(page.path))
        if self._visible:
            status = os.stat(self.config.file(page.path))  # after the read, so that no write slips between
            if not self.is_current(page, status):
                raise IndexBehind(f"{page.path} is being changed. Try again")
        return data, status

    def is_current(self, page: Page, status: os.stat_result) -> bool:
        """Whether the file with this status is the one that was indexed."""
        stamps = schema.page_stamp(self.config, page, status), schema.UNSETTLED
        return any(self.frequency(schema.version_term(page.path, s), schema.VERSION) for s in stamps)

    def decoded(self, page: Page, data: bytes) -> str:
        """With LF line ends. A public view leaves comments and keys out."""
        text = decode(data, page.encoding)
        if not self.is_public:
            return text
        from kb.base.credentials import redacted
        from kb.pages.body import public_text

        return redacted(text if page.log else public_text(self.config.dialect, page.path, text))

    def text(self, page: Page) -> str:
        """The page's text. Empty if it cannot be read, which the index has noted."""
        try:
            return self.decoded(page, self.read(page)[0])
        except IndexBehind:
            raise
        except (KbError, OSError):
            return ""

    def redirects(self) -> tuple[list[tuple[str, str]], list[str]]:
        """The redirects file's (old, new) pairs, and what is wrong with it."""
        if self._redirects is None:
            hits = guarded(self._searcher.search, self.any_key([schema.IS_REDIRECTS]), 1, False).hits
            self._redirects = self._stored(hits[0][1], schema.PAGE) if hits else ([], [])
        return self._redirects

    def redirects_from(self, name: str) -> list[tuple[str, str]]:
        """The pairs with this old name or, if there is none, with another spelling of it."""
        if not self.has_key(key := schema.retired_key(name)):
            return []
        pairs = self.redirects()[0]
        exact = [pair for pair in pairs if pair[0].startswith(name) and without_suffix(pair[0]) == name]
        return exact or [pair for pair in pairs if schema.retired_key(pair[0]) == key]
