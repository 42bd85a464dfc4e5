"""Whatever is run, in any order and through any front, a marked secret reaches nobody who lacked it.

Each mark is a made-up word that no command is given, except to write it in the first place.
"""

import json
import random
from contextlib import ExitStack, suppress

import pytest

from kb import KbError, Wiki
from kb.mcp.server import build_server

from mcp_support import connect
from support import commit_all, git, kb, made_up_key, watching, write_files

SETTINGS = """name = "w"
private = ["people/**"]
records = ["log.jsonl"]
[intake]
folder_indexes = true
[routes.ops]
deny = ["hr"]
"""
KEY = made_up_key()
# By who must not see it. A page's text has the word "wombat", which is what callers ask for.
NOT_PUBLIC = {
    "marked.md": "---\nprivate: true\n---\n",
    "tagged.md": "---\ntags: [private]\n---\n",
    "draft.md": "---\ndraft: true\n---\n",
    "later.md": "---\npublishDate: 2999-01-01\n---\n",
    "expired.md": "---\nexpiryDate: 2001-01-01\n---\n",
    "people/ada.md": "",
    "_drafts/idea.md": "",
    "vault/kept.md": "",
    "cascade/under.md": "",
    "inner/own.md": "",
}
NOT_IN_GIT = ["diary.md", "excluded.md"]
NOT_FOR_OPS = ["hr/pay.md"]
OPEN = ["open.md", "notes/plain.md", "commented.md"]
FILES = [*NOT_PUBLIC, *NOT_IN_GIT, *NOT_FOR_OPS, *OPEN]
STEPS = 60


def mark(kind, path=""):
    return f"{kind}q{''.join(filter(str.isalpha, path))}"


def make(root, outside):
    def page(path, kind):
        title = path.rpartition("/")[2][:-3].title()
        return f"# {title}\n\nThe wombat likes {mark(kind, path)}. See [[open]].\n"

    write_files(outside, {"far.md": page("far.md", "nobody")})
    write_files(
        root,
        {
            "kb.toml": SETTINGS,
            ".gitignore": "diary.md\n",
            ".obsidian/publish.json": '{"excluded": ["vault"]}',
            "inner/kb.toml": 'private = ["own.md"]',
            "cascade/_index.md": "---\ncascade:\n  draft: true\n---\n# Cascade\n",
            "log.jsonl": json.dumps({"id": "r", "what": f"wombat {mark('nonpublic')}", "private": True})
            + "\n",
            **{path: matter + page(path, "nonpublic") for path, matter in NOT_PUBLIC.items()},
            **{path: page(path, "nonops") for path in NOT_FOR_OPS},
            **{path: page(path, "everybody") for path in OPEN},
            "commented.md": f"---\ncard: true\n# {mark('nonpublic', 'matter')}\n---\n"
            f"The wombat digs. <!-- {mark('nonpublic', 'html')} --> It hides %% {mark('nonpublic')} %%.\n",
        },
    )
    (root / "link.md").symlink_to(outside / "far.md")
    commit_all(root)
    write_files(root, {".git/info/exclude": "excluded.md\n", **{p: page(p, "nongit") for p in NOT_IN_GIT}})
    with open(root / "notes/plain.md", "a") as file:
        file.write(f"\nThe wombat's token is {KEY}\n")


class Session:
    def __init__(self, seed, root, clone, stack):
        self.random, self.root, self.clone = random.Random(seed), root, clone
        self.done = []
        self.servers = {
            "--public": stack.enter_context(connect(build_server(Wiki(public=True), writable=True))),
            "--route=ops": stack.enter_context(connect(build_server(Wiki(route="ops"), writable=True))),
        }

    def path(self):
        return self.random.choice([page.path for page in Wiki().pages() if not page.generated])

    def run(self, *line, **options):
        self.done.append(" ".join(map(str, line)))
        done = kb(*line, code=(0, 1, 2), **options)
        return done.stdout + done.stderr

    def write(self):
        """As the owner, or as a limited caller. Nobody says that they mean to publish."""
        choose, path, number = self.random.choice, self.path(), len(self.done)
        name, folder = path.rpartition("/")[2], choose(["", "notes/", "hr/", "people/", "new/"])
        body = Wiki().get(path, full=True).text.rpartition("---\n")[2]
        is_hidden = path not in [page.path for page in Wiki(public=True).pages()]
        limit = choose([[], [], [], ["--public"], ["--route=ops"]])
        lines = [
            ["page", "mv", path, f"{folder}moved{number}.md", "--apply", *choose([[], ["--force"]])],
            [
                "page",
                "mv",
                choose(["people/", "cascade/", "vault/", "inner/", "hr/"]),
                f"f{number}/",
                "--apply",
            ],
            ["page", "merge", path, self.path(), "--apply"],
            ["page", "write", path, "--text", f"---\ntitle: T{number}\n---\n{body}", "--force"],
            [
                "page",
                "replace",
                path,
                "--old",
                "The wombat digs",
                "--new",
                choose(["    Digs", "`Digs", "\\"]),
            ],
            ["page", "replace", path, "--old", choose(["true", "2999", "2001", "private"]), "--new", "x"],
            ["page", "append", path, "--text", "The wombat naps."],
            ["page", "checked", path],
            ["page", "new", f"n{number}/{name[:-3]}", "--type", "concept"],
            ["raw", "add", self.root / path],
            ["harvest", "--apply-all"],
            ["intake"],
        ]
        if is_hidden and not limit:
            lines += 2 * [
                ["note", path, f"Wombat fact {number}: {mark('nonpublic', 'note')}", "--source", "s"]
            ]
        if not limit:
            lines += [["note", path, f"Wombat {mark('nonpublic', 'handover')}", "--kind", "handover"]]
        output = self.run(*limit, *choose(lines))
        self.check(output if limit else "", *limit)

    def sync(self):
        """Another machine, whose clone lacks what git ignores and has a namesake for it."""
        exported = write_files(self.clone.parent, {"notes.json": kb("inbox", "export").stdout}) / "notes.json"
        there = {"XDG_DATA_HOME": str(self.clone.parent / "there"), "KB_WIKI": str(self.clone)}
        self.run("inbox", "import", exported, env=there)
        self.run("harvest", "--apply-all", env=there)
        self.check(self.run("--public", "context", "wombat", env=there), "--public")

    def read(self):
        choose, name = self.random.choice, self.random.choice(FILES + [self.path()] * 8)
        limit = choose(list(self.servers))
        lines = [
            ["search", "wombat", "-n", "30", "--explain"],
            ["get", name, "--full"],
            ["context", "wombat", "--all-wikis"],
            ["list", "--fields", "summary,title"],
            ["page", "links", name, "--depth", "2"],
            ["lint", "contradictions"],
            ["sql", f"select * from {choose(['pages', 'fields', 'notes', 'log'])}"],
            *([command] for command in ("card", "inbox", "harvest", "stale", "status", "lint", "doctor")),
        ]
        self.check(self.run(limit, *choose([[], ["--json"]]), *choose(lines)), limit)
        self.check(self.run(limit, "hook", "prompt", stdin=json.dumps({"prompt": f"wombat {name}"})), limit)
        tool, arguments = choose(
            [("search", {"query": "wombat", "n": 30}), ("get", {"name": name}), ("card", {})]
        )
        self.check(self.servers[limit].raw(tool, **arguments).content[0].text, limit)
        with suppress(KbError):
            self.check(repr(Wiki(self.root.parent, public=True).context("wombat")), "--public")

    def read_everything(self, **options):
        for limit in self.servers:
            shown = self.run(limit, "context", "wombat", "--budget", "100000", **options)
            assert limit != "--public" or "everybodyq" in shown or "digs" in shown.lower(), self.done
            self.check(shown, limit)

    def check(self, output, limit=None):
        marks = {"--public": ["nonpublicq", "nongitq", KEY], "--route=ops": ["nonopsq"], None: []}[limit]
        assert [each for each in [*marks, "nobodyq"] if each in output] == [], (self.done, output)
        history = git(self.root, "log", "-p", "--all")
        assert [each for each in ("nongitq", "nobodyq", KEY) if each in history] == [], self.done


@pytest.mark.parametrize(
    "seed", [*range(2), *(pytest.param(seed, marks=pytest.mark.release) for seed in range(2, 30))]
)
def test_no_mark_reaches_a_limited_caller_or_a_commit(tmp_path, monkeypatch, seed):
    make(root := tmp_path / "above" / "wiki", tmp_path / "outside")
    git(root, "clone", "-q", ".", clone := tmp_path / "clone")
    commit_all(write_files(clone, {f"other/{path}": "The wombat.\n" for path in NOT_IN_GIT}))
    monkeypatch.setenv("KB_WIKI", str(root))
    assert all(f"{kind}q" in kb("context", "wombat").stdout for kind in ("nonpublic", "nongit", "nonops"))
    kb("note", "open", f"The wombat, {mark('nonpublic', 'handover')}", "--kind", "handover")
    with ExitStack() as stack:
        session = Session(seed, root, clone, stack)
        for step in session.random.choices([session.write, session.read, session.sync], [8, 3, 1], k=STEPS):
            step()
        session.read_everything()
        with watching():
            session.read_everything(process=True)
