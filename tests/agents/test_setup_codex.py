"""The real Codex reads its set-up back, and runs kb in its sandbox. It has a scratch home and no network."""

import json
import os
import subprocess

import pytest

from kb import Wiki
from kb.setup import set_up

from isolation import home_for, isolated
from support import CHECKOUT, KB, write_files

pytestmark = pytest.mark.release


@pytest.fixture(autouse=True)
def home(home, monkeypatch):
    with home_for("codex", monkeypatch) as folder:
        yield folder


def command(*arguments):
    return isolated("codex", *arguments)


def codex(*arguments):
    return subprocess.run(command(*arguments), input="", capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize(
    ("settings", "options"),
    [
        ("", ["-c", 'sandbox_mode="workspace-write"']),
        ('default_permissions = ":workspace"', []),
        ('default_permissions = "mine"\n[permissions.mine]\nextends = ":workspace"', []),
    ],
)
def test_lookups_and_notes_work_in_its_sandbox(home, settings, options):
    def sandboxed(*words):
        return codex("sandbox", *options, "--", *KB, *words)

    write_files(home, {".codex/config.toml": settings + "\n"})
    note = ["note", "boat", "The pier floods", "--source", "a test"]
    refused = sandboxed(*note)
    assert refused.returncode == 2 and "inbox" in refused.stderr
    set_up("codex", apply=True)
    Wiki().clear_usage()
    assert "pier nine" in sandboxed("where", "is", "the", "boat", "moored").stdout
    assert sandboxed(*note).returncode == 0
    assert sandboxed("lease", "take", "boat", "--as", "a").returncode == 0
    assert sandboxed("lease", "take", "boat", "--as", "b").returncode == 1
    assert "boat.md" in sandboxed("sql", "select path from pages").stdout
    assert sandboxed("page", "append", "boat", "--text", "It sank.").returncode == 2
    assert [note.text for note in Wiki().inbox().notes] == ["The pier floods"]
    assert Wiki().usage().searches == 1


def ask_server(*methods):
    with subprocess.Popen(
        command("app-server", "--strict-config"), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:

        def ask(method, params):
            print(
                json.dumps({"id": method, "method": method, "params": params}), file=server.stdin, flush=True
            )
            return next(line for line in map(json.loads, server.stdout) if line.get("id") == method)["result"]

        ask("initialize", {"clientInfo": {"name": "tests", "version": "1"}})
        print('{"method": "initialized"}', file=server.stdin, flush=True)
        return [ask(method, {"cwds": [os.getcwd()]})["data"][0] for method in methods]


def test_it_reads_the_set_up_back(home):
    set_up("codex", mcp=True, apply=True)
    [server] = json.loads(codex("mcp", "list", "--json").stdout)
    assert (server["name"], server["transport"]["args"][-2:]) == ("kb", [str(home / "wiki"), "mcp"])
    assert "kb note NAME" in codex("debug", "prompt-input", "hello").stdout
    hooks, skills = ask_server("hooks/list", "skills/list")
    assert {hook["eventName"] for hook in hooks["hooks"]} == {"sessionStart", "userPromptSubmit"}
    assert hooks["errors"] == hooks["warnings"] == skills["errors"] == []
    playbooks = {folder.name for folder in (CHECKOUT / "kb/agents/playbooks").glob("kb-*")}
    assert playbooks <= {skill["name"] for skill in skills["skills"]}
