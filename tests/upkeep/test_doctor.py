import json
import os
from pathlib import Path

import pytest

from kb import Wiki
from kb.search.page_scores import score_pages

from eval_support import FIRST, HELD_OUT, MISS, PAGES, lookups
from support import kb, kb_json, write_files


@pytest.fixture
def root(make_wiki):
    return make_wiki(PAGES)


def statuses(diagnosis):
    return {check["name"]: check["status"] for check in diagnosis["checks"]}


def test_a_missing_held_out_set_fails_only_the_gate(root):
    fine = dict.fromkeys(["index", "settings", "redirects", "pages"], "ok")
    assert statuses(kb_json("doctor")) == {**fine, "retrieval": "skipped"}
    assert "no held-out set" in kb("doctor", "--only", "retrieval", code=1).stdout


@pytest.mark.parametrize(("hits", "code"), [(17, 0), (16, 1)])
def test_the_bar_is_85_percent(root, hits, code):
    write_files(root, {HELD_OUT: lookups(*[FIRST] * hits, *[MISS] * (20 - hits))})
    printed = kb("doctor", "--only", "retrieval", code=code).stdout
    assert f"top-5 {hits * 5}.0% on 20" in printed and "xylophone" not in printed
    assert Wiki().doctor().ok == (code == 0)


def test_a_broken_ranker_fails_retrieval(root, monkeypatch):
    write_files(root, {f"loaf{n}.md": "Rye needs no starter." for n in range(6)} | {HELD_OUT: lookups(FIRST)})
    assert Wiki().doctor("retrieval").ok
    monkeypatch.setattr("kb.search.ranking.score_pages", lambda *given: score_pages(*given)[::-1])
    assert not Wiki().doctor("retrieval").ok


@pytest.mark.parametrize(
    ("files", "check", "message"),
    [
        ({"kb.toml": "colour = 1"}, "settings", "unknown setting `colour`"),
        ({"meta/wiki-redirects.json": '{"a": "b", "b": "a"}'}, "redirects", "loop"),
        ({"meta/wiki-redirects.json": '{"a": "gone"}'}, "redirects", "no page"),
        ({"meta/wiki-redirects.json": "{"}, "redirects", "wiki-redirects.json"),
        ({"bad.md": "---\ntitle: [\n---\nText"}, "pages", "bad.md: "),
        ({"bad.md": "---\nupdated: 2026-02-30\n---\nText"}, "pages", "bad.md: "),
        ({HELD_OUT: lookups()}, "retrieval", "no lookups"),
        ({HELD_OUT: lookups({"query": "x", "expect": "gone"})}, "retrieval", "does not exist"),
    ],
)
def test_each_fault_fails_its_own_check(root, files, check, message):
    write_files(root, files)
    [failed] = [each for each in Wiki().doctor().checks if each.status == "failed"]
    assert failed.name == check and message in failed.problems[0]


def test_pages_that_are_not_utf8_are_named_with_how_they_were_read(root):
    files = {
        "bom.md": "Café.".encode("utf-8-sig"),
        "cut.md": ("Grüße aus Köln. " * 20 + "é").encode()[:-1],
        "ops/west.md": "# Café “menu”\n".encode("cp1252"),
        "wide.md": "Café.".encode("utf-16"),
    }
    write_files(root, files)
    [check] = Wiki().doctor("pages").checks
    assert (check.status, check.summary) == ("ok", "all readable; 3 pages not in UTF-8")
    assert [problem.partition(". If")[0] for problem in check.problems] == [
        "cut.md: is not UTF-8, and was read as UTF-8 all the same, with any bad bytes replaced",
        "ops/west.md: is not UTF-8, and was read as cp1252",
        "wide.md: is not UTF-8, and was read as utf-16",
    ]
    assert "ops/west.md" in kb("doctor").stdout
    assert "west" not in str(Wiki(deny="ops").doctor("pages"))


def test_files_that_are_no_pages_are_reported_but_not_past_limits(root):
    (root / "ops/link.md").symlink_to("nowhere")
    write_files(root, {"ops/bad.md": "---\ntitle: [\n---\n", "meta/wiki-redirects.json": '{"ops-plan": "x"}'})
    assert "ops/link.md: is a broken symlink" in Wiki().doctor("pages").checks[0].problems[1]
    assert Wiki(deny="ops").doctor().ok


def test_settings_that_do_not_parse_are_a_failed_check(root, home):
    wiki = Wiki()
    wiki.search("kelp")
    write_files(home, {".config/kb/config.toml": "model ="})
    assert "config.toml" in wiki.doctor("settings").checks[0].problems[0]
    write_files(root, {"kb.toml": "name ="})
    diagnosis = kb_json("doctor", code=1)
    assert statuses(diagnosis)["settings"] == "failed" and statuses(diagnosis)["pages"] == "skipped"
    assert wiki.doctor().to_dict() == diagnosis


@pytest.mark.parametrize("silent", [True, False])
def test_index_damage_is_reported_and_left_alone(root, silent):
    file = next(Path(Wiki().index().cache).glob("index-*/*.idx"))
    status, data = file.stat(), bytearray(file.read_bytes())
    data[10] ^= 0xFF
    with file.open("r+b") as stream:  # never truncated, since this process may still have it mapped
        stream.write(data)
    if silent:
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    diagnosis = Wiki().doctor().to_dict()
    assert statuses(diagnosis)["index"] == "failed" and "kb index --rebuild" in json.dumps(diagnosis)
    assert file.read_bytes() == data
    Wiki().index(rebuild=True)
    assert Wiki().doctor().ok


def test_misuse_is_not_a_failed_check(root):
    assert "--only takes: index" in kb("doctor", "--only", "retreival", code=2).stderr
    assert "not a folder" in kb("doctor", "--wiki", root / "absent", code=2).stderr
