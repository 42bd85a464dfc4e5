"""Parallel agents, crashes, damaged and read-only caches, full disks and hostile pages."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from kb import Wiki
from kb.index import update

from support import CHECKOUT, KB, is_killed, kb, kb_json, obey_file_modes, paths, write_files

PAGES = {
    f"f{n % 5}/p{n}.md": f"# Page {n}\n\n{'Filler about many things. ' * 20}ticket{n}x\n" for n in range(120)
}


def first_hit(*words, **options):
    return [hit["path"] for hit in kb_json(*words, "-n", 1, **options)["hits"]]


def start(*arguments):
    return subprocess.Popen(
        [*KB, "--json", *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def finish(process):
    out, err = process.communicate(timeout=120)
    # On a busy machine, any of them may say that it takes a while.
    assert (process.returncode, [line for line in err.splitlines() if "takes a while" not in line]) == (0, [])
    return json.loads(out)


def cache_files():
    return sorted(path for path in Path(Wiki().config.cache_dir).rglob("*") if path.is_file())


crowds = pytest.mark.parametrize("count", [8, pytest.param(40, marks=pytest.mark.release)])


@crowds
def test_many_lookups_on_a_cold_cache_answer_and_one_builds(make_wiki, count):
    make_wiki(PAGES)
    script = (
        "import sys, json; from kb import Wiki; built = []; "
        "wiki = Wiki(progress=lambda *step: step[1] and built.append(step)); "
        "print(json.dumps([wiki.search(sys.argv[1])[0].path, len(built)]))"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", script]
    processes = [subprocess.Popen([*command, f"ticket{n}x"], **pipes) for n in range(count)]
    results = list(map(finish, processes))
    assert [path for path, _ in results] == [f"f{n % 5}/p{n}.md" for n in range(count)]
    assert sorted(built for _, built in results) == [0] * (count - 1) + [len(PAGES)]


@crowds
def test_many_lookups_during_edits_each_see_the_edit_before_them(make_wiki, count):
    root = make_wiki(PAGES)
    kb("index")
    processes = []
    for n in range(count):
        write_files(root, {f"f{n % 5}/p{n}.md": f"Now about edit{n}x."})
        (root / f"f{n % 5}/p{n + 60}.md").unlink()
        processes.append(start(f"edit{n}x"))
    assert [finish(process)["hits"][0]["path"] for process in processes] == [
        f"f{n % 5}/p{n}.md" for n in range(count)
    ]


# Each step, as the audit event that comes next and how many of its kind are let through.
STEPS = [
    pytest.param("build", "os.rename", 0, id="build: an empty index"),
    pytest.param("build", "progress", 1, id="build: adding pages"),
    pytest.param("build", "os.chmod", 0, id="build: committed"),
    pytest.param("build", "os.rename", 1, id="build: saving the state"),
    pytest.param("build", "shutil.rmtree", 0, id="build: saved"),
    pytest.param("build", "os.remove", 3, id="build: removing the old index"),
    pytest.param("update", "progress", 1, id="update: adding pages"),
    pytest.param("update", "os.chmod", 0, id="update: committed"),
    pytest.param("update", "os.rename", 0, id="update: saving the state"),
]


def kill_indexing(work, event, count):
    code = f"kb.Wiki(progress=lambda *_: sys.audit('progress')).index(rebuild={work == 'build'})"
    assert is_killed(code, count, f"event == {event!r}")


@pytest.mark.parametrize(("work", "event", "count"), STEPS)
def test_after_a_kill_at_each_step_the_next_lookup_is_right(make_wiki, work, event, count):
    root = make_wiki({"a.md": "Walrus.", "new.md": "Otter."})
    wiki = Wiki()
    wiki.index()
    write_files(root, {"new.md": "Puffin.", "ghost.md": "Phantom."})
    kill_indexing(work, event, count)
    (root / "ghost.md").unlink()
    assert paths(wiki.search("puffin")) == ["new.md"]
    assert (paths(wiki.search("phantom otter")), len(wiki.pages())) == ([], 2)
    assert len(list(Path(wiki.config.cache_dir).glob("index-*"))) == 1


def test_a_commit_that_was_killed_half_way_is_made_again(make_wiki):
    root = make_wiki({"a.md": "Walrus.", "new.md": "Otter."})
    Wiki().index()
    meta = next(file for file in cache_files() if file.name == "meta.json")
    before = meta.read_bytes()
    write_files(root, {"new.md": "Puffin."})
    kill_indexing("update", "os.chmod", 0)
    meta.write_bytes(before)  # Tantivy replaces this last, and no audit event falls within its commit
    report = Wiki().index()
    assert (report.indexed, report.rebuilt) == (1, False)
    assert paths(Wiki().search("puffin")) == ["new.md"]


# Imports first, then waits, so that a kill lands in the work and not in Python's start.
VICTIM = """
import sys, kb.index.update, kb.index.workers
wiki = kb.Wiki()
print(flush=True)
wiki.index(rebuild=sys.argv[1] == "build")
"""


@pytest.mark.release
@pytest.mark.parametrize("work", ["build", "update"])
def test_after_fifty_kills_each_the_next_lookup_is_right(make_wiki, work):
    root, chance = make_wiki(PAGES), random.Random(work)
    wiki = Wiki()
    wiki.index()
    duration, killed, round_number = 0.3, 0, 0
    while killed < 50:
        round_number += 1
        write_files(root, {"new.md": f"round{round_number}x", "ghost.md": "Phantom."})
        with subprocess.Popen([sys.executable, "-c", VICTIM, work], stdout=subprocess.PIPE) as victim:
            victim.stdout.readline()
            try:
                victim.wait(chance.uniform(0, duration))
                duration *= 0.8  # it finished first, so aim earlier
            except subprocess.TimeoutExpired:
                victim.kill()
                killed += 1
                duration *= 1.05
        (root / "ghost.md").unlink()
        assert wiki.search(f"round{round_number}x")[0].path == "new.md"
        assert (paths(wiki.search("phantom")), len(wiki.pages())) == ([], len(PAGES) + 1)
    assert len(list(Path(wiki.config.cache_dir).glob("index-*"))) == 1


def replace(file, data):
    """Not in place: Tantivy's threads in this process may have the file mapped, and would crash it."""
    file.unlink()
    file.write_bytes(data)


DAMAGE = {
    "truncated": lambda file: replace(file, file.read_bytes()[: file.stat().st_size // 2]),
    "emptied": lambda file: replace(file, b""),
    "overwritten": lambda file: replace(file, random.Random(1).randbytes(file.stat().st_size)),
    "deleted": lambda file: file.unlink(),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_any_damaged_cache_file_is_rebuilt(make_wiki, damage):
    root = make_wiki({"kb.toml": "version = 1", "a.md": "Walrus.", "b.md": "Seal."})
    kinds = {file.suffix or file.name for file in (kb("index") and cache_files())}
    assert {"state", ".idx", ".store", ".json"} <= kinds
    for kind in sorted(kinds):
        for file in cache_files():
            if kind in (file.suffix, file.name):
                DAMAGE[damage](file)
        done = kb("walrus", "--json")
        assert (json.loads(done.stdout)["hits"][0]["path"], done.stderr) == ("a.md", "")
        write_files(root, {"b.md": f"Seal number{len(kind)}x."})
        assert first_hit(f"number{len(kind)}x") == ["b.md"]


def test_a_damaged_list_of_managed_files_does_not_block_updates(make_wiki):
    root = make_wiki({"a.md": "Walrus."})
    kb("index")
    next(file for file in cache_files() if file.name == ".managed.json").write_text("[")
    write_files(root, {"b.md": "Seal."})
    assert first_hit("seal") == ["b.md"]


def test_silent_damage_is_found_by_doctor_and_repaired_by_intake(make_wiki):
    make_wiki(PAGES)
    kb("index")
    file = next(file for file in cache_files() if file.suffix == ".pos")
    before, data = file.stat(), bytearray(file.read_bytes())
    data[len(data) // 2] ^= 0xFF
    replace(file, data)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "checksum" in kb("doctor", code=1).stdout
    kb("intake")
    kb("doctor")


@pytest.mark.parametrize("cache", ["warm", "outdated", "absent"])
def test_a_read_only_cache_still_gives_a_current_answer(make_wiki, home, cache):
    root = make_wiki({"kb.toml": "version = 1", **PAGES, "a.md": "Walrus."})
    (home / ".cache").mkdir()
    if cache != "absent":
        kb("index")
    if cache == "outdated":
        write_files(root, {"b.md": "Walrus."})
        (root / "a.md").unlink()
    subprocess.run(["chmod", "-R", "a-w", home / ".cache"], check=True)
    before = {file: file.stat().st_mtime_ns for file in (home / ".cache").rglob("*")}
    report = kb_json("index", preexec_fn=obey_file_modes)
    assert report["indexed"] == {"warm": 0, "outdated": 1, "absent": len(PAGES) + 1}[cache]
    assert first_hit("walrus", preexec_fn=obey_file_modes) == ["b.md" if cache == "outdated" else "a.md"]
    write_files(root, {"c.md": "Puffin."})
    assert first_hit("puffin", preexec_fn=obey_file_modes) == ["c.md"]
    assert before == {file: file.stat().st_mtime_ns for file in (home / ".cache").rglob("*")}
    temporary = home / "tmp" / f"kb-{os.getuid()}"
    assert report["cache"].startswith(str(temporary)) and temporary.stat().st_mode & 0o077 == 0

    # The owner's next rebuild takes away the segments that the temporary cache links to.
    subprocess.run(["chmod", "-R", "u+w", home / ".cache"], check=True)
    kb("index", "--rebuild")
    subprocess.run(["chmod", "-R", "a-w", home / ".cache"], check=True)
    assert first_hit("puffin", preexec_fn=obey_file_modes) == ["c.md"]


def test_a_stopped_writer_does_not_hold_lookups_up_for_good(make_wiki, monkeypatch):
    monkeypatch.setattr(update, "SILENT_SECONDS", 0.1)
    make_wiki({"a.md": "Walrus."})
    script = (
        "import os, signal, kb; kb.Wiki(progress=lambda *_: os.kill(os.getpid(), signal.SIGSTOP)).index()"
    )
    with subprocess.Popen([sys.executable, "-c", script]) as writer:
        try:
            os.waitpid(writer.pid, os.WUNTRACED)
            assert first_hit("walrus") == ["a.md"]
        finally:
            writer.kill()


@pytest.mark.parametrize("warm", [False, True])
def test_a_full_disk_is_a_clear_error_and_the_next_lookup_is_right(make_wiki, warm):
    def no_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    root = make_wiki(PAGES)
    if warm:
        kb("index")
    write_files(root, {"big.md": " ".join(f"word{n}x" for n in range(5000))})
    error = kb("word77x", code=2, preexec_fn=no_room).stderr
    assert error.startswith("kb: cannot write the index") and "Free some space" in error
    assert first_hit("word77x") == ["big.md"]


def test_odd_files_hide_no_other_page_and_are_reported(make_wiki):
    root = make_wiki(
        {"a.md": "Walrus.", "locked.md": "Puffin.", "shut/b.md": "Otter.", "folder.md/c.md": "Seal."}
    )
    os.mkfifo(root / "pipe.md")
    (root / "to-pipe.md").symlink_to("pipe.md")
    (root / "loop.md").symlink_to("loop.md")
    (root / "folder.md/round").symlink_to("../folder.md")
    (root / "locked.md").chmod(0)
    (root / "shut").chmod(0)
    assert first_hit("walrus", preexec_fn=obey_file_modes) == ["a.md"]
    assert first_hit("seal", preexec_fn=obey_file_modes) == ["folder.md/c.md"]
    assert "Permission denied" in kb("get", "locked", code=2, preexec_fn=obey_file_modes).stderr
    report = kb("doctor", code=1, preexec_fn=obey_file_modes).stdout
    assert all(name in report for name in ("pipe.md", "loop.md", "locked.md", "shut"))
    (root / "locked.md").chmod(0o600)
    (root / "shut").chmod(0o700)
    assert first_hit("puffin") + first_hit("otter") == ["locked.md", "shut/b.md"]


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS refuses such names")
def test_file_names_that_are_not_utf8(make_wiki):
    names = [os.fsdecode(b"caf\xe9/r\xe9sum\xe9.md"), os.fsdecode(b"caf\xe9/r\xe8sum\xe8.md")]
    make_wiki({names[0]: "Walrus.", names[1]: "Puffin."})
    assert first_hit("walrus") + first_hit("puffin") == names
    assert kb_json("get", names[1])["text"] == "Puffin.\n"
    assert "Walrus" in kb("walrus").stdout + kb("context", "walrus").stdout


def test_a_page_that_vanishes_between_the_walk_and_the_read(make_wiki):
    root = make_wiki({"a.md": "Walrus.", "z/b.md": "Walrus."})
    wiki = Wiki(progress=lambda *_: shutil.rmtree(root / "z", ignore_errors=True))
    assert paths(wiki.search("walrus")) == ["a.md"]


def test_pages_that_vanish_mid_walk(make_wiki):
    root = make_wiki({"a.md": "Walrus."})
    churn = (
        "import os, shutil\nwhile True:\n os.makedirs('t/u')\n"
        " for n in range(30): open(f't/u/{n}.md', 'w').close()\n shutil.rmtree('t')"
    )
    with subprocess.Popen([sys.executable, "-c", churn], cwd=root) as churner:
        try:
            while not (root / "t").exists():
                time.sleep(0.001)
            assert [paths(Wiki().search("walrus")) for _ in range(15)] == [["a.md"]] * 15
        finally:
            churner.kill()


ALIAS_BOMB = "a0: &a0 [x, x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 30))
# Each passes a limit, or is large enough that quadratic work would pass the cap on CPU time.
HOSTILE = {
    "over 16 MiB": lambda: "word " * 3_500_000,
    "front matter over 256 KiB": lambda: "---\n" + "key: value\n" * 24_000 + "---\n",
    "alias bomb": lambda: f"---\n{ALIAS_BOMB}aliases: *a29\ntitle: *a29\n---\n",
    "wide aliases": lambda: (
        f"---\na: &a {'x ' * 20_000}\nb: &b [{'*a,' * 999}]\n" + "tags: *b\naliases: *b\n---\n"
    ),
    "deep YAML": lambda: "---\na: " + "[" * 100_000 + "\n---\n",
    "deep YAML lists": lambda: "---\na:\n" + "- " * 100_000 + "x\n---\n",
    "deep TOML": lambda: "+++\n[" + "a." * 100_000 + "b]\nc = " + "[" * 10_000 + "\n+++\n",
    "quadratic quotes": lambda: "> # a\nb\n" * 9000,
    "quadratic references": lambda: "[a\n" * 19_000,
    "deep quotes": lambda: ">" * 500_000,
    "deep lists": lambda: ("- " * 90 + "x\n") * 5000,
    "brackets": lambda: "[" * 300_000 + "](" * 300_000 + "[[a|" * 100_000,
    "backticks": lambda: "".join("`" * (n % 5 + 1) + "a " for n in range(200_000)) + "[a](b)",
    "emphasis headings": lambda: ("# " + "*a _b <!-- {{< " * 20 + "\n") * 300,
    "module code": lambda: "export default " + "a" * 200_000 + " x\n\nimport " + " " * 400_000 + "x",
    "comments": lambda: "a%%b <script {/* <svg <a href= {{< ref " * 20_000,
    "headings": lambda: "# A heading with nothing under it at all\n" * 5100,
    "blocks": lambda: "a\n\n" * 51_000,
    "combining marks": lambda: "a" + "\u0301" * 200_000 + "\u0316" * 200_000,
    "commas": lambda: "---\nprivate" + "," * 4_000_000 + "\n---\n",
    "one word": lambda: "aB" * 600_000,
    "distinct words": lambda: " ".join(f"{n:060}" for n in range(36_000)),
    "unspaced": lambda: "".join(chr(0x4E00 + n * n % 20_000) for n in range(60_000)),
    "binary": lambda: random.Random(0).randbytes(100_000),
}
# Only at these sizes would a missing limit pass the caps.
HUGE = {
    "front matter": lambda: "---\n" + "key: value\n" * 100_000 + "---\n",
    "emphasis headings": lambda: ("# " + "*a _b <!-- {{< " * 20 + "\n") * 3000,
    "headings": lambda: "# h\n" * 1_000_000,
    "one word": lambda: "aB" * 4_000_000,
    "distinct words": lambda: " ".join(f"w{n}" for n in range(1_800_000)),
    "unspaced": lambda: "".join(chr(0x4E00 + n * n % 20_000) for n in range(5_000_000)),
    "binary": lambda: random.Random(0).randbytes(15_000_000),
}
# One process reads every wiki that it is given, and says on stderr which it has come to.
READ_HOSTILE = """
import sys
from support import kb, kb_json
for wiki in sys.argv[1:]:
    print(wiki, file=sys.stderr, flush=True)
    assert [hit["path"] for hit in kb_json("--wiki", wiki, "walrus", "-n", 1)["hits"]] == ["good.md"]
    assert len(kb("--wiki", wiki, "get", "hostile").stdout.encode()) < 16_000
    assert kb_json("--wiki", wiki, "context", "hostile")["tokens"] <= 4000
"""


@pytest.mark.parametrize(
    "pages",
    [pytest.param(HOSTILE, id="each kind")]
    + [
        pytest.param({kind: page}, id=f"huge {kind}", marks=pytest.mark.release)
        for kind, page in HUGE.items()
    ],
)
def test_a_hostile_page_is_cut_short_within_caps_on_memory_and_cpu(tmp_path, pages):
    def capped():
        resource.setrlimit(resource.RLIMIT_CPU, (100, 100))  # quadratic work would take hours
        if sys.platform == "linux":
            resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))

    wikis = [
        write_files(tmp_path / kind, {"hostile.md": page(), "good.md": "Walrus."})
        for kind, page in pages.items()
    ]
    environ = {**os.environ, "PYTHONPATH": str(CHECKOUT / "tests")}
    subprocess.run([sys.executable, "-c", READ_HOSTILE, *wikis], env=environ, preexec_fn=capped, check=True)


@pytest.mark.parametrize("file", ["wiki/kb.toml", ".config/kb/config.toml"])
def test_a_huge_settings_file_is_refused_unread(home, file):
    write_files(home, {"wiki/a.md": "Walrus.", file: ""})
    os.truncate(home / file, 2**33)
    folder = home / file.partition("/")[0]
    assert f"{home / file}: it is over 1 MiB" in kb("walrus", cwd=folder, code=2).stderr
