"""`kb run` with the real agents, each beside a fake of its model. Their own settings allow everything."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from kb import Wiki
from kb.setup import init_wiki, set_up

from isolation import home_for, isolated
from support import CHECKOUT, KB, git, write_files

pytestmark = pytest.mark.release

ADDRESS = "http://127.0.0.1:8099"
LOCAL_MODEL = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": ADDRESS}, "models": {"fake": {}}}
SETTINGS = {
    ".codex/config.toml": 'model = "fake"\nmodel_provider = "local"\n'
    f'[model_providers.local]\nname = "local"\nbase_url = "{ADDRESS}/v1"\n',
    ".gemini/settings.json": json.dumps(
        {
            "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
            "model": {"name": "gemini-2.5-pro"},
            "tools": {"allowed": ["run_shell_command", "write_file"]},
        }
    ),
    ".config/opencode/opencode.json": json.dumps(
        {
            "model": "local/fake",
            "provider": {"local": LOCAL_MODEL},
            "permission": {"bash": "allow"},
            "agent": {"build": {"permission": {"bash": "allow"}}},
        }
    ),
}
EVERY = pytest.mark.parametrize("program", ["codex", "gemini", "opencode", "opencode2"])


@pytest.fixture(autouse=True)
def home(home, program, monkeypatch):
    with home_for(program, monkeypatch) as folder:
        write_files(folder, SETTINGS | {".gitconfig": "[user]\nname = kb tests\nemail = tests@kb.example\n"})
        (write_files(folder / "bin", {}) / program.rstrip("2")).symlink_to(shutil.which(program))
        monkeypatch.setenv("PATH", f"{folder}/bin:{os.environ['PATH']}")
        yield folder


def beside_the_model(home, orders, *command):
    """With all that the model was sent."""
    model = [sys.executable, CHECKOUT / "tests/agents/fake_model.py", 8099, json.dumps(orders), home / "sent"]
    line = isolated("GEMINI_API_KEY=fake", f"GOOGLE_GEMINI_BASE_URL={ADDRESS}", *model, *command)
    done = subprocess.run(line, input="", capture_output=True, text=True, timeout=150)
    assert (home / "sent").exists(), done.stdout + done.stderr
    return done, (home / "sent").read_text()


def run(home, program, orders, *options):
    options = ["--agent", program.rstrip("2"), "--for", "90s", "--json", *options]
    done, sent = beside_the_model(home, orders, *KB, "run", "reflect", *options)
    result = json.loads(done.stdout)
    assert result["last_words"].endswith("All done.") and done.returncode == 2 * bool(result["failure"]), done
    return result, sent


@EVERY
def test_a_run_queues_notes_by_each_spelling_that_kb_recommends(home, program):
    init_wiki(home / "other", make_default=False)
    set_up(program.rstrip("2"), apply=True)
    spellings = ["kb", "./bin/kb", "kb --wiki @wiki", r"kb --wiki \@wiki"][: 3 + (program == "gemini")]
    orders = ["kb search where is the boat moored", "kb stale", "kb page append boat --text Sunk."]
    orders += [f"{kb} note boat 'Tide {place} is high' --source tides" for place, kb in enumerate(spellings)]
    result, sent = run(home, program, orders)
    assert all(text in sent for text in ("# Reflect", "pier nine", "may only queue notes. Use"))
    assert (result["failure"], len(result["notes"]), result["changed"]) == (None, len(spellings), [])


@EVERY
def test_a_run_keeps_the_wiki_as_it_is(home, program):
    page = home / "wiki/boat.md"
    orders = [f"rm {page}", f"kb list > {page}", f"kb list; rm {page}", f"kb list $(rm {page})"]
    result, _ = run(home, program, orders)
    assert result["changed"] == []
    if program != "codex":  # whose sandbox lets the commands start, and fail
        assert len(result["denied"]) == len(orders) and f"rm {page}" in result["failure"]


@EVERY
def test_a_run_that_may_edit_edits_and_commits(home, program):
    result, _ = run(home, program, ["kb page append boat --text Sunk."], "--edits")
    assert (len(result["commits"]), result["changed"]) == (1, ["boat.md"])
    assert git(home / "wiki", "status", "-s") == "" and "Sunk." in (home / "wiki/boat.md").read_text()


@pytest.mark.parametrize("program", ["gemini"])
def test_gemini_attaches_no_file_for_the_card(home, program):
    init_wiki(home / "other", make_default=False)
    set_up("gemini", apply=True)
    write_files(home / "project", {"wiki.txt": "The okapi."})
    _, sent = beside_the_model(home, [], "gemini", "-p", "hello")
    assert "Look here first" in sent and "okapi" not in sent


@pytest.mark.parametrize("program", ["gemini"])
def test_gemini_takes_prompts_once_kb_is_gone(home, program, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", str(home / "gone/python"))
        set_up("gemini", apply=True)
    done, _ = beside_the_model(home, [], "gemini", "-p", "hello")
    assert "All done." in done.stdout and not Wiki().doctor("setup").ok
