import json
import re
from datetime import date, timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kb import KbError, Wiki
from kb.base.budget import count_tokens

from support import CHECKOUT, kb, kb_json, write_files


def loaded_paths(context):
    return list(dict.fromkeys(piece.path for piece in context.loaded))


def test_never_over_budget_never_repeated_and_true_to_the_files():
    wiki = Wiki(CHECKOUT).snapshot()

    @given(
        st.sampled_from(["postgres", "restore a backup", "pptx fonts", "why sqlite"]), st.integers(1, 6000)
    )
    def check(query, budget):
        context = wiki.context(query, budget=budget)
        assert context.tokens == count_tokens(context.text) <= budget
        assert context.loaded or budget < 150
        seen = [
            (piece.path, n) for piece in context.loaded for n in range(piece.lines[0], piece.lines[1] + 1)
        ]
        assert len(seen) == len(set(seen))
        printed = re.split(r"(?m)^== (?=\S+:\d+-\d+ \()", context.text)[1:]
        for piece, text in zip(context.loaded, printed, strict=True):
            before_marks = re.split(r"\n-- (?:It goes on|embedded|L\S+ not shown)", text.rstrip("\n"))[0]
            header, *shown = before_marks.split("\n")
            lines = Path(wiki.config.file(piece.path)).read_text(encoding="utf-8").split("\n")
            for own, line in zip(lines[piece.lines[0] - 1 : piece.lines[1]], shown, strict=True):
                assert line == own or (", clipped" in header and "…" in line and line.strip("…") in own)

    check()


def test_a_small_budget_goes_to_the_right_section():
    context = Wiki(CHECKOUT).context("why is the pptx export so huge", budget=400)
    assert ("projects/lanternfish.md", "PPTX export") in [
        (piece.path, piece.heading) for piece in context.loaded
    ]


def test_marks_links_and_duplicates(make_wiki):
    body = "Walrus tusks grow all life long. See [[ivory]].\n"
    files = {
        "a.md": "---\nupdated: 2020-01-01\nreview_every: 30d\nprivate: true\n---\n" + body,
        "b.md": body,
        "ivory.md": "Dentine.\n",
    }
    context = Wiki(make_wiki(files)).context("walrus tusks")
    assert context.text.splitlines()[0] == "== a.md:6-6 (checked 2020-01-01, stale, private)"
    assert [(piece.path, piece.reason) for piece in context.loaded] == [
        ("a.md", "match"),
        ("ivory.md", "link"),
    ]
    assert [(item.path, item.reason) for item in context.excluded] == [("b.md", "duplicate")]


def test_half_life_favours_the_recently_checked(make_wiki):
    old, new = date.today() - timedelta(days=200), date.today()
    files = {
        "a.md": f"---\nupdated: {old}\n---\nWalrus, walrus.",
        "b.md": f"---\nupdated: {new}\n---\nOne walrus.",
    }
    wiki = Wiki(make_wiki(files))
    assert loaded_paths(wiki.context("walrus"))[0] == "a.md"
    assert loaded_paths(wiki.context("walrus", half_life=60))[0] == "b.md"


@pytest.mark.parametrize(
    "limits",
    [
        {"deny": "vault"},
        {"deny": "open/../vault/"},
        {"deny": "open/door"},
        {"allow": "open"},
        {"public": True},
    ],
)
def test_nothing_gets_round_a_limit(make_wiki, limits):
    root = make_wiki(
        {
            "kb.toml": 'private = ["vault"]',
            "vault/key.md": "Walrus SECRET.",
            "open/a.md": "Walrus: [[key]] [k](../vault/key.md) [[alias]] [d](door/key.md) [[old]]",
            "meta/wiki-redirects.json": '{"old": "key"}',
        }
    )
    (root / "open/alias.md").symlink_to("../vault/key.md")
    (root / "open/door").symlink_to("../vault")
    assert "SECRET" in Wiki(root).context("walrus").text
    for query in (
        "walrus",
        "key",
        "old",
        "open/alias.md",
        "open/door/key.md",
        "open/../vault/key.md",
        "secret",
    ):
        context = Wiki(root, **limits).context(query)
        assert "SECRET" not in context.text
        assert set(loaded_paths(context)) | {item.path for item in context.excluded} <= {"open/a.md", None}


def test_a_symlink_out_of_an_allowed_folder_is_outside_it(make_wiki, tmp_path):
    root = make_wiki({"open/a.md": "Walrus."})
    (root / "open/far").symlink_to(write_files(tmp_path / "far", {"b.md": "Walrus afar."}))
    assert loaded_paths(Wiki(root, allow="open").context("walrus")) == ["open/a.md"]
    with pytest.raises(KbError, match="no such folder"):
        Wiki(root, deny="opne").context("walrus")


def test_the_manifest_records_what_was_printed(tmp_path):
    arguments = ["--wiki", CHECKOUT, "context", "postgres", "backup", "--budget", 500, "--public"]
    text = kb(*arguments, "--manifest", tmp_path / "m.json").stdout
    manifest, printed = json.loads((tmp_path / "m.json").read_text()), kb_json(*arguments)
    assert text == printed["text"]
    assert (manifest["version"], manifest["loaded"]) == (1, printed["loaded"])
    assert {"budget", "limits"} <= {item["reason"] for item in manifest["excluded"]}


def test_a_paragraph_on_one_long_line_is_cut_between_sentences(make_wiki):
    filler = "Other words go here. " * 300
    context = Wiki(make_wiki({"a.md": f"# Long\n\n{filler}The walrus sleeps. {filler}"})).context(
        "walrus", budget=500
    )
    assert "The walrus sleeps." in context.text and context.tokens <= 500


def test_no_page_is_loaded_as_a_bare_heading_unless_that_is_all_it_has(make_wiki):
    text = "Refunds take a week. " * 8
    make_wiki({"a.md": f"# A\n\n## Refunds\n\n{text}\n", "b.md": f"Refunds\n---\n\nAlso: {text}\n"})
    wiki = Wiki().snapshot()
    contexts = [wiki.context("refunds week", budget=budget) for budget in range(20, 260, 10)]
    assert all("take a week" in page for context in contexts for page in context.text.split("== ")[1:])
    assert sorted(loaded_paths(contexts[-1])) == ["a.md", "b.md"]
    make_wiki({"stub.md": "# Stub\n"})
    assert "# Stub" in Wiki().context("stub").text


@pytest.mark.parametrize("text", ["# Plan\n\nWombats.\n", '{"version": 1, "name": "app"}', "[]"])
def test_a_manifest_replaces_only_a_manifest(make_wiki, tmp_path, text):
    make_wiki({"a.md": "Wombats dig.\n"})
    (own := tmp_path / "own").write_text(text)
    (tmp_path / "link").symlink_to(own)
    for name in ("own", "link"):
        assert "no manifest" in kb("context", "wombats", "--manifest", tmp_path / name, code=2).stderr
    assert own.read_text() == text
    (made := tmp_path / "made").touch()
    for query in ("wombats", "dig"):
        kb("context", query, "--manifest", made)
        assert json.loads(made.read_text())["query"] == query
