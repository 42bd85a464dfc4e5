"""What a query asks for. No character is syntax, except that a quoted phrase is preferred whole."""

from __future__ import annotations

from math import log

from kb.errors import KbError
from kb.records import Repair
from kb.text.encoding import well_formed
from kb.text.tokens import chunk_words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kb.index.reader import Reader
    from kb.lookup.weights import Weights

MAX_QUERY_BYTES = 4096
_MAX_TERMS = 48
_MAX_REPAIRS = 6


class Term:
    """One word of the query. A page may have it in any of its forms, each worth some share of it."""

    __slots__ = ("forms", "share", "weight", "word")

    def __init__(self, word: str, stem: str, rarity: float, share: float) -> None:
        self.word = word
        self.share = share  # under 1 for a repaired word or a compound's joined form
        self.weight = rarity * share
        self.forms = [(f" {stem} ", 1.0)]


class ParsedQuery:
    def __init__(self, reader: Reader, text: str, weights: Weights) -> None:
        self.terms: list[Term] = []
        self.pairs: list[tuple[str, float]] = []  # neighbouring words, as they would stand in a page
        self.repairs: list[Repair] = []
        self.unmatched: list[str] = []
        self.tokens: set[str] = set()  # all of them, stop words too
        self._reader = reader
        self._weights = weights
        self._by_stem: dict[str, Term] = {}
        text = well_formed(text)
        quoted = text.replace("“", '"').replace("”", '"').split('"')[1:-1:2]
        self.phrases = [tokens for phrase in quoted[:4] if (tokens := reader.tokenizer.stems(phrase))]
        self._read(text)

    def _read(self, text: str) -> None:
        tokenizer = self._reader.tokenizer
        chunks = [chunk_words(chunk) for chunk in text.split()]
        words = [word for parts, _ in chunks for word in parts]
        stop_words = {word for word in words if tokenizer.is_stop_word(word)}
        if stop_words.issuperset(words):
            stop_words = set()
        sequence: list[tuple[str, Term | None]] = []
        for word in words:
            sequence += [(tokenizer.stem(word), None)] if word in stop_words else self._add_word(word)
        self.tokens.update(stem for stem, _ in sequence)
        for _, compounds in chunks:
            for compound in compounds:
                self._add_term(compound, tokenizer.stem(compound), self._weights.compound)
        self._add_pairs(sequence)
        self.terms = sorted(self._by_stem.values(), key=lambda term: -term.weight)[:_MAX_TERMS]

    def _add_term(self, word: str, stem: str, share: float = 1.0) -> Term | None:
        if stem not in self._by_stem and (pages := self._reader.frequency(stem)):
            self._by_stem[stem] = Term(word, stem, self._rarity(pages), share)
            self.tokens.add(stem)
        return self._by_stem.get(stem)

    def _rarity(self, pages: int) -> float:
        return log(1 + (self._reader.state.pages - pages + 0.5) / (pages + 0.5))

    def _add_word(self, word: str) -> list[tuple[str, Term | None]]:
        stem_of = self._reader.tokenizer.stem
        if term := self._add_term(word, stem_of(word)):
            return [(stem_of(word), term)]
        choices: list[str] = []
        if word not in self.unmatched and len(self.repairs) + len(self.unmatched) < _MAX_REPAIRS:
            from kb.lookup.repair import repair_word

            kind, choices = repair_word(self._reader, word)
        if not choices:
            if word not in self.unmatched:
                self.unmatched.append(word)
            return [(stem_of(word), None)]
        meant = choices if kind == "split" else choices[:1]
        if (repair := Repair(word=word, to=" ".join(meant), kind=kind)) not in self.repairs:
            self.repairs.append(repair)
        added = [
            (stem_of(part), self._add_term(part, stem_of(part), self._weights.repaired)) for part in meant
        ]
        if kind != "split" and (term := added[0][1]):
            others = dict.fromkeys(map(stem_of, choices))
            term.forms += [(f" {stem} ", 0.5) for stem in list(others)[1:]]
        return added

    def _add_pairs(self, sequence: list[tuple[str, Term | None]]) -> None:
        known = [(index, term) for index, (_, term) in enumerate(sequence[: 2 * _MAX_TERMS]) if term]
        for (start, first), (end, second) in zip(known, known[1:], strict=False):  # noqa: RUF007
            between = " ".join(stem for stem, _ in sequence[start : end + 1])
            self.pairs.append((f" {between} ", min(first.weight, second.weight)))
            if end == start + 1 and (first.word + second.word).isalnum():
                # "front matter" also finds "frontmatter".
                joined = self._reader.tokenizer.stem(first.word + second.word)
                if joined not in self._by_stem and self._reader.frequency(joined):
                    self.tokens.add(joined)
                    for term in (first, second):
                        term.forms.append((f" {joined} ", self._weights.joined))


def check_query(text: str) -> None:
    if len(text) > MAX_QUERY_BYTES or len(text.encode("utf-8", "replace")) > MAX_QUERY_BYTES:
        raise KbError("the query is over 4 KiB. Give the few words that matter most")
