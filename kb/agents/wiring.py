"""Wiring one wiki into one agent: instructions, hooks, the inbox, leave to run, playbooks and the server."""

import os
import shlex
from collections.abc import Callable
from copy import deepcopy
from functools import partial

from kb.agents import jobs
from kb.agents.blocks import with_block, without_blocks
from kb.agents.differences import differences
from kb.agents.grants import Claim, Grant, grant_in_list, rules_for
from kb.agents.harnesses import AGENTS
from kb.agents.hooks import WikiHooks, added_limits, limits_in, with_limits
from kb.agents.json_edit import Settings, edit_json, put_value, value_at
from kb.agents.plan import Plan
from kb.agents.playbooks import plan_playbooks
from kb.agents.receipt import Wiring
from kb.agents.toml_edit import edit_toml_values
from kb.base.config import Config
from kb.base.data_folder import inbox_dir
from kb.base.encoding import decode
from kb.base.escape import code_span
from kb.base.extras import require
from kb.base.places import path_key
from kb.base.wiki_names import command_for, spelled_out
from kb.errors import KbError
from kb.light_typing import T

Change = Callable[[Settings], None]
_INSTRUCTIONS = """\
## The wiki at {root}

Its card lists the active projects and pinned pages. If this session has not shown it, run {card}.

- Before you search files or ask about a project, tool, person or past decision, look it up: \
{search}, then {get}. Cite the page.
- When you learn something that will still matter next week, queue it: {note}. The owner reviews notes.
- If `kb` is not on PATH, it is {launcher}.
"""
_COMMANDS = {
    "card": "card",
    "search": "search WORDS",
    "get": "get NAME",
    "note": 'note NAME "the fact" --source "where it is from"',
}


class AgentPlan:
    """`limits` are options for the hooks and the server, quoted and each after a space."""

    def __init__(
        self, plan: Plan, config: Config, name: str, mcp: bool, limits: str = "", folder: str | None = None
    ) -> None:
        self._plan, self._config, self._root, self._name = plan, config, config.root, name
        self._agent = agent = AGENTS[name]
        self._folder = folder or agent.folder
        self._mcp, self._given = mcp, limits
        self._servers = (agent.is_moved(self._folder) and agent.moved_servers) or agent.servers
        self._hooks = agent.hooks and WikiHooks(agent.hooks, plan.runner, config.root)
        self._changes: dict[str, list[Change]] = {}
        self._claims: dict[str, Claim] = {}

    def make(self) -> None:
        plan, agent, skills = self._plan, self._agent, self._path(self._agent.skills)
        earlier = plan.record(self._root, self._folder, self._name, mcp=self._mcp, skills=skills, added={})
        limits = added_limits(self._limits_in_use() or earlier.get("limits", ""), self._given)
        self._instruct(limits)
        if agent.hooks and self._hooks:
            install = partial(self._hooks.install, limits=limits, is_given=bool(self._given))
            self._change(agent.hooks.file, self._hooks.remove if plan.remove else install)
        self._grant(earlier.get("added", {}))
        for file in self._server_files():
            self._change(file, partial(self._set_server, limits=limits))
        for file, changes in self._changes.items():
            if self._edit(file, changes) and agent.hooks and file == self._path(agent.hooks.file):
                plan.notes += [agent.after_hooks] if agent.after_hooks and not plan.remove else []
        if not plan.remove:
            added = {key: claim.added for key, claim in self._claims.items()}
            plan.receipt["wikis"][self._root][self._folder] |= {"added": added, "limits": limits}
        self._plan_skills(skills)

    def hook_commands(self) -> list[str]:
        hooks = self._agent.hooks
        return self._read(hooks.file, self._hooks.commands) if hooks and self._hooks else []

    def _path(self, file: str) -> str:
        return os.path.join(self._folder, os.path.expanduser(file))

    def _text(self, file: str) -> str:
        return decode(self._plan.read(self._path(file)) or b"")

    def _neighbours(self) -> list[Wiring]:
        """The other wikis in this agent."""
        wikis = self._plan.receipt["wikis"]
        return [
            own[self._folder] for root, own in wikis.items() if root != self._root and self._folder in own
        ]

    def _instruct(self, limits: str) -> None:
        plan, agent, files = self._plan, self._agent, self._agent.instructions
        in_use = next((file for file in files if self._text(file).strip()), "".join(files[-1:]))
        for file in files:
            body = self._instructions(file, limits) if file == in_use and not plan.remove else None
            block = partial(with_block, label=path_key(self._root), body=body, comment="<!-- {} -->")
            plan.edit(self._path(file), block)
        if not plan.remove and (most := agent.instruction_bytes):
            start = self._text(in_use).encode("utf-8", "replace")[:most]
            if f"end {path_key(self._root)}".encode() not in start:
                advice = f"Move kb's block to the top of {self._path(in_use)}."
                plan.notes.append(f"{agent.title} reads {most // 1024} KiB of instructions. {advice}")

    def _instructions(self, file: str, limits: str) -> str:
        kb, hidden = command_for(self._root, "/"), self._agent.instructions_else
        words = {key: f"{kb} {words}{limits}" for key, words in _COMMANDS.items()}
        words |= {"root": self._root, "launcher": shlex.join(self._plan.runner.launcher)}
        text = _INSTRUCTIONS.format(**{key: code_span(value) for key, value in words.items()})
        if (
            hidden
            and without_blocks(self._text(hidden)).strip()
            and not without_blocks(self._text(file)).strip()
        ):
            text += f"\nRead `{hidden}` too, and follow it: it has the user's own instructions.\n"
        return text

    def _grant(self, earlier: dict[str, list[str]]) -> None:
        plan, agent = self._plan, self._agent

        def claim(file: str, key: str, wanted: list[str], grant: Grant) -> None:
            of_others = [entry for other in self._neighbours() for entry in other["added"].get(key, [])]
            made = self._claims[key] = Claim([] if plan.remove else wanted, earlier.get(key, []), of_others)
            self._change(file, lambda settings: grant(settings, made))

        if agent.inbox:
            inbox = "" if plan.remove else jobs.require_printable(inbox_dir(self._config))
            if inbox:
                plan.make_folder(inbox)  # a sandbox can only open up a folder that exists
            claim(agent.inbox[0], "inbox", [inbox], agent.inbox[1])
        if agent.rules:
            for key, rules in rules_for(["kb", spelled_out(self._root)]).items():
                claim(agent.rules, key, rules, grant_in_list(key))

    def _plan_skills(self, skills: str) -> None:
        """An agent that finds a playbook in two folders may use neither."""
        plan, kept = self._plan, []
        if (own := self._path("skills")) != skills:  # where earlier releases put them
            for other in self._neighbours() if not plan.remove else ():
                other["skills"] = skills
            kept = plan_playbooks(plan, own)
        plan_playbooks(plan, skills, kept)

    def _server_files(self) -> list[str]:
        """Those that may have this wiki's server, or are to get it. Others are left unparsed."""
        files = self._servers.files
        having = [file for file in files if '"--wiki"' in self._text(file).replace("'", '"')]
        if self._plan.remove or not self._mcp:
            return having
        return having or [next((file for file in files if self._text(file)), files[-1])]

    def _own_server(self, settings: Settings) -> tuple[str, Settings, str] | None:
        """Its name, its settings, and the options that follow `mcp`."""
        words = self._plan.runner.command(self._root, ["mcp"])[1:]
        for name, server in value_at(settings, self._servers.key, dict).items():
            if (given := self._servers.command_of(server)[1:])[: len(words)] == words:
                return name, server, "".join(f" {shlex.quote(str(word))}" for word in given[len(words) :])
        return None

    def _limits_in_use(self) -> str:
        hooks = self._agent.hooks
        found = [self._read(hooks.file, self._hooks.limits)] if hooks and self._hooks else []
        servers = filter(None, (self._read(file, self._own_server) for file in self._server_files()))
        return next(filter(None, [*found, *(limits_in(options) for _, _, options in servers)]), "")

    def _set_server(self, settings: Settings, limits: str) -> None:
        """It is named `kb`, unless another is. Options that the user has added stay."""
        plan, shape = self._plan, self._servers
        servers, own = value_at(settings, shape.key, dict), self._own_server(settings)
        name, server, options = own or (f"kb-{path_key(self._root)}" if "kb" in servers else "kb", {}, limits)
        if plan.remove:
            servers.pop(name, None)
        elif own or self._mcp:
            options = with_limits(options, limits) if self._given else options
            server = shape.with_command(
                server, plan.runner.command(self._root, ["mcp", *shlex.split(options)])
            )
            variables = {**value_at(server, shape.variables, dict), **plan.runner.variables}
            servers[name] = {**server, shape.variables: variables}
            try:
                require("mcp")
            except KbError as error:
                plan.notes.append(f"The server cannot start yet: {error}")
        put_value(settings, shape.key, servers)

    def _change(self, file: str, change: Change) -> None:
        self._changes.setdefault(self._path(file), []).append(change)

    def _read(self, file: str, pick: Callable[[Settings], T]) -> T:
        """As an edit, so that an error names the file."""
        found: list[T] = []
        self._edit(self._path(file), [lambda settings: found.append(pick(settings))])
        return found[0]

    def _edit(self, file: str, changes: list[Change]) -> bool:
        details: list[str] = []

        def change(settings: Settings) -> None:
            before = deepcopy(settings)
            for each in changes:
                each(settings)
            details.extend(differences(before, settings))

        edit = partial(edit_json, has_comments=self._agent.has_comments)
        editor = edit_toml_values if file.endswith(".toml") else edit
        return self._plan.edit(file, lambda text: editor(text, change), details)
