"""`kb search`, `kb get` and `kb hook prompt`, without click, whose import takes longer than the lookup."""

import os

from kb.cli.caller import Caller
from kb.cli.options import (
    COMMANDS,
    HOOK_OPTIONS,
    LOOKUP_OPTIONS,
    command_position,
    is_prompt_hook,
    parse_exactly,
    take_limits,
)
from kb.light_typing import Any
from kb.render.lookups import render_excerpt
from kb.results import REPO_MARK
from kb.search.layout import render_hits


def run_shortcut(arguments: list[str], caller: Caller) -> bool:
    """False if the call is click's to make."""
    if is_prompt_hook(arguments):
        at = command_position(arguments)
        values = parse_exactly(HOOK_OPTIONS, arguments[:at] + arguments[at + 2 :])
        if not values or values["words"]:
            return False
        from kb.cli.hook import run_prompt_hook

        run_prompt_hook(caller, values)
        return True
    if call := parse_shortcut(arguments):
        run_lookup(caller, *call)
    return bool(call)


def parse_shortcut(arguments: list[str]) -> tuple[str, dict[str, Any]] | None:
    """The command and its values for an exactly spelled lookup. None hands the call to click."""
    if "_KB_COMPLETE" in os.environ:
        return None
    position = command_position(arguments)
    first = arguments[position] if position < len(arguments) else ""
    command = first if first in COMMANDS else "search"
    if command not in LOOKUP_OPTIONS or first == "help":
        return None
    rest = arguments[:position] + arguments[position + (first == command) :]
    values = parse_exactly(LOOKUP_OPTIONS[command], rest)
    return (command, values) if values and values["words"] else None


def run_lookup(caller: Caller, command: str, values: dict[str, Any]) -> None:
    text, as_json, with_repo = " ".join(values.pop("words")), values.pop("as_json"), values.pop("with_repo")
    if with_repo is None and command == "get" and text.startswith(REPO_MARK):
        with_repo = True
    wiki = caller.open(values.pop("wiki"), with_repo=with_repo, **take_limits(values))
    if command == "search":
        result = wiki.search(text, **values)
        caller.say_json(result) if as_json else caller.say(render_hits(result, caller.colour))
    else:
        excerpt = wiki.get(text, **values)
        if as_json:
            caller.say_json(excerpt)
        else:
            caller.say(render_excerpt(excerpt, caller.colour, caller.limit_options))
