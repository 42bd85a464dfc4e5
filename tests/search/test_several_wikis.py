import os
import re
import tomllib

import pytest

from kb import KbError, Wiki
from kb.base.data_folder import inbox_dir
from kb.setup import init_wiki

from support import commit_all, git, kb, kb_json, write_files

HOME_PAGES = {
    "boat.md": "> A small boat.\n\nThe rudder is oak.\n",
    "index.md": "> Things at home, such as a rudder and a shed.\n",
    "money/loan.md": "---\nprivate: true\n---\n> The loan paid for a rudder.\n",
}
WORK_PAGES = {
    "rudder.md": "> Rudder is the deploy tool.\n\nIt runs on Mondays.\n",
    "index.md": "> Things at work.\n",
    **{f"teams/t{n}.md": f"Team {n} runs things with the deploy tool.\n" for n in range(9)},
}


@pytest.fixture(autouse=True)
def roots(tmp_path):
    roots = write_files(tmp_path / "home", HOME_PAGES), write_files(tmp_path / "my job", WORK_PAGES)
    init_wiki(roots[0])
    init_wiki(roots[1], make_default=False, name="Work")
    return roots


def found(result):
    return [(hit.wiki, hit.path) for hit in result.hits]


def test_a_short_name_stands_for_its_folder(home, roots):
    for given in ("work", "WORK", "@work"):
        assert kb_json("--wiki", given, "get", "index")["file"] == str(roots[1] / "index.md")
    write_files(home, {"work/index.md": "A namesake.\n"})
    assert "A namesake" in kb("--wiki", "work", "get", "index").stdout
    assert "at work" in kb("get", "index", env={"KB_WIKI": "@work"}).stdout
    assert re.search("no wiki is called @wrok.*home, work", kb("--wiki", "@wrok", "boat", code=2).stderr)


def test_names_never_collide(home, tmp_path):
    other = write_files(tmp_path / "old" / "home", {"a.md": "a"})
    with pytest.raises(KbError, match="has the name work"):
        init_wiki(other, name="work")
    assert init_wiki(other).name == "old-home"
    assert list(tomllib.loads((home / ".config/kb/config.toml").read_text())["wikis"]) == [
        "home",
        "work",
        "old-home",
    ]


@pytest.mark.parametrize("query", ["oak rudder", "things that run", "deploy tool mondays"])
def test_together_they_score_as_one_wiki_that_holds_both(tmp_path, query):
    both = write_files(write_files(tmp_path / "both/x", HOME_PAGES).parent / "y", WORK_PAGES).parent
    one, joint = Wiki(both).search(query), Wiki().search(query, also="work")
    assert [hit.score for hit in joint.hits] == pytest.approx([hit.score for hit in one.hits], rel=0.1)
    assert joint.hits[0].path == one.hits[0].path[2:]


def test_each_hit_and_piece_names_its_wiki():
    result = kb_json("search", "index", "--all-wikis")
    assert result["wikis"] == {"home": "@home", "work": "@work"}
    named = {(hit["wiki"], hit["path"]) for hit in result["hits"][:2]}
    assert named == {("home", "index.md"), ("work", "index.md")}
    for command in ("search", "context"):
        printed = kb(command, "oak rudder mondays", "--also", "work").stdout
        assert re.search(r"rudder\.md.*work", printed) and re.search(r"boat\.md.*home", printed)


def test_each_keeps_its_own_limits_and_inbox(roots):
    assert ("home", "money/loan.md") in found(Wiki("work").search("loan", all_wikis=True))
    for result in (
        Wiki("work", public=True).search("loan", all_wikis=True),
        Wiki("work", deny="money").search("loan", also="home"),
        Wiki("work").search("loan", also=Wiki("home", deny="money")),
    ):
        assert "paid" not in str(result.to_dict())
    Wiki("work").note("rudder", "Rudder now runs daily")
    assert Wiki().inbox().notes == []
    assert [note.text for note in Wiki().search("rudder daily", also="work").notes] == [
        "Rudder now runs daily"
    ]


def test_a_wiki_that_has_gone_stops_only_a_search_that_names_it(roots):
    roots[1].rename(roots[1].with_name("moved"))
    assert kb_json("search", "boat", "--all-wikis")["hits"][0]["path"] == "boat.md"
    assert "my job" in kb("search", "boat", "--also", "work", code=2).stderr


def test_a_cards_commands_reach_its_own_wiki_from_anywhere(roots):
    for name, elsewhere in (("work", roots[0]), ("home", roots[1])):
        card = Wiki(name).card().text
        command = re.search(r"`kb (.*)note NAME", card)[1].split()
        kb(*command, "note", "index", f"For {name}", cwd=elsewhere)
        assert card.startswith(f"# Wiki: {name}\n")
    assert [note.text for name in ("work", "home") for note in Wiki(name).inbox().notes] == [
        "For work",
        "For home",
    ]


def test_a_path_in_another_letter_case_is_the_same_wiki(tmp_path):
    root = write_files(tmp_path / "Notes", {"boat.md": "> A boat.\n"})
    if not os.path.exists(typed := tmp_path / "nOTES"):
        pytest.skip("this file system tells letter case apart")
    commit_all(root)
    assert inbox_dir(Wiki(typed).config) == inbox_dir(Wiki(root).config)
    Wiki(typed).append("boat", "It floats.")
    assert git(root, "status", "--short") == "" and "It floats" in git(root, "show")


def test_paths_that_differ_in_case_on_disk_are_two_wikis(tmp_path):
    lower, upper = (write_files(tmp_path / name, {"a.md": name}) for name in ("notes", "NOTES"))
    assert (Wiki(lower).config.root == Wiki(upper).config.root) == lower.samefile(upper)


def test_a_filter_that_leaves_only_the_other_wiki_still_names_it():
    assert "--wiki @work" in kb("search", "team", "--also", "work", "--in", "teams").stdout
    assert "(wiki work" in kb("context", "team 3", "--all-wikis", "--allow", "teams").stdout
