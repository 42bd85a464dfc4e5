"""The docs and playbooks are run, and held to the code."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest
import yaml

from kb import Wiki
from kb import __all__ as exports
from kb.base.settings import ROUTE_KEYS, USER_KEYS, WIKI_KEYS
from kb.lint.rules import RULES

import reference
from support import CHECKOUT, EXAMPLE_WIKI, KB, commit_all, kb, write_files

MANUAL = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
PLAYBOOKS = sorted((CHECKOUT / "kb" / "agents" / "playbooks").glob("*/SKILL.md"))
BLOCK = re.compile(r"^( *)```(sh|console|python|toml)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
EXAMPLE_ID = re.compile(r"\b[0-9a-f]{8}\b")


def label(file):
    return file.parent.name if file.name == "SKILL.md" else file.name


@pytest.fixture
def example(home, tmp_path, schedulers, monkeypatch):
    """A git copy of the example wiki as the working directory, with stand-ins for the schedulers."""
    root = shutil.copytree(EXAMPLE_WIKI, home / "notes")
    sets = {
        name: (CHECKOUT / name).read_bytes() for name in (WIKI_KEYS["eval.tuning"], WIKI_KEYS["eval.heldout"])
    }
    write_files(root, {**sets, "call.txt": "Ledgerling reminders stop after the third."})
    commit_all(root)
    write_files(tmp_path / "bin", {"kb": f'#!/bin/sh\nexec {shlex.join(KB)} "$@"\n'})  # on PATH, as they are
    (tmp_path / "bin/kb").chmod(0o755)
    monkeypatch.chdir(root)
    monkeypatch.setenv("KB_WIKI", str(root))


def needs_model(block):
    return "--deep" in block


WITH_MODEL = [
    file for file in MANUAL if any(needs_model(b[2]) for b in BLOCK.findall(file.read_text("utf-8")))
]


@pytest.mark.parametrize("file", MANUAL + PLAYBOOKS, ids=label)
def test_every_command_shown_works(example, file):
    run_examples(file, lambda block: not needs_model(block))


@pytest.mark.parametrize("file", WITH_MODEL, ids=label)
def test_every_command_shown_with_the_model_works(example, model, file):
    run_examples(file, needs_model)


def run_examples(file, is_wanted):
    note_ids = {}

    def real_id(match):
        if match[0] not in note_ids:
            note_ids[match[0]] = Wiki().note("sqlite", f"Fact {match[0]}", source="a test").id
        return note_ids[match[0]]

    for _, language, block in BLOCK.findall(file.read_text(encoding="utf-8")):
        if not is_wanted(block):
            continue
        if language == "python":
            subprocess.run([sys.executable, "-c", block], check=True, capture_output=True)
        if block.startswith("# kb.toml"):
            with open("kb.toml", "a") as settings:
                settings.write(block)
        for line in map(str.strip, block.splitlines()) if language == "sh" else ():
            if line.startswith("kb "):
                run_line(EXAMPLE_ID.sub(real_id, line))
        for line, shown in (
            re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block) if language == "console" else ()
        ):
            printed = run_line(line)
            assert is_shown_by(printed, shown), f"{line}\n{printed}"


def run_line(line):
    done = subprocess.run(["sh", "-c", line], input="", capture_output=True, text=True)
    assert done.returncode == int(line.partition("# exits ")[2] or 0), f"{line}\n{done.stdout}{done.stderr}"
    return done.stdout + done.stderr * bool(done.returncode)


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
    assert kb("--wiki", CHECKOUT, *shlex.split(sample[1])).stdout == sample[2]


def test_playbooks_are_short_skills():
    assert len(PLAYBOOKS) == 7
    for file in PLAYBOOKS:
        text = file.read_text(encoding="utf-8")
        fields = yaml.safe_load(text.split("---")[1])
        assert fields["name"] == file.parent.name and 20 < len(fields["description"]) < 300
        assert len(text) < 2000 and "```sh" in text


def test_the_reference_is_generated_and_complete():
    text = reference.FILE.read_text(encoding="utf-8")
    assert reference.generated(text) == text, "run `make docs`"
    blocks = dict(what.partition(": ")[::2] for what in reference.BLOCK.findall(text))
    assert {name for types in blocks.values() for name in types.split(" or ") if name} <= set(exports)
    flags = reference.flags()
    for line, command in reference.commands():
        is_noun = isinstance(command, click.Group) and not set(flags[line]) - set(reference.SHARED)
        is_as_setup = line.startswith("kb setup ") and set(flags[line]) <= set(flags["kb setup"])
        assert line in blocks or is_noun or (is_as_setup and f"`{line.split()[-1]}`" in text), line
    assert [key for key in (*WIKI_KEYS, *USER_KEYS, *ROUTE_KEYS, *RULES) if f"`{key}`" not in text] == []


def test_the_guides_stay_short_and_open_with_an_example():
    figures = ("reference.md", "retrieval.md", "speed.md", "precision.md")
    guides = {file.name: file.read_text(encoding="utf-8") for file in MANUAL if file.name not in figures}
    assert sum(len(text.split()) for text in guides.values()) < 10_000
    del guides["architecture.md"]
    assert [name for name, text in guides.items() if "\n$ " not in text.partition("\n## ")[0]] == []


def test_links_between_pages_lead_somewhere():
    def anchors(file):
        headings = re.findall(r"(?m)^#+ (.*)", file.read_text(encoding="utf-8"))
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    dead = []
    for file in MANUAL:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", file.read_text(encoding="utf-8"), flags=re.DOTALL)
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)", prose):
            target = file.parent / path if path else file
            if not target.exists() or (anchor and anchor not in anchors(target)):
                dead.append(f"{file.name}: {path}#{anchor}")
    assert dead == []
