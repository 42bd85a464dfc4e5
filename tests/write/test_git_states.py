"""Writes in every state that git can be in."""

import os
import shlex
import subprocess

import pytest

from kb import Refused, Wiki
from kb.base.git import run_git

from support import commit_all, git, kb, kb_json, write_files

# How to get into each state, how to leave it, and what kb calls it.
STATES = {
    "rebase": ("rebase side", "rebase --abort", "rebase"),
    "rebase-apply": ("rebase --apply side", "rebase --abort", "rebase"),
    "merge": ("merge side", "merge --abort", "merge"),
    "cherry-pick": ("cherry-pick side", "cherry-pick --abort", "cherry-pick"),
    "revert": ("revert --no-commit HEAD", "revert --abort", "revert"),
    "bisect": ("bisect start", "bisect reset", "bisect"),
    "detached": ("switch --detach", "switch main", "detached"),
}


@pytest.fixture
def root(make_wiki):
    root = make_wiki({"atlas.md": "# Atlas\n", "clash.md": "base\n", "links.md": "[[atlas]]\n"})
    commit_all(root)
    for switch in (["-c", "side"], ["main"]):
        git(root, "switch", *switch)
        commit_all(write_files(root, {"clash.md": f"{switch[-1]}\n"}))
    return root


@pytest.mark.parametrize("state", STATES)
def test_harvest_and_moves_wait_until_git_is_settled(root, state):
    enter, leave, named = STATES[state]
    note = Wiki().note("atlas", "A fact")
    subprocess.run(["git", "-C", root, *enter.split()], capture_output=True)
    before = git(root, "status", "--porcelain"), git(root, "rev-parse", "HEAD")
    assert named in kb("harvest", "--apply", note.id, code=2).stderr
    for change in (
        lambda: Wiki().move("atlas", "globe", apply=True),
        lambda: Wiki().merge("links", "atlas", apply=True),
    ):
        with pytest.raises(Refused, match=named) as refusal:
            change()
        assert refusal.value.reason == "git"
    assert (git(root, "status", "--porcelain"), git(root, "rev-parse", "HEAD")) == before
    git(root, *leave.split())
    assert [each.id for each in Wiki().apply_notes(note.id).applied] == [note.id]
    assert git(root, "show", "main:atlas.md").count("A fact") == 1


def test_an_edit_on_a_detached_head_is_saved_but_not_committed(root):
    git(root, "switch", "--detach")
    commit = Wiki().append("atlas", "A line").commit
    assert commit.state == "refused" and "detached" in commit.reason
    assert git(root, "status", "--porcelain") == " M atlas.md\n"


def test_a_submodule_keeps_its_notes_pending(root, tmp_path):
    commit_all(outer := write_files(tmp_path / "outer", {"top.md": "# Top\n"}))
    git(outer, "-c", "protocol.file.allow=always", "submodule", "add", root, "inner")
    git(outer / "inner", "switch", "--detach")
    commit_all(outer)
    for wiki in (Wiki(outer), Wiki(outer / "inner")):
        note = wiki.note("atlas", "A fact")
        assert "detached" in wiki.apply_notes(note.id).failures[0]
        assert [each.id for each in wiki.inbox().notes] == [note.id]
    assert git(outer, "status", "--porcelain") == ""


@pytest.mark.parametrize("cause", ["git cannot be run", "another user"])
def test_a_git_that_fails_is_not_taken_for_none(root, tmp_path, cause):
    environment = {"PATH": str(tmp_path)}
    if cause == "another user":
        if os.geteuid():
            pytest.skip("only root can give a folder away")
        environment = {}
        os.chown(root, 12345, 12345)
    commit = kb_json("page", "append", "atlas", "--text", "A line", env=environment)["commit"]
    assert commit["state"] == "refused" and cause in commit["reason"]
    assert cause in kb("log", env=environment, code=2).stderr
    assert (
        cause in kb("harvest", "--apply", Wiki().note("atlas", "A fact").id, env=environment, code=2).stderr
    )
    assert len(Wiki().inbox().notes) == 1


def test_a_harvest_that_is_repeated_after_a_move_doubles_nothing(root):
    wiki = Wiki()
    notes = [wiki.note("links", text, source="s").id for text in ("See [[atlas]]", "See [[clash]]", "Plain")]
    (root / ".git/index.lock").touch()
    assert wiki.apply_notes([notes[0], notes[2]]).failures
    (root / ".git/index.lock").unlink()
    wiki.move("atlas", "globe", apply=True)
    assert len(wiki.apply_notes(notes).applied) == 3
    said = [
        line.partition(": ")[2] for line in (root / "links.md").read_text().splitlines() if line[:2] == "- "
    ]
    assert sorted(said) == [f"{text} (source: s)" for text in ("Plain", "See [[clash]]", "See [[globe]]")]


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_note_stays_with_its_page_when_another_takes_the_path(root, by_hand):
    commit_all(write_files(root, {"plan.md": "---\ntitle: Salary plan\nprivate: true\n---\n"}))
    Wiki().note("plan", "A private fact")
    if by_hand:
        git(root, "mv", "plan.md", "pay.md")
    else:
        Wiki().move("plan", "pay", apply=True)
    write_files(root, {"plan.md": "# Launch plan\n"})
    assert [note.path for note in Wiki().inbox().notes] == ["pay.md"]
    assert (len(Wiki().get("pay.md").notes), Wiki().get("plan.md").notes) == (1, [])


def test_a_private_pages_note_never_files_itself_under_a_public_one(root):
    write_files(root, {"plan.md": "---\nprivate: true\n---\n"})
    note = Wiki().note("plan", "A private fact")
    write_files(root, {"plan.md": "Public now, or another page.\n"})
    assert [each.path for each in Wiki().inbox().notes] == [None]
    assert Wiki(public=True).inbox().notes == []
    assert Wiki().assign_note(note.id, "plan").path == Wiki().inbox().notes[0].path == "plan.md"


def test_an_empty_git_folder_is_no_checkout(make_wiki):
    root = make_wiki({"a.md": "A page.\n"})
    (root / ".git").mkdir()
    assert Wiki().append("a", "More.").commit.state == "no-git"


def test_a_slow_signer_leaves_no_lock_and_doctor_names_one_that_is_left(root, tmp_path, monkeypatch):
    signer = write_files(tmp_path, {"signer": "#!/bin/sh\nexec sleep 5\n"}) / "signer"
    signer.chmod(0o755)
    write_files(root, {"atlas.md": "# Atlas\n\nMore.\n"})
    signing = ("-c", "commit.gpgSign=true", "-c", f"gpg.program={signer}")
    done = run_git(str(root), *signing, "commit", "--only", "-m", "More", "atlas.md", timeout=1)
    assert done.code == 124 and list((root / ".git").glob("*.lock")) == [] and Wiki().doctor("pages").ok
    (root / ".git/index.lock").touch()
    monkeypatch.setattr("kb.write.commit._BUSY_SECONDS", 0)
    assert "index.lock: keeps git from committing" in kb("doctor", "--only", "pages", code=1).stdout


def test_an_lfs_pointer_is_reported_and_is_no_page(root):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'4d' * 32}\nsize 12345\n"
    files = {"big.md": pointer, "log.csv": pointer}
    write_files(root, files | {"kb.toml": 'records = ["*.csv"]', "about.md": f"Pointers:\n\n{pointer}"})
    assert kb("doctor", "--only", "pages", code=1).stdout.count("git LFS pointer") == 2
    assert [hit.path for hit in Wiki().search("oid sha256 size")] == ["about.md"]
    note = Wiki().note("big", "A fact").id
    for line in (
        "get big", "page append big --text More", "page write big --text New --force", "page checked big",
        "page merge big atlas --apply", f"harvest --apply {note}", "record add log --set a=b",
        "sql 'SELECT * FROM log'",
    ):  # fmt: skip
        done = kb(*shlex.split(line), code=(1, 2))
        assert "git LFS pointer" in done.stdout + done.stderr, line
    assert {path: (root / path).read_text() for path in files} == files
