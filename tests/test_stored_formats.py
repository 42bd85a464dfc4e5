"""What each release stored opens whole. released/record.py saved the files."""

import json
import re
import sys
import time
import tomllib

import pytest

from kb import Wiki
from kb.agents.harnesses import AGENTS
from kb.base.data_folder import meaning_switch
from kb.base.places import path_key
from kb.setup import set_up

from support import CHECKOUT, dotfiles, kb, kb_json, write_files

RELEASES = sorted(file.stem for file in (CHECKOUT / "tests/released").glob("*.json"))
after_the_first = pytest.mark.parametrize("release", [name for name in RELEASES if name != "adac65a"])


@pytest.fixture(params=RELEASES)
def release(request):
    return request.param


@pytest.fixture
def root(release, home):
    """The release's files in this test's home. The wiki is its default one."""
    text = (CHECKOUT / f"tests/released/{release}.json").read_text().replace("@HOME@", str(home))
    old_key = text.partition("kb setup: begin ")[2].split()[0]  # a checksum of the wiki's path
    text = text.replace("@PYTHON@", sys.executable).replace(old_key, path_key(str(home / "wiki")))
    return write_files(home, json.loads(text)) / "wiki"


def test_settings_open(root):
    assert Wiki().config.root == str(root)
    assert Wiki().config.settings["name"] == tomllib.loads((root / "kb.toml").read_text())["name"]
    assert Wiki().doctor("settings").ok


def test_notes_open(root):
    inbox = Wiki().inbox(all=True)
    assert inbox.damaged == []
    assert [(note.path, note.text, note.source, note.kind, note.state) for note in inbox.notes] == [
        ("atlas.md", "Was done", "s", "fact", "done"),
        ("atlas.md", "Was wrong", "s", "fact", "dropped"),
        ("café.md", "Is “open” late", "a call", "fact", "pending"),
        (None, "Has no page", None, "hypothesis", "pending"),
    ]
    [pending] = Wiki().get("café").notes
    assert Wiki().apply_notes(pending.id).failures == []
    assert "Is “open” late (source: a call)" in (root / "café.md").read_text()


def test_eval_sets_saved_runs_and_the_last_intake_open(root):
    report = Wiki().evaluate(compare=root / "run.json").sets[0]
    assert (report.scores.top1.value, report.comparison.paired) == (1, 1)
    assert Wiki().status().last_intake.failures == []


def test_captures_open(root):
    [capture] = Wiki().captures().captures
    assert (capture.name, capture.origin, capture.bytes) == ("call.txt", "a call", 7)
    assert Wiki().archive_captures(capture.id).captures[0].state == "archived"


def test_a_killed_move_is_finished(root):
    assert Wiki().recover().state == "finished"
    assert Wiki().page("thin").path == "archive/slim.md" and "[[slim]]" in (root / "café.md").read_text()


@after_the_first
def test_leases_open(root, home, monkeypatch):
    [stored] = json.loads(next(home.rglob(".leases")).read_text())["leases"]
    monkeypatch.setattr(time, "time", lambda: stored["since"] + 3600)
    assert [(lease.path, lease.holder) for lease in Wiki().leases()] == [("boat.md", "ann")]


@after_the_first
def test_the_usage_log_opens(root):
    usage = Wiki().usage()
    assert (usage.searches, usage.contexts, usage.unanswered) == (1, 1, 1)


@after_the_first
def test_the_last_run_and_its_finished_input_open(root):
    last = Wiki().status().last_run
    assert (last.playbook, last.failure) == ("fact-check", None)
    assert "atlas.md" not in Wiki().run("fact-check", dry_run=True).prompt
    assert "atlas.md" in Wiki().run("fact-check", dry_run=True, edits=True).prompt


@after_the_first
def test_the_choice_of_meaning_opens(root):
    assert meaning_switch(Wiki().config) is False


@after_the_first
def test_the_lint_baseline_opens(root):
    Wiki().recover()
    report = Wiki().lint("broken-link")
    assert (report.findings, report.accepted, report.fixed) == ([], 1, 0)


def agents_files(home):
    files = (str(file.relative_to(home)) for file in dotfiles(home))
    return [file for file in files if not file.startswith(("wiki/", ".local/", ".config/kb/", "tmp/"))]


def test_a_set_up_is_removed_whole(root, home):
    for agent in AGENTS:
        set_up(agent, root, apply=True, remove=True)
    assert agents_files(home) == []


def key_paths(value, prefix=""):
    if isinstance(value, list):
        return {path for item in value for path in key_paths(item, prefix)}
    if not isinstance(value, dict) or prefix.endswith(("signals.", "words.", "counts.")):
        return set()
    return {
        path for key, item in value.items() for path in {prefix + key, *key_paths(item, f"{prefix}{key}.")}
    }


def test_a_manifest_keeps_its_shape(root, home):
    kb("context", "walrus", "--manifest", home / "new.json")
    old, new = (json.loads(file.read_text()) for file in (root / "manifest.json", home / "new.json"))
    assert key_paths(old) <= key_paths(new) and old["version"] == new["version"]
    assert old["loaded"][0]["path"] == kb_json("context", "walrus")["loaded"][0]["path"]


@pytest.mark.parametrize("target", ["all", "opencode"])
def test_a_limit_on_an_old_hook_reaches_the_agents_that_are_added(root, home, schedulers, target):
    Wiki().switch_meaning(False)
    for agent in ("gemini", "opencode"):
        set_up(agent, root, apply=True, remove=True)
    file = home / ".claude/settings.json"
    file.write_text(re.sub(r'( card| --watch)"', r'\1 --public"', file.read_text()))
    (home / ".config/opencode").mkdir(exist_ok=True)
    set_up(target, root, apply=True)
    assert "search WORDS --public`" in (home / ".config/opencode/AGENTS.md").read_text()


def test_a_set_up_is_upgraded_and_then_removed_whole(root, home, schedulers):
    Wiki().switch_meaning(False)
    assert Wiki().doctor("setup").ok
    set_up(wiki=root, apply=True)
    assert set_up(wiki=root).steps == [] and Wiki().doctor("setup").ok
    hooks = json.loads((home / ".claude/settings.json").read_text())["hooks"]
    assert {event: len(listed) for event, listed in hooks.items()} == {
        "SessionStart": 1,
        "UserPromptSubmit": 1,
    }
    assert not (home / ".codex/skills").exists() and (home / ".agents/skills/kb-lookup/SKILL.md").exists()
    set_up(wiki=root, apply=True, remove=True)
    assert agents_files(home) == []
