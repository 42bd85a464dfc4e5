"""A wiki's sentences and table rows, as words that can be compared."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from math import log
from sys import intern

from kb.base.english import is_common_word
from kb.base.tokens import chunk_words
from kb.index.reader import Reader
from kb.index.wording import without_destinations
from kb.pages.outline import timelines
from kb.pages.parse import parse_page
from kb.pages.passages import cut_page
from kb.results import Page

NOT = "not"  # stands for every negation
SHORT = 6  # words: with fewer, as in "It listens on 80", a statement leaves its subject to its page
_NEGATIONS = """no never cannot cant dont doesnt didnt isnt arent wasnt werent wont hasnt havent shouldnt
    mustnt""".split()
_NUMBERS = "two three four five six seven eight nine ten eleven twelve".split()  # "one" is often a pronoun
_SPELLINGS = dict.fromkeys(_NEGATIONS, NOT) | {word: str(number) for number, word in enumerate(_NUMBERS, 2)}
_ADDRESS = re.compile(r"https?://\S+")
_VERSION = re.compile(r"\d+(?:\.\d+)+")
_UNIT = re.compile(r"^([\d.]+)[a-z]{1,2}$")  # or 220bn and 220B would differ
_CHUNK = re.compile(r"`[^`]*`|\[\[[^\[\]]*\]\]|\S+")
_MOST_WORDS = 80
_FEWEST_STATEMENTS = 1000  # or no word of a small wiki would be rare


@dataclass(slots=True, eq=False)
class Statement:
    page: Page
    line: int
    text: str  # as written
    words: tuple[str, ...]  # stems, without stop words
    title: tuple[str, ...]  # its page's
    heading: tuple[str, ...]
    when: str | None  # the day or version that it stands under


def is_figure(word: str) -> bool:
    return word[0].isdigit() or word[-1].isdigit()


class Statements:
    """Those of some pages, with what these pages tell of each word."""

    def __init__(self, reader: Reader, pages: list[Page]) -> None:
        self._reader = reader
        self._in_lower_case: set[str] = set()
        self._words_of_chunk = cache(self._analysed)
        self._by_path = {page.path: list(self._read(page)) for page in pages}
        self.all = [statement for statements in self._by_path.values() for statement in statements]
        self.counts = _counts(self.all)
        total = max(len(self.all), _FEWEST_STATEMENTS)
        self._weights = {word: log(1 + total / count) for word, count in self.counts.items()}
        self._counts_in_page = cache(lambda path: _counts(self._by_path[path]))
        self._is_everyday = cache(lambda word: word in self._in_lower_case and is_common_word(word))

    def weight(self, words: set[str]) -> float:
        """Rare words weigh more."""
        return sum(map(self._weights.__getitem__, words))

    def recur(self, statement: Statement, words: frozenset[str]) -> bool:
        """Whether the rest of its page has these words too."""
        return all(self._counts_in_page(statement.page.path)[word] > 1 for word in words)

    def words_of(self, text: str) -> tuple[str, ...]:
        chunks = _ADDRESS.sub("", without_destinations(text)[0]).split()
        return tuple([word for chunk in chunks for word in self._words_of_chunk(chunk)])

    def names_in(self, statement: Statement) -> set[str]:
        """Words in code or a wikilink, with a capital inside the sentence, or that are no everyday ones."""
        chunks = enumerate(_CHUNK.findall(statement.text))
        marked = (
            chunk for at, chunk in chunks if chunk.startswith(("`", "[[")) or (at and not chunk.islower())
        )
        names = {*self.words_of(" ".join(marked)), *(w for w in statement.words if not self._is_everyday(w))}
        return {word for word in names if not is_figure(word) and word != NOT}

    def _read(self, page: Page) -> Iterator[Statement]:
        parsed = parse_page(self._reader.config, page.path, self._reader.text(page))
        cut, past = cut_page(parsed, len(parsed.body)), timelines(page.outline)
        title, level, version = self.words_of(page.title), 0, None
        heading: tuple[str, ...] = ()
        for piece, days in zip(cut.pieces, cut.days, strict=True):
            if piece.kind == "heading":
                heading = self.words_of(piece.text)
                if not version or piece.indent <= level:
                    level, version = piece.indent, next(filter(_VERSION.fullmatch, heading), None)
            elif piece.kind in ("prose", "item", "row") and not any(piece.line in lines for lines in past):
                for line, text in piece.statements():
                    if 2 <= len(words := self.words_of(text)) <= _MOST_WORDS:
                        yield Statement(page, line, text, words, title, heading, days.under or version)

    def _analysed(self, chunk: str) -> tuple[str, ...]:
        tokenizer = self._reader.tokenizer
        words = (_SPELLINGS.get(word) or _UNIT.sub(r"\1", word) for word in chunk_words(chunk)[0])
        stems = tuple(intern(tokenizer.stem(w)) for w in words if w == NOT or not tokenizer.is_stop_word(w))
        if chunk.islower():
            self._in_lower_case.update(stems)
        return stems


def _counts(statements: list[Statement]) -> Counter[str]:
    return Counter(word for statement in statements for word in set(statement.words))
