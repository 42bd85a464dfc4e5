"""Search by meaning, with the real model."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from kb import Wiki
from kb.base.extras import EXTRAS
from kb.search.meaning.words import group_pieces

from support import CHECKOUT, kb, kb_json, obey_file_modes, paths, write_files

PAGES = {
    "pets/vet.md": "# Vet\n\n## Hours\n\nOpen on weekdays.\n\n## Illness\n\nThe puppy needed medicine.\n",
    "money.md": "# Taxes\n\nThe quarterly payment is due in the middle of the month.\n",
    "bike.md": "# Bicycle\n\nThe chain skips when the cassette is worn.\n",
}


def store_file():
    (file,) = Path(Wiki().config.cache_dir).glob("vectors/*.sqlite")
    return file


def test_a_page_with_none_of_the_words_is_found_with_its_section(make_wiki, model):
    make_wiki(PAGES)
    assert "--deep" not in kb("sick", "dog").stdout
    hit = kb_json("--deep", "sick", "dog", env={"KB_MODEL": str(model)})["hits"][0]
    assert (hit["path"], hit["match"], hit["section"]["heading"]) == ("pets/vet.md", "meaning", "Illness")


def test_a_page_with_something_for_every_word_gains_most_by_word(make_wiki, model):
    make_wiki({"a.md": "The puppy was ill.", "b.md": "The puppy was playful.", "c.md": "It is what it is."})
    hits = Wiki().search("sick dog or it", deep=True, explain=True).hits
    gain = {hit.path: hit.explain.signals.get("word_meaning", 0) for hit in hits}
    assert gain["a.md"] > gain["b.md"] > gain.get("c.md", 0)


@pytest.mark.parametrize("query", ["what is it", "is it?!", "犬 🐕"])
def test_a_query_or_page_without_content_words_is_searched_as_a_whole(make_wiki, model, query):
    make_wiki({"a.md": "What is it?! 犬 🐕", "the.md": "", **PAGES})
    assert "a.md" in paths(Wiki().search(query, deep=True))


@pytest.mark.parametrize(
    ("pieces", "mark"),
    [
        ("[CLS] lantern ##fish , deck lantern ##fish [SEP]", ""),
        ("<s> ▁Lantern fish , deck ▁lantern fish </s>", "▁"),
        ("<s> Lantern fish , Ġdeck Ġlantern fish </s>", "Ġ"),
    ],
)
def test_pieces_are_grouped_into_words_for_each_kind_of_tokenizer(pieces, mark):
    assert group_pieces(pieces.split(), mark) == {"lanternfish": [1, 2, 5, 6], "deck": [4]}


def test_exact_names_filters_and_limits_still_hold(make_wiki, model):
    root = make_wiki({**PAGES, "x.md": "---\naliases: sick dog\n---\nA code name for the spreadsheet."})
    assert paths(Wiki().search("sick dog", deep=True))[:2] == ["x.md", "pets/vet.md"]
    assert paths(Wiki().search("sick dog", deep=True, folder="pets")) == ["pets/vet.md"]
    assert "pets/vet.md" not in paths(Wiki(root, deny="pets").search("sick dog", deep=True))


def test_only_changed_passages_are_embedded_and_intake_keeps_up(make_wiki, model):
    root = make_wiki(PAGES)
    assert Wiki().update_vectors(only_if_used=True) is None
    assert Wiki().update_vectors() == 7
    write_files(root, {"pets/vet.md": PAGES["pets/vet.md"].replace("Illness", "Sickness")})
    (root / "bike.md").rename(root / "cycle.md")
    assert Wiki().update_vectors() == 1
    write_files(root, {"new.md": "Kittens sleep a lot."})
    kb("intake")
    assert Wiki().update_vectors() == 0
    assert Wiki().search("drowsy cat", deep=True)[0].path == "new.md"


def test_embedding_resumes_after_a_kill(make_wiki, model):
    make_wiki({f"p{n}.md": f"Fact number {n}.\n\nMore." for n in range(40)})
    Wiki().index()
    script = "import os, kb; kb.Wiki(progress=lambda *_: os.kill(os.getpid(), 9)).update_vectors()"
    assert subprocess.run([sys.executable, "-c", script]).returncode == -9
    assert Wiki().update_vectors() == 2 * 40 - 32
    assert store_file().stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    "damage",
    [
        Path.unlink,
        lambda file: file.write_bytes(b""),
        lambda file: file.write_bytes(file.read_bytes()[:-5000]),
        lambda file: file.write_bytes(b"\xff" * 60 + file.read_bytes()[60:]),
        lambda file: file.write_bytes(file.read_bytes().replace(b"\x00\x00\x00\x01", b"\x00\x00\x01\x01")),
        lambda file: file.write_bytes(file.read_bytes().replace(b"\x80\x01\x00\x00", b"\x7f\x01\x00\x00")),
    ],
    ids=["deleted", "emptied", "truncated", "overwritten", "numbers", "values"],
)
def test_damaged_vectors_give_the_same_answer(make_wiki, model, damage):
    make_wiki(PAGES)
    before = Wiki().search("sick dog", deep=True, explain=True)
    damage(store_file())
    assert Wiki().search("sick dog", deep=True, explain=True) == before


def test_a_read_only_cache_lends_its_vectors(make_wiki, home, model):
    root = make_wiki(PAGES)
    Wiki().update_vectors()
    subprocess.run(["chmod", "-R", "a-w", home / ".cache"], check=True)
    write_files(root, {"new.md": "Kittens sleep a lot."})
    assert kb_json("index", "--deep", preexec_fn=obey_file_modes)["embedded"] == 2


def test_without_the_extra_it_says_how_to_get_it(make_wiki):
    make_wiki(PAGES)
    script = "import sys; sys.modules['onnxruntime'] = None; from kb.cli import run; run()"
    done = subprocess.run([sys.executable, "-c", script, "--deep", "dog"], capture_output=True, text=True)
    assert done.returncode == 2 and f"{sys.executable} -m pip install 'huggingface-hub" in done.stderr
    declared = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert {name: packages for name, (_, packages) in EXTRAS.items()} == {
        name: [each.partition(";")[0] for each in declared[name]] for name in EXTRAS
    }
