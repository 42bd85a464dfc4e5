"""A move, a batch or a harvest is all or nothing, wherever it is killed."""

import itertools
import json
import os
import shutil
import signal
import sys
import traceback
from base64 import b64encode

import pytest

from kb import Move, PageEdit, Wiki
from kb.base.data_folder import inbox_dir
from kb.errors import KbError
from kb.search.links import LinkResolver

from support import commit_all, git, kb, write_files

PAGES = {
    "kb.toml": 'private = ["own"]\n',
    "own/a.md": "Alpha [b](../b.md).\n",
    "b.md": "Beta [[a]].\n",
    "c.md": "Gamma [[b]].\n",
    "d.md": "Delta [a](own/a.md) [[b]].\n",
}


def is_killed(work, count, *folders):
    """Kills `work` after `count` renames and removals in these folders. A fork saves Python's start."""
    prefixes, steps = tuple(f"{folder}/" for folder in folders), itertools.count()

    def watch(event, args):
        if event in ("os.rename", "os.remove") and str(args[0]).startswith(prefixes) and next(steps) == count:
            os.kill(os.getpid(), signal.SIGKILL)

    if not (child := os.fork()):
        try:
            sys.addaudithook(watch)
            work()
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return status != 0


def killed_at(root, count):
    moves = [Move(action="mv", old="a", new="x/z"), Move(action="merge", old="b", new="c")]
    Wiki(root).restructure(moves)  # only the plan, so that the fork has its imports and its index
    return is_killed(lambda: Wiki(root).restructure(moves, apply=True), count, root)


def commits(root):
    assert git(root, "status", "--porcelain") == ""
    return int(git(root, "rev-list", "--count", "HEAD")) - 1


def contents(root):
    files = (file for file in root.rglob("*") if file.is_file() and ".git" not in file.parts)
    return {str(file.relative_to(root)): file.read_text() for file in files}


def test_a_move_killed_at_every_step(tmp_path):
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
        assert commits(root) == (0 if outcomes[-1] else 1)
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
    [("../out.md", 1), ("link/out.md", 1), (".git/x.md", 1), ("kb.toml", 1), ("set.md", 1), ("new.md", 3)],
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


def test_a_batch_killed_at_every_step(tmp_path):
    edits = [
        PageEdit(action="new", name="Wren", type="person"),
        PageEdit(action="append", name="wren", text="Runs Atlas."),
        PageEdit(action="replace", name="atlas", old="30 s", new="90 s"),
    ]
    for count in itertools.count():
        commit_all(root := write_files(tmp_path / str(count), {"atlas.md": "It waits 30 s.\n"}))
        wiki = Wiki(root)
        if not is_killed(lambda wiki=wiki: wiki.edit(edits), count, root):
            break
        wiki.recover()
        assert commits(root) == (len(wiki.pages()) == 2) == ("90 s" in wiki.get("atlas").text)
    assert count >= 3


def harvest_killed_at(root, count, by_hand=None):
    """Of a note for b.md, and two for c.md. Returns them, or None if it was not killed."""
    commit_all(write_files(root, PAGES))
    write_files(root, by_hand or {})
    wiki = Wiki(root)
    notes = [wiki.note(name, text) for name, text in zip("bcc", ("See [[d]]", "One", "Two"), strict=True)]
    ids, folders = [note.id for note in notes], (root, inbox_dir(wiki.config))
    return notes if is_killed(lambda: Wiki(root).apply_notes(ids), count, *folders) else None


def times_written(root, notes):
    return [contents(root)[note.path].count(note.id) for note in notes]


def states(root):
    return [note.state for note in Wiki(root).inbox(all=True).notes]


def test_a_harvest_killed_at_every_step(tmp_path):
    outcomes = []
    for count in itertools.count():
        if not (notes := harvest_killed_at(root := tmp_path / str(count), count)):
            break
        written = times_written(root, notes)
        assert all(times or state == "pending" for times, state in zip(written, states(root), strict=True))
        Wiki(root).recover()
        outcomes.append(is_undone := contents(root) == PAGES)
        ending = times_written(root, notes), states(root), commits(root)
        assert ending == (([0] * 3, ["pending"] * 3, 0) if is_undone else ([1] * 3, ["done"] * 3, 1))
        assert Wiki(root).apply_notes([note.id for note in notes]).failures == []
        assert (times_written(root, notes), states(root), commits(root)) == ([1] * 3, ["done"] * 3, 1)
    assert outcomes.count(True) >= 1 and outcomes.count(False) >= 6


BETWEEN_THE_PAGES = 5  # b.md has its line, and c.md has not


def test_notes_that_are_dropped_after_the_kill_are_not_written(tmp_path):
    notes = harvest_killed_at(root := tmp_path / "wiki", BETWEEN_THE_PAGES)
    git(root, "checkout", "--", ".")
    Wiki(root).drop_notes([note.id for note in notes])
    Wiki(root).recover()
    assert (contents(root), commits(root), states(root)) == (PAGES, 0, ["dropped"] * 3)


def test_a_page_edited_after_the_kill_keeps_its_notes_pending(tmp_path):
    notes = harvest_killed_at(root := tmp_path / "wiki", BETWEEN_THE_PAGES)
    assert times_written(root, notes) == [1, 0, 0]
    write_files(root, {"c.md": "By hand.\n"})
    assert Wiki(root).recover().skipped == ["c.md"]
    assert (contents(root)["c.md"], states(root)) == ("By hand.\n", ["done", "pending", "pending"])
    assert git(root, "status", "--porcelain") == " M c.md\n"


def test_a_note_refiled_after_the_kill_stays_pending(tmp_path):
    notes = harvest_killed_at(root := tmp_path / "wiki", BETWEEN_THE_PAGES)
    Wiki(root).assign_note(notes[2].id, "d")
    Wiki(root).recover()
    assert [(note.path, note.text) for note in Wiki(root).inbox().notes] == [("c.md", "One"), ("d.md", "Two")]
    assert contents(root)["c.md"] == PAGES["c.md"]


def test_finishing_a_harvest_commits_no_work_in_progress(tmp_path):
    notes = harvest_killed_at(root := tmp_path / "wiki", BETWEEN_THE_PAGES, {"c.md": "Half a thought\n"})
    Wiki(root).move("a", "own/z", apply=True)
    assert (times_written(root, notes), states(root)) == ([1] * 3, ["done"] * 3)
    assert git(root, "status", "--porcelain") == " M c.md\n"


def test_a_journal_of_version_1_is_finished(make_wiki):
    before, after = (b64encode(text).decode() for text in (b"Old.\n", b"New.\n"))
    step = {"before": before, "after": after, "to": None, "mode": None, "optional": False}
    steps = [step | {"path": path} for path in ("a.md", "b.md")]
    commit_all(root := make_wiki({"a.md": "Old.\n", "b.md": "Old.\n"}))
    files = {
        "a.md": "New.\n",
        ".kb-journal/steps.json": json.dumps({"version": 1, "message": "Edit 2 pages", "steps": steps}),
        ".kb-journal/progress.json": '{"done": 1, "undo": null}',
    }
    write_files(root, files)
    assert Wiki().recover().subject == "Edit 2 pages"
    assert (contents(root), commits(root)) == ({"a.md": "New.\n", "b.md": "New.\n"}, 1)
