import os
from datetime import date, timedelta
from pathlib import Path

import pytest

from kb import Wiki

from support import commit_all, git, kb, kb_json, write_files

BODY = "".join(f"line_{number} = {number}\n" for number in range(20))


@pytest.fixture
def repo(tmp_path):
    return tmp_path / "code"


@pytest.fixture
def drift(make_wiki, repo):
    """What is reported for a page's text once the repo's files, `before`, have become `after`."""

    def report(text, before, after):
        commit_all(write_files(repo, before), date="2020-01-01T12:00:00")
        git(repo, "rm", "-qr", ".")
        commit_all(write_files(repo, after), "Rework", date="2020-03-01T12:00:00")
        make_wiki({"p.md": f"---\nrepo: {repo}\nupdated: 2020-02-01\n---\n{text}\n"})
        return {each.mention: each.now for each in Wiki().stale().stale[0].drift}

    return report


def test_files_and_folders(drift, repo):
    text = "`src/jobs.py:12`, `old.sh`, `lib/`, `kept.py`, `never.py` and [it](../code/src/jobs.py)."
    before = {"src/jobs.py": BODY, "old.sh": "echo", "lib/a.c": "int a;", "kept.py": ""}
    after = {"src/queue.py": BODY, "core/a.c": "int a;", "kept.py": ""}
    assert drift(text, before, after) == {
        "src/jobs.py:12": "src/queue.py",
        "old.sh": None,
        "lib/": "core",
        "../code/src/jobs.py": "src/queue.py",
    }


@pytest.mark.parametrize(
    "file, code",
    [
        ("a.py", "def {}(job):\n    pass\n"),
        ("a.ts", "export async function {}(job: Job) {{\n}}\n"),
        ("a.go", "func (q *Queue) {}(job Job) error {{\n}}\n"),
        ("a.rs", "pub fn {}(job: Job) {{\n}}\n"),
        ("A.java", "    public static void {}(Job job) {{\n    }}\n"),
    ],
)
def test_a_renamed_symbol(drift, file, code):
    before, after = ({file: code.format(name)} for name in ("retryLater", "queueAgain"))
    assert drift("Call `Queue.retryLater()`.", before, after) == {"Queue.retryLater()": "queueAgain"}


def test_a_path_with_spaces_or_in_a_command_and_a_predicate(drift):
    text = "`docs/Über plan.md`, `python src/a.py --x` and `paid_up?`"
    before = {"docs/Über plan.md": "Plan.", "src/a.py": BODY, "a.rb": "def paid_up?\nend\n"}
    assert drift(text, before, {"docs/plan.md": "Plan.", "src/b.py": BODY}) == {
        "docs/Über plan.md": "docs/plan.md",
        "src/a.py": "src/b.py",
        "paid_up?": None,
    }


def test_what_is_no_drift(drift):
    text = (
        "`moved_away`, `os.getcwd`, `local_name`, `--from-a-test`; `old.py` is now `new.py`.\n\n"
        "```\nsee `gone.py`\n```\n\n## Timeline\n\n- Wrote `gone.py`."
    )
    before = {
        "a.py": "def moved_away():\n    return os.getcwd()\n",
        "a.js": "function f() {\n  const local_name = 1\n}\n",
        "tests/t.py": 'run("--from-a-test")\n',
        "old.py": BODY,
        "gone.py": "pass",
    }
    assert drift(text, before, {"b.py": "def moved_away():\n    return 1\n", "new.py": BODY}) == {}


def test_a_users_guide_means_their_own_files(drift):
    files = {"setup.py": "a", "src/setup.py": "b"}
    assert drift("Add it to your `setup.py`, as `src/setup.py` does.", files, {"x": ""}) == {
        "src/setup.py": None
    }


def test_a_link_to_the_repos_host(drift, repo):
    links = [
        f"https://git.example/{name}/blob/{ref}/a.py"
        for name, ref in (("me/code", "main"), ("me/other", "main"), ("me/code", "v1.0"))
    ]
    drift("\n".join(links), {"a.py": BODY}, {"b.py": BODY})
    assert [(each.line, each.now) for each in Wiki().stale().stale[0].drift] == [(5, "b.py")]


def test_it_comes_first_is_marked_and_follows_the_repo(drift, repo):
    drift("Jobs are in `a.py`.", {"a.py": BODY}, {"b.py": BODY})
    root, commit = os.environ["KB_WIKI"], git(repo, "rev-parse", "HEAD").strip()
    write_files(Path(root), {"a.md": f"---\nrepo: {repo}\n---\nIt has more commits.\n"})
    first = kb_json("stale")["stale"][0]
    assert (first["path"], first["drift"]) == (
        "p.md",
        [{"mention": "a.py", "line": 5, "now": "b.py", "commit": commit}],
    )
    assert f"line 5: a.py is now b.py ({commit[:7]})" in kb("stale").stdout
    git(repo, "mv", "b.py", "c.py")
    commit_all(repo, date="2020-04-01T12:00:00")
    Wiki().stale()
    shown = next(line for line in kb("get", "p").stdout.splitlines() if line.startswith("Jobs"))
    assert shown.startswith("Jobs are in `a.py`.  [kb drift: a.py is now c.py")
    for verb in ("write", "append"):
        assert kb_json("page", verb, "p", "--text", shown, code=2)["refused"] == "placeholder"
    Wiki().mark_checked("p")
    assert Wiki().get("p").stale is None


def test_a_history_that_cannot_be_read_is_said(drift, repo):
    drift("`never_there`", {"a.py": "def gone_now(): pass"}, {"a.py": "pass"})
    blob = git(repo, "rev-parse", "HEAD~:a.py").strip()
    (repo / ".git/objects" / blob[:2] / blob[2:]).unlink()
    Wiki().append("p", "`gone_now`")
    assert "drift may be missing" in Wiki().stale().unknown[0].reason


def test_a_decision_is_listed_once_its_revisit_date_has_passed(make_wiki):
    days = {"past": -1, "today": 0, "superseded": -1}
    make_wiki(
        {
            f"{name}.md": f"---\nstatus: {name}\nrevisit: {date.today() + timedelta(offset)}\n---\n"
            for name, offset in days.items()
        }
    )
    assert [page.path for page in Wiki().stale().stale] == ["past.md"]
    assert "`revisit` date" in kb("get", "past").stdout
