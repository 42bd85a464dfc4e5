"""kb's two hooks in an agent's settings, and the limits that they and the MCP server are given."""

import os
import re
import shlex
from collections.abc import Iterator
from typing import Any

from kb.agents.harnesses import Hooks
from kb.agents.jobs import Runner
from kb.agents.settings_file import Settings, part_at
from kb.base.limits import as_options, option_values
from kb.base.places import is_under
from kb.errors import KbError

RESET_LIMITS = "To replace an agent's limits, give all that it is to have: kb setup AGENT --reset-limits"
_QUICK_START = ["-c", "from kb.cli import run; run()"]  # `-m kb` would add a fifth to every prompt's wait
# Gemini CLI blocks the prompt if a hook cannot start. This comes first, since users add options at the end.
_NEVER_FAIL = "trap 'exit 0' EXIT;"
_WORD = r"""(?:[^\s'"\\|;&<>]|\\.|'[^']*'|"[^"]*")+"""
_LIMIT = re.compile(rf" +(?:--public(?![^\s|;&<>])|--(?:route|allow|deny)(?:=| +){_WORD})")
# Earlier releases ran `card` itself.
_OURS = r" (?:card|hook card|hook prompt)(?: --watch)?(?: --reply \w+)?(?![^\s|;&<>])"


def limits_in(options: str) -> str:
    return "".join(_LIMIT.findall(options))


def added_limits(earlier: str, given: str) -> str:
    """What both leave. A second `--allow` would open up more, so of those only the overlap is kept."""
    pieces = list(_pieces(earlier + given).values())
    old, new = (_allowed(options) for options in (earlier, given))
    if old and new:
        kept = [each for each in old if _is_within(each, new)] + [e for e in new if _is_within(e, old)]
        if not kept:
            raise KbError(f"{_written(old)} and {_written(new)} together leave no page. {RESET_LIMITS}")
        pieces = [piece for piece in pieces if set(_allowed(piece)) <= set(kept)]
    return "".join(pieces)


def check_no_wider(earlier: str, given: str) -> None:
    old = _allowed(earlier)
    if old and (wider := [folder for folder in _allowed(given) if not _is_within(folder, old)]):
        raise KbError(f"{_written(wider)} would widen the present {_written(old)}. {RESET_LIMITS}")


def _pieces(options: str) -> dict[str, str]:
    """Each limit once, as it was first spelt."""
    pieces: dict[str, str] = {}
    for piece in _LIMIT.findall(options):
        pieces.setdefault(str(option_values(piece)), piece)
    return pieces


def _allowed(limits: str) -> list[str]:
    return [os.path.normpath(folder) for folder in option_values(limits)["--allow"]]


def _is_within(folder: str, others: list[str]) -> bool:
    return any(other == "." or is_under(folder, other) for other in others)


def _written(allowed: list[str]) -> str:
    return as_options(allow=allowed).lstrip()


def with_limits(options: str, limits: str) -> str:
    """In place of those that it has."""
    is_same = _pieces(options).keys() == _pieces(limits).keys()
    return options if is_same else limits + _LIMIT.sub("", options)


class WikiHooks:
    """Those of one wiki. Whatever the user has added to the end of a command stays there."""

    def __init__(self, hooks: Hooks, runner: Runner, root: str) -> None:
        self._hooks, self._runner, self._root = hooks, runner, root
        starts = "|".join(re.escape(shlex.join(words)) for words in (["-m", "kb"], _QUICK_START))
        self._signature = re.compile(f" -P (?:{starts}) --wiki {re.escape(shlex.quote(root))}{_OURS}")

    def commands(self, settings: Settings) -> list[str]:
        lists = self._lists(settings).values()
        return [hook["command"] for entries in lists for _, hook in self._find(entries)]

    def limits(self, settings: Settings) -> list[str]:
        return [limits_in(self._options(command)) for command in self.commands(settings)]

    def remove(self, settings: Settings) -> None:
        for entries in self._lists(settings).values():
            for holder, hook in list(self._find(entries)):
                holder.remove(hook)
                if not holder:
                    entries[:] = [
                        e for e in entries if not (isinstance(e, dict) and e.get("hooks") is holder)
                    ]

    def install(self, settings: Settings, limits: str) -> None:
        hooks = self._hooks
        for key, value in hooks.head.items():
            settings.setdefault(key, value)
        for event, entries in self._lists(settings).items():
            is_card = event == hooks.card
            command = self._command(["card", "--watch"] if is_card else ["prompt"])
            found = [hook for _, hook in self._find(entries)]
            for hook in found:
                hook["command"] = command + with_limits(self._options(hook["command"]), limits)
            if not found:  # at the end, since Codex trusts a hook by its place
                hook = {"command": command + limits, **({} if is_card else {"timeout": hooks.timeout})}
                matcher = {"matcher": hooks.matcher} if is_card and hooks.matcher else {}
                entries.append(
                    {**matcher, "hooks": [{"type": "command", **hook}]} if hooks.is_grouped else hook
                )

    def _lists(self, settings: Settings) -> dict[str, list[Any]]:
        events = filter(None, (self._hooks.card, self._hooks.prompt))
        return {event: part_at(settings, ("hooks", event), list) for event in events}

    def _command(self, words: list[str]) -> str:
        reply = ["--reply", self._hooks.reply] if self._hooks.reply else []
        variables = [f"{name}={shlex.quote(value)}" for name, value in self._runner.variables.items()]
        start = [self._runner.launcher[0], "-P", *_QUICK_START, "--wiki", self._root]
        return " ".join([_NEVER_FAIL, *variables, shlex.join([*start, "hook", *words, *reply])])

    def _options(self, command: str) -> str:
        return self._signature.split(command, 1)[1]

    def _find(self, entries: list[Any]) -> Iterator[tuple[list[Any], Settings]]:
        """Each with the list that holds it."""
        groups = [entry.get("hooks") for entry in entries if isinstance(entry, dict)]
        for holder in (each for each in (entries, *groups) if isinstance(each, list)):
            for hook in holder:
                if isinstance(hook, dict) and self._signature.search(str(hook.get("command"))):
                    yield holder, hook
