"""Claude Code and Codex: the card, the instructions, the playbooks, the inbox and the MCP server."""

import os
import shlex
from typing import Any

import tomlkit

from kb.config import Config, user_settings
from kb.data_folder import inbox_dir
from kb.errors import KbError
from kb.extras import require
from kb.places import path_key, real_folder
from kb.setup import jobs, toml_edit
from kb.setup.blocks import with_block
from kb.setup.json_edit import Settings, edit_json, put_value, value_at
from kb.setup.plan import Plan, read_bytes
from kb.setup.playbooks import plan_playbooks

_CODEX_INSTRUCTION_BYTES = 32 * 1024
_CODEX_ROOTS = ("sandbox_workspace_write", "writable_roots")
_CLAUDE_ROOTS = "sandbox.filesystem.allowWrite"

_INSTRUCTIONS = """\
## The wiki at {root}

{card}

- Before you search files or ask about a project, tool, person or past decision, look it up: \
`{kb} WORDS`, then `{kb} get NAME`. Cite the page.
- When you learn something that will still matter next week, queue it: \
`{kb} note NAME "the fact" --source "where it is from"`. The owner reviews notes.
- If `kb` is not on PATH, it is `{launcher}`.
"""


def plan_claude(plan: Plan, config: Config, mcp: bool) -> None:
    custom = os.environ.get("CLAUDE_CONFIG_DIR")
    folder = _absolute(custom or "~/.claude")
    card = "Its card, which lists the active projects and pinned pages, is added when a session starts."
    _plan_instructions(plan, f"{folder}/CLAUDE.md", config.root, None if plan.remove else card)
    grant = _Grant(plan, folder, config)
    details: list[str] = []

    def change(settings: Settings) -> None:
        details.extend(_set_card_hook(settings, config.root, plan.remove))
        roots = value_at(settings, _CLAUDE_ROOTS, list)
        dropped, added = grant.changes(roots)
        put_value(settings, _CLAUDE_ROOTS, [root for root in roots if root not in dropped] + added)
        details.extend(f"{'+' if path in added else '-'} {_CLAUDE_ROOTS}: {path}" for path in dropped + added)

    plan.edit(f"{folder}/settings.json", lambda text: edit_json(text, change), details)
    state_file = f"{folder}/.claude.json" if custom else _absolute("~/.claude.json")
    may_have_server = plan.remove and b'"--wiki"' in (read_bytes(state_file) or b"")
    if may_have_server or (mcp and not plan.remove):
        _plan_claude_server(plan, state_file, config.root)
    plan_playbooks(plan, f"{folder}/skills", wanted=grant.any_wiki_left)


def plan_codex(plan: Plan, config: Config, mcp: bool) -> None:
    folder = _absolute(os.environ.get("CODEX_HOME") or "~/.codex")
    card = "At the start of a session, run `{kb} card`: it lists the active projects and pinned pages."
    files = [f"{folder}/AGENTS.override.md", f"{folder}/AGENTS.md"]
    in_use = files[0] if (read_bytes(files[0]) or b"").strip() else files[1]  # Codex reads only one
    for file in files:
        _plan_instructions(plan, file, config.root, card if file == in_use and not plan.remove else None)
    if not plan.remove and len(read_bytes(in_use) or b"") > _CODEX_INSTRUCTION_BYTES - 1024:
        plan.notes.append(f"Codex reads 32 KiB of instructions. Move kb's block to the top of {in_use}.")
    grant = _Grant(plan, folder, config)

    def change(document: Any) -> None:
        settings, (sandbox, roots) = document.unwrap(), _CODEX_ROOTS
        servers = value_at(settings, "mcp_servers", dict)
        dropped, added = grant.changes(value_at(settings, f"{sandbox}.{roots}", list))
        for path in added:
            toml_edit.put(toml_edit.put(document, sandbox, {}), roots, []).insert(0, path)
        for path in dropped:
            document[sandbox][roots].remove(path)
            toml_edit.drop_if_spent(document[sandbox], roots)
            toml_edit.drop_if_spent(document, sandbox)
        name, server = _server(plan, servers, config.root) if mcp or plan.remove else ("", None)
        if server:
            table = toml_edit.put(document.setdefault("mcp_servers", tomlkit.table(True)), name, {})
            table.update({key: value for key, value in server.items() if table.get(key) != value})
        elif name in servers:
            toml_edit.drop(document["mcp_servers"], name)

    plan.edit(f"{folder}/config.toml", lambda text: toml_edit.edit_toml(text, change))
    plan_playbooks(plan, f"{folder}/skills", wanted=grant.any_wiki_left)


class _Grant:
    """The sandbox's write access to one wiki's inbox. Only an entry that kb added is ever taken out."""

    def __init__(self, plan: Plan, folder: str, config: Config) -> None:
        self._root = config.root
        self._wikis: dict[str, str | None] = plan.receipt["agents"].setdefault(folder, {})
        self._earlier = self._wikis.pop(config.root, None)
        self._inbox = None if plan.remove else jobs.require_printable(inbox_dir(config))
        self.any_wiki_left = bool(self._inbox or self._wikis)
        if self._inbox:
            plan.make_folder(self._inbox)  # a sandbox can only open up a folder that exists
        if not self.any_wiki_left:
            del plan.receipt["agents"][folder]

    def changes(self, listed: list[Any]) -> tuple[list[str], list[str]]:
        """The entries to take out of the sandbox's list, and to add."""
        in_use = [self._inbox, *self._wikis.values()]  # worktrees share an inbox
        dropped = [path for path in listed if path == self._earlier and path not in in_use]
        added = [self._inbox] if self._inbox and self._inbox not in listed else []
        if self._inbox:
            is_ours = added or self._inbox in (self._earlier, *self._wikis.values())
            self._wikis[self._root] = self._inbox if is_ours else None
        return dropped, added


def _absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))


def _plan_instructions(plan: Plan, file: str, root: str, card: str | None) -> None:
    """Without a sentence on the card, the block is taken out."""
    body = None
    if card:
        default = user_settings()["default_wiki"]
        is_default = default and real_folder(default) == root
        kb = "kb" if is_default else shlex.join(["kb", "--wiki", root])
        launcher = shlex.join(jobs.launcher())
        body = _INSTRUCTIONS.format(root=f"`{root}`", card=card.format(kb=kb), kb=kb, launcher=launcher)
    plan.edit(file, lambda text: with_block(text, path_key(root), body, "<!-- {} -->"))


def _set_card_hook(settings: Settings, root: str, remove: bool) -> list[str]:
    """A hook, not an imported file: the card is then current, with or without a scheduler."""
    variables = [f"{name}={shlex.quote(value)}" for name, value in jobs.folder_variables().items()]
    command = " ".join([*variables, shlex.join(jobs.command(root, ["card"]))])
    signature = " " + shlex.join(jobs.command(root, ["card"])[1:])
    groups, details, found = [], [], False
    for group in value_at(settings, "hooks.SessionStart", list):
        hooks = group.get("hooks") if isinstance(group, dict) else None
        for hook in list(hooks) if isinstance(hooks, list) else ():
            if hooks and isinstance(hook, dict) and signature in (old := str(hook.get("command"))):
                found = True
                new = command + old.rpartition(signature)[2]  # options that the user added, such as --public
                if remove:
                    hooks.remove(hook)
                    group = group if hooks else None
                    details.append(f"- hooks.SessionStart: {old}")
                elif new != old:
                    hook["command"] = new
                    details.append(f"+ hooks.SessionStart: {new}")
        groups += [group] if group is not None else []
    if not (found or remove):
        groups.append(
            {"matcher": "startup|clear|compact", "hooks": [{"type": "command", "command": command}]}
        )
        details.append(f"+ hooks.SessionStart: {command}")
    put_value(settings, "hooks.SessionStart", groups)
    return details


def _plan_claude_server(plan: Plan, file: str, root: str) -> None:
    details: list[str] = []

    def change(settings: Settings) -> None:
        servers = value_at(settings, "mcpServers", dict)
        name, server = _server(plan, servers, root)
        if server:
            servers[name] = {"type": "stdio", **server}
            details.append(f"+ mcpServers.{name}: {shlex.join([server['command'], *server['args']])}")
        else:
            servers.pop(name, None)
            details.append(f"- mcpServers.{name}")
        put_value(settings, "mcpServers", servers)

    plan.edit(file, lambda text: edit_json(text, change), details)


def _server(plan: Plan, servers: Settings, root: str) -> tuple[str, Settings | None]:
    """This wiki's MCP server and its name, which is `kb` unless another has that. Added options stay."""
    program, *arguments = jobs.command(root, ["mcp"])
    name, old = f"kb-{path_key(root)}" if "kb" in servers else "kb", {}
    for known, server in servers.items():
        given = server.get("args") if isinstance(server, dict) else None
        if isinstance(given, list) and given[: len(arguments)] == arguments:
            name, old = known, server
    if plan.remove:
        return name, None
    try:
        require("mcp")
    except KbError as error:
        plan.notes.append(f"The server cannot start yet: {error}")
    variables = {**value_at(old, "env", dict), **jobs.folder_variables()}
    return name, {**old, "command": program, "args": old.get("args", arguments), "env": variables}
