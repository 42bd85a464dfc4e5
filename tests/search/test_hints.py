import json
import shutil
import subprocess
import sys

import pytest

from kb import Wiki

from support import EXAMPLE_WIKI, ONLY_SERVED, kb, watching, write_files

PAGES = {
    "play.md": "> Games that have no goal.\n\nChildren play to learn.\n",
    "meaning.md": "> What makes a life worth living.\n",
    "zorbulator.md": "> Sorts the mail.\n",
    "secret/quibblefax.md": "---\nprivate: true\n---\n> Pays the bills.\n",
    "frobnitz.md": "> Waters the plants.\n",
    "wumpusdb.md": "> Stores the caves.\n",
}


@pytest.fixture(autouse=True)
def root(make_wiki):
    root = make_wiki(PAGES)
    shutil.copytree(EXAMPLE_WIKI, root / "more")
    Wiki().index()
    return root


def hook(prompt, *options, **event):
    return kb("hook", "prompt", *options, stdin=json.dumps({"prompt": prompt, **event})).stdout


def test_a_hint_has_the_name_the_summary_and_a_command_that_opens_it(root):
    [line] = hook("why does zorbulator crash at night").splitlines()
    assert "Sorts the mail." in line and line.endswith(f"kb --wiki {root} get zorbulator")
    assert len(hook("compare Zorbulator, Quibblefax, Frobnitz and WumpusDB").splitlines()) == 3


@pytest.mark.parametrize(
    ("front", "fact", "is_shown"),
    [
        ("", "Clear a jam with `zorb purge`.", True),
        ("---\nprivate: true\n---\n", "Clear a jam with `zorb purge`.", False),
        ("", "Clear a jam with `zorb purge --token ghp_" + "a1B2c3D4e5F6" * 3 + "`.", True),
        ("", "Clear a jam with `zorb purge`." + " It takes a while." * 60, False),
    ],
    ids=["short", "private", "credential", "long"],
)
def test_a_hint_brings_the_passage_that_answers_if_it_is_short_and_safe(root, front, fact, is_shown):
    text = f"{front}> Sorts the mail.\n\n## Ports\n\nIt has two.\n\n## Jams\n\n{fact}\n"
    write_files(root, {"zorbulator.md": text})
    Wiki().index()
    hint = hook("clear the jam in Zorbulator")
    assert "Sorts the mail." in hint and "It has two" not in hint and ("zorb purge" in hint) == is_shown
    assert "a1B2" not in hint


@pytest.mark.parametrize(
    "prompt",
    [
        "make the video play when the page loads",
        "what is the meaning of this error",
        "play around with the margins, meaning less of them",
        "fix the failing test",
        "",
    ],
)
def test_words_in_passing_bring_no_hint(prompt):
    assert hook(prompt) == ""


def test_a_name_is_found_in_a_long_paste():
    paste = "the line before it is long and dull\n" * 100
    assert "Sorts the mail" in hook(f"{paste} then Zorbulator stopped {paste}")


def test_no_page_comes_twice_in_a_session():
    assert "mail" in hook("restart Zorbulator", session_id="../a")
    again = hook("compare Zorbulator with Frobnitz", session_id="../a")
    assert "plants" in again and "mail" not in again
    assert "mail" in hook("restart Zorbulator", session_id="b")


@pytest.mark.parametrize("limit", [["--public"], ["--deny", "secret"], ["--allow", "more"]])
def test_limits_hold(limit):
    assert "bills" in hook("restart Quibblefax")
    assert hook("restart Quibblefax", *limit) == ""


def test_a_page_made_private_since_the_last_index_gives_nothing_away(root):
    write_files(root, {"zorbulator.md": "---\nprivate: true\n---\n> Sorts the mail.\n"})
    assert hook("restart Zorbulator", "--public") == ""


def test_it_never_builds_an_index(home):
    shutil.rmtree(home / ".cache")
    assert hook("restart Zorbulator") == "" and not list(home.rglob("index-*"))


@pytest.mark.parametrize(
    ("options", "stdin"),
    [
        *(
            ([], text)
            for text in ("", "{", "[]", '{"prompt": 3, "cwd": {}}', '{"prompt": "\\ud800 \\u0000"}')
        ),
        *(
            (words, '{"prompt": "Zorbulator"}')
            for words in (["--wiki", "/gone"], ["--deny", "x"], ["--what"])
        ),
    ],
)
def test_it_never_fails_the_prompt(options, stdin):
    assert kb("hook", "prompt", *options, stdin=stdin).stdout == ""


def test_the_watcher_gives_the_same_hint():
    event = json.dumps({"prompt": "restart Zorbulator"})
    alone = hook("restart Zorbulator")
    with watching():
        command = [sys.executable, "-c", ONLY_SERVED, "hook", "prompt"]
        assert subprocess.check_output(command, input=event, text=True) == alone != ""
