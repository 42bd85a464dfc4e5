import json

import pytest

from kb import KbError, Wiki

from support import kb, kb_json, made_up_key, write_files

FILE = ".kb-lint-baseline.json"


@pytest.fixture
def root(make_wiki):
    return make_wiki({"log.md": "# Log\n\nSee [[gone]].\n", "a.md": "# A\n\nSee [[log]] and [[läter]].\n"})


def new(**options):
    return [(each.rule, each.path) for each in Wiki().lint(**options).findings]


def test_only_new_findings_fail(root):
    before = kb_json("lint", code=1)
    assert "Commit it" in kb("lint", "--update-baseline").stdout
    write_files(root, {"log.md": "# Log\n\nA new line.\n\nSee [[gone]].\n"})
    after = kb_json("lint", "--strict")
    assert (after["findings"], after["accepted"], after["score"]) == ([], 3, before["score"])
    assert len(kb_json("lint", "--no-baseline", code=1)["findings"]) == 3
    for more in ("[[other]]", "[[gone]]"):
        write_files(root, {"log.md": f"# Log\n\nSee [[gone]].\n{more}\n"})
        assert [(f["path"], f["line"]) for f in kb_json("lint", code=1)["findings"]] == [("log.md", 4)]


def test_a_fixed_finding_leaves_at_the_next_update(root):
    Wiki().lint(update_baseline=True)
    write_files(root, {"log.md": "# Log\n\nFixed.\n"})
    assert "Fixed since the baseline: 1" in kb("lint").stdout
    Wiki().lint("links", update_baseline=True)
    assert json.loads((root / FILE).read_bytes()) == {
        "version": 1,
        "accepted": [["broken-link", "a.md", "läter"], ["orphan", "a.md", ""]],
    }


def test_other_rules_keep_their_entries_and_a_moved_page_its_own(root):
    Wiki().lint(update_baseline=True)
    Wiki().lint("orphan", update_baseline=True)
    assert not Wiki().move("log", "old/diary", apply=True).mentions
    assert new() == []


def test_a_privacy_finding_is_accepted_only_by_name_and_for_that_value(root):
    write_files(root, {"log.md": f"# Log\n\nUse {made_up_key()}.\n"})
    kb("lint", "--update-baseline", code=1)
    assert new() == [("secret", "log.md")]
    kb("lint", "--only", "secret", "--update-baseline")
    kb("lint", "--update-baseline")
    assert made_up_key() not in (root / FILE).read_text("utf-8")
    write_files(root, {"log.md": f"# Log\n\nUse {made_up_key('gho_')}.\n"})
    assert new() == [("secret", "log.md")]


def test_the_file_tells_nothing_of_a_private_page(root):
    write_files(root, {"merger.md": "---\nprivate: true\n---\nSee [[buyer]].\n"})
    Wiki().lint(update_baseline=True)
    assert not any(word in (root / FILE).read_text("utf-8") for word in ("merger", "buyer"))
    assert new() == []
    with pytest.raises(KbError, match="limited"):
        Wiki(public=True).lint(update_baseline=True)


@pytest.mark.parametrize(
    "text, cause",
    [("<<<<<<< HEAD", "not JSON"), ('{"accepted": [1]}', "not a baseline"), ('{"version": 2}', "newer kb")],
)
def test_a_file_that_cannot_be_read_is_named_and_kept(root, text, cause):
    write_files(root, {FILE: text})
    assert cause in kb("lint", "--update-baseline", code=2).stderr
    assert (root / FILE).read_text() == text


def test_accents_may_be_spelled_either_way(root):
    Wiki().lint(update_baseline=True)
    write_files(root, {FILE: (root / FILE).read_text("utf-8").replace("ä", "a\u0308")})
    assert new() == []


def test_it_is_never_written_outside_the_wiki(root, tmp_path):
    outside = write_files(tmp_path / "outside", {"x.json": '{"accepted": []}'}) / "x.json"
    (root / FILE).symlink_to(outside)
    assert "outside the wiki" in kb("lint", "--update-baseline", code=2).stderr
    assert outside.read_text() == '{"accepted": []}'
