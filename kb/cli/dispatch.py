"""Command or search: decided here, before any command runs.

A line that fits its command runs it. Of the others, one that plainly meant a command fails with the right
spelling, and the rest are searches, which stderr says.
"""

import os
import shlex
from difflib import get_close_matches

import click

from kb.base.names import PAGE_SUFFIXES
from kb.base.places import absolute
from kb.cli.app import app
from kb.cli.caller import Caller
from kb.cli.command import Call
from kb.cli.options import COMMANDS, command_position, looks_like_option
from kb.cli.spelling import is_written_as_path, pages_named, right_spelling
from kb.cli.stdin import STDIN_SECONDS, SilentStdin, piped_note
from kb.errors import KbError, PageNotFound
from kb.search.resolve import is_log_named

_NEVER_A_SEARCH = ("kb search", "kb get", "kb page mv")
_LONGEST_WORD_BYTES = 24
_LOOKUP_STDIN_SECONDS = 2.0


class _Misfit(click.UsageError):
    """The line parses, but its words do not suit the command. The message says what would."""


def run_line(arguments: list[str], caller: Caller) -> int:
    position = command_position(arguments)
    before, words = arguments[:position], arguments[position:]
    if words[:1] == ["help"] and (len(words) == 1 or words[1] in COMMANDS):
        words = [*words[1:], "--help"]
    try:
        if not words or words[0] in (*COMMANDS, "-h", "--help", "--version"):
            try:
                return _invoke([*before, *words], caller)
            except click.UsageError as error:
                _allow_search(error, arguments, caller)
        elif words[0] == "help":
            caller.warn("read as a search. For the commands: kb --help")
        return _invoke([*before, "search", *words], caller)
    except click.Abort:
        return 130
    except click.UsageError as error:
        advice = f"See `{error.ctx.command_path if error.ctx else 'kb'} --help`"
        if isinstance(error, click.NoSuchOption):
            advice += ", or put -- before words that start with a dash"
        raise KbError(f"{error.format_message().replace(chr(0), '').rstrip('.')}. {advice}") from None


def _invoke(arguments: list[str], caller: Caller) -> int:
    obj = {"caller": caller, "vet": _vet}
    return app.main(arguments, "kb", "_KB_COMPLETE", standalone_mode=False, obj=obj) or 0


def _allow_search(error: click.UsageError, arguments: list[str], caller: Caller) -> None:
    """Raises, unless the line that did not fit its command is to be searched for."""
    if error.ctx is None or isinstance(error, click.MissingParameter):
        raise error
    path, words = error.ctx.command_path, _as_query(arguments, error.ctx)
    if spelling := right_spelling(Call(error.ctx), arguments):
        search = f"\nTo search instead: kb search -- {shlex.join(words)}" if words else ""
        raise KbError(f"nothing was done. Did you mean: {spelling}{search}")
    if path in _NEVER_A_SEARCH or len(words) < 2:
        raise error
    hint = error.message if isinstance(error, _Misfit) else f"For the command: {path} --help"
    caller.warn(f"read as a search. {hint}")


def _as_query(arguments: list[str], failed: click.Context) -> list[str]:
    """Empty where the line has an option that no search takes."""
    search = app.get_command(failed, "search")
    assert search
    try:
        words = search.make_context("search", list(arguments), failed).params["words"]
    except click.UsageError:
        return []
    return [] if any(map(looks_like_option, words)) else list(words)


def _vet(call: Call) -> None:
    if hint := _misfit(call, **call.ctx.params):
        raise _Misfit(hint, call.ctx)


def _misfit(call: Call, words: tuple[str, ...] = (), **options: object) -> str | None:
    """How the command is used, where these words do not suit it. Changes nothing."""
    is_bare, first = not any(options.values()), "".join(words[:1])
    command = call.ctx.command_path.removeprefix("kb ")
    match command:
        case "harvest" if words and is_bare:
            return "To approve notes: kb harvest --apply ID..."
        case "usage" if words and is_bare:
            return "To take proposals: kb usage --accept ID..."
        case "init" if words[1:] or (first and is_bare and not is_written_as_path(first)):
            return f"To make a wiki of that folder: kb init {shlex.quote('./' + first)}"
        case "log" if words and not pages_named(call, " ".join(words)):
            return "No page has that name. For the wiki's changes: kb log"
        case "eval" if words and is_bare and not _are_files(call, words):
            return "To score a set: kb eval FILE.json"
        case "note" if words and is_bare and not _is_note(call, first, words[1:]):
            return 'To queue a note: kb note NAME "TEXT" --source "WHERE FROM"'
        case "inbox" if first in ("done", "drop", "assign"):
            return "Those are words, not ids. To list the ids: kb inbox" if _are_no_ids(words[1:]) else None
        case "inbox" if words in (("sync",), ("export",), ("import",)):
            return None
        case "inbox" if first == "import" and len(words) == 2 and not _is_no_file(call, words[1]):
            return None
        case "inbox" if words and is_bare and not _has_inbox(call, " ".join(words)):
            return "No page has that name. To list the pending notes: kb inbox"
        case "sql" if first not in ("", "-") and not _is_sql(words):
            return 'To run a query: kb sql "SELECT ..."'
        case "record add" if is_bare and not any("=" in word for word in words) and not _is_log(call, first):
            return "Nothing was added: give LOG --set KEY=VALUE"
        case "lease take" | "lease release" if (
            is_bare and words[1:] and not pages_named(call, " ".join(words))
        ):
            return f"No page has that name. To claim one: kb {command} NAME"
        case "setup run" if not (options["apply"] or options["remove"]) and not _is_playbook(
            str(options["playbook"])
        ):
            return "To schedule a run: kb setup run fact-check, or ingest"
        case "run" if first and is_bare and not _is_playbook(first):
            return "That is no playbook. To list them: kb run --help"
        case "raw add" if is_bare and _is_no_file(call, first):
            return f"There is no file {first!r} here. To keep one: kb raw add FILE"
        case "raw done" if _are_no_ids(words):
            is_known = any(capture.name in words for capture in call.open().captures().captures)
            return None if is_known else "No capture has that id or name. To list them: kb raw list"
        case "page new" if options["type"] is None:
            return "Nothing was changed: give --type project, concept, person, decision or opinion"
        case "page checked" if words[1:] and not pages_named(call, first):
            return "Nothing was changed: give the pages' names, each in quotes if it has spaces"
        case "page replace" if is_bare and not pages_named(call, " ".join(words)):
            return "Nothing was changed: give NAME --old TEXT --new TEXT"
        case "page batch" if is_bare and _is_no_file(call, first):
            return f"There is no file {first!r} here. To make its edits: kb page batch FILE"
        case "page write" | "page append" if words[1:] not in ((), ("-",)):
            return "Nothing was changed: give one NAME, in quotes if it has spaces, and any text with --text"
        case "page set" if not (options["unset"] or len(words) == 3 or _takes_list(words, options["add"])):
            return "Nothing was changed: give NAME KEY VALUE, with quotes around any that has spaces"
        case "page mv" | "page merge" if len(words) != (2 if options["plan"] is None else 0):
            return "Nothing was changed: give two names, or --plan FILE"
    return None


def _is_sql(words: tuple[str, ...]) -> bool:
    """`kb sql injection` and `kb sql select performance` are searches. One quoted argument is a query."""
    first, *rest = " ".join(words).lower().replace("(", " ").split() or [""]
    if len(words) == 1:
        return bool(rest) or first in ("", "select", "vacuum", "reindex", "analyze", "begin")
    return first == "select" and ("from" in rest or not "".join(rest).isalpha())


def _is_playbook(name: str) -> bool:
    """Or plainly a slip for one."""
    from kb.agents.playbooks import playbook_names

    return bool(get_close_matches(name.lower().removeprefix("kb-"), playbook_names(), 1, 0.9))


def _is_log(call: Call, name: str) -> bool:
    reader = call.open().reader()
    return any(is_log_named(reader.config, path, name) for path in reader.log_paths())


def _are_no_ids(words: tuple[str, ...]) -> bool:
    return bool(words) and all(word.isalpha() and word.lower().strip("abcdef") for word in words)


def _is_no_file(call: Call, word: str) -> bool:
    """Nor does it look like one."""
    is_plain = word not in ("", "-") and not {"/", "."} & set(word)
    return is_plain and not os.path.lexists(absolute(word, call.caller.cwd))


def _are_files(call: Call, words: tuple[str, ...]) -> bool:
    """A mistyped file name must stay an error, since a search would exit 0 in CI."""
    others = [absolute(word, call.caller.cwd) for word in words if not word.lower().endswith(PAGE_SUFFIXES)]
    return any(map(os.path.isfile, others)) or all(w.lower().endswith(".json") or "/" in w for w in words)


def _takes_list(words: tuple[str, ...], add: object) -> bool:
    from kb.write.fields import LIST_KEYS

    return len(words) > 3 and bool(add or words[1].lower() in LIST_KEYS)


def _has_inbox(call: Call, name: str) -> bool:
    try:
        call.open().inbox(name)
    except PageNotFound:
        return False
    return True


def _is_note(call: Call, name: str, words: tuple[str, ...]) -> bool:
    """`kb note taking apps` has the shape of a note, but is a search."""
    text = " ".join(words)
    is_one_word = text.replace("-", "").isalnum() and len(os.fsencode(text)) <= _LONGEST_WORD_BYTES
    if len(words) > 1 or (words and not is_one_word):
        return len(words) == 1
    meanings = pages_named(call, name)
    is_note = meanings == 1 and not pages_named(call, f"note {name} {text}")
    if not words:  # only stdin can tell, so the command gets what was read
        try:
            text = piped_note(STDIN_SECONDS if meanings else _LOOKUP_STDIN_SECONDS)
        except SilentStdin:
            if is_note:
                raise
        call.ctx.params["words"] = name, text
    return is_note or (not words and bool(text.strip()))
