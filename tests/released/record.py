"""`python tests/released/record.py COMMIT` saves the files that the installed kb stores, as COMMIT.json."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

KB = [sys.executable, "-m", "kb"]

PAGES = {
    "atlas.md": "---\ntype: project\ncard: true\nupdated: 2020-01-01\nreview_every: 30d\n---\n"
    "> A map.\n\n## Tiles\n\nWalrus tiles, for [[boat]] and [[nowhere]].\n",
    "boat.md": "---\nrepo: ~/gone\nupdated: 2020-01-01\n---\n# Boat\n\nSee [[atlas]].\n",
    "thin.md": "# Thin\n\nA stub.\n",
    "café.md": "Crème, for [[thin]].\n",
    "call.txt": "Tiles.\n",
}
KILLED_MOVE = """
import os, sys, kb
sys.addaudithook(lambda event, given: event == "os.rename" and given[0].endswith("thin.md") and os._exit(9))
kb.Wiki().move("thin", "archive/slim", apply=True)
"""


def write_stored_formats(home, target):
    """One of each stored format, in a home whose path is written as @HOME@ and its Python as @PYTHON@."""
    root = home / "wiki"
    root.mkdir(parents=True)
    for path, text in PAGES.items():
        (root / path).write_text(text, encoding="utf-8")

    def run(line):
        done = subprocess.run([*KB, "--json", *shlex.split(line)], cwd=root, check=True, capture_output=True)
        return json.loads(done.stdout)

    run("init")
    run("note café 'Is “open” late' --source 'a call'")
    run("note unknown 'Has no page' --kind hypothesis")
    run("inbox done " + run("note atlas 'Was done' --source s")["id"])
    run("inbox drop " + run("note atlas 'Was wrong' --source s")["id"])
    for line in (
        "raw add call.txt --origin 'a call'",
        "eval add walrus tiles --expect atlas --section Tiles",
        "eval --save run.json",
        "context walrus --manifest manifest.json",
        "intake",
        "setup claude --apply",
        "setup codex --mcp --apply",
        "setup gemini --mcp --public --apply",
        "setup cursor --mcp --apply",
        "setup opencode --mcp --apply",
        "lease take boat --as ann --for 2h",
        "search zeppelin",
        "index --no-deep",
        "lint --update-baseline",
    ):
        run(line)
    with open(home / ".config/kb/config.toml", "a") as settings:
        settings.write('\n[run]\ncommand = ["true"]\n')
    run("run fact-check")
    subprocess.run([sys.executable, "-c", KILLED_MOVE], cwd=root)
    shutil.rmtree(home / ".cache")
    texts = {
        str(file.relative_to(home)): file.read_text() for file in sorted(home.rglob("*")) if file.is_file()
    }
    text = json.dumps(texts, indent=1, ensure_ascii=False).replace(sys.executable, "@PYTHON@")
    target.write_text(text.replace(str(home), "@HOME@") + "\n")


def main(release):
    with tempfile.TemporaryDirectory() as scratch:
        identity = {
            f"GIT_{who}_{what}": "kb" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
        }
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(identity, KB_AUTHOR="ann", PATH=path, HOME=f"{scratch}/home")
        which = [sys.executable, "-c", "import kb; print('Recording', kb.__path__[0])"]
        subprocess.run(which, cwd=scratch, check=True)
        write_stored_formats(Path(scratch, "home"), Path(__file__).with_name(f"{release}.json"))


if __name__ == "__main__":
    main(sys.argv[1])
