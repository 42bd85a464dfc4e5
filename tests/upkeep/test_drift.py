import os
import subprocess
from datetime import date, timedelta
from pathlib import Path

import pytest

from kb import Wiki
from kb.upkeep.known_staleness import known_staleness

from support import commit_all, git, kb, kb_json, obey_file_modes, write_files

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
        ("a.js", "const tool = {{\n  name: '{}',\n}}\n"),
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


@pytest.mark.parametrize(
    "file, code",
    [
        ("a.py", 'parser.add_argument("-x", "--{0}", help="say what would be done to the files")\n'),
        ("a.py", 'x: bool = typer.Option(\n    False,\n    "--{0}",\n)\n'),
        ("a.js", "program.option('-x, --{0} <n>', 'Try it')\n"),
        ("a.go", 'cmd.Flags().Bool("{0}", false, "Try it")\n'),
        ("a.rs", "struct Args {{\n    #[arg(long)]\n    {1}: bool,\n}}\n"),
        ("a.sh", "case $1 in\n  -x|--{0}) try=1;;\nesac\n"),
    ],
)
def test_a_renamed_option(drift, file, code):
    before, after = ({file: code.format(name, name.replace("-", "_"))} for name in ("dry-run", "dry-plan"))
    assert drift("```sh\natlas sync --dry-run=yes\n```", before, after) == {"--dry-run": "--dry-plan"}


def test_variables_settings_and_modules_wherever_they_stand(drift):
    text = (
        "Set ATLAS_TOKEN, `ATLAS_HOME=/srv`, `$ATLAS_PORT` and `tiles.max_age`.\n\n"
        "```\nfrom atlas.jobs import run\npython scripts/seed.py\n```"
    )
    before = {
        "a.py": 'token = os.environ["ATLAS_TOKEN"]\n',
        "a.js": "open(process.env.ATLAS_HOME)\n",
        "a.sh": "serve ${ATLAS_PORT:-80}\n",
        "a.go": 'age := config.Get("tiles.max_age")\n',
        "atlas/jobs.py": BODY,
        "scripts/seed.py": "seed()",
    }
    after = {
        "a.py": 'token = os.environ["ATLAS_KEY"]\n',
        "a.js": "// ATLAS_HOME is no more\n",
        "b.py": '"""It used to read ATLAS_PORT when it started."""\n',
        "tests/test_a.py": "assert_ignored(ATLAS_HOME)\n",
        "atlas/queue.py": BODY,
    }
    assert drift(text, before, after) == {
        "ATLAS_TOKEN": "ATLAS_KEY",
        "ATLAS_HOME": None,
        "$ATLAS_PORT": None,
        "tiles.max_age": None,
        "atlas.jobs": "atlas/queue.py",
        "scripts/seed.py": None,
    }


@pytest.mark.parametrize(
    "file, manifest",
    [
        ("pyproject.toml", '[project]\ndependencies = ["kept>=1", "{}[fast]>=2.1"]\n'),
        ("requirements.txt", "kept\n{}\n"),
        ("web/package.json", '{{"dependencies": {{\n  "kept": "1",\n  "{}": "^2.1.0"\n}}}}\n'),
        ("Cargo.toml", '[dependencies]\nkept = "1"\n{} = {{ version = "2.1" }}\n'),
        ("go.mod", "require (\n\tgit.example/a/kept v1.0.0\n\tgit.example/b/{}/v2 v2.1.0\n)\n"),
        ("Gemfile", "gem 'kept'\ngem '{}', '~> 2.1'\n"),
    ],
)
def test_a_removed_dependency(drift, file, manifest):
    before, after = ({file: manifest.format(name)} for name in ("celery", "huey"))
    assert drift("It needs `kept` and `celery`.\n\nJobs run on Celery.", before, after) == {
        "celery": None,
        "Celery": None,
    }


def test_a_dependency_that_is_still_used_or_only_a_word(drift):
    before = {"requirements.txt": "redis\nclick\nrequests\nnumpy\n"}
    after = {"requirements.txt": "scipy\n", "a.py": "import numpy\nconnect(REDIS_URL, requests=3)\n"}
    text = "Click the map to send requests to Redis, with `numpy` and `requests`."
    assert drift(text, before, after) == {"requests": None}


def test_a_version_that_the_manifest_no_longer_has(drift):
    text = (
        "Needs Python 3.9+, Node.js 18, React 18, `httpx>=0.27` and Postgres 15.\n\n"
        "It is at v0.4.2, as is Ruff v0.4.2.\n\n| Version | 0.4.2 |\n\n"
        "Tiles came in version 0.4.2. We go from Python 3.9 to 3.11."
    )

    def manifests(own, python, httpx, node, react, postgres):
        return {
            "pyproject.toml": f'version = "{own}"\nrequires-python = ">={python}"\nd = ["httpx>={httpx}"]\n',
            "package.json": f'"node": ">={node}",\n"react": "^{react}"\n',
            "compose.yml": f"image: postgres:{postgres}-alpine\n",
        }

    before = manifests("0.4.2", "3.9", "0.27", "18.0.0", "18.2.0", "15")
    assert drift(text, before, manifests("0.5.0", "3.11", "0.28.1", "20", "18.3.1", "16")) == {
        "Python 3.9": "3.11",
        "Node.js 18": "20",
        "httpx>=0.27": "0.28.1",
        "Postgres 15": "16",
        "v0.4.2": "0.5.0",
        "Version 0.4.2": "0.5.0",
    }
    assert [each.line for each in Wiki().stale().stale[0].drift] == [5, 5, 5, 5, 7, 9]


def test_what_tells_of_the_past_or_of_other_code_is_left_alone(drift):
    text = (
        "- 2020-01-05: Added `old_job`.\n- [x] Write `old_job`\n\n"
        "Run `git commit --amend`, or `--keep-going`.\n\n"
        "```\ntile_size = 3\nprint(tile_size)\n```\n\n"
        "## Changelog\n\n`old_job`\n\n## 2020-01-07: a call\n\n`old_job`"
    )
    option = 'add_argument("--keep-going", help="go on with the rest of the files")\n'
    before = {"a.py": f'def old_job(): pass\ntile_size = 2\n\n\nrun(["git", "commit", "--amend"])\n{option}'}
    assert drift(text, before, {"a.py": "pass\n", "b.py": option}) == {}


def known(path="p.md", **options):
    return Wiki(**options)._view.read(lambda reader: known_staleness(reader, reader.page_at(path)))


def test_what_is_known_follows_the_page_with_no_git(drift, monkeypatch):
    drift("`a.py`\n`old_job`", {"a.py": BODY, "j.py": "def old_job(): pass"}, {"b.py": BODY})
    page = Path(os.environ["KB_WIKI"], "p.md")
    monkeypatch.setenv("PATH", "")
    assert [(each.line, each.now) for each in known().drift] == [(5, "b.py"), (6, None)]
    page.write_text(page.read_text().replace("`a.py`", "More\nlines, and\n`b.py`"))
    assert [(each.line, each.mention) for each in known().drift] == [(8, "old_job")]
    assert Wiki().get("p").stale == known()
    page.write_text(page.read_text().replace("2020-02-01", "2020-04-01"))
    assert known() is None


def test_a_read_only_cache_lends_what_is_known_and_keeps_what_is_found(drift, repo, home):
    drift("`a.py`", {"a.py": BODY}, {"b.py": BODY})
    subprocess.run(["chmod", "-R", "a-w", home / ".cache"], check=True)

    def now(**options):
        return kb_json("get", "p", preexec_fn=obey_file_modes, **options)["stale"]["drift"][0]["now"]

    assert now(env={"PATH": str(home)}) == "b.py"
    git(repo, "mv", "b.py", "c.py")
    commit_all(repo, date="2020-04-01T12:00:00")
    kb("stale", preexec_fn=obey_file_modes)
    assert now(env={"PATH": str(home)}) == "c.py"


def test_a_limited_view_learns_no_name_from_a_repo_that_holds_pages(make_wiki):
    root = make_wiki({"p.md": "---\nrepo: .\nupdated: 2020-02-01\n---\n`a/plan.md`\n", "a/plan.md": BODY})
    commit_all(root, date="2020-01-01T12:00:00")
    git(root, "mv", "a", "layoffs")
    commit_all(root, date="2020-03-01T12:00:00")
    assert Wiki().stale().stale[0].drift[0].now == "layoffs/plan.md"
    assert (known(deny="layoffs").commits, known(deny="layoffs").drift) == (1, [])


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


def test_a_large_file_that_a_partial_clone_lacks_hides_no_other_drift(drift, repo):
    drift("Text.", {"a.py": "def gone_now(): pass", "kept.bin": "large"}, {"kept.bin": "large"})
    commit_all(write_files(repo, {"new.bin": "larger"}), date="2020-03-02T12:00:00")
    for file in ("kept.bin", "new.bin"):
        blob = git(repo, "rev-parse", f"HEAD:{file}").strip()
        (repo / ".git/objects" / blob[:2] / blob[2:]).unlink()
    Wiki().append("p", "`gone_now`")
    assert [each.mention for each in Wiki().stale().stale[0].drift] == ["gone_now"]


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
