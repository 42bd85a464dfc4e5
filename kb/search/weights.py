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
    page: float = 4.38
    words: float = 2.74  # how many of the query's are in it, above it or in the page's names
    section: float = 1.33  # those anywhere under its heading, by their rarity
    named: float = 7.6  # those in the page's names
    unnamed: float = 7.0  # the others, by BM25
    distinctive: float = 4.59  # all by BM25, each by how few of the page's passages have it
    own_heading: float = 1.66
    context: float = 0.54
    related: float = 6.23
    pairs: float = 0.7
    length: float = 0.63
    steps: float = 0.29  # it has code or numbered steps
    steps_asked: float = 1.02  # and the query starts with "how"
    aside: float = 3.88  # against front matter, and the definitions of links
    newest: float = 0.77
    # Packing.
    forward: float = 0.12  # of a passage's chance, for the next one
    backward: float = 0.06
    by_section: float = 0.5  # times that, across a heading
    by_step: float = 7.0  # or where a procedure goes on
    timeline: float = 2.0  # times the worth, for a passage of a page with many days
    worth_printing: float = 0.03  # the least chance, for a passage of the usual size
    # With meaning.
    by_words: float = 0.73  # the share that is left of a passage's weights above
    passage_meaning: float = 5.9
    section_meaning: float = 4.7  # of the closest passage under its heading


WEIGHTS = Weights()

# What each clue of confidence.py adds to the log of the odds of no answer: by words alone, and with meaning.
DOUBT = {
    "base": (4.07, 7.58),
    "query length": (-2.24, -2.14),
    "missing words": (3.69, 1.35),
    "missing names": (3.62, 2.88),
    "unknown words": (2.83, 1.68),
    "page's words": (-3.39, -1.93),
    "page's related words": (-0.83, 1.12),
    "related words": (-1.69, -2.92),
    "passage length": (0.58, 0.45),
    "few rivals": (-3.4, -2.97),
    "word meaning": (0.0, -3.51),
    "weakest word": (0.0, -2.69),
}
