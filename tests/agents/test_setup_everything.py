"""`kb setup` with no target, the table of agents, and doctor's check of the wiring."""

import fnmatch
import json
import os
import plistlib
import re
import shutil
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest

from kb import Wiki
from kb.agents.harnesses import AGENTS
from kb.setup import init_wiki, set_up

from support import dotfiles, kb, kb_json, run_hook, write_files

PAGES = {
    "zorbulator.md": "---\ncard: true\n---\n> Sorts the mail.\n",
    "money/quibblefax.md": "---\ncard: true\n---\n> Pays the bills.\n",
}
PROMPT = {"prompt": "compare Zorbulator with Quibblefax", "session_id": "one"}
THEIR_FILES = {
    ".claude/settings.json": '{\n  "model": "x"\n}\n',
    ".codex/config.toml": 'model = "x"  # mine\n',
    ".gemini/settings.json": '{\r\n  "theme": "// mine",\r\n  "hooks": {}\r\n}\r\n',
    ".cursor/mcp.json": json.dumps({"mcpServers": {"mine": {"command": "x"}}}, indent=2),
    ".config/opencode/opencode.jsonc": '{\n\t"model": "mine"\n}\n',
}


@pytest.fixture(autouse=True)
def wiki(tmp_path, schedulers, monkeypatch):
    """No agent is on PATH, and meaning has been refused."""
    programs = tmp_path / "bin"
    for name in ("git", "cat", "touch", "rm", "cp", "basename"):
        (programs / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(programs))
    root = write_files(tmp_path / "it's my wiki", PAGES)
    init_wiki(root)
    Wiki().switch_meaning(False)
    return root


def settings(home, file):
    return json.loads((home / file).read_text())


def hooks(home, file):
    entries = {event: listed[-1] for event, listed in settings(home, file)["hooks"].items()}
    return {event: entry.get("hooks", [entry])[0]["command"] for event, entry in entries.items()}


def test_one_plan_wires_every_agent_and_gives_it_all_back(home, schedulers):
    before = dotfiles(write_files(home, THEIR_FILES))
    plan = kb("setup", "--mcp").stdout
    assert all(agent.title in plan for agent in AGENTS.values()) and dotfiles(home) == before
    kb("setup", "--mcp", "--apply")
    assert len(list((schedulers / "on").iterdir())) == 2
    assert all((home / file).read_text().count('"--wiki"') == 1 for file in list(THEIR_FILES)[1:])
    assert all("mine" in (home / file).read_text() for file in list(THEIR_FILES)[1:])
    assert kb_json("setup", "--apply")["steps"] == []
    assert Wiki().doctor("setup").ok
    kb("setup", "--remove")
    assert dotfiles(home) == before and not any((schedulers / "on").iterdir())


def test_only_installed_agents_are_wired_and_a_scheduler_in_use_is_kept(home, schedulers):
    (home / ".gemini").mkdir()
    set_up("cron", apply=True)
    assert set_up(apply=True).notes[0] == "Found: Gemini CLI, cron."
    assert not any((schedulers / "on").iterdir()) and not (home / ".claude").exists()


def test_meaning_is_switched_on_unless_the_user_has_chosen(tmp_path, wiki, model):
    other = write_files(tmp_path / "other", PAGES)
    for root in (wiki, other):
        set_up(wiki=root, apply=True)
    assert Wiki(other).uses_meaning and not Wiki(wiki).uses_meaning
    set_up(wiki=other, apply=True, remove=True)
    assert not Wiki(other).uses_meaning


@pytest.mark.parametrize(
    ("agent", "file", "text_of"),
    [
        ("claude", ".claude/settings.json", str),
        ("codex", ".codex/hooks.json", str),
        (
            "gemini",
            ".gemini/settings.json",
            lambda s: json.loads(s)["hookSpecificOutput"]["additionalContext"],
        ),
        ("cursor", ".cursor/hooks.json", lambda s: json.loads(s)["additional_context"]),
    ],
)
def test_each_agents_hooks_run_and_keep_their_limits(home, agent, file, text_of):
    set_up(agent, deny="money", apply=True)
    assert set_up(agent).steps == []
    commands = hooks(home, file)
    assert len(commands) == 2 - (agent == "cursor")
    for command in commands.values():
        text = text_of(run_hook(command, **PROMPT))
        assert "Sorts the mail" in text and "bills" not in text


def options_in(agent):
    """Those of its MCP server."""
    shape = AGENTS[agent].servers
    file = Path(AGENTS[agent].folder, os.path.expanduser(shape.files[-1]))
    loads = tomllib.loads if file.suffix == ".toml" else json.loads
    command = shape.command_of(loads(file.read_text())[shape.key]["kb"])
    assert command[1:4] == ["-P", "-m", "kb"]
    return " ".join(command[command.index("mcp") + 1 :])


@pytest.mark.parametrize("agent", AGENTS)
def test_limits_are_kept_and_added_to(home, wiki, agent):
    write_files(wiki, {"a/a.md": "a", "a/b/b.md": "b"})
    set_up(agent, public=True, allow="a", apply=True)
    set_up(agent, mcp=True, apply=True)
    assert options_in(agent) == "--public --allow a"
    set_up(agent, deny="money", apply=True)
    set_up(agent, allow="a/b", apply=True)
    limits = "--public --deny money --allow a/b"
    assert options_in(agent) == limits and set_up(agent).steps == []
    commands = re.findall(
        r"(?:hook \w+|`kb card)(?: --watch| --reply \w+)*( --[^\"`]*)?[\"`]", str(dotfiles(home))
    )
    assert commands and set(commands) == {" " + limits}
    set_up(agent, apply=True, remove=True)
    set_up(agent, mcp=True, apply=True)
    assert options_in(agent) == ""


def test_an_agent_that_is_found_later_gets_the_limits_too(home):
    for folder, limits in ((".claude", {"public": True}), (".gemini", {})):
        (home / folder).mkdir()
        set_up(apply=True, **limits)
    assert [c.endswith(" --public") for c in hooks(home, ".gemini/settings.json").values()] == [True, True]


def test_opencode_is_still_led_to_the_instructions_that_its_own_file_hides(home):
    write_files(home, {".claude/CLAUDE.md": "Be brief.\n"})
    set_up("opencode", apply=True)
    assert "Read `~/.claude/CLAUDE.md` too" in (home / ".config/opencode/AGENTS.md").read_text()


def claude_says(permissions, command):
    """As its settings are documented: ask comes before allow, and `x *` also matches `x`."""
    for verdict in ("ask", "allow"):
        patterns = [rule.removeprefix("Bash(").removesuffix(")") for rule in permissions[verdict]]
        if any(fnmatch.fnmatchcase(command, p) or command == p.removesuffix(" *") for p in patterns):
            return verdict
    return "ask"


def test_claude_may_read_and_note_but_not_edit_or_name_a_folder(home):
    set_up("claude", apply=True)
    permissions = settings(home, ".claude/settings.json")["permissions"]
    reads = ["search a b", "get a --full", "context a", "list", "card", "note a 'b' --source c", "stale"]
    writes = [
        *("page append a --text b", "page mv a b", "harvest --apply 1", "inbox drop 1", "card --write"),
        *("lint --write-baseline", "context a --manifest a.md", "usage --accept 1", "setup --apply", "init"),
        *("raw add a", "intake", "eval add a --expect b", "stale --check-urls"),
        *("search a --wiki /d", "get --wiki=/d a", "context a --also /d", "list --wiki /d", "log --wiki /d"),
    ]
    for start in ("kb", f"kb --wiki @{Wiki().card().wiki}"):
        assert {claude_says(permissions, f"{start} {words}") for words in reads} == {"allow"}
        assert {claude_says(permissions, f"{start} {words}") for words in writes} == {"ask"}


def test_rules_stay_while_another_wiki_or_the_user_needs_them(home, tmp_path, wiki):
    mine = {"permissions": {"allow": ["Bash(kb get *)"]}}
    write_files(home, {".claude/settings.json": json.dumps(mine)})
    other = write_files(tmp_path / "other", PAGES)
    for root in (wiki, other):
        set_up("claude", root, apply=True)
    set_up("claude", wiki, apply=True, remove=True)
    assert "Bash(kb note *)" in settings(home, ".claude/settings.json")["permissions"]["allow"]
    set_up("claude", other, apply=True, remove=True)
    assert settings(home, ".claude/settings.json") == mine


def test_doctor_finds_what_has_come_undone(home, schedulers):
    set_up("claude", apply=True)
    set_up("cron", apply=True)
    kb("doctor", "--only", "setup")
    file = home / ".claude/settings.json"
    file.write_text(file.read_text().replace("UserPromptSubmit", "Other"))
    (schedulers / "crontab").write_text("")
    printed = kb("doctor", "--only", "setup", code=1).stdout
    assert "hooks.UserPromptSubmit" in printed and "setup cron --apply" in printed
    kb("setup", "--apply")
    kb("doctor", "--only", "setup")


def test_doctor_finds_a_python_that_has_gone(home, tmp_path, monkeypatch):
    python = write_files(tmp_path, {"python": f'#!/bin/sh\nexec "{sys.executable}" "$@"\n'}) / "python"
    python.chmod(0o755)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", str(python))
        set_up("claude", apply=True)
    assert Wiki().doctor("setup").ok
    python.unlink()
    assert str(python) in Wiki().doctor("setup").checks[0].problems[0]


def test_macos_gets_launchd_a_warning_and_evicted_files(home, wiki, monkeypatch):
    guarded = write_files(home / "Documents/notes", PAGES)
    Wiki(guarded).switch_meaning(False)
    monkeypatch.setattr("kb.agents.targets.sys", SimpleNamespace(platform="darwin"))
    assert "Full Disk Access" not in str(set_up(wiki=wiki).notes)
    assert "Full Disk Access" in str(set_up(wiki=guarded, apply=True).notes)
    jobs = [plistlib.loads(file.read_bytes()) for file in (home / "Library/LaunchAgents").iterdir()]
    assert [job["MaterializeDatalessFiles"] for job in jobs] == [True, True]
