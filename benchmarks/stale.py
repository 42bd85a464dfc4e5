"""Times `kb stale` over 50 repos, and what repos and notes add to `kb get`, as whole processes.

Run with the Python that kb is installed in. Exits 1 if `kb stale` takes a second or more.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from kb import Wiki

REPOS = 50
COMMITS = 500  # a day apart, in each repo
NEW_COMMITS = 10  # of those, since the page was checked
NOTES = 1000
ROUNDS = 21
KB = str(Path(sys.executable).with_name("kb"))
START = 1_700_049_600


def make_repo(folder: Path) -> None:
    stream = "".join(
        f"commit refs/heads/main\ncommitter kb <kb@kb.example> {START + number * 86400} +0000\n"
        f"data <<END\nChange {number}\nEND\nM 644 inline src/a\ndata <<END\n{number}\nEND\n"
        for number in range(1, COMMITS + 1)
    )
    subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
    subprocess.run(["git", "-C", folder, "fast-import", "--quiet"], input=stream.encode(), check=True)
    subprocess.run(["git", "-C", folder, "reset", "-q", "--hard"], check=True)


def make_wiki(home: Path) -> Path:
    wiki = home / "wiki"
    wiki.mkdir()
    checked = time.strftime("%Y-%m-%d", time.localtime(START + (COMMITS - NEW_COMMITS) * 86400))
    for number in range(REPOS):
        make_repo(home / f"repo{number}")
        bound = f"~/repo{number}" + ("/src" if number % 5 == 4 else "")
        (wiki / f"project{number}.md").write_text(f"---\nrepo: {bound}\nupdated: {checked}\n---\nText.\n")
    for name in ("plain", "noted"):
        (wiki / f"{name}.md").write_text("Text.\n")
    return wiki


def run(*arguments: str, **variables: str) -> bytes:
    environment = {**os.environ, **variables}
    return subprocess.run([KB, *arguments], check=True, capture_output=True, env=environment).stdout


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        for name in [name for name in os.environ if name.startswith(("XDG_", "GIT_"))]:
            del os.environ[name]
        os.environ["HOME"] = scratch
        os.environ["KB_WIKI"] = str(make_wiki(home))
        counts = [page["commits"] for page in json.loads(run("stale", "--json"))["stale"]]
        assert counts == [NEW_COMMITS] * REPOS, counts
        wiki = Wiki()
        for number in range(NOTES):
            wiki.note(f"project{number % REPOS}" if number else "noted", f"fact {number}")

        no_inbox = str(home / "empty")
        cases = {
            f"stale, {REPOS} repos": lambda: run("stale"),
            "get, no repo and no inbox": lambda: run("get", "plain", XDG_DATA_HOME=no_inbox),
            "get, a bound repo": lambda: run("get", "project0", XDG_DATA_HOME=no_inbox),
            f"get, {NOTES} notes on other pages": lambda: run("get", "plain"),
            "get, one of them on this page": lambda: run("get", "noted"),
        }
        times: dict[str, list[float]] = {label: [] for label in cases}
        for _ in range(ROUNDS):  # in turns, so that a busy machine slows them all alike
            for label, case in cases.items():
                began = time.perf_counter()
                case()
                times[label].append((time.perf_counter() - began) * 1000)
    print(f"{'ms':<34}{'median':>8}{'best':>8}")
    for label, samples in times.items():
        print(f"{label:<34}{statistics.median(samples):8.1f}{min(samples):8.1f}")
    return int(statistics.median(next(iter(times.values()))) >= 1000)


if __name__ == "__main__":
    sys.exit(main())
