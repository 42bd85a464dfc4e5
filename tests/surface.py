"""What programs can rely on. `python tests/surface.py FOLDER` pins the installed kb as a release."""

import inspect
import json
import os
import pkgutil
import shlex
import shutil
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import click

import kb
from kb.cli.app import app
from kb.records import Record

from support import KB, commit_all, write_files

PUBLIC_MODULES = ("kb", "kb.errors", "kb.records", "kb.setup")
PAGES = {
    "kb.toml": 'version = 1\nname = "pinned"\n[intake]\nfolder_indexes = true\n',
    "atlas.md": "---\ntype: project\ncard: true\nupdated: 2020-01-01\nreview_every: 30d\n---\n"
    "> A map.\n\n## Tiles\n\nWalrus tiles, for [[boat]] and [[nowhere]].\n",
    "boat.md": "---\nrepo: ~/gone\nupdated: 2020-01-01\n---\n# Boat\n\nSee [[atlas]].\n",
    "thin.md": "# Thin\n\nA stub.\n",
}
# In order, on one wiki. ID is the newest id that an earlier line printed.
COMMANDS = """
    search walrsu tiles --explain | note atlas 'A fact' --source s | get atlas | get nothing
    | context walrus tiles --budget 60 | inbox | harvest | harvest --apply ID | note boat 'Is red' --source s
    | inbox drop ID | inbox assign ID atlas | inbox done ID | stale | stale --unbound | card | lint
    | page links atlas | page new Dock --type concept | page write dock --text Wide. --force
    | page append dock --text More. | page set dock status active | page checked dock
    | page append dock --text '(rest unchanged)' | page mv boat ship --apply | page merge thin atlas | log
    | raw add kb.toml | raw list | raw done kb.toml | index | intake | status | doctor
    | eval add walrus --expect atlas --section Tiles | eval add yak --expect dock
    | eval --context --save run.json | eval --compare run.json | init ./other --dry-run | setup | setup claude
"""


def parameters(function):
    found = inspect.signature(function).parameters.values()
    stars = {"VAR_POSITIONAL": "*", "VAR_KEYWORD": "**", "KEYWORD_ONLY": ":"}
    return [
        stars.get(each.kind.name, "") + each.name + ("" if each.default is each.empty else "=")
        for each in found
    ]


def described(value):
    """A record's fields, an error's bases, or a function's parameters: `:` is by keyword, `=` optional."""
    if isinstance(value, type) and issubclass(value, Record):
        return [name for cls in reversed(value.__mro__[:-1]) for name in cls.__annotations__]
    if isinstance(value, type) and issubclass(value, Exception):
        return [base.__name__ for base in value.__mro__[1:-3]]
    return parameters(value) if inspect.isfunction(value) else []


def names():
    """By import path: the public modules' names, and every type that a caller gets or catches."""
    found = {}
    paths = [each.name for each in pkgutil.walk_packages(kb.__path__, "kb.") if "__" not in each.name]
    for path in ["kb", *paths]:
        module = import_module(path)
        for name in getattr(module, "__all__", None) or dir(module):
            value = getattr(module, name)
            is_own = hasattr(module, "__all__") or getattr(value, "__module__", None) == path
            is_result = isinstance(value, type) and issubclass(value, (Record, kb.KbError))
            is_public = path in PUBLIC_MODULES and name != "dataclass_transform"
            is_internal = name in ("Target", "SilentStdin", "State", "Weights")
            if is_own and not is_internal and (is_public or is_result or name in ("Wiki", "Reader")):
                found[f"{path}:{name}"] = described(value)
    return found


def wiki_members():
    public = [name for name in dir(kb.Wiki) if name[0] != "_" or name == "__init__"]
    return {name: described(getattr(kb.Wiki, name)) for name in public}


def commands(group=app, prefix="kb"):
    """Each command line's start, with its click command."""
    for name in group.list_commands(click.Context(group)):
        command = group.get_command(click.Context(group), name)
        yield f"{prefix} {name}", command
        if isinstance(command, click.Group):
            yield from commands(command, f"{prefix} {name}")
    if group is app:
        yield (
            "kb eval add",
            app.get_command(None, "eval").make_context("eval", ["add", "a", "--expect=b"]).command,
        )


def flags():
    return {
        line: sorted(flag for each in command.params if isinstance(each, click.Option) for flag in each.opts)
        for line, command in commands()
    }


def key_paths(value, prefix=""):
    if isinstance(value, list):
        return {path for item in value for path in key_paths(item, prefix)}
    if not isinstance(value, dict) or prefix.endswith(("signals.", "words.", "counts.")):
        return set()
    return {
        path for key, item in value.items() for path in {prefix + key, *key_paths(item, f"{prefix}{key}.")}
    }


def json_keys(root):
    """Each line's exit code, then the keys that it prints. HOME must be a scratch folder."""
    commit_all(write_files(root, PAGES))
    found, id = {}, ""
    for line in map(str.strip, COMMANDS.split("|")):
        command = [*KB, "--json", *shlex.split(line.replace("ID", id))]
        done = subprocess.run(command, cwd=root, capture_output=True, stdin=subprocess.DEVNULL)
        printed = json.loads(done.stdout)
        id = printed.get("id", id)
        found[line] = [f"exit {done.returncode}", *sorted(key_paths(printed))]
    return found


KILLED_MOVE = """
import os, sys, kb
sys.addaudithook(lambda event, given: event == "os.rename" and given[0].endswith("thin.md") and os._exit(9))
kb.Wiki().move("thin", "archive/slim", apply=True)
"""


def write_stored_formats(home, target):
    """One of each stored format, in a home whose path is written as @HOME@ and its Python as @PYTHON@."""
    root = write_files(home / "wiki", {**PAGES, "café.md": "Crème, for [[thin]].\n", "call.txt": "Tiles.\n"})
    (root / "kb.toml").unlink()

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
    ):
        run(line)
    subprocess.run([sys.executable, "-c", KILLED_MOVE], cwd=root)
    shutil.rmtree(home / ".cache")
    texts = {
        str(file.relative_to(home)): file.read_text() for file in sorted(home.rglob("*")) if file.is_file()
    }
    text = json.dumps(texts, indent=1, ensure_ascii=False).replace(sys.executable, "@PYTHON@")
    target.write_text(text.replace(str(home), "@HOME@") + "\n")


def main(folder):
    with tempfile.TemporaryDirectory() as scratch:
        identity = {
            f"GIT_{who}_{what}": "kb" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
        }
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(identity, PATH=path, HOME=f"{scratch}/a")
        surface = {
            "names": names(),
            "wiki": wiki_members(),
            "flags": flags(),
            "json": json_keys(Path(scratch, "a", "wiki")),
        }
        os.environ["HOME"] = f"{scratch}/b"
        write_stored_formats(Path(scratch, "b"), folder / "stored.json")
    parts = [
        f' "{part}": {{\n'
        + ",\n".join(f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in rows.items())
        + "\n }"
        for part, rows in surface.items()
    ]
    (folder / "surface.json").write_text("{\n" + ",\n".join(parts) + "\n}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
