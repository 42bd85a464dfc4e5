"""The one tokenizer, for pages and queries alike.

Text is cut at white space into chunks, and each distinct chunk is analysed once. A compound
(`loadThemeFonts`, `OPS-417`, `sitemap.xml`) gives its parts and then its joined form.
"""

from __future__ import annotations

from zlib import crc32

from kb.base.languages import is_stop_word, language_of, stem_of
from kb.base.names import is_letter, unaccent
from kb.base.symbols import dotted_names, grouped_numbers, part_emoji

MAX_WORD = 64
_MAX_PARTS_JOINED = 6
_MAX_CHUNKS_KEPT = 450_000  # about 120 MB; a smaller cache analyses a large wiki's words twice
_JOINERS = "-_./:@"
_PUNCTUATION = "\"'`*()[]{}<>,;:!?.|~=-_"
_CLITICS = ("s", "re", "ll", "ve", "d", "m")
UNITS = frozenset(
    """kb mb gb tb pb kib mib gib tib kbps mbps gbps bit hz khz mhz ghz ns ms s sec min h hr hrs mm cm m km
    mi ft mg g kg lb lbs oz ml l v w kw kwh mw mah px pt dpi fps rpm mph db""".split()
)


def _is_han(char: str) -> bool:
    return (
        "\u3400" <= char <= "\u9fff" or "\uf900" <= char <= "\ufaff" or "\U00020000" <= char <= "\U000323af"
    )


def _is_hangul(char: str) -> bool:
    return "\uac00" <= char <= "\ud7a3"


def is_unspaced(char: str) -> bool:
    """Han, Hangul (whose particles attach), kana, Thai and Lao, Myanmar and Khmer."""
    return char >= "\u0e00" and (
        _is_han(char)
        or _is_hangul(char)
        or "\u3005" <= char <= "\u30ff"
        or char <= "\u0eff"
        or "\u1000" <= char <= "\u109f"
        or "\u1780" <= char <= "\u17ff"
    )


def chunk_words(chunk: str) -> tuple[list[str], list[str]]:
    """The lower-case words of a chunk in order, and the joined forms of its compounds."""
    bare = _bare(chunk)
    if bare.isascii() and bare.isalpha() and (bare.islower() or bare.istitle()):
        return [bare.lower()[:MAX_WORD]], []
    text, emoji = (chunk, []) if chunk.isascii() else part_emoji(chunk)
    text = unaccent(text)
    for written, groups in grouped_numbers(text, ",'") if "," in bare or "'" in text else ():
        text = text.replace(written, "".join(groups))
    words: list[str] = []
    joined: list[str] = []
    if "." in bare:
        joined += dotted_names(text)
        joined += ["".join(groups) for _, groups in grouped_numbers(text, ".") if len(groups) < 4]
    for compound in _compounds(text):
        if is_unspaced(compound[0][0]):
            words += _character_grams(compound[0])
            continue
        parts: list[str] = []
        for run in compound:
            pieces = _split_run(run)
            parts += pieces
            if len(pieces) > 1 and len(compound) > 1:
                joined.append("".join(pieces)[:MAX_WORD])
        words += parts
        if 1 < len(parts) <= _MAX_PARTS_JOINED:
            joined.append("".join(parts)[:MAX_WORD])
    return words + emoji, joined


def _bare(chunk: str) -> str:
    """Without the punctuation around it, but for a dot just before it."""
    bare = chunk.strip(_PUNCTUATION)
    return "." + bare if "." + bare in chunk else bare


def _number_parts(chunk: str, words: list[str]) -> list[str]:
    """A page with 80,443 may mean two ports, and one with 1299.00 is found by 1299."""
    parts = [group for _, groups in grouped_numbers(chunk, ",'") for group in groups]
    return parts + [word[:-3] for word in words if word[-3:] == ".00" and word[:-3].isdigit()]


def _compounds(text: str) -> list[list[str]]:
    """Runs of letters and digits, grouped where only joiners stand between them."""
    compounds: list[list[str]] = []
    joinable = False
    position, end = 0, len(text)
    while position < end:
        char = text[position]
        if not is_letter(char):
            joinable = joinable and char in _JOINERS
            position += 1
            continue
        unspaced = is_unspaced(char)
        run, position = _read_run(text, position, unspaced)
        if joinable and not unspaced:
            compounds[-1].append(run)
        else:
            compounds.append([run])
        joinable = not unspaced
    return compounds


def _read_run(text: str, start: int, unspaced: bool) -> tuple[str, int]:
    position, end = start + 1, len(text)
    while position < end:
        char = text[position]
        if "a" <= char <= "z" and not unspaced:
            pass
        elif is_letter(char):
            if is_unspaced(char) != unspaced:
                break
        elif unspaced:
            break
        else:
            before, after = text[position - 1], text[position + 1 : position + 2]
            inside_version = char == "." and before.isdigit() and after.isdigit()
            inside_word = char == "'" and after.isalpha() and not is_unspaced(after)
            if not (inside_version or inside_word):
                break
        position += 1
    run = text[start:position]
    if "'" in run:
        head, _, tail = run.rpartition("'")
        elided = len(head) <= 5 and len(tail) > 2  # l'école, dell'arte
        run = tail if elided else (head if tail.lower() in _CLITICS else run).replace("'", "")
    if not unspaced and len(run) <= 3:  # C++, C#, F#, g++
        suffix = "++" if text.startswith("++", position) else "#" if text.startswith("#", position) else ""
        if suffix and not text[position + len(suffix) : position + len(suffix) + 1].isalpha():
            return run + suffix, position + len(suffix)
    return run, position


def _split_run(run: str) -> list[str]:
    """Cut at camelCase humps and around numbers, but leave hashes and versions whole."""
    lower = run.casefold()
    if run.isalpha() and (lower == run or run.istitle()):
        return [lower[:MAX_WORD]]
    if lower[0] == "v" and lower[1:2].isdigit() and "." in lower:
        return [lower[1:MAX_WORD]]
    if len(run) > MAX_WORD or (len(run) > 6 and not lower.strip("0123456789abcdef")):
        return [lower[:MAX_WORD]]
    if (unit := lower.lstrip("0123456789.")) != lower and unit in UNITS:
        return [lower[: -len(unit)], unit]
    pieces, start = [], 0
    for index in range(1, len(run)):
        before, char, after = run[index - 1], run[index], run[index + 1 : index + 3]
        hump = char.isupper() and (
            before.islower() or (before.isupper() and len(after) == 2 and after.isalpha() and after.islower())
        )
        number = (char.isdigit() and before.isalpha() and index - start > 2) or (
            before.isdigit() and len(after) == 2 and (char + after).isalpha()
        )
        if hump or number:
            pieces.append(run[start:index].casefold())
            start = index
    pieces.append(run[start:].casefold())
    return pieces if len(pieces) <= 12 else [lower]


def _character_grams(run: str) -> list[str]:
    """Overlapping pairs. A Han character is often a word, as is the syllable before a Korean particle."""
    grams = []
    for index, char in enumerate(run):
        if len(run) == 1 or _is_han(char) or (index == 0 and len(run) <= 3 and _is_hangul(char)):
            grams.append(char)
        if index + 1 < len(run):
            grams.append(run[index : index + 2])
    return grams


def token_code(token: str) -> str:
    """One character that stands for the token, so that the ranker searches text at the speed of memchr.

    Two tokens share a character about once in a million: noise in a score, never a match.
    """
    return chr(0x10000 + (crc32(token.encode()) & 0xFFFFF))


class _Chunks(dict[str, tuple[str, str, str]]):
    """Each chunk's stems, codes and words. Hits never enter Python code, and the size is bounded."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer

    def __missing__(self, chunk: str) -> tuple[str, str, str]:
        bare = _bare(chunk)
        if bare != chunk and bare.isalnum():
            entry = self[bare]
        else:
            parts, joined = chunk_words(chunk)
            words = parts + joined + ([] if bare.isalpha() else _number_parts(chunk, parts))
            stems = list(map(self._tokenizer.stem, words))
            if (accented := self._tokenizer.accented_stem(chunk)) and accented not in stems:
                stems.append(accented)
            spaced = " ".join([*words, ""])
            stemmed = spaced if stems == words else " ".join([*stems, ""])
            entry = stemmed, "".join(map(token_code, stems)), spaced
        if len(chunk) < 200:
            if len(self) > _MAX_CHUNKS_KEPT:
                self.clear()
            self[chunk] = entry
        return entry


class Tokenizer:
    def __init__(self, language: str) -> None:
        """`language` is that of the words in Latin script."""
        self.language = language
        self._chunk = _Chunks(self).__getitem__

    def stem(self, word: str) -> str:
        return stem_of(word, self.language)

    def accented_stem(self, chunk: str) -> str | None:
        """A second stem for a word whose accents its language's stemmer may need to see."""
        word = self._accented(chunk)
        return unaccent(self.stem(word)).replace(" ", "") if word else None

    def _accented(self, chunk: str) -> str | None:
        if chunk.isascii() or len(chunk) > MAX_WORD:
            return None
        word = chunk.strip(_PUNCTUATION + "«»“”„¿¡").lower()
        if language_of(word, self.language) in ("english", "none") or is_unspaced(word[:1]):
            return None
        from unicodedata import normalize

        word = normalize("NFC", word)
        return word if word.isalpha() else None

    def analyse(self, text: str) -> tuple[str, str, str]:
        """The text's tokens three ways: stemmed and spaced, as `token_code`s, and unstemmed and spaced."""
        stems, codes, words = zip(("", "", ""), *map(self._chunk, text.split()), strict=True)
        return "".join(stems), "".join(codes), "".join(words)

    def stems(self, text: str) -> str:
        return self.analyse(text)[0].rstrip()

    def codes(self, text: str) -> str:
        return "".join([entry[1] for entry in map(self._chunk, text.split())])  # once for every passage

    def is_stop_word(self, word: str) -> bool:
        """The lists have their accents, so ask for a word as it was written too."""
        return is_stop_word(self._accented(word) or word, self.language)


_TOKENIZERS: dict[str, Tokenizer] = {}


def tokenizer_for(language: str) -> Tokenizer:
    if language not in _TOKENIZERS:
        _TOKENIZERS[language] = Tokenizer(language)
    return _TOKENIZERS[language]
