"""reStructuredText, read with its true lines and with nothing run."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kb import Wiki
from kb.pages.rst import read_rst

from support import commit_all, write_files

GUIDE = """\
.. _guide:

---------------
 The ``db`` way
---------------

|badge|

Use :class:`~db.Store` as `the manual <https://example.org/m>`_ says.

.. a quokka comment
   on two lines

Journal
=======

.. warning::

   Never do this on a network drive.

Set the pragma::

    PRAGMA journal_mode=WAL;

    Not a title
    -----------

See the `WAL notes`_.

Backups
~~~~~~~

1. Stop the writers.

   .. code-block:: bash

      db freeze

      db copy

2. Start them.

Limits
======

=====  ====
name   most
=====  ====
rows   900
=====  ====

.. _WAL notes: https://example.org/wal
"""


@pytest.fixture
def docs(tmp_path):
    def make(files):
        commit_all(write_files(tmp_path / "repo", files))
        return Wiki(cwd=tmp_path / "repo")

    return make


@pytest.mark.parametrize("saved", [GUIDE.encode(), GUIDE.replace("\n", "\r\n").encode("utf-8-sig")])
def test_titles_sections_and_summary(docs, saved):
    page = docs({"guide.rst": saved}).get("guide")
    assert (page.title, page.summary) == ("The db way", "Use db.Store as the manual says.")
    assert [(each.level, each.heading, each.line) for each in page.outline] == [
        (1, "The db way", 3),
        (2, "Journal", 14),
        (3, "Backups", 30),
        (2, "Limits", 43),
    ]


@pytest.mark.parametrize(
    ("query", "present"),
    [
        ("set the journal pragma", ["PRAGMA journal_mode=WAL;", "network drive", "https://example.org/wal"]),
        ("db freeze", ["1. Stop the writers.", "db copy", "2. Start them."]),
        ("most rows", ["name   most\n=====  ====\nrows   900"]),
    ],
)
def test_passages_are_whole_and_as_written(docs, query, present):
    passages, lines = docs({"guide.rst": GUIDE}).search(query).hits[0].passages, GUIDE.split("\n")
    assert all(each.text == "\n".join(lines[each.line - 1 : each.end_line]) for each in passages)
    assert all(any(text in each.text for each in passages) for text in present)


def test_comments_are_never_a_passage(docs):
    assert "quokka" not in str([hit.passages for hit in docs({"guide.rst": GUIDE}).search("quokka manual")])


def test_no_directive_reads_a_file(docs, tmp_path):
    secret = write_files(tmp_path, {"secret.txt": "zebrafish"}) / "secret.txt"
    text = f"""Title\n=====\n\n.. include:: {secret}\n\n.. raw:: html\n   :file: {secret}\n
.. |sub| raw:: html\n   :file: {secret}\n\n.. csv-table::\n   :file: {secret}\n\nA walrus |sub|.\n"""
    wiki = docs({"a.rst": text})
    assert wiki.search("zebrafish").hits == [] and wiki.search("walrus").hits


LINES = [
    "",
    "",
    "Text",
    "====",
    "  deeper",
    "- item",
    "1. step",
    "::",
    "so::",
    ">>> 1",
    "..",
    ".. note::",
    ".. x",
]
LINES += [
    "== ==",
    "+-+-+",
    "|a|b|",
    ":key: v",
    "\t.. code:: a",
    ".. _a: b",
    "__ x",
    "-v  flag",
    "\f",
    "| line",
]


@given(st.lists(st.sampled_from(LINES), max_size=30))
def test_blocks_never_overlap_or_leave_the_text(lines):
    blocks, unshown = read_rst(text := "\n".join(lines))
    edges = [edge for block in blocks for edge in (block.start, block.end)]
    assert edges == sorted(edges) and all(edge <= len(lines) for edge in edges)
    edges = [edge for span in unshown for edge in span]
    assert edges == sorted(edges) and all(edge <= len(text) for edge in edges)


def test_deep_nesting_is_still_searched(docs):
    text = "".join(f"{' ' * depth}level\n\n" for depth in range(600)) + "A walrus.\n"
    assert docs({"deep.rst": text}).search("walrus").hits[0].passage.text.endswith("A walrus.")


def test_a_myst_role_reads_as_its_label_too(docs):
    wiki = docs({"a.md": "# A\n\nSee {func}`~db.open` and {ref}`the flags <cli>`, in `{x}` or `y`.\n"})
    assert wiki.page("a").summary == "See db.open and the flags, in {x} or y."
