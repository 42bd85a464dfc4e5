"""How each agent is started and heard. The programs are fakes, which print events as the real ones do."""

import json
import re
import tomllib
from fnmatch import fnmatchcase

import pytest

from kb import KbError, Wiki
from kb.agents import headless
from kb.agents.harnesses import AGENTS
from kb.agents.playbooks import bundled_playbooks
from kb.agents.transcript import Transcript, read_cursor
from kb.setup import init_wiki

from support import kb, write_files

DENIED, WORDS = {"command": "git log"}, "I may not."
SAID = {"type": "assistant", "message": {"content": [{"type": "text", "text": WORDS}]}}
EVENTS = {
    "claude": [
        {
            "type": "assistant",
            "message": {"content": [{"type": "tool_use", "name": "Bash", "input": DENIED}]},
        },
        SAID,
        {
            "type": "result",
            "result": WORDS,
            "permission_denials": [{"tool_name": "Bash", "tool_input": DENIED}],
        },
    ],
    "cursor": [
        {
            "type": "tool_call",
            "subtype": "completed",
            "tool_call": {"shellToolCall": {"result": {"rejected": DENIED}}},
        },
        SAID,
    ],
    "codex": [
        {"type": "item.completed", "item": {"type": "command_execution", "status": "declined", **DENIED}},
        {"type": "item.completed", "item": {"type": "agent_message", "text": WORDS}},
    ],
    "gemini": [
        {"type": "tool_use", "tool_id": "1", "tool_name": "run_shell_command", "parameters": DENIED},
        {"type": "tool_result", "tool_id": "1", "error": {"type": "policy_violation"}},
        *({"type": "message", "role": "assistant", "content": part} for part in (WORDS[:4], WORDS[4:])),
    ],
    "opencode": [
        {
            "type": "tool_use",
            "part": {"tool": "shell", "state": {"input": DENIED, "error": "Permission denied: shell"}},
        },
        {"type": "text", "part": {"text": WORDS}},
    ],
}


@pytest.fixture
def fake(tmp_path, monkeypatch):
    def install(program, script):
        (write_files(tmp_path / "bin", {program: f"#!/bin/sh\n{script}\n"}) / program).chmod(0o755)

    monkeypatch.setenv("PATH", f"{tmp_path}/bin:/usr/bin:/bin")
    return install


def test_an_event_of_no_known_shape_is_taken_as_words():
    line = json.dumps({"type": "tool_call", "subtype": "completed", "tool_call": {}})
    (transcript := Transcript(lambda _: None, read_cursor)).hear(line)
    assert list(transcript.said) == [line]


@pytest.mark.parametrize("name", AGENTS)
def test_a_denied_call_fails_the_run(root, fake, tmp_path, name):
    write_files(tmp_path, {"events": "\n".join(map(json.dumps, EVENTS[name]))})
    work = "kb note atlas Green --source paint >/dev/null"
    listen = f'[ "$1" = --version ] && exit; {{ echo "$@"; cat; }} > {tmp_path}/given'
    fake(AGENTS[name].programs[-1], f"{listen}; {work}; cat {tmp_path}/events")
    heard = []
    run = Wiki().run("fact-check", agent=name, report=heard.append)
    assert (tmp_path / "given").read_text().count("# Check facts") == 1
    assert (run.exit_code, run.denied, run.last_words, run.waiting) == (0, ["git log"], WORDS, 2)
    assert set(heard) - {"$ git log"} == {"Denied: git log", WORDS}
    assert all(re.search(f"denied.*git log.*{WORDS}", kb(each).stdout) for each in ("status", "card"))
    assert not any(word in " ".join(run.command[:-1]) for word in ("danger", "yolo", "bypass", "--force"))


def test_the_presets_allow_every_command_that_kb_recommends(root, fake, tmp_path):
    init_wiki(root, name="work")
    init_wiki(tmp_path / "other")
    wiki = Wiki(root)
    shown = re.findall(r"`(kb [^`]+)`", wiki.card().text)
    shown.append(f"{wiki.hints('the atlas is blue').command} get atlas")
    assert any(command.startswith("kb --wiki @work note") for command in shown)
    steps = b"\n".join(bundled_playbooks().values()).decode()
    shown += [*re.findall(r"^ +(kb .*)", steps, re.MULTILINE), "./bin/kb stale"]
    claude, gemini, opencode = (
        AGENTS[name].start(headless.Access(str(root), [], [])) for name in ("claude", "gemini", "opencode")
    )
    for_opencode = json.loads(opencode.files["opencode.json"])["permission"]["bash"]
    for patterns in (
        [word[5:-1] for word in claude.command if word.startswith("Bash(")],
        [f"{each} *" for each in tomllib.loads(gemini.files["policy.toml"])["rule"][0]["commandPrefix"]],
        [pattern for pattern, effect in for_opencode.items() if effect == "allow"],
    ):
        allowed = [line for line in [*shown, "kb setup"] if any(fnmatchcase(line + " ", p) for p in patterns)]
        assert allowed == shown


def test_geminis_prompt_names_no_file_to_attach(root):
    assert r"see \@notes" in Wiki().run("reflect", "see @notes", agent="gemini", dry_run=True).prompt


def test_an_agent_that_kb_cannot_limit_is_not_run(root, fake, tmp_path, monkeypatch):
    for version, is_apart in (("1.19.5", False), ("opencode v2.2.5", True)):
        fake("opencode", f"echo {version}")
        assert ("--standalone" in Wiki().run("reflect", agent="opencode", dry_run=True).command) == is_apart
    fake("opencode", "echo 0.15.2")
    monkeypatch.setattr(headless, "_GEMINI_ADMIN_FOLDERS", [write_files(tmp_path, {"policies/it.toml": ""})])
    for name in ("opencode", "gemini"):
        with pytest.raises(KbError, match="cannot limit"):
            Wiki().run("reflect", agent=name)
