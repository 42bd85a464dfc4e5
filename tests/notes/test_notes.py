import json
import os
import resource
import signal
import subprocess
import sys
import time
from datetime import datetime
from pathlib import Path

import pytest

from kb import KbError, Wiki
from kb.base.data_folder import inbox_dir

from support import commit_all, git, kb, kb_json, write_files

PAGES = {
    "projects/atlas.md": "---\ntitle: Atlas Maps\naliases: [maps]\n---\nThe map service.\n",
    "tools/postgres.md": "# Postgres\n\nThe database.\n",
    "apps.md": "# Good apps\n\nNote taking apps, compared, and inbox zero.\n",
    "a/twin.md": "One.\n",
    "b/twin.md": "Another.\n",
    "personal/pay.md": "---\nprivate: true\n---\nSalary.\n",
}


@pytest.fixture
def root(make_wiki):
    return make_wiki(PAGES)


def queued(wiki=None, **options):
    return [(note.path, note.text) for note in (wiki or Wiki()).inbox(**options).notes]


def note_files():
    return sorted(Path(inbox_dir(Wiki().config)).glob("*.json"))


def test_a_note_is_a_private_readable_file_outside_the_wiki(root, home):
    before = sorted(root.rglob("*"))
    note = kb_json("note", "maps", "Tiles é moved", "--source", "PR 7", "--kind", "decision", umask=0)
    expected = {"page": "maps", "path": "projects/atlas.md", "text": "Tiles é moved", "source": "PR 7"}
    assert note.items() >= {**expected, "kind": "decision", "state": "pending", "cwd": str(home)}.items()
    assert abs(datetime.fromisoformat(note["created"]).timestamp() - time.time()) < 120
    [file] = note_files()
    assert json.loads(file.read_text()).items() >= {**expected, "version": 1}.items()
    assert "Tiles é moved" in file.read_text()
    assert [path for path in (home / ".local/share/kb").rglob("*") if path.stat().st_mode & 0o077] == []
    assert sorted(root.rglob("*")) == before


def test_text_comes_from_stdin_or_starts_with_a_dash(root):
    kb("note", "atlas", stdin="\ufeffone\r\ntwo\r\n")
    kb("note", "atlas", "-", stdin="three")
    kb("note", "atlas", "--force is needed")
    kb("note", "atlas", "five", "words", "--source", "x")
    assert [text for _, text in queued()] == ["one\ntwo", "three", "--force is needed", "five words"]


def test_bad_notes_are_refused(root):
    assert "empty" in kb("note", "atlas", "  ", code=2).stderr
    assert "empty" in kb("note", "atlas", code=2).stderr
    assert "64 KiB" in kb("note", "atlas", stdin="x" * 65537, code=2).stderr
    with pytest.raises(KbError, match="no kind of note"):
        Wiki().note("atlas", "some text", kind="rumour")
    assert queued() == []


@pytest.mark.parametrize(
    "line", ["note taking apps", "note taking", "note taking apps compared", "inbox zero", "inbox done apps"]
)
def test_a_careless_lookup_is_a_search(root, line):
    assert kb_json(*line.split())["hits"][0]["path"] == "apps.md"
    assert queued(all=True) == []


def start(line):
    """The command with its stdin left open. Where it would wait for 10 s, it waits for 0.1 s."""
    script = """if 1:
        import select, kb.cli
        wait = select.select
        select.select = lambda r, w, x, seconds=None: wait(r, w, x, seconds and seconds / 100)
        kb.cli.run()
    """
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-c", script, *line.split()], text=True, **pipes)


def test_a_lookup_does_not_wait_on_a_silent_stdin(root):
    with start("note taking") as process:
        assert process.wait(60) == 0
        assert "apps.md" in process.stdout.read()


def test_unknown_and_ambiguous_names_stay_unfiled_until_assigned_or_known(root):
    typo = kb_json("note", "postgress", "vacuum runs nightly")
    assert (typo["path"], typo["suggestions"][0]) == (None, "tools/postgres.md")
    assert Wiki().note("twin", "which one").suggestions == ["a/twin.md", "b/twin.md"]
    Wiki().note("[[Redis#Use]]", "holds sessions")
    assert [path for path, _ in queued()] == [None] * 3
    assert queued(name="postgress") == [(None, "vacuum runs nightly")]

    kb("inbox", "assign", typo["id"][:5], "postgres")
    write_files(root, {"tools/redis.md": "# Redis\n"})
    assert [note.text for note in Wiki().get("postgres").notes] == ["vacuum runs nightly"]
    assert [note.text for note in Wiki().get("redis").notes] == ["holds sessions"]
    assert queued()[-1] == (None, "which one")


@pytest.mark.parametrize(
    "files",
    [
        {"old/atlas.md": "Moved.\n"},
        {"globe.md": "# Atlas Maps\n"},
        {"globe.md": "---\naliases: [atlas]\n---\n"},
        {"globe.md": "x\n", "meta/wiki-redirects.json": '{"atlas": "mid", "mid": "globe"}'},
        {"globe.md": "x\n", "meta/wiki-redirects.json": '{"projects/atlas": "globe"}'},
    ],
)
def test_notes_follow_renames(root, files):
    note = Wiki().note("atlas", "a fact")
    (root / "projects/atlas.md").unlink()
    write_files(root, files)
    path = next(iter(files))
    assert queued() == [(path, "a fact")]
    assert [shown.id for shown in Wiki().get(path).notes] == [note.id]
    assert Wiki().note(path, "a fact").id == note.id


def test_a_deleted_pages_note_does_not_land_on_its_namesake(root):
    Wiki().note("a/twin", "about the first")
    (root / "a/twin.md").unlink()
    assert queued() == [(None, "about the first")]
    assert Wiki().get("twin").notes == []


def test_a_repeat_is_not_doubled(root):
    wiki = Wiki()
    first = wiki.note("atlas", "runs on port 80")
    again = wiki.note("maps", "runs on  port 80\n", source="the log")
    assert (again.id, again.repeated, wiki.inbox().notes[0].source) == (first.id, True, "the log")
    assert wiki.note("postgres", "runs on port 80").id != first.id
    assert wiki.note("nowhere", "a b").id == wiki.note("Nowhere", "a b").id
    wiki.drop_notes(first.id)
    assert wiki.note("atlas", "runs on port 80").id != first.id


def test_parallel_writers_lose_none_and_double_none(root):
    script = """if 1:
        import os, kb, kb.notes.adding
        kb.Wiki().pages()
        gate, opener = os.pipe()
        children = []
        for number in range(40):
            if child := os.fork():
                children.append(child)
                continue
            os.close(opener)
            os.read(gate, 1)
            kb.Wiki().note("atlas", f"fact {number}")
            kb.Wiki().note("postgres", "said by all")
            os._exit(0)
        os.close(opener)
        assert not any(os.waitpid(child, 0)[1] for child in children)
    """
    subprocess.run([sys.executable, "-c", script], check=True, timeout=200)
    expected = [("projects/atlas.md", f"fact {number}") for number in range(40)]
    assert sorted(queued()) == sorted([*expected, ("tools/postgres.md", "said by all")])


def test_a_writer_killed_before_its_rename_leaves_no_note(root):
    Wiki().note("atlas", "was here first")
    script = """if 1:
        import os, sys, kb
        def die(event, args):
            if event == "os.rename" and "inbox" in args[0]:
                os.kill(os.getpid(), 9)
        sys.addaudithook(die)
        kb.Wiki().note("atlas", "never acknowledged")
    """
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    Wiki().note("atlas", "came after")
    assert [text for _, text in queued()] == ["was here first", "came after"]
    assert Wiki().inbox().damaged == []


def test_a_full_disk_hands_the_note_back_and_keeps_the_others(root):
    Wiki().note("atlas", "was here first")
    write_files(root, {"new.md": "The index has to be updated too.\n"})

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    failed = kb("note", "atlas", "long " * 400, code=2, preexec_fn=limit)
    assert "long " * 399 in failed.stderr and "disk space" in failed.stderr
    kb("note", "atlas", "this one fits", preexec_fn=limit)
    assert queued() == [("projects/atlas.md", "was here first"), ("projects/atlas.md", "this one fits")]
    assert len(os.listdir(inbox_dir(Wiki().config))) == 2


def test_an_unwritable_inbox_prints_the_note_and_the_setting(root, home):
    (home / "blocked").write_text("a file, where a folder is needed")
    blocked = {"XDG_DATA_HOME": str(home / "blocked")}
    failed = kb("note", "atlas", "keep me", "--source", "PR 7", "--json", code=2, env=blocked)
    for part in ("keep me", "PR 7", "allowWrite", "writable_roots", "XDG_DATA_HOME"):
        assert part in failed.stderr
    assert json.loads(failed.stdout)["note"]["text"] == "keep me"


def test_done_and_drop_archive(root):
    ids = [Wiki().note(name, "a fact").id for name in ("postgres", "atlas", "apps")]
    assert kb("inbox").stdout.split("\n")[0:6:2] == ["apps.md", "projects/atlas.md", "tools/postgres.md"]
    assert "nothing was changed" in kb("inbox", "done", ids[0], "0000ffff", code=1).stderr
    assert len(queued()) == 3
    kb("inbox", "done", ids[0])
    kb("inbox", "drop", ids[1])
    assert [note["state"] for note in kb_json("inbox", "--all")["notes"]] == ["pending", "dropped", "done"]
    assert Wiki().get("atlas").notes == []
    assert Wiki().assign_note(ids[1], "atlas").state == "pending"
    assert len(queued()) == 2
    kb("inbox", "nosuchpage", "--all", code=1)


@pytest.mark.parametrize(
    "damage", [b"", b'{"version": 1, "id', b'{"a" 1}', b"[]", b'{"version": 3}', b'{"version": 1}']
)
def test_a_damaged_note_is_reported_and_hides_no_other(root, damage):
    Wiki().note("atlas", "to be damaged")
    [file] = note_files()
    Wiki().note("atlas", "still here")
    file.write_bytes(damage)
    listed = kb("inbox")
    assert "still here" in listed.stdout and str(file) in listed.stderr
    assert [note["text"] for note in kb_json("get", "atlas")["notes"]] == ["still here"]


def test_get_marks_notes_unreviewed_and_opens_no_others(root):
    Wiki().note("atlas", "red \x1b[31m alert")
    shown = kb("get", "atlas").stdout
    assert "unreviewed" in shown and "alert" in shown and "\x1b" not in shown + kb("inbox").stdout
    imports = kb("get", "postgres", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr.split()
    assert "kb.notes.filing" in imports
    assert not {"json", "subprocess", "kb.upkeep.freshness.judge"} & set(imports)


def test_worktrees_share_an_inbox_that_predates_git(root, tmp_path):
    write_files(root, {"kb.toml": ""})
    Wiki().note("atlas", "before git")
    commit_all(root)
    branch = tmp_path / "branch"
    git(root, "worktree", "add", "-q", branch)
    inside = kb("note", "atlas", "from a worktree", cwd=branch / "tools").stdout
    assert f"directly: {branch}/projects/atlas.md" in inside
    assert "directly" not in kb("note", "atlas", "from elsewhere").stdout
    assert queued(Wiki(branch)) == queued(Wiki(root))
    assert len(queued()) == 3


def test_a_named_wiki_keeps_its_notes_when_it_moves(root, tmp_path):
    Wiki().note("atlas", "before the name")
    write_files(root, {"kb.toml": 'name = "../home"\n'})
    assert len(Wiki().get("atlas").notes) == 1
    Wiki().note("atlas", "after the name")
    moved = root.rename(tmp_path / "moved")
    assert [text for _, text in queued(Wiki(moved))] == ["before the name", "after the name"]
    assert queued(Wiki(write_files(tmp_path / "other" / "moved", PAGES))) == []


def test_status_says_how_to_recover_an_unnamed_wikis_notes(root, tmp_path):
    Wiki().note("atlas", "left behind")
    moved = root.rename(tmp_path / "moved")
    advice = kb("status", "--wiki", moved).stdout.partition("If that is this wiki: ")[2]
    subprocess.run(advice, shell=True, check=True)
    assert queued(Wiki(moved)) == [("projects/atlas.md", "left behind")]


@pytest.mark.parametrize("limits", [{"deny": "personal"}, {"allow": "projects"}])
def test_a_limited_wiki_reveals_no_hidden_or_unfiled_note(root, limits):
    hidden = Wiki().note("pay", "secret raise")
    Wiki().note("salry", "secret typo")
    Wiki().note("atlas", "open fact")
    wiki = Wiki(**limits)
    assert queued(wiki, all=True) == [("projects/atlas.md", "open fact")]
    assert "secret" not in wiki.harvest().text
    assert wiki.status().notes == 1
    guess = wiki.note("pay", "secret raise")
    assert (guess.path, guess.repeated, guess.suggestions) == (None, False, [])
    for change in (wiki.drop_notes, wiki.apply_notes):
        with pytest.raises(KbError, match="no note has the id"):
            change(hidden.id)


@pytest.mark.parametrize(
    "line", ["note twin tips", "note twin", "inbox zero", "inbox qqqq", "inbox done right"]
)
def test_words_that_name_no_single_page_are_a_search_and_say_so(root, line):
    done = kb("--json", *line.split())
    assert "hits" in json.loads(done.stdout) and "read as a search" in done.stderr
    assert queued(all=True) == []


def test_one_word_is_a_note_for_one_page_or_with_a_source(root):
    kb("note", "atlas", "retired")
    kb("note", "twin", "tips", "--source", "a call")
    assert set(queued()) == {("projects/atlas.md", "retired"), (None, "tips")}


def test_a_silent_stdin_is_an_error_unless_a_dash_asks_to_wait(root):
    patient = [start(line) for line in ("note atlas -", "page append apps -", "page append apps --text -")]
    begun = start("note postgres")
    begun.stdin.write("Begun, ")
    begun.stdin.flush()
    silent = ["note atlas", "note atlas --source s", "page write atlas", "page append atlas"]
    for line, process in [(line, start(line)) for line in silent]:
        with process:
            assert process.wait(60) == 2
            error = process.stderr.read()
            assert "put - after the name" in error and ("--text" if "page" in line else '"TEXT"') in error
    for number, process in enumerate([*patient, begun]):
        process.communicate(f"late {number}", timeout=60)
        assert process.returncode == 0
    assert set(queued()) == {("projects/atlas.md", "late 0"), ("tools/postgres.md", "Begun, late 3")}
    assert (root / "apps.md").read_text() == PAGES["apps.md"] + "\nlate 1\n\nlate 2\n"
    assert (root / "projects/atlas.md").read_text() == PAGES["projects/atlas.md"]
