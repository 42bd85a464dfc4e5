"""How each agent is started with nobody watching, and with no more access than a run needs."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from glob import glob

import tomlkit

from kb.agents import transcript
from kb.base.escape import escape_at_signs
from kb.base.programs import run_program
from kb.base.quick_json import to_json
from kb.base.wiki_names import spelled_out
from kb.errors import KbError

PROMPT = "{prompt}"  # as an argument. Without one, the prompt goes to stdin
OWN_KB = "./bin/kb"  # in the run's folder
# What writes among these is refused by kb itself, in a run that may only queue notes.
VERBS = (
    "search get context list sql log note card stale status lint inbox harvest page raw record lease".split()
)
_GEMINI_ACTS = ["run_shell_command", "write_file", "replace", "web_fetch", "mcp_*"]
_GEMINI_ADMIN_FOLDERS = ("/etc/gemini-cli", "/Library/Application Support/GeminiCli")


@dataclass(frozen=True)
class Access:
    root: str
    writable: list[str]  # folders
    readable: list[str]

    @property
    def programs(self) -> list[str]:
        """Each way to start kb that the prompt, card, hints or instructions may show."""
        return ["kb", OWN_KB, *(kb for kb in [spelled_out(self.root)] if "*" not in kb)]

    @property
    def commands(self) -> list[str]:
        return [f"{kb} {verb}" for kb in self.programs for verb in VERBS]


@dataclass(frozen=True)
class Start:
    command: list[str]
    variables: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)  # by their paths in its working folder
    reader: transcript.EventReader | None = None  # None if it prints plain text
    escape: Callable[[str], str] = str  # so that the prompt stays text


def start_claude(access: Access) -> Start:
    tools = [
        "Read",
        "Grep",
        "Glob",
        *(f"Bash({each}{rest})" for each in access.commands for rest in ("", " *")),
    ]
    command = ["claude", "-p", "--permission-mode", "dontAsk", "--output-format", "stream-json", "--verbose"]
    command += ["--settings", to_json({"sandbox": {"filesystem": {"allowWrite": access.writable}}})]
    command += ["--allowedTools", *tools, "--disallowedTools", "Edit", "Write"]
    return Start(command, reader=transcript.read_claude)


def start_codex(access: Access) -> Start:
    command = ["codex", "exec", "--skip-git-repo-check", "--json", "--sandbox", "workspace-write"]
    command += ["-c", "allow_login_shell=false"]  # which would reset PATH, and lose this kb
    command += [word for folder in access.writable for word in ("--add-dir", folder)]
    return Start([*command, "-"], reader=transcript.read_codex)


def start_gemini(access: Access) -> Start:
    """A policy of this rank beats whatever the user's settings allow, and leaves their denials of reading."""
    if policies := [file for folder in _GEMINI_ADMIN_FOLDERS for file in glob(f"{folder}/policies/*.toml")]:
        raise KbError(f"kb cannot limit Gemini CLI, since {policies[0]} voids its policy. Use another agent")
    commands = list(dict.fromkeys([*access.commands, *map(escape_at_signs, access.commands)]))
    rules = [
        {"toolName": "run_shell_command", "commandPrefix": commands, "decision": "allow", "priority": 999},
        {"toolName": _GEMINI_ACTS, "decision": "deny", "priority": 998},
    ]
    command = ["gemini", "--skip-trust", "--output-format", "stream-json", "--admin-policy", "policy.toml"]
    folders = [folder for folder in access.writable + access.readable if "," not in folder]
    return Start(
        [*command, *(f"--include-directories={folder}" for folder in folders)],
        files={"policy.toml": tomlkit.dumps({"rule": rules})},
        reader=transcript.read_gemini,
        escape=escape_at_signs,
    )


def start_cursor(access: Access) -> Start:
    """Its rules name only a command's first word."""
    programs = dict.fromkeys(f"Shell({kb.split()[0]})" for kb in access.programs)
    files = {
        ".cursor/cli.json": to_json(
            {"permissions": {"allow": [*programs, "Read(**)"], "deny": ["Write(**)"]}}
        ),
        ".cursor/sandbox.json": to_json({"additionalReadwritePaths": access.writable}),
    }
    command = ["cursor-agent", "--print", "--trust", "--output-format", "stream-json", PROMPT]
    return Start(command, files=files, reader=transcript.read_cursor)


def start_opencode(access: Access) -> Start:
    """The last rule that matches decides, and an agent's rules come last. Version 2 reads this form too."""
    permission = {
        "*": "deny",
        **dict.fromkeys(("read", "glob", "grep", "list"), "allow"),
        "edit": "deny",
        "bash": {"*": "deny", **{f"{each} *": "allow" for each in access.commands}, "*>*": "deny"},
        "external_directory": {"*": "deny", **{os.path.join(f, "*"): "allow" for f in access.readable}},
    }
    settings = {"permission": permission, "agent": {"kb-run": {"mode": "primary", "permission": permission}}}
    return Start(
        ["opencode", "run", "--agent", "kb-run", "--format", "json", *_private_server()],
        variables={"OPENCODE_DISABLE_PROJECT_CONFIG": "false"},
        files={"opencode.json": to_json(settings)},
        reader=transcript.read_opencode,
    )


def _private_server() -> list[str]:
    """Version 2 runs tools in a shared server, which would outlive the run and may lack its variables."""
    version = re.search(rb"(\d+)\.\d+\.\d+", run_program(["opencode", "--version"]).stdout)
    if version and version[1] not in (b"1", b"2"):
        raise KbError(
            f"kb cannot limit OpenCode {version[0].decode()}, so it does not run it. "
            "Use version 1 or 2, or another agent"
        )
    return ["--standalone"] if version and version[1] == b"2" else []
