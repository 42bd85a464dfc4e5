"""`kb run` with a scripted agent, and its schedules."""

import json
import os
import signal
import subprocess

import pytest

from kb import KbError, Wiki
from kb.setup import set_up

from support import KB, git, kb, kb_json, stale_page, until, write_files

ALL_HOLD = r"sed -nE 's/^- (Pair |Capture )?([^ ,:]+)[,:].*/NO CHANGE \2: it holds/p'"


def kept_files(home):
    files = [
        file for folder in (".config", ".local") for file in (home / folder).rglob("*") if file.is_file()
    ]
    return {file: file.read_bytes() for file in files if not file.name.startswith("run")}


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


def test_it_streams_the_agent_and_ends_with_its_notes(root, agent, tmp_path):
    agent(f"""cat > {tmp_path}/prompt; printf 'working\\033[2J\\n'
        until [ -e {tmp_path}/go ]; do sleep 0.05; done; kb note atlas "It is green" --source paint""")
    with subprocess.Popen([*KB, "run", "reflect", "on $(colours)"], stdout=subprocess.PIPE, text=True) as run:
        assert run.stdout.readline() == "working\ufffd[2J\n"
        Wiki().note("boat", "Someone else's note")
        assert "another `kb run`" in kb("run", "ingest", code=2).stderr
        (tmp_path / "go").touch()
        rest = run.stdout.read()
    assert run.returncode == 0 and "0 commits and 1 note" in rest and "atlas.md: It is green" in rest
    prompt = (tmp_path / "prompt").read_text()
    assert "# Reflect" in prompt and "on $(colours)" in prompt and "only queue notes" in prompt
    last, skipped = (line for line in kb("status").stdout.splitlines() if " run: " in line)
    assert "reflect" in last and last.endswith("ok") and "ingest" in skipped and "skipped" in skipped


@pytest.mark.parametrize(
    "command",
    [
        "page append atlas --text x",
        "page mv atlas maps --apply",
        "raw add ./bin/kb",
        "harvest --apply-all",
        "inbox drop ID",
        "record add a --set a=b",
        "lint --update-baseline",
        "eval add blue --expect atlas",
        "setup codex --apply",
        "run reflect --edits",
        "context blue --manifest made.json",
        "inbox sync --remote ./remote",
        "usage --clear",
        "usage --off",
        "lease take boat",
        "lease release atlas --force",
        "index --no-deep",
        "index --deep",
        "card --write",
        "harvest --save",
        "intake",
        "init ./new",
        "watch --stop",
        "watch --detach",
        "mcp --http --token-file token",
    ],
)
def test_without_leave_it_only_queues_notes(root, agent, home, command):
    note = Wiki().note("atlas", "It prints")
    Wiki().take_lease("atlas", holder="ada")
    agent("env -i HOME=$HOME PATH=$PATH kb --json " + command.replace("ID", note.id))
    heard, before = [], kept_files(home)
    run = Wiki().run("refactor", duration="1m", report=heard.append)
    assert kept_files(home) == before
    assert (run.exit_code, json.loads(heard[-1])["refused"]) == (2, "run")
    assert (git(root, "status", "-s"), run.commits, len(Wiki().inbox().notes)) == ("", [], 1)


def test_with_leave_it_lists_its_own_commits_and_commits_what_is_left(root, agent):
    write_files(root, {"mine.md": "Work in progress.\n"})
    agent(
        """cd $KB_WIKI; kb page append atlas --text Green.
        GIT_COMMITTER_NAME=other git commit -q --allow-empty -m Others; echo Mine. > draft.md
        GIT_COMMITTER_DATE=invalid kb page append boat --text Red.""",
        "edits = true",
    )
    run = kb_json("run", "refactor")
    assert [commit["subject"][:15] for commit in run["commits"]] == ["Edits of kb run", "Add to atlas.md"]
    assert (
        git(root, "status", "-s").split() == ["??", "draft.md", "??", "mine.md"]
        and "atlas.md" in run["changed"]
    )
    assert "only queue notes" in kb("run", "refactor", "--no-edits", "--dry-run").stdout


def test_an_edit_behind_its_back_is_named(root, agent):
    agent("echo Red. >> $KB_WIKI/atlas.md")
    assert "no leave to edit: atlas.md" in kb("run", "reflect", code=2).stdout


def test_its_time_is_bounded_and_its_children_go_too(root, agent, tmp_path, monkeypatch):
    """They end while `report` is still busy with the first line."""
    agent("trap '' TERM; sleep 300 & echo $!; wait", 'time = "1h"')
    monkeypatch.setattr("kb.agents.runs.agent._GRACE_SECONDS", 0.1)
    run = Wiki().run("fact-check", duration="1s", report=lambda child: until(lambda: not is_alive(child)))
    assert run.exit_code is None and "stopped after 1s" in run.failure and run.last_words.isdigit()
    assert "atlas.md" in Wiki().run("fact-check", dry_run=True).prompt  # so it is tried again


def test_its_time_is_bounded_while_kb_is_suspended(root, agent):
    agent("echo $$; sleep 300")
    with subprocess.Popen([*KB, "run", "reflect", "--for", "1s"], stdout=subprocess.PIPE, text=True) as run:
        pid = int(run.stdout.readline())
        run.send_signal(signal.SIGSTOP)
        try:
            until(lambda: not is_alive(pid))
        finally:
            run.send_signal(signal.SIGCONT)
    assert run.returncode == 2


@pytest.mark.parametrize(("number", "code"), [(signal.SIGTERM, 130), (signal.SIGKILL, -9)])
def test_stopping_kb_stops_the_agent(root, agent, number, code):
    agent("echo $$; sleep 300")
    with subprocess.Popen([*KB, "run", "reflect"], stdout=subprocess.PIPE, text=True) as run:
        pid = int(run.stdout.readline())
        run.send_signal(number)
    assert run.returncode == code and until(lambda: not is_alive(pid))
    assert ("interrupted" in kb("status").stdout) == (number == signal.SIGTERM)


def test_the_command_never_comes_from_the_wiki(root, agent, tmp_path):
    write_files(
        root, {"kb.toml": f'[run]\ncommand = ["touch", "{tmp_path}/ran"]\nagent = "codex"\nedits = true'}
    )
    assert "config.toml" in kb("run", "reflect", code=2).stderr and not (tmp_path / "ran").exists()
    agent("pwd; ls -A")
    folder, *files = kb("run", "reflect", cwd=root, code=2).stdout.splitlines()[:-1]
    assert files == ["bin"] and not folder.startswith(str(root)) and not os.path.exists(folder)
    assert not Wiki().run("reflect", dry_run=True).edits
    assert "hits" in kb_json("run", "the", "tests") and "fact-check" in kb("run", "factcheck", code=2).stderr
    assert "can be scheduled" in kb("setup", "run", "reflect", code=2).stderr


def test_a_program_that_is_missing_or_fails_is_reported(root, agent, home):
    agent("exit 3")
    assert "exit code 3" in kb("run", "reflect", code=2).stderr and "failed" in kb("status").stdout
    write_files(home, {".config/kb/config.toml": '[run]\ncommand = "no-such-agent --flag"'})
    assert "cannot start `no-such-agent`" in kb("run", "reflect", code=2).stderr
    write_files(home, {".config/kb/config.toml": '[run]\ncommand = ["echo", "{prompt}"]'})
    assert "# Reflect" in kb("run", "reflect", code=2).stdout  # its words about no change are no reason


def test_a_fact_check_takes_the_most_used_stale_pages_once(root, agent):
    write_files(root, {**{f"p{n}.md": stale_page(n) for n in range(5)}, "fresh.md": "Never stale.\n"})
    agent(ALL_HOLD)
    for name in ("p4", "p4", "boat", "fresh"):
        kb("get", name)

    def given(run):
        return [
            line[2:].partition(":")[0]
            for line in run.prompt.partition("# Input")[2].split("\n")
            if line[:1] == "-"
        ]

    first, second, third = (Wiki().run("fact-check") for _ in range(3))
    assert given(first)[:2] == ["p4.md", "sea/boat.md"] and first.waiting == 2
    assert len({*given(first), *given(second)}) == 7 and not third.started


def test_a_fact_check_gets_each_pair_once_beside_the_stale_pages(root, agent):
    said = "The nightly backup is kept\nfor {} days."
    files = {"a.md": said.format(30), "b.md": said.format(90)}
    write_files(root, files | {f"p{n}.md": stale_page(n) for n in range(5)})
    agent(f"{ALL_HOLD}; kb lint contradictions")
    pair = f"a.md:1: {json.dumps(files['a.md'])} against b.md:1: {json.dumps(files['b.md'])}"
    assert pair in Wiki().run("fact-check", dry_run=True).prompt
    assert f"b.md:1: {files['b.md']}" in kb("run", "fact-check").stdout
    write_files(root, {"a.md": "It has moved down.\n\n" + files["a.md"]})
    assert "a.md:" not in Wiki().run("fact-check", dry_run=True).prompt
    write_files(root, {"b.md": said.format(60)})
    assert "for 60 days" in Wiki().run("fact-check", dry_run=True).prompt


def test_an_ingest_gets_what_waits_in_raw(root, agent):
    agent(f"cat input/*; {ALL_HOLD}")
    assert "no agent was started" in kb("run", "ingest").stdout
    Wiki().capture(b"The boat sank.\n", name="call.txt")
    assert kb("run", "ingest").stdout.startswith("The boat sank.\n")
    assert not Wiki().run("ingest").started and Wiki().run("ingest", edits=True).started


def test_a_route_binds_the_agent(root, agent):
    agent("kb list")
    shown = kb("run", "reflect", "--route", "sea").stdout
    assert "boat" in shown and "atlas" not in shown
    assert "only a route" in kb("run", "reflect", "--public", code=2).stderr


def test_an_agent_is_told_only_of_what_its_set_up_lets_it_see(root):
    kb("setup", "gemini", "--deny", "sea", "--apply")
    prompts = {
        name: Wiki().run("fact-check", agent=name, dry_run=True).prompt for name in ("gemini", "codex")
    }
    assert "atlas.md" in prompts["gemini"] and "boat" not in prompts["gemini"] and "boat" in prompts["codex"]


def test_its_agent_reads_no_folder_but_the_wikis(root, agent, tmp_path):
    agent(f"kb search wombat --wiki {write_files(tmp_path / 'own', {'tax.md': 'A wombat owes.'})} 2>&1; true")
    shown = kb("run", "reflect").stdout
    assert "not a registered wiki" in shown and "owes" not in shown


def test_a_capture_that_leads_out_of_the_wiki_is_no_input(root, agent, tmp_path):
    agent("cat input/*")
    outside = write_files(tmp_path / "own", {"key": "The okapi."}) / "key"
    linked, named = (Wiki().capture(text) for text in (b"One.", b"Two."))
    os.unlink(linked.file)
    os.symlink(outside, linked.file)
    sidecar = root / f".raw/{named.id}.json"
    sidecar.write_text(json.dumps(json.loads(sidecar.read_text()) | {"file": "../own/key"}))
    assert "no agent was started" in kb("run", "ingest").stdout


def test_a_scheduled_run_works_from_a_bare_environment(root, home, schedulers, tmp_path, monkeypatch):
    with pytest.raises(KbError, match="no agent is named"):
        set_up("run", playbook="fact-check", manager="cron")
    write_files(tmp_path, {"own/agent": '#!/bin/sh\nkb note atlas "It is green" --source night'})
    (tmp_path / "own/agent").chmod(0o755)
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{tmp_path}/own")
    write_files(home, {".config/kb/config.toml": '[run]\ncommand = ["agent"]'})
    kb("setup", "cron", "--apply")
    kb("setup", "run", "fact-check", "--apply")
    kb("setup", "run", "ingest", "--apply")
    [line] = [
        line
        for line in (schedulers / "crontab").read_text().splitlines()
        if line.endswith("run fact-check --wait")
    ]
    assert line.startswith("10 3 * * * ")
    subprocess.run(["sh", "-c", line.split(" ", 5)[5]], env={}, check=True, capture_output=True)
    assert [note.text for note in Wiki().inbox().notes] == ["It is green"]
    assert Wiki().doctor("setup").ok and set_up("run", playbook="ingest").steps == []
    kb("setup", "run", "ingest", "--remove")
    assert (schedulers / "crontab").read_text().count("begin") == 2
    kb("setup", "--remove")
    assert (schedulers / "crontab").read_text().strip() == ""


@pytest.mark.parametrize(
    ("manager", "pattern"), [("systemd", "kb-run-ingest-*.timer"), ("launchd", "kb.run-ingest.*.plist")]
)
def test_the_other_schedulers_take_a_run_too(root, agent, home, schedulers, manager, pattern):
    agent("true")
    kb("setup", "run", "ingest", "--with", manager, "--apply")
    assert len(list(home.rglob(pattern))) == 1 and Wiki().doctor("setup").ok
    assert "scheduled already" in kb("setup", "run", "ingest", "--with", "cron", code=2).stderr
    kb("setup", "run", "ingest", "--remove")
    assert list(home.rglob(pattern)) == []
