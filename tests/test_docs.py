"""The docs and playbooks are run, and held to the code."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from kb import Wiki
from kb import __all__ as exports
from kb.base.settings import LOG_KEYS, ROUTE_KEYS, USER_KEYS, WIKI_KEYS
from kb.lint.rules import RULES

import reference
from support import CHECKOUT, EXAMPLE_WIKI, KB, commit_all, kb, write_files

MANUAL = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
PLAYBOOKS = sorted((CHECKOUT / "kb" / "agents" / "playbooks").glob("*/SKILL.md"))
BLOCK = re.compile(r"^( *)```(sh|console|python|toml)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
EXAMPLE_ID = re.compile(r"\b[0-9a-f]{8}\b")
NEEDS_SHELL = re.compile(r"[|<>~$*]")


def label(file):
    return file.parent.name if file.name == "SKILL.md" else file.name


@pytest.fixture
def example(home, tmp_path, schedulers, monkeypatch):
    """A git copy of the example wiki as the working directory, with fake schedulers."""
    root = shutil.copytree(EXAMPLE_WIKI, home / "notes")
    sets = {
        name: (CHECKOUT / name).read_bytes() for name in (WIKI_KEYS["eval.tuning"], WIKI_KEYS["eval.heldout"])
    }
    write_files(root, {**sets, "call.txt": "Ledgerling reminders stop after the third."})
    commit_all(root)
    commit_all(write_files(home / "code/atlas", {"README.md": "# Atlas\n\nServes map tiles.\n"}))
    write_files(tmp_path / "bin", {"kb": f'#!/bin/sh\nexec {shlex.join(KB)} "$@"\n'})  # on PATH, as they are
    (tmp_path / "bin/kb").chmod(0o755)
    monkeypatch.chdir(root)
    monkeypatch.setenv("KB_WIKI", str(root))


def blocks(file, with_model):
    found = BLOCK.findall(file.read_text(encoding="utf-8"))
    return [(language, block) for _, language, block in found if ("--deep" in block) == with_model]


@pytest.mark.parametrize("file", [file for file in MANUAL + PLAYBOOKS if blocks(file, False)], ids=label)
def test_every_command_shown_works(example, file, monkeypatch):
    # As without the `deep` extra, with which `kb setup` would download the model.
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    run_examples(blocks(file, with_model=False))


@pytest.mark.release
@pytest.mark.parametrize("file", [file for file in MANUAL if blocks(file, True)], ids=label)
def test_every_command_shown_with_the_model_works(example, model, file):
    run_examples(blocks(file, with_model=True))


def run_examples(examples):
    note_ids = {}

    def real_id(match):
        if match[0] not in note_ids:
            note_ids[match[0]] = Wiki().note("sqlite", f"Fact {match[0]}", source="a test").id
        return note_ids[match[0]]

    for language, block in examples:
        if language == "python":
            exec(block, {})
        elif language == "toml" and block.startswith("# kb.toml"):
            add_settings(block)
        elif language == "sh":
            for line in map(str.strip, block.splitlines()):
                if line.startswith("kb "):
                    run_line(EXAMPLE_ID.sub(real_id, line))
        elif language == "console":
            for line, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block):
                printed = run_line(line)
                assert is_shown_by(printed, shown), f"{line}\n{printed}"


def add_settings(block):
    """A table goes last in kb.toml, and a plain key first, where no table takes it."""
    file = Path("kb.toml")
    present = file.read_text(encoding="utf-8") if file.exists() else ""
    file.write_text(present + block if "\n[" in block else block + present, encoding="utf-8")


def run_line(line):
    """What the line prints, with its errors if it is meant to fail."""
    code = int(line.partition("# exits ")[2] or 0)
    if line.startswith("kb ") and not NEEDS_SHELL.search(line):
        done = kb(*shlex.split(line, comments=True)[1:], code=code)
    else:
        done = subprocess.run(["sh", "-c", line], input="", capture_output=True, text=True)
        assert done.returncode == code, f"{line}\n{done.stdout}{done.stderr}"
    return done.stdout + done.stderr if code else done.stdout


def is_shown_by(printed, shown):
    """But for ids, dates, staleness and the home folder. A line of `…` stands for any lines."""

    def plain(text):
        text = text.replace(os.path.realpath(Path.home()), "/home/you")
        return re.sub(
            r"\b[0-9a-f]{7,12}\b|\d{4}-\d\d-\d\d(?: \d\d:\d\d)?|, stale| +$", "", text, flags=re.MULTILINE
        )

    parts = re.split(r"(?m)^…\n", plain(shown))
    return bool(re.fullmatch(r"(?:.*\n)*".join(map(re.escape, parts)), plain(printed)))


def test_an_example_must_show_what_is_printed():
    assert is_shown_by("a 3f9a21c4\nb\nc\n", "a 77b0e5d2\n…\n") and not is_shown_by("a\nb\n", "a\n")
    assert not is_shown_by("port 6432\n", "port 5432\n")


def test_the_readmes_sample_is_what_kb_prints():
    sample = re.search(r"```console\n\$ kb (.*)\n((?:.*\n)+?)```", MANUAL[0].read_text(encoding="utf-8"))
    assert kb("--wiki", CHECKOUT, *shlex.split(sample[1])).stdout.startswith(sample[2].removesuffix("…\n"))


def test_playbooks_are_short_skills():
    assert len(PLAYBOOKS) == 8
    for file in PLAYBOOKS:
        text = file.read_text(encoding="utf-8")
        fields = yaml.safe_load(text.split("---")[1])
        assert fields["name"] == file.parent.name and 20 < len(fields["description"]) < 300
        assert len(text) < 2000 and "```sh" in text


def test_the_reference_is_generated_and_complete():
    text = reference.FILE.read_text(encoding="utf-8")
    assert reference.generated(text) == text, "run `make docs`"
    lines = dict(reference.commands())
    assert set(reference.PRINTS) <= set(lines)
    assert {name for types in reference.PRINTS.values() for name in types.split()} <= set(exports)
    for line, command in lines.items():
        is_target = line.startswith("kb setup ") and f"`{line.split()[-1]}`" in text
        assert re.search(rf"\*\*`{line}[ `]", text) or is_target, line
        assert [each for each in reference.options(command) if reference.explained(each) not in text] == []
    assert [
        key for key in (*WIKI_KEYS, *USER_KEYS, *ROUTE_KEYS, *LOG_KEYS, *RULES) if f"`{key}`" not in text
    ] == []


def test_the_manual_stays_short():
    words = {file.name: len(file.read_text(encoding="utf-8").split()) for file in MANUAL}
    assert sum(words.values()) <= 16_000, words
    assert words["guide.md"] <= 3_300  # 15 minutes of reading


@pytest.mark.parametrize("name", ["README.md", "docs/guide.md"])
def test_the_first_screen_has_an_example(name):
    assert any(line.startswith("$ kb ") for line in (CHECKOUT / name).read_text("utf-8").splitlines()[:25])


def test_links_between_pages_lead_somewhere():
    def anchors(file):
        headings = re.findall(r"(?m)^#+ (.*)", file.read_text(encoding="utf-8"))
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    dead = []
    for file in [*MANUAL, CHECKOUT / "CHANGELOG.md"]:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", file.read_text(encoding="utf-8"), flags=re.DOTALL)
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)", prose):
            target = file.parent / path if path else file
            if not target.exists() or (anchor and anchor not in anchors(target)):
                dead.append(f"{file.name}: {path}#{anchor}")
    assert dead == []
