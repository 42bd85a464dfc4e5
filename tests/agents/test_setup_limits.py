"""What set-up has limited stays so, whatever the agent types and however often set-up runs."""

import json
import re
import shlex
import tomllib

import pytest

from kb import KbError, Wiki
from kb.agents.harnesses import AGENTS
from kb.base.places import MARKS
from kb.setup import init_wiki, set_up

from support import commit_all, dotfiles, git, kb, kb_json, run_hook, watching, write_files

STEPS = "".join(f"{n}. Feed it its leaf number {n}, and wait until it has eaten.\n" for n in range(1, 200))
PAGES = {
    "kb.toml": 'name = "zoo"\n[routes.open]\nallow = ["open"]\n',
    "open/zorbulator.md": f"---\ncard: true\n---\n> Sorts the quokka's mail.\n\n## Feeding\n\n{STEPS}",
    "open/deep/leaf.md": "A leaf.\n",
    "h r's/pay.md": "---\nprivate: true\ncard: true\n---\n> The quokka earns 90k.\n",
}
LIMITS = [{"deny": "h r's"}, {"allow": "open"}, {"public": True}, {"route": "open"}]
READS = ["quokka", "search quokka --allow .", "get pay", "context quokka", "card", "list --fields summary"]
READS += ["search quokka --all-wikis", "sql 'select summary from pages'"]


@pytest.fixture(autouse=True)
def wiki(tmp_path, monkeypatch):
    monkeypatch.setenv("KB_USAGE", "off")
    root = write_files(tmp_path / "outer/zoo", PAGES)
    init_wiki(root, git=False)
    return root


def variables_of(agent, home):
    """Those that its commands get: from its settings where it has such, else its own."""
    if agent == "claude":
        return json.loads((home / ".claude/settings.json").read_text())["env"]
    if agent == "codex":
        return tomllib.loads((home / ".codex/config.toml").read_text())["shell_environment_policy"]["set"]
    return {MARKS[agent]: "1"}


@pytest.fixture
def typed(home, monkeypatch):
    def run(agent, line, code=0, cwd=None, **more):
        with monkeypatch.context() as patch:
            for name, value in (variables_of(agent, home) | more).items():
                patch.setenv(name, str(value))
            done = kb(*shlex.split(line), code=code, cwd=cwd)
        return done.stdout + done.stderr

    return run


@pytest.mark.parametrize(("agent", "limit"), [*zip(AGENTS, [*LIMITS, LIMITS[0]], strict=True)])
def test_plain_commands_are_limited_in_that_agent_only(home, typed, agent, limit):
    before = dotfiles(home)
    set_up(agent, mcp=True, apply=True, **limit)
    for line in READS:
        assert "90k" in kb(*shlex.split(line)).stdout
        assert "90k" not in typed(agent, line, code=int(line == "get pay"))
    assert "zorbulator" in typed(agent, "quokka")
    assert set_up(agent).steps == [] and Wiki().doctor("setup").ok
    set_up(agent, apply=True, remove=True)
    assert {file: data for file, data in dotfiles(home).items() if file.name != ".holder"} == before


@pytest.mark.parametrize("limit", LIMITS)
def test_limits_hold_by_every_way_to_the_pages(tmp_path, wiki, typed, limit):
    commit_all(wiki.parent)
    git(wiki.parent, "worktree", "add", "-q", str(tmp_path / "tree"))
    set_up("claude", apply=True, **limit)
    init_wiki(write_files(tmp_path / "other", {"a.md": "Another quokka.\n"}), make_default=False)
    assert "Another" in typed("claude", "quokka --wiki @other")
    assert "90k" not in typed("claude", "quokka --wiki @other --also @zoo")
    assert "zorbulator" in typed("claude", "quokka", cwd=tmp_path / "tree/zoo")
    for top in (wiki.parent, tmp_path / "tree"):
        for folder in (top, top / "zoo", top / "zoo/h r's"):
            assert "90k" in kb("quokka", "--wiki", folder).stdout
            said = typed("claude", "quokka", KB_WIKI=folder)
            assert "90k" not in said and ("zorbulator" in said) == (folder.name != "h r's")


def test_the_watcher_answers_each_caller_within_its_own_limits(home, wiki):
    set_up("claude", deny="h r's", apply=True)
    agent = variables_of("claude", home)
    with watching():
        for variables in (agent, {}, agent):
            assert ("90k" in kb("quokka", env=variables, process=True).stdout) == (not variables)


def test_every_suggested_command_spells_out_the_limits(home):
    set_up("claude", deny="h r's", public=True, apply=True)
    hooks = json.loads((home / ".claude/settings.json").read_text())["hooks"]
    card, prompt = (entries[0]["hooks"][0]["command"] for entries in hooks.values())
    limits = ["--public", "--deny", "h r's"]
    texts = [
        run_hook(card),
        run_hook(prompt, prompt="what is Zorbulator"),
        (home / ".claude/CLAUDE.md").read_text(),
    ]
    texts += [kb(*line, *limits).stdout for line in (["get", "zorbulator"], ["zorbulator feeding leaf"])]
    for text in texts:
        commands = re.findall(r"kb (?:--wiki \S+ )?(?:search|get|note|card)[^`,\n]*", text)
        assert commands and all(set(limits) <= set(shlex.split(command)) for command in commands), text


def test_claude_reads_only_registered_wikis_without_leave(home, tmp_path, wiki, typed):
    set_up("claude", apply=True)
    plain = write_files(home / "Documents", {"tax.md": "wombat tax\n"})
    cloned = write_files(tmp_path / "cloned", {"kb.toml": "", "tax.md": "wombat tax\n"})
    lines = [f"search wombat --wiki {plain}", f"get tax --wiki={plain}", f"context wombat --also {plain}"]
    lines += [f"--wiki @zoo list --wiki {plain}", f"search wombat --wiki {wiki}/open"]
    for line, cwd in [*((line, None) for line in lines), ("search wombat", cloned), ("card", cloned)]:
        assert "not a registered wiki" in typed("claude", line, code=2, cwd=cwd)
        kb(*shlex.split(line), cwd=cwd)
    assert "wombat tax" in typed("claude", "wombat", KB_WIKI=plain)
    init_wiki(cloned, make_default=False)
    assert "wombat tax" in typed("claude", "wombat", cwd=cloned)


@pytest.mark.parametrize("record", [None, "{half", "[]"])
def test_an_agent_whose_limits_are_unknown_sees_nothing(home, typed, record):
    set_up("claude", public=True, apply=True)
    file = home / ".local/share/kb/setup.json"
    file.write_text(record) if record else file.unlink()
    assert "limits are unknown" in typed("claude", "quokka", code=2)


def test_only_a_reset_widens(home, typed):
    set_up("claude", allow="open/deep", mcp=True, apply=True)
    before = dotfiles(home)
    for agent, folder in (("claude", "open"), ("claude", "h r's"), ("gemini", ".")):
        with pytest.raises(KbError, match=r"would widen.*--reset-limits"):
            set_up(agent, allow=folder, apply=True)
    assert dotfiles(home) == before
    kb("setup", "gemini", "--reset-limits", "--apply")
    assert "90k" in typed("gemini", "quokka") and "90k" not in typed("claude", "quokka")
    kb("setup", "claude", "--reset-limits", "--allow", "h r's", "--apply")
    assert "90k" in typed("claude", "quokka") and "open/deep" not in str(dotfiles(home))
    set_up("gemini", allow="open", apply=True)
    with pytest.raises(KbError, match="leave no page"):
        set_up("cursor")


def test_limits_outlast_a_hook_that_lost_them_and_a_move(home, tmp_path, wiki, typed):
    set_up("claude", public=True, apply=True)
    file = home / ".claude/settings.json"
    text = file.read_text()
    file.write_text(text.replace("--watch --public", "--watch"))
    set_up("claude", apply=True)
    assert file.read_text() == text
    init_wiki(moved := wiki.rename(tmp_path / "moved"))
    assert "90k" not in typed("claude", "quokka")
    assert "Claude Code is limited by --public." in set_up("claude", moved).notes


def test_leave_for_a_symlink_is_given_and_taken_back(home, wiki):
    target = write_files(home / "my docs", {"far.md": "A far wombat.\n"})
    (wiki / "docs").symlink_to(target)
    commit_all(wiki)
    before = dotfiles(home)
    advice = re.search(r"kb (setup symlink .* --apply)", kb("doctor", "--only", "pages", code=1).stdout)[1]
    assert "follow_symlinks" in kb("setup", "symlink", target).stdout and dotfiles(home) == before
    kb(*shlex.split(advice))
    assert "far wombat" in kb("wombat").stdout
    assert kb_json("setup", "symlink", "~/my docs/", "--apply")["steps"] == []
    kb("setup", "symlink", target, "--remove")
    assert "far wombat" not in kb("wombat").stdout and dotfiles(home) == before
    assert "does not exist" in kb("setup", "symlink", "./gone", "--apply", code=2).stderr
    assert "TARGET" in kb("setup", "symlink", "--apply", code=2).stderr


@pytest.mark.parametrize("limit", [{"deny": "hr"}, {"allow": "open"}])
@pytest.mark.parametrize("line", [["mv", "rota", "open/"], ["merge", "rota", "leaf"]])
def test_no_move_brings_a_page_into_an_agents_view(wiki, typed, limit, line):
    write_files(wiki, {"kb.toml": 'name = "zoo"', "hr/rota.md": "The wombat is off.", "hr/other.md": ""})
    set_up("claude", apply=True, **limit)
    refusal = kb("page", *line, "--apply", code=2).stderr
    assert "show hr/rota.md to the agent claude" in refusal and "--publish" in refusal
    kb("page", "mv", "other", "renamed", "--apply")
    assert "is off" not in typed("claude", "wombat")
    kb("page", *line, "--apply", "--publish")
    assert "is off" in typed("claude", "wombat")


def test_doctor_tells_of_a_limit_whose_folder_has_gone(wiki, typed):
    set_up("claude", apply=True, deny="h r's")
    (wiki / "h r's").rename(wiki / "staff")
    assert "90k" not in typed("claude", "quokka", code=2)
    assert "claude --reset-limits --apply" in kb("doctor", "--only", "setup", code=1).stdout
    kb("setup", "claude", "--reset-limits", "--apply", "--deny", "staff")
    assert Wiki().doctor("setup").ok and "90k" not in typed("claude", "quokka")


def test_a_worktree_may_lack_a_denied_folder_only_if_git_ignores_it(tmp_path, wiki, typed):
    commit_all(write_files(wiki, {".gitignore": "own/", "own/diary.md": "A quokka."}))
    git(wiki, "worktree", "add", "-q", str(tree := tmp_path / "tree"))
    set_up("claude", apply=True, deny=["own", "h r's"])
    assert "zorbulator" in typed("claude", "quokka", cwd=tree)
    (tree / "h r's").rename(tree / "staff")
    assert "no such folder" in typed("claude", "quokka", code=2, cwd=tree)
