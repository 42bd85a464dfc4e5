"""Several machines, each a data folder of its own, and a real bare repo between them."""

import itertools
import json
import random
import shutil
import subprocess

import pytest

from kb import KbError, Wiki

from support import KB, commit_all, git, is_killed, kb, kb_json, made_up_key, write_files


@pytest.fixture
def root(make_wiki):
    return make_wiki({"atlas.md": "# Atlas\n", "other.md": "# Other\n"})


@pytest.fixture
def on(root, tmp_path, monkeypatch):
    """Switches this process and its children to a machine."""

    def switch(machine):
        monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / f"machine-{machine}"))
        return Wiki()

    return switch


def states(wiki):
    return sorted((note.text, note.path, note.state) for note in wiki.inbox(all=True).notes)


def test_a_note_and_its_state_travel(on, remote, root):
    commit_all(root)
    note = on("cloud").note("atlas", "It waits 90 s", source="a run", author="agent 7")
    assert kb_json("inbox", "sync", "--remote", remote)["sent"] == 1
    assert (on("home").sync_notes(remote).received, Wiki().sync_notes(remote).received) == (1, 0)
    (got,) = Wiki().inbox().notes
    assert (got.id, got.source, got.author, got.origin, got.cwd) == (
        note.id,
        "a run",
        "agent 7",
        remote,
        None,
    )
    for command in (["inbox"], ["get", "atlas"], ["search", "waits"]):
        assert "received from" in kb(*command).stdout
    Wiki().apply_notes(note.id)
    Wiki().sync_notes(remote)
    on("cloud").sync_notes(remote)
    assert states(Wiki()) == [("It waits 90 s", "atlas.md", "done")]
    assert git(remote, "for-each-ref", "--format=%(refname)") == "refs/heads/kb-notes\n"
    assert git(root, "for-each-ref", "--format=%(refname)") == "refs/heads/main\n"
    assert str(root) not in git(remote, "log", "-p", "kb-notes")


@pytest.mark.parametrize("seed", range(2))
def test_any_order_converges(on, remote, seed):
    generator, written = random.Random(seed), []
    for step in range(30):
        wiki, choice = on(generator.choice("abc")), generator.random()
        pending, every = wiki.inbox().notes, wiki.inbox(all=True).notes
        if choice < 0.25:
            written.append(wiki.note("atlas", f"fact {step}").text)
        elif choice < 0.45 and pending:
            generator.choice([wiki.mark_done, wiki.drop_notes])(pending[0].id)
        elif choice < 0.6 and every:
            wiki.assign_note(every[0].id, generator.choice(["atlas", "other"]))
        else:
            wiki.sync_notes(remote)
    for machine in "abcab":
        on(machine).sync_notes(remote)
    assert states(on("a")) == states(on("b")) == states(on("c"))
    assert [text for text, *_ in states(Wiki())] == sorted(written)
    assert [on(machine).sync_notes(remote).sent for machine in "abc"] == [0, 0, 0]


def test_racing_pushes_lose_nothing(on, remote):
    runs = []
    for machine in "abcde":
        on(machine).note("atlas", f"from {machine}")
    for machine in "abcdea":
        on(machine)
        runs.append(subprocess.Popen([*KB, "inbox", "sync", "--remote", remote]))
    assert [run.wait() for run in runs] == [0] * 6
    for machine in "abcde":
        on(machine).sync_notes(remote)
        assert [text for text, *_ in states(Wiki())] == [f"from {each}" for each in "abcde"]


def test_a_sync_killed_at_any_step_is_finished_by_the_next(on, remote, tmp_path):
    step = "event == 'os.posix_spawn' or (event == 'os.rename' and '/inbox/' in args[1])"
    shared = on("b").note("atlas", "shared")
    Wiki().sync_notes(remote)
    on("a").sync_notes(remote)
    Wiki().note("atlas", "ours")
    on("b").assign_note(shared.id, "other")
    Wiki().drop_notes(shared.id)
    Wiki().note("atlas", "theirs")
    Wiki().sync_notes(remote)
    for count in itertools.count():
        ours, theirs = f"a{count}", f"b{count}"
        for machine in "ab":
            shutil.copytree(tmp_path / f"machine-{machine}", tmp_path / f"machine-{machine}{count}")
        remote = str(shutil.copytree(tmp_path / "remote.git", tmp_path / f"{count}.git"))
        on(ours)
        was_killed = is_killed(f"kb.Wiki().sync_notes({remote!r})", count, step)
        for machine in (ours, theirs):
            on(machine).sync_notes(remote)
            pending = [(text, "atlas.md", "pending") for text in ("ours", "theirs")]
            assert states(Wiki()) == sorted([*pending, ("shared", "other.md", "dropped")])
        if not was_killed:
            break
    assert count > 8


def test_offline_the_notes_wait(on, remote, tmp_path, monkeypatch):
    monkeypatch.setenv("KB_SYNC_REMOTE", str(tmp_path / "unmounted.git"))
    monkeypatch.setenv("KB_SYNC_ON_NOTE", "1")
    on("a")
    assert "queued, but not sent" in kb("note", "atlas", "It waits").stderr
    assert "wait here" in kb("inbox", "sync", code=2).stderr
    assert "wait here" in kb("intake").stderr
    assert "wait here" in kb("status").stdout
    assert Wiki().sync_notes(remote).sent == 1


def test_once_it_is_named_notes_go_as_written_and_intake_brings_them(on, remote, home):
    settings = f'author = "ada"\n[sync]\nremote = "{remote}"\non_note = true\n'
    write_files(home, {".config/kb/config.toml": settings})
    on("a").note("atlas", "It waits")
    assert on("b").intake().notes.received == 1
    assert [note.author for note in Wiki().inbox().notes] == ["ada"]


def test_the_wiki_cannot_name_the_remote(root, remote):
    write_files(root, {"kb.toml": f'[sync]\nremote = "{remote}"\non_note = true\n'})
    commit_all(root)
    git(root, "remote", "add", "origin", remote)
    Wiki().note("atlas", "It waits")
    assert Wiki().intake().notes is None
    assert "no remote is named" in kb("inbox", "sync", code=2).stderr
    assert git(remote, "for-each-ref") == ""


def test_named_wikis_share_a_remote_but_no_notes(remote, tmp_path):
    work, own = (
        Wiki(write_files(tmp_path / name, {"kb.toml": f'name = "{name}"', "a.md": "A."}))
        for name in ("work", "own")
    )
    work.note("a", "It waits")
    assert (work.sync_notes(remote).sent, own.sync_notes(remote).received) == (1, 0)
    export = json.dumps(work.export_notes().to_dict()).encode()
    with pytest.raises(KbError, match="for the wiki 'work'"):
        own.import_notes(export)
    assert own.import_notes(export, force=True).received == 1


def test_a_changed_or_foreign_file_on_the_branch_is_left_out(on, remote, tmp_path):
    for text in ("first fact", "second fact"):
        on("a").note("atlas", text)
    Wiki().sync_notes(remote)
    git(tmp_path, "clone", "-q", "-b", "kb-notes", remote, clone := tmp_path / "clone")
    for file in clone.glob("notes/*/*.json"):
        file.write_text(file.read_text().replace("first", "forged"))
    write_files(clone, {"notes/junk.json": "[", "notes/large.json": " " * 2**21})
    commit_all(clone)
    git(clone, "push", "-q")
    assert len(on("b").sync_notes(remote).problems) == 3
    assert [text for text, *_ in states(Wiki())] == ["second fact"]
    on("a").sync_notes(remote)
    assert on("b").sync_notes(remote).received == 1


def test_a_branch_that_holds_something_else_is_not_touched(root, remote):
    commit_all(root)
    git(root, "push", "-q", remote, "main:kb-notes")
    Wiki().note("atlas", "It waits")
    assert "other than notes" in kb("inbox", "sync", "--remote", remote, code=2).stderr
    assert git(remote, "rev-parse", "kb-notes") == git(root, "rev-parse", "main")


def test_a_credential_stays_unless_forced(root, remote):
    note = Wiki().note("atlas", f"Use {made_up_key()}", force=True)
    for command in (["sync", "--remote", remote], ["export"]):
        done = kb("inbox", *command)
        assert note.id in done.stderr and made_up_key() not in done.stdout + done.stderr
    assert Wiki().sync_notes(remote, force=True).sent == 1


def test_a_file_does_what_a_sync_does(on, home):
    on("a").note("atlas", "Ünï\n\n```\ncode\n```")
    Wiki().drop_notes(Wiki().note("nowhere", "wrong").id)
    before, export = states(Wiki()), kb("inbox", "export").stdout
    write_files(home, {"notes.json": export.encode("utf-16")})
    on("b")
    assert kb_json("inbox", "import", "notes.json")["received"] == 2
    assert kb_json("inbox", "import", "-", stdin=export)["received"] == 0
    assert states(Wiki()) == before and Wiki().inbox().notes[0].origin == "notes.json"
    assert "cut short" in kb("inbox", "import", "-", stdin=export[:-20], code=2).stderr


@pytest.mark.parametrize(
    "change",
    [
        {"id": "../../x"},
        {"text": "x" * 70_000},
        {"text": ["a"]},
        {"source": "x" * 5000},
        {"kind": "order"},
        {"created": "2026-13-45"},
        {"state": "../x"},
        {"version": 4},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_bad_note_is_named_and_the_others_arrive(on, change):
    for text in ("first", "second"):
        on("a").note("atlas", text)
    export = Wiki().export_notes().to_dict()
    export["notes"][0] |= change
    result = on("b").import_notes(json.dumps(export).encode())
    assert (result.received, len(result.problems), states(Wiki())[0][0]) == (1, 1, "second")


def test_two_notes_with_one_id_both_survive(on, remote):
    on("a").note("atlas", "first")
    export = Wiki().export_notes().to_dict()
    export["notes"][0]["text"] = "second"
    on("b").import_notes(json.dumps(export).encode())
    for machine in "abab":
        on(machine).sync_notes(remote)
    assert states(on("a")) == states(on("b")) and len(states(Wiki())) == 2
