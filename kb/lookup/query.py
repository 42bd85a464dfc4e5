"""What a query asks for. No character is syntax, except that a quoted phrase is preferred whole."""

from math import log

from kb.errors import KbError
from kb.index.reader import Reader
from kb.index.schema import DAY, FRONT, INITIALS, yearless_token
from kb.lookup.forms import likeliest_tokenizer, other_forms
from kb.lookup.weights import Weights
from kb.records import Repair
from kb.text.encoding import well_formed
from kb.text.related import related_stems
from kb.text.tokens import chunk_words, token_code

MAX_QUERY_BYTES = 4096
NOW_WORDS = frozenset("current currently latest newest now recent today".split())
_MAX_TERMS = 48
_MAX_TERMS_WITH_STAND_INS = 12
_MAX_REPAIRS = 6
_MAX_DAYS = 4
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_SOUGHT_IN_TEXT = 4  # only the closest stand-ins: each costs a scan of every candidate


class Term:
    """One word of the query. A page may have it in any of its forms: a token's code, and its share."""

    __slots__ = ("forms", "is_identifier", "near_forms", "rarity", "share", "stem", "weight", "word")

    def __init__(self, word: str, stem: str, rarity: float, share: float, power: float) -> None:
        self.word = word
        self.stem = stem
        self.rarity = rarity
        self.share = share  # under 1 for a compound's joined form
        self.weight: float = rarity**power * share
        self.is_identifier = False
        self.forms = [(token_code(stem), 1.0)]
        self.near_forms: list[tuple[str, float]] = []  # the stand-ins that are sought in the text


class ParsedQuery:
    def __init__(self, reader: Reader, text: str, weights: Weights) -> None:
        self.terms: list[Term] = []
        self.stand_ins: dict[str, list[tuple[int, float]]] = {}  # by code: a term's number, and how close
        self.days: list[Term] = []  # those of the terms that are dates
        self.is_only_a_day = False  # with one more word at most, as in "what happened on 3 May"
        self.pairs: list[str] = []  # the codes of terms that stand side by side
        self.repairs: list[Repair] = []
        self.unmatched: list[str] = []
        self.codes: set[str] = set()  # of all its tokens, stop words too
        self.stems: dict[str, str] = {}  # by code: those tokens, and the stand-ins
        self.rarities: dict[str, float] = {}  # by stem: of a word's other forms
        self.average_length = reader.state.average_length  # of the pages that it is asked of
        self._reader = reader
        self._pages = reader.state.size
        self._weights = weights
        self._by_stem: dict[str, Term] = {}
        text = well_formed(text)
        self.tokenizer = likeliest_tokenizer(reader, text)
        quoted = text.replace("“", '"').replace("”", '"').split('"')[1:-1:2]
        self.phrases = [forms for phrase in quoted[:4] if (forms := self._phrase_forms(phrase))]
        self._read(self._without_days(text))
        self.total_weight = sum(term.weight for term in self.terms)
        if len(self.terms) > 1:
            for number, term in enumerate(self.terms[:_MAX_TERMS_WITH_STAND_INS]):
                self._add_stand_ins(number, term)

    def rarity(self, pages: int) -> float:
        return log((self._pages + 1) / (min(pages, self._pages) + 0.5))

    def _phrase_forms(self, phrase: str) -> dict[str, list[str]]:
        """Its tokens, by their codes, as they may stand in a page: a hyphen there adds a joined form."""
        tokenizer = self.tokenizer
        words = [word for chunk in phrase.split() for word in chunk_words(chunk)[0]]
        plain = list(map(tokenizer.stem, words))
        forms = [tokenizer.stems(phrase).split(), plain]
        for end in range(2, min(len(words), 20)):
            if self._reader.frequency(joined := tokenizer.stem(words[end - 2] + words[end - 1])):
                forms.append([*plain[:end], joined, *plain[end:]])
        return {"".join(map(token_code, stems)): stems for stems in forms if stems}

    def _use(self, stem: str) -> str:
        code = token_code(stem)
        self.codes.add(code)
        self.stems[code] = stem
        return code

    def _without_days(self, text: str) -> str:
        """A date that some page has becomes one term, however it is spelled."""
        chunks = text.lower().split()
        digits = [sum(map(str.isdigit, chunk)) for chunk in chunks]
        if not any(digits) or not (max(digits) > 5 or any(m in chunk for chunk in chunks for m in _MONTHS)):
            return text  # without the import, which would add half to the lookup
        from kb.pages.dates import find_days

        rest = text
        for start, end, days in find_days(text)[_MAX_DAYS - 1 :: -1]:
            if text[start - 1 : start] in ("-", "_", "/"):  # part of a name
                continue
            known = list(filter(self._reader.frequency, [DAY + day for day in days]))
            known = known or list(filter(self._reader.frequency, map(yearless_token, days)))
            if known and (term := self._add_term(text[start:end], known[0])):
                term.forms = [(self._use(token), 1.0) for token in known]
                self.days.append(term)
                text = f"{text[:start]} {text[end:]}"
            elif days[0][0] != "-":  # its parts still find the days around it
                self.unmatched.append(text[start:end])
            else:
                continue
            rest = f"{rest[:start]} {rest[end:]}"
        if self.days or self.unmatched:
            words = [word for chunk in rest.split() for word in chunk_words(chunk)[0]]
            self.is_only_a_day = len(words) - sum(map(self.tokenizer.is_stop_word, words)) <= 1
        return text

    def _read(self, text: str) -> None:
        tokenizer = self.tokenizer
        chunks = [chunk_words(chunk) for chunk in text.split()]
        words = [word for parts, _ in chunks for word in parts]
        stop_words = {word for word in words if tokenizer.is_stop_word(word)}
        for chunk, (parts, _) in zip(text.split(), chunks, strict=True):
            stop_words.update(parts if not chunk.isascii() and tokenizer.is_stop_word(chunk) else ())
        if len(words) > 1:  # unless a page has it, "latest" is only a wish
            stop_words.update(word for word in NOW_WORDS.intersection(words) if not self._has(word))
        if not text.isupper():  # IT and US are names
            stop_words -= {chunk.lower() for chunk in text.split() if len(chunk) > 1 and chunk.isupper()}
        if stop_words.issuperset(words) and not self.days:
            stop_words = set()
        for chunk in text.split():
            if (capitals := chunk.strip("?,.()").removesuffix("s")).isupper():
                self._add_term(capitals.lower(), INITIALS + capitals.lower(), self._weights.initials)
        sequence: list[tuple[str, Term | None]] = []
        for chunk, (parts, _) in zip(text.split(), chunks, strict=True):
            for word in parts:
                written = chunk if len(parts) == 1 else word
                sequence += (
                    [(tokenizer.stem(word), None)] if word in stop_words else self._add_word(word, written)
                )
        for _, compounds in chunks:
            for compound in compounds:
                # OPS-417, or a compound that is the whole query, means itself and not its parts.
                exact = len(chunks) == 1 or not compound.isalpha()
                share = 1.0 if exact else self._weights.compound
                if term := self._add_term(compound, tokenizer.stem(compound), share):
                    term.is_identifier = exact
        previous = None
        for stem, term in sequence:
            self._use(stem)
            if previous and term:
                self._add_joined(previous, term)
                self.pairs.append(previous.forms[0][0] + term.forms[0][0])
            previous = term
        terms = sorted(self._by_stem.values(), key=lambda term: -term.weight)[:_MAX_TERMS]
        # A word that no page has still counts through its stand-ins, but never finds a page alone.
        for word in self.unmatched[:_MAX_REPAIRS] if terms else ():
            terms.append(Term(word, tokenizer.stem(word), self.rarity(1), 1.0, self._weights.rarity_power))
            self._use(terms[-1].stem)
        self.terms = terms

    def _has(self, word: str) -> bool:
        return bool(self._reader.frequency(self.tokenizer.stem(word)))

    def _add_term(self, word: str, stem: str, share: float = 1.0) -> Term | None:
        if stem not in self._by_stem and share and (pages := self._reader.frequency(stem)):
            self._by_stem[stem] = Term(word, stem, self.rarity(pages), share, self._weights.rarity_power)
            self._use(stem)
        return self._by_stem.get(stem)

    def _add_forms(self, word: str, written: str) -> Term | None:
        others = other_forms(self._reader, self.tokenizer, word, written, self._weights)
        term = self._add_term(word, self.tokenizer.stem(word))
        first = next(iter(others), None)
        if not term and first and not first.startswith(word + "."):  # that one is reported as a repair
            term = self._add_term(word, first)
        if term and len(term.forms) == 1:
            term.forms += [(self._use(stem), share) for stem, share in others.items() if stem != term.stem]
            self.rarities.update({stem: self.rarity(self._reader.frequency(stem)) for stem in others})
        return term

    def _add_word(self, word: str, written: str) -> list[tuple[str, Term | None]]:
        stem_of, term = self.tokenizer.stem, self._add_forms(word, written)
        if term or INITIALS + word in self._by_stem or word in self.unmatched:
            return [(stem_of(word), term)]
        choices: list[str] = []
        if self._weights.repair and len(self.repairs) + len(self.unmatched) < _MAX_REPAIRS:
            from kb.lookup.repair import repair_word

            kind, choices = repair_word(self._reader, self.tokenizer, word)
        if not choices:
            self.unmatched.append(word)
            return [(stem_of(word), None)]
        meant = choices if kind == "split" else choices[:1]
        if (repair := Repair(word=word, to=" ".join(meant), kind=kind)) not in self.repairs:
            self.repairs.append(repair)
        added = [(stem_of(part), self._add_forms(part, part)) for part in meant]
        if kind != "split" and (term := added[0][1]):
            term.forms += [
                (self._use(stem), 0.5) for stem in dict.fromkeys(map(stem_of, choices)) if stem != term.stem
            ]
        return added

    def _add_joined(self, first: Term, second: Term) -> None:
        """So that "front matter" also finds "frontmatter"."""
        joined = self.tokenizer.stem(first.word + second.word)
        if joined not in self._by_stem and self._weights.joined and self._reader.frequency(joined):
            for term in (first, second):
                term.forms.append((self._use(joined), self._weights.joined))

    def _add_stand_ins(self, number: int, term: Term) -> None:
        if term.share < 1 or not term.word.isalpha():
            return
        own = self.tokenizer.stem(term.word)  # its pages may have it only in another form
        related = related_stems(own) if self.tokenizer.language == "english" else []
        closeness = {term.word[:size]: self._weights.abbreviation for size in range(3, len(own))}
        closeness.update({stem: 2 * similarity - 0.5 for stem, similarity in related})
        in_text = [(stem, self._reader.frequency(stem)) for stem, _ in related[:_SOUGHT_IN_TEXT]]
        # Names and summaries hold a word about half as often as pages do.
        in_front = [(stem, 2 * pages) for stem, pages in self._reader.frequencies(FRONT, closeness)]
        for found in (in_text, in_front):
            for stem, pages in found:
                if pages and (code := token_code(stem)) not in self.codes:
                    self.stems[code] = stem
                    # A stand-in that is commoner than the word says less than the word would.
                    share = closeness[stem] * min(1, self.rarity(pages) / term.rarity)
                    if found is in_text:
                        term.near_forms.append((code, share))
                    else:
                        self.stand_ins.setdefault(code, []).append((number, share))


def check_query(text: str) -> None:
    if len(text) > MAX_QUERY_BYTES or len(text.encode("utf-8", "replace")) > MAX_QUERY_BYTES:
        raise KbError("the query is over 4 KiB. Give the few words that matter most")
