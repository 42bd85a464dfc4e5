"""`kb list`, its filters in search, and `kb log --since`."""

import os
from datetime import date, timedelta

import pytest

from kb import KbError, PageNotFound, Wiki

from support import commit_all, kb, kb_json, paths, write_files

TOMORROW = date.today() + timedelta(days=1)
PAGES = {
    "ada.md": "---\ntype: person\naliases: [Countess]\n---\n# Ada\n",
    "p/one.md": '---\ntype: project\nStatus: Active\nowner: "[[Countess]]"\nsize: 9\ndue: 2020-03-01\n'
    "tags: [a, b]\nv: 1.10\n---\nWalrus.",
    "p/two.md": f"---\ntype: project\nstatus: done\nowner: [[ada]]\nsize: 1,200\ndue: {TOMORROW}\n"
    "v: 1.1\n---\nWalrus.",
    "p/three.md": '+++\ntype = "project"\nowner = ["Bo", "Cy"]\nsize = 10\nprivate = true\n+++\n'
    "Walrus, [[one]].",
}


@pytest.fixture
def root(make_wiki):
    return make_wiki(PAGES)


def listed(**options):
    return " ".join(page["path"].removeprefix("p/")[:-3] for page in Wiki().list_pages(**options).pages)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "ada one three two"),
        ({"type": "project", "public": True}, "one two"),
        ({"folder": "p", "tag": ["a", "b"]}, "one"),
        ({"where": "status=active"}, "one"),
        ({"where": "status != done", "type": "project"}, "one three"),
        ({"where": "size>9"}, "three two"),
        ({"where": ["size>=9", "size<100"]}, "one three"),
        ({"where": "due<today"}, "one"),
        ({"where": "due=1 March 2020"}, "one"),
        ({"where": "v=1.10"}, "one"),
        ({"where": "due"}, "one two"),
        ({"where": "!due"}, "ada three"),
        ({"where": "private=true"}, "three"),
        ({"where": "owner=cy"}, "three"),
        ({"where": "owner=[[ada]]"}, "one two"),
        ({"where": "owner=Ada"}, "one two"),
        ({"where": "owner=x' OR 1=1"}, ""),
        ({"links_to": "one"}, "three"),
        ({"links_to": "ada", "where": "size<10"}, "one"),
        ({"sort": "size"}, "one three two ada"),
        ({"sort": "-size", "n": 2}, "two three"),
        ({"sort": "-type,-path"}, "two three one ada"),
    ],
)
def test_filters_and_order(root, options, expected):
    assert listed(**options) == expected


def test_chosen_fields_and_the_cut(root):
    arguments = ["list", "--in", "p", "--fields", "owner,tags,due", "-n", 2]
    assert kb_json(*arguments) == {
        "total": 3,
        "pages": [
            {"path": "p/one.md", "owner": "[[Countess]]", "tags": ["a", "b"], "due": "2020-03-01"},
            {"path": "p/three.md", "owner": ["Bo", "Cy"], "tags": [], "due": None},
        ],
    }
    assert kb(*arguments).stdout.splitlines()[1:] == ["p/three.md  owner: Bo, Cy", "2 of 3 pages. All: -n 3"]
    assert kb("list", "--type", "person").stdout == "ada.md  Ada  (person)\n"


def test_search_takes_the_same_filters(root):
    assert paths(Wiki().search("walrus", where="size>100")) == ["p/two.md"]
    assert paths(Wiki().search("walrus", where="size>9999")) == []
    assert [hit["path"] for hit in kb_json("walrus", "--links-to", "one", "--since", "1d")["hits"]] == [
        "p/three.md"
    ]


def test_bad_filters_are_named(root):
    for options in ({"where": "=x"}, {"where": "a="}, {"where": "!a=b"}, {"since": "lately"}, {"n": -1}):
        with pytest.raises(KbError, match=r"--where|--since|-n"):
            Wiki().list_pages(**options)
    with pytest.raises(PageNotFound):
        Wiki(public=True).list_pages(links_to="three")


def test_list_and_a_word_is_a_search(root):
    assert kb_json("list", "comprehension")["query"] == "list comprehension"


def test_since_without_git_goes_by_the_files(root):
    os.utime(root / "p/one.md", (0, 0))
    assert listed(since="7d") == "ada three two"
    assert kb_json("log", "--since", "7d")["pages"] == ["ada.md", "p/three.md", "p/two.md"]


def test_since_in_git_goes_by_commits_and_unsaved_work(root, monkeypatch):
    write_files(root, {"kb.toml": 'pages = "p"'})
    commit_all(root, date="2020-01-01T12:00:00")
    assert listed(since="7d") == ""
    commit_all(write_files(root, {"p/é one.md": "New."}), "Add one")
    write_files(root, {"p/two.md": "Edited.", "p/draft.md": "Untracked."})
    assert listed(since="12h") == "draft two é one"
    assert listed(since="2019-12-31") == "draft one three two é one"
    log = kb_json("log", "--since", "7d")
    assert log["pages"] == ["draft.md", "two.md", "é one.md"]
    assert [change["subject"] for change in log["changes"]] == ["Add one"]
    assert "Pages changed (3):\n  draft.md" in kb("log", "--since", "7d").stdout
