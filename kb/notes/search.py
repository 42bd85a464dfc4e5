"""The pending notes that match a query. On the lookup path, so their tokens are cached."""

from kb.base.cached import load_cached, save_cached
from kb.base.encoding import well_formed
from kb.base.tokens import chunk_words, token_code
from kb.index.reader import Reader
from kb.notes.filing import Filing, pending_files
from kb.notes.stored import read_note
from kb.results import Note
from kb.search.query import ParsedQuery
from kb.search.retrieve import Source

_MOST_NOTES = 5
_ENOUGH = 0.5  # of the query's weight

Tokens = dict[str, tuple[str, str, int]]  # by file: the codes of the text and of the page's names; its time


def matching_notes(query: ParsedQuery, sources: list[Source]) -> list[tuple[float, Note]]:
    """Each with its share of the query: the best first, then the newest."""
    notes = [note for source in sources for note in _in_one_wiki(query, source)]
    return sorted(notes, key=lambda pair: -pair[0])[:_MOST_NOTES]


def _in_one_wiki(query: ParsedQuery, source: Source) -> list[tuple[float, Note]]:
    reader = source.within
    weights, found = _weights(query, source.reader), []
    for file, (text, names, time) in _tokens(reader).items():
        named = sum([weight for code, weight in weights.items() if code in names])
        said = sum([weight for code, weight in weights.items() if code in text and code not in names])
        if (share := round(named + said, 6)) == 1 or (said and share >= _ENOUGH):
            found.append((share, time, file))
    filing = Filing(source.reader)
    notes: list[tuple[float, Note]] = []
    for share, _, file in sorted(found, reverse=True):
        try:
            note = read_note(file)
        except (OSError, ValueError):
            continue
        if not filing.is_shown(note.fields):
            continue
        path = filing.path_of(note.fields)
        if not reader.is_restricted or (path and reader.address_of(path)):  # within the search's filters
            notes.append((share, note.as_note(path)))
            notes[-1][1].wiki = source.label
        if len(notes) == _MOST_NOTES:
            break
    return notes


def _weights(query: ParsedQuery, reader: Reader) -> dict[str, float]:
    """Of the words as typed: one that no page has is not to be repaired here."""
    tokenizer = reader.tokenizer
    words = [word for chunk in well_formed(query.text).split() for word in chunk_words(chunk)[0]]
    stems = set(map(tokenizer.stem, [word for word in words if not tokenizer.is_stop_word(word)] or words))
    rarities = {token_code(stem): query.rarity(reader.frequency(stem) or 1) for stem in stems}
    return {code: rarity / sum(rarities.values()) for code, rarity in rarities.items()}


def _tokens(reader: Reader) -> Tokens:
    """A note's file name changes with its text and its page. Damage is left for `kb inbox` to report."""
    saved = load_cached(cache_file := f"{reader.folder}/notes")
    made_by = reader.state.signature, reader.tokenizer.language
    known: Tokens = saved[1] if saved and saved[0] == made_by else {}
    tokens: Tokens = {}
    for file in map("/".join, pending_files(reader.config)):
        try:
            tokens[file] = known.get(file) or _analysed(reader, file)
        except (OSError, ValueError):
            continue
    if tokens.keys() != known.keys():
        try:
            save_cached(cache_file, (made_by, tokens))
        except OSError:
            pass  # it only costs the next lookup the same work
    return tokens


def _analysed(reader: Reader, file: str) -> tuple[str, str, int]:
    fields = read_note(file).fields
    text, names = well_formed(fields["text"]), well_formed(" ".join(fields["names"] or [fields["page"]]))
    return reader.tokenizer.codes(text), reader.tokenizer.codes(names), fields["time_ns"]
