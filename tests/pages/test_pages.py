"""What is read from a page, clean or as people really save it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kb import KbError, Wiki
from kb.base.config import find_wiki
from kb.pages.dates import parse_day
from kb.pages.globs import Globs
from kb.pages.parse import parse_page

from fuzz import check_page
from support import CORPORA, needs_corpora, write_files


@pytest.fixture
def parse(make_wiki):
    config = find_wiki(make_wiki({}))
    return lambda text, path="note.md": parse_page(config, path, text).page


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("---\nTitle: Upper key\n---\n# Other\n", "Upper key"),
        ("---\nname: By name\n---\n", "By name"),
        ("\n\n---\ntitle: After blank lines\n---\n", "After blank lines"),
        ("---\ntitle: Dots\n...\nText", "Dots"),
        ("---\ntitle: [WIP] plan\n---\n", "[WIP] plan"),
        ("---\ntitle:\tTabbed\n\tbad: x\n---\n", "Tabbed"),
        ("+++\ntitle = 1.10\n+++\n", "1.10"),
        ("<!-- note -->\n# The *H1* `x_y`\n", "The H1 x_y"),
        ("Setext\n======\n", "Setext"),
        ("Prose first.\n\n# Late\n", "note"),
        ("---\nJust a rule and prose.\n---\n", "note"),
    ],
)
def test_title(parse, text, title):
    assert parse(text).title == title


@pytest.mark.parametrize(
    ("text", "summary"),
    [
        ("---\ndescription: D\n---\n# T\n\n> The **quote**\n> goes on.\n", "The quote goes on."),
        ("---\ndescription: D\n---\n> [!NOTE]\n> A callout.\n", "D"),
        ("---\nsummary: S\ndescription: D\n---\nProse.\n", "S"),
        ("![logo](a.png)\n\n```\ncode\n```\n\nSee [[a/b|this]] and [that](x.md).\n", "See this and that."),
        ("import X from 'x'\n\n| a |\n|---|\n\nProse &amp; more.\n", "Prose & more."),
        ("[TOC]\n\n!!! note\n\na | b\n--|--\n1 | 2\n\n%% one\n\ntwo %%\n\nProse.\n", "Prose."),
        ("m[i][j] if a==b or c==d, over [[TCP/IP]].\n", "m[i][j] if a==b or c==d, over TCP/IP."),
        ("- only\n- a list\n", "only; a list"),
    ],
)
def test_summary(parse, text, summary):
    assert parse(text).summary == summary


@pytest.mark.parametrize(
    ("matter", "private"),
    [
        ("---\nPrivate: Yes\n---\n", True),
        ('---\nvisibility: "Private"\n---\n', True),
        ("---\nprivate: ture\n---\n", True),
        ("---\nprivate: true\nprivate: false\n---\n", True),
        ("---\ntitle: a: b\n  private: true\n---\n", True),
        ("--- # meta\nprivate: true\n---\n", True),
        ("\ufeff---\u00a0\nprivate: true\n---\n", True),
        ("<!-- generated -->\n---\nprivate: true\n---\n", True),
        ("---\nvisibility: private\nvisibility: public\n---\n", True),
        ('---\ntitle: "Foo\nprivate: true\nnote: 5"\n---\n', True),
        ("---\nprivate:\ntitle: T\n---\n", False),
        ("\ufeff+++\nprivate = true\n+++\n", True),
        ("+++\nprivate = true\n", True),
        (';;;\n"private": true\n', True),
        ("---\nprivate:true\n---\n", True),
        ("---\ntitle: T\n\nprivate: true\n\nText", True),
        ("+++\ntitle = \nprivate = true\n+++\n", True),
        ("---\nx: " + "y" * 300_000 + "\nprivate: true\n---\n", True),
        ("---\ntitle: a: b\nprivate: false\n---\n", False),
        ("---\nprivate: no\n---\nprivate: true\n", False),
        ("---\nnpm:\n  private: true\n---\n", False),
    ],
    ids=lambda value: str(value)[:40],
)
def test_private(parse, matter, private):
    assert parse(matter).private is private


@pytest.mark.parametrize(
    "written",
    ["2026-03-14", "2026/3/14", "20260314", "2026-03-14T23:30:00-08:00", "2026-03-14 9:05", "14.03.2026",
     "3/14/2026", "March 14th, 2026", "Sat, 14 Mar 2026 10:00:00 GMT",
     "14-Mar-2026", "2026年3月14日", "[[2026-03-14]]"],
)  # fmt: skip
def test_usual_dates(written):
    assert parse_day(written) == "2026-03-14"


@pytest.mark.parametrize("written", ["03/04/2026", "2026-02-30", "yesterday", "2026-03", "14/03/26"])
def test_doubtful_dates_are_null_and_reported(parse, written):
    page = parse(f"---\nlastmod: {written}\n---\n")
    assert page.updated is None
    assert [kind for kind, _ in page.problems] == ["date"]


def test_outline_counts_lines_of_the_file(parse):
    deep_list = "".join(f"{'  ' * depth}- item\n" for depth in range(14))
    page = parse(f"\n---\ntitle: T\n---\n\n\n## One\n\x0c\n{deep_list}\n## Two {{#id}}\n\n> # quoted\n")
    assert page.outline == [(2, "One", 7), (2, "Two", 24)]


@pytest.mark.parametrize(
    "aside", ["!!! note", '???+ tip "Title"', '=== "Tab"', "- !!! note", "[^1]: First.", "Term\n:   First."]
)
def test_what_an_aside_indents_is_no_code(parse, aside):
    indent = " " * (6 if aside[0] == "-" else 4)
    page = parse(f"{aside}\n\n\n{indent}[[a]]\n\n{indent}```\n{indent}[[b]]\n{indent}```\n\nNext\n----\n")
    assert [target for _, target, _, _ in page.links] == ["a"]
    assert [heading for _, heading, _ in page.outline] == ["Next"]


def test_an_aside_ends_at_the_margin(parse):
    assert parse("!!! note\n    Inside.\nOutside.\n").summary == "Outside."


def test_a_stray_backtick_does_not_show_the_comment_below_it(make_wiki):
    root = make_wiki({"a.md": "Press ` to open it.\n<!-- walrus `x` -->\n"})
    assert "walrus" not in Wiki(root, public=True).get("a").text


def test_a_line_of_code_spans_alone_mentions_each(parse):
    page = parse("---\nrepo: r\n---\n`a.py` `b.py`\n\n```\n`c.py`\n```\n")
    assert page.mentions == [("a.py", "a.py", 4), ("b.py", "b.py", 4)]


def test_a_page_too_long_for_its_lists_keeps_headings_and_fences(parse):
    page = parse("# T\n\nFirst.\n\n" + "- x\n" * 20_000 + "\n    [[a]]\n\n```\n# no [[b]]\n```\n## Last\n")
    assert (page.summary, page.outline) == ("First.", [(1, "T", 1), (2, "Last", 20_011)])
    assert [target for _, target, _, _ in page.links] == ["a"]


def test_lines_past_the_limit_are_searched_and_reported(make_wiki):
    wiki = Wiki(make_wiki({"a.md": "First." + "\n" * 300_001 + "Walrus."}))
    assert [hit.path for hit in wiki.search("walrus")] == ["a.md"]
    assert "over 300,000 lines" in wiki.doctor("pages").checks[0].problems[0]


def test_url_shaped_aliases_are_retired_names(parse):
    page = parse("---\naliases: [/old/place/, TCP/IP]\nurl: /docs/x/\n---\n")
    assert (page.aliases, page.retired, page.urls) == (["TCP/IP"], ["/old/place/", "/docs/x/"], [])


@settings(max_examples=25)  # each builds an index
@given(st.binary(max_size=300) | st.text("-+#>[]()`*:=\n \"'aprivate{}&!|\\", max_size=300).map(str.encode))
def test_no_bytes_crash_the_index(make_wiki, data):
    root = make_wiki({"odd.md": data, "fenced.md": b"---\n" + data + b"\n---\n", "good.md": "Walrus facts."})
    wiki = Wiki(root)
    assert "good.md" in [hit.path for hit in wiki.search("walrus")]
    assert (wiki.get("odd.md").path, wiki.get("fenced.md").path) == ("odd.md", "fenced.md")


LINES = (
    "||Prose [[a]].|# One|## Two ##| ## In|#|#tag|```|~~~|  ```|````|- item [[b]]|  - inner|    four [[c]]|"
    "\tTab|> quote|> # q|===|---|<div>|<!--|-->|1.     five|![](i)|!!! note|[^1]: n|: def|%%|^id|[r]: x"
).split("|")


@settings(max_examples=400)
@given(st.lists(st.sampled_from(LINES), max_size=14).map("\n".join))
def test_each_word_of_a_page_is_in_one_piece(text):
    check_page(text)


@needs_corpora
@pytest.mark.parametrize("corpus", ["garden", "hugo"])
def test_each_word_of_real_pages_is_in_one_piece(corpus):
    files = list((CORPORA / corpus).rglob("*.md"))
    assert len(files) > 700
    for file in files:
        check_page(file.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        ("drafts", "a/drafts/x.md", "a/drafts2/x.md"),
        ("people/**", "People/a/b.md", "x/people/b.md"),
        ("people/*", "people/a/b.md", "peoples/a.md"),
        ("*.draft.md", "a/b.draft.md", "a/draft.md"),
        ("**/log-20[0-9]?.md", "log-2024.md", "log-1999.md"),
        ("/top.md", "top.md", "a/top.md"),
    ],
)
def test_globs(pattern, matching, other):
    assert Globs([pattern]).match(matching)
    assert not Globs([pattern]).match(other)


def test_which_files_are_pages(make_wiki):
    names = [
        "a.md",
        "b.MARKDOWN",
        "c.Mdx",
        ".d.md",
        "e.txt",
        ".git/f.md",
        "x/node_modules/g.md",
        "._a.md",
        "old/h.md",
    ]
    root = make_wiki({**dict.fromkeys(names, "Text."), "kb.toml": 'exclude = ["old"]'})
    assert [page.path for page in Wiki(root).pages()] == [".d.md", "a.md", "b.MARKDOWN", "c.Mdx"]


def test_symlinks_are_followed_and_a_page_counts_once(make_wiki, tmp_path):
    root = make_wiki({"z/real.md": "Text."})
    outside = write_files(tmp_path / "outside", {"far.md": "Text."})
    for link, target in {
        "a": "z",
        "b.md": "z/real.md",
        "out": outside,
        "out2": outside,
        "z/up": "../..",
    }.items():
        (root / link).symlink_to(target)
    wiki = Wiki(root)
    assert [page.path for page in wiki.pages()] == ["out/far.md", "z/real.md"]
    assert wiki.get("a/real.md").path == "z/real.md"


def test_settings_apply_as_soon_as_they_are_saved(make_wiki):
    root = make_wiki({"kb.toml": 'pages = "wiki"', "wiki/hr/pay.md": "Häuser.", "README.md": "Outside."})
    wiki = Wiki(root)
    assert [(page.path, page.private) for page in wiki.pages()] == [("hr/pay.md", False)]
    (root / "kb.toml").write_bytes('pages = "wiki"\r\nprivate = "hr"\r\nlanguage = "de"\r\n'.encode("utf-16"))
    assert wiki.search("haus")[0].private
    assert Wiki(root / "wiki").get("wiki/hr/pay.md").private


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("name = ", "line 1|end of document"),
        ("version = 2", "newer kb"),
        ('pages = "../elsewhere"', "inside the wiki"),
        ('pages = "missing"', "does not exist"),
        ("exclude = 3", "list"),
        ('language = "klingon"', "must be one of"),
        ('[card]\nprivate = ["hr"]', "hides nothing"),
    ],
)
def test_bad_settings_are_named(make_wiki, settings, cause):
    with pytest.raises(KbError, match=cause):
        Wiki(make_wiki({"kb.toml": settings}))
