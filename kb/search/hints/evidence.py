"""How likely it is that a prompt concerns a page: a logistic model, which `evals/tune-hints.py fit` fits."""

from math import log

from kb.base.english import is_common_word
from kb.base.phrases import clip
from kb.base.tokens import chunk_words, token_code
from kb.index import schema
from kb.index.reader import Reader
from kb.results import Page, is_project
from kb.search.hints.everyday import Rarity, plain_word, plain_words
from kb.search.page_scores import ScoredPage
from kb.search.query import MAX_QUERY_BYTES, ParsedQuery
from kb.search.ranking import Ranking
from kb.search.retrieve import Source

# What each clue adds to the log of the odds: where the prompt has none of the page's names, and where it has.
CLUES = {
    "base": (-4.23, -5.13),
    "lead": (1.35, 1.78),
    "place": (-1.66, -0.36),
    "rare words": (6.04, 2.56),
    "words together": (4.81, 3.25),
    "related words": (1.39, 0.53),
    "unknown words": (-6.50, -7.29),
    "prompt's rarity": (2.46, 1.78),
    "page length": (-4.25, -0.70),
    "wiki size": (-2.33, -2.35),
    "name's rarity": (0.00, 0.53),
    "name's length": (0.00, 4.08),
    "own name": (0.00, 0.44),
    "coined name": (0.00, 1.29),
    "capitalised": (0.00, 1.49),
    "bare name": (0.00, 1.08),
    "marked name": (0.00, 1.46),
    "sure name": (0.00, 1.47),
}
LEAST_ODDS = 0.4
_MOST_HINTS = 3
_WEIGHED, _MAY_BE_NAMED = 3, 10  # pages
_FIRST_WORDS, _LAST_WORDS, _WORDS_BETWEEN = 50, 30, 2000
_WORDS_BEFORE = 3  # a name, which show whether it is used as one
_NEAR = 12  # words
_LONGEST_WORD = 80
_RARE = 0.9
_SHORTEST_SURE_NAME = 4  # letters: a shorter one stands for too many things
_DETERMINERS = frozenset(("a", "an", "the", "its", "his", "her", "their", "each", "every"))
_UNKNOWN_RARITY = 0.5  # of a word in another language than English


class Prompt:
    def __init__(self, reader: Reader, text: str, rarity: Rarity) -> None:
        self._reader, self._rarity = reader, rarity
        chunks = self._gist(text.translate(dict.fromkeys(map(ord, '"“”'), " ")).split())
        query = ParsedQuery(reader, " ".join(chunks), repair=False)  # most words that it lacks are no slips
        self.ranking = Ranking(query, [Source(reader)], _MAY_BE_NAMED)
        self._tokenizer = tokenizer = query.tokenizer
        self._plain = plain_words(query.text)
        self._capitalised = {
            word
            for before, chunk in zip(chunks, chunks[1:], strict=False)  # noqa: RUF007
            if chunk != chunk.lower() and before[-1] not in ".?!:"
            for word in plain_words(chunk)
        }
        words = [word for chunk in chunks for word in chunk_words(chunk)[0]]
        stems = {tokenizer.stem(w): w for w in words if not (tokenizer.is_stop_word(w) or w.isdigit())}
        pages = reader.state.size
        # By code: how rare it is in programming, and in the wiki, where 0 means that no page has it.
        self._words = {
            token_code(stem): (
                self._rarity_of(plain_word(word)),
                log((pages + 1) / (count + 0.5)) / log(2 * pages + 2)
                if (count := reader.frequency(stem))
                else 0,
            )
            for stem, word in stems.items()
        }

    def _gist(self, chunks: list[str]) -> list[str]:
        """Of a long prompt: its start and its end, where the request is, and pages' rare names between."""
        between = chunks[_FIRST_WORDS:-_LAST_WORDS]
        places = {chunk.strip(".,:;!?()`'").lower(): n for n, chunk in enumerate(between[:_WORDS_BETWEEN])}
        names = [w for w in places if w.isalpha() and self._reader.has_key(schema.name_key("slug", w))]
        names = [name for name in names if self._rarity[plain_word(name)] >= _RARE][:_MAY_BE_NAMED]
        uses = [chunk for name in names for chunk in between[: places[name] + 1][-_WORDS_BEFORE - 1 :]]
        kept = chunks[:_FIRST_WORDS] + uses + chunks[_FIRST_WORDS + len(between) :]
        return clip(" ".join(chunk[:_LONGEST_WORD] for chunk in kept), MAX_QUERY_BYTES).split()

    def _rarity_of(self, word: str) -> float:
        return self._rarity[word] if self._is_english(word) else _UNKNOWN_RARITY

    def _is_english(self, word: str) -> bool:
        return word.isascii() and self._tokenizer.language == "english"

    def weighed(self) -> list[tuple[Page, dict[str, float]]]:
        """The best pages by words, and those a little further down that it names."""
        found = self.ranking.pages[:_MAY_BE_NAMED]
        weighed = []
        for place, scored in enumerate(found):
            has_name = any(map(self.ranking.query.codes.issuperset, scored.candidate.tokens.names))
            if place >= _WEIGHED and not has_name:
                continue
            page = scored.candidate.page
            names = self._names_in_prompt(page)
            if (place < _WEIGHED or names) and not (page.generated or page.copy):
                rival = max([other.score for other in found if other is not scored] + [0.3])
                clues = {"lead": log(max(scored.score, 0.01) / rival), "place": log(1 + place)}
                weighed.append((page, clues | self._of_words(scored) | self._of_names(page, names)))
        return weighed

    def _names_in_prompt(self, page: Page) -> list[list[str]]:
        names = [self._from_first_word(plain_words(name)) for name in (page.title, page.slug, *page.aliases)]
        spellings = [(words, ["".join(words)]) for words in names if not all(map(str.isdigit, words))]
        return [words for both in spellings for words in both if self._places(words)]

    def _from_first_word(self, words: list[str]) -> list[str]:
        """Without the stop words that lead it."""
        return next((words[n:] for n, word in enumerate(words) if not self._tokenizer.is_stop_word(word)), [])

    def _places(self, words: list[str]) -> list[int]:
        plain, count = self._plain, len(words)
        return [n for n, word in enumerate(plain) if word == words[0] and plain[n : n + count] == words]

    def _is_bare(self, words: list[str]) -> bool:
        """Used as a name is, and not as `a caddy` or `the shower caddy`."""
        return any(self._stop_word_before(place) not in _DETERMINERS for place in self._places(words))

    def _stop_word_before(self, place: int) -> str | None:
        near = reversed(self._plain[max(place - _WORDS_BEFORE, 0) : place])
        return next((w for w in near if w in _DETERMINERS or self._tokenizer.is_stop_word(w)), None)

    def _of_words(self, scored: ScoredPage) -> dict[str, float]:
        query, tokens, count = self.ranking.query, scored.candidate.tokens, len(self._words) or 1
        names, length = "".join(tokens.names), len(tokens.body) / query.average_length
        rare = 0.0
        for code, (rarity, in_wiki) in self._words.items():
            times = tokens.body.count(code) / (0.4 + 0.6 * length) + (code in tokens.headings)
            times += 3 * (code in names) + 1.5 * (code in tokens.summary)
            rare += rarity * in_wiki * times / (times + 1.5)
        stored, fits = scored.candidate.passages, scored.fits
        best = [n for _, n in sorted(zip(fits, range(len(fits)), strict=True))[-_WEIGHED:]]
        near = [
            names + stored.headings[n] + stored.codes[n][at : at + 2 * _NEAR]
            for n in best
            for at in range(0, len(stored.codes[n]), _NEAR)
        ]
        return {
            "base": 1.0,
            "rare words": rare**0.5,
            "words together": log(
                1 + max([sum([t.is_in(own) for t in query.words]) for own in near], default=0)
            ),
            "related words": scored.signals.get("related", 0.0),
            "unknown words": sum([not in_wiki for _, in_wiki in self._words.values()]) / count,
            "prompt's rarity": sum([rarity for rarity, _ in self._words.values()]) / count,
            # Long pages and large wikis bring words together by chance.
            "page length": log(20 + len(tokens.body)) / 5,
            "wiki size": log(min(max(self._reader.state.pages, 20), 2000)) / 5,
        }

    def _of_names(self, page: Page, names: list[list[str]]) -> dict[str, float]:
        if not names:
            return {}
        words = {word for name in names for word in name}
        own_names = ["".join(self._from_first_word(plain_words(name))) for name in (page.title, page.slug)]
        own = [name for name in names if "".join(name) in own_names]
        rare = [word for word in words if self._rarity_of(word) >= _RARE and word.isalpha()]
        coined = [word for word in rare if not is_common_word(self._tokenizer.stem(word))]
        marked = {*coined, *(rare if page.repos or is_project(page) else ())}
        sure = [n for n in own if any(len(w) >= _SHORTEST_SURE_NAME and w in marked for w in n)]
        return {
            "name's rarity": max(map(self._rarity_of, words)) ** 3,
            "name's length": log(max(map(len, names))),
            "own name": float(bool(own)),
            "coined name": float(bool(coined)),
            "capitalised": float(not self._capitalised.isdisjoint(words)),
            "bare name": float(any(map(self._is_bare, names))),
            "marked name": float(bool(sure)),
            "sure name": float(any(map(self._is_bare, sure))),
        }


def likeliest(
    weighed: list[tuple[Page, dict[str, float]]],
    weights: dict[str, tuple[float, float]] = CLUES,
    least_odds: float = LEAST_ODDS,
) -> list[Page]:
    """Those worth a hint. A name that can hardly mean anything else is enough by itself."""
    chosen = []
    for page, clues in weighed:
        odds = sum([weights[name]["own name" in clues] * value for name, value in clues.items()])
        if odds > least_odds or clues.get("sure name"):
            chosen.append((odds, page))
    return [page for _, page in sorted(chosen, key=lambda pair: -pair[0])[:_MOST_HINTS]]
