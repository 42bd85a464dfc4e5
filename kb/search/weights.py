"""Every fitted number of a search. They are chosen on tuning sets only, by evals/tune.py."""

from kb.results import Record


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
    summary_fit: float = 0.3  # the summary has the query's words, and few others
    best_passage: float = 0.38  # the most of the query that one passage has, or has related words for
    best_pairs: float = 0.16  # of that, for words side by side there
    best_length: float = 0.08  # against a long one
    best_newest: float = 0.08
    meaning: float = 1.3
    word_meaning: float = 1.3  # matching word by word, and not the query as a whole
    link: float = 0.9  # of the way to the score of the page that the query names
    link_words: float = 0.5  # the query's other words, around that link
    # A passage. Each adds to the log of the odds that it holds the answer.
    page: float = 5.0
    coverage: float = 2.2  # the query's words in it, above it or in the page's names
    named: float = 7.5  # those in the page's names
    unnamed: float = 7.1  # the others, by BM25
    distinctive: float = 5.9  # all by BM25, each by how few of the page's passages have it
    own_heading: float = 1.2
    context: float = 0.85
    related: float = 5.9
    pairs: float = 0.7
    length: float = 0.75
    steps: float = 1.0  # it has code or numbered steps
    aside: float = 3.9  # against front matter, and the definitions of links
    newest: float = 1.3
    # Packing.
    forward: float = 0.25  # of a passage's chance, for the next one
    backward: float = 0.12
    timeline: float = 2.0  # times the worth, for a passage of a page with many days
    worth_printing: float = 0.048  # the least chance, for a passage of the usual size
    # With meaning.
    passage_meaning: float = 9.0


WEIGHTS = Weights()

# What each clue of confidence.py adds to the log of the odds of no answer: by words alone, and with meaning.
DOUBT = {
    "base": (4.96, 7.57),
    "query length": (-2.61, -2.27),
    "missing words": (3.59, 1.52),
    "missing names": (3.88, 3.33),
    "unknown words": (3.44, 1.98),
    "page's words": (-3.64, -1.76),
    "page's related words": (-2.21, 0.86),
    "related words": (-2.38, -1.57),
    "passage length": (0.69, 0.62),
    "few rivals": (-3.93, -2.93),
    "word meaning": (0.0, -4.12),
    "weakest word": (0.0, -2.34),
}
