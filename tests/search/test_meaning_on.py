"""Ordinary lookups once meaning is switched on, with the real model."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from kb import Wiki
from kb.base.lock import Lock
from kb.search import doubt
from kb.search.meaning.model import Model

from eval_support import lookups
from mcp_support import over_stdio
from support import EXAMPLE_WIKI, ONLY_SERVED, commit_all, kb, kb_json, paths, until, watching, write_files

PAGES = {
    "vet.md": "# Vet\n\n## Hours\n\nOpen on weekdays.\n\n## Illness\n\nThe puppy needed medicine.\n",
    "money.md": "# Taxes\n\nThe quarterly payment is due in the middle of the month.\n",
    "bike.md": "# Bicycle\n\nThe chain skips when the cassette is worn.\n",
}
BACKLOG = {f"p{n}.md": f"# Log {n}\n\nEntry {n}.\n\n## More\n\nThe boiler ran {n}h." for n in range(40)}


@pytest.fixture
def root(make_wiki, model):
    root = make_wiki(PAGES)
    assert kb_json("index", "--deep")["meaning"]
    return root


def waiting():
    return Wiki()._view.deep_search().waiting(Wiki().reader())


def test_only_the_switch_makes_it_the_default(make_wiki, model):
    make_wiki(PAGES)
    assert kb_json("--deep", "sick", "dog")["meaning"] and not kb_json("sick", "dog")["meaning"]
    assert "Meaning is on" in kb("index", "--deep").stdout
    for command in ("search", "context"):
        assert kb_json(command, "sick", "dog")["meaning"]
        assert not kb_json(command, "--no-deep", "sick", "dog")["meaning"]
    with over_stdio() as call:
        assert call("search", query="sick dog")["hits"][0]["path"] == "vet.md"
        assert not call("context", query="sick dog", deep=False)["meaning"]
    shutil.rmtree(Wiki().config.cache_dir)
    until(lambda: "vet.md" in kb("sick", "dog").stdout)
    assert not kb_json("index", "--no-deep")["meaning"] and not Wiki().search("sick dog").meaning
    assert kb_json("intake")["embedded"] is None


@pytest.mark.parametrize("query", ["bicycle", "chain skips worn cassette"])
def test_the_model_is_not_loaded_where_the_words_leave_no_doubt(root, query):
    script = f"import kb, sys; assert kb.Wiki().search({query!r})[0].path == 'bike.md'; print(*sys.modules)"
    assert "numpy" not in subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert Wiki().search(query, deep=True).meaning


def test_meaning_picks_the_sentence(make_wiki, model):
    chores = ["fence needs paint", "gutter leaks", "lawn was mown", "shed is locked", "gate squeaks"]
    filler = "".join(f"## Week {n}\n\nThe {chores[n % 5]}, as of round {n}.\n\n" for n in range(60))
    make_wiki({"farm.md": f"# Farm\n\n{filler}## Later\n\nOur puppy caught a fever.\n\n{filler}", **PAGES})
    by_words, by_meaning = (Wiki().search("farm dog illness", deep=deep) for deep in (False, True))
    shown = [[hit.passage.text for hit in each if hit.path == "farm.md"] for each in (by_words, by_meaning)]
    assert "fever" not in shown[0][0] and "fever" in shown[1][0]


def test_a_lookup_embeds_nothing_and_the_command_leaves_that_to_another_process(root, monkeypatch):
    write_files(root, {"cat.md": "Kittens sleep a lot.", **BACKLOG})
    monkeypatch.setattr(Model, "embed_passage", None)
    assert Wiki().search("sick dog").meaning and waiting() == 41
    assert "not yet embedded" in kb("doctor", "--only", "meaning").stdout
    assert kb_json("sick", "dog")["meaning"]
    until(lambda: waiting() == 0)
    assert paths(Wiki().search("drowsy feline"))[0] == "cat.md"


def test_deep_embeds_only_for_a_while_and_never_downloads(root, monkeypatch, tmp_path):
    write_files(root, BACKLOG)
    monkeypatch.setattr(doubt, "_ASKED_SECONDS", 0)
    assert paths(Wiki().search("sick dog", deep=True))[0] == "vet.md" and waiting() == 40
    assert "kb index --deep" in kb("--deep", "dog", code=2, env={"HF_HOME": str(tmp_path / "empty")}).stderr
    assert not (tmp_path / "empty").exists()


def test_a_repos_docs_get_vectors_once_the_model_is_at_hand(model, tmp_path):
    commit_all(repo := write_files(tmp_path / "repo", PAGES))
    assert not kb_json("sick", "dog", cwd=repo, env={"HF_HOME": str(tmp_path / "empty")})["meaning"]
    until(lambda: "vet.md" in kb("sick", "dog", cwd=repo).stdout)
    kb("index", "--no-deep", cwd=repo)
    assert not kb_json("sick", "dog", cwd=repo)["meaning"]


def test_init_says_what_meaning_would_download(tmp_path):
    said = kb("init", tmp_path / "new", env={"HF_HOME": str(tmp_path / "empty")}).stdout
    assert "(23 MB) from huggingface.co" in said and not (tmp_path / "empty").exists()


def test_a_damaged_copy_of_the_graph_is_made_again(root, home):
    before = kb("--deep", "sick", "dog", process=True).stdout
    (graph,) = home.glob(".cache/kb/models/*/weights")
    graph.write_bytes(b"junk")
    assert kb("--deep", "sick", "dog", process=True).stdout == before and graph.stat().st_size > 4


def test_a_page_without_vectors_keeps_its_place_while_another_process_embeds(root):
    write_files(root, {"new.md": "The dog licence is renewed in March."})
    (file,) = Path(Wiki().config.cache_dir).glob("vectors/*.lock")
    with Lock(str(file), 1, "busy", pulse=True):
        found = kb_json("sick", "dog", "licence", "fee", process=True)  # unknown words leave doubt
    assert found["meaning"] and [hit["path"] for hit in found["hits"]][:2] == ["new.md", "vet.md"]
    assert waiting() == 1


def test_names_and_summaries_come_first(root):
    write_files(root, {**BACKLOG, "zz.md": "# Kittens\n\nThey sleep a lot.\n\n## Food\n\nFish."})

    def stop_halfway(task, done, total):
        if task == "embedding" and done > total / 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Wiki(progress=stop_halfway).update_vectors()
    assert waiting() > 20 and paths(Wiki().search("drowsy feline"))[0] == "zz.md"


def test_without_its_model_a_lookup_downloads_nothing_and_doctor_says_why(root, tmp_path):
    lost = {"HF_HOME": str(tmp_path / "empty")}
    done = kb("--json", "sick", "puppy", env=lost)
    found = json.loads(done.stdout)
    assert (found["meaning"], found["hits"][0]["path"], done.stderr) == (False, "vet.md", "")
    assert "kb index --deep" in kb("doctor", code=1, env=lost).stdout
    assert "kb index --deep" in kb("intake", code=2, env=lost).stderr
    assert not (tmp_path / "empty").exists()


def test_a_running_process_follows_a_change_to_the_models_files(root, model, tmp_path, monkeypatch):
    monkeypatch.setenv("KB_MODEL", str(folder := shutil.copytree(model, tmp_path / "model")))
    wiki = Wiki()
    before = wiki.search("sick dog", deep=True)[0].score
    write_files(folder, {"config_sentence_transformers.json": '{"prompts": {"query": "find: "}}'})
    after = wiki.search("sick dog", deep=True)[0].score
    assert before != after == kb_json("--deep", "sick", "dog")["hits"][0]["score"]


def test_evals_say_which_mode_they_scored(root, tmp_path):
    write_files(root, {"evals/kb-retrieval-heldout.json": lookups({"query": "sick dog", "expect": "vet"})})
    for flags, mode, top5 in (([], "meaning", 1), (["--deep"], "deep", 1), (["--no-deep"], "words", 0)):
        found = kb_json("eval", *flags, "--save", tmp_path / "run.json")
        assert (found["mode"], found["sets"][0]["scores"]["top5"]["value"]) == (mode, top5)
        assert json.loads((tmp_path / "run.json").read_text())["mode"] == mode
    assert "by words alone" in kb("eval", "--no-deep").stdout
    assert "with meaning" in kb("doctor", "--only", "retrieval").stdout
    Wiki().switch_meaning(False)
    assert Wiki().evaluate(meaning=True).sets[0].scores.top5.value == 1 and not Wiki().uses_meaning


def test_a_subject_that_the_wiki_lacks_is_flagged(make_wiki, model):
    shutil.copytree(EXAMPLE_WIKI, make_wiki({}), dirs_exist_ok=True)
    wiki = Wiki()
    wiki.update_vectors()
    for query, is_low in (("how to prune apple trees", True), ("why is the pptx export so huge", False)):
        for result in (wiki.search(query, deep=True), wiki.context(query, deep=True), wiki.search(query)):
            assert (result.confidence == "low") == is_low


def test_the_watcher_embeds_answers_and_stays_off_the_network(root, home):
    with watching() as watcher:
        write_files(root, {**BACKLOG, "zz.md": "Kittens sleep a lot."})
        until(lambda: waiting() == 0)
        command = [sys.executable, "-c", ONLY_SERVED, "drowsy", "feline"]
        served = until(lambda: subprocess.run(command, capture_output=True, text=True).stdout)
        assert "zz.md" in served.split("\n2. ")[0]
        if sys.platform == "linux":
            held = {os.path.realpath(link) for link in Path(f"/proc/{watcher.pid}/fd").iterdir()}
            sockets = {name.rpartition("[")[2].rstrip("]") for name in held if "socket:[" in name}
            local = {line.split()[6] for line in Path("/proc/net/unix").read_text().splitlines()}
            assert sockets and sockets <= local
    # ONNX Runtime's telemetry starts by writing a device id under the home folder.
    written = [str(file.relative_to(home)) for file in home.rglob("*") if file.is_file()]
    assert [name for name in written if not name.startswith((".cache/kb/", ".local/share/kb/"))] == []
