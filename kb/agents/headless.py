"""How each agent is started with nobody watching, and with no more access than a run needs."""

import os
from dataclasses import dataclass

from kb.base.quick_json import to_json

PROMPT = "{prompt}"  # as an argument. Without one, the prompt goes to stdin
# What edits among these is refused by kb itself, in a run that may only queue notes.
_COMMANDS = (
    "search get context list sql log note card stale status lint inbox harvest page raw record lease".split()
)


@dataclass(frozen=True)
class Access:
    writable: list[str]  # folders
    readable: list[str]


@dataclass(frozen=True)
class Start:
    command: list[str]
    variables: dict[str, str] | None = None
    files: dict[str, str] | None = None  # by their paths in its working folder
    has_events: bool = False  # it prints JSON events, since as text it would print nothing until its end


def start_claude(access: Access) -> Start:
    tools = ["Read", "Grep", "Glob", *(f"Bash(kb {name}{rest})" for name in _COMMANDS for rest in ("", " *"))]
    command = ["claude", "-p", "--permission-mode", "dontAsk", "--output-format", "stream-json", "--verbose"]
    command += ["--settings", to_json({"sandbox": {"filesystem": {"allowWrite": access.writable}}})]
    return Start([*command, "--allowedTools", *tools, "--disallowedTools", "Edit", "Write"], has_events=True)


def start_codex(access: Access) -> Start:
    command = ["codex", "exec", "--skip-git-repo-check", "--color", "never", "--sandbox", "workspace-write"]
    command += ["-c", "allow_login_shell=false"]  # which would reset PATH, and lose this kb
    return Start([*command, *(word for folder in access.writable for word in ("--add-dir", folder)), "-"])


def start_gemini(access: Access) -> Start:
    allowed = [f"--allowed-tools=run_shell_command(kb {name})" for name in _COMMANDS]
    folders = [f"--include-directories={folder}" for folder in access.readable if "," not in folder]
    return Start(["gemini", "--skip-trust", *allowed, *folders])


def start_cursor(access: Access) -> Start:
    permissions = {"allow": ["Shell(kb)", "Read(**)"], "deny": ["Write(**)"]}
    command = ["cursor-agent", "--print", "--trust", "--output-format", "stream-json", PROMPT]
    return Start(command, files={".cursor/cli.json": to_json({"permissions": permissions})}, has_events=True)


def start_opencode(access: Access) -> Start:
    """The last rule that matches decides."""
    commands = {"*": "deny", **{f"kb {name}*": "allow" for name in _COMMANDS}}
    folders = {os.path.join(folder, "*"): "allow" for folder in access.readable}
    permission = {"edit": "deny", "bash": commands, "external_directory": {"*": "deny", **folders}}
    return Start(["opencode", "run"], {"OPENCODE_PERMISSION": to_json(permission)})
