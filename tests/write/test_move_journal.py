"""A move is all or nothing, wherever it is killed."""

import itertools
import json
import os
import shutil

import pytest

from kb import Wiki
from kb.errors import KbError
from kb.search.links import LinkResolver

from support import changes_in, commit_all, git, is_killed, kb, write_files

PAGES = {
    "kb.toml": 'private = ["own"]\n',
    "own/a.md": "Alpha [b](../b.md).\n",
    "b.md": "Beta [[a]].\n",
    "c.md": "Gamma [[b]].\n",
    "d.md": "Delta [a](own/a.md) [[b]].\n",
}


def killed_at(root, count):
    moves = "[kb.Move(action='mv', old='a', new='x/z'), kb.Move(action='merge', old='b', new='c')]"
    return is_killed(f"kb.Wiki({str(root)!r}).restructure({moves}, apply=True)", count, changes_in(root))


def contents(root):
    files = (file for file in root.rglob("*") if file.is_file() and ".git" not in file.parts)
    return {str(file.relative_to(root)): file.read_text() for file in files}


def test_killed_at_every_step(tmp_path):
    whole = write_files(tmp_path / "whole", PAGES)
    commit_all(whole)
    start = shutil.copytree(whole, tmp_path / "start")
    assert not killed_at(whole, 1000)
    outcomes = []
    for count in itertools.count():
        root = shutil.copytree(start, tmp_path / f"at{count}")
        if not killed_at(root, count):
            break
        wiki = Wiki(root)
        for name, word in zip("abcd", ("Alpha", "Beta", "Gamma", "Delta"), strict=True):
            assert word in wiki.get(name).text
        assert wiki.page("a").private
        assert LinkResolver(wiki.reader()).resolve("d.md", *wiki.page("d").links[0][:2]) == wiki.page("a")
        wiki.recover() if count % 2 else wiki.intake()
        assert contents(root) in (PAGES, contents(whole))
        outcomes.append(contents(root) == PAGES)
        assert git(root, "status", "--porcelain") == ""
        assert int(git(root, "rev-list", "--count", "HEAD")) == 2 - outcomes[-1]
    assert outcomes.count(True) >= 1 and outcomes.count(False) >= 8


@pytest.mark.parametrize("edited, state", [("d.md", "finished"), ("b.md", "undone"), ("x/z.md", "undone")])
def test_an_edit_made_after_the_kill_is_never_lost(tmp_path, edited, state):
    root = write_files(tmp_path / "wiki", PAGES)
    assert killed_at(root, 5)
    write_files(root, {edited: "By hand.\n"})
    assert Wiki(root).recover().state == state
    assert contents(root)[edited] == "By hand.\n"
    assert (contents(root) == {**PAGES, edited: "By hand.\n"}) == (state == "undone")


def test_a_page_is_not_deleted_once_its_merged_text_is_gone(tmp_path):
    root = write_files(tmp_path / "wiki", PAGES)
    assert killed_at(root, 11)
    assert "Beta" in contents(root)["c.md"] and "b.md" in contents(root)
    write_files(root, {"c.md": PAGES["c.md"]})
    assert Wiki(root).recover().state == "undone"
    assert contents(root) == PAGES


def test_the_next_writer_finishes_the_move(tmp_path):
    root = write_files(tmp_path / "wiki", PAGES)
    assert killed_at(root, 5)
    assert Wiki(root).append("a", "More.").path == "x/z.md"
    assert Wiki(root).recover() is None


@pytest.mark.parametrize(
    "path, version",
    [("../out.md", 1), ("link/out.md", 1), (".git/x.md", 1), ("kb.toml", 1), ("set.md", 1), ("new.md", 2)],
)
def test_a_journal_can_touch_only_pages(make_wiki, tmp_path, path, version):
    step = {"path": path, "before": None, "after": "eA==", "to": None, "mode": None, "optional": False}
    root = make_wiki(
        {
            ".kb-journal/steps.json": json.dumps({"version": version, "message": "m", "steps": [step]}),
            ".kb-journal/progress.json": '{"done": 0, "undo": null}',
        }
    )
    (root / "link").symlink_to(tmp_path)
    (root / "set.md").symlink_to("kb.toml")
    with pytest.raises(KbError, match="journal"):
        Wiki().recover()
    assert not os.path.exists(root / path)


def test_status_names_a_killed_move_until_the_intake_settles_it(tmp_path):
    root = write_files(tmp_path / "wiki", PAGES)
    assert killed_at(root, 5)
    assert "unfinished. `kb intake` settles it" in kb("status", "--wiki", root).stdout
    assert Wiki(root).status().unfinished_move is True
    kb("intake", "--wiki", root)
    assert "unfinished." not in kb("status", "--wiki", root).stdout
