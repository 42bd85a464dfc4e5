"""What counts as work in a `kb run`, and who hears of a run that failed."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from kb import Wiki
from kb.base.data_folder import runs_file

from support import KB, git, kb, kb_json, stale_page, until, write_files


def offered(playbook, **options):
    prompt = Wiki().run(playbook, dry_run=True, **options).prompt
    return re.findall(r"^- (?:Capture )?([^ ,:]+)", prompt.partition("# Input")[2], re.MULTILINE)


@pytest.mark.parametrize(
    ("script", "left"),
    [
        ("kb note atlas Green --source paint", ["sea/boat.md"]),
        ("echo '- **NO CHANGE** `sea/boat.md`: every claim holds'", ["atlas.md"]),
        ("kb get atlas; kb get boat; echo All is well.", None),
        ("echo NO CHANGE atlas.md:; echo NO CHANGE all: fine; echo NO CHANGE atlas: fine", None),
        ("kb note elsewhere Green --source paint", None),
        ("kb note atlas Green --source paint; exit 1", None),
    ],
)
def test_a_page_is_used_up_only_by_work_on_it_or_a_reason(root, agent, script, left):
    agent(script)
    run = Wiki().run("fact-check")
    assert offered("fact-check") == (left or ["atlas.md", "sea/boat.md"])
    assert (run.waiting, bool(run.failure)) == ((1, False) if left else (2, True))


@pytest.mark.parametrize(
    "script",
    [
        "kb note atlas Green --source 'ID, line 2'",
        "kb note atlas Green --source input/ID-call.txt",
        "kb page append atlas --text 'Green (source: ID).'",
        "kb note atlas Green --source call.txt",
        "kb raw done ID",
        "echo NO CHANGE ID - small talk",
    ],
)
def test_a_capture_is_used_up_by_what_cites_it(root, agent, script):
    used, other = (Wiki().capture(name.encode(), name=name) for name in ("call.txt", "all.txt"))
    agent(script.replace("ID", used.id), "edits = true")
    assert Wiki().run("ingest").failure is None and offered("ingest") == [other.id]


def test_a_name_that_may_mean_another_capture_uses_none_up(root, agent):
    Wiki().append("atlas", "Blue (source: call.txt).")
    for name, text in (("call.txt", b"One."), ("notes.txt", b"Two."), ("notes.txt", b"Three.")):
        Wiki().capture(text, name=name)
    agent("kb page append atlas --text Green.; kb note atlas Red --source notes.txt", "edits = true")
    assert "no work on its input" in Wiki().run("ingest").failure and len(offered("ingest")) == 3


def test_anothers_edit_is_no_work(root, agent):
    Wiki().capture(b"A call.")
    agent("echo Credit balance too low; sleep 0.2", "edits = true")
    run = Wiki().run("ingest", report=lambda _: Wiki().append("atlas", "Mine."))
    assert run.changed == ["atlas.md"] and run.failure and offered("ingest")


@pytest.mark.parametrize(("options", "left"), [("", ["Pair"]), ("--replaces '30 days'", [])])
def test_a_pair_on_a_stale_page_needs_a_note_of_its_own(root, agent, options, left):
    said = "The nightly backup is kept for {} days."
    write_files(
        root, {"atlas.md": stale_page("atlas") + "\n" + said.format(30), "sea/boat.md": said.format(90)}
    )
    agent(f"kb note atlas '60 days' {options}")
    assert Wiki().run("fact-check").failure is None and offered("fact-check") == left


@pytest.mark.parametrize(
    ("script", "code"), [("echo Not logged in", 2), ("kb log", 0), ("echo NO CHANGE all: a quiet week", 0)]
)
def test_a_run_without_input_must_use_kb_or_say_why_not(root, agent, script, code):
    agent(script)
    assert bool(kb_json("run", "reflect", code=code)["failure"]) == bool(code)


def test_a_failure_stays_in_sight_until_its_playbook_succeeds(root, agent):
    agent("echo Starting; echo Not logged in, key ghp_" + "a1B2c3" * 6)
    assert "Not logged in" in kb("run", "fact-check", code=2).stderr
    agent("kb card")
    assert "Runs that failed" not in kb("run", "reflect").stdout
    for shown in (kb("status").stdout, kb("card").stdout):
        assert re.search("fact-check.*no work.*Not logged in", shown) and "a1B2c3" not in shown
    assert "logged" not in kb("card", "--public").stdout + kb("status", "--route", "sea").stdout
    agent("kb note atlas Green --source paint")
    kb("run", "fact-check")
    assert "failed" not in kb("status").stdout + kb("card").stdout


def test_a_failure_ends_when_nothing_waits_any_more(root, agent):
    agent("true")
    kept = Wiki().capture(b"A call.")
    assert Wiki().run("ingest").failure and Wiki().status().failed_runs
    Wiki().archive_captures(kept.id)
    assert not Wiki().run("ingest").started and not Wiki().status().failed_runs


def test_an_old_failure_leaves_the_card(root, agent):
    agent("true")
    Wiki().run("reflect")
    file = Path(runs_file(Wiki().config))
    file.write_text(re.sub(r"\d{4}-\d\d-\d\d", "2020-01-01", file.read_text()))
    assert Wiki().status().failed_runs and not Wiki().card().failed_runs


def test_a_refused_commit_fails_the_run(root, agent):
    agent("kb page append atlas --text Green.; echo Edited.", "edits = true")
    git(root, "checkout", "-q", "--detach")
    assert "not committed: HEAD is detached" in kb("run", "fact-check", code=2).stderr
    assert "not committed" in kb("card").stdout and "atlas.md" in offered("fact-check")


def test_a_run_that_cannot_start_is_recorded_unless_it_was_mistyped(root, home):
    kb("run", "reflect", code=2)
    assert Wiki().status().last_run is None
    kb("run", "reflect", "--wait", code=2)
    assert "skipped: no agent is named" in kb("card").stdout
    write_files(home, {".config/kb/config.toml": '[run]\ncommand = ["no-such-agent"]'})
    kb("run", "reflect", code=2)
    assert "cannot start" in kb("status").stdout


def test_runs_that_start_together_take_turns(root, agent, tmp_path):
    log = tmp_path / "log"
    agent(f"echo in >> {log}; until [ -e {tmp_path}/go ]; do sleep 0.05; done; kb log; echo out >> {log}")
    runs = [subprocess.Popen([*KB, "run", name, "--wait"]) for name in ("reflect", "refactor")]
    until(log.exists)
    for name in ("reflect", "refactor"):
        assert "another `kb run`" in kb("run", name, code=2).stderr
    (tmp_path / "go").touch()
    assert [run.wait() for run in runs] == [0, 0] and log.read_text().split() == ["in", "out"] * 2
    [skipped] = json.loads(kb("status", "--json").stdout)["failed_runs"]  # the one that waited has run since
    assert "skipped" in skipped["failure"]
