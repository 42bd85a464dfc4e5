"""What a line that does not fit its command plainly meant, if it did."""

import os
import re
import shlex
from difflib import get_close_matches

import click

from kb.base.names import PAGE_SUFFIXES
from kb.base.places import real_folder
from kb.cli.command import Call
from kb.cli.options import common_size, looks_like_option, parse_exactly
from kb.errors import AmbiguousName, KbError

# Verbs that other programs have, with what does that job here.
_OTHER_VERBS = {
    "kb page": {
        "rm del delete remove": "git rm FILE or, to keep its links, kb page merge {} INTO",
        "move rename": "kb page mv {}",
        "add create": "kb page new {}",
        "edit update": "kb page write {}",
        "cat get open read show view": "kb get {}",
        "history log": "kb log {}",
    },
    "kb raw": {"ls show": "kb raw list {}", "rm del archive delete remove": "kb raw done {}"},
    "kb inbox": {
        "ls list show": "kb inbox {}",
        "rm del delete reject remove": "kb inbox drop {}",
        "accept apply approve": "kb harvest --apply {}",
        "push pull": "kb inbox sync {}",
    },
    "kb harvest": {"accept approve": "kb harvest --apply {}"},
    "kb lease": {
        "ls show": "kb lease list {}",
        "acquire claim get renew": "kb lease take {}",
        "drop free rm": "kb lease release {}",
    },
    "kb note": {"add new": "kb note {}"},
}
_TAKES_A_PLACE = {"sync": "kb inbox sync --remote {}", "export": "kb inbox export > {}"}
_NO_WORDS_OF_A_QUESTION = ("rm", "del", "ls", "create")
_FOR_IDS = {"kb harvest": "kb harvest --apply", "kb inbox": "kb inbox done", "kb usage": "kb usage --accept"}
_CLOSE = 0.8


def is_written_as_path(word: str) -> bool:
    """`ci/cd` and `.env` are things that people look up, whether or not such a folder exists."""
    return word.partition("/")[0] in ("", ".", "..", "~") or word.endswith("/")


def pages_named(call: Call, name: str) -> int:
    """0, 1, or 2 for several."""
    try:
        call.open().page(name)
    except KbError as error:
        return 2 if isinstance(error, AmbiguousName) else 0
    return 1


def right_spelling(call: Call, arguments: list[str]) -> str | None:
    path = call.ctx.command_path
    line, common = list(arguments), []
    while at := next((n for n, word in enumerate(line, 1) if common_size(word)), None):
        option = slice(at - 1, at - 1 + common_size(line[at - 1]))
        common += line[option]
        del line[option]
    spaced = [part for word in common for part in (word.split("=", 1) if common_size(word) else [word])]
    if values := parse_exactly([], spaced):  # click may have stopped before it came to them
        call.take_options(values)
    rest = line[path.count(" ") :]
    meant = rest and (_with_verb(call, path, rest) or _with_options(call, path, rest))
    return " ".join([*meant.split(), *map(shlex.quote, common)]) if meant else None


def _with_verb(call: Call, path: str, rest: list[str]) -> str | None:
    verb, *others = rest
    command = call.ctx.command
    verbs = list(command.commands) if isinstance(command, click.Group) else []
    verbs = ["done", "drop", "assign", "sync", "export", "import"] if path == "kb inbox" else verbs
    if (
        (path, len(others)) == ("kb inbox", 1)
        and verb in _TAKES_A_PLACE
        and re.search("[/:]|json$", others[0])
    ):
        return _TAKES_A_PLACE[verb].format(shlex.quote(others[0]))
    known = [form for names, form in _OTHER_VERBS.get(path, {}).items() if verb in names.split()]
    known += [f"{path} {close} {{}}" for close in get_close_matches(verb, verbs, 1, _CLOSE) if close != verb]
    if not known:
        return None
    if others and not looks_like_option(others[0]):
        is_plain = (
            _is_id(call, others[0])
            or os.path.isfile(real_folder(others[0], call.caller.cwd))
            or pages_named(call, others[0])
        )
    else:
        is_plain = path not in ("kb page", "kb lease")  # whose verbs all need a name
    return known[0].format(shlex.join(others)) if is_plain or verb in _NO_WORDS_OF_A_QUESTION else None


def _with_options(call: Call, path: str, rest: list[str]) -> str | None:
    """Every word is a flag without its dashes, or a value without its flag."""
    options = [param for param in call.ctx.command.get_params(call.ctx) if isinstance(param, click.Option)]
    is_flag = {flag: option.is_flag for option in options for flag in option.opts + option.secondary_opts}
    if path in ("kb page write", "kb page append") and len(rest) == 2 and " " in rest[1]:
        return f"{path} {shlex.join([rest[0], '--text', rest[1]])}"
    spelled, names, ids = [], [], []
    for before, word in zip(["", *rest], rest, strict=False):
        if looks_like_option(word) or is_flag.get(before) is False:
            spelled.append(word)
        elif is_flag.get("--" + word):
            spelled.append("--" + word)
        elif path in _FOR_IDS and all(_is_id(call, id) for id in word.split(",")):
            ids.append(word)
        elif (value := _as_value(call, path, word)) is not None:
            spelled += value
        else:
            names.append(word)
    if ids and not names:
        return f"{_FOR_IDS[path]} {shlex.join(ids)}"
    if names and not (path.startswith("kb page ") and len(names) <= 2 and pages_named(call, names[0])):
        return None
    return f"{path} {shlex.join(names + spelled)}" if set(names + spelled) != set(rest) else None


def _as_value(call: Call, path: str, word: str) -> list[str] | None:
    """The word with its flag, or nothing for one that has no use. None if it is just a word."""
    if path == "kb eval" and (role := word.replace("-", "")) in ("tuning", "heldout"):
        config = call.open().config
        return [os.path.join(config.root, config.settings[f"eval.{role}"])]
    if any(isinstance(param, click.Argument) for param in call.ctx.command.params):
        return None
    if is_written_as_path(word) and os.path.isdir(real_folder(word, call.caller.cwd)):
        return ["--wiki", word]
    if path not in ("kb lint", "kb doctor"):
        return None
    from kb.lint.rules import GROUPS, RULES
    from kb.upkeep.doctor import CHECKS

    known = [*GROUPS, *RULES] if path == "kb lint" else CHECKS
    close = [get_close_matches(part, known, 1, _CLOSE) for part in word.lower().split(",")]
    if all(close):
        return ["--only", ",".join(found[0] for found in close)]
    return [] if word == "only" or word.lower().endswith(PAGE_SUFFIXES) else None


def _is_id(call: Call, word: str) -> bool:
    """Of a note or a capture. A year or a word such as `face` is one only if a note's id starts so."""
    if not re.fullmatch("[0-9a-f]{4,12}", word):
        return False
    is_mixed = not (word.isalpha() or word.isdigit())
    return is_mixed or len(word) >= 8 or any(note.id.startswith(word) for note in call.open().inbox().notes)
