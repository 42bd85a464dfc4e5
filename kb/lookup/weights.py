"""Every fitted number of a search. They are chosen on tuning sets only, by evals/tune.py."""

from kb.records import Record


class Weights(Record):
    # The query's words.
    rarity_power: float = 0.75
    other_form: float = 0.4  # a compound's joined form, a title's initials, a word in a comment or a key
    # A page's words, by BM25F: what a word counts for in each field. In the text, each time counts for 1.
    title: float = 5.0
    label: float = 2.6  # an alias, a folder or a tag
    summary: float = 1.5
    heading: float = 1.1
    saturation: float = 3.4
    length_norm: float = 0.8
    title_length_norm: float = 0.45
    text_ceiling: float = 6.0  # no amount of repetition counts for more
    related_name: float = 0.6  # a word of like meaning, for one that the page lacks
    related_text: float = 0.2
    # Added to a page's score.
    best_passage: float = 0.025
    link: float = 0.9  # of the way to the score of the page that the query names
    link_words: float = 0.6  # the query's other words, around that link
    # A passage. Each adds to the log of the odds that it holds the answer.
    page: float = 4.3
    coverage: float = 3.0  # the query's words in it, above it or in the page's names
    named: float = 7.0  # those in the page's names
    unnamed: float = 6.5  # the others, by BM25
    distinctive: float = 6.0  # all by BM25, each by how few of the page's passages have it
    own_heading: float = 1.1
    context: float = 1.0
    related: float = 6.0
    pairs: float = 0.7
    length: float = 0.45
    steps: float = 0.8  # it has code or numbered steps
    aside: float = 2.8  # against front matter, and the definitions of links
    newest: float = 1.2
    # Packing.
    forward: float = 0.25  # of a passage's chance, for the next one
    backward: float = 0.12
    worth_printing: float = 0.05  # the least chance, for a passage of the usual size
    # With meaning.
    meaning: float = 1.1
    word_meaning: float = 0.9  # matching word by word, and not the query as a whole
    passage_meaning: float = 10.0
    words_beside_meaning: float = 0.75


WEIGHTS = Weights()

# What each sign adds to the log of the odds of no answer: by words alone, and with meaning.
DOUBT = {
    "base": (-1, -1),
}
