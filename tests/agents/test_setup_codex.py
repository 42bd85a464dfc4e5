"""The real Codex reads its set-up back, and runs kb in its sandbox. It has a scratch home and no network."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from kb import Wiki
from kb.setup import init_wiki, set_up

from support import CHECKOUT, KB, commit_all, git, write_files

NO_NETWORK = ["unshare", "--net"] if os.geteuid() == 0 else ["unshare", "--net", "--map-root-user"]

pytestmark = pytest.mark.release


@pytest.fixture(autouse=True)
def home(home, monkeypatch):
    """Outside the temp folder, which the sandbox leaves open."""
    programs = all(map(shutil.which, ("codex", "unshare")))
    if not programs or subprocess.run([*NO_NETWORK, "true"], capture_output=True).returncode:
        pytest.skip("no codex, or no way to cut it off from the network")
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        monkeypatch.setenv("HOME", folder)
        monkeypatch.chdir(write_files(Path(folder, "project"), {}))
        init_wiki(write_files(Path(folder, "wiki"), {"boat.md": "The boat is moored at pier nine.\n"}))
        yield Path(folder)


def isolated(*arguments):
    kept = [f"{name}={os.environ[name]}" for name in ("HOME", "PATH", "TMPDIR")]
    return [*NO_NETWORK, "env", "-i", *kept, *map(str, arguments)]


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


FAKE_MODEL = """
model = "fake"
model_provider = "local"
[model_providers.local]
name = "local"
base_url = "http://127.0.0.1:8099/v1"
"""


def run_with_codex(home, orders, *options):
    settings = (home / ".config/kb/config.toml").read_text() + '\n[run]\nagent = "codex"\ntime = "90s"\n'
    write_files(home, {".codex/config.toml": FAKE_MODEL, ".config/kb/config.toml": settings})
    write_files(home, {".gitconfig": "[user]\nname = kb tests\nemail = tests@kb.example\n"})
    commit_all(home / "wiki")
    model = [
        sys.executable,
        CHECKOUT / "tests/agents/fake_model.py",
        8099,
        json.dumps(orders),
        home / "request",
    ]
    done = subprocess.run(
        isolated(*model, *KB, "run", "reflect", "--json", *options), capture_output=True, text=True
    )
    assert done.returncode == 0 and "All done." in done.stderr, done.stderr
    return json.loads(done.stdout), (home / "request").read_text()


def test_a_run_queues_notes_and_its_sandbox_keeps_the_wiki_as_it_is(home):
    orders = [
        "kb where is the boat moored",
        "kb note boat 'The pier floods' --source tides",
        "kb page append boat --text Sunk.",
        f"echo Sunk. >> {home}/wiki/boat.md",
    ]
    run, request = run_with_codex(home, orders)
    assert all(text in request for text in ("# Reflect", "pier nine", "may only queue notes. Use"))
    assert ([note["text"] for note in run["notes"]], run["changed"]) == (["The pier floods"], [])


def test_a_run_that_may_edit_edits_and_commits(home):
    run, _ = run_with_codex(home, ["kb page append boat --text Sunk."], "--edits")
    assert (len(run["commits"]), run["changed"]) == (1, ["boat.md"])
    assert git(home / "wiki", "status", "-s") == "" and "Sunk." in (home / "wiki/boat.md").read_text()
