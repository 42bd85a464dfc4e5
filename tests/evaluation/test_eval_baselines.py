import json
import shutil

import pytest

from kb import Wiki

from eval_support import HELD_OUT, PAGES, TUNING, lookups
from support import kb, write_files

ENTRIES = [
    {"query": "Previous BUILD", "expect": "shipping"},
    {"query": "--starter sourdough", "expect": "bread"},
    {"query": "graze kelp\nxylophone (", "expect": "urchins"},
    {"query": "xylophone", "expect": "otters"},
]


@pytest.fixture
def root(make_wiki):
    return make_wiki({**PAGES, TUNING: lookups(*ENTRIES)})


def only_on_path(monkeypatch, folder, *programs):
    folder.mkdir(exist_ok=True)
    for program in programs:
        (folder / program).symlink_to(shutil.which(program))
    monkeypatch.setenv("PATH", str(folder))


def baselines(**options):
    return {each.name: each for each in Wiki().evaluate(baselines=True, **options).sets[0].baselines}


@pytest.mark.skipif(not shutil.which("rg"), reason="rg is not on PATH")
def test_rg_runs_on_the_wikis_pages_only(root, home, monkeypatch):
    decoys = {"drafts/a.md": "previous build\n" * 9, ".ignore": "*.md", "kb.toml": 'exclude = "drafts"'}
    write_files(root, decoys)
    (root / "broken.md").symlink_to("nowhere")
    only_on_path(monkeypatch, home / "bin", "rg")
    found = baselines(trec=home / "out")
    assert found["rg-phrase"].scores.top1.value == 1 / 4
    assert found["rg-words"].scores.top1.value == 3 / 4
    assert "ripgrep" in found["rg-words"].version
    assert (
        home / "out/kb-retrieval.rg-phrase.run"
    ).read_text() == "1 Q0 ops/Deploy%20Guide.md 1 10 rg-phrase\n"


@pytest.mark.release
@pytest.mark.skipif(not shutil.which("qmd"), reason="qmd is not on PATH")
def test_qmd_runs_in_an_index_of_its_own(root, home, monkeypatch):
    write_files(root, {TUNING: lookups(ENTRIES[0], ENTRIES[3])})
    monkeypatch.setenv("QMD_CONFIG_DIR", str(home / "qmd-settings"))
    assert baselines()["qmd-search"].scores.top1.value == 1 / 2
    assert not list(home.rglob("*qmd*"))


def test_a_missing_program_is_not_run_rather_than_zero(root, home, monkeypatch):
    only_on_path(monkeypatch, home / "bin")
    assert [each.scores for each in baselines().values()] == [None] * 3
    text = kb("eval", "--baselines").stdout
    assert "rg-words: not run: rg is not on PATH" in text and "unmeasured" in text


def fake_qmd(monkeypatch, home, on_search):
    only_on_path(monkeypatch, home / "bin")
    write_files(home, {"bin/qmd": f'#!/bin/sh\n[ "$1" = search ] || {{ echo qmd 1; exit; }}\n{on_search}\n'})
    (home / "bin/qmd").chmod(0o755)


@pytest.mark.parametrize("on_search", ['echo "$@" >&2; exit 1', 'echo "$@"'])
def test_a_failing_program_is_not_run_and_quotes_no_query(make_wiki, home, monkeypatch, on_search):
    make_wiki({**PAGES, HELD_OUT: lookups(ENTRIES[3])})
    fake_qmd(monkeypatch, home, on_search)
    found = baselines()["qmd-search"]
    assert found.scores is None and "xylophone" not in found.not_run


def test_file_names_that_qmd_rewrote_are_recognised(root, home, monkeypatch):
    fake_qmd(monkeypatch, home, f"echo '{json.dumps([{'file': 'qmd://wiki/ops/deploy-guide.md'}])}'")
    assert baselines()["qmd-search"].scores.top1.value == 1 / 4


@pytest.mark.parametrize("name", ["rg-words", pytest.param("qmd-search", marks=pytest.mark.release)])
def test_what_a_baseline_prints_is_judged_too(root, name):
    if not shutil.which(name.partition("-")[0]):
        pytest.skip(f"{name} cannot be run")
    questions = [
        {"query": "sourdough", "expect": "bread", "answer": "needs a starter"},
        {"query": "sourdough needs", "expect": "bread", "answer": "rye"},
        {"query": "xylophone", "expect": [], "kind": "none"},
    ]
    write_files(root, {TUNING: lookups(*questions)})
    found = baselines()[name]
    assert (found.answers.answered.value, found.answers.flagged.value) == (0.5, 1)
    assert found.answers.false_alarms.value == 0 and found.output_bytes.median > 20
