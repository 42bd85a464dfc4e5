import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from kb import KbError, Wiki

from eval_support import FIRST, HELD_OUT, MISS, PAGES, SECOND, TUNING, lookups
from support import kb, kb_json, write_files


@pytest.fixture
def root(make_wiki):
    return make_wiki({**PAGES, TUNING: lookups(FIRST, SECOND, MISS)})


def report_on(root, text, **options):
    write_files(root, {"set.json": text})
    return Wiki().evaluate("set.json", **options).sets[0]


def test_scores_kinds_and_misses(root):
    [report] = kb_json("eval")["sets"]
    values = {name: report["scores"][name]["value"] for name in ("top1", "top5", "mrr", "ndcg10")}
    assert values == pytest.approx({"top1": 1 / 3, "top5": 2 / 3, "mrr": 0.5, "ndcg10": 1.63093 / 3})
    assert {kind: each["top5"]["value"] for kind, each in report["kinds"].items()} == {
        "keywords": 1,
        "paraphrase": 0,
    }
    assert report["misses"] == [{**MISS, "expect": ["otters.md"], "rank": None, "got": []}]
    text = kb("eval").stdout
    assert "66.7 (21-94)" in text and '"xylophone zeppelin": otters.md ranks >10' in text


def test_output_bytes_are_what_a_lookup_prints(make_wiki):
    pages = {f"é{number}.md": "Kelp grows.\n" for number in range(8)}
    make_wiki({**pages, TUNING: lookups({"query": "kelp", "expect": "é0"})})
    assert kb_json("eval")["sets"][0]["output_bytes"]["median"] == len(kb("kelp").stdout.encode())


@pytest.mark.parametrize("name", ["ops/Deploy Guide.md", "deploy-guide", "Deploying", "[[shipping]]", "old"])
def test_expected_pages_go_by_any_name(root, name):
    write_files(root, {"meta/wiki-redirects.json": '{"old": "deploy-guide"}'})
    assert report_on(root, lookups({"query": "rollback", "expect": name})).scores.top1.value == 1


def test_two_names_of_one_page_count_once(root):
    entry = {"query": "rollback", "expect": ["shipping", "Deploying"]}
    assert report_on(root, lookups(entry)).scores.ndcg10.value == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_sets_as_people_save_them(root, encoding):
    text = '{"lookups": [\r\n{"query": "sourdough café", "expect": "bread"}]}'
    assert report_on(root, text.encode(encoding)).scores.top1.value == 1


def test_qmd_fixtures(root):
    queries = [
        {"id": "a", "query": "rollback", "type": "exact", "expected_files": ["qmd://w/ops/deploy-guide.md"]},
        {
            "query": "intent: otters\nlex: sourdough\nvec: kelp",
            "type": "semantic",
            "expected_files": ["bread.md"],
        },
    ]
    report = report_on(root, json.dumps({"version": 1, "collection": "w", "queries": queries}))
    assert report.scores.top1.value == 1 and list(report.kinds) == ["exact", "semantic"]


def test_right_section_over_all_and_over_found(root):
    asked = [
        ("rollback", "The `undo` *command*"),
        ("previous build", "the undo command"),
        ("restores", "Canary"),
        ("xylophone", "Canary"),
    ]
    entries = [{"query": query, "expect": "shipping", "section": section} for query, section in asked]
    section = report_on(root, lookups(*entries, FIRST)).section
    assert (section.of_all.value, section.of_all.of) == (0.5, 4)
    assert (section.of_found.value, section.of_found.of) == (2 / 3, 3)


def test_a_section_that_has_gone_is_pointed_out(root):
    write_files(root, {TUNING: lookups(FIRST, {**SECOND, "section": "Gone"})})
    assert "counts as wrong, in lookup 2" in kb("eval").stderr


def test_context_against_whole_pages(make_wiki):
    filler = "".join(f"## Part {n}\n\n" + f"Dull words about topic {n}.\n" * 10 + "\n" for n in range(20))
    long = "".join(f"The quokka habit number {n} is described here.\n" for n in range(150))
    root = make_wiki({"late.md": f"{filler}## Answer\n\nA wombat digs.\n", "long.md": f"## Habits\n\n{long}"})
    entries = [{"query": "wombat", "expect": "late#Answer"}, {"query": "quokka", "expect": "long#Habits"}]
    found = report_on(root, lookups(*entries), context=True).context
    assert {(each.budget, each.method): (each.whole.value, each.part.value) for each in found} == {
        (1000, "context"): (0.5, 1),
        (1000, "pages"): (0, 0.5),
        (4000, "context"): (1, 1),
        (4000, "pages"): (1, 1),
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lookups(), "has no lookups"),
        ("", "is not JSON"),
        ("[]", "one JSON object"),
        ("{}", "is no eval set"),
        (lookups(FIRST, version=2), "version 2 needs a newer kb"),
        (lookups(FIRST, version="1"), "`version` must be"),
        (lookups(FIRST, role="hedlout"), "`role` must be"),
        (lookups(FIRST, "kelp"), "lookup 2: it must be an object"),
        (lookups({"query": " ", "expect": "bread"}), "`query` must be"),
        (lookups({"query": "x" * 5000, "expect": "bread"}), "lookup 1: the query is over"),
        (lookups({"query": "x", "expect": []}), "`expect` must name"),
        (lookups({**FIRST, "kind": 3}), "`kind` must be text"),
        (lookups(FIRST, {"query": "x", "expect": "bred"}), "lookup 2: 'bred' does not exist"),
        (lookups({"query": "x", "expect": "twin"}), "names several pages"),
    ],
)
def test_bad_sets_are_refused(root, text, message):
    write_files(root, {"a/twin.md": "A", "b/twin.md": "B"})
    with pytest.raises(KbError, match=message):
        report_on(root, text)


def test_an_empty_index_and_a_missing_set_are_refused(make_wiki):
    root = make_wiki({})
    assert "kb eval add" in kb("eval", code=2).stderr
    assert "cannot read" in kb("eval", "typo.json", code=2).stderr
    write_files(root, {TUNING: lookups(FIRST)})
    assert "the index is empty" in kb("eval", code=2).stderr


def test_words_after_eval_are_a_search(root):
    assert kb_json("eval", "metrics", "overview")["query"] == "eval metrics overview"


@pytest.mark.parametrize(
    ("file", "fields", "settings"),
    [
        ("a.json", {"role": "held-out"}, ""),
        ("a-Held_Out.json", {"role": "tuning"}, ""),
        ("a.json", {}, 'eval.heldout = "a.json"'),
    ],
)
def test_held_out_sets_are_known_and_never_added_to(make_wiki, file, fields, settings):
    root = make_wiki({**PAGES, file: lookups(MISS, **fields), "kb.toml": settings})
    (root / "link.json").symlink_to(file)
    for name in (file, "link.json"):
        assert Wiki().evaluate(name).sets[0].misses is None
        with pytest.raises(KbError, match="is held out"):
            Wiki().add_lookup("kelp", "otters", file=name)
    assert (root / file).read_text() == lookups(MISS, **fields)


def test_nothing_of_a_held_out_lookup_is_shown(make_wiki, home):
    root = make_wiki({**PAGES, HELD_OUT: lookups({**SECOND, "section": "Spines"}, MISS)})
    runs = [kb("eval", "--save", "run.json", "--context")]
    write_files(root, {"otters.md": "# Otters\n\nxylophone zeppelin\n", "urchins.md": "# Urchins\n"})
    runs += [kb("eval", "--compare", "run.json", *flags) for flags in ([], ["--json"])]
    comparison = json.loads(runs[-1].stdout)["sets"][0]["comparison"]
    assert comparison["top5"] == {"wins": 1, "losses": 1, "p": 1}
    runs.append(kb("eval", "--trec", "out", code=2))
    (root / "otters.md").unlink()
    runs.append(kb("eval", "--json", code=2))
    assert "lookup 2: an expected page does not exist" in runs[-1].stderr
    shown = "".join(run.stdout + run.stderr for run in runs) + (home / "run.json").read_text()
    for secret in ("kelp", "xylophone", "otters", "urchins", "paraphrase", "spines"):
        assert secret not in shown.lower()


def test_overlap_is_counted_even_when_one_set_is_scored(root):
    write_files(
        root, {HELD_OUT: lookups({**FIRST, "query": "Starter,  sourdough?"}, {**FIRST, "query": "x"})}
    )
    for sets in ((), TUNING, HELD_OUT):
        [warning] = Wiki().evaluate(sets).warnings
        assert "overlap in 1 of 2" in warning and "sourdough" not in warning


def test_compare_pairs_lookups_wherever_they_move(root, home):
    Wiki().evaluate(save=home / "run.json")
    changes = {"otters.md": "xylophone zeppelin", "bread.md": "Plain."}
    write_files(root, {**changes, TUNING: lookups({**FIRST, "query": "new"}, MISS, SECOND, FIRST)})
    found = Wiki().evaluate(compare=home / "run.json").sets[0].comparison
    assert (found.paired, found.unpaired) == (3, 1)
    assert [(test.wins, test.losses) for test in (found.rank, found.top1, found.top5)] == [
        (2, 1),
        (2, 1),
        (1, 1),
    ]
    assert '"sourdough starter": rank 1, now >10' in kb("eval", "--compare", "run.json").stdout
    with pytest.raises(KbError, match="none of these lookups"):
        report_on(root, lookups({**FIRST, "query": "other"}), compare=home / "run.json")


@pytest.mark.parametrize("option", ["save", "compare"])
def test_a_set_is_not_taken_for_a_saved_run(root, option):
    with pytest.raises(KbError, match="not a saved run"):
        Wiki().evaluate(**{option: root / TUNING})
    assert (root / TUNING).read_text() == lookups(FIRST, SECOND, MISS)


def test_trec_files_escape_spaces_and_leave_out_held_out_sets(root, home):
    write_files(root, {TUNING: lookups({"query": "rollback", "expect": "shipping"}), HELD_OUT: lookups(MISS)})
    Wiki().evaluate(trec=home / "out")
    assert {file.name: file.read_text() for file in (home / "out").iterdir()} == {
        "kb-retrieval.qrels": "1 0 ops/Deploy%20Guide.md 1\n",
        "kb-retrieval.kb.run": "1 Q0 ops/Deploy%20Guide.md 1 10 kb\n",
    }


def test_add_starts_a_set_that_can_be_scored(make_wiki):
    root = make_wiki(PAGES)
    words = ["revert", 'a "release"']
    added = kb_json("eval", "--wiki", root, "add", *words, "--expect", "shipping", "--section", "canary")
    assert (added["lookups"], added["changed"]) == (1, True)
    assert json.loads((root / TUNING).read_text()) == {
        "version": 1,
        "role": "tuning",
        "lookups": [{"query": 'revert a "release"', "expect": ["ops/Deploy Guide.md"], "section": "Canary"}],
    }
    assert Wiki().evaluate().sets[0].scores.lookups == 1


def test_add_merges_and_keeps_unknown_fields(root):
    write_files(root, {TUNING: lookups({**SECOND, "why": "seen"}, labels="mine")})
    assert not Wiki().add_lookup("KELP", "urchins.md").changed
    assert Wiki().add_lookup("kelp", "otters").rank == 1
    entry = {**SECOND, "why": "seen", "expect": ["urchins", "otters.md"]}
    assert json.loads((root / TUNING).read_text()) == {"version": 1, "labels": "mine", "lookups": [entry]}


def test_a_refused_add_changes_nothing(root):
    assert "bread.md" in kb("eval", "add", "loaf", "--expect", "sourdough", code=1).stderr
    with pytest.raises(KbError, match="no heading"):
        Wiki().add_lookup("loaf", "bread", section="Crust")
    assert (root / TUNING).read_text() == lookups(FIRST, SECOND, MISS)
    write_files(root, {TUNING: '{"lookups": ['})
    with pytest.raises(KbError, match="not JSON"):
        Wiki().add_lookup("loaf", "bread")
    assert (root / TUNING).read_text() == '{"lookups": ['


def test_add_does_not_follow_a_symlink_out_of_the_wiki(make_wiki, home):
    (make_wiki(PAGES) / "evals").symlink_to(home)
    with pytest.raises(KbError, match="out of the wiki"):
        Wiki().add_lookup("loaf", "bread")
    assert not (home / "kb-retrieval.json").exists()


def test_parallel_adds_all_land(root):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: Wiki().add_lookup(f"loaf {n}", "bread"), range(16)))
    assert Wiki().evaluate().sets[0].scores.lookups == 19


QUESTIONS = [
    {"query": "what does sourdough need", "expect": "bread", "answer": ["A  `STARTER`"], "kind": "fact"},
    {"query": "canary share", "expect": "shipping", "answer": "two percent", "kind": "current"},
    {"query": "Kubernetes ingress", "expect": [], "answer": [], "kind": "none"},
    {"query": "otters kelp", "expect": [], "kind": "none"},
]


def test_an_output_is_usable_only_with_every_part(root):
    asked = {"query": "what does sourdough need", "expect": "bread", "answer": "starter", "kind": "howto"}
    whole, short = {**asked, "parts": ["sourdough", "starter"]}, {**asked, "parts": ["starter", "proof it"]}
    report = report_on(root, lookups(whole, {**short, "query": "sourdough needs"}))
    answers = report.answers
    assert (answers.answered.value, answers.usable.value) == (1, 0.5)
    assert answers.usable_kinds["howto"].value == 0.5
    assert report.unanswered == ["sourdough needs"]


def test_answers_and_both_errors_of_confidence_are_scored(make_wiki):
    make_wiki({**PAGES, TUNING: lookups(*QUESTIONS, MISS), HELD_OUT: lookups(*QUESTIONS)})
    tuning, held_out = Wiki().evaluate().sets
    answers = tuning.answers
    assert [(rate.value, rate.of) for rate in (answers.answered, answers.flagged)] == [(0.5, 2), (0.5, 2)]
    assert {kind: rate.value for kind, rate in answers.kinds.items()} == {"current": 0, "fact": 1}
    assert (tuning.scores.lookups, answers.false_alarms.of) == (3, 3) and answers.false_alarms.value >= 1 / 3
    assert (tuning.unanswered, held_out.unanswered, held_out.answers.kinds) == (["canary share"], None, {})
    assert "unanswerable flagged" in kb("eval").stdout and "canary" not in kb("eval", HELD_OUT).stdout
