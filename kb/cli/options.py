"""The command names and the lookup options, declared once as data for the shortcut and for click."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Each command, with the module under kb.cli.commands that defines it.
COMMANDS = {
    "init": "setup", "setup": "setup", "search": "lookup", "get": "lookup", "context": "lookup",
    "list": "lookup", "note": "notes", "inbox": "inbox", "harvest": "notes", "raw": "raw", "page": "page",
    "log": "page", "record": "tables", "sql": "tables", "lease": "leases", "card": "reports",
    "stale": "reports", "status": "reports", "usage": "reports", "intake": "reports", "lint": "checks",
    "doctor": "checks", "eval": "checks", "run": "runs", "index": "services", "watch": "services",
    "mcp": "services", "hook": "hooks",
}  # fmt: skip


class Option:
    """`kind` is bool for a flag, int, str, or list for text that may be given more than once."""

    def __init__(self, flag: str, name: str, kind: type, default: object, metavar: str, help: str) -> None:
        self.flag = flag
        self.name = name
        self.kind = kind
        self.default = default
        self.metavar = metavar
        self.help = help


COMMON = [
    Option(
        "--wiki", "wiki", str, None, "DIR",
        "The wiki's folder or name. Default: KB_WIKI, else the nearest kb.toml, else the last `kb init`.",
    ),
    Option(
        "--with-repo/--no-repo", "with_repo", bool, None, "",
        "Whether to read the docs of the repo that you are in too. Default: yes, unless a wiki is named.",
    ),
    Option("--json", "as_json", bool, False, "", "Print one JSON object."),
]  # fmt: skip
# As `Caller.open` takes them.
LIMITS = [
    Option("--route", "route", list, (), "NAME", "Only what this route of kb.toml allows. Also KB_ROUTE."),
    Option("--allow", "allow", list, (), "DIR", "Only pages in this folder. Repeatable."),
    Option("--deny", "deny", list, (), "DIR", "Never pages in this folder. Repeatable."),
    Option("--public", "public", bool, False, "", "Leave out private pages, drafts and comments."),
]
SHARED = COMMON + LIMITS
_ANYWHERE = {flag: option for option in SHARED for flag in option.flag.split("/")}
FILTERS = [
    Option("--type", "type", list, (), "TYPE", "Only pages of this type. Repeat for any of several."),
    Option("--tag", "tag", list, (), "TAG", "Only pages with this tag. Repeat for all of several."),
    Option("--in", "folder", list, (), "DIR", "Only pages in this folder. Repeat for any of several."),
    Option("--where", "where", list, (), "KEY=VALUE", "Test front matter. Also != < > <= >=, KEY and !KEY."),
    Option("--since", "since", str, None, "WHEN", "Only pages changed since then: 7d, or a date."),
    Option("--links-to", "links_to", list, (), "NAME", "Only pages that link to this one."),
]
HALF_LIFE = Option("--half-life", "half_life", str, None, "PERIOD", "Favour recent pages, such as 90d.")
DEEP = Option("--deep/--no-deep", "deep", bool, None, "", "Always or never match by meaning too.")
OTHER_WIKIS = [
    Option("--also", "also", list, (), "WIKI", "Search this wiki too, by name or folder. Repeatable."),
    Option("--all-wikis", "all_wikis", bool, False, "", "Search every wiki that `kb init` has registered."),
]
LOOKUP_OPTIONS = {
    "search": [
        Option("-n", "n", int, 5, "N", "How many hits, up to 1000. Default: 5."),
        Option("--budget", "budget", int, None, "TOKENS", "Print at most this much. Default: 4,000 bytes."),
        *FILTERS,
        HALF_LIFE,
        Option("--explain", "explain", bool, False, "", "Say why each hit ranks where it does."),
        DEEP,
        *OTHER_WIKIS,
    ],
    "get": [
        Option("--lines", "lines", int, None, "N", "How many lines. Default: 50, or 150 of a section."),
        Option("--section", "section", str, None, "HEADING", "Only this section. NAME#Heading is the same."),
        Option("--from", "start", int, None, "LINE", "Start at this line."),
        Option("--full", "full", bool, False, "", "No limit on lines or bytes."),
    ],
}
HOOK_OPTIONS = [
    Option("--reply", "reply", str, None, "FORM", "Answer in gemini's or cursor's JSON, not as text."),
]


def is_prompt_hook(arguments: list[str]) -> bool:
    return arguments[command_position(arguments) :][:2] == ["hook", "prompt"]


def looks_like_option(argument: str) -> bool:
    """`--force` does. `-`, `-5`, `->` and `--force is needed` are text."""
    name = argument.partition("=")[0]
    return name.startswith("-") and name.lstrip("-")[:1].isalpha() and name.replace("-", "").isalnum()


def command_position(arguments: list[str]) -> int:
    """Where a command would stand: after the options that every command takes."""
    position = 0
    while position < len(arguments) and (size := _shared_size(arguments[position])):
        position += size
    return position


def _shared_size(argument: str) -> int:
    """How many arguments the option that starts here has, if it is one that every command takes."""
    flag, equals, _ = argument.partition("=")
    if option := _ANYWHERE.get(flag):
        return int(not equals) if option.kind is bool else 1 if equals else 2
    return 0


def take_limits(values: "dict[str, Any]") -> "dict[str, Any]":
    return {option.name: values.pop(option.name) for option in LIMITS}


def parse_exactly(own: list[Option], arguments: list[str]) -> "dict[str, Any] | None":
    """The options' values and the `words`, as click would bind them. None if click has to."""
    options = {flag: each for each in SHARED + own for flag in each.flag.split("/")}
    values: dict[str, Any] = {option.name: option.default for option in options.values()}
    words: list[str] = []
    rest = iter(arguments)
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
    return {**values, "words": tuple(words)}
