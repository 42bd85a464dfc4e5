"""The scripts in evals/, copied into a small checkout with sets of its own."""

import json
import runpy
import shutil
import subprocess
import sys

import pytest

from kb.evaluation.gate import MIN_TOP5
from kb.evaluation.metrics import rate
from kb.search.page_scores import score_pages

from eval_support import lookups
from support import CHECKOUT, commit_all, git, write_files
from totals import shortfalls

WORDS = "apple birch cedar daisy elder fern gorse hazel iris juniper".split()
PAGES = {f"p{n}.md": f"A plant called {word}.\n" for n, word in enumerate(WORDS)}
HITS = [{"query": f"plant {word}", "expect": f"p{n}"} for n, word in enumerate(WORDS)]
MISS = {"query": "xylophone", "expect": "p0"}
QUESTIONS = [{**hit, "answer": "called"} for hit in HITS] + [
    {"query": "Xylophone", "expect": [], "kind": "none"}
]
PROMPTS = [
    {"query": "tell me about Zorbulator", "expect": "zorbulator.md"},
    {"query": "fix the failing test", "expect": [], "kind": "none"},
]
BLIND = [{**each, "parts": ["plant", "called"]} if each["expect"] else each for each in QUESTIONS]
REAL = ("garden", "hugo")


@pytest.fixture
def evals(tmp_path):
    folder = tmp_path / "evals"
    write_files(tmp_path, {"kb.toml": 'pages = "evals/example-wiki"'})
    for wiki in ("example-wiki", "corpora/garden", "corpora/hugo", "corpora/runbooks"):
        write_files(folder / wiki, {**PAGES, "zorbulator.md": "A tool.\n"})
    write_files(
        folder, {f"{name}-heldout.json": lookups(*HITS) for name in ("kb-retrieval", "garden", "hugo")}
    )
    write_files(folder, {f"{name}-answers-heldout.json": lookups(*QUESTIONS) for name in ("example", *REAL)})
    write_files(folder, {f"{name}-prompts-heldout.json": lookups(*PROMPTS) for name in ("example", "garden")})
    write_files(folder, {f"{name}-blind-heldout.json": lookups(*BLIND) for name in ("hugo", "runbooks")})
    for script in ("gate.py", "totals.py", "run-baselines.py", "fetch-corpora.py"):
        shutil.copy(CHECKOUT / "evals" / script, folder)
    return folder


@pytest.fixture
def run(evals, monkeypatch, capsys):
    def run_script(script, *arguments, code=0):
        monkeypatch.setattr(sys, "argv", [script, *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            runpy.run_path(str(evals / script), run_name="__main__")
        printed = "".join(capsys.readouterr())
        assert stop.value.code == code, printed
        return printed

    return run_script


def test_a_broken_ranker_fails_the_gate(evals, run, monkeypatch):
    run("gate.py", "--record")
    recorded = (evals / "recorded.json").read_text()
    assert json.loads(recorded)["top5"] == {"example": 1, "garden+hugo": 1, "blind": 1}
    run("gate.py")
    monkeypatch.setattr("kb.search.ranking.score_pages", lambda *given: score_pages(*given)[::-1])
    assert run("gate.py", code=1).count("under 85%") == 3
    run("gate.py", "--record", code=1)
    assert (evals / "recorded.json").read_text() == recorded


def test_worse_answers_fail_the_gate(evals, run, monkeypatch):
    run("gate.py", "--record")
    recorded = json.loads((evals / "recorded.json").read_text())["answers"]
    assert recorded["garden+hugo"] == {"answered": 1, "flagged": 1, "false_alarms": 0}
    write_files(
        evals, {"hugo-answers-heldout.json": lookups({**QUESTIONS[0], "answer": "no"}, *QUESTIONS[1:])}
    )
    assert "`answered` is more than 2 points under" in run("gate.py", code=1)
    for level, reason in (("low", "`false_alarms` is over"), ("high", "`flagged` is under")):
        monkeypatch.setattr("kb.search.result.confidence_of", lambda *_, level=level: level)
        assert reason in run("gate.py", "--only", "example", code=1)


def test_blind_answers_that_lack_a_part_fail_the_gate(evals, run):
    run("gate.py", "--record")
    assert json.loads((evals / "recorded.json").read_text())["answers"]["blind"]["usable"] == 1
    write_files(
        evals, {"hugo-blind-heldout.json": lookups({**BLIND[0], "parts": ["plant", "root"]}, *BLIND[1:])}
    )
    assert "`usable` is more than 2 points under" in run("gate.py", "--only", "blind", code=1)


def test_worse_hints_fail_the_gate(evals, run, monkeypatch):
    run("gate.py", "--record")
    assert json.loads((evals / "recorded.json").read_text())["hints"]["garden"] == {"silent": 1, "right": 1}
    monkeypatch.setattr("kb.search.hints.choose.likeliest", lambda _: [])
    assert run("gate.py", code=1).count("`right` is under 75%") == 2


def test_a_drop_fails_the_pooled_gate_even_above_the_bar(evals, run):
    run("gate.py", "--record")
    write_files(evals, {"hugo-heldout.json": lookups(*HITS[1:], MISS)})
    printed = run("gate.py", code=1)
    assert "95.0% on 20" in printed and "under the recorded 100.0%" in printed
    assert "under 85%" not in printed and "xylophone" not in printed
    run("gate.py", "--only", "example")


@pytest.mark.parametrize(
    ("hits", "recorded", "reasons"), [(170, None, 0), (169, None, 1), (182, 0.93, 0), (181, 0.93, 1)]
)
def test_a_figure_on_the_bar_passes(hits, recorded, reasons):
    top5 = {"top-5": rate([1] * hits + [0] * (200 - hits))}
    assert len(shortfalls(top5, {"top-5": MIN_TOP5}, {"top-5": recorded or 0})) == reasons


def test_the_gate_never_passes_on_nothing(evals, run):
    assert "--record" in run("gate.py", code=2)
    run("gate.py", "--record")
    assert "fetch-corpora.py" in run("gate.py", "--corpora", evals / "absent", code=2)


def test_run_baselines_pools_and_prints_totals(evals, run, monkeypatch):
    monkeypatch.setenv("PATH", str(evals))
    write_files(evals / "corpora/cranfield", PAGES)
    write_files(evals, {"hugo-heldout.json": lookups(*HITS[1:], MISS), "cran.json": lookups(HITS[0], MISS)})
    printed = run("run-baselines.py", "heldout", "--cranfield", evals / "cran.json", "--json")
    sets = json.loads(printed)["sets"]
    assert {name: rows[-1]["scores"]["top5"]["value"] for name, rows in sets.items()} == {
        "heldout": 0.95,
        "cranfield": 0.5,
    }
    assert [row["scores"] for row in sets["heldout"][:3]] == [None] * 3 and "xylophone" not in printed
    assert "qmd-search: not run" in run("run-baselines.py", "heldout")
    assert "unanswerable flagged" in run("run-baselines.py", "answers-heldout")
    assert "there is no set" in run("run-baselines.py", "held", code=2)


def test_fetch_gets_the_recorded_commit_and_folder(evals, tmp_path):
    origin = tmp_path / "origin"
    commits = []
    for text in ("old", "new"):
        commit_all(write_files(origin, {"content/en/a.md": text, "other.md": "", "LICENSE": "MIT"}))
        commits.append(git(origin, "rev-parse", "HEAD").strip())

    def fetch(commit, name="tiny"):
        source = {"url": origin.as_uri(), "commit": commit, "folder": "content/en", "licence": "MIT"}
        write_files(evals, {"corpora.json": json.dumps({"corpora": {name: source}})})
        return subprocess.run([sys.executable, evals / "fetch-corpora.py"], capture_output=True, text=True)

    target = evals / "corpora/tiny"
    assert fetch(commits[0]).returncode == 0
    assert {file.name: file.read_text() for file in target.iterdir()} == {"a.md": "old"}
    assert "already there" in fetch(commits[0]).stdout
    failed = fetch("1" * 40)
    assert failed.returncode == 1 and "cannot get tiny" in failed.stderr
    assert (target / "a.md").read_text() == "old"
    fetch(commits[1])
    assert (target / "a.md").read_text() == "new"
    assert "not fetched by this script" in fetch(commits[0], "garden").stderr
    assert (evals / "corpora/garden/p0.md").exists() and not list(evals.glob("corpora/.*"))


def test_the_gate_keeps_figures_for_each_mode(evals, run, model):
    assert "by words alone" in run("gate.py", "--record")
    run("gate.py", "--meaning", code=2)
    assert "with meaning" in run("gate.py", "--meaning", "--record")
    recorded = json.loads((evals / "recorded.json").read_text())
    assert recorded["meaning"]["top5"] == recorded["top5"]
    write_files(evals, {"hugo-heldout.json": lookups(*HITS[1:], MISS)})
    assert "under the recorded" in run("gate.py", "--meaning", code=1)
