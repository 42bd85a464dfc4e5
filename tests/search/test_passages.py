"""What a passage is, how the budget is spent, and how a reader gets the rest."""

import re
import shlex
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kb import Wiki
from kb.base.budget import count_tokens
from kb.errors import Refused
from kb.search.layout import render_hits

from support import CHECKOUT, kb, kb_json, paths

OTHER = "".join(f"## Aside {name}\n\nNothing of note happens here.\n\n" for name in "ABCDEFGH")


def printed(make_wiki, text, query, **options):
    return render_hits(Wiki(make_wiki({"ops.md": f"# Ops\n\n{OTHER}{text}\n"})).search(query, **options))


@pytest.mark.parametrize(
    "written",
    [
        "It is old. The **gateway** [timeout](https://example.org/t) is\n`45 s` now.",
        "|what|value|\n|-|-|\n|door|red|\n|gateway timeout|45 s|",
        "```ini\ndoor = red\n\n  gateway_timeout = 45\n```",
        r"The gateway timeout is in <table>, __init__.py and \\files\_archive: ~~30~~ 10<sup>2</sup>.",
        "Never do this:\n\n- raise the gateway timeout\n- reboot",
        "1. Stop it.\n2. Set the gateway timeout.\n\n   ```\n   set 45\n   ```\n3. Start it.",
        "The gateway timeout is in [the guide][g].\n\n[g]: https://example.org/guide",
    ],
)
def test_a_passage_is_as_written(make_wiki, written):
    shown = printed(make_wiki, f"## Settings\n\n{written}", "gateway timeout")
    assert "§ Settings\n" in shown and all(block in shown for block in written.split("\n\n"))


def test_comments_and_data_are_left_out(make_wiki):
    text = f"The gateway timeout is 45 s. <!-- or\n\n99 --> ![](data:image/png;base64,{'QUJD' * 3000})"
    shown = printed(make_wiki, text, "gateway timeout")
    assert "45 s" in shown and not re.search("99|QUJD", shown)


def test_passages_are_stretches_of_the_page_within_the_budget():
    example = Wiki(CHECKOUT).snapshot()
    vocabulary = sorted({word for page in example.pages() for word in page.summary.split()})

    @given(st.lists(st.sampled_from(vocabulary), min_size=1, max_size=5), st.none() | st.integers(60, 3000))
    def check(words, budget):
        result = example.search(" ".join(words), budget=budget)
        text = render_hits(result) + "\n"
        assert count_tokens(text) <= budget if budget else len(text.encode()) <= 4000
        for hit in result:
            lines = Path(hit.file).read_text(encoding="utf-8").split("\n")
            for passage in hit.passages:
                assert passage.text.strip("…") in "\n".join(lines[passage.line - 1 : passage.end_line])
                assert passage.text in text
            numbers = [n for each in hit.passages for n in range(each.line, each.end_line + 1)]
            assert numbers == sorted(set(numbers))

    check()


@pytest.mark.parametrize("n", [5, 1000])
def test_the_output_fits_whatever_the_pages_hold(make_wiki, n):
    text = "## " + "見出し " * 40 + "\n\n" + "".join(f"Walrus {n} は{'海の動物' * 30}。" for n in range(50))
    files = {f"{'長' * 60}/{'長' * 60}{n}.md": f"---\ntitle: {'題' * 99}\n---\n{text}" for n in range(30)}
    shown = render_hits(Wiki(make_wiki(files)).search("walrus", n))
    assert len(shown.encode()) < 4000 and "Walrus" in shown


def test_weak_hits_are_names_and_no_text_is_shown_twice(make_wiki):
    fact = "Backups of the ledger run at 02:00 and are kept for 35 days."
    files = {
        "ledger-backups.md": fact,
        "copy.md": f"{OTHER}## Copied\n\n{fact}",
        "aside.md": f"{OTHER}A ledger.",
    }
    result = Wiki(make_wiki(files)).search("when do ledger backups run")
    assert paths(result) == ["ledger-backups.md", "copy.md", "aside.md"]
    assert render_hits(result).count(fact) == 1 and [bool(hit.passage) for hit in result] == [
        True,
        False,
        False,
    ]


@pytest.mark.parametrize("step", ["{0}. {1}\n", "### {0}. Next\n\n{1}\n\n", "**Step {0}:** {1}\n\n"])
def test_a_procedure_comes_whole_and_in_order(make_wiki, step):
    said = ["Drain the node.", "Take a copy.", "Rotate the walrus key.", "Push it.", "Tell the team."]
    text = "## How\n\n" + "".join(step.format(*each) for each in enumerate(said, 1))
    shown = printed(make_wiki, text, "rotate the walrus key")
    assert re.findall("|".join(said), shown) == said and "goes on" not in shown


@pytest.mark.parametrize(
    ("dated", "labels"),
    [("## 2026-03-02\n\nThe walrus came.", 1), ("## Visits\n\nThe walrus came on 2026-03-02.", 0)],
)
def test_undated_is_said_only_where_a_label_above_would_seem_to_hold(make_wiki, dated, labels):
    shown = printed(make_wiki, f"{dated}\n\n## Food\n\nThe walrus eats clams.", "walrus")
    assert "came" in shown and "clams" in shown and shown.count("(undated)") == labels


@pytest.mark.parametrize("is_left_out", [True, False])
def test_text_that_is_left_out_between_two_passages_is_marked(make_wiki, is_left_out):
    between = f"## Wait\n\n{'Drink tea. ' * 200}\n\n" * 3 if is_left_out else "## Last\n\n#"
    text = f"## Drain\n\nDrain the [walrus][].\n\n{between}## Fill\n\nFill the walrus.\n\n{OTHER}[walrus]: /w"
    shown = printed(make_wiki, text, "drain and fill the walrus")
    assert "Drain the" in shown and "Fill the" in shown and "[walrus]: /w" in shown and "tea" not in shown
    assert re.findall(r"-- (\S+) not shown\n-- (\S+)", shown) == ([("L39-49", "L53")] if is_left_out else [])


TEA = f"{'Drink tea. ' * 150}\n\n" * 3


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        (f"## Drain\n\nDrain the walrus.\n\n### Then\n\n{TEA}## Other\n\n{TEA}", ["L39-45"]),
        (f"## Drain\n\nDrain the walrus.\n\n## Other\n\n{TEA}", []),
        (
            f"## A\n\nDrain the [walrus].\n\n[walrus]: /w\n\n## B\n\n{TEA}## C\n\nDrain the walrus.",
            ["L41-47"],
        ),
    ],
    ids=["the section goes on", "it ends", "after a definition"],
)
def test_what_is_shown_does_not_pass_for_a_whole_section(make_wiki, text, marked):
    shown = printed(make_wiki, text, "drain the walrus", budget=300)
    assert re.findall(r"-- (\S+) not shown", shown) == marked and "tea" not in shown
    past_opening = Wiki().context("drain the walrus", budget=300).text.partition("Drain the")[2]
    assert re.findall(r"-- (\S+) not shown", past_opening) == marked


@pytest.mark.parametrize(
    ("h1", "trail"), [("{{ page.title }}", []), ("<%= page.title %>", []), ("Do not use", ["Do not use"])]
)
def test_a_heading_that_a_template_fills_with_the_title_is_no_label(make_wiki, h1, trail):
    wiki = Wiki(make_wiki({"ops.md": f"---\ntitle: Ops\n---\n# {h1}\n\n## Food\n\nThe walrus eats clams."}))
    assert wiki.search("clams").hits[0].passage.headings == [*trail, "Food"]


def test_a_long_step_that_is_left_out_is_pointed_to(make_wiki):
    said = ["Rotate the walrus key.", "Tell the team."]
    steps = (f"## {n}) Next\n\n{each} {'Wait for green. ' * 150}\n\n" for n, each in enumerate(said, 1))
    shown = printed(make_wiki, "".join(steps), "rotate the walrus key")
    rest = kb(*shlex.split(re.search("It goes on: kb (.*)", shown)[1])).stdout
    assert re.findall("|".join(said), shown + rest) == said


@pytest.mark.parametrize("budget", [[], ["--budget", 300]])
def test_what_does_not_fit_ends_at_a_block_with_a_command_for_the_rest(make_wiki, budget):
    steps = [f"{n}. Turn valve {n} until the gauge beside it shows green, and wait." for n in range(1, 101)]
    make_wiki(
        {"my plant.md": "# Plant\n\n## Flush the boiler\n\n" + "\n".join(steps) + "\n\n## After\n\nRest."}
    )
    shown = kb("flush the boiler valve", *budget).stdout
    rest = kb(*shlex.split(re.search("It goes on: kb (.*)", shown)[1])).stdout
    assert sorted(re.findall(r"(?m)^\d+\. Turn.*", shown + rest)) == sorted(steps) and "Rest." not in rest


def test_an_embed_gives_its_text_unless_the_reader_may_not_see_it(make_wiki):
    files = {
        "a.md": "To restart the walrus:\n\n![[steps#Restart]]",
        "steps.md": "---\nprivate: true\n---\n## Restart\n\nRun `svc bounce`.\n\n## Stop\n\nRun `svc halt`.",
    }
    make_wiki(files)
    assert "svc bounce" in kb("walrus").stdout and "svc halt" not in kb("walrus").stdout
    assert "svc" not in kb("walrus", "--public").stdout + kb("context", "walrus", "--public").stdout


def test_embedded_text_is_not_printed_again_as_its_own_hit(make_wiki):
    files = {
        "walrus-restart.md": "To restart the walrus:\n\n![[steps]]",
        "steps.md": "Restart the walrus by hand.",
    }
    shown = render_hits(Wiki(make_wiki(files)).search("how to restart the walrus"))
    assert shown.count("by hand") == 1 and "2. steps" in shown


LONG = "A heading that runs on " * 10
NESTED = f"""# Tools
## Linux
### Install
Apt.
## Mac
### Install
Brew.
### `a > b` and **more**
Compare.
## Notes
One.
## Notes
Two.
## {LONG}
Walrus.
"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Mac > Install", "Brew."),
        ("§ linux > install", "Apt."),
        ("a > b and more", "Compare."),
        ("Mac#Install", "Brew."),
    ],
)
def test_a_section_is_named_by_its_heading_or_trail(make_wiki, name, text):
    assert Wiki(make_wiki({"a.md": NESTED})).get("a", section=name).text.split("\n")[1:] == [text, ""]


@pytest.mark.parametrize("word", ["Apt", "Brew", "Compare", "Walrus"])
def test_a_section_is_named_as_search_printed_it(make_wiki, word):
    wiki = Wiki(make_wiki({"a.md": NESTED}))
    trail = re.search(rf"§ (.*)\n{word}", render_hits(wiki.search(word, budget=220)))[1]
    assert wiki.get("a", section=trail).text.split("\n")[1] == f"{word}."


@pytest.mark.parametrize(("name", "texts"), [("Install", ["Apt.", "Brew."]), ("Notes", ["One.", "Two."])])
def test_a_repeated_heading_lists_choices_that_work(make_wiki, name, texts):
    make_wiki({"a.md": NESTED})
    choices = re.findall(r"(--section .*)  \(line", kb("get", "a", "--section", name, code=1).stderr)
    assert [kb_json("get", "a", *shlex.split(each))["text"].split("\n")[1] for each in choices] == texts
    with pytest.raises(Refused, match="2 headings"):
        Wiki().append("a", "More.", section=name)
    Wiki().append("a", "More.", section=name, force=True)
    assert f"{texts[0]}\n\nMore." in Wiki().get("a").text


@pytest.mark.parametrize("n", range(1, 8))
def test_any_number_of_hits_is_printed_whatever_the_confidence(n):
    wiki = Wiki(CHECKOUT).snapshot()
    queries = "restore a backup", "banana cluster upgrade xylophone", "photo ingress postgres", "xylophone"
    results = [wiki.search(query, n, budget=budget) for query in queries for budget in (None, 30, 3000)]
    assert {"low"} < {result.confidence for result in results}
    assert all(result.printed <= len(result.hits) <= n for result in results)
