import json
import os
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from kb import Wiki
from kb.agents import playbooks
from kb.agents.harnesses import AGENTS
from kb.agents.plan import Plan
from kb.agents.wiring import AgentPlan
from kb.base.data_folder import inbox_dir
from kb.errors import KbError
from kb.setup import set_up

from support import KB, dotfiles, kb, kb_json, run_hook, write_files

CLAUDE_SETTINGS = {
    "model": "ünï",
    "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "date"}]}]},
    "sandbox": {"enabled": True, "filesystem": {"allowWrite": ["/mine"]}},
}
CODEX_SETTINGS = [
    "",
    '# mine\nmodel = "m"\n\n[mcp_servers.other]\ncommand = "x"\n',
    "[sandbox_workspace_write]  # mine\nnetwork_access = true\n\n[tui]\nx = 1\n",
    "[sandbox_workspace_write]\nwritable_roots = [\n  '/mine',  # why\n]\n",
    "[sandbox_workspace_write]\r\n# writable_roots = ['/old']\r\nwritable_roots = []\r\n",
    "sandbox_workspace_write.network_access = true\n[tui]\nx = 1\n",
    "sandbox_workspace_write = { network_access = true }\n",
    'prompt = """\n[sandbox_workspace_write]\nwritable_roots = [\n"""\n',
]


@pytest.fixture
def wiki(tmp_path):
    pages = {"boat.md": "---\ncard: true\naliases: [boat yard]\n---\n> A small boat.\n"}
    return write_files(tmp_path / "it's 100% {my} wiki", pages)


def skills_in(folder):
    return {file.parent.name: file.read_text() for file in folder.glob("*/SKILL.md")}


def test_claude_gets_everything_and_gives_it_all_back(home, wiki):
    write_files(home, {"dot/settings": json.dumps(CLAUDE_SETTINGS, indent=4, ensure_ascii=False) + "\n"})
    state = json.dumps({"token": "s3cret", "mcpServers": {"kb": {"command": "mine"}}}, indent=2)
    write_files(home, {".claude/CLAUDE.md": b"Be brief, caf\xe9.\r\nNo final newline", ".claude.json": state})
    (home / ".claude/settings.json").symlink_to(home / "dot/settings")
    (home / "dot/settings").chmod(0o640)
    before = dotfiles(home)
    plan = kb("setup", "claude", "--mcp", "--wiki", wiki).stdout
    assert "hooks.SessionStart" in plan and "s3cret" not in plan and dotfiles(home) == before

    kb("setup", "claude", "--mcp", "--wiki", wiki, "--apply")
    settings, inbox = json.loads((home / "dot/settings").read_text()), inbox_dir(Wiki(wiki).config)
    assert settings["sandbox"]["filesystem"]["allowWrite"] == ["/mine", inbox] and os.path.isdir(inbox)
    hook = settings["hooks"]["SessionStart"][1]["hooks"][0]["command"]
    assert "A small boat" in run_hook(hook)
    assert b"note NAME" in (home / ".claude/CLAUDE.md").read_bytes()
    mine, ours = json.loads((home / ".claude.json").read_text())["mcpServers"].values()
    assert mine == {"command": "mine"} and ours["args"][-3:] == ["--wiki", str(wiki), "mcp"]
    assert kb_json("setup", "claude", "--mcp", "--wiki", wiki, "--apply")["steps"] == []

    kb("setup", "claude", "--wiki", wiki, "--remove")
    assert dotfiles(home) == before
    assert (home / ".claude/settings.json").is_symlink()
    assert (home / "dot/settings").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("text", CODEX_SETTINGS)
def test_codex_settings_in_any_spelling(home, wiki, text):
    write_files(home, {".codex/config.toml": text, ".codex/AGENTS.md": "Be brief.\n"})
    before = dotfiles(home)
    set_up("codex", wiki, mcp=True, apply=True)
    settings = tomllib.loads((home / ".codex/config.toml").read_text())
    assert settings["sandbox_workspace_write"]["writable_roots"][0] == inbox_dir(Wiki(wiki).config)
    assert settings["mcp_servers"]["kb"]["args"][-2:] == [str(wiki), "mcp"]
    assert " card`" in (home / ".codex/AGENTS.md").read_text()
    assert set_up("codex", wiki, mcp=True, apply=True).steps == []
    set_up("codex", wiki, apply=True, remove=True)
    assert dotfiles(home) == before


@pytest.mark.parametrize(("agent", "variable"), [("claude", "CLAUDE_CONFIG_DIR"), ("codex", "CODEX_HOME")])
def test_two_wikis_in_a_custom_folder(home, tmp_path, wiki, monkeypatch, agent, variable):
    folder, other = home / "my agent", write_files(tmp_path / "other", {"a.md": "a"})
    monkeypatch.setenv(variable, str(folder))
    for root in (wiki, other):
        set_up(agent, root, mcp=True, apply=True)
    assert not list(home.glob(f".{agent}*"))
    set_up(agent, wiki, apply=True, remove=True)
    assert set_up(agent, other, mcp=True).steps == []
    assert not any(b"100%" in data for data in dotfiles(home).values())
    bundled = Path(playbooks.__file__).parent / "playbooks"
    assert skills_in(folder / "skills" if agent == "claude" else home / ".agents/skills") == skills_in(
        bundled
    )
    shutil.rmtree(other)
    set_up(agent, other, apply=True, remove=True)
    assert dotfiles(home) == {} and not folder.exists()


def test_playbooks_follow_upgrades_but_never_replace_the_users(home, wiki, monkeypatch):
    skills = write_files(home / ".claude/skills", {"own/SKILL.md": "mine"})
    bundled = dict.fromkeys(["own", "edited", "plain", "retired"], b"one")
    monkeypatch.setattr(playbooks, "bundled_playbooks", lambda: bundled)
    set_up("claude", wiki, apply=True)
    (skills / "edited/SKILL.md").write_text("mine")
    bundled = dict.fromkeys(["own", "edited", "plain"], b"two")
    set_up("claude", wiki, apply=True)
    assert skills_in(skills) == {"own": "mine", "edited": "mine", "plain": "two"}
    set_up("claude", wiki, apply=True, remove=True)
    assert sorted(os.listdir(skills)) == ["edited", "own"]


def test_only_kbs_own_grant_is_moved_or_taken_out(home, wiki):
    file, unnamed = home / ".claude/settings.json", inbox_dir(Wiki(wiki).config)
    write_files(file.parent, {file.name: json.dumps({"sandbox": {"filesystem": {"allowWrite": [unnamed]}}})})
    for name in ("", "first", "second"):
        write_files(wiki, {"kb.toml": f'name = "{name}"'})
        set_up("claude", wiki, apply=True)
    granted = json.loads(file.read_text())["sandbox"]["filesystem"]["allowWrite"]
    assert granted == [unnamed, inbox_dir(Wiki(wiki).config)]
    set_up("claude", wiki, apply=True, remove=True)
    assert json.loads(file.read_text()) == {"sandbox": {"filesystem": {"allowWrite": [unnamed]}}}


def test_options_added_by_the_user_stay_and_an_override_file_is_used(home, wiki):
    write_files(home, {".codex/AGENTS.override.md": "Mine.\n"})
    set_up("codex", wiki, mcp=True, apply=True)
    assert "note NAME" in (home / ".codex/AGENTS.override.md").read_text()
    file = home / ".codex/config.toml"
    file.write_text(file.read_text().replace('"mcp"]', '"mcp", "--public"]') + "\n# later\n[tui]\nx = 1\n")
    set_up("codex", wiki, mcp=True, apply=True)
    assert '"mcp", "--public"]' in file.read_text()
    assert "hook prompt --public" in (home / ".codex/hooks.json").read_text()
    set_up("codex", wiki, apply=True, remove=True)
    assert file.read_text().strip() == "# later\n[tui]\nx = 1"


@pytest.mark.parametrize(
    ("agent", "path", "text"),
    [
        ("claude", ".claude/settings.json", '{"a": 1,}'),
        ("claude", ".claude/settings.json", '{"hooks": []}'),
        ("claude", ".claude.json", "[]"),
        ("codex", ".codex/config.toml", "model = "),
        ("codex", ".codex/config.toml", "[a]\nb = 1\n[a.b]\n"),
        ("codex", ".codex/config.toml", "[sandbox_workspace_write]\nwritable_roots = 'x'"),
    ],
)
def test_settings_that_do_not_parse_stop_everything(home, wiki, agent, path, text):
    before = dotfiles(write_files(home, {path: text}))
    with pytest.raises(KbError, match=f"{path}: .*Nothing was changed"):
        set_up(agent, wiki, mcp=True, apply=True)
    assert dotfiles(home) == before


COMPLETE = {
    "bash": ". ~/.bashrc; COMP_WORDS=(kb get bo); COMP_CWORD=2; _kb_completion kb; "
    'printf "%s\\n" "${COMPREPLY[@]}"',
    "zsh": '. ~/.zshrc; compadd() { print -l "${(@P)argv[-1]}" }; words=(kb get bo); CURRENT=3; $_comps[kb]',
    "fish": "complete -C 'kb get bo'",
}


@pytest.mark.parametrize("shell", COMPLETE)
def test_the_shell_completes_page_names(home, tmp_path, wiki, monkeypatch, shell):
    if not shutil.which(shell):
        pytest.skip(f"no {shell}")
    write_files(tmp_path, {"bin/kb": f'#!/bin/sh\nexec "{KB[0]}" -m kb "$@"\n'})
    (tmp_path / "bin/kb").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("SHELL", shell)
    monkeypatch.setenv("KB_WIKI", str(wiki))
    monkeypatch.delenv("ZDOTDIR", raising=False)
    write_files(home, {".bashrc": "# mine\n", ".zshrc": ""})
    kb("setup", "completion", "--apply")
    assert set_up("completion").steps == []
    offered = subprocess.check_output([shell, "-c", COMPLETE[shell]], text=True).splitlines()
    assert offered == ["boat", "boat\\ yard" if shell == "bash" else "boat yard"]
    kb("setup", "completion", shell, "--remove")
    assert [(home / name).read_text() for name in (".bashrc", ".zshrc")] == ["# mine\n", ""]
    assert not [*home.rglob("completion.*"), *home.rglob("kb.fish")]


@pytest.mark.parametrize("name", [name for name, agent in AGENTS.items() if agent.hooks])
def test_a_hook_is_harmless_once_kb_is_gone(home, wiki, monkeypatch, name):
    monkeypatch.setattr("sys.executable", str(home / "gone/python"))
    set_up(name, wiki, apply=True)
    commands = AgentPlan(Plan(), Wiki(wiki).config, name, False).hook_commands()
    shells = list(filter(shutil.which, ("sh", "bash", "zsh")))
    ends = [subprocess.run([shell, "-c", each], capture_output=True) for each in commands for shell in shells]
    assert {(done.returncode, done.stdout) for done in ends} == {(0, b"")}


def test_the_sandboxes_of_cursor_and_gemini_get_the_inbox(home, wiki):
    write_files(home, {".cursor/sandbox.json": '{\n  "additionalReadwritePaths": [\n    "/mine"\n  ]\n}\n'})
    before, inbox = dotfiles(home), inbox_dir(Wiki(wiki).config)
    for name in ("cursor", "gemini"):
        set_up(name, wiki, apply=True)
    cursor, gemini = (
        json.loads((home / f).read_text()) for f in (".cursor/sandbox.json", ".gemini/settings.json")
    )
    assert (cursor["additionalReadwritePaths"], gemini["tools"]["sandboxAllowedPaths"]) == (
        ["/mine", inbox],
        [inbox],
    )
    set_up("all", wiki, apply=True, remove=True)
    assert dotfiles(home) == before


def test_geminis_card_names_no_file_to_attach(wiki):
    write_files(wiki, {"keys.md": "---\ncard: true\n---\n> Ask ada@example.org, or see @secrets.\n"})
    card = kb("hook", "card", "--reply", "gemini", "--wiki", wiki, stdin="{}").stdout
    text = json.loads(card)["hookSpecificOutput"]["additionalContext"]
    assert text.count("@") == text.count("\\@") == 2
