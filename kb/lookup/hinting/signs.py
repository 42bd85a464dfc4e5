"""How likely it is that a prompt concerns a page: a logistic model, which `evals/tune-hints.py fit` fits."""

from math import log

from kb.freshness.judge import is_project
from kb.index import schema
from kb.index.reader import Reader
from kb.lookup.answers.evidence import Coverage, Evidence
from kb.lookup.query import MAX_QUERY_BYTES
from kb.lookup.search import Candidate, Ranking
from kb.lookup.weights import Weights
from kb.records import Page
from kb.text.everyday import Rarity, plain_word, plain_words
from kb.text.related import is_english_word
from kb.text.tokens import chunk_words, token_code
from kb.text.wording import clip

# What each sign adds to the log of the odds: where the prompt has none of the page's names, and where it has.
SIGNS = {
    "base": (-4.28, -6.85),
    "lead": (2.25, 2.69),
    "place": (-1.27, -0.35),
    "rare words": (6.95, 1.88),
    "words together": (4.39, 3.77),
    "stand-ins": (1.33, 1.72),
    "unknown words": (-6.66, -7.70),
    "prompt's rarity": (2.42, 2.36),
    "page length": (-4.42, -0.39),
    "wiki size": (-2.37, -2.02),
    "name's rarity": (0.00, 0.70),
    "name's length": (0.00, 4.22),
    "own name": (0.00, 0.95),
    "coined name": (0.00, -0.19),
    "capitalised": (0.00, 2.04),
    "sure name": (0.00, 2.91),
}
LEAST_ODDS = 0.4
_MOST_HINTS = 3
_WEIGHTS = Weights(repair=False)  # most words that the wiki lacks are no slips here
_WEIGHED, _MAY_BE_NAMED = 3, 10  # pages
_FIRST_WORDS, _LAST_WORDS, _WORDS_BETWEEN = 50, 30, 2000
_LONGEST_WORD = 80
_RARE = 0.9
_SHORTEST_SURE_NAME = 4  # letters: a shorter one stands for too many things
_UNKNOWN_RARITY = 0.5  # of a word in another language than English


class Prompt:
    def __init__(self, reader: Reader, text: str, rarity: Rarity) -> None:
        self._reader, self._rarity = reader, rarity
        chunks = self._gist(text.translate(dict.fromkeys(map(ord, '"“”'), " ")).split())
        self._ranking = Ranking(reader, " ".join(chunks), _MAY_BE_NAMED, weights=_WEIGHTS)
        self._coverage = Coverage(self._ranking)
        self._tokenizer = tokenizer = self._ranking.query.tokenizer
        self._spaced = " ".join(["", *plain_words(self._ranking.text), ""])
        self._capitalised = {
            word
            for before, chunk in zip(chunks, chunks[1:], strict=False)  # noqa: RUF007
            if chunk != chunk.lower() and before[-1] not in ".?!:"
            for word in plain_words(chunk)
        }
        words = [word for chunk in chunks for word in chunk_words(chunk)[0]]
        stems = {tokenizer.stem(w): w for w in words if not (tokenizer.is_stop_word(w) or w.isdigit())}
        pages = reader.state.pages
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
        words = dict.fromkeys(chunk.strip(".,:;!?()`'").lower() for chunk in between[:_WORDS_BETWEEN])
        names = [
            word for word in words if word.isalpha() and self._reader.has_key(schema.name_key("slug", word))
        ]
        names = [name for name in names if self._rarity[plain_word(name)] >= _RARE][:_MAY_BE_NAMED]
        kept = chunks[:_FIRST_WORDS] + names + chunks[_FIRST_WORDS + len(between) :]
        return clip(" ".join(chunk[:_LONGEST_WORD] for chunk in kept), MAX_QUERY_BYTES).split()

    def _rarity_of(self, word: str) -> float:
        return self._rarity[word] if self._is_english(word) else _UNKNOWN_RARITY

    def _is_english(self, word: str) -> bool:
        return word.isascii() and self._tokenizer.language == "english"

    def weighed(self) -> list[tuple[Page, dict[str, float]]]:
        """The best pages by words, and those a little further down that it names."""
        found = self._ranking.candidates()[:_MAY_BE_NAMED]
        weighed = []
        for place, candidate in enumerate(found):
            has_name = any(map(self._ranking.query.codes.issuperset, candidate.tokens.names))
            if place >= _WEIGHED and not has_name:
                continue
            page = self._reader.page(candidate.address)
            names = self._names_in_prompt(page)
            if (place < _WEIGHED or names) and not (page.generated or page.copy):
                rival = max([other.score for other in found if other is not candidate] + [0.3])
                signs = {"lead": log(max(candidate.score, 0.01) / rival), "place": log(1 + place)}
                weighed.append((page, signs | self._of_words(candidate) | self._of_names(page, names)))
        return weighed

    def _names_in_prompt(self, page: Page) -> list[list[str]]:
        names = map(plain_words, [page.title, page.slug, *page.aliases])
        return [
            words
            for words in names
            if f" {' '.join(words)} " in self._spaced
            and not all(word.isdigit() or self._tokenizer.is_stop_word(word) for word in words)
        ]

    def _of_words(self, candidate: Candidate) -> dict[str, float]:
        tokens, count = candidate.tokens, len(self._words) or 1
        names, length = "".join(tokens.names), len(tokens.body) / self._ranking.query.average_length
        rare = 0.0
        for code, (rarity, in_wiki) in self._words.items():
            times = tokens.body.count(code) / (0.4 + 0.6 * length) + (code in tokens.headings)
            times += 3 * (code in names) + 1.5 * (code in tokens.summary)
            rare += rarity * in_wiki * times / (times + 1.5)
        sentences = Evidence(self._coverage, candidate, True).around.values()
        return {
            "base": 1.0,
            "rare words": rare**0.5,
            "words together": log(1 + max([mask.bit_count() for mask in sentences], default=0)),
            "stand-ins": candidate.signals.get("related", 0.0),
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
        own = [name for name in names if name in map(plain_words, (page.title, page.slug))]
        rare = [word for word in words if self._rarity_of(word) >= _RARE and word.isalpha()]
        coined = [word for word in rare if not is_english_word(self._tokenizer.stem(word))]
        marked = {*coined, *(rare if page.repos or is_project(page) else ())}
        return {
            "name's rarity": max(map(self._rarity_of, words)) ** 3,
            "name's length": log(max(map(len, names))),
            "own name": float(bool(own)),
            "coined name": float(bool(coined)),
            "capitalised": float(not self._capitalised.isdisjoint(words)),
            "sure name": float(any(len(w) >= _SHORTEST_SURE_NAME and w in marked for n in own for w in n)),
        }


def likeliest(
    weighed: list[tuple[Page, dict[str, float]]],
    weights: dict[str, tuple[float, float]] = SIGNS,
    least_odds: float = LEAST_ODDS,
) -> list[Page]:
    """Those worth a hint. A name that can hardly mean anything else is enough by itself."""
    chosen = []
    for page, signs in weighed:
        odds = sum([weights[name]["own name" in signs] * value for name, value in signs.items()])
        if odds > least_odds or signs.get("sure name"):
            chosen.append((odds, page))
    return [page for _, page in sorted(chosen, key=lambda pair: -pair[0])[:_MOST_HINTS]]
