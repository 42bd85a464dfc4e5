"""The command's contract: finding the wiki, JSON, exit codes, terminals, and what a lookup imports."""

import json
import os
import pty
import subprocess
import sys

import click
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kb import Wiki
from kb.base.quick_json import to_json
from kb.cli import app
from kb.cli.options import COMMANDS, SHARED

from fuzz import check_shortcut
from support import CHECKOUT, KB, commit_all, dotfiles, kb, kb_json, write_files

HEAVY = set(
    """re json typing pathlib dataclasses tomllib enum functools collections subprocess contextlib hashlib
    orjson click yaml frontmatter markdown_it inotify_simple numpy""".split()
)


def on_terminal(*arguments, env=None):
    leader, follower = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", **(env or {})}
    with subprocess.Popen([*KB, *arguments], stdout=follower, stderr=follower, env=environment):
        os.close(follower)
        shown = b""
        try:
            while chunk := os.read(leader, 4096):
                shown += chunk
        except OSError:  # how Linux says that the other side has closed
            pass
    os.close(leader)
    return shown.decode()


def test_json_is_the_librarys_result():
    wiki = Wiki(CHECKOUT)
    assert kb_json("--wiki", CHECKOUT, "restore", "backup") == wiki.search("restore backup").to_dict()
    assert kb_json("get", "deck", "maker", "--wiki", CHECKOUT) == wiki.get("deck maker").to_dict()


def test_five_hits_are_short_and_a_redirect_is_mentioned():
    assert len(kb("--wiki", CHECKOUT, "postgres", "backup").stdout.encode()) <= 4000
    assert 'redirected from "slidepress"' in kb("--wiki", CHECKOUT, "get", "slidepress").stdout


def test_where_the_wiki_is_found(tmp_path, home, monkeypatch):
    for name in ("flag", "variable", "around", "default"):
        write_files(tmp_path / name, {"sub/p.md": f"# {name}", "kb.toml": ""})
    assert "kb init" in kb("get", "p", code=2).stderr
    write_files(home, {".config/kb/config.toml": f"version = 1\ndefault_wiki = '{tmp_path}/default'"})
    inside = tmp_path / "around/sub"
    assert kb_json("get", "p")["title"] == "default"
    assert kb_json("get", "p", cwd=inside)["title"] == "around"
    monkeypatch.setenv("KB_WIKI", str(tmp_path / "variable"))
    assert kb_json("get", "p", cwd=inside)["title"] == "variable"
    assert kb_json("get", "p", f"--wiki={tmp_path}/flag", cwd=inside)["title"] == "flag"


def test_exit_codes(make_wiki):
    make_wiki({"a/x.md": "Walrus.", "b/x.md": "Seal."})
    assert "No hits" in kb("zzzzqq").stdout
    assert kb_json("get", "walrus", code=1)["suggestions"] == ["a/x.md"]
    assert kb_json("get", "x", code=1)["candidates"] == ["a/x.md", "b/x.md"]
    assert kb("get", "x", code=1).stdout == ""
    assert "put -- before" in kb("walrus", "--force", code=2).stderr
    for misuse in (
        ["-n", "many", "walrus"],
        ["get"],
        ["search"],
        ["--wiki", "/no/such", "walrus"],
        ["index", "--x"],
    ):
        assert kb(*misuse, code=2).stderr.startswith("kb: ")


@pytest.mark.parametrize(
    "words",
    """card sorting, index funds, stale cache bug, page rank algorithm, raw milk, log rotation, status codes,
    init scripts, setup guide, watch faces, doctor who, inbox zero tips, harvest moon, lint rollers,
    intake form, eval metrics overview, mcp servers, note taking apps, help desk""".replace(
        "\n   ", ""
    ).split(", "),
)
def test_words_that_do_not_fit_their_command_are_a_search_and_change_nothing(make_wiki, home, words):
    root = make_wiki({"a.md": "Text."})
    assert kb_json(*words.split(), "-n", 2)["query"] == kb_json(*words.split())["query"] == words
    assert os.listdir(root) == ["a.md"]
    assert [file.name for file in dotfiles(home)] == [".usage.jsonl"]


@pytest.mark.parametrize(
    "words", [["--", "--force", "-x"], ["--force is needed"], ["-5", "->", "a:b", "(c", "*"]]
)
def test_dashes_and_symbols_are_words(make_wiki, words):
    make_wiki({"a.md": "Text."})
    expected = " ".join(word for word in words if word != "--")
    assert kb_json(*words)["query"] == kb_json("-n3", *words)["query"] == expected


ARGUMENTS = (
    st.sampled_from(
        ["search", "get", "index", "a", "b", "3", "07", "٣", "", "-5", "-", "--", "-x y", "--tag x"]
    )
    | st.sampled_from(
        "--json --wiki --wiki=w --js -n -n3 --type --tag --in --public --explain --deep --no-deep".split()
    )
    | st.sampled_from("--lines --section --from --full a b".split())
)


@settings(max_examples=400)
@given(st.lists(ARGUMENTS, max_size=6))
def test_the_shortcut_and_click_bind_the_same(arguments):
    check_shortcut("\n".join(arguments))


@pytest.mark.parametrize(
    "arguments",
    [
        "walrus tusk",
        "walrsu é --json",
        "walrus --public --tag x --explain",
        "get a",
        "get old#Tusk --json",
        "get bound",
        "walrus, in a limited agent",
    ],
)
def test_a_warm_lookup_imports_nothing_heavy(make_wiki, tmp_path, monkeypatch, arguments):
    commit_all(tmp_path / "repo")
    make_wiki(
        {
            "kb.toml": 'name = "w"\nexclude = ["tmp/*"]\nprivate = ["hr"]',
            "a.md": "# Walrus\n\n## Tusk\n",
            "bound.md": f"---\nrepo: {tmp_path}/repo\nupdated: 2020-01-01\n---\n[[a]]",
            "meta/wiki-redirects.json": '{"old": "a"}',
        }
    )
    kb("index")
    if "agent" in arguments:
        kb("setup", "gemini", "--deny", "meta", "--apply")
        monkeypatch.setenv("GEMINI_CLI", "1")
    # -S: what a .pth file imports is not kb's doing.
    script = (
        f"import sys; sys.path[:] = {[str(CHECKOUT), *sys.path]!r}; from kb.cli import main; "
        "code = main(sys.argv[1:]); print(*sys.modules, file=sys.stderr); sys.exit(code)"
    )
    done = subprocess.run(
        [sys.executable, "-S", "-c", script, *arguments.split()], capture_output=True, text=True, check=True
    )
    modules = set(done.stderr.split())
    assert "tantivy" in modules
    assert not modules & HEAVY
    assert len([name for name in modules if name.startswith("kb.")]) <= (72 if "agent" in arguments else 69)


def test_colour_and_progress_only_on_a_terminal(make_wiki):
    make_wiki({f"p{n}.md": "Walrus." for n in range(30)})
    first = on_terminal("walrus")
    assert "indexing" in first and "\x1b[1m" in first
    assert "\x1b" not in on_terminal("walrus", env={"NO_COLOR": "1"})
    piped = kb("index", "--rebuild")
    assert piped.stderr == "" and "\x1b" not in piped.stdout + kb("walrus").stdout


@pytest.mark.parametrize("arguments", [["walrus"], ["get", "walrus"], ["context", "walrus"], ["get", "tusk"]])
def test_control_characters_never_reach_a_terminal(make_wiki, arguments):
    evil = "\x1b]0;x\x07\x9b2J\u202e"
    make_wiki(
        {f"w{evil}.md": f'---\ntitle: "Walrus"\ntype: "\\e[31m"\n---\n> Tusk {evil}\n\n## Walrus {evil}\n'}
    )
    for extra in ([], ["--json"]):
        shown = on_terminal(*arguments, *extra, env={"NO_COLOR": "1"})
        assert "]0;x" in shown and not set("\x1b\x07\x9b\u202e") & set(shown)


def test_a_closed_pipe_is_silent(make_wiki):
    make_wiki({"a.md": "line\n" * 100_000})
    for arguments in (["get", "a", "--full"], ["--help"], ["status"]):
        reading, writing = os.pipe()
        os.close(reading)
        done = subprocess.run([*KB, *arguments], stdout=writing, stderr=subprocess.PIPE)
        os.close(writing)
        assert (done.returncode, done.stderr) == (0, b"")


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)


@given(JSON_VALUES)
def test_the_json_writer_agrees_with_the_standard_one(value):
    assert json.loads(to_json(value)) == value


def test_help_fits_a_screen_with_everyday_commands_first():
    lines = kb("--help").stdout.splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 80
    assert [line.split()[0] for line in lines if line.startswith("  ")][:4] == "init setup search get".split()
    assert not any(line.endswith("...") for line in lines[1:])
    listed = [name for names in (app.FIRST_SCREEN | app.OTHER_COMMANDS).values() for name in names]
    assert sorted(listed) == sorted(kb_json()["commands"])


def test_the_shared_flags_are_explained_once():
    assert all(option.flag.replace("/", " / ") in kb("help", "flags").stdout for option in SHARED)
    for name in COMMANDS:
        page = kb(name, "--help").stdout
        assert "kb help flags" in page and "--route NAME" not in page
        assert not any(line.endswith("...") for line in page.partition("Commands:")[2].splitlines())


def test_every_command_takes_wiki_and_json():
    def commands(group):
        for name in group.list_commands(click.Context(group)):
            command = group.get_command(click.Context(group), name)
            yield command
            yield from commands(command) if isinstance(command, click.Group) else ()

    for command in commands(app.app):
        assert {"--wiki", "--json"} <= {flag for param in command.params for flag in param.opts}, command.name


def test_file_names_are_utf8_whatever_the_locale(make_wiki):
    settings = 'name = "Zoë"\nprivate = ["café/**"]\n'
    make_wiki({"kb.toml": settings, "café/pay.md": "Crème is secret.", "thé.md": "Crème is open."})
    legacy = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run([*KB, "crème", "--public", "--json"], capture_output=True, env=legacy)
    assert [hit["path"] for hit in json.loads(done.stdout)["hits"]] == ["thé.md"]

    program = "import kb; print(kb.Wiki(public=True).search('open').hits[0].path == 'th\\xe9.md')"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, env=legacy)
    if sys.platform == "darwin":  # where they always are
        assert done.stdout == "True\n"
    else:
        assert "Set PYTHONUTF8=1" in done.stderr


def test_python_runs_it_as_a_module():
    done = subprocess.run([sys.executable, "-m", "kb", "--version"], capture_output=True, text=True)
    assert (done.returncode, done.stdout[:3]) == (0, "kb ")
