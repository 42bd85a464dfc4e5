"""The language of a page's words in Latin script, where kb.toml does not say."""

import re
from collections import Counter
from functools import cache, lru_cache
from typing import Any

from kb.base.english import is_english_word
from kb.base.languages import ENGLISH_STOP_WORDS, is_stop_word, latin_language, stem_of
from kb.base.settings import LANGUAGE_OF_CODE, LANGUAGES
from kb.pages.parse import ParsedPage

_WORD = re.compile(r"(?<![^\s(\"*>\[„“«¿¡'’])[A-Za-zÀ-ɏ][a-zß-ɏ]*(?=[.,;:!?)\"*\]“”»]*(?:\s|$)|['’])")
_WORDS_READ = 120
_FEWEST_WORDS = 3


def page_language(setting: str, parsed: ParsedPage) -> str:
    if setting != "auto":
        return latin_language(setting)
    words = _WORD.findall(f"{parsed.page.title} {parsed.prose[:1500].strip()} {parsed.page.summary}")[
        :_WORDS_READ
    ]
    if len(words) < _FEWEST_WORDS or _is_plainly_english([word.lower() for word in words]):
        return "english"
    found = _detector().detect(" ".join(words))
    language = LANGUAGE_OF_CODE.get(found.language) if found.is_reliable() else None
    return latin_language(language or "auto")


def _is_plainly_english(words: list[str]) -> bool:
    """Loading the detector would double the time of the lookup after an edit."""
    own = ENGLISH_STOP_WORDS.intersection(words)
    if sum(len(word) > 2 for word in own) >= 5:
        return True
    foreign = Counter(language for word in set(words) - own for language in _stop_word_in(word))
    if max(foreign.values(), default=0) > max(len(own), 1):
        return False
    longer = list(dict.fromkeys(word for word in words if len(word) > 3))[:30]
    return sum(map(_is_english, longer)) >= 0.7 * len(longer)


@lru_cache(maxsize=50_000)
def _stop_word_in(word: str) -> list[str]:
    return [language for language in LANGUAGES if is_stop_word(word, language)] if 1 < len(word) < 6 else []


@lru_cache(maxsize=50_000)
def _is_english(word: str) -> bool:
    return word in ENGLISH_STOP_WORDS or is_english_word(stem_of(word, "english"))


@cache
def _detector() -> Any:
    from eld import LanguageDetector

    return LanguageDetector()
