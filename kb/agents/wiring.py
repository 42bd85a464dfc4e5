"""Wiring one wiki into one agent: instructions, hooks, the inbox, allow rules, playbooks and the server."""

import os
import shlex
from collections.abc import Callable
from copy import deepcopy
from functools import partial, reduce

from kb.agents import jobs
from kb.agents.blocks import with_block, without_blocks
from kb.agents.differences import differences, split_additions
from kb.agents.grants import Claim, Grant, grant_in_list, grant_variable, rules_for
from kb.agents.harnesses import AGENTS
from kb.agents.hooks import WikiHooks, added_limits, limits_in, with_limits
from kb.agents.plan import Plan, Step, naming_faults_of
from kb.agents.playbooks import plan_playbooks
from kb.agents.receipt import Wiring
from kb.agents.settings_file import JsonFile, Settings, TomlFile, drop_empty_parts, part_at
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
    """Limits are options, quoted and each after a space."""

    def __init__(self, plan: Plan, config: Config, name: str, mcp: bool, folder: str | None = None) -> None:
        self._plan, self._config, self._root, self._name = plan, config, config.root, name
        self._agent = agent = AGENTS[name]
        self._folder = folder or agent.folder
        self._earlier = earlier = plan.wirings(config.root).get(self._folder, {})
        self._mcp = mcp or ("manual" in earlier and earlier["mcp"])
        self._servers = (agent.is_moved(self._folder) and agent.moved_servers) or agent.servers
        self._hooks = agent.hooks and WikiHooks(agent.hooks, plan.runner, config.root)
        self._changes: dict[str, list[Change]] = {}

    def limits(self) -> str | None:
        """All that it has, in the record, on a hook or on the server. None if the wiki is not wired in."""
        hooks = self._agent.hooks
        found = self._read(hooks.file, self._hooks.limits) if hooks and self._hooks else []
        servers = filter(None, (self._read(file, self._own_server) for file in self._server_files()))
        found += [limits_in(options) for _, _, options in servers]
        if not found and (not self._earlier or "removed" in self._earlier):
            return None
        return reduce(added_limits, found, str(self._earlier.get("limits", "")))

    def make(self, limits: str = "") -> None:
        plan, agent, skills = self._plan, self._agent, self._path(self._agent.skills)
        self._instruct(limits)
        if agent.hooks and self._hooks:
            install = partial(self._hooks.install, limits=limits)
            self._change(agent.hooks.file, self._hooks.remove if plan.remove else install)
        claims = self._grant(limits)
        for file in self._server_files():
            self._change(file, partial(self._set_server, limits=limits))
        for file, changes in self._changes.items():
            self._edit(file, changes)
        added = {key: claim.added for key, claim in claims.items()}
        bounds = {"limits": limits, "registered_only": bool(agent.rules)}
        self._record(
            mcp=self._mcp, skills=skills, added=added, name=self._config.settings.get("name"), **bounds
        )
        if limits:
            plan.notes.append(f"{agent.title} is limited by{limits}.")
        self._plan_skills(skills)

    def _record(self, **facts: object) -> None:
        """Where an edit is left to the user, the next run and doctor must still know what it is."""
        plan, wirings = self._plan, self._plan.wirings(self._root)
        plan.record(self._root, self._folder, self._name, **facts)
        if not any(step.action == "manual" and step.target in self._changes for step in plan.steps):
            return
        if plan.remove:
            added = self._earlier.get("added", {})
            wirings[self._folder] = {"target": self._name, "added": added, "removed": True}
        else:
            wirings[self._folder]["manual"] = True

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

    def _grant(self, limits: str) -> dict[str, Claim]:
        plan, agent, claims = self._plan, self._agent, {}

        def claim(file: str, key: str, wanted: list[str], grant: Grant) -> None:
            earlier = self._earlier.get("added", {}).get(key, [])
            of_others = [entry for other in self._neighbours() for entry in other["added"].get(key, [])]
            made = claims[key] = Claim([] if plan.remove else wanted, earlier, of_others)
            self._change(file, lambda settings: grant(settings, made))

        if agent.inbox:
            inbox = "" if plan.remove else jobs.require_printable(inbox_dir(self._config))
            if inbox:
                plan.make_folder(inbox)  # a sandbox can only open up a folder that exists
            claim(agent.inbox[0], "inbox", [inbox], agent.inbox[1])
        if agent.rules:
            for key, rules in rules_for(["kb", spelled_out(self._root)], limits).items():
                claim(agent.rules, key, rules, grant_in_list(key))
        if agent.variables:
            wanted = [jobs.require_printable(self._folder)] if limits or agent.rules else []
            claim(agent.variables[0], "variables", wanted, grant_variable(agent.variables[1]))
        return claims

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
        for name, server in part_at(settings, self._servers.key, dict).items():
            if (given := self._servers.command_of(server)[1:])[: len(words)] == words:
                return name, server, "".join(f" {shlex.quote(str(word))}" for word in given[len(words) :])
        return None

    def _set_server(self, settings: Settings, limits: str) -> None:
        """It is named `kb`, unless another is. Options that the user has added stay."""
        plan, shape = self._plan, self._servers
        servers, own = part_at(settings, shape.key, dict), self._own_server(settings)
        name, server, options = own or (f"kb-{path_key(self._root)}" if "kb" in servers else "kb", {}, limits)
        if plan.remove:
            servers.pop(name, None)
        elif own or self._mcp:
            options = with_limits(options, limits)
            server = shape.with_command(
                server, plan.runner.command(self._root, ["mcp", *shlex.split(options)])
            )
            variables = {**part_at(server, shape.variables, dict), **plan.runner.variables}
            servers[name] = {**server, shape.variables: variables}
            try:
                require("mcp")
            except KbError as error:
                plan.notes.append(f"The server cannot start yet: {error}")

    def _change(self, file: str, change: Change) -> None:
        self._changes.setdefault(self._path(file), []).append(change)

    def _load(self, file: str) -> JsonFile | TomlFile:
        data = self._plan.read(file) or b""
        if file.endswith(".toml"):
            return TomlFile(data)
        return JsonFile(data, allows_comments=self._agent.allows_comments)

    def _read(self, file: str, pick: Callable[[Settings], T]) -> T:
        with naming_faults_of(self._path(file)):
            return pick(self._load(self._path(file)).values)

    def _edit(self, file: str, changes: list[Change]) -> None:
        plan, hooks = self._plan, self._agent.hooks
        with naming_faults_of(file):
            loaded = self._load(file)
            old, new = loaded.values, deepcopy(loaded.values)
            for change in changes:
                change(new)
            drop_empty_parts(old, new, plan.receipt["filled"], file)
            if new == old:
                return
            is_spent = hooks and new == hooks.head and file in plan.receipt["created"]
            text = loaded.dump({} if is_spent else new)
        if hooks and hooks.advice and file == self._path(hooks.file) and not plan.remove:
            plan.notes.append(hooks.advice)
        if not loaded.loss:
            plan.edit(file, lambda _: text, list(differences(old, new)))
            return
        added, rest = split_additions(old, new)
        details = list(differences(old, rest))
        if added:
            details += ["Add this to what is there:", *loaded.snippet(added).splitlines()]
        plan.steps.append(Step(action="manual", target=file, details=details))
        plan.notes.append(f"Edit {file} by hand, as shown: rewriting it would lose {loaded.loss}.")
