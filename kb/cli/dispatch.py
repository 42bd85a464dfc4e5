"""Command or search: decided here, before any command runs.

A line runs its command if the words fit the command's arguments, or if it has a flag that no search takes.
One that does not fit is refused if it still holds something meant for the command. The rest are searches.
"""

import os
import re
import shlex
from collections.abc import Sequence
from itertools import chain

import click

from kb.base.names import PAGE_SUFFIXES
from kb.base.places import real_folder
from kb.cli.app import app, flags_help
from kb.cli.arguments import Kind, closest, is_surely_id, is_written_as_path, pages_named
from kb.cli.caller import Caller
from kb.cli.command import HELP_FLAGS, Call, KbCommand, KbGroup, split_line
from kb.cli.options import COMMANDS, command_position
from kb.errors import KbError

# Verbs that mean the same, in kb and in other programs.
_SYNONYMS = [
    group.split()
    for group in (
        "add new create", "write edit update", "mv move rename", "drop rm del delete remove reject",
        "list ls show", "cat get open read view history log", "sync push pull", "accept apply approve",
        "take acquire claim renew", "release free", "done archive",
    )
]  # fmt: skip
_NEVER_IN_A_QUESTION = ("rm", "del", "ls", "create")
# Values that tell which flag they belong to, by that flag's placeholder.
_VALUE_SHAPES = {"KEY=VALUE": r"[\w-]+=.*", "WHEN": r"\d+[hdw]|\d{4}-\d\d-\d\d", "URL": r".*[/:].*"}


def run_line(arguments: list[str], caller: Caller) -> int:
    position = command_position(arguments)
    before, rest = arguments[:position], arguments[position:]
    if rest == ["help", "flags"]:
        caller.say(flags_help())
        return 0
    if rest[:1] == ["help"] and (len(rest) == 1 or rest[1] in COMMANDS):
        rest = [*rest[1:], "--help"]
    elif rest[:1] == ["help"]:
        caller.warn("read as a search. For the commands: kb --help")
    if rest and rest[0] not in (*COMMANDS, *HELP_FLAGS, "--version"):
        rest = ["search", *rest]
    try:
        line = _Line([*before, *rest], caller)
        if line.has_only_search_flags() and (problem := line.problem(line.words)):
            if line.spelling() or line.is_meant_as_command():
                raise line.refusal(problem)
            caller.warn(f"read as a search, since {problem}. For the command: {line.path} --help")
            return _invoke([*before, "search", *rest], caller)
        try:
            return _invoke([*before, *rest], caller)
        except click.UsageError as error:
            problem = error.format_message()
            if isinstance(error, click.NoSuchOption):
                problem = f"{problem.rstrip('.')}\nIf it is a word, put -- before it"
            raise line.refusal(problem) from None
    except click.UsageError as error:
        raise KbError(f"{error.format_message().rstrip('.')}. See `kb --help`") from None
    except click.Abort:
        return 130


def _invoke(arguments: list[str], caller: Caller) -> int:
    return app.main(arguments, "kb", "_KB_COMPLETE", standalone_mode=False, obj=caller) or 0


class _Line:
    """A line, taken apart by the click commands that it names."""

    def __init__(self, arguments: list[str], caller: Caller) -> None:
        self._search = app.command_named("search")
        self._ctx = app.make_context("kb", [], obj=caller)
        named: list[KbCommand] = [app]
        shared: list[str] = []
        while isinstance(group := named[-1], KbGroup):
            at = command_position(arguments)
            verb = group.get_command(self._ctx, arguments[at]) if arguments[at:] else None
            if not isinstance(verb, KbCommand):
                break
            self._ctx = click.Context(verb, self._ctx, arguments[at])
            named.append(verb)
            shared, arguments = shared + arguments[:at], arguments[at + 1 :]
        self.path = self._ctx.command_path
        self._noun = named[:2][-1]
        self._group = group if isinstance(group, KbGroup) else None  # if the line names none of its verbs
        self._command = (self._group and self._group.default) or group
        params = [*self._command.params, *self._search.params]
        self._flags, self.words = split_line(shared + arguments, params)
        given = chain(*(flag for flag in self._flags if _is_among(flag[0], app.shared_options)))
        self._call = Call(app.make_context("kb", list(given), obj=caller))

    def has_only_search_flags(self) -> bool:
        return all(_is_among(flag[0], self._search.params) for flag in self._flags)

    def problem(self, words: Sequence[str]) -> str | None:
        """Why the words do not fit the command's arguments, if they do not. With none, click decides."""
        rest = tuple(words)
        for argument in self._command.arguments if rest else ():
            size = len(rest) if argument.nargs == -1 else argument.nargs
            taken, rest, kind = rest[:size], rest[size:], argument.type
            name = argument.make_metavar(self._ctx)
            if len(taken) < max(size, 1) and (taken or argument.required):
                return f"`{self.path}` needs {name}"
            if taken and isinstance(kind, Kind) and not kind.fits(self._call, taken):
                return f"`{self.path}` takes {kind.about}"
            if isinstance(kind, click.Choice) and not set(taken) <= set(kind.choices):
                rest = taken + rest
        return f"`{self.path}` does not take {rest[0]!r}" if rest else None

    def is_meant_as_command(self) -> bool:
        call, noun = self._call, self._noun
        family = [noun, *noun.every_verb()] if isinstance(noun, KbGroup) else [noun]
        kinds = [each.type for verb in family for each in verb.arguments if isinstance(each.type, Kind)]
        verbs = self._group.every_verb() if self._group else [self._command]
        needs_page = any(getattr(verb.arguments[0].type, "is_page", 0) for verb in verbs if verb.arguments)
        return (
            self._has_wrong_verb()
            or any(kind.is_surely(call, word) for kind in kinds for word in self.words)
            or (needs_page and pages_named(call, " ".join(self.words) if self._group else self.words[0]) == 1)
            or all(map(self._is_page_file, self.words))
        )

    def spelling(self) -> str | None:
        """The line with the right verb, or with the flags and dashes that make it fit."""
        given = list(chain(*self._flags))
        if self._group and self._has_wrong_verb():
            verb, verbs = self.words[0], list(self._group.commands)
            same = [each for group in _SYNONYMS if verb in group for each in group if each in verbs]
            if right := same[0] if same else closest(verb, verbs):
                return f"{self.path} {shlex.join([right, *self.words[1:], *given])}"
        options = [each for each in self._command.get_params(self._ctx) if isinstance(each, click.Option)]
        switches = [flag for each in options if each.is_flag for flag in each.opts + each.secondary_opts]
        kept: list[str] = []
        added: list[str] = []
        for word in self.words:
            if f"--{word}" in switches:
                added.append(f"--{word}")
            elif flagged := next(filter(None, (self._with_flag(each, word) for each in options)), None):
                added += flagged
            else:
                kept.append(word)
        kept = [word for word in kept if f"--{word}" not in added]
        lacks_words = not kept and any(each.required for each in self._command.arguments)
        if not added or lacks_words or self.problem(kept):
            return None
        return f"{self.path} {shlex.join([*kept, *added, *given])}"

    def refusal(self, problem: str) -> KbError:
        lines = [f"nothing was done. {problem.rstrip('.')}."]
        if spelling := self._command is not self._search and self.spelling():
            lines.append(f"Did you mean: {spelling}")
        elif self._group and self.words:
            lines += ["", self._ctx.get_help()]
        else:
            lines += [self._ctx.get_usage(), f"For more: {self.path} --help"]
        if self.words and self.has_only_search_flags() and self._command is not self._search:
            lines.append(f"To search instead: kb search -- {self.path[3:]} {shlex.join(self.words)}")
        return KbError("\n".join(lines))

    def _has_wrong_verb(self) -> bool:
        """Another program's or a mistyped one, with nothing after it that reads like a question."""
        if not (self._group and self.words):
            return False
        verb, *rest = self.words
        is_slip = "." not in verb and closest(verb, list(self._group.commands))
        if not (is_slip or verb in chain(*_SYNONYMS)):
            return False
        if verb in _NEVER_IN_A_QUESTION or not rest:
            return True
        return is_surely_id(self._call, rest[0]) or pages_named(self._call, rest[0]) > 0

    def _with_flag(self, option: click.Option, word: str) -> list[str]:
        """The option and its value, if the word can only be that."""
        value = None
        if isinstance(option.type, Kind):
            value = option.type.as_value(word)
        elif option.name == "wiki" and not self._command.arguments and is_written_as_path(self._call, word):
            value = word if os.path.isdir(real_folder(word, self._call.caller.cwd)) else None
        elif option.metavar in _VALUE_SHAPES and re.fullmatch(_VALUE_SHAPES[option.metavar], word):
            value = word
        return [option.opts[0], value] if value else []

    def _is_page_file(self, word: str) -> bool:
        return word.lower().endswith(PAGE_SUFFIXES) and ("/" in word or bool(pages_named(self._call, word)))


def _is_among(flag: str, params: Sequence[click.Parameter]) -> bool:
    name = flag.partition("=")[0] if flag.startswith("--") else flag[:2]
    return any(name in (*param.opts, *param.secondary_opts) for param in params)
