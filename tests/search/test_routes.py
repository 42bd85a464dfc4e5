"""Routes, and the limits that every command takes."""

import os
import subprocess
import sys
import unicodedata

import pytest

from kb import KbError, Wiki
from kb.setup import set_up

from support import KB, ONLY_SERVED, commit_all, kb, kb_json, paths, watching, write_files

SETTINGS = """
records = ["money/*.jsonl"]
[routes.work]
about = "Coding on a product"
allow = ["projects/**", "tools"]
[routes.blog]
public = true
deny = "money"
[routes.any]
"""


@pytest.fixture
def root(make_wiki):
    return make_wiki(
        {
            "kb.toml": SETTINGS,
            "projects/atlas.md": "Atlas has a walrus.\n",
            "projects/own.md": "---\nprivate: true\n---\nA private walrus.\n",
            "tools/saw.md": "A saw for a walrus.\n",
            "money/tax.md": "---\ncard: true\nreview_every: 1d\n---\nZebra, walrus. [[atlas]] [[lost]]\n",
            "money/spent.jsonl": '{"id": "r1", "what": "zebra food for the walrus"}\n',
        }
    )


def seen(*options, **more):
    return sorted(hit["path"] for hit in kb_json("search", "walrus", "-n", "9", *options, **more)["hits"])


def test_each_limit_can_only_narrow(root):
    work = ["projects/atlas.md", "projects/own.md", "tools/saw.md"]
    assert len(seen("--route", "any")) == 5 and seen("--route", "work") == work
    assert seen("--route", "work", "--allow", "money") == []
    assert seen("--route", "work", "--deny=projects") == ["tools/saw.md"]
    assert seen("--route", "any", env={"KB_ROUTE": "work"}) == work
    assert seen("--route", "blog", env={"KB_ROUTE": "work"}) == ["projects/atlas.md", "tools/saw.md"]
    assert seen(env={"KB_ROUTE": "work, blog"}) == ["projects/atlas.md", "tools/saw.md"]
    assert kb_json("--deny", "tools", "list", "--deny", "projects")["total"] == 1


READING = [
    ["walrus"],
    ["search", "walrus"],
    ["context", "walrus"],
    ["list"],
    ["card"],
    ["inbox"],
    ["stale"],
    ["harvest"],
    ["lint", "--only", "broken-link"],
    ["lease", "list"],
    ["page", "links", "atlas", "--format", "dot"],
    ["sql", "select * from pages"],
    ["sql", "--schema"],
    ["get", "atlas"],
    ["hook", "card"],
]


@pytest.mark.parametrize("command", READING, ids=" ".join)
def test_every_reading_command_is_bound(root, command):
    def shows(*words, **env):
        output = subprocess.run([*KB, *words], env=os.environ | env, input="", capture_output=True, text=True)
        assert output.returncode < 2 and output.stdout
        return any(word in output.stdout.lower() for word in ("tax", "zebra", "money/"))

    Wiki().note("tax", "The zebra left")
    Wiki().take_lease("tax")
    assert shows(*command)
    assert not shows(*command, "--route", "work") and not shows("--deny", "money", *command)
    assert not shows(*command, KB_ROUTE="work")


def test_what_cannot_be_limited_is_refused(root):
    commit_all(root)
    for words in (["log"], ["usage"], ["raw", "list"], ["inbox", "export"], ["intake"]):
        assert "KB_ROUTE" in kb(*words, env={"KB_ROUTE": "work"}, code=2).stderr
    for name in ("tax", "r1", "money/tax.md"):
        kb("get", name, "--route", "work", code=1)
    assert "kb get" not in kb("page", "cat", "tax", "--route=work").stderr
    kb("--public", "init", code=2)


def test_a_slip_fails_closed(root):
    assert "It has: work, blog, any" in kb("walrus", "--route", "wrok", code=2).stderr
    for table, message in [
        ('denied = ["money"]', "takes only"),
        ('deny = ["mony"]', "no such folder"),
        ('public = "yes"', "true or false"),
    ]:
        write_files(root, {"kb.toml": f"[routes.x]\n{table}"})
        assert message in kb("walrus", "--route", "x", code=2).stderr


def test_the_library_follows_kb_toml_and_the_variable(root, monkeypatch):
    wiki = Wiki(route="any")
    assert len(wiki.pages()) == 4
    write_files(root, {"kb.toml": SETTINGS + 'allow = ["tools"]'})
    assert paths(wiki.search("walrus")) == ["tools/saw.md"]
    write_files(root, {"kb.toml": ""})
    with pytest.raises(KbError, match="no route"):
        wiki.search("walrus")
    monkeypatch.setenv("KB_ROUTE", "work")
    with pytest.raises(KbError, match="no route"):
        Wiki().pages()


def test_another_wiki_does_not_widen_a_route(root, tmp_path):
    other = write_files(tmp_path / "other", {"money/a.md": "A walrus.\n", "b.md": "A walrus.\n"})
    assert seen("--route", "work", "--also", other) == seen("--route", "work")
    assert seen("--route", "blog", "--also", other) == ["b.md", "projects/atlas.md", "tools/saw.md"]


def test_the_watcher_binds_each_caller_by_its_own_route(root, monkeypatch):
    monkeypatch.setenv("KB_ROUTE", "blog")
    with watching():
        for route, pages in (("", 4), ("work", 3)):
            served = [sys.executable, "-c", ONLY_SERVED, "list"]
            listed = subprocess.check_output(served, env=os.environ | {"KB_ROUTE": route})
            assert len(listed.splitlines()) == pages


def test_the_card_lists_them(root):
    lines = (
        "- `--route work`: Coding on a product\n- `--route blog`: not money; public pages\n- `--route any`\n"
    )
    assert lines in Wiki().card().text and "money" not in Wiki(route="work").card().text
    many = "".join(f'[routes.r{n}]\nabout = "{"many words " * 30}"\n' for n in range(60))
    write_files(root, {"kb.toml": f"[card]\nmax_tokens = 500\n{many}"})
    assert Wiki().card().tokens <= 500 and "more: see kb.toml" in Wiki().card().text


def test_set_up_gives_an_agent_a_route(root, home):
    set_up("codex", route="work", apply=True)
    set_up("codex", apply=True)
    assert (home / ".codex/hooks.json").read_text().count("--route work") == 2
    assert "search WORDS --route work" in (home / ".codex/AGENTS.md").read_text()
    with pytest.raises(KbError, match="no route"):
        set_up("codex", route="wrok")


def test_a_hidden_pages_notes_never_pass_to_a_namesake(root):
    write_files(root, {"money/acme.md": "# Acme\n"})
    Wiki().note("acme", "Owes us")
    Wiki().take_lease("acme")
    (root / "money/acme.md").rename(root / "money/acme-2026.md")
    write_files(root, {"projects/acme.md": "# Acme\n"})
    assert Wiki().inbox().notes[0].path == Wiki().leases()[0].path == "money/acme-2026.md"
    (root / "money/acme-2026.md").unlink()
    assert (Wiki().inbox().notes[0].path, Wiki().leases()) == (None, [])


def test_a_move_is_refused_before_a_route_gets_to_see_a_page(root):
    with pytest.raises(KbError, match="to the route blog and the route work"):
        Wiki().move("tax", "tools/")
    assert Wiki().move("saw", "money/").warnings == []


def test_another_wikis_route_of_that_name_holds_too(root, tmp_path):
    files = {"kb.toml": '[routes.any]\ndeny = "own"', "own/a.md": "A walrus.\n"}
    assert seen("--route", "any", "--also", write_files(tmp_path / "other", files)) == seen()


@pytest.mark.parametrize("forms", [("NFD", "NFC"), ("NFC", "NFD")])
def test_a_folder_is_found_however_its_accents_are_stored(make_wiki, forms):
    stored, typed = (unicodedata.normalize(form, "Persönlich/Ärzte") for form in forms)
    settings = f'[routes.own]\nallow = ["{typed}"]'
    make_wiki({f"{stored}/lists/a.md": "A dentist.", "b.md": "A dentist.", "kb.toml": settings})

    def listed(*options):
        return [page["slug"] for page in kb_json("list", *options)["pages"]]

    assert listed("--allow", f"{typed}/lists") == listed("--route", "own") == listed("--in", typed) == ["a"]
    assert listed("--deny", typed) == ["b"]
