"""The pages most likely to own a subject."""

import re
from collections import Counter
from math import log

from tantivy import Occur

from kb.base.names import own_name
from kb.index.reader import Reader
from kb.index.schema import IS_COPY, IS_DIGEST, IS_SOURCE
from kb.pages.dates import find_days
from kb.results import Page
from kb.search.doubt import with_meaning
from kb.search.query import ParsedQuery
from kb.search.ranking import Ranking
from kb.search.retrieve import Source
from kb.search.view import View

TEXT_READ = 64 * 1024
_OWNERS = 3
_CONSIDERED = (10, 200)  # in a wiki of daily pages, the first owner may lie far down
_QUERY_WORDS = 16
_LOG_NAME = re.compile(
    r"(?:(?:change|work|activity|ingest|session|daily|wiki) ?)?logs?|journals?|daily(?: notes)?|digests?"
    r"|(?:wiki )?lint(?: (?:reports?|results?|pass))?|reports"
)


def likely_owners(view: View, reader: Reader, name: str, text: str = "") -> list[str]:
    """A full search, for the name and the text's most telling words, among pages that can own a subject."""
    if not (
        query := _telling_words(reader, f"{name} {name} {text[:TEXT_READ]}") if text.strip() else name.strip()
    ):
        return []
    within = reader.without_records().restricted(
        [(Occur.MustNot, reader.any_key([IS_SOURCE, IS_COPY, IS_DIGEST]))]
    )
    for limit in _CONSIDERED:
        found = with_meaning(
            [view], Ranking(ParsedQuery(reader, query), [Source(reader, within)], limit), None
        ).pages
        pages = (each.candidate.page for each in found)
        owners = [page.path for page in pages if not (page.generated or _mentions_everything(page))][:_OWNERS]
        if len(owners) == _OWNERS or len(found) < limit:
            break
    return owners


def _telling_words(reader: Reader, text: str) -> str:
    """Frequent in it, and rare in the wiki."""
    words = re.findall(r"[^\W\d_][^\W_]{1,40}[+#]{0,2}", text)
    weights = {}
    for word, count in Counter(word.lower() for word in words).most_common(2000):
        tokens = reader.tokenizer.stems(word).split()
        if pages := max(map(reader.frequency, tokens), default=0):
            weights[word] = (1 + log(count)) * log(1 + reader.state.size / pages)
    chosen = set(sorted(weights, key=lambda word: -weights[word])[:_QUERY_WORDS])
    return " ".join(word for word in dict.fromkeys(map(str.lower, words)) if word in chosen)


def _mentions_everything(page: Page) -> bool:
    """A log, a daily page or a lint report mentions every subject, and owns none."""
    names = [own_name(page.path), page.title, page.type or "", *page.path.split("/")[:-1]]
    bare = [" ".join(re.findall(r"[^\W\d_]+", name.lower())) for name in names]
    dated = sum(bool(find_days(heading)) for _, heading, _ in page.outline[:100])
    is_by_day = dated >= 3 and dated >= 0.8 * (len(page.outline[:100]) - 1) and not page.type
    return any(map(_LOG_NAME.fullmatch, bare)) or bool(page.day and not bare[0]) or is_by_day
