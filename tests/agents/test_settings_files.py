"""Set-up loses nothing in an agent's settings: what it cannot rewrite, it leaves to the user."""

import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kb import Wiki
from kb.agents.settings_file import JsonFile, TomlFile
from kb.setup import set_up

from support import kb, write_files

GEMINI, CLAUDE, CODEX = ".gemini/settings.json", ".claude/settings.json", ".codex/config.toml"


@pytest.fixture(autouse=True)
def wiki(make_wiki):
    return make_wiki({"boat.md": "A boat.\n", "hr/pay.md": "Pay.\n"})


def manual_details(report):
    return [line for step in report.steps if step.action == "manual" for line in step.details]


def snippet(report):
    lines = manual_details(report)
    return json.loads("\n".join(lines[lines.index("Add this to what is there:") + 1 :]))


def problems():
    return " ".join(Wiki().doctor("setup").checks[0].problems)


@pytest.mark.parametrize(
    ("data", "loss"),
    [
        (b'{\n  // mine\n  "token": "s3cret",\n}\n', "its comments"),
        (b'/* "only" a comment */', "its comments"),
        (b'{"ui": {"token": "s3cret", "token": 2}}', "repeated key `token`"),
        (b'{"ratio": 0.12345678901234567890123}', "digits"),
        (b'{"ratio": 1e999}', "digits"),
        (b'{"name": "caf\xe9"}', "not UTF-8"),
    ],
)
def test_a_file_that_would_lose_something_is_left_to_the_user(home, data, loss):
    write_files(home, {GEMINI: data})
    for options in ([], ["--apply"], ["--apply"]):
        printed = kb("setup", "gemini", "--mcp", *options, code=len(options)).stdout
        assert ("Not finished" in printed) == bool(options)
        assert loss in printed and '"SessionStart": [' in printed and "s3cret" not in printed
    assert (home / ".gemini/GEMINI.md").exists() and "by hand" in problems()
    assert "manual" not in kb("setup", "gemini", "--remove").stdout
    assert (home / GEMINI).read_bytes() == data and problems() == ""


def test_a_pasted_snippet_completes_the_set_up_and_removal_names_it(home):
    file = write_files(home, {GEMINI: "// mine\n{}"}) / GEMINI
    added = snippet(set_up("gemini", mcp=True, apply=True))
    added["mcpServers"]["kb"]["env"]["TOKEN"] = "s3cret"
    file.write_text(pasted := "// mine\n" + json.dumps(added))
    assert problems() == "" and set_up("gemini", apply=True).steps == []

    for _ in range(2):
        lines = manual_details(set_up("gemini", apply=True, remove=True))
        keys = [line.partition(":")[0] for line in lines]
        assert keys == [
            "- hooks.SessionStart",
            "- hooks.BeforeAgent",
            "- tools.sandboxAllowedPaths",
            "- mcpServers.kb",
        ]
        assert file.read_text() == pasted and "s3cret" not in str(lines)
    assert not (home / ".gemini/GEMINI.md").exists() and "setup gemini --remove" in problems()
    file.write_text("// mine\n{}")
    assert problems() == ""


def test_a_limit_is_asked_for_until_the_user_has_added_it(home):
    set_up("gemini", mcp=True, public=True, apply=True)
    file = home / GEMINI
    file.write_text("// mine\n" + file.read_text())
    asked = manual_details(set_up("gemini", deny="hr", apply=True))
    assert [line[0] for line in asked] == list("-+-+-+") and asked[1].endswith("--public --deny hr")
    assert "by hand" in problems() and manual_details(set_up("gemini", apply=True)) == asked


def test_removal_is_finished_once_a_repeated_key_is_corrected(home):
    set_up("claude", apply=True)
    file = home / CLAUDE
    sound = file.read_text()
    file.write_text(sound.replace("{", '{"a": 1, "a": 2,', 1))
    assert "Bash(kb note *)" in str(manual_details(set_up("claude", apply=True, remove=True)))
    file.write_text(sound)
    set_up("claude", apply=True, remove=True)
    assert not file.exists() and problems() == ""


def test_values_survive_and_a_file_that_needs_no_change_is_not_rewritten(home):
    text = (
        r'{"name":"Zoë 日本","half":"\ud83d","big":123456789012345678901234567890,"ratio":1.10,"off":null,'
        r'"hooks":null,"permissions":{"allow":[],"deny":[]},"sandbox":{}}'
    )
    file = write_files(home, {CLAUDE: text}) / CLAUDE
    set_up("claude", apply=True)
    assert "Zoë 日本" in file.read_text()
    file.write_text(compact := json.dumps(json.loads(file.read_text())))
    assert set_up("claude", apply=True).steps == [] and file.read_text() == compact
    set_up("claude", apply=True, remove=True)
    assert json.loads(file.read_text()) == json.loads(text)


@pytest.mark.parametrize(
    ("text", "profile"),
    [
        ('default_permissions = ":workspace"  # mine\nratio = nan\n', "kb-inbox"),
        ('default_permissions = "mine"\n\n[permissions.mine]\n', "mine"),
        ('default_permissions = "mine"\n\n[permissions.mine.filesystem]\n"/c# notes" = "write"\n', "mine"),
    ],
)
def test_a_profile_of_codex_gets_the_inbox_and_gives_it_back(home, text, profile):
    file = write_files(home, {CODEX: text}) / CODEX
    set_up("codex", mcp=True, apply=True)
    settings = tomllib.loads(file.read_text())
    assert settings["default_permissions"] == profile and set_up("codex").steps == []
    assert list(settings["permissions"][profile]["filesystem"])[-1].endswith("/inbox")
    set_up("codex", apply=True, remove=True)
    assert file.read_text().split() == text.split()


def test_a_setting_after_dotted_keys_never_moves_into_kbs_table(home):
    file = write_files(home, {CODEX: 'mcp_servers.a.command = "x"\nmodel = "m"\n'}) / CODEX
    pasted = manual_details(set_up("codex", mcp=True, apply=True))[1:]
    settings = tomllib.loads(file.read_text() + "\n".join(pasted))
    assert settings["model"] == "m" and list(settings["mcp_servers"]) == ["a", "kb"]


def test_a_comment_inside_kbs_own_table_is_not_deleted(home):
    set_up("codex", mcp=True, apply=True)
    file = home / CODEX
    file.write_text(text := file.read_text().replace('"mcp"]', '"mcp"]  # ask Ann first'))
    assert "- mcp_servers.kb" in manual_details(set_up("codex", apply=True, remove=True))
    assert file.read_text() == text


@given(*[st.lists(st.sampled_from("abc"), max_size=6)] * 2, st.sampled_from([", ", ",  # why\n  "]))
def test_a_list_in_toml_ends_up_in_the_order_wanted(old, new, comma):
    file = TomlFile(f"list = [{comma.join(map(repr, old))}]\n".encode())
    assert tomllib.loads(file.dump({"list": new})) == {"list": new}


VALUES = st.recursive(
    st.none() | st.integers(0, 3) | st.text(',]}"/*é\\', max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=8,
)


@given(st.dictionaries(st.sampled_from("abc"), VALUES), st.sampled_from(["", " // <mine>", " /* <mine> */"]))
def test_comments_in_json_are_told_from_its_texts(settings, comment):
    text = (json.dumps(settings, indent=2) + "\n").replace("\n", comment + "\n")
    file = JsonFile(text.encode(), allows_comments=True)
    assert (file.values, bool(file.loss)) == (settings, bool(comment))
