"""What each release stored opens whole. released/record.py saved the files."""

import json
import sys
import tomllib

import pytest

from kb import Wiki
from kb.base.places import path_key
from kb.setup import set_up

from support import CHECKOUT, kb, kb_json, write_files


@pytest.fixture(params=sorted((CHECKOUT / "tests" / "released").glob("*.json")), ids=lambda file: file.stem)
def release(request):
    return request.param


@pytest.fixture
def root(release, home):
    """The release's files in this test's home. The wiki is its default one."""
    text = release.read_text().replace("@HOME@", str(home))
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


def test_a_set_up_is_removed_whole(root, home):
    for agent in ("claude", "codex"):
        assert set_up(agent, root, apply=True, remove=True).steps
    assert not {".claude", ".codex"} & {file.relative_to(home).parts[0] for file in home.rglob("*.*")}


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
    assert not {".claude", ".codex", ".agents"} & {f.relative_to(home).parts[0] for f in home.rglob("*.*")}
