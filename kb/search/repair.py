"""Words that no page has: misspelt, unfinished or run together. The wiki is the dictionary."""

from kb.base.english import is_english_word
from kb.base.languages import COMPOUNDING
from kb.base.tokens import Tokenizer, is_unspaced
from kb.index.reader import Reader
from kb.index.schema import WORDS
from kb.results import RepairKind

_LATIN = "abcdefghijklmnopqrstuvwxyz"
_MAX_CHOICES = 3
_SHORT = 5  # letters


def repair_word(reader: Reader, tokenizer: Tokenizer, word: str) -> tuple[RepairKind, list[str]]:
    """The kind of repair and its words: alternatives, likeliest first, or for a split, both halves."""
    if len(word) < 3 or is_unspaced(word[0]):
        return "spelling", []
    if not word.isalpha():
        # A ticket or version one digit off is another one, so ids are only ever completed.
        if word.isdigit() and len(word) < 7:
            return "spelling", []
        prefix = word + "." if "." in word else word
        return "completion", _known(reader, dict.fromkeys(_starting_with(reader, prefix), 1.0))
    # A real word that the wiki lacks is no slip: "sideways" did not mean "sidebars", nor "war" "warning".
    if tokenizer.language == "english" and is_english_word(tokenizer.stem(word)):
        halves = _split(reader, tokenizer, word, 3)
        return "split", halves
    # Edits past the first letters are found among the words that share those; the rest are tried one by one.
    reach = 2 if len(word) < 7 and reader.state.pages < 20_000 else 3
    neighbours = _starting_with(reader, word[:reach])
    likelihood = {other: 0.6 for other in neighbours if other.startswith(word)}
    if len(word) > 3:
        near = [other for other in neighbours if abs(len(other) - len(word)) < 2]
        for other in (*near, *_early_edits(word, reach)):
            if other not in likelihood and (odds := _one_edit(word, other)):
                likelihood[other] = odds
    choices = _known(reader, likelihood)
    if halves := _split(reader, tokenizer, word, 4 if choices else 3):
        return "split", halves
    if not choices and (halves := _compound_parts(reader, word)):
        return "split", halves
    if not choices and len(word) > 7:
        choices = _known(reader, {other: 1.0 for other in neighbours if _within_two_edits(word, other)})
    return "completion" if choices and choices[0].startswith(word) else "spelling", choices


def _starting_with(reader: Reader, prefix: str) -> list[str]:
    return [word for word, _ in reader.terms_with_prefix(WORDS, prefix)]


def _known(reader: Reader, likelihood: dict[str, float]) -> list[str]:
    scored = [(-odds * reader.frequency(word, WORDS) ** 0.5, word) for word, odds in likelihood.items()]
    scored.sort()
    return [word for score, word in scored[:_MAX_CHOICES] if score < scored[0][0] / 3]


def _early_edits(word: str, reach: int) -> set[str]:
    """One edit within the first letters, which a listing by prefix cannot find."""
    letters = _LATIN if word.isascii() else {*word, *(chr(ord(word[0]) + step) for step in range(-32, 33))}
    edits: set[str] = set()
    for index in range(reach):
        head, tail = word[:index], word[index:]
        edits.update((head + tail[1:], head + tail[1:2] + tail[0] + tail[2:]))
        edits.update(head + letter + rest for letter in letters for rest in (tail, tail[1:]))
    return edits - {word}


def _one_edit(word: str, other: str) -> float:
    """How likely `word` is as a slip for `other`, if one edit turns one into the other; else 0."""
    index = 0
    while index < len(word) and word[index] == other[index : index + 1]:
        index += 1
    typed, meant = word[index:], other[index:]
    if typed[1:2] + typed[:1] + typed[2:] == meant:
        return 2.0
    if len(word) <= _SHORT:  # many names and acronyms are a letter away from a short word
        is_doubled = typed[1:] == meant and word[index - 1 : index] == typed[:1]
        return float(bool(index) and (typed == meant[1:] or is_doubled))
    odds = 1.0 if typed == meant[1:] else 0.6 if meant in (typed[1:], meant[:1] + typed[1:]) else 0.0
    return odds if index else odds / 3


def _within_two_edits(word: str, other: str, edits: int = 2) -> bool:
    if abs(len(word) - len(other)) > edits:
        return False
    while word and other and word[0] == other[0]:
        word, other = word[1:], other[1:]
    if not word or not other or not edits:
        return max(len(word), len(other)) <= edits
    rests = [(word[1:], other), (word, other[1:]), (word[1:], other[1:])]
    if word[1::-1] == other[:2]:
        rests.append((word[2:], other[2:]))
    return any(_within_two_edits(a, b, edits - 1) for a, b in rests)


def _split(reader: Reader, tokenizer: Tokenizer, word: str, shortest: int) -> list[str]:
    """Two words that some page has side by side."""
    for cut in range(shortest, len(word) - shortest + 1):
        stems = [tokenizer.stem(word[:cut]), tokenizer.stem(word[cut:])]
        if all(map(reader.frequency, stems)) and reader.top(reader.phrase(stems), 1):
            return [word[:cut], word[cut:]]
    return []


def _compound_parts(reader: Reader, word: str) -> list[str]:
    """Where a language joins words freely, a page may have the two apart. The last part is the longest."""
    for own in (each for each in reader.tokenizers if each.language in COMPOUNDING):
        for cut in range(4, len(word) - 3):
            for first in (word[:cut], word[:cut].removesuffix("s")):
                if all(reader.has_in_language(own.stem(part), own.language) for part in (first, word[cut:])):
                    return [first, word[cut:]]
    return []
