"""Stage 1: what a query asks for. A quoted phrase is preferred whole, and `a OR b` or `a|b` needs either."""

from math import log

from kb.base.encoding import well_formed
from kb.base.english import related_stems
from kb.base.tokens import chunk_words, token_code
from kb.errors import KbError
from kb.index.reader import Reader
from kb.index.schema import DAY, FRONT, INITIALS, PageTokens, yearless_token
from kb.results import Repair
from kb.search.forms import identifier_parts, likeliest_tokenizer, other_forms, without_time_stamps
from kb.search.weights import WEIGHTS, Weights

MAX_QUERY_BYTES = 4096
NOW_WORDS = frozenset("current currently latest newest now recent today".split())
_MERE_WISH = 0.3  # of its weight: such a word mostly asks for the latest, and is not what is asked about
_MAX_TERMS = 48
_MAX_TERMS_WITH_RELATED = 12
_MAX_REPAIRS = 6
_MAX_DAYS = 4
_MAX_ASKED_ABOUT = 3  # words besides a page's name
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_SOUGHT_IN_TEXT = 4  # only the closest related words: each costs a scan of every candidate
_ABBREVIATION = 0.55  # how close a word's first letters come to it


class Term:
    """One word of the query. A page may have it in any of its forms: a token's code, and its share."""

    __slots__ = ("forms", "is_identifier", "rarity", "related", "share", "stem", "weight", "word")

    def __init__(self, word: str, stem: str, rarity: float, share: float, power: float) -> None:
        self.word = word
        self.stem = stem
        self.rarity = rarity
        self.share = share  # under 1 for a compound's joined form
        self.weight: float = rarity**power * (min(share, _MERE_WISH) if word in NOW_WORDS else share)
        self.is_identifier = False
        self.forms = [(token_code(stem), 1.0)]
        self.related: list[tuple[str, float]] = []  # words of like meaning, the closest first

    def is_in(self, codes: str) -> bool:
        for code, _ in self.forms:  # noqa: SIM110 - several times as fast as any()
            if code in codes:
                return True
        return False

    def closest_in(self, codes: str) -> float:
        """How close the closest related word there is."""
        for code, closeness in self.related:
            if code in codes:
                return closeness
        return 0.0


class ParsedQuery:
    def __init__(self, reader: Reader, text: str, weights: Weights = WEIGHTS, repair: bool = True) -> None:
        check_query(text)
        self.text, self.weights = text, weights
        self.terms: list[Term] = []
        self.days: list[Term] = []  # those of the terms that are dates
        self.is_only_a_day = False  # with one more word at most, as in "what happened on 3 May"
        self.pairs: list[str] = []  # the codes of terms that stand side by side
        self.sequence = ""  # the codes of all its words in their order, stop words too
        self.repairs: list[Repair] = []
        self.unmatched: list[str] = []  # words and days that no page has
        self.codes: set[str] = set()  # of all its tokens, stop words too
        self.stems: dict[str, str] = {}  # by code: those tokens, and the related words
        self.rarities: dict[str, float] = {}  # by stem: of a word's other forms
        # By code, for those that some page's names or summary have: a term's number, and how close it is.
        self.related_in_front: dict[str, list[tuple[int, float]]] = {}
        self.average_length = reader.state.average_length  # of the pages that it is asked of
        self._reader, self._pages, self._may_repair = reader, reader.state.size, repair
        self._by_stem: dict[str, Term] = {}
        text = without_time_stamps(well_formed(text))
        self.tokenizer = likeliest_tokenizer(reader, text)
        quoted = text.replace("“", '"').replace("”", '"').split('"')[1:-1:2]
        self.phrases = [forms for phrase in quoted[:4] if (forms := self._phrase_forms(phrase))]
        choices = " ".join(text.split()).replace(" OR ", "|").replace("\\|", "|").split("|")
        self._read(self._without_days(" ".join(choices)))
        self.words = [term for term in self.terms if term.share == 1] or self.terms
        self.total_weight = sum(term.weight for term in self.terms)
        self.choices = self._terms_of(choices) if len(choices) > 1 else [self.words]  # any one will do
        self.unknown_names = list(
            dict.fromkeys(filter(None, map(self._unknown_name, " ".join(choices).split())))
        )
        self.asks_for_latest = any(word.strip("?,.") in NOW_WORDS for word in text.lower().split())
        self.asks_how = text.lower().split()[:1] == ["how"]
        if len(self.terms) > 1:
            for number, term in enumerate(self.terms[:_MAX_TERMS_WITH_RELATED]):
                self._add_related(number, term)

    @property
    def missing(self) -> list[str]:
        """What no page has: identifiers as they were typed, then other words."""
        parts = {part for name in self.unknown_names for part in chunk_words(name)[0]}
        return self.unknown_names + [
            w for w in self.unmatched if w not in parts and w not in self.unknown_names
        ]

    def is_in(self, page: PageTokens) -> bool:
        codes = "".join([*page.names, page.folder, page.summary, page.tags, page.extra, page.days])
        return any(term.is_in(codes) or term.is_in(page.body) for term in self.terms)

    def share_of(self, codes: str) -> float:
        """How much of a heading or summary is words of the query."""
        return len(self.codes.intersection(codes)) / (len(codes) or 1)

    def share_in_name(self, names: list[str]) -> float:
        """The share of its weight in the longest of a page's names that it has whole."""
        whole = [name for name in names if name and self.codes.issuperset(name)]
        shares = [sum([term.weight for term in self.words if term.is_in(name)]) for name in whole]
        return max(shares, default=0.0) / (self.total_weight or 1)

    def beyond_name(self, names: list[str]) -> list[Term]:
        named = "".join([name for name in names if self.codes.issuperset(name)])
        return [term for term in self.words if not term.is_in(named)]

    def asks_about(self, names: list[str]) -> bool:
        """Whether it is one of a page's names and a few words more."""
        return bool(self.share_in_name(names)) and 0 < len(self.beyond_name(names)) <= _MAX_ASKED_ABOUT

    def _terms_of(self, choices: list[str]) -> list[list[Term]]:
        found = []
        for choice in choices:
            words = {word for chunk in choice.split() for word in chunk_words(chunk)[0]}
            words.update(*(repair.to.split() for repair in self.repairs if repair.word in words))
            found.append([term for term in self.words if term.word in words])
        return list(filter(None, found)) or [self.words]

    def _unknown_name(self, chunk: str) -> str | None:
        """An identifier such as `PreToolUse`, whose parts pages may well have apart."""
        name, parts = identifier_parts(chunk)
        stems = list(map(self.tokenizer.stem, parts))
        if not parts or self._has("".join(parts)) or any(name in day.word for day in self.days):
            return None
        return None if self._reader.top(self._reader.phrase(stems), 1) else name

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
            stop_words.update({"lately"}.intersection(words))  # its stem is that of "late"
        if not text.isupper():  # IT and US are names
            stop_words -= {chunk.lower() for chunk in text.split() if len(chunk) > 1 and chunk.isupper()}
        if stop_words.issuperset(words) and not self.days:
            stop_words = set()
        for chunk in text.split():
            if (capitals := chunk.strip("?,.()").removesuffix("s")).isupper():
                self._add_term(capitals.lower(), INITIALS + capitals.lower(), self.weights.other_form)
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
                share = 1.0 if exact else self.weights.other_form
                if term := self._add_term(compound, tokenizer.stem(compound), share):
                    term.is_identifier = exact
        previous = None
        for stem, term in sequence:
            self.sequence += self._use(stem)
            if previous and term:
                self._add_joined(previous, term)
                self.pairs.append(previous.forms[0][0] + term.forms[0][0])
            previous = term
        terms = sorted(self._by_stem.values(), key=lambda term: -term.weight)[:_MAX_TERMS]
        # A word that no page has still counts through related words, but never finds a page alone.
        for word in self.unmatched[:_MAX_REPAIRS] if terms else ():
            terms.append(Term(word, tokenizer.stem(word), self.rarity(1), 1.0, self.weights.rarity_power))
            self._use(terms[-1].stem)
        self.terms = terms

    def _has(self, word: str) -> bool:
        return bool(self._reader.frequency(self.tokenizer.stem(word)))

    def _add_term(self, word: str, stem: str, share: float = 1.0) -> Term | None:
        if stem not in self._by_stem and share and (pages := self._reader.frequency(stem)):
            self._by_stem[stem] = Term(word, stem, self.rarity(pages), share, self.weights.rarity_power)
            self._use(stem)
        return self._by_stem.get(stem)

    def _add_forms(self, word: str, written: str) -> Term | None:
        others = other_forms(self._reader, self.tokenizer, word, written, self.weights)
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
        is_acronym = written.strip("?,.:()").removesuffix("s").isupper() and not self.text.isupper()
        if self._may_repair and not is_acronym and len(self.repairs) + len(self.unmatched) < _MAX_REPAIRS:
            from kb.search.repair import repair_word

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
        if joined not in self._by_stem and self._reader.frequency(joined):
            for term in (first, second):
                term.forms.append((self._use(joined), self.weights.other_form))

    def _add_related(self, number: int, term: Term) -> None:
        if term.share < 1 or not term.word.isalpha():
            return
        own = self.tokenizer.stem(term.word)  # its pages may have it only in another form
        related = related_stems(own) if self.tokenizer.language == "english" else []
        closeness = {term.word[:size]: _ABBREVIATION for size in range(3, len(own))}
        closeness.update({stem: 2 * similarity - 0.5 for stem, similarity in related})
        in_text = [(stem, self._reader.frequency(stem)) for stem, _ in related[:_SOUGHT_IN_TEXT]]
        # Names and summaries hold a word about half as often as pages do.
        in_front = [(stem, 2 * pages) for stem, pages in self._reader.frequencies(FRONT, closeness)]
        for found in (in_text, in_front):
            for stem, pages in found:
                if pages and (code := token_code(stem)) not in self.codes:
                    self.stems[code] = stem
                    # One that is commoner than the word says less than the word would.
                    share = closeness[stem] * min(1, self.rarity(pages) / term.rarity)
                    if found is in_text:
                        term.related.append((code, share))
                    else:
                        self.related_in_front.setdefault(code, []).append((number, share))


def check_query(text: str) -> None:
    if len(text) > MAX_QUERY_BYTES or len(text.encode("utf-8", "replace")) > MAX_QUERY_BYTES:
        raise KbError("the query is over 4 KiB. Give the few words that matter most")
