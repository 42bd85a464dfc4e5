import subprocess
from pathlib import Path

import pytest

from kb import KbError, Wiki
from kb.base.data_folder import inbox_dir
from kb.upkeep import usage_log as log

from support import KB, commit_all, kb, kb_json, made_up_key, obey_file_modes, paths, write_files

PAGES = {
    "boat.md": "> A small boat.\n\nThe boat is moored at pier nine.\n",
    "harbour.md": "> The harbour has a dinghy dock and a crane.\n",
    "zorbulator.md": "> Sorts the mail.\n",
}


@pytest.fixture(autouse=True)
def root(make_wiki):
    commit_all(root := make_wiki(PAGES))
    return root


def test_it_counts_lookups_and_pages_but_keeps_no_prompt():
    kb("where is the boat moored")
    kb("get", "boat")
    kb("context", "crane")
    kb("hook", "prompt", stdin='{"prompt": "restart Zorbulator tonight"}')
    usage = kb_json("usage")
    assert [usage[key] for key in ("lookups", "searches", "gets", "contexts", "hints")] == [3, 1, 1, 1, 1]
    assert usage["most_opened"][0] == {"path": "boat.md", "opened": 1, "found": 1}
    assert usage["never_opened"] == ["harbour.md", "zorbulator.md"] and usage["detours"] == []
    [file] = map(Path, usage["files"])
    assert file.stat().st_mode & 0o777 == 0o600 and "tonight" not in file.read_text()
    assert Wiki().inbox().damaged == [] and "moored" not in kb("inbox", "export").stdout


def test_a_gap_is_asked_twice_and_closes_when_a_page_answers(root):
    for query in ("Kubernetes ingress?", "kubernetes ingress", "xylophone"):
        Wiki(logged=True).search(query)
    assert [(gap.query, gap.count) for gap in Wiki().usage().gaps] == [("kubernetes ingress", 2)]
    write_files(root, {"kubernetes-ingress.md": "It is nginx.\n"})
    assert Wiki().usage().gaps == []


def test_a_detour_becomes_a_lookup_once_accepted_and_never_an_alias():
    for _ in range(3):
        assert paths(Wiki(logged=True).search("dinghy")) == ["harbour.md"]
        Wiki(logged=True).get("boat")
    usage = Wiki().usage()
    assert [(each.query, each.first, each.opened) for each in usage.detours] == [
        ("dinghy", "harbour.md", "boat.md")
    ]
    assert [each.kind for each in usage.proposals] == ["lookup"]
    kb("usage", "--accept", usage.proposals[0].id, "00000000", code=1)
    assert Wiki().usage().proposals == usage.proposals
    kb("usage", "--accept", *(each.id for each in usage.proposals))
    assert not Wiki().page("boat").aliases
    assert [miss.query for miss in Wiki().evaluate().sets[0].misses] == ["dinghy"]
    usage = Wiki().usage()
    assert usage.proposals == [] and usage.lookups == 6


def test_a_key_that_was_searched_for_is_neither_shown_nor_proposed():
    Wiki(logged=True).search(f"dinghy {made_up_key()}")
    Wiki(logged=True).get("boat")
    usage = kb_json("usage")
    assert usage["detours"] and not usage["proposals"] and made_up_key() not in str(usage)


def test_it_is_switched_off_and_cleared():
    kb("boat", env={"KB_USAGE": "off"})
    Wiki().search("boat")
    kb("usage", "--off")
    kb("boat")
    assert Wiki().usage().files == []
    kb("usage", "--on")
    kb("boat")
    assert Wiki().usage().lookups == 1
    kb("usage", "--clear")
    assert Wiki().usage().files == []


def test_it_stays_bounded_and_keeps_the_newest(monkeypatch):
    monkeypatch.setattr(log, "_MOST_BYTES", 2000)
    for number in range(100):
        log.record(Wiki().config, "search", f"query {number}", [])
    assert sum(Path(file).stat().st_size for file in Wiki().usage().files) < 5000
    assert [*log.read_lines(Wiki().config)][-1]["query"] == "query 99"


def test_parallel_lookups_all_count_and_damage_hides_nothing():
    kb("boat")
    with open(Wiki().usage().files[0], "ab") as file:
        file.write(b'\xff{"half\n[]\n{"version": 1, "time": "x"}\n')
    running = [subprocess.Popen([*KB, "boat"], stdout=subprocess.DEVNULL) for _ in range(8)]
    assert [each.wait() for each in running] == [0] * 8 and Wiki().usage().lookups == 9


def test_a_lookup_that_cannot_write_the_inbox_works_and_still_counts():
    Path(inbox_dir(Wiki().config)).mkdir(parents=True, mode=0o500)
    done = kb("boat", preexec_fn=obey_file_modes)
    assert "A small boat" in done.stdout and done.stderr == "" and Wiki().usage().lookups == 1


def test_limits_hide_the_log():
    Wiki(logged=True).get("boat")
    with pytest.raises(KbError, match="show its usage"):
        Wiki(public=True).usage()
