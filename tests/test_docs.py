"""The docs and playbooks are run, and held to the code."""

import re
import shlex
import shutil
import subprocess
import sys

import click
import pytest
import yaml

from kb import Wiki
from kb.cli.app import app
from kb.settings import WIKI_KEYS

from support import CHECKOUT, EXAMPLE_WIKI, KB, commit_all, kb, write_files

MANUAL = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
PLAYBOOKS = sorted((CHECKOUT / "kb" / "playbooks").glob("*/SKILL.md"))
BLOCK = re.compile(r"^( *)```(sh|python)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
EXAMPLE_NOTE_ID = re.compile(r"\b[0-9a-f]{8}\b")


def label(file):
    return file.parent.name if file.name == "SKILL.md" else file.name


@pytest.fixture
def example(tmp_path, schedulers, monkeypatch):
    """A git copy of the example wiki as the working directory, with stand-ins for the schedulers."""
    root = tmp_path / "example"
    shutil.copytree(EXAMPLE_WIKI, root / "evals" / "example-wiki")
    for file in ("kb.toml", "evals/kb-retrieval.json", "evals/kb-retrieval-heldout.json"):
        shutil.copy(CHECKOUT / file, root / file)
    write_files(root, {"call.txt": "Ledgerling reminders stop after the third."})
    commit_all(root)
    write_files(tmp_path / "bin", {"kb": f'#!/bin/sh\nexec {shlex.join(KB)} "$@"\n'})  # on PATH, as they are
    (tmp_path / "bin/kb").chmod(0o755)
    monkeypatch.chdir(root)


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
        for line in map(str.strip, block.splitlines()) if language == "sh" else ():
            if line.startswith("kb "):
                command = EXAMPLE_NOTE_ID.sub(real_id, line)
                done = subprocess.run(["sh", "-c", command], input="", capture_output=True, text=True)
                assert done.returncode == line.endswith("# exits 1"), f"{line}\n{done.stdout}{done.stderr}"


def test_the_readmes_sample_is_what_kb_prints():
    sample = re.search(r"```text\n\$ kb (.*)\n((?:.*\n)+?)```", MANUAL[0].read_text(encoding="utf-8"))
    assert kb("--wiki", CHECKOUT, *shlex.split(sample[1])).stdout == sample[2]


def test_playbooks_are_short_skills():
    assert len(PLAYBOOKS) == 6
    for file in PLAYBOOKS:
        text = file.read_text(encoding="utf-8")
        fields = yaml.safe_load(text.split("---")[1])
        assert fields["name"] == file.parent.name and 20 < len(fields["description"]) < 300
        assert len(text) < 2000 and "```sh" in text


def test_every_command_option_and_setting_is_documented():
    manual = "\n".join(file.read_text(encoding="utf-8") for file in MANUAL)

    sections = re.split(r"(?m)^##? ", manual)  # a flag counts only in a section that names its command

    def undocumented(group, prefix):
        for name in group.list_commands(click.Context(group)):
            command = group.get_command(click.Context(group), name)
            options = [p.opts[0] for p in command.params if isinstance(p, click.Option) and not p.hidden]
            about = "\n".join(part for part in sections if re.search(rf"{prefix} {name}\b", part))
            own = [option for option in options if option not in ("--wiki", "--json")]
            yield from (
                f"{name} {flag}" for flag in own if not re.search(rf"(?<![\w-]){flag}(?![\w-])", about)
            )
            if f"{prefix} {name}" not in manual:
                yield f"{prefix} {name}"
            if isinstance(command, click.Group):
                yield from undocumented(command, f"{prefix} {name}")

    assert ", ".join(undocumented(app, "kb")) == ""
    assert [key for key in WIKI_KEYS if f"`{key}`" not in manual] == []


def test_links_between_pages_lead_somewhere():
    for file in MANUAL:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", file.read_text(encoding="utf-8"), flags=re.DOTALL)
        for target in re.findall(r"\]\((?!https:|#)([^)#]+)", prose):
            assert (file.parent / target).exists(), f"{file.name}: {target}"
