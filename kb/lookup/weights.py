"""Every number that ranking depends on. They are chosen on tuning sets only; see evals/tune.py."""

from kb.records import Record


class Weights(Record):
    # BM25F: what a word counts for in each field. In the text, each occurrence counts for 1.
    title: float = 5.0
    alias: float = 3.0
    folder: float = 2.8
    summary: float = 1.5
    tags: float = 1.8
    heading: float = 1.1
    extra: float = 0.55
    saturation: float = 3.4
    length_norm: float = 0.8
    title_length_norm: float = 0.45
    text_ceiling: float = 6.0  # no amount of repetition counts for more
    rarity_power: float = 0.82
    long_query: float = 0.3  # a long query describes a topic, so repetition saturates later
    # What a query word is worth when it is not the word as typed.
    repair: bool = True
    compound: float = 0.4
    joined: float = 0.36
    in_compound: float = 0.3
    comment: float = 0.2
    initials: float = 0.6
    # Stand-ins for a word that a page lacks: words of like meaning, and abbreviations.
    related_name: float = 0.6
    related_summary: float = 0.27
    related_text: float = 0.15
    abbreviation: float = 0.55
    # Signals added to BM25F.
    identifier: float = 0.5
    day: float = 0.6
    proximity: float = 0.11
    name_fit: float = 0.04
    summary_fit: float = 0.1
    listing: float = 0.3
    passage: float = 0.15  # how much of the query its best sentence has
    outdated: float = 0.45  # the share of its score that a superseded or archived page loses
    owner: float = 0.6  # of a log's score: with this much, the page that owns the subject comes before it
    # The same thing at several dates.
    same_thing: float = 0.7  # of the query's weight that the best dated sentence has
    dated_enough: float = 0.5  # and the least that it must have
    newest: float = 0.08  # for the page
    sentence_newest: float = 1.2
    now: float = 1.0  # how much more all that counts when the query says "latest"
    now_word: float = 0.3
    # Links, when the query names a page.
    link: float = 0.9  # of that page's score, at most
    link_bare: float = 0.25  # what one link is worth with none of the other words around it
    link_words: float = 0.6  # and what they add
    # Choosing sentences. Each adds to the log of the odds that one holds the answer.
    sentence_page: float = 5.0
    sentence_around: float = 8.0
    sentence_words: float = 2.4
    sentence_pairs: float = 2.2
    sentence_after: float = 3.0
    sentence_related: float = 10.0
    sentence_figure: float = 1.3
    sentence_amount: float = 1.0
    sentence_match: float = 0.3
    sentence_first: float = 0.7
    sentence_code: float = 1.0
    sentence_opening: float = 5.0
    sentence_heading: float = 5.0
    sentence_field: float = 3.0
    sentence_page_length: float = 0.45
    sentence_length: float = 0.5
    # And with meaning.
    sentence_meaning: float = 3.0
    sentence_meaning_missing: float = 7.0
    sentence_meaning_passage: float = 9.6
    sentence_meaning_words: float = 0.75  # how much all the above still counts
    sentence_meaning_page: float = 6.2
    # Meaning, for pages.
    meaning: float = 1.1
    meaning_floor: float = 0.2  # what nearly any text has; it would flatten the ratios of scores
    meaning_feedback: float = 0.6
    meaning_of_names: float = 0.3  # the share of the page's names and summary, against its best passage
    meaning_length_norm: float = 0.025
    word_meaning: float = 0.8  # matching word by word, against matching the query as a whole
    # Choosing the section.
    section_meaning: float = 0.5
    section_heading: float = 2.0
    section_length_norm: float = 0.28
    section_spread: float = 0.5
    section_title_word: float = 0.5
    section_related: float = 0.3
    section_opening: float = 0.7


WEIGHTS = Weights()
