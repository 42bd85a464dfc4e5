"""The limits of a caller: folders, routes and `--public`."""

import os

from kb.base.config import Config
from kb.base.phrases import shell_word
from kb.base.places import real_folder
from kb.errors import KbError
from kb.light_typing import Mapping, Sequence
from kb.results import Record

LIFT_LIMITS = (
    "Do that without --route, KB_ROUTE, --allow, --deny or --public, and not in an agent that set-up limits"
)


class Limit(Record):
    """A caller sees only the pages that each of its limits leaves, so one more can never widen a view."""

    allow: list[str]
    deny: list[str]
    public: bool
    route: str | None = None

    def narrows(self) -> bool:
        return bool(self.allow or self.deny or self.public)


PUBLIC_ONLY = Limit(allow=[], deny=[], public=True)


def routes_in(environ: Mapping[str, str]) -> list[str]:
    return list(filter(None, map(str.strip, environ.get("KB_ROUTE", "").split(","))))


def route_limit(config: Config, name: str) -> Limit:
    routes = config.settings["routes"]
    if name not in routes:
        known = f"It has: {', '.join(routes)}" if routes else "Add [routes.NAME] to its kb.toml"
        raise KbError(f"the wiki {config.root} has no route {name!r} (from --route or KB_ROUTE). {known}")
    return Limit(route=name, **{key: routes[name][key] for key in ("allow", "deny", "public")})


def as_options(
    route: Sequence[str] = (), allow: Sequence[str] = (), deny: Sequence[str] = (), public: bool = False
) -> str:
    """To end a command with: quoted, and each after a space."""
    flags = ("route", route), ("allow", allow), ("deny", deny)
    words = [f" --{flag} {shell_word(value)}" for flag, values in flags for value in values]
    return " --public" * public + "".join(words)


def option_values(options: str) -> dict[str, list[str]]:
    """The reverse, by flag. `--public` has an empty value."""
    words = options.split()
    if any(mark in options for mark in "'\"\\"):
        import shlex  # which takes as long as a lookup

        words = shlex.split(options)
    values: dict[str, list[str]] = {"--route": [], "--allow": [], "--deny": [], "--public": []}
    for word in (rest := iter(words)):
        flag, equals, value = word.partition("=")
        values[flag].append(value if equals or flag == "--public" else next(rest))
    return values


def limits_from(config: Config, options: str) -> list[Limit]:
    values = option_values(options)
    own = Limit(allow=values["--allow"], deny=values["--deny"], public=bool(values["--public"]))
    return [own, *(route_limit(config, name) for name in values["--route"])]


def find_folder(config: Config, given: str) -> str | None:
    """As `Page.real` spells it."""
    for base in (config.pages, config.root):
        real = real_folder(given.replace("\0", "?"), base)
        if given and os.path.isdir(real):
            holds_pages = (config.pages + "/").startswith(real.rstrip("/") + "/")
            return "." if holds_pages else real.removeprefix(config.pages + "/")
    return None


def checked_folder(config: Config, given: str, flag: str) -> str:
    """A mistyped one is an error, so that it cannot fail open."""
    if (folder := find_folder(config, given)) is None:
        raise KbError(f"{flag} {given!r}: no such folder in {config.pages}")
    return folder
