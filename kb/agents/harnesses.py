"""The agents that kb can be wired into. All that differs between them is in this table."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from kb.agents import headless
from kb.agents.grants import Grant, grant_for_codex, grant_in_list
from kb.agents.settings_file import Settings
from kb.base.config import user_settings
from kb.base.places import user_settings_file
from kb.errors import KbError

_SHARED_SKILLS = "~/.agents/skills"


@dataclass(frozen=True)
class Hooks:
    file: str
    card: str  # the event at a session's start
    prompt: str | None = None  # the event at each prompt, where its output reaches the model
    reply: str | None = None  # the form that the output must have, if not plain text
    matcher: str | None = None  # of the starts that need a card
    is_grouped: bool = True  # an event lists groups of hooks, and not the hooks themselves
    timeout: int = 10  # of the prompt's hook, in the agent's own unit
    head: Settings = field(default_factory=dict)  # what the file must have besides
    advice: str | None = None  # what the user has to do before they run


@dataclass(frozen=True)
class Servers:
    files: tuple[str, ...]  # the first that exists, else the last
    key: str
    fixed: Settings = field(default_factory=dict)
    arguments: str | None = "args"  # None where they follow the program in `command`
    variables: str = "env"

    def command_of(self, server: Any) -> list[Any]:
        if not isinstance(server, dict):
            return []
        rest = server.get(self.arguments or "command")
        if not isinstance(rest, list):
            return []
        return [server.get("command"), *rest] if self.arguments else rest

    def with_command(self, server: Settings, command: list[str]) -> Settings:
        parts = (
            {"command": command[0], self.arguments: command[1:]} if self.arguments else {"command": command}
        )
        return {**self.fixed, **server, **parts}


@dataclass(frozen=True)
class Agent:
    """A file's path is from the agent's folder."""

    title: str
    programs: tuple[str, ...]
    home: tuple[str, str, str]  # the variable that moves its folder, that one's default, and the rest
    skills: str
    servers: Servers
    start: Callable[[headless.Access], headless.Start]  # for `kb run`
    hooks: Hooks | None = None
    instructions: tuple[str, ...] = ()  # it reads the first that has text, else the last
    instructions_else: str | None = None  # a file that it reads only while it has none of those
    instruction_bytes: int | None = None  # that it reads at most
    inbox: tuple[str, Grant] | None = None  # the file that opens its sandbox, and how
    rules: str | None = None  # the file that lists the commands that it may run
    variables: tuple[str, str] | None = None  # the file and key that have those of its commands
    allows_comments: bool = False  # in its JSON
    moved_servers: Servers | None = None  # where they are if its folder is moved

    @property
    def folder(self) -> str:
        variable, default, rest = self.home
        return os.path.abspath(os.path.join(os.path.expanduser(os.environ.get(variable) or default), rest))

    def is_moved(self, folder: str) -> bool:
        variable, default, rest = self.home
        return bool(os.environ.get(variable)) or folder != os.path.abspath(
            os.path.expanduser(f"{default}/{rest}")
        )

    def is_installed(self) -> bool:
        return os.path.isdir(self.folder) or any(map(shutil.which, self.programs))


_STARTS = "startup|clear|compact"
_TRUST = "Codex runs new hooks only once you trust them: start it, and review them with /hooks."
AGENTS = {
    "claude": Agent(
        "Claude Code",
        programs=("claude",),
        start=headless.start_claude,
        home=("CLAUDE_CONFIG_DIR", "~/.claude", ""),
        instructions=("CLAUDE.md",),
        skills="skills",
        hooks=Hooks("settings.json", "SessionStart", "UserPromptSubmit", matcher=_STARTS),
        inbox=("settings.json", grant_in_list("sandbox.filesystem.allowWrite")),
        rules="settings.json",
        variables=("settings.json", "env"),
        servers=Servers(("~/.claude.json",), "mcpServers", {"type": "stdio"}),
        moved_servers=Servers((".claude.json",), "mcpServers", {"type": "stdio"}),
    ),
    "codex": Agent(
        "Codex",
        programs=("codex",),
        start=headless.start_codex,
        home=("CODEX_HOME", "~/.codex", ""),
        instructions=("AGENTS.override.md", "AGENTS.md"),
        instruction_bytes=32 * 1024,
        skills=_SHARED_SKILLS,
        hooks=Hooks("hooks.json", "SessionStart", "UserPromptSubmit", matcher=_STARTS, advice=_TRUST),
        inbox=("config.toml", grant_for_codex),
        variables=("config.toml", "shell_environment_policy.set"),
        servers=Servers(("config.toml",), "mcp_servers"),
    ),
    "gemini": Agent(
        "Gemini CLI",
        programs=("gemini",),
        start=headless.start_gemini,
        home=("GEMINI_CLI_HOME", "~", ".gemini"),
        instructions=("GEMINI.md",),
        skills=_SHARED_SKILLS,
        hooks=Hooks("settings.json", "SessionStart", "BeforeAgent", reply="gemini", timeout=10_000),
        inbox=("settings.json", grant_in_list("tools.sandboxAllowedPaths")),
        servers=Servers(("settings.json",), "mcpServers"),
        allows_comments=True,
    ),
    "cursor": Agent(
        "Cursor",
        programs=("cursor", "cursor-agent"),
        start=headless.start_cursor,
        home=("", "~/.cursor", ""),
        skills=_SHARED_SKILLS,
        hooks=Hooks("hooks.json", "sessionStart", reply="cursor", is_grouped=False, head={"version": 1}),
        inbox=("sandbox.json", grant_in_list("additionalReadwritePaths")),
        servers=Servers(("mcp.json",), "mcpServers"),
        allows_comments=True,
    ),
    "opencode": Agent(
        "OpenCode",
        programs=("opencode",),
        start=headless.start_opencode,
        home=("XDG_CONFIG_HOME", "~/.config", "opencode"),
        instructions=("AGENTS.md",),
        instructions_else="~/.claude/CLAUDE.md",
        skills=_SHARED_SKILLS,
        servers=Servers(("opencode.jsonc", "opencode.json"), "mcp", {"type": "local"}, None, "environment"),
        allows_comments=True,
    ),
}


def chosen_start(name: str | None, access: headless.Access) -> headless.Start:
    if agent := chosen_agent(name):
        return AGENTS[agent].start(access)
    return headless.Start([os.path.expanduser(word) for word in user_settings()["run.command"]])


def chosen_agent(name: str | None) -> str | None:
    """The one that the user has named, now or in config.toml, and never a wiki. None for `run.command`."""
    settings = user_settings()
    if settings["run.command"] and not name:
        return None
    if (name := name or settings["run.agent"]) not in AGENTS:
        cause = f"kb has no preset for the agent {name!r}" if name else "no agent is named for runs"
        raise KbError(
            f"{cause}. Under [run] in {user_settings_file()}, set `agent` to one of {', '.join(AGENTS)}, "
            "or `command` to your own, as a list of words"
        )
    return str(name)
