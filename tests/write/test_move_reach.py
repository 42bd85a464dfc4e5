"""A move follows every kind of link, takes a folder's files along, and says what it leaves."""

import json

import pytest

from kb import Move, Refused, Wiki
from kb.write.moves import relink

from support import commit_all, git, write_files


def texts(root):
    files = (file for file in root.rglob("*") if file.is_file() and ".git" not in file.parts)
    return {str(file.relative_to(root)): file.read_text() for file in files if file.parent.name != "meta"}


@pytest.mark.parametrize(
    "link",
    [
        '=== "Tab"\n\n\n    [x]({}.md)',
        "Term\n: One.\n\n    [x]({}.md)",
        "> [x](\n> {}.md\n> 'title')",
        "- [label]: <{}.md>",
        "<a class=k href='{}.md#top'>x</a>",
        '{{{{< relref path="{}.md" >}}}}',
        '{{{{< ref lang="en" path="{}" >}}}}',
        "{{% link {}.md %}}",
        '--8<-- "{}.md:part"',
        "---\nsupersedes: [other, {}]\n---",
        '---\nup: "[x]({}.md)"\n---',
        "%% [[{}]] %%",
    ],
)
def test_a_rename_rewrites(make_wiki, link):
    root = make_wiki({"old.md": "# Title", "a.md": link.format("old")})
    assert Wiki(root).move("old", "new", apply=True).mentions == []
    assert (root / "a.md").read_text() == link.format("new")


def test_a_folder_takes_its_files_along(make_wiki):
    canvas = '{"nodes":[\n\t{"file":"%s/a.md"},{"file":"%s/img/p.png"},{"text":"See [[%s/a]]"}]}'
    files = {
        "kb.toml": 'exclude = ["*.wip.md"]',
        "%s/a.md": "![](img/p.png) [t](%stop.md)",
        "%s/img/p.png": "png",
        "%s/b.wip.md": "[t](%stop.md)",
        "top.md": "![](%s/img/p.png) ![[%s/img/p.png]] ![[p.png]] [dir](./%s/img/)",
        "c.wip.md": "[a](%s/a.md)",
        "board.canvas": canvas,
    }

    def wiki_with(folder):
        up = "../" * (folder.count("/") + 1)
        return {
            k.replace("%s", folder): v.replace("%stop", up + "top").replace("%s", folder)
            for k, v in files.items()
        }

    root = make_wiki(wiki_with("notes"))
    commit_all(root)
    result = Wiki(root).move("notes/", "old/notes/", apply=True)
    assert texts(root) == wiki_with("old/notes")
    assert [move.new for move in result.attachments] == ["old/notes/b.wip.md", "old/notes/img/p.png"]
    assert (result.mentions, git(root, "status", "--porcelain")) == ([], "")


def test_a_folder_move_neither_overwrites_nor_exposes(make_wiki):
    files = {
        "kb.toml": 'exclude = ["a/wip"]',
        "a/x.md": "X",
        "a/wip/y.md": "Y",
        "a/p.png": "1",
        "b/p.png": "2",
    }
    root = make_wiki({**files, ".gitignore": "a/key.txt"})
    commit_all(root)
    write_files(root, {"a/key.txt": "secret"})
    with pytest.raises(Refused, match=r"b/p\.png exists"):
        Wiki(root).move("a/", "b/", apply=True)
    with pytest.raises(Refused, match=r"a/key\.txt, which git ignores"):
        Wiki(root).move("a/", "c/", apply=True)
    assert "these stay in a/: a/wip/y.md" in Wiki(root).move("a/", "c/", apply=True, publish=True).warnings
    assert (root / "c/key.txt").exists() and "key" not in git(root, "ls-files")


def test_the_plan_lists_the_mentions_that_it_leaves(make_wiki):
    root = make_wiki(
        {
            "kb.toml": 'pages = "wiki"',
            "README.md": "Intro\n[a](wiki/ops/a.md)",
            "wiki/ops/a.md": "A",
            "wiki/b.md": "[a](ops/a.md) in ops/about, not ops/a-2\n\n```\ncat ops/a.md\n```\n`other/a.md`",
            "wiki/other/a.md": "Other",
        }
    )
    found = Wiki(root).move("ops/a", "ops/z", force=True).mentions
    assert [(mention.path, mention.line) for mention in found] == [("../README.md", 2), ("b.md", 4)]


def test_a_page_that_lists_a_folder_is_rewritten_once(make_wiki, monkeypatch):
    pages = {f"n/p{number}.md": "Text." for number in range(20)}
    root = make_wiki({**pages, "list.md": "\n".join(f"- [x]({path})" for path in pages)})
    parsed, parse = [], relink.parse_page
    monkeypatch.setattr(
        relink, "parse_page", lambda *given, **options: parsed.append(given[1]) or parse(*given, **options)
    )
    assert len(Wiki(root).move("n/", "m/").links) == 20
    assert parsed.count("list.md") == 2  # before, and to check the result


def test_moves_and_merges_in_one_plan_follow_each_other(make_wiki):
    root = make_wiki(
        {"a.md": "[b](b.md)", "b.md": "[a](a.md)", "c.md": "[a](a.md) [b](b.md)", "t.md": "[[c]]"}
    )
    plan = [
        ("mv", "a.md", "x/"),
        ("mv", "x/a.md", "y/"),
        ("merge", "t", "b"),
        ("mv", "b.md", "y/"),
        ("mv", "c", "d"),
    ]
    Wiki(root).restructure([Move(action=action, old=old, new=new) for action, old, new in plan], apply=True)
    after = texts(root)
    assert (after["y/a.md"], after["d.md"]) == (
        "[b](b.md)",
        "---\naliases: [c]\n---\n[a](y/a.md) [b](y/b.md)",
    )
    assert "[a](a.md)" in after["y/b.md"] and "[[d]]" in after["y/b.md"]
    assert json.loads((root / "meta/wiki-redirects.json").read_text())["c"] == "d"


def test_a_merge_renames_only_labels_that_clash(make_wiki):
    thin = "[`Pages`][] [`same`][]\n\n[`Pages`]: /p\n[`same`]: /1\n"
    root = make_wiki({"thin.md": thin, "into.md": "[`where`]: /w\n[`same`]: /2\n"})
    Wiki(root).merge("thin", "into", apply=True)
    assert (
        (root / "into.md")
        .read_text()
        .endswith("[`Pages`][] [`same`][`same`-2]\n\n[`Pages`]: /p\n[`same`-2]: /1\n")
    )


def test_attachments_are_committed_after_a_chain_of_moves(make_wiki):
    root = make_wiki({"p/a.md": "A", "p/i.png": "1"})
    commit_all(root)
    Wiki(root).restructure(
        [Move(action="mv", old=old, new=new) for old, new in (("p/", "q/"), ("q/", "r/"))], apply=True
    )
    assert "r/i.png" in git(root, "ls-files") and git(root, "status", "--porcelain") == ""


def test_addresses_captures_and_files_named_by_no_link_are_listed(make_wiki):
    files = {"g/b.md": "---\ncover: c.png\n---\n", "g/c.png": "1", "raw/x.md": "[[g/b]]"}
    root = make_wiki({"kb.toml": 'raw = "raw"', "a.md": "[x]({{ site.baseurl }}/b/) and a b/ c", **files})
    found = Wiki(root).move("b", "h/", apply=True).mentions
    assert [(each.path, each.old) for each in found] == [
        ("a.md", "g/b.md"),
        ("raw/x.md", "g/b.md"),
        ("h/b.md", "g/c.png"),
    ]
    assert (root / "raw/x.md").read_text() == "[[g/b]]"


def test_an_address_keeps_its_lower_case(make_wiki):
    root = make_wiki({"f/RuneCount.md": "R", "a.md": "[x](/f/runecount/)"})
    Wiki(root).move("f/", "g/", apply=True)
    assert (root / "a.md").read_text() == "[x](/g/runecount/)"


def test_a_merge_keeps_tasks_and_underlined_headings_as_written(make_wiki):
    root = make_wiki({"thin.md": "Foo %% keep %%\n---\n\n- [x] done\n\n[x]: /1\n", "into.md": "[x]: /2\n"})
    Wiki(root).merge("thin", "into", apply=True)
    assert (root / "into.md").read_text().endswith("### Foo %% keep %%\n\n- [x] done\n\n[x-2]: /1\n")
