"""Stems and stop words. A word's script gives its language, and for the Latin one its page or query does."""

import tantivy

SCRIPTS = (
    ("greek", "\u0370", "\u03ff"),
    ("russian", "\u0400", "\u04ff"),
    ("arabic", "\u0600", "\u06ff"),
    ("tamil", "\u0b80", "\u0bff"),
)
COMPOUNDING = ("danish", "dutch", "finnish", "german", "hungarian", "norwegian", "swedish")
_ARABIC_ARTICLES = ("وال", "بال", "كال", "فال", "لل", "ال")

# English function words: they are indexed, but carry no weight in a query that has other words.
ENGLISH_STOP_WORDS = frozenset(
    """a about am an and any are as at be been being but by can cant could did didnt do does doesnt
    doing dont for from had has have he her here his how i if in into is isnt it its many me much my of
    on or our shall she should so some such than that the their them then there these they this those to
    us versus vs was we were what when where whether which who whom whose why will with would you
    your""".split()
)
_ANALYZERS: dict[tuple[str, str], "tantivy.TextAnalyzer | None"] = {}


def latin_language(setting: str) -> str:
    """For the words in Latin script, where `language` has this value and nothing else is known."""
    return "english" if setting == "auto" or setting in [name for name, _, _ in SCRIPTS] else setting


def language_of(word: str, latin: str) -> str:
    if word >= "\u0370" and latin != "none":
        for name, first, last in SCRIPTS:
            if first <= word[0] <= last:
                return name
    return latin


def _analysed(kind: str, language: str, word: str) -> list[str]:
    if (kind, language) not in _ANALYZERS:
        builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw())
        try:
            _ANALYZERS[kind, language] = builder.filter(getattr(tantivy.Filter, kind)(language)).build()
        except ValueError:  # Tantivy has none for this language
            _ANALYZERS[kind, language] = None
    analyzer = _ANALYZERS[kind, language]
    return analyzer.analyze(word) if analyzer else [word]


def stem_of(word: str, latin: str) -> str:
    if len(word) <= 2 or not word.isalpha():
        return word
    language = language_of(word, latin)
    while language == "arabic":  # the stemmer reads the letter after an article as a prefix only without it
        article = next((each for each in _ARABIC_ARTICLES if word.startswith(each)), "")
        if not article or len(word) - len(article) < 2:
            break
        word = word[len(article) :]
    return _analysed("stemmer", language, word)[0] or word


def is_stop_word(word: str, latin: str) -> bool:
    language = language_of(word, latin)
    return word in ENGLISH_STOP_WORDS if language == "english" else not _analysed("stopword", language, word)
