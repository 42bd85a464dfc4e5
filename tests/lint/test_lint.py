import random
import shutil
from datetime import date, timedelta

import pytest

from kb import Wiki
from kb.errors import KbError

from support import CHECKOUT, CORPORA, kb, kb_json, needs_corpora

SECRET = "The buyer offered ninety thousand euros if we sign before the spring thaw."


def page(body="", **fields):
    head = "".join(f"{key}: {value}\n" for key, value in fields.items())
    return f"---\n{head}---\n{body}\n" if fields else body + "\n"


def prose(seed, count=120):
    generator = random.Random(seed)
    return " ".join("".join(generator.choices("abcdefghij", k=5)) for _ in range(count))


@pytest.fixture
def found(make_wiki):
    """The (path, line) of each finding of a rule or group."""
    return lambda rule, files: [(f.path, f.line) for f in Wiki(make_wiki(files)).lint(only=rule).findings]


def test_broken_links(make_wiki):
    text = "[[deploy]] [[ship it]] [[old]] [x](ops/deploy.md)\n[[deplyo]]\n[x](../gone.md)\n\n[r]: ops/gone\n"
    files = {"ops/deploy.md": page(aliases="ship it"), "meta/wiki-redirects.json": '{"old": "deploy"}'}
    findings = Wiki(make_wiki({**files, "a.md": text.encode("utf-16")})).lint(only="broken-link").findings
    assert [(f.path, f.line, f.severity) for f in findings] == [("a.md", n, "error") for n in (2, 3, 5)]
    assert "ops/deploy.md" in findings[0].fix


@pytest.mark.parametrize(
    "text",
    [
        "`[[gone]]`\n```\n[[gone]]\n```\n<!-- [[gone]] -->",
        "![](missing.png) [x](LICENSE) [x](drafts/) [[drafts/soon]] [x](https://example.org/gone)",
        "{{< code >}}\n[[gone]]\n{{< /code >}}",
        "$a[[0]]$ and\n$$\nf[x](y)\n$$",
        "[[{{date}}]] [x](/tags/boats)",
        " ".join(f"[term {number}](g)" for number in range(25)),
    ],
)
def test_what_only_looks_like_a_broken_link(found, text):
    files = {"LICENSE": "", "drafts/soon.md": "", "kb.toml": 'exclude = ["drafts"]'}
    assert found("broken-link", {**files, "a.md": page(text, tags="boats")}) == []


def test_a_much_linked_page_that_is_gone_is_no_keyword(found):
    text = "\n".join(f"[deploy step {number}](deploy)" for number in range(25))
    assert len(found("broken-link", {"a.md": text})) == 25


def test_broken_headings(found):
    target = "## Set up\n## Set up\n## C++ tips\n## X {#own}\nterm\n: meaning\n\n<a id='raw'></a> ^block\n"
    good = "[[b#Set up]] [[b#^block]] " + " ".join(
        f"[x](b.md#{name})" for name in ("set-up-1", "c-tips", "own", "term", "raw", "top")
    )
    text = good + " [[c#Included]]\n[[b#Gone]]\n[[b#^gone]]\n[x](#here)\n"
    files = {"a.md": text, "b.md": target, "c.md": '{{% include "b.md" %}}'}
    assert found("broken-heading", files) == [("a.md", 2), ("a.md", 3), ("a.md", 4)]


def test_orphans(found):
    files = {
        "index.md": page("[[linked]]", related='"[[in-front-matter]]"'),
        "linked.md": "",
        "in-front-matter.md": "",
        "pinned.md": page(card="true"),
        "self.md": "[[self]]",
        "docs/_index.md": "",
        "docs/listed.md": "",
        "auto/_index.md": page("[[alone]]", generated="kb"),
        "auto/alone.md": "",
    }
    assert found("orphan", files) == [("auto/alone.md", 1), ("self.md", 1)]


def test_name_collisions(make_wiki):
    files = {"café.md": "", "b.md": page(type="x", aliases="[Cafe]"), "C++.md": "", "C.md": "[[run]]"}
    files |= dict.fromkeys(["math/add.md", "time/add.md", "x/run.md", "y/run.md"], "")
    findings = Wiki(make_wiki(files)).lint(only="name-collision").findings
    assert [(f.path, f.line, f.severity) for f in findings] == [
        ("b.md", 3, "warning"),
        ("y/run.md", 1, "warning"),
        ("time/add.md", 1, "hint"),
    ]


def test_near_duplicates(found):
    files = {f"other-{seed}.md": prose(seed) for seed in range(20)}
    files["a.md"] = "# Deploying\n" + prose("same")
    files["b.md"] = "# Release guide\n" + prose("same").upper() + " and a little more"
    files["half.md"] = prose("same", 60) + " " + prose("else", 60)
    files |= {f"to-{kind}.md": f"Converts to {kind}. {prose('form')}" for kind in ("json", "toml")}
    files |= {"stub-1.md": "To do.", "stub-2.md": "To do."}
    assert found("duplicate", files) == [("b.md", 1)]


def test_each_of_many_copies_is_found(found):
    assert len(found("duplicate", {f"copy-{number}.md": prose(1) for number in range(60)})) == 59


def test_bad_redirects(found):
    file = "meta/wiki-redirects.json"
    entries = '{\n"fine": "a",\n"dead": "gone",\n"x": "y",\n"y": "x",\n"b": "a"\n}'
    assert found("bad-redirect", {"a.md": "", "b.md": "", file: entries}) == [(file, n) for n in (3, 4, 5, 6)]
    assert found("bad-redirect", {file: "{"}) == [(file, 1)]


def test_faults_of_one_page(make_wiki):
    files = {
        "broken.md": "---\nupdated: 2020-01-01\ntitle: a: b\n---\n> Fine.\n",
        "cut.md": page("> Fine.\n\n<<truncated 40 lines>>\n\n`<<truncated>>`", updated="2020-01-01"),
        "bare.md": "# Bare\n\n    only code\n",
        "template.md": page(title='"{{title}}"'),
    }
    findings = Wiki(make_wiki(files)).lint(only=["pages"]).findings
    assert [(f.rule, f.path, f.line) for f in findings] == [
        ("front-matter", "broken.md", 3),
        ("placeholder", "cut.md", 6),
        ("no-summary", "bare.md", 1),
        ("no-updated", "bare.md", 1),
    ]


def test_the_tenth_pin_is_too_many(found):
    assert (
        found("too-many-pins", {f"p{n}.md": page(card="true", updated="2024-01-01") for n in range(9)}) == []
    )
    assert found("too-many-pins", {"z.md": page(updated="2020-01-01", card="true")}) == [("z.md", 3)]


@pytest.mark.parametrize(
    ("old", "new", "lines"),
    [
        (page(status="accepted"), page(supersedes="old"), [2]),
        (page(type="decision"), page(supersedes='["[[old]]"]'), [1]),
        (page(status="active"), "This decision supersedes [[old]], unlike [[other]].", [2]),
        (page(status="active", superseded_by="new"), page(supersedes="old"), [2]),
        (page(status="Superseded by new"), page(supersedes="old"), []),
        (page(superseded_by="new"), page(supersedes="old"), []),
        (page(status="accepted"), page(supersedes="old", status="proposed"), []),
        (page(status="accepted"), "Nothing supersedes [[old]].", []),
    ],
)
def test_superseded_decisions(found, old, new, lines):
    files = {"old.md": old, "new.md": new, "other.md": ""}
    assert found("superseded", files) == [("old.md", line) for line in lines]


def test_impossible_dates(found):
    files = {
        "a.md": page(updated="2023-02-30"),
        "b.md": page(updated=date.today() + timedelta(days=3)),
        "c.md": page(created="2022-01-01", updated="2021-01-01"),
        "d.md": "- 2024-02-29\n- 2023-02-29: not\n\n`2023-02-29` A2023-13-01 x/2023-13-01 2020-00-00",
        "e.md": page(updated=date.today()),
    }
    assert found("impossible-date", files) == [("a.md", 2), ("b.md", 2), ("c.md", 3), ("d.md", 2)]


@pytest.mark.parametrize(
    "quote",
    [
        SECRET,
        "> she said: the BUYER offered **ninety**\n> thousand [euros](x.md) if we",
        "```\noffered ninety thousand euros if we sign before\n```",
        "Remember that my salary is 120k at Acme these days",
        "![[deal]]",
        "他说买方愿意在春天之前出价九万欧元收购我们",
    ],
)
def test_the_gate_stops_a_quote(make_wiki, quote):
    private = f"{SECRET}\n\n- My salary is 120k at Acme.\n\n买方愿意在春天之前出价九万欧元收购我们的公司。"
    make_wiki({"deal.md": page(private, private="true"), "post.md": f"# Post\n\n{quote}\n".encode("utf-16")})
    (finding,) = Wiki().lint(only="privacy").findings
    assert (finding.path, finding.severity) == ("post.md", "error")
    assert "deal.md" in finding.message and "ninety" not in repr(finding)


def test_the_gate_reads_front_matter_and_generated_pages(found):
    files = {"kb.toml": 'private = ["me"]\n[lint.off]\n"." = ["all"]', "me/deal.md": SECRET}
    files |= {"a.md": page(description=SECRET), "b.md": page("x\n" + SECRET, generated="kb")}
    assert found("privacy", files) == [("a.md", 2), ("b.md", 5)]
    assert "a.md:2: has 13 words in a row" in kb("lint", "--only", "privacy", code=1).stdout


def test_the_gate_only_warns_of_a_link(make_wiki):
    title = "Why we turned down the offer from the big company"
    outline = "## Context\n## Options\n## Decision\n## What would make us look again\n\n## Reason\n"
    shared = {"type": "decision", "status": "accepted", "updated": "2024-01-01", "tags": "[a, b]"}
    private = page(f"# {title}\n{outline}{SECRET} [[also]]", **shared, private="true")
    public = page(f"{outline}[[deal|{title}]] The buyer offered less.", **shared)
    make_wiki({"deal.md": private, "also.md": page(SECRET, private="true"), "post.md": public})
    assert [f["rule"] for f in kb_json("lint", "--only", "privacy")["findings"]] == ["private-link"]
    kb("lint", "--only", "privacy", "--strict", code=1)


def test_a_limited_wiki_tells_nothing_of_hidden_pages(make_wiki):
    files = {"deal.md": page(SECRET + "[[gone]]", private="true"), "post.md": page(SECRET, aliases="deal")}
    wiki = Wiki(make_wiki({**files, "meta/wiki-redirects.json": '{"offer": "deal.md"}'}), public=True)
    assert "deal" not in repr(wiki.lint())
    with pytest.raises(KbError, match="every page"):
        wiki.lint(only="privacy")


def test_rules_are_switched_off_by_folder(make_wiki):
    files = dict.fromkeys(["log/a.md", "log/2020/b.md", "logs/c.md", "d.md"], "[[gone]]")
    make_wiki({**files, "kb.toml": '[lint.off]\n"./Log/" = ["links"]\n"d.md" = ["broken-link", "typo"]'})
    done = kb("lint", "--only", "broken-link", code=1)
    assert [line for line in done.stdout.splitlines() if ".md:" in line] == ["  gone: logs/c.md:1"]
    assert "'typo'" in done.stderr


def test_the_score_and_the_command(make_wiki):
    files = {
        "index.md": page("> Home. [[a]] [[gone]] [[lost]] [[a#x]]", updated="2020-01-01"),
        "a.md": "> A.",
    }
    make_wiki(files)
    report = kb_json("lint", code=1)
    assert report["score"] == ((100 - 50 - 20) + (100 - 5)) // 2
    assert set(report["findings"][0]) == {"rule", "severity", "path", "line", "message", "fix"}
    assert kb_json("lint", "--only", "orphans,no-updated")["counts"] == {"no-updated": 1}
    assert "Rules: " in kb("lint", "--only", "nonsense", code=2).stderr
    assert kb_json("lint", "rules")["query"] == "lint rules"


def test_the_example_wiki_is_clean():
    assert Wiki(CHECKOUT).lint().findings == []


@needs_corpora
def test_a_real_site_has_no_false_dead_links_or_conflicts(tmp_path):
    report = Wiki(shutil.copytree(CORPORA / "hugo", tmp_path / "hugo")).lint(only=["links", "claims"])
    assert report.pages > 900 and report.findings == []


def test_broken_links_are_grouped_and_those_that_most_pages_want_come_first(make_wiki):
    make_wiki(
        {
            "log.md": "[[Once]]\n" * 5 + "[[retry policy]]\n",
            "a/b.md": "[[Retry Policy]] [x](../x/y.md)\n",
            "c.md": "[[retry policy]]\n\n[x](x/y.md)\n",
        }
    )
    wanted = kb_json("lint", "--only", "links", code=1)["wanted"]
    assert [(each["name"], each["pages"], len(each["links"])) for each in wanted] == [
        ("retry policy", 3, 3),
        ("x/y", 2, 2),
        ("Once", 1, 5),
    ]
    assert "  retry policy: 3 links in 3 pages, such as a/b.md:1\n" in kb("lint", code=1).stdout
    assert "  x/y: a/b.md:1, c.md:3\n" in kb("lint", "--all", code=1).stdout


@pytest.mark.parametrize("errors, score", [(0, 100), (1, 79), (10, 69), (100, 59)])
def test_errors_show_in_the_score_of_a_large_wiki(make_wiki, errors, score):
    files = {f"p{number}.md": "Sound." for number in range(50)}
    root = make_wiki({**files, "log.md": "".join(f"[[gone {number}]]\n" for number in range(errors))})
    assert Wiki(root).lint("broken-link").score == score


@pytest.mark.parametrize("dated, findings", [(1, 0), (2, 8)])
def test_dates_are_asked_for_only_where_pages_have_them(make_wiki, dated, findings):
    make_wiki(
        {f"p{n}.md": page("Text.", **{"updated": "2020-01-01"} if n < dated else {}) for n in range(10)}
    )
    assert Wiki().lint().counts.get("no-updated", 0) == findings
    assert Wiki().lint("no-updated").counts["no-updated"] == 10 - dated
