"""Replacing text, several edits as one commit, binding a repo, and finding a subject's owner."""

import json

import pytest

from kb import KbError, Wiki

from support import commit_all, git, kb, kb_json, write_files

ATLAS = "# Atlas\n\nThe request timeout is 30 s,\nunless a job is slow.\n\n## Jobs\n\nA job waits 30 s.\n"


@pytest.fixture
def root(make_wiki):
    root = make_wiki({"atlas.md": ATLAS, "other.md": "# Other\n"})
    commit_all(root)
    return root


def commits(root):
    assert git(root, "status", "--porcelain") == ""
    return int(git(root, "rev-list", "--count", "HEAD")) - 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_replace_changes_those_bytes_alone(root, encoding):
    text = ATLAS.replace("\n", "\r\n")
    write_files(root, {"atlas.md": text.encode(encoding)})
    kb("page", "replace", "atlas", "--old", "30 s,\nunless", "--new", "\\1 é,\nif")
    assert (root / "atlas.md").read_bytes() == text.replace("30 s,\r\nunless", "\\1 é,\r\nif").encode(
        encoding
    )


def test_the_old_text_must_be_there_once(root):
    assert "(lines: 3, 8)" in kb("page", "replace", "atlas", "--old", "30 s", "--new", "x", code=2).stderr
    missed = kb_json("page", "replace", "atlas", "--old", "Request timeout is 30s", "--new", "x", code=2)
    assert (missed["refused"], missed["near"][0]["line"]) == ("no-match", 3)
    assert commits(root) == 0
    kb("page", "replace", "atlas", "--section", "Jobs", "--old", " 30 s", "--new", "")
    assert (root / "atlas.md").read_text() == ATLAS.replace("waits 30 s", "waits")


@pytest.mark.parametrize(
    "flags, reason",
    [
        (["--new", "(rest unchanged)"], "placeholder"),
        (["--new", "\n```\n"], "unclosed"),
        (["--new", "x", "--if-hash", "00000000"], "changed"),
    ],
)
def test_replace_has_the_usual_guards(root, flags, reason):
    assert kb_json("page", "replace", "atlas", "--old", "is slow.", *flags, code=2)["refused"] == reason


def test_a_public_view_cannot_find_a_comments_words(root):
    write_files(root, {"other.md": "# Other\n\nText. %% the buyer is Wren %%\n"})
    with pytest.raises(KbError, match="does not have the old text") as refusal:
        Wiki(public=True).replace("other", "the buyer is", "x")
    assert "Wren" not in str(refusal.value)


def test_append_makes_a_missing_timeline_but_no_other_section(root):
    kb("page", "append", "other", "--section", "Timeline", "--text", "- began")
    assert (root / "other.md").read_text() == "# Other\n\n## Timeline\n\n- began\n"
    assert "Timelime" in kb("page", "append", "atlas", "--section", "Timelime", "--text", "x", code=1).stderr


def test_many_pages_are_checked_in_one_commit_or_none_is(root):
    kb("page", "checked", "atlas", "nowhere", code=1)
    assert commits(root) == 0
    kb("page", "checked", "atlas", "other")
    assert commits(root) == 1 and all(page.updated for page in Wiki().pages())


EDITS = [
    {"action": "new", "name": "Wren", "type": "person"},
    {"action": "append", "name": "wren", "text": "Runs Atlas."},
    {"action": "replace", "name": "atlas", "old": "is 30 s", "new": "is 90 s"},
    {"action": "set", "name": "atlas", "key": "status", "value": "active"},
]


@pytest.mark.parametrize("text", [json.dumps(EDITS, indent=2), "\r\n".join(map(json.dumps, EDITS))])
def test_a_batch_is_one_commit(root, text):
    assert len(kb_json("page", "batch", "-", stdin=text)["edits"]) == 4
    assert commits(root) == 1 and "Runs Atlas." in Wiki().get("wren").text
    assert Wiki().page("atlas").status == "active" and "is 90 s" in Wiki().get("atlas").text


@pytest.mark.parametrize(
    "last, cause",
    [
        (EDITS[2], "edit 5 of 5 failed"),
        ({"action": "rm", "name": "atlas"}, "edit 5 needs an `action`"),
        ({"action": "append", "name": "atlas"}, "has no `text`"),
        ({"action": "checked", "name": "atlas", "txet": "x"}, "has `txet`"),
    ],
)
def test_one_bad_edit_stops_them_all(root, last, cause):
    assert cause in kb("page", "batch", "-", stdin=json.dumps([*EDITS, last]), code=2).stderr
    assert commits(root) == 0


def test_a_repo_is_meant_from_the_callers_folder(root, home):
    commit_all(code := write_files(home / "code/atlas", {"a.py": ""}))
    assert kb_json("page", "set", "atlas", "repo", ".", cwd=code)["warnings"] == []
    assert Wiki().page("atlas").repos == ["~/code/atlas"]
    assert "not a git repo" in kb("page", "set", "atlas", "repo", "code", cwd=home).stdout
    assert "the wiki itself" in kb("page", "set", "atlas", "repo", ".", cwd=root).stdout


def test_no_log_or_report_owns_a_subject(root, home):
    words = "The request timeout of a slow job. " * 5
    write_files(root, dict.fromkeys(["log.md", "lint-report.md", "journal/2026-01-02.md"], words))
    Wiki().capture(write_files(home, {"call.txt": words}) / "call.txt")
    assert Wiki().captures().captures[0].owners == ["atlas.md"]
