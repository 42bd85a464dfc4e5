"""Writes the generated parts of docs/reference.md, each between `<!-- WHAT -->` and `<!-- end -->`.

WHAT is one of the names in PARTS, or `kb` and some commands, which are listed with their subcommands.
"""

import inspect
import re
import textwrap
from typing import get_args, get_type_hints

import click

import kb
from kb.cli.app import app
from kb.cli.options import COMMON, LIMITS
from kb.mcp.edit_tools import EDIT_TOOLS
from kb.mcp.tools import TOOLS
from kb.notes import captures, exchange, leases, stored
from kb.pages import files, front_matter, links, parse, passages
from kb.pages.history import MAX_CHANGES
from kb.pages.logs.log import MAX_LOG_BYTES
from kb.results import Record
from kb.search import link_graph, query, ranking
from kb.tables import append, sql
from kb.upkeep import card

from support import CHECKOUT

FILE = CHECKOUT / "docs" / "reference.md"
BLOCK = re.compile(r"<!-- (?!end)(.+?) -->\n(?s:.*?)<!-- end -->")
SHARED = [option.flag.partition("/")[0] for option in COMMON + LIMITS]

# What each command's `--json` prints. A subcommand that is not named prints the same as its group.
PRINTS = {
    "kb search": "SearchResult",
    "kb get": "Excerpt",
    "kb context": "Context",
    "kb list": "Listing",
    "kb record add": "AddedRecord",
    "kb sql": "Rows",
    "kb note": "QueuedNote",
    "kb inbox": "Inbox",
    "kb inbox sync": "Exchange",
    "kb inbox import": "Exchange",
    "kb inbox export": "NoteExport",
    "kb harvest": "HarvestTable Harvested",
    "kb lease take": "Lease",
    "kb lease release": "Lease",
    "kb stale": "StaleReport UnboundReport",
    "kb card": "Card",
    "kb usage": "Usage",
    "kb intake": "Intake",
    "kb status": "Status",
    "kb page": "EditResult",
    "kb page checked": "EditResult EditBatch",
    "kb page batch": "EditBatch",
    "kb page mv": "Restructuring",
    "kb page merge": "Restructuring",
    "kb page links": "PageLinks",
    "kb log": "History",
    "kb raw": "Captures",
    "kb raw add": "Captured CapturedBatch",
    "kb lint": "LintReport",
    "kb lint contradictions": "Contradictions",
    "kb init": "InitReport",
    "kb setup": "SetupReport",
    "kb hook prompt": "Hints",
    "kb hook card": "Card",
    "kb run": "Run",
    "kb index": "IndexReport",
    "kb eval": "Evaluation",
    "kb eval add": "AddedLookup",
    "kb doctor": "Diagnosis",
}


def commands(group=app, prefix="kb"):
    """Each command line's start, with its click command."""
    context = click.Context(group)
    for name in group.list_commands(context):
        line, command = f"{prefix} {name}", group.get_command(context, name)
        default = getattr(command, "default", None)
        yield line, default if default and default.name not in command.commands else command
        if isinstance(command, click.Group):
            yield from commands(command, line)


def options(command):
    return [each for each in command.params if isinstance(each, click.Option)]


def own_options(command):
    return [each for each in options(command) if each.opts[0] not in SHARED]


def code(names):
    return ", ".join(f"`{name}`" for name in names)


def spelling(option):
    flags = "/".join(option.opts + option.secondary_opts)
    return flags if option.is_flag else f"{flags} {option.make_metavar(click.Context(app))}"


def explained(option):
    return f"- `{spelling(option)}`: {option.help}".replace("<", "&lt;")


def shared_part():
    return "\n".join(
        explained(each) for each in options(app.get_command(None, "get")) if each.opts[0] in SHARED
    )


def command_entry(line, command, explained_under):
    """`explained_under` has the command under which each flag was first explained, and gains the new ones."""
    new, repeated = [], {}
    for option in own_options(command):
        first = explained_under.setdefault(explained(option), line)
        if first == line:
            new.append(explained(option))
        else:
            repeated.setdefault(first, []).append(option.opts[0])
    arguments = [piece for each in command.params for piece in each.get_usage_pieces(click.Context(command))]
    sentences = [" ".join(inspect.cleandoc(command.help).partition("\n\n")[0].split())]
    if line in PRINTS:
        sentences.append(f"JSON: {code(PRINTS[line].split())}.")
    if repeated:
        borrowed = [f"{code(flags)} of `{first}`" for first, flags in repeated.items()]
        sentences.append(f"Takes {', and '.join(borrowed)}.")
    opening = f"**`{' '.join([line, *arguments])}`**: {' '.join(sentences)}"
    return "\n".join([opening, "", *new]).strip()


def commands_part(names, explained_under):
    every = dict(commands())
    entries = []
    for name in names:
        family = {line: each for line, each in every.items() if line.split()[1] == name}
        inherited = {explained(option) for option in own_options(family[f"kb {name}"])}
        # The targets of `kb setup` would each repeat its entry.
        targets = [
            line
            for line, each in family.items()
            if line.startswith("kb setup ")
            and all(isinstance(param, click.Option) for param in each.params)
            and set(map(explained, own_options(each))) <= inherited
        ]
        for line, command in family.items():
            if line not in targets:
                entries.append(command_entry(line, command, explained_under))
            if line == "kb setup":
                entries.append(f"Its targets are {code(each.split()[-1] for each in targets)} and these:")
    return "\n\n".join(entries)


def listing(lines):
    wrapped = [textwrap.fill(line, 100, subsequent_indent="    ", break_on_hyphens=False) for line in lines]
    return "\n".join(["```text", *wrapped, "```"])


def records_in(hint):
    if isinstance(hint, type) and issubclass(hint, Record):
        return [hint]
    return [record for part in get_args(hint) for record in records_in(part)]


def objects_part():
    """Every exported result type, and those that they hold."""
    waiting = [
        record for name in set(kb.__all__) - {"Config", "Page"} for record in records_in(getattr(kb, name))
    ]
    lines = {}
    while waiting:
        record = waiting.pop()
        base, hints = record.__base__, get_type_hints(record)
        keys = [] if base is Record else [f"*{base.__name__}"]
        for key in record._fields:
            inner = records_in(hints[key])
            waiting += [each for each in inner if each.__name__ not in lines]
            if key not in base._fields:
                keys.append(f"{key}:{inner[0].__name__}" if inner else key)
        waiting += [] if base is Record else [base]
        lines[record.__name__] = f"{record.__name__}: {', '.join(keys)}"
    return listing(line for _, line in sorted(lines.items()))


def methods_part():
    def call(name, method):
        def spelled(parameter):
            if parameter.kind == parameter.VAR_POSITIONAL:
                return f"*{parameter.name}"
            return parameter.name if parameter.default is parameter.empty else f"{parameter.name}="

        signature = inspect.signature(method)
        called = f"{name}({', '.join(map(spelled, list(signature.parameters.values())[1:]))})"
        returned = str(signature.return_annotation).replace("kb.", "")
        return called if returned == "None" else f"{called}: {returned}"

    methods = [(name, each) for name, each in vars(kb.Wiki).items() if inspect.isfunction(each)]
    return listing([call("Wiki", kb.Wiki.__init__), *(call(*each) for each in methods if each[0][0] != "_")])


def errors_part():
    exported = {name: getattr(kb, name) for name in sorted(kb.__all__)}
    errors = [
        name for name, each in exported.items() if isinstance(each, type) and issubclass(each, kb.KbError)
    ]
    return f"Errors derive from `KbError`: {code(name for name in errors if name != 'KbError')}."


def tools_part():
    def call(tool):
        schema = tool.described(False).input_schema
        names = [name if name in schema.get("required", ()) else f"{name}=" for name in schema["properties"]]
        return f"{tool.name}({', '.join(names)})"

    return listing([*map(call, TOOLS), "", "With --writable:", *map(call, EDIT_TOOLS)])


def sizes_part():
    def size(count):
        return f"{count >> 20} MiB" if count >= 1 << 20 else f"{count >> 10} KiB"

    return "\n".join(
        [
            f"- **Partly read, and reported:** a page over {size(files.MAX_PAGE_BYTES)} or"
            f" {passages.MAX_PIECES:,} blocks, and front matter over {size(front_matter.MAX_BYTES)}."
            f" A log over {size(MAX_LOG_BYTES)} is reported and not read.",
            f"- **Read as plain text:** a page's headings after {parse.MAX_HEADINGS:,}, and its links after"
            f" {links.MAX_LINKS:,}.",
            f"- **Refused:** a query over {size(query.MAX_QUERY_BYTES)}, a note over"
            f" {size(stored.MAX_NOTE_BYTES)} (its name or source, {size(stored.MAX_FIELD_BYTES)}), a record"
            f" over {size(append.MAX_RECORD_BYTES)}, SQL over {size(sql.MAX_QUERY_BYTES)}, a capture over"
            f" {size(captures.MAX_RAW_BYTES)}, an export or sync over {size(exchange.MAX_TOTAL_BYTES)}, and a"
            f" lease over {leases.MAX_SECONDS // 86400} days. So are more than {ranking.MAX_HITS:,} hits or"
            f" {MAX_CHANGES:,} changes, and a `--depth` over {link_graph.MAX_DEPTH}.",
            f"- **Stopped or cut:** SQL after {sql.MAX_SECONDS} s or {size(sql.MAX_BYTES)} of results,"
            f" and the card at {card.MAX_TOKENS:,} tokens or {card.MAX_CHARACTERS:,} characters.",
        ]
    )


PARTS = {
    "shared": shared_part,
    "objects": objects_part,
    "methods": methods_part,
    "errors": errors_part,
    "tools": tools_part,
    "sizes": sizes_part,
}


def generated(text):
    explained_under = {}

    def block(match):
        what = match[1]
        body = PARTS[what]() if what in PARTS else commands_part(what.split()[1:], explained_under)
        return f"<!-- {what} -->\n{body}\n<!-- end -->"

    return BLOCK.sub(block, text)


if __name__ == "__main__":
    FILE.write_text(generated(FILE.read_text(encoding="utf-8")), encoding="utf-8")
