"""The kinds of word that commands take. `dispatch` tells a command from a search by these."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import click
from click.shell_completion import CompletionItem

from kb.base.places import absolute
from kb.cli.command import Call, Words
from kb.errors import AmbiguousName, KbError
from kb.wiki import Wiki

_MOST_COMPLETIONS = 200


@dataclass(eq=False, repr=False)
class Kind(click.types.StringParamType):
    """The type of an argument or option. It rejects nothing, since each command checks its own input."""

    about: str = ""  # completes "the command takes ..."
    fits: Callable[[Call, Words], bool] = lambda call, words: True  # could these words be one?
    is_surely: Callable[[Call, str], bool] = lambda call, word: False  # is this word one, whatever is around?
    as_value: Callable[[str], str | None] = lambda word: None  # for an option: a word that lacks its flag
    is_page: bool = False  # the command cannot do without a page here
    completes: str | None = None  # "page", or what click's shells know: "file" or "dir"

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        if self.completes == "page":
            return list(map(CompletionItem, _page_names(ctx, incomplete)))
        return [CompletionItem(incomplete, type=self.completes)] if self.completes else []


def _page_names(ctx: click.Context, incomplete: str) -> list[str]:
    """Slugs and aliases that start with what was typed, or paths once it has a slash."""
    try:
        pages = Wiki(ctx.meta.get("kb.wiki")).pages()
    except KbError:
        return []
    typed = incomplete.replace("\\ ", " ").lower()
    names = {name for page in pages for name in ([page.path] if "/" in typed else [page.slug, *page.aliases])}
    found = sorted(name for name in names if name.lower().startswith(typed) and name.isprintable())
    return found[:_MOST_COMPLETIONS]


def each(test: Callable[[Call, str], object]) -> Callable[[Call, Words], bool]:
    return lambda call, words: all(test(call, word) for word in words)


def pages_named(call: Call, name: str) -> int:
    """0, 1, or 2 for several."""
    try:
        call.open().page(name)
    except KbError as error:
        return 2 if isinstance(error, AmbiguousName) else 0
    return 1


def is_written_as_path(call: Call, word: str) -> bool:
    """`ci/cd` and `.env` are things that people look up, whether or not such a folder exists."""
    return word.partition("/")[0] in ("", ".", "..", "~") or word.endswith("/")


def is_surely_file(call: Call, word: str) -> bool:
    return word.lower().endswith(".json") or os.path.isfile(absolute(word, call.caller.cwd))


def _may_be_file(call: Call, word: str) -> bool:
    return word in ("", "-") or "/" in word or "." in word or os.path.lexists(absolute(word, call.caller.cwd))


def is_surely_id(call: Call, word: str) -> bool:
    """Or several, with commas. A year or a word such as `face` is one only if a note's id starts so."""
    if not re.fullmatch("[0-9a-f]{4,12}(,[0-9a-f]{4,12})*", word):
        return False
    is_mixed = not (word.isalpha() or word.isdigit())
    return is_mixed or len(word) >= 8 or any(note.id.startswith(word) for note in call.open().inbox().notes)


def _may_be_id(word: str) -> bool:
    return not (word.isalpha() and word.lower().strip("abcdef"))


def closest(word: str, known: list[str], cutoff: float = 0.8) -> str | None:
    """The known word that this one is, or is a slip for."""
    return next(iter(get_close_matches(word.lower(), known, 1, cutoff)), None)


def _is_playbook(call: Call, word: str) -> bool:
    from kb.agents.playbooks import playbook_names

    return bool(closest(word.lower().removeprefix("kb-"), playbook_names(), 0.9))


# A mistyped name must fail, or its writer would take the change for made. So any words fit.
NAME = Kind(is_page=True, completes="page")
WORDS = Kind(completes="page")
ID = Kind("ids", lambda call, words: any(map(_may_be_id, words)), is_surely_id)
FLAGGED_ID = Kind("ids, after its flag", each(is_surely_id), is_surely_id)
FILE = Kind("a file", each(_may_be_file), is_surely_file, completes="file")
PLAYBOOK = Kind("a playbook's name", each(_is_playbook))


def words_argument(metavar: str, kind: Kind, required: bool = True) -> Callable[[Any], Any]:
    """Any number of words, so that a name needs no quotes."""
    return click.argument("words", nargs=-1, required=required, metavar=metavar, type=kind)
