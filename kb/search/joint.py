"""Several wikis searched as one. Words are weighed over all of them, so that their scores compare."""

from tantivy import DocAddress, Query

from kb.index import schema
from kb.index.reader import Reader
from kb.index.state import State
from kb.light_typing import Iterable
from kb.search.query import ParsedQuery


class _JointWords(Reader):
    """All that a query asks of a wiki's words, answered for several. It has no pages to read."""

    def __init__(self, readers: list[Reader]) -> None:
        self._readers = readers = sorted(readers, key=lambda reader: -reader.state.size)
        self._schema = readers[0]._schema
        pages = sum([reader.state.size for reader in readers])
        length = sum([reader.state.size * reader.state.average_length for reader in readers])
        self.state = State(**vars(readers[0].state))
        self.state.records = 0  # counted among the pages
        self.state.pages, self.state.average_length = pages, length / pages if length else 1.0
        self.tokenizers = list(dict.fromkeys(each for reader in readers for each in reader.tokenizers))
        self.tokenizer = self.tokenizers[0]
        self.is_public = any(reader.is_public for reader in readers)

    def frequency(self, token: str, field: str = schema.TEXT) -> int:
        return sum([reader.frequency(token, field) for reader in self._readers])

    def frequencies(self, mark: str, tokens: Iterable[str]) -> list[tuple[str, int]]:
        tokens = list(tokens)
        return _summed(reader.frequencies(mark, tokens) for reader in self._readers)

    def terms_with_prefix(self, field: str, prefix: str) -> list[tuple[str, int]]:
        return sorted(_summed(reader.terms_with_prefix(field, prefix) for reader in self._readers))

    def top(self, query: Query, limit: int) -> list[tuple[float, DocAddress]]:
        return [hit for reader in self._readers for hit in reader.top(query, limit)]


def _summed(lists: Iterable[list[tuple[str, int]]]) -> list[tuple[str, int]]:
    sums: dict[str, int] = {}
    for counts in lists:
        for token, pages in counts:
            sums[token] = sums.get(token, 0) + pages
    return list(sums.items())


def joint_query(readers: list[Reader], text: str) -> ParsedQuery:
    """Links, names and notes stay within their own wiki."""
    return ParsedQuery(_JointWords(readers), text)
