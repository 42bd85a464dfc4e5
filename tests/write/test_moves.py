"""`kb page mv` and `kb page merge`: what they change, and what they keep."""

import json
import posixpath
import random
import re
import shutil
from pathlib import Path
from urllib.parse import quote

import pytest

from kb import Wiki
from kb.errors import KbError, Refused
from kb.pages.parse import parse_page
from kb.search.links import LinkResolver, heading_line
from kb.search.redirect_check import redirect_problems
from kb.search.resolve import best_matches
from kb.write.moves.plan_file import parse_plan
from kb.write.moves.results import Move

from support import CHECKOUT, CORPORA, EXAMPLE_WIKI, commit_all, git, kb, kb_json, needs_corpora

REDIRECTS = "meta/wiki-redirects.json"
LINKS = [
    ("[[old]] ![[old#Part|label]]", "[[New one]] ![[New one#Part|label]]"),
    ("[[a/old.md]] | [[a/old\\|x]] |", "[[b/c/New one.md]] | [[b/c/New one\\|x]] |"),
    ('[x](old.md#part "Title")', '[x](../b/c/New%20one.md#part "Title")'),
    ("[x](<./old.md>) [x](/a/old/)", "[x](<../b/c/New one.md>) [x](/b/c/New%20one/)"),
    ("[x](a/old.md) [x](old.html?q)", "[x](b/c/New%20one.md) [x](../b/c/New%20one.html?q)"),
    ("[ref]: old.md", "[ref]: ../b/c/New%20one.md"),
    ("{{< highlight toml >}}\r\n[[old]]\r\n{{< /highlight >}}",) * 2,
    ("`[[old]]` old [[The Title]] [x](https://x.example/old.md)",) * 2,
]


def contents(root):
    files = (file for file in root.rglob("*") if file.is_file() and ".git" not in file.parts)
    return {str(file.relative_to(root)): file.read_bytes() for file in files}


def link_ends(wiki):
    """For each page, where each of its links leads."""
    resolver = LinkResolver(wiki.reader())
    return {
        page.path: [getattr(resolver.resolve(page.path, *link[:2]), "path", None) for link in page.links]
        for page in wiki.pages()
    }


def test_a_move_rewrites_each_link_in_its_own_style_and_nothing_else(make_wiki):
    own = '[s](src.md) ![i](i.png) [[src]] [me](#part) [out](../../x.txt) <img src="i.png">\n'
    root = make_wiki(
        {
            "a/old.md": "---\ntitle: The Title\n---\n" + own,
            "a/src.md": "\r\n\r\n".join(old for old, _ in LINKS).encode("utf-16"),
            "a/i.png": b"png",
        }
    )
    commit_all(root)
    before = contents(root)
    assert "a/src.md:1  old -> New one" in kb("page", "mv", "old", "b/c/New one").stdout
    assert contents(root) == before
    kb("page", "mv", "old", "b/c/New one", "--apply")
    own = own.replace("../x", "../../x").replace("src.md", "../../a/src.md").replace("i.png", "../../a/i.png")
    assert contents(root) == {
        "b/c/New one.md": b"---\ntitle: The Title\naliases: [The Title]\n---\n" + own.encode(),
        "a/src.md": "\r\n\r\n".join(new for _, new in LINKS).encode("utf-16"),
        "a/i.png": b"png",
        REDIRECTS: b'{\n  "old": "New one",\n  "a/old": "New one"\n}\n',
    }
    assert git(root, "status", "--porcelain") == "" and git(root, "rev-list", "--count", "HEAD") == "2\n"


@pytest.mark.parametrize(
    "before, after",
    [
        ('{\r\n\t"x" : "a"\r\n}', '{\r\n\t"x" : "a",\r\n\t"a" : "b"\r\n}'),
        (
            '[ {"To": "a", "from": "x", "n": 1} ]',
            '[ {"To": "a", "from": "x", "n": 1}, {"To": "b", "from": "a"} ]',
        ),
        ('{"v": 1.0, "redirects": {"x":"a"}}', '{"v": 1.0, "redirects": {"x":"a","a":"b"}}'),
        ("[]\n", '[\n  {"from": "a", "to": "b"}\n]\n'),
    ],
)
def test_the_redirects_file_keeps_its_format_there_and_back(make_wiki, before, after):
    root = make_wiki({"a.md": "A.\n", REDIRECTS: before})
    Wiki().move("a", "b", apply=True)
    assert (root / REDIRECTS).read_bytes() == after.encode()
    Wiki().move("b", "a", apply=True)
    pairs = Wiki().reader().redirects()[0]
    assert ("b", "a") in pairs and "a" not in dict(pairs) and redirect_problems(Wiki().reader()) == []


def test_a_name_is_shared_only_by_force_and_links_then_hold(make_wiki):
    root = make_wiki(
        {"a/foo.md": "Foo.", "b/x.md": "X.", "b/s.md": "[[foo]] [[x]]", REDIRECTS: '{"f": "foo"}'}
    )
    with pytest.raises(Refused, match=r"would lead to a/foo\.md and b/foo\.md"):
        Wiki().move("x", "foo", apply=True)
    Wiki().move("x", "foo", apply=True, force=True)
    assert (root / "b/s.md").read_text() == "[[a/foo]] [[b/foo]]"
    assert [Wiki().page(name).path for name in "fx"] == ["a/foo.md", "b/foo.md"]


def test_a_folders_page_moves_by_its_folders_name(make_wiki):
    root = make_wiki({"a/index.md": "A.", "s.md": "[[a]] [x](a/) [x](a/index.md)"})
    Wiki().move("a", "b/index", apply=True)
    assert (root / "s.md").read_text() == "[[b]] [x](b/) [x](b/index.md)"
    assert Wiki().page("a").path == "b/index.md" and not (root / "a").exists()


def test_wikilinks_in_front_matter_move_too(make_wiki):
    page = '---\nup: "[[%s]]"\ngrid: [[a, b]]\n---\nText.\n'
    root = make_wiki({"a.md": "A.", "s.md": page % "a"})
    Wiki().move("a", "z", apply=True)
    assert (root / "s.md").read_text() == page % "z"


def test_even_the_plan_tells_of_a_page_that_git_ignores(make_wiki):
    commit_all(make_wiki({".gitignore": "own\n", "own/a.md": "A.", "b.md": "B."}))
    with pytest.raises(Refused, match="which git ignores"):
        Wiki().move("a", "./")
    assert "own/a.md, which git ignores" in Wiki().move("a", "./", publish=True).warnings[0]
    assert Wiki().move("b", "c").warnings == []


def test_private_text_stays_private(make_wiki):
    root = make_wiki({"kb.toml": 'private = ["own"]\n', "own/pay.md": "Secret.\n", "open.md": "Open.\n"})
    with pytest.raises(Refused, match="private"):
        Wiki().merge("pay", "open", apply=True, force=True)
    Wiki().move("pay", "./", apply=True)
    assert (root / "pay.md").read_text() == "---\nprivate: true\n---\nSecret.\n"
    assert Wiki(public=True).search("secret").hits == []
    with pytest.raises(KbError, match="limited"):
        Wiki(public=True).move("open", "x")


def test_a_merge_folds_in_text_names_headings_and_footnotes(make_wiki):
    thin = "---\naliases: [slim]\ntags: [x]\n---\n# Thin One\n\nSee[^1] [doc] [b](b.md).\n\n"
    root = make_wiki(
        {
            "a/thin.md": thin + "Use\n---\n\n[up](#use)\n\n[^1]: Mine.\n\n[doc]: https://one.example\n",
            "a/b.md": "[[thin]] [[thin#Use]] [x](thin.md#use) [[into#Use]]",
            "into.md": "## Use\n\nIt[^1] [doc].\n\n[^1]: Theirs.\n\n[doc]: https://two.example",
        }
    )
    result = Wiki().merge("thin", "into", apply=True)
    assert (root / "into.md").read_text() == (
        "---\naliases: [Thin One, slim]\n---\n"
        "## Use\n\nIt[^1] [doc].\n\n[^1]: Theirs.\n\n[doc]: https://two.example\n\n"
        "## Thin One\n\nSee[^1-2] [doc][doc-2] [b](a/b.md).\n\n### Use\n\n[up](#use-1)\n\n"
        "[^1-2]: Mine.\n\n[doc-2]: https://one.example\n"
    )
    assert (
        root / "a/b.md"
    ).read_text() == "[[into]] [[into#Thin One#Use]] [x](../into.md#use-1) [[into#Use]]"
    assert {Wiki().page(name).path for name in ("thin", "slim", "Thin One", "a/thin.md")} == {"into.md"}
    page = Wiki().page("into")
    assert heading_line(page, "Thin One#Use") == heading_line(page, "use-1") == page.outline[-1][2]
    assert result.warnings == ["these keys of a/thin.md are not carried over: tags"]


def test_a_plan_is_one_commit_or_nothing(make_wiki):
    root = make_wiki({"a.md": "A [[b]].\n", "b.md": "B [[c]].\n", "c.md": "C [[a]].\n"})
    commit_all(root)
    before = contents(root)
    plan = "# tidy\na x/one\nmerge b one\nc -> two words\n"
    for bad, code in (("nope z", 1), ("one ../out", 2), ("one ./two words", 2), ("one -> ./two words", 2)):
        kb("page", "mv", "--plan", "-", "--apply", stdin=plan + bad, code=code)
        assert contents(root) == before
    assert kb_json("page", "mv", "--plan", "-", "--apply", stdin=plan)["commit"]["state"] == "committed"
    assert link_ends(Wiki()) == {"x/one.md": ["x/one.md", "two words.md"], "two words.md": ["x/one.md"]}
    git(root, "revert", "--no-edit", "HEAD")
    assert contents(root) == before


@pytest.mark.parametrize(
    "text", ['"a b" c', "a b\tc", "mv a b -> c", json.dumps({"a b": "c"}), '[{"from": "a b", "to": "c"}]']
)
def test_plan_formats(text):
    assert parse_plan(text.encode("utf-16"), "mv") == [Move(action="mv", old="a b", new="c")]


def test_symlinks(make_wiki, tmp_path):
    root = make_wiki({"a.md": "A.\n", "b.md": "B.\n"})
    (tmp_path / "far.md").write_text("[[a]]")
    (root / "far.md").symlink_to(tmp_path / "far.md")
    (root / "also.md").symlink_to("b.md")
    for name in ("far", "b"):
        with pytest.raises(Refused, match="symlink"):
            Wiki().move(name, "z", apply=True)
    assert "far.md" in Wiki().move("a", "c", apply=True).warnings[0]
    assert (tmp_path / "far.md").read_text() == "[[a]]" and link_ends(Wiki())["far.md"] == ["c.md"]


FOLDERS = ["", "a", "a/b", "c d"]
STEMS = ["one", "two", "Three", "four 4", "fünf", "six (6)", "seven", "eight", "nine", "ten", "index"]


def random_wiki(chance):
    paths = [posixpath.join(chance.choice(FOLDERS), stem + ".md") for stem in chance.sample(STEMS, 5)]
    paths = list(dict.fromkeys([*paths, "a/b/" + posixpath.basename(paths[0])]))
    files = {}
    for number, path in enumerate(paths):
        lines = [
            chance.choice(["", f"---\ntitle: Title {number}\n---", f"# Head {number}"]),
            f"body{number}.",
        ]
        for count, other in enumerate(chance.choices(paths, k=5)):
            beside = quote(posixpath.relpath("/" + other, "/" + posixpath.dirname(path)))
            label = f"link{number}x{count}"
            stem = posixpath.basename(other[:-3].removesuffix("/index"))
            forms = [f"[[{name}|{label}]]" for name in (stem, other[:-3])]
            forms += [f"[{label}]({target})" for target in (beside, quote("/" + other))]
            lines.append(chance.choice(forms))
        files[path] = "\n\n".join(lines).lstrip() + "\n"
    return files


def bodies_by_name_and_link(wiki, names):
    """What each unambiguous name, and each labelled link, leads to."""
    reader = wiki.reader()
    parsed = {
        page.path: parse_page(wiki.config, page.path, Path(wiki.config.file(page.path)).read_text())
        for page in reader.pages()
    }
    bodies = {path: set(re.findall(r"body\d", page.text)) for path, page in parsed.items()}
    found, resolver = {}, LinkResolver(reader)
    for path, page in parsed.items():
        names |= {path, path[:-3], page.page.slug, page.page.title}
        for link in page.links:
            found[link.label] = bodies[resolver.resolve(path, link.style, link.target).path]
    for name in names:
        if len(matches := best_matches(reader, name)) == 1:
            found[name] = bodies[matches[0].page.path]
    return found


@pytest.mark.parametrize("seed", range(5))
def test_after_any_series_of_moves_every_name_and_link_leads_to_the_same_content(make_wiki, seed):
    chance = random.Random(seed)
    make_wiki(random_wiki(chance))
    wiki, names, made = Wiki(), set(), 0
    known = bodies_by_name_and_link(wiki, names)
    for _ in range(12):
        old, other = chance.sample([page.path for page in wiki.pages()], 2)
        new = posixpath.join(".", chance.choice(FOLDERS), chance.choice([*STEMS, "", ""]))
        merges = chance.random() < 0.2 and len(wiki.pages()) > 3
        force = chance.random() < 0.3  # then only the links are promised
        try:
            (wiki.merge if merges else wiki.move)(old, other if merges else new, apply=True, force=force)
        except KbError as error:
            assert getattr(error, "reason", None) in ("name", "exists") or "already at" in str(error)
            continue
        made += 1
        now = bodies_by_name_and_link(wiki, names)
        for name, bodies in known.items():
            if name.startswith("link") or not force:
                assert bodies <= now.get(name, set()), (name, old, new)
        known = now
    assert made >= 3


@needs_corpora
@pytest.mark.release
def test_fifty_moves_in_garden_break_no_link(tmp_path):
    root = shutil.copytree(CORPORA / "garden", tmp_path / "garden")
    for place in (root, *root.rglob("*")):
        place.chmod(0o755 if place.is_dir() else 0o644)
    wiki, chance = Wiki(root), random.Random(7)
    before = link_ends(wiki)
    linked = sorted({end for ends in before.values() for end in ends if end})
    moved = {
        path: f"{chance.choice(['', 'archive/', 'deep/er place/'])}moved {number}.md"
        for number, path in enumerate(chance.sample(linked, 50))
    }
    wiki.restructure([Move(action="mv", old=old, new="./" + new) for old, new in moved.items()], apply=True)
    assert {old: wiki.page(old).path for old in moved} == moved
    expected = {moved.get(path, path): [moved.get(end, end) for end in ends] for path, ends in before.items()}
    assert link_ends(wiki) == expected


FOLDER = {
    "x/index.md": "[y](y.md)\n",
    "x/y.md": "[w](sub/w.md) [top](../top.md)\n",
    "x/sub/w.md": "Deep.\n",
    "xx/other.md": "Other.\n",
    "top.md": "[y](x/y.md)\n",
}


@pytest.mark.parametrize(("old", "new"), [("x/", "z/"), ("./x/", "z")])
def test_a_trailing_slash_moves_the_whole_folder(make_wiki, old, new):
    root = make_wiki(FOLDER)
    commit_all(root)
    with pytest.raises(KbError, match="is a folder"):
        Wiki().move(old, "z.md")
    assert kb_json("page", "mv", old, new, "--apply")["warnings"] == []
    assert [p.path for p in Wiki().pages()] == ["top.md", "xx/other.md", "z/index.md", "z/sub/w.md", "z/y.md"]
    assert (root / "top.md").read_text() == "[y](z/y.md)\n"
    assert (root / "z/y.md").read_text() == FOLDER["x/y.md"]
    assert git(root, "rev-list", "--count", "HEAD") == "2\n"


def test_moving_a_folders_page_says_that_the_others_stay(make_wiki):
    make_wiki(FOLDER)
    for plan in (Wiki().move("x", "z/"), Wiki().merge("x", "top")):
        assert "the other pages in x/ stay (2, such as x/sub/w.md)" in plan.warnings[-1]
    assert Wiki().move("y", "z/").warnings == []


def test_a_merge_warns_that_old_text_will_look_checked(make_wiki):
    dated = "---\nupdated: {}\n---\nText.\n".format
    make_wiki({"old.md": dated("2020-01-02"), "new.md": dated("2024-05-06"), "none.md": "Text.\n"})
    said = "old.md was last updated 2020-01-02, but its text will look checked on 2024-05-06"
    assert said in kb("page", "merge", "old", "new").stdout
    assert "none.md has no date" in Wiki().merge("none", "new").warnings[0]
    assert not any("look checked" in warning for warning in Wiki().merge("new", "old").warnings)


def test_moves_and_merges_give_lint_nothing_new(tmp_path):
    shutil.copytree(EXAMPLE_WIKI, tmp_path / "evals" / "example-wiki")
    shutil.copy(CHECKOUT / "kb.toml", tmp_path)
    wiki = Wiki(tmp_path)
    before = {(finding.rule, finding.message) for finding in wiki.lint().findings}
    for change, old, new in [
        (wiki.move, "portly", "port-finder"),
        (wiki.move, "chordbook", "archive/"),
        (wiki.merge, "litestream", "sqlite"),
        (wiki.move, "port-finder", "portly"),
        (wiki.move, "tools/", "software/"),
    ]:
        change(old, new, apply=True)
        assert {(finding.rule, finding.message) for finding in wiki.lint().findings} <= before
