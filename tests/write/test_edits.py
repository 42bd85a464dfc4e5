"""`kb page new / write / append / set / checked` and `kb log`."""

import json
import shlex
import subprocess
import tomllib
from datetime import date

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from kb import Wiki
from kb.errors import KbError, NoAnswer, Refused
from kb.write.fields import add_to_field, set_field
from kb.write.page_file import PageFile

from support import KB, commit_all, git, kb, kb_json, paths

TODAY = date.today().isoformat()
HEAD = "---\n# why\ntitle: Café  # shown\nupdated: 2020-01-01\nprivate: true\n---\n"
PAGE = HEAD + "\nIntro.\n\n## Setup\n\nOld steps.\n\n### Deep\n\nDeeper.\n\n## Log\n\n- one\n"
SAVED_AS = {
    "plain": lambda text: text.encode(),
    "bom-crlf": lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: b"\xff\xfe" + text.replace("\n", "\r\n").encode("utf-16-le"),
    "cp1252-cr": lambda text: text.replace("\n", "\r").encode("cp1252"),
}


def refusal(call, *arguments, **options):
    with pytest.raises(Refused) as caught:
        call(*arguments, **options)
    return caught.value.reason


@pytest.mark.parametrize("saved", SAVED_AS.values(), ids=SAVED_AS)
def test_every_edit_changes_only_its_own_bytes(make_wiki, saved):
    root = make_wiki({"a.md": saved(PAGE)})
    wiki, text = Wiki(), PAGE
    for edit, old, new in [
        (lambda: wiki.mark_checked("a"), "2020-01-01", TODAY),
        (lambda: wiki.set_field("a", "title", "Thé: 2"), "Café", '"Thé: 2"'),
        (lambda: wiki.append("a", "- two"), "- one\n", "- one\n- two\n"),
        (lambda: wiki.append("a#Setup", "Also.\n"), "steps.\n", "steps.\n\nAlso.\n"),
        (lambda: wiki.write_page("a", "Down.\n", section="deep"), "Deeper.", "Down."),
        (lambda: wiki.write_page("a", "### Low\nDown.", section="deep"), "### Deep\n\n", "### Low\n"),
        (lambda: wiki.write_page("a", wiki.get("a").text.replace("Intro", "Start")), "Intro", "Start"),
    ]:
        result = edit()
        text = text.replace(old, new)
        assert (root / "a.md").read_bytes() == saved(text)
        assert result.hash == wiki.get("a").hash


@pytest.mark.parametrize(
    "before, section, after",
    [
        ("a", None, "a\n\nnew\n"),
        ("a\n\n\n", None, "a\n\n\nnew\n"),
        ("", None, "new\n"),
        ("## A\n## B\n", "A", "## A\n\nnew\n## B\n"),
        ("A\n-\n\nx\n\n## B", "B", "A\n-\n\nx\n\n## B\n\nnew\n"),
    ],
)
def test_append_at_odd_ends(make_wiki, before, section, after):
    root = make_wiki({"a.md": before})
    Wiki().append("a", "new", section=section)
    assert (root / "a.md").read_text() == after


def test_sections_that_are_empty_missing_or_repeated(make_wiki):
    root = make_wiki({"a.md": "## A\n\n## B\n\n### N\n\nx\n\n## C\n\n### N\n\ny"})
    wiki = Wiki()
    wiki.write_page("a", "filled", section="A")
    assert refusal(wiki.write_page, "a", "z", section="N") == "ambiguous"
    assert refusal(wiki.write_page, "a", "```\nopen", section="A") == "unclosed"
    with pytest.raises(NoAnswer):
        wiki.write_page("a#Nope", "z")
    wiki.write_page("a", "z", section="C#N")
    assert (root / "a.md").read_text() == "## A\n\nfilled\n\n## B\n\n### N\n\nx\n\n## C\n\n### N\n\nz"


def test_guards_refuse_and_change_nothing(make_wiki):
    long = HEAD + "".join(f"This is line number {n}.\n" for n in range(70))
    root = make_wiki({"a.md": long, "made.md": "---\ngenerated: true\n---\nList.\n"})
    wiki = Wiki()
    assert refusal(wiki.write_page, "a", long + "\n(rest unchanged)\n") == "placeholder"
    assert refusal(wiki.append, "a", "<<truncated…>>") == "placeholder"
    assert refusal(wiki.set_field, "a", "summary", "<<truncated…>>") == "placeholder"
    assert refusal(wiki.write_page, "a", kb("get", "a", "--full").stdout) == "placeholder"
    assert refusal(wiki.write_page, "a", "Short.") == "shrink"
    assert refusal(wiki.write_page, "a", wiki.get("a").text) == "shrink"
    assert refusal(wiki.write_page, "a", long.replace("private: true\n", ""), force=True) == "private"
    assert refusal(wiki.write_page, "a", long.replace("Café", "[a")) == "front-matter"
    assert refusal(wiki.append, "a", " \n") == "empty"
    assert refusal(wiki.mark_checked, "a", if_hash="0" * 12) == "changed"
    assert refusal(wiki.append, "made", "More.", force=True) == "generated"
    assert (root / "a.md").read_text() == long
    wiki.write_page("a", "Short.", force=True, if_hash=wiki.get("a").hash)
    assert (root / "a.md").read_text() == HEAD + "Short.\n"


def test_writes_stay_inside_the_wiki_and_its_limits(make_wiki, tmp_path):
    root = make_wiki({"a.md": PAGE, "kb.toml": 'exclude = ["drafts"]\n'})
    (tmp_path / "out").mkdir()
    (tmp_path / "out/far.md").write_text("Far.\n")
    (root / "out").symlink_to(tmp_path / "out")
    with pytest.raises(KbError, match="outside"):
        Wiki().append("far", "x")
    for name in ("../x", "out/x", str(tmp_path / "x"), ".git/x", "drafts/x", "a.md/x", "x/", "???"):
        with pytest.raises(KbError):
            Wiki().new_page(name, "concept")
    with pytest.raises(NoAnswer):
        Wiki(public=True).append("a", "x")
    assert [file.name for file in (tmp_path / "out").iterdir()] == ["far.md"]
    assert (tmp_path / "out/far.md").read_text() == "Far.\n"


TRICKY = ["no", "1.10", "007", "a: b", "# c", "x #y", "[[a]]", "null", "~", "'", '"', "\\", "\n---\n", "true"]


@given(st.lists(st.sampled_from([*TRICKY, " ", "2026-02-30", "😀", "\x85", "\x7f"]) | st.text(), max_size=3))
def test_any_value_stays_text(parts):
    value = "".join(parts)
    for fence, line, load in (("---", "a: 1", yaml.safe_load), ("+++", "a = 1", tomllib.loads)):
        page = PageFile("a.md", f"{fence}\n{line}\n{fence}\n".encode())
        page = add_to_field(set_field(page, "key", value), ("tags",), ["x", value + "z"])
        assert load(page.text[4:-4]) == {"a": 1, "key": value, "tags": ["x", value + "z"]}


@pytest.mark.parametrize(
    "before, key, value, after",
    [
        ("K: old # why\nb: 1", "k", "new", "K: new # why\nb: 1"),
        ('k: "a # b"  # why', "k", "new", 'k: "new"  # why'),
        ("k:\nb: 1", "k", "new", "k: new\nb: 1"),
        ("k: # why\nb: 1", "k", "new", "k: new # why\nb: 1"),
        ("k: |\n  one\n\n  two\n# why\nb: 1", "k", "new", "k: new\n# why\nb: 1"),
        ("n:\n  k: 1", "k", "new", "n:\n  k: 1\nk: new"),
        ("k: 1\nb: 1\nk: 2", "k", "3", "k: 3\nb: 1"),
        ("tags: # why\n- a\n- b\nb: 1", "tags", ["c"], "tags: # why\n- c\nb: 1"),
        ("a: 1\nk:\n  - x\nb: 1", "k", None, "a: 1\nb: 1"),
        ("title: a: b\nb: 1", "title", "a: b", 'title: "a: b"\nb: 1'),
        ("a = [\n 1,\n]\n[t]\nk = 1", "k", "new", 'a = [\n 1,\n]\nk = "new"\n[t]\nk = 1'),
        ("private = false # why", "private", "true", "private = true # why"),
    ],
)
def test_set_in_front_matter_as_people_write_it(before, key, value, after):
    fence = "+++" if " = " in before else "---"
    page = PageFile("a.md", f"{fence}\n{before}\n{fence}\nBody".encode())
    assert set_field(page, key, value).text == f"{fence}\n{after}\n{fence}\nBody"


@pytest.mark.parametrize(
    "before, after",
    [
        ("aliases: ['a']  # why", "aliases: ['a', new]  # why"),
        ("aliases: [\n  a,\n]", "aliases: [\n  a, new\n]"),
        ("aliases: []", "aliases: [new]"),
        ("aliases:\n  - a\nb: 1", "aliases:\n  - a\n  - new\nb: 1"),
        ("Alias: a, b", 'Alias: ["a, b", new]'),
    ],
)
def test_a_list_grows_in_its_own_style(before, after):
    page = PageFile("a.md", f"---\n{before}\n---\n".encode())
    assert add_to_field(page, ("aliases", "alias"), ["new"]).text == f"---\n{after}\n---\n"


def test_checked_uses_the_pages_own_key(make_wiki):
    root = make_wiki({"a.md": "+++\nLastMod = 2020-01-01\n+++\n", "b.md": "# B\n"})
    wiki = Wiki()
    assert [wiki.mark_checked(name).changed for name in "aba"] == [True, True, False]
    assert (root / "a.md").read_text() == f"+++\nLastMod = {TODAY}\n+++\n"
    assert (root / "b.md").read_text() == f"---\nupdated: {TODAY}\n---\n# B\n"
    with pytest.raises(KbError, match="impossible"):
        wiki.set_field("b", "updated", "2026-02-30")


def test_new_pages(make_wiki):
    make_wiki({"adr/redis.md": "---\ntype: decision\naliases: [The cache]\n---\nWe cache.\n"})
    made = kb_json("page", "new", "Drop Kafka: why", "--type", "decision", "--summary", "Too heavy.")
    page = Wiki().page("Drop Kafka: why")
    assert made["path"] == page.path == "adr/drop-kafka-why.md"
    assert (page.summary, page.updated, page.problems) == ("Too heavy.", TODAY, [])
    assert {"Options", "Reason", "Revisit when"} <= {heading for _, heading, _ in page.outline}
    refused = kb_json("page", "new", "the-cache", "--type", "concept", code=2)
    assert (refused["refused"], refused["owners"][0]) == ("exists", "adr/redis.md")
    assert refusal(Wiki().new_page, "adr/redis", "concept", force=True) == "exists"
    Wiki().new_page("Ada", "person", text="Writes compilers.", private=True)
    assert paths(Wiki().search("compilers")) == ["people/ada.md"] and Wiki().page("ada").private


@pytest.mark.parametrize(
    "line, code",
    [
        ("page rank algorithm", 0),
        ("raw milk", 0),
        ("raw done right", 0),
        ("page new layout", 2),
        ("page set up guide", 0),
        ("page set layout for small screens", 2),
        ("page merge conflicts", 0),
        ("log rotation", 0),
        ("page checked boxes", 1),
        ("page set up your blog", 1),
        ("page write layout", 2),
        ("page append layout", 2),
        ("page append layout 'some text'", 2),
    ],
)
def test_a_careless_lookup_changes_nothing(make_wiki, line, code):
    root = make_wiki({"layout.md": "Words.\n"})
    assert kb_json(*shlex.split(line), code=code).get("query") == (None if code else line)
    assert [(file.name, file.read_text()) for file in root.iterdir()] == [("layout.md", "Words.\n")]


def test_parallel_appends_all_land_each_in_a_commit(make_wiki):
    root = make_wiki({"a.md": "- start\n"})
    commit_all(root)
    line = [*KB, "page", "append", "a", "--text"]
    writers = [subprocess.Popen([*line, f"- {n}"], stdout=subprocess.DEVNULL) for n in range(4)]
    assert [writer.wait() for writer in writers] == [0] * 4
    assert sorted((root / "a.md").read_text().splitlines()) == ["- 0", "- 1", "- 2", "- 3", "- start"]
    assert git(root, "rev-list", "--count", "HEAD") == "5\n"


def test_the_log_follows_a_move_and_its_undo_works(make_wiki):
    root = make_wiki({"a.md": PAGE, "b.md": "B.\n"})
    assert kb_json("log")["repo"] is None
    commit_all(root, "Start")
    Wiki().move("a", "c", apply=True)
    moved = (root / "c.md").read_bytes()
    kb("page", "append", "c", stdin="- two\n")
    changes = kb_json("log", "c")["changes"]
    subjects = [(change["subject"], change["by_kb"]) for change in changes]
    assert subjects == [("Add to c.md", True), ("Move a.md to c.md", True), ("Start", False)]
    subprocess.run(shlex.split(changes[0]["undo"]), check=True, capture_output=True)
    assert (root / "c.md").read_bytes() == moved


@pytest.mark.parametrize(
    ("name", "path", "title"),
    [
        ("A/B testing", "concepts/a-b-testing.md", "A/B testing"),
        ("TCP/IP", "concepts/tcp-ip.md", "TCP/IP"),
        ("ci/cd pipeline", "concepts/ci-cd-pipeline.md", "ci/cd pipeline"),
        ("24/7", "concepts/24-7.md", "24/7"),
        ("guides/first-steps", "guides/first-steps.md", "First steps"),
        ("Old Notes/My Idea", "Old Notes/My Idea.md", "My Idea"),
        ("New/My Idea.md", "New/My Idea.md", "My Idea"),
    ],
)
def test_a_slash_alone_does_not_make_a_path(make_wiki, name, path, title):
    make_wiki({"Old Notes/one.md": "One.\n"})
    assert Wiki().new_page(name, "concept").path == path
    assert (Wiki().page(name).path, Wiki().page(name).title) == (path, title)


def test_page_without_a_verb_is_one_json_error(make_wiki):
    make_wiki({"one.md": "One.\n"})
    assert "needs one of: append" in str(json.loads(kb("page", "--json", code=2).stdout)["error"])
