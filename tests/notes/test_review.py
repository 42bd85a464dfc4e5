"""What a reviewer is told of each note, and `kb harvest --review` in a real terminal."""

import os
import pty
import re
import select
import signal
import subprocess

import pytest
from markdown_it import MarkdownIt

from kb import Approval, Wiki

from support import KB, commit_all, git, kb, kb_json, made_up_key, write_files

ATLAS = """# Atlas

## Operations

The request timeout is 30 s. Backups run every night.

Atlas needs Postgres 15.2 or later, and the licence ends on 2027-03-01.

A restart drops connections; a reload waits for them. It is built on Django 5.2 with [[other]].

| worker | memory |
|---|---|
| mailer | 512 MB |

## Timeline

- 2020-01-01: The request timeout is 10 s
"""
PROMPT = re.compile(rb"\? $")


@pytest.fixture
def root(make_wiki):
    root = make_wiki({"atlas.md": ATLAS, "other.md": "# Other\n"})
    commit_all(root)
    return root


def notes(*texts, name="atlas"):
    return [Wiki().note(name, text, source="a run") for text in texts]


def review(*answers, code=0):
    """Types each answer at a prompt, and returns what was shown before each, and after the last."""
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    run = subprocess.Popen(
        [*KB, "harvest", "--review"],
        env={**os.environ, "NO_COLOR": "1"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **streams,
    )
    os.close(theirs)

    def screen():
        shown = b""
        while not PROMPT.search(shown):
            assert select.select([ours], [], [], 60)[0], shown
            try:
                chunk = os.read(ours, 4096)
            except OSError:  # Linux, once the program has ended
                chunk = b""
            if not chunk:
                break
            shown += chunk
        return shown.decode().replace("\r\n", "\n")

    try:
        screens = [screen()]
        for answer in answers:
            if answer == "^C":  # the line ends a read that began just after the signal
                run.send_signal(signal.SIGINT)
            os.write(ours, f"{answer}\n".encode())
            screens.append(screen())
        assert run.wait(60) == code, screens
    finally:
        run.kill()
        os.close(ours)
    return screens


@pytest.mark.parametrize(
    "text, nearest, is_said",
    [
        ("The request timeout is 90 s", "The request timeout is 30 s.", False),
        ("The request timeout is 10 s", "The request timeout is 30 s.", False),
        ("Atlas now runs Django 6.0", "It is built on Django 5.2 with [[other]].", False),
        ("The mailer worker has 2 GB of memory", "| mailer | 512 MB |", False),
        ("backups run *every* night", "Backups run every night.", True),
        ("Backups do not run every night", "Backups run every night.", False),
        ("Every night, backups run", "Backups run every night.", False),
        ("Atlas has a dark theme", None, False),
    ],
)
def test_each_note_has_its_nearest_passage(root, text, nearest, is_said):
    (note,) = notes(text)
    (advice,) = Wiki().harvest().advice
    assert (advice.passage and advice.passage.text, advice.already_said) == (nearest, is_said)
    assert (note.nearest and note.nearest.text) == nearest
    assert not nearest or nearest in ATLAS.split("\n")[note.nearest.line - 1]


def test_apply_all_leaves_what_needs_judgement(root):
    first, *_ = notes("Invoices are printed twice", "The request timeout is 90 s", "Backups run every night")
    again = Wiki().note("atlas", "invoices are printed twice.")
    Wiki().note("atlas", "Django 6.0", replaces="Django 5.2", kind="hypothesis")
    notes("Unfiled", name="nowhere")
    rows = [row for row in kb("harvest").stdout.splitlines() if "| atlas.md |" in row]
    assert rows[1].startswith(f"| {again.id}") and f"repeats {first.id}" in rows[1]
    result = kb_json("harvest", "--apply-all")
    assert [note["id"] for note in result["applied"]] == [first.id]
    assert len(result["skipped"]) == len(Wiki().inbox().notes) == 5
    assert result["skipped"][0]["reason"] == 'line 5 says: "The request timeout is 30 s."'


def test_code_stays_whole(root):
    code = "if a < b:\n\n    print('{{ x }}')  # ``` <b>\n"
    (note,) = notes(f"Run this:\n\n````python\n{code}````\nThen wait.")
    Wiki().apply_notes(note.id)
    tokens = MarkdownIt().parse((root / "atlas.md").read_text())
    assert [(t.info, t.content, t.level) for t in tokens if t.type == "fence"] == [("python", code, 2)]


def test_every_choice_and_one_commit(root, home, monkeypatch):
    editor = write_files(home, {"editor": '#!/bin/sh\necho "Edited words" > "$1"\n'}) / "editor"
    editor.chmod(0o755)
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv("EDITOR", str(editor))
    queued = notes("The request timeout is 90 s", "Clumsy", "Logs rotate", "Elsewhere", "Wrong", "Later")
    screens = review("?", "r", "y", "e", "y", "s", "2", "y", "f", "other", "y", "d", "n")
    assert "line 5: The request timeout is 30 s." in screens[0]
    assert "refile" in screens[1]
    assert (
        "-The request timeout is 30 s. Backups" in screens[2]
        and "+The request timeout is 90 s. Backups" in screens[2]
    )
    text, day = (root / "atlas.md").read_text(), queued[0].created[:10]
    assert (
        "The request timeout is 90 s. Backups run every night." in text
        and "Replaces ~~The request timeout is 30 s.~~" in text
    )
    assert f"- {day}: Edited words (source: a run)" in text
    assert text.index("Logs rotate") < text.index("## Timeline")
    assert "Elsewhere" in (root / "other.md").read_text()
    assert (git(root, "status", "--porcelain"), git(root, "rev-list", "--count", "HEAD")) == ("", "2\n")
    states = {note.id: note.state for note in Wiki().inbox(all=True).notes}
    assert [states[note.id] for note in queued] == [*["done"] * 4, "dropped", "pending"]


def test_q_keeps_what_was_approved_and_ctrl_c_nothing(root):
    notes("First", "Second", "Third")
    review("y", "d", "^C", code=130)
    assert len(Wiki().inbox().notes) == 3 and (root / "atlas.md").read_text() == ATLAS
    review("y", "q")
    assert [note.text for note in Wiki().inbox().notes] == ["Second", "Third"]


def test_an_unfiled_note_cannot_be_approved(root):
    notes("A fact", name="nowhere")
    screens = review("y", "f", "still nowhere", "n")
    assert "Refile it" in screens[1] and "no page is named" in screens[3]
    assert len(Wiki().inbox().notes) == 1


def test_without_a_terminal_it_says_what_to_use(root):
    assert "--apply ID" in kb("harvest", "--review", code=2).stderr


@pytest.mark.parametrize("command", ["inbox", "harvest", "stale"])
def test_a_screenful_and_how_to_get_the_rest(root, command):
    write_files(root, {f"p{n}.md": "---\nreview_every: 1d\n---\n" for n in range(60)})
    notes(*(f"Fact {n}. " + "Many words. " * 20 for n in range(30)))
    short, whole = kb(command).stdout, kb(command, "--full").stdout
    assert len(short) < 5000 and short.count("\n") < 50 and "--full" in short
    assert "Not shown" not in whole and ("p59.md" if command == "stale" else "Fact 29.") in whole


def test_replacing_keeps_history_and_links(root, monkeypatch):
    write_files(root, {"other.md": "# Other\n\n## Timeline\n\n- 2020-01-01: A reboot sent 9 alerts\n"})
    commit_all(root)
    monkeypatch.setenv("VISUAL", "perl -pi -e s/5.2/6.0/")
    notes("Atlas now runs Django 6.0")
    notes("A reboot on 2021-02-02 sent 3 alerts", name="other")
    screens = review("r", "y", "r", "n")
    assert "It is built on Django 6.0 with [[other]]." in (root / "atlas.md").read_text()
    assert "tells what was" in screens[3]


def test_a_diff_hides_the_credential_that_it_takes_out(root):
    key = made_up_key()
    write_files(root, {"atlas.md": f"# Atlas\n\nDeploys log in with {key}.\n"})
    (note,) = notes("the deploy key is in the vault")
    diff = Wiki().review().diff(Approval(id=note.id, replaces=key, by="the key in the vault"))
    assert "-Deploys log in with ‹hidden›." in diff
    assert key not in "".join(diff)
