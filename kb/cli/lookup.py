"""`kb search` and `kb get`, without click, whose import takes longer than the lookup."""

import os

from kb.cli.caller import Caller
from kb.cli.options import COMMANDS, COMMON, LOOKUP_OPTIONS, command_position, looks_like_option
from kb.hints import Any
from kb.render.lookups import render_excerpt, render_hits


def parse_shortcut(arguments: list[str]) -> tuple[str, dict[str, Any]] | None:
    """The command and its values for an exactly spelled lookup. None hands the call to click."""
    if "_KB_COMPLETE" in os.environ:
        return None
    position = command_position(arguments)
    first = arguments[position] if position < len(arguments) else ""
    command = first if first in COMMANDS else "search"
    if command not in LOOKUP_OPTIONS or first == "help":
        return None
    rest = iter(arguments[:position] + arguments[position + (first == command) :])
    options = {flag: each for each in COMMON + LOOKUP_OPTIONS[command] for flag in each.flag.split("/")}
    values: dict[str, Any] = {option.name: option.default for option in options.values()}
    words: list[str] = []
    for argument in rest:
        option = options.get(argument)
        if argument == "--":
            words += rest
        elif not option:
            if looks_like_option(argument):
                return None
            words.append(argument)
        elif option.kind is bool:
            values[option.name] = option.flag.partition("/")[0] == argument
        elif (value := next(rest, "-")).startswith("-"):
            return None
        elif option.kind is int:
            if not (value.isascii() and value.isdigit() and len(value) < 10):
                return None
            values[option.name] = int(value)
        else:
            values[option.name] = (*values[option.name], value) if option.kind is list else value
    return (command, {**values, "words": tuple(words)}) if words else None


def run_lookup(caller: Caller, command: str, values: dict[str, Any]) -> None:
    wiki = caller.open(values.pop("wiki"))
    text, as_json = " ".join(values.pop("words")), values.pop("as_json")
    if command == "search":
        result = wiki.search(text, **values)
        caller.say_json(result) if as_json else caller.say(render_hits(result, caller.colour))
    else:
        excerpt = wiki.get(text, **values)
        caller.say_json(excerpt) if as_json else caller.say(render_excerpt(excerpt, caller.colour))
