"""What a write or an append does to the parts of a page around its text."""

import pytest

from kb import Refused, Wiki

from support import kb

SETTINGS = '%% kanban:settings\n```\n{"kanban-plugin":"board"}\n```\n%%\n'
TABLE = "| a | b |\n|---|---|\n| 1 | 2 |\n"
NOTE = "[^m]: Measured in May,\nby hand.\n\n    ```\n    flow --now\n    ```\n"
USES = "# P\n\nIt lifts forty litres a minute[^m], as [the maker][Pump Co] and [sheet] say, on any day.\n\n"


@pytest.fixture
def edited(make_wiki):
    def edit(page, action, text, section="S", **options):
        root = make_wiki({"p.md": page})
        getattr(Wiki(), action)("p", text, section=section, **options)
        return (root / "p.md").read_text()

    return edit


@pytest.mark.parametrize("rest", ["", "\n## Next\n\nMore.\n"])
@pytest.mark.parametrize(
    ("held", "text", "kept"),
    [
        (NOTE, "New.", "\n" + NOTE),
        ('[pump co]: https://p.example\n  "Title"\n[unused]: x.md\n[sheet]: s.md\n', "New.",
         '\n[pump co]: https://p.example\n  "Title"\n[sheet]: s.md\n'),
        ("[^own]: Only here.\n", "New.", ""),
        ("[^m]: See [y].\n\n[sheet]: s.md\n[y]: y.md\n", "New.",
         "\n[^m]: See [y].\n\n[sheet]: s.md\n[y]: y.md\n"),
        ("[^own]: Only here.\n", "New[^own].", "\n[^own]: Only here.\n"),
        ("[sheet]: s.md\n", "New.\n\n[sheet]: other.md", ""),
        ("```\n[sheet]: s.md\n```\n", "New.", ""),
    ],
)  # fmt: skip
def test_a_section_write_keeps_the_definitions_in_use(edited, held, text, kept, rest):
    page = edited(f"{USES}## S\n\nOld[^own].\n\n{held}{rest}", "write_page", text)
    assert page == f"{USES}## S\n\n{text}\n{kept}{rest}"


@pytest.mark.parametrize("sent", ["", "\n" + SETTINGS])
def test_and_a_plug_ins_settings(edited, sent):
    page = edited(f"{USES}## S\n\n- [ ] old\n\n{SETTINGS}", "write_page", f"- [ ] new\n{sent}")
    assert page == f"{USES}## S\n\n- [ ] new\n\n{SETTINGS}"


PAGE = (
    "# P\n\n## Before\n\nOne.\n\n## S\n\nOld.\n\n### Sub\n\nDeep.\n\n## After\n\nTwo.\n\n### Sub\n\nMore.\n"
)


@pytest.mark.parametrize(
    ("action", "text"),
    [
        ("write_page", "New.\n\n## After\n\nChanged."),
        ("write_page", "New.\n\nAfter\n-----\n\nChanged."),
        ("write_page", "# P\n\n## S\n\nNew."),
        ("write_page", "## Before\n\nOne.\n\n## S\n\nNew."),
        ("write_page", "A remark.\n\n## S\n\nNew."),
        ("append", "### Sub\n\nAgain."),
        ("append", "More.\n\n## after"),
    ],
)
def test_no_heading_is_doubled(edited, action, text):
    with pytest.raises(Refused, match="already has the heading"):
        edited(PAGE, action, text)
    assert text in edited(PAGE, action, text, force=True)


def test_what_only_repeats_the_page_is_not_written_again(edited):
    assert edited(PAGE, "write_page", PAGE[PAGE.index("## S") :].replace("Old", "New")) == PAGE.replace(
        "Old", "New"
    )
    assert edited(PAGE, "append", "## S\n\nMore.") == PAGE.replace("Old.", "Old.\n\nMore.")
    assert edited("# P\n", "append", "## Timeline\n- one", "Timeline") == "# P\n\n## Timeline\n\n- one\n"
    assert edited(PAGE, "append", "### Sub", "Before").count("### Sub") == 3


@pytest.mark.parametrize("section", ["S", None])
@pytest.mark.parametrize(
    "trailer",
    ["\n^id\n", "^id\n", "{: .wide}\n", "<!-- TBLFM: @>$2=sum(@I..@-1) -->\n", "\n\n" + SETTINGS, "\n---\n",
     "\n[^1]: A note.\n    - with a list\n[a]: b.md\n", "\n^id\n\n%% why %%\n"],
)  # fmt: skip
@pytest.mark.parametrize(
    ("block", "text"),
    [
        (TABLE, "| 3 | 4 |\n"),
        ("a | b\n--|--\n1 | 2\n", "3 | 4\n"),
        ("- one\n  wrapped\n", "- two\n"),
        (TABLE, "3 | 4\n| - | - |\n"),
        ("> [!note]\n> - one\n", "> - two\n"),
        ("- one <!-- a\nb -->\n", "- two\n"),
    ],
)
def test_an_append_joins_the_list_or_table(edited, block, text, trailer, section):
    top = f"# P\n\n## S\n\n{block}"
    assert edited(top + trailer, "append", text, section) == top + text + trailer


@pytest.mark.parametrize(
    ("page", "text", "after"),
    [
        (f"{TABLE}\n^id\n", "Prose.", f"{TABLE}\n^id\n\nProse.\n"),
        (TABLE, TABLE, f"{TABLE}\n{TABLE}"),
        (f"- one\n\n{SETTINGS}", "Prose.", f"- one\n\nProse.\n\n{SETTINGS}"),
        (f"\n{SETTINGS}", "- one", f"- one\n\n\n{SETTINGS}"),
        ("<!-- toc -->\n- made\n<!-- /toc -->\n", "- own", "<!-- toc -->\n- made\n<!-- /toc -->\n\n- own\n"),
        ("```\n- code\n```\n", "- one", "```\n- code\n```\n\n- one\n"),
    ],
)
def test_other_text_stands_apart(edited, page, text, after):
    assert edited(f"## S\n\n{page}", "append", text) == f"## S\n\n{after}"


@pytest.mark.parametrize(
    ("page", "after"),
    [
        (f"# P\n\n{SETTINGS}", f"# P\n\n## Timeline\n\n@\n{SETTINGS}"),
        ("## Timeline\n\n- one\n^id\n", "## Timeline\n\n- one\n@^id\n"),
    ],
)
def test_a_harvest_writes_above_them_too(make_wiki, page, after):
    root = make_wiki({"p.md": page})
    note = Wiki().note("p", "A fact", source="s")
    kb("harvest", "--apply", note.id)
    assert (root / "p.md").read_text() == after.replace("@", f"- {note.created[:10]}: A fact (source: s)\n")
