"""A page's sentences as the index stores them."""

import re
from bisect import bisect_right

from kb.index.schema import AMOUNT, FIGURE, PageSentences, day_number, day_tokens
from kb.index.wording import searchable
from kb.pages.markdown import plain_text
from kb.pages.parse import ParsedPage
from kb.pages.sentences import MAX_SENTENCES, Sentence, find_sentences
from kb.text.encoding import well_formed
from kb.text.tokens import Tokenizer, token_code

_DIGIT = re.compile(r"\d")
_AMOUNT = re.compile(r"[$¢-¥₠-₿] ?\d|\d ?[%¢-¥₠-₿]")
_SENTENCES_TRIED = 40  # for each link


def stored_sentences(parsed: ParsedPage, tokenizer: Tokenizer) -> tuple[PageSentences, list[str]]:
    """With the tokens of the dates in them."""
    sentences, codes = find_sentences(parsed), []
    mentioned: dict[str, None] = {}
    if len(sentences) >= MAX_SENTENCES:
        parsed.page.problems.append(("limit", f"has over {MAX_SENTENCES:,} sentences: no later one is shown"))
    for sentence in sentences:
        text, own = sentence.text, tokenizer.codes(searchable(sentence.text))
        if sentence.dates or sentence.day:
            days = [day for _, _, readings in sentence.dates for day in readings]
            tokens = [token for day in filter(None, [*days, sentence.day]) for token in day_tokens(day)]
            own += "".join(map(token_code, tokens))
            mentioned.update(dict.fromkeys(tokens))
            for start, end, _ in reversed(sentence.dates):
                text = text[:start] + text[end:]
        codes.append(own + FIGURE + AMOUNT * bool(_AMOUNT.search(text)) if _DIGIT.search(text) else own)
    written = day_number(parsed.page.date)
    stored = PageSentences(
        texts=well_formed("\n".join(sentence.text for sentence in sentences)),
        codes="\n".join(codes),
        kinds="".join(each.kind if each.opens_block else each.kind.lower() for each in sentences),
        lines=[sentence.line for sentence in sentences],
        leads=[sentence.lead for sentence in sentences],
        days=[day_number(sentence.day) if sentence.day else written for sentence in sentences],
        links=_links(parsed, sentences),
    )
    return stored, list(mentioned)


def _links(parsed: ParsedPage, sentences: list[Sentence]) -> list[tuple[int, int]]:
    """A line may hold several sentences, so a link's is told by its label."""
    lines, found = [sentence.line for sentence in sentences], []
    for number, link in enumerate(parsed.links):
        end = bisect_right(lines, link.line)
        start = max(bisect_right(lines, link.line - 1) - 1, end - _SENTENCES_TRIED, 0)
        label = plain_text(link.label) or link.target.rpartition("/")[2]
        holding = (
            n for n in range(start, end) if sentences[n].last_line >= link.line and label in sentences[n].text
        )
        if link.target and (place := next(holding, None)) is not None:
            found.append((place, number))
    return found
