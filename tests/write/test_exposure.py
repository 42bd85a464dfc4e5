"""No write shows a text to someone who could not see it, unless it says so."""

import json

import pytest

from kb import KbError, Move, PageEdit, Refused, Wiki

from support import commit_all, git, kb, kb_json, made_up_key, write_files

SECRET = "# Diary\n\nThe wombat sleeps.\n"
DRAFT = f"---\ndraft: true\n---\n{SECRET}"
CASCADE = {"old/_index.md": "---\ncascade:\n  draft: true\n---\n# Old\n", "old/diary.md": SECRET}
MOVE = ["mv", "diary", "new/journal.md", "--apply", "--force"]


def rewrite(name):
    return ["write", name, "--text", f"---\ntitle: T\n---\n{SECRET}", "--force"]


def shown(*limit):
    return kb(*limit, "context", "wombat").stdout


@pytest.mark.parametrize(
    ("files", "line"),
    [
        ({"diary.md": SECRET, ".gitignore": "diary.md"}, MOVE),
        ({"_drafts/diary.md": SECRET}, MOVE),
        ({"inner/diary.md": SECRET, "inner/kb.toml": 'private = ["diary.md"]'}, MOVE),
        ({"v/diary.md": SECRET, ".obsidian/publish.json": '{"excluded": ["v"]}'}, MOVE),
        ({"diary.md": SECRET, ".obsidian/publish.json": '{"included": ["new"]}'}, MOVE),
        (CASCADE, MOVE),
        (CASCADE, ["mv", "old/_index.md", "new/", "--apply", "--force"]),
        (CASCADE, ["write", "old/_index.md", "--text", "---\ntitle: Old\n---\n# Old\n"]),
        (CASCADE, ["set", "old/_index.md", "cascade", "--unset"]),
        ({"diary.md": DRAFT}, rewrite("diary")),
        ({"diary.md": f"---\nprivate: true\n---\n{SECRET}"}, rewrite("diary")),
        ({"diary.md": f"---\npublishDate: 2999-01-01\n---\n{SECRET}"}, rewrite("diary")),
        ({"diary.md": DRAFT}, ["replace", "diary", "--old", "true", "--new", "false"]),
        ({"diary.md": DRAFT}, ["merge", "diary", "open", "--apply", "--force"]),
        ({"diary.md": f"---\nstatus: draft\n---\n{SECRET}"}, ["set", "diary", "status", "active"]),
        ({"diary.md": f"---\ntags: [private]\n---\n{SECRET}"}, ["set", "diary", "tags", "pets"]),
        ({"diary.md": f"{SECRET}\n#private\n"}, ["replace", "diary", "--old", "#private", "--new", ""]),
        *(
            ({"a.md": f"Ada leads. {comment}\n"}, ["replace", "a", "--old", "Ada", "--new", start])
            for comment, start in [
                ("<!-- The wombat sleeps. -->", "    Ada"),
                ("<!-- The wombat sleeps. --> `x`", "`Ada"),
                ("%% The wombat sleeps. %%", "%% Ada"),
            ]
        ),
    ],
)
def test_a_write_that_would_publish_needs_the_flag(make_wiki, files, line):
    commit_all(root := make_wiki({"open.md": "# Open\n", **files}))
    assert "sleeps" not in shown("--public")
    refused = kb("page", *line, "--json", code=2)
    assert "add --publish" in refused.stderr and json.loads(refused.stdout)["refused"] == "private"
    assert not git(root, "status", "--porcelain") and git(root, "rev-list", "--count", "HEAD") == "1\n"
    assert "the effect of --publish is to" in kb("page", *line, "--publish").stdout
    assert "sleeps" in shown("--public")


@pytest.mark.parametrize("route", ['deny = ["hr"]', 'allow = ["new"]'])
def test_a_move_into_a_route_needs_the_flag(make_wiki, route):
    make_wiki({"kb.toml": f"[routes.ops]\n{route}", "hr/diary.md": SECRET, "hr/b.md": "", "new/c.md": ""})
    assert "show hr/diary.md to the route ops" in kb("page", *MOVE, code=2).stderr
    kb("page", *MOVE, "--publish")
    assert "sleeps" in shown("--route", "ops")


@pytest.mark.parametrize(
    ("files", "line"),
    [
        ({"diary.md": SECRET, ".gitignore": "diary.md\nnew/"}, MOVE),
        ({"old/diary.md": SECRET, "old/.gitignore": "diary.md"}, ["mv", "old/", "new/", "--apply"]),
        ({"p/diary.md": SECRET, "kb.toml": 'private = ["p"]'}, MOVE),
        (CASCADE, ["mv", "old/", "new/", "--apply"]),
        ({"diary.md": DRAFT}, MOVE),
        ({"diary.md": DRAFT}, ["merge", "open", "diary", "--apply"]),
        ({"diary.md": DRAFT}, ["write", "diary", "--text", SECRET + "\nIt snores.\n"]),
        ({"a.md": "<!-- The wombat sleeps. -->\n"}, ["write", "a", "--text", "The wombat wakes.", "--force"]),
    ],
)
def test_a_write_that_keeps_it_hidden_needs_none(make_wiki, files, line):
    commit_all(root := make_wiki({"open.md": "# Open\n", **files}))
    was_committed = "sleeps" in git(root, "log", "-p")
    kb("page", *line)
    assert "sleeps" not in shown("--public")
    assert ("sleeps" in git(root, "log", "-p")) == was_committed


def test_setting_a_key_that_is_only_for_that_says_so(make_wiki):
    make_wiki({"diary.md": DRAFT, "pay.md": f"---\nprivate: true\n---\n{SECRET}"})
    unrelated = PageEdit(action="set", name="pay", key="draft", value="false")
    with pytest.raises(Refused, match="private page pay"):
        Wiki().edit([unrelated, PageEdit(action="write", name="pay", text=f"---\na: b\n---\n{SECRET}")])
    kb("page", "set", "diary", "draft", "--unset")
    kb("page", "set", "pay", "private", "false")
    assert len(Wiki(public=True).pages()) == 2


def test_a_limited_caller_cannot_publish_and_learns_no_name(make_wiki):
    make_wiki({"_index.md": "---\ndraft: false\ncascade:\n  draft: true\n---\n", "old/diary.md": SECRET})
    line = ["--deny", "old", "page", "set", "_index.md", "cascade", "--unset"]
    said = kb(*line, code=2).stderr
    assert "a page outside your limits" in said and "diary" not in said and "--publish" not in said
    assert "cannot publish" in kb(*line, "--publish", code=2).stderr


def test_a_public_caller_can_neither_find_nor_drop_nor_unmask_a_key(make_wiki):
    key = made_up_key("", 20)
    text = f"---\ntitle: A\n# quokka\n---\nThe password: {key}\n\nSome more words stand here.\n"
    root, public = make_wiki({"a.md": text}), Wiki(public=True)
    for edit in (
        lambda: public.replace("a", key[:3], "x"),
        lambda: public.replace("a", "quokka", "x"),
        lambda: public.replace("a", "The password: x", "x"),
        lambda: public.replace("a", "password:", "word"),
        lambda: public.write_page("a", public.get("a", full=True).text),
    ):
        with pytest.raises(Refused) as refused:
            edit()
        assert key not in f"{refused.value} {refused.value.details()}"
    assert (root / "a.md").read_text() == text


@pytest.mark.parametrize("state", ["changed", "staged", "untracked"])
@pytest.mark.parametrize(
    "line", [["checked", "a"], ["mv", "a", "c", "--apply"], ["mv", "b", "c", "--apply", "--force"]]
)
def test_a_key_that_git_lacks_is_not_committed_in_passing(make_wiki, state, line):
    key = made_up_key()
    commit_all(root := make_wiki({"b.md": "# B\n"} | ({} if state == "untracked" else {"a.md": "[[b]]\n"})))
    write_files(root, {"a.md": f"[[b]]\n\n{key}\n"})
    if state == "staged":
        git(root, "add", "a.md")
    said = kb("page", *line, code=2).stderr
    assert "a.md:3" in said and "--publish" in said and key not in said + git(root, "log", "-p")
    kb("page", *line, "--publish")
    assert key in git(root, "log", "-p")


def test_a_key_that_is_committed_or_taken_out_stops_nothing(make_wiki):
    old, new = made_up_key(), made_up_key("ghs_")
    commit_all(root := make_wiki({"a.md": f"{old}\n"}))
    write_files(root, {"a.md": f"{old}\n\nAnd {new}\n"})
    assert kb_json("page", "replace", "a", "--old", new, "--new", "none")["commit"]["id"]
    assert new not in git(root, "log", "-p")


@pytest.mark.parametrize(
    "files",
    [
        {"kb.toml": 'private = ["people/"]', "people/ann.txt": SECRET},
        {".gitignore": "people/", "people/ann.txt": SECRET},
        {"people/ann.md": f"---\nprivate: true\n---\n{SECRET}"},
    ],
)
@pytest.mark.parametrize("is_own", [True, False])
def test_a_hidden_file_is_captured_only_where_it_stays_hidden(make_wiki, tmp_path, files, is_own):
    commit_all(root := make_wiki({"a.md": "# A\n"}))
    commit_all(home := root if is_own else tmp_path / "other")
    source = next((write_files(home, files) / "people").iterdir())
    assert "add --publish" in kb("raw", "add", source, code=2).stderr
    assert not (root / ".raw").exists()
    write_files(root, {".git/info/exclude": ".raw/\n"})
    kb("raw", "add", source)
    assert "sleeps" not in git(root, "log", "-p")


def test_a_capture_in_a_searched_folder_is_seen_by_no_more_people(make_wiki):
    make_wiki({"kb.toml": 'raw = "raw"\n[routes.ops]\ndeny = ["hr"]', "hr/pay.md": SECRET, "raw/a.md": "# A"})
    with pytest.raises(Refused, match="to the route ops"):
        Wiki().capture(Wiki().config.file("hr/pay.md"))
    assert Wiki().capture(Wiki().config.file("hr/pay.md"), publish=True).name == "pay.md"


def test_a_repo_that_ignores_all_it_does_not_list_hides_no_source(make_wiki, home):
    commit_all(write_files(home, {".gitignore": "*\n", "Downloads/call.txt": "A call."}))
    commit_all(make_wiki({"a.md": "# A\n"}))
    assert Wiki().capture(home / "Downloads/call.txt").commit.id


def test_a_journal_that_came_with_the_repo_is_not_carried_out(make_wiki):
    step = {"path": "diary.md", "before": None, "after": None, "to": "b.md", "mode": None, "optional": False}
    files = {
        ".kb-journal/steps.json": json.dumps({"version": 2, "message": "m", "steps": [step]}),
        ".kb-journal/progress.json": '{"done": 0, "undo": null}',
    }
    commit_all(root := make_wiki({".gitignore": "diary.md", "diary.md": SECRET, **files}))
    with pytest.raises(KbError, match="came with the repo"):
        Wiki().recover()
    assert (root / "diary.md").exists()


def test_a_harvest_leaves_a_new_page_with_a_key_uncommitted(make_wiki):
    commit_all(root := make_wiki({"a.md": "# A\n"}))
    write_files(root, {"new.md": f"{made_up_key()}\n"})
    done = Wiki().apply_notes([Wiki().note(name, "It grew.", source="s").id for name in ("a", "new")])
    assert len(done.applied) == 2 and done.commit.id and done.uncommitted == ["new.md"]
    assert made_up_key() not in git(root, "log", "-p")


def test_no_commit_names_a_page_that_git_ignores(make_wiki):
    pages = {"own/wombat.md": "# Wombat\n\n## Burrow\n", "own/b.md": "[[wombat]]", "a.md": "A.\n"}
    commit_all(root := make_wiki({".gitignore": "own/", **pages}))
    append = {"action": "append", "text": "More."}
    Wiki().edit([PageEdit(name="wombat", section="Burrow", **append), PageEdit(name="a", **append)])
    Wiki().apply_notes([Wiki().note(name, "A fact to keep.").id for name in ("wombat", "a")])
    assert "gets no redirect" in kb("page", "mv", "wombat", "own/quokka", "--apply").stdout
    Wiki().restructure([Move(action="mv", old=old, new=f"new-{old}") for old in ("quokka", "a")], apply=True)
    history = git(root, "log", "-p").lower()
    assert "move a.md to new-a.md" in history and history.count("an ignored page") == 4
    assert not [word for word in ("wombat", "burrow", "quokka") if word in history]
    assert (root / "own/b.md").read_text() == "[[new-quokka]]" and not git(root, "status", "--porcelain")
    assert [Wiki().get(name).path for name in ("wombat", "a")] == ["own/new-quokka.md", "new-a.md"]
