"""Programs and files made for a release keep working. tests/surface.py wrote each folder of released/."""

import json
import subprocess
import sys
import tomllib
from importlib import import_module

import pytest

from kb import Wiki
from kb.places import path_key
from kb.setup import set_up

import surface
from support import CHECKOUT, kb, kb_json, write_files


@pytest.fixture(params=sorted((CHECKOUT / "tests" / "released").iterdir()), ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def pinned(release):
    return json.loads((release / "surface.json").read_text())


def lost(before, now):
    """What a caller would miss. A parameter must also keep its place, and a new one be optional."""
    now = [name[:-1] if name[-1] == "=" and name[:-1] in before else name for name in now]  # gained a default
    missing = [name for name in before if name not in now]
    if any(name[0] in ":*" or name[-1] == "=" or name == "self" for name in before):
        positional = [name for name in before if name[0] not in ":*"]
        missing += ["the order"] * (now[: len(positional)] != positional)
        missing += [f"new: {name}" for name in now if name not in before and name[-1] != "="]
    return missing


def losses(before, now):
    found = {key: lost(was, now[key]) if key in now else ["itself"] for key, was in before.items()}
    return {key: missing for key, missing in found.items() if missing}


def test_the_comparison_notices_a_break():
    before = {"a": ["self", "n=", ":deep="], "b": []}
    assert losses(before, {"a": ["self", "n=", ":deep=", ":more="], "b": [], "c": []}) == {}
    assert lost(["self", "a"], ["self", "a="]) == [] != lost(["self", "a="], ["self", "a"])
    for broken in (["self", "n="], ["self", "x=", "n=", ":deep="], ["self", "n=", ":deep=", ":must"]):
        assert list(losses(before, {"a": broken})) == ["a", "b"]


def test_every_name_imports_from_where_it_did(pinned):
    def load(path):
        module, _, name = path.partition(":")
        return surface.described(getattr(import_module(module), name))

    assert losses(pinned["names"], {path: load(path) for path in pinned["names"]}) == {}


def test_wiki_keeps_its_members_and_keywords(pinned):
    assert losses(pinned["wiki"], surface.wiki_members()) == {}


def test_commands_keep_their_flags(pinned):
    assert losses(pinned["flags"], surface.flags()) == {}


def test_commands_keep_their_exit_codes_and_json_keys(pinned, tmp_path):
    assert losses(pinned["json"], surface.json_keys(tmp_path / "wiki")) == {}


def test_python_runs_it_as_a_module():
    done = subprocess.run([sys.executable, "-m", "kb", "--version"], capture_output=True, text=True)
    assert (done.returncode, done.stdout[:3]) == (0, "kb ")


@pytest.fixture
def root(release, home):
    """The release's files in this test's home. The wiki is its default one."""
    text = (release / "stored.json").read_text().replace("@HOME@", str(home))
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


def test_a_manifest_keeps_its_shape(root, home):
    kb("context", "walrus", "--manifest", home / "new.json")
    old, new = (json.loads(file.read_text()) for file in (root / "manifest.json", home / "new.json"))
    assert surface.key_paths(old) <= surface.key_paths(new) and old["version"] == new["version"]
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
