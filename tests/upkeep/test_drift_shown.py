"""What `kb stale` or the intake has found shows wherever the line is printed."""

import json

import pytest

from kb import Wiki

from support import commit_all, git, kb, kb_json, write_files

MARK = "src/jobs.py is now src/queue.py"


@pytest.fixture
def root(make_wiki, tmp_path):
    repo = write_files(tmp_path / "repo", {"src/jobs.py": "def work():\n    return 1\n"})
    commit_all(repo, date="2020-01-01T12:00:00")
    git(repo, "mv", "src/jobs.py", "src/queue.py")
    commit_all(repo, date="2020-06-01T12:00:00")
    matter = f"---\nrepo: {repo}\nupdated: 2020-03-01\n---\n"
    text = "# Atlas\n\n> A map maker.\n\n## Worker\n\nThe tile worker retries in `src/jobs.py`.\n"
    return make_wiki({"atlas.md": matter + text, "other.md": "# Other\n\nA tile shop.\n"})


@pytest.mark.parametrize("measure", ["stale", "intake"])
def test_a_passage_carries_its_drift_and_its_hit_says_stale(root, measure):
    kb(measure)
    hit, other = kb_json("tile worker")["hits"]
    assert (hit["stale"], other["stale"]) == (True, False)
    [drift] = [each for passage in [hit["passage"], *hit["more_passages"]] for each in passage["drift"]]
    assert (drift["mention"], drift["now"], drift["line"]) == ("src/jobs.py", "src/queue.py", 11)
    prompt = json.dumps({"prompt": "where does the tile worker of Atlas do its retries?"})
    for line in (["tile worker"], ["context", "tile worker"], ["hook", "prompt"]):
        before, found, _ = kb(*line, stdin=prompt).stdout.partition("retries in")
        assert found and MARK in before, line
    assert "stale" in kb("tile worker").stdout.partition("\n")[0]


def test_the_mark_goes_with_the_correction(root):
    kb("stale")
    Wiki().apply_notes(Wiki().note("atlas", "`src/queue.py`", replaces="`src/jobs.py`").id)
    assert MARK not in kb("tile worker").stdout + kb("stale").stdout
