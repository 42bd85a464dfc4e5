"""Every fitted number of a search. They are chosen on tuning sets only, by evals/tune.py."""

from kb.records import Record


class Weights(Record):
    # The query's words.
    rarity_power: float = 0.82
    other_form: float = 0.4  # a compound's joined form, a title's initials, a word in a comment or a key
    # A page's words, by BM25F: what a word counts for in each field. In the text, each time counts for 1.
    title: float = 6.0
    label: float = 2.6  # an alias, a folder or a tag
    summary: float = 2.0
    heading: float = 1.3
    saturation: float = 3.7
    length_norm: float = 0.8
    title_length_norm: float = 0.55
    text_ceiling: float = 6.0  # no amount of repetition counts for more
    related_name: float = 0.8  # a word of like meaning, for one that the page lacks
    # Added to a page's score.
    best_passage: float = 0.03
    meaning: float = 1.1
    word_meaning: float = 0.9  # matching word by word, and not the query as a whole
    link: float = 0.9  # of the way to the score of the page that the query names
    link_words: float = 0.5  # the query's other words, around that link
    # A passage. Each adds to the log of the odds that it holds the answer.
    page: float = 6.0
    coverage: float = 2.7  # the query's words in it, above it or in the page's names
    named: float = 7.0  # those in the page's names
    unnamed: float = 6.7  # the others, by BM25
    distinctive: float = 4.7  # all by BM25, each by how few of the page's passages have it
    own_heading: float = 1.15
    context: float = 0.85
    related: float = 6.1
    pairs: float = 0.8
    length: float = 0.65
    steps: float = 0.9  # it has code or numbered steps
    aside: float = 3.9  # against front matter, and the definitions of links
    newest: float = 1.3
    # Packing.
    forward: float = 0.25  # of a passage's chance, for the next one
    backward: float = 0.12
    worth_printing: float = 0.05  # the least chance, for a passage of the usual size
    # With meaning.
    passage_meaning: float = 10.0
    words_beside_meaning: float = 0.75


WEIGHTS = Weights()

# What each sign adds to the log of the odds of no answer: by words alone, and with meaning.
DOUBT = {
    "base": (-1, -1),
}
