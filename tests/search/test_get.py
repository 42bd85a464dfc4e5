import pytest

from kb import AmbiguousName, KbError, PageNotFound, Wiki

from support import CHECKOUT

NAMED = {
    "tools/ship.md": "---\ntitle: Deploy tool\naliases: [shipit, /old/ship/]\nrepo: ~/code/ship-cli/\n"
    "url: https://www.ship.example/docs\n---\n",
    "lang/cpp.md": "# C++\n",
    "lang/csharp.md": "# C#\n\n## Syntax\n\nBraces.\n",
    "lang/c.md": "# C\n",
    "a/setup.md": "One.",
    "b/setup.md": "Two.",
    "guides/README.md": "Guides.",
    "meta/wiki-redirects.json": '[{"from": "launcher", "to": "pusher"}, {"from": "pusher", "to": "ship"},'
    ' {"from": "gone", "to": "nowhere"}, {"from": "cpp", "to": "c"}]',
}


@pytest.mark.parametrize(
    ("name", "path", "via"),
    [
        ("tools/ship.md", "tools/ship.md", "path"),
        ("./Tools/Ship", "tools/ship.md", "path"),
        ("SHIP", "tools/ship.md", "slug"),
        ("deploy_tool", "tools/ship.md", "title"),
        ("shipit", "tools/ship.md", "alias"),
        ("old/ship", "tools/ship.md", "redirect"),
        ("launcher", "tools/ship.md", "redirect"),
        ("ship-cli", "tools/ship.md", "repo"),
        ("https://ship.example/docs/start", "tools/ship.md", "site"),
        ("c++", "lang/cpp.md", "title"),
        ("cpp", "lang/cpp.md", "slug"),
        ("C#", "lang/csharp.md", "title"),
        ("C##Syntax", "lang/csharp.md", "title"),
        ("C", "lang/c.md", "slug"),
        ("![[a/setup|label]]", "a/setup.md", "path"),
        ("guides", "guides/README.md", "path"),
    ],
)
def test_names(make_wiki, name, path, via):
    found = Wiki(make_wiki(NAMED)).get(name)
    assert (found.path, found.via) == (path, via)


def test_an_absolute_file_is_a_name(make_wiki):
    root = make_wiki(NAMED)
    assert Wiki(root).get(str(root / "b/setup.md")).text == "Two.\n"


def test_a_tie_lists_its_candidates(make_wiki):
    with pytest.raises(AmbiguousName) as caught:
        Wiki(make_wiki(NAMED)).get("setup")
    assert caught.value.candidates == ["a/setup.md", "b/setup.md"]


@pytest.mark.parametrize("name", ["deploy", "shipti", "gone", "../outside.md", "b/ship.md"])
def test_never_a_part_a_guess_or_a_file_outside(make_wiki, tmp_path, name):
    (tmp_path / "outside.md").write_text("Secret.")
    with pytest.raises(PageNotFound) as caught:
        Wiki(make_wiki(NAMED)).get(name)
    assert name not in ("deploy", "shipti") or caught.value.suggestions[0] == "tools/ship.md"


def test_sections_lines_and_full(make_wiki):
    text = "# T\n\n## One\n\na\n\n### Inner\n\nb\n\n## Two\n" + "line\n" * 100
    wiki = Wiki(make_wiki({"t.md": text}))
    top = wiki.get("t")
    assert (top.lines, top.total_lines, top.truncated) == ((1, 50), 111, True)
    assert (
        wiki.get("t#one").text == wiki.get("t", section="## One").text == "## One\n\na\n\n### Inner\n\nb\n\n"
    )
    assert wiki.get("t", start=5, lines=1).text == "a\n"
    assert (wiki.get("t", full=True).text, wiki.get("t", full=True).truncated) == (text, False)
    assert wiki.get("t#Gone").missing_heading == "Gone"
    with pytest.raises(KbError, match=r"(?s)no heading 'Gone'.*Inner"):
        wiki.get("t", section="Gone")


def test_one_huge_line_is_capped_in_bytes(make_wiki):
    found = Wiki(make_wiki({"t.md": "語" * 100_000})).get("t")
    assert found.truncated and 7000 < len(found.text.encode()) <= 8000


def test_get_names_a_few_backlinks():
    wiki = Wiki(CHECKOUT)
    named = wiki.get("lanternfish").backlinks
    assert len(named) == 3
    assert set(named) <= {page.path for page in wiki.links("lanternfish").backlinks}


def test_close_names_are_told_apart(make_wiki):
    files = {
        "c.md": "",
        "c#-basics.md": "",
        "resume.md": "",
        "cv.md": "# Résumé",
        "app.md": "---\nurl: [http://localhost:3000, https://git.example/me/one]\n---",
        "meta/wiki-redirects.json": '{"old": "cv#Résumé"}',
    }
    wiki = Wiki(make_wiki(files))
    expected = {"C# basics": "c#-basics.md", "résumé": "cv.md", "Resume": "resume.md", "old": "cv.md"}
    assert {name: wiki.get(name).path for name in expected} == expected
    for name in ("C# generics", "localhost:8080", "https://git.example/other/thing"):
        with pytest.raises(PageNotFound):
            wiki.get(name)


def test_a_broken_redirects_file_is_named(make_wiki):
    with pytest.raises(PageNotFound, match="redirect is broken"):
        Wiki(make_wiki({"p.md": "", "meta/wiki-redirects.json": '{"old": "p",}'})).get("old")
