"""Writes the generated parts of docs/reference.md, each between `<!-- WHAT -->` and `<!-- end -->`.

WHAT is a command with the types that its `--json` prints, or one of the names in PARTS.
"""

import inspect
import re
from typing import get_args, get_type_hints

import click

import kb
from kb.cli.app import app
from kb.cli.options import COMMON, LIMITS
from kb.mcp.edit_tools import EDIT_TOOLS
from kb.mcp.tools import TOOLS
from kb.notes import captures, exchange, leases, stored
from kb.pages import files, front_matter, links, logs, parse, passages
from kb.pages.history import MAX_CHANGES
from kb.results import Record
from kb.search import link_graph, query
from kb.search import ranking as search
from kb.tables import append, sql
from kb.upkeep import card

from support import CHECKOUT

FILE = CHECKOUT / "docs" / "reference.md"
BLOCK = re.compile(r"<!-- (?!end)(.+?) -->\n(?s:.*?)<!-- end -->")
SHARED = [option.flag for option in COMMON + LIMITS]


def commands(group=app, prefix="kb"):
    """Each command line's start, with its click command."""
    for name in group.list_commands(click.Context(group)):
        command = group.get_command(click.Context(group), name)
        yield f"{prefix} {name}", command
        if isinstance(command, click.Group):
            yield from commands(command, f"{prefix} {name}")
    if group is app:
        yield (
            "kb eval add",
            app.get_command(None, "eval").make_context("eval", ["add", "a", "--expect=b"]).command,
        )


def flags():
    return {
        line: sorted(flag for each in command.params if isinstance(each, click.Option) for flag in each.opts)
        for line, command in commands()
    }


def table(*rows):
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows]
    return "\n".join([lines[0], "|" + "---|" * len(rows[0]), *lines[1:]])


def flag_table(options):
    records = [option.get_help_record(click.Context(click.Command("kb"))) for option in options]
    return table(
        ("flag", "effect"), *((f"`{flags}`", about.replace("<", "&lt;")) for flags, about in records)
    )


def command_part(line, types):
    command = dict(commands())[line]
    context = click.Context(command)
    words = [word for each in command.params for word in each.get_usage_pieces(context)]
    summary = " ".join(inspect.cleandoc(command.help).partition("\n\n")[0].split())
    options = [
        each for each in command.params if isinstance(each, click.Option) and each.opts[0] not in SHARED
    ]
    printed = " or ".join(f"`{name}`" for name in types.split(" or ") if name)
    opening = f"`{' '.join([line, *words])}`: {summary}" + f" JSON: {printed}." * bool(printed)
    return "\n\n".join([opening, *([flag_table(options)] if options else [])])


def shared_part():
    return flag_table([each for each in dict(commands())["kb get"].params if each.opts[0] in SHARED])


def records_in(hint):
    if isinstance(hint, type) and issubclass(hint, Record):
        return [hint]
    return [record for part in get_args(hint) for record in records_in(part)]


def objects_part():
    """Every exported result type, with the types of the keys that hold others."""
    rows = []
    for name in sorted(set(kb.__all__) - {"Config", "Page"}):
        for record in records_in(getattr(kb, name)):
            hints = get_type_hints(record)
            inner = {key: [each.__name__ for each in records_in(hints[key])] for key in record._fields}
            keys = [key + f":{inner[key][0]}" if inner[key] else key for key in inner]
            rows.append((f"`{name}`", f"`{', '.join(keys)}`"))
    return table(("object", "keys"), *rows)


def methods_part():
    def call(name, method):
        signature = inspect.signature(method)
        names = [
            "*" * (each.kind == each.VAR_POSITIONAL) + each.name + "=" * (each.default is not each.empty)
            for each in list(signature.parameters.values())[1:]
        ]
        return f"`{name}({', '.join(names)})`", f"`{signature.return_annotation.replace('kb.', '')}`"

    methods = [(name, each) for name, each in vars(kb.Wiki).items() if inspect.isfunction(each)]
    rows = [call(name, method) for name, method in methods if name[0] != "_"]
    return table(("method", "returns"), (call("Wiki", kb.Wiki.__init__)[0], ""), *rows)


def tools_part():
    def row(tool):
        required = tool.schema.get("required", ())
        arguments = ", ".join(f"**{name}**" if name in required else name for name in tool.arguments)
        return f"`{tool.name}`", arguments, "`--writable`" * (tool in EDIT_TOOLS)

    return table(("tool", "arguments (required in bold)", "needs"), *map(row, (*TOOLS, *EDIT_TOOLS)))


def limits_part():
    def size(count):
        return f"{count >> 20} MiB" if count >= 1 << 20 else f"{count >> 10} KiB"

    return table(
        ("what", "limit", "past it"),
        ("A page", size(files.MAX_PAGE_BYTES), "Only its start is searched, and it is reported"),
        ("Front matter", size(front_matter.MAX_BYTES), "Partly read, and reported"),
        ("Headings in a page", f"{parse.MAX_HEADINGS:,}", "The rest are plain text"),
        ("Links in a page", f"{links.MAX_LINKS:,}", "The rest are plain text"),
        (
            "Blocks in a page",
            f"{passages.MAX_PIECES:,}",
            "The rest are searched but not shown; reported",
        ),
        ("A log", size(logs.MAX_LOG_BYTES), "Not read, and reported"),
        ("A query", size(query.MAX_QUERY_BYTES), "Refused. Of a shorter one, the 48 rarest words count"),
        ("`-n` of a search", f"{search.MAX_HITS:,}", "Refused"),
        ("`-n` of `kb log`", f"{MAX_CHANGES:,}", "Refused"),
        ("`--depth` of links", f"{link_graph.MAX_DEPTH}", "Refused. Each list is cut at 1,000"),
        ("A note", size(stored.MAX_NOTE_BYTES), "Refused"),
        ("Its name or source", size(stored.MAX_FIELD_BYTES), "Refused"),
        ("An export or a sync", size(exchange.MAX_TOTAL_BYTES), "Refused"),
        ("A capture", size(captures.MAX_RAW_BYTES), "Refused"),
        ("A new record", size(append.MAX_RECORD_BYTES), "Refused"),
        ("An SQL query", size(sql.MAX_QUERY_BYTES), "Refused"),
        ("Its time", f"{sql.MAX_SECONDS} s", "Stopped"),
        ("Its result", size(sql.MAX_BYTES), "Cut. A value over a quarter of that is an error"),
        ("A lease", f"{leases.MAX_SECONDS // 86400} days", "Refused"),
        (
            "The card",
            f"{card.MAX_TOKENS:,} tokens, {card.MAX_CHARACTERS:,} characters",
            "Cut, and it says so",
        ),
    )


PARTS = {
    "shared flags": shared_part,
    "objects": objects_part,
    "methods": methods_part,
    "tools": tools_part,
    "limits": limits_part,
}


def generated(text):
    def block(match):
        line, _, types = match[1].partition(": ")
        body = PARTS[line]() if line in PARTS else command_part(line, types)
        return f"<!-- {match[1]} -->\n{body}\n<!-- end -->"

    return BLOCK.sub(block, text)


if __name__ == "__main__":
    FILE.write_text(generated(FILE.read_text(encoding="utf-8")), encoding="utf-8")
