"""What a query's words are: their language, and the other tokens under which pages may have them."""

from kb.base.languages import COMPOUNDING
from kb.base.tokens import Tokenizer, chunk_words
from kb.index.reader import Reader
from kb.index.schema import COMMENT, ENDS, FIELD_KEY, STARTS, TEXT, WORDS
from kb.search.weights import Weights

_NEAR = 0.5
_MOST_FORMS = 20
_WORDS_VOTING = 12
_OTHER_PART = 3  # letters of a compound, at least
_ANY_FIRST_PART = "banana"  # a stemmer cuts more from a word that ends a longer one


def likeliest_tokenizer(reader: Reader, text: str) -> Tokenizer:
    """Of the wiki's languages, the one that has most of the words. A tie goes to the one with most pages."""
    if len(reader.tokenizers) == 1:
        return reader.tokenizer
    words = [word for chunk in text.split()[:_WORDS_VOTING] for word in chunk_words(chunk)[0]][:_WORDS_VOTING]

    def known(own: Tokenizer) -> int:
        return sum([own.is_stop_word(w) or reader.has_in_language(own.stem(w), own.language) for w in words])

    return max(reader.tokenizers, key=known)


def without_time_stamps(text: str) -> str:
    """The moment in a pasted log line is no part of what is asked, nor is the day before it."""
    if text.count(":") < 2:
        return text
    kept: list[str] = []
    for chunk in text.split():
        shape = "".join(["0" if char.isdigit() else char for char in chunk])
        if "00:00:00" not in shape:
            kept.append(chunk)
        elif kept and not kept[-1].strip("[0123456789-/"):
            kept.pop()
    return " ".join(kept) or text


def identifier_parts(chunk: str) -> tuple[str, list[str]]:
    """The name and its words, if it is written as code is. `real-time` and `and/or` are only words."""
    name = chunk.strip("\"'`*()[]{}<>,;:!?.")
    parts, joined = chunk_words(name)
    is_plain = all(
        word.isalpha() and word[1:] in (word[1:].lower(), word[1:].upper()) for word in _pieces(name)
    )
    return name, parts if joined and (name[:2] == "--" or not is_plain) and len(parts) > 1 else []


def _pieces(name: str) -> list[str]:
    return [piece for piece in name.replace("/", "-").replace("'", "").split("-") if piece]


def other_forms(
    reader: Reader, own: Tokenizer, word: str, written: str, weights: Weights
) -> dict[str, float]:
    """Those that some page has, each with its worth, the best first."""
    stem, forms = own.stem(word), {}
    for other in reader.tokenizers:
        for form in (other.stem(word), other.accented_stem(written)) if other is not own else ():
            if form and form != stem and reader.has_in_language(form, other.language):
                forms[form] = 1.0
    near = dict.fromkeys([own.accented_stem(written) or stem, *_versions(reader, word)], _NEAR)
    for other in reader.tokenizers:
        if other.language in COMPOUNDING and word.isalpha() and (other is own or not reader.frequency(stem)):
            near = dict.fromkeys(_compounds(reader, other, word), weights.other_form) | near
    if not reader.is_public:
        near |= {COMMENT + other.stem(word): weights.other_form / 2 for other in reader.tokenizers}
    # A key that most pages have says nothing of any of them.
    if not reader.frequency(stem) or 2 * reader.frequency(FIELD_KEY + stem) <= reader.state.size:
        near[FIELD_KEY + stem] = 1.0
    for form, share in sorted(near.items(), key=lambda pair: -pair[1]):
        if form != stem and form not in forms and reader.frequency(form):
            forms[form] = share
    return forms


def _versions(reader: Reader, word: str) -> list[str]:
    """3.12 also finds 3.12.1, and 20 finds v20."""
    number = word.removeprefix("v")
    if not number.replace(".", "").isdigit():
        return []
    if "." not in word:
        return [number, "v" + number]
    return [later for later, _ in reader.terms_with_prefix(TEXT, word + ".")[:_MOST_FORMS]]


def _compounds(reader: Reader, tokenizer: Tokenizer, word: str) -> list[str]:
    """The stems of longer words that end or start with it, as Hausratversicherung does with Versicherung."""
    stem = tokenizer.stem(word)
    found: list[tuple[int, str]] = []
    for last in {stem, tokenizer.stem(_ANY_FIRST_PART + word)[len(_ANY_FIRST_PART) :]}:
        if len(last) >= min(len(word), 4) >= 3:
            found += [
                (-pages, term[:0:-1])
                for term, pages in reader.terms_with_prefix(WORDS, ENDS + last[::-1])
                if len(term) > len(last) + _OTHER_PART
            ]
    if len(stem) >= 4:
        found += [
            (-pages, term[1:])
            for term, pages in reader.terms_with_prefix(WORDS, STARTS + stem)
            if len(term) > len(stem) + _OTHER_PART
        ]
    return [compound for _, compound in sorted(found)[:_MOST_FORMS]]
