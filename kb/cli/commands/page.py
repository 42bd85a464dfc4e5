"""`kb page` and `kb log`."""

from collections.abc import Callable
from typing import Any

import click

import kb
from kb.base.encoding import decode
from kb.base.files import MIB
from kb.cli.arguments import FILE, NAME, Kind, pages_named, words_argument
from kb.cli.command import Call, KbCommand, KbGroup, Words, publish_option
from kb.cli.stdin import STDIN_SECONDS, read_given, read_stdin
from kb.errors import KbError
from kb.pages.files import MAX_PAGE_BYTES
from kb.render.edits import render_edit, render_edits, render_history, render_links, render_restructuring
from kb.render.graph import DRAWINGS

_name = words_argument("NAME", NAME)
_if_hash = click.option("--if-hash", metavar="HASH", help="Only if it still has this hash, from kb get.")
_section = click.option("--section", metavar="HEADING", help="Only this section. NAME#Heading is the same.")
_force = click.option(
    "--force", is_flag=True, help="Overrule a lease, or allow a cut, a placeholder or a credential."
)
_TEXT = Kind(as_value=lambda word: word if " " in word else None)
_ABOUT = """Create, edit, move and merge pages safely, or show their links.

To read a page, use `kb get`, and for its history `kb log`. To delete one, use `git rm FILE` or, to keep
its links, `kb page merge`.
"""
page_command = KbGroup("page", _ABOUT)


def _text_edit(function: Callable[..., None]) -> Callable[..., None]:
    text = click.option("--text", metavar="TEXT", type=_TEXT, help="The text, instead of stdin.")
    dash = click.argument("dash", required=False, metavar="[-]", type=click.Choice(["-"]))
    return click.argument("name", type=NAME)(dash(_section(text(_if_hash(_force(publish_option(function)))))))


_MOVE_OPTIONS = [
    click.Option(["--apply"], is_flag=True, help="Do it. Without this, only the plan is shown."),
    click.Option(["--plan"], metavar="FILE", help="Many at once, a pair on each line. - reads stdin."),
    click.Option(["--force"], is_flag=True, help="Overrule a lease, or let an old name lead elsewhere."),
]


@page_command.command("new")
@_name
@click.option("--type", metavar="TYPE", help="project, concept, person, decision, opinion or your own.")
@click.option("--repo", metavar="DIR", help="Bind this repo, and draft a project page from its README.")
@click.option("--title", metavar="TEXT", help="The page's title. Default: from the name.")
@click.option("--summary", metavar="TEXT", help="The opening sentence, which searches show.")
@click.option("--text", metavar="TEXT", help="The body, instead of the template's headings. - reads stdin.")
@click.option("--private", is_flag=True, help="Mark the page private.")
@click.option("--force", is_flag=True, help="Allow a namesake in another folder, or a credential.")
def new_command(call: Call, words: Words, text: str | None, **options: Any) -> None:
    """Create a page from a template. NAME may be a path.

    It goes beside the others of its type, and copies their kind of front matter. NAME is a path if it has a
    page's suffix, an existing folder or only lower-case slugs, and otherwise a title.

    The template is TYPE.md in your app's templates folder or in templates/, the folder's _template.md or
    Hugo's archetype. kb fills in {{title}}, {{date}}, {{time}} and {{date:FORMAT}}, and runs no code.
    """
    if options["type"] is None and options["repo"] is None:
        raise click.UsageError("Missing option '--type', or '--repo' for a project")
    _report(call, call.open().new_page(" ".join(words), text=text and _given_text(text), **options))


@page_command.command("write")
@_text_edit
def write_command(call: Call, name: str, dash: str | None, text: str | None, **options: Any) -> None:
    """Replace a page, or one section, with the text on stdin.

    Text without front matter keeps the page's own. A section keeps its heading unless the text has one.
    With - after NAME, kb waits for stdin without a limit.

    Footnotes and link definitions that are still in use are kept.

    For a week, kb keeps checksums of the lines that `kb get` showed each caller: a Wiki object, or else
    KB_AUTHOR and the agent's session. Callers with neither count as one, for an hour. What you never
    opened is simply overwritten, unless you pass --if-hash.
    """
    _report(call, call.open().write_page(name, _text_for(call, name, text, dash), **options))


@page_command.command("append")
@_text_edit
def append_command(call: Call, name: str, dash: str | None, text: str | None, **options: Any) -> None:
    """Add the text on stdin to the end of a page or section.

    A missing Timeline section is made. With - after NAME, kb waits for stdin without a limit.

    The text joins a closing list or table, above its block id or a plug-in's settings.
    """
    _report(call, call.open().append(name, _text_for(call, name, text, dash), **options))


@page_command.command("replace")
@_name
@click.option("--old", required=True, metavar="TEXT", help="Exactly as the page has it, once.")
@click.option("--new", required=True, metavar="TEXT", help="What it becomes. May be empty.")
@_section
@_if_hash
@_force
@publish_option
def replace_command(call: Call, words: Words, **options: Any) -> None:
    """Change one exact piece of a page's text."""
    _report(call, call.open().replace(" ".join(words), **options))


@page_command.command("set")
@click.argument("name", type=NAME)
@words_argument("KEY VALUE...", Kind("a key and its value", lambda call, words: len(words) > 1))
@click.option("--add", is_flag=True, help="Add the values to the key's list.")
@click.option("--unset", is_flag=True, help="Remove the key.")
@_if_hash
@_force
@publish_option
def set_command(call: Call, name: str, words: Words, unset: bool, **options: Any) -> None:
    """Set one front matter key. Tags, aliases, repo and url take several values."""
    from kb.write.fields import LIST_KEYS

    key, *values = words
    if unset and (options["add"] or values):
        raise KbError("--unset takes no value. Write: kb page set NAME KEY --unset")
    if not (unset or len(values) == 1 or (values and (options["add"] or key.lower() in LIST_KEYS))):
        raise click.UsageError("Give one VALUE, in quotes if it has spaces")
    value = None if unset else values[0] if len(values) == 1 else values
    _report(call, call.open().set_field(name, key, value, **options))


@page_command.command("checked")
@words_argument("NAME...", NAME)
@_if_hash
@publish_option
def checked_command(call: Call, words: Words, if_hash: str | None, publish: bool) -> None:
    """Record that pages are still true: set `updated:` to today."""
    wiki = call.open()
    if len(words) == 1:
        _report(call, wiki.mark_checked(words[0], if_hash=if_hash, publish=publish))
    elif if_hash:
        raise KbError("--if-hash is for one page. Give one NAME, or use `kb page batch`")
    else:
        done = wiki.edit([kb.PageEdit(action="checked", name=name) for name in words], publish=publish)
        call.answer(done, render_edits(done))


@page_command.command("batch")
@click.argument("file", metavar="FILE|-", type=FILE)
@_force
@publish_option
def batch_command(call: Call, file: str, **options: bool) -> None:
    """Make several edits as one commit: all of them, or none.

    \b
    FILE is a JSON list, or has an object on each line:
      {"action": "replace", "name": "NAME", "old": "TEXT", "new": "TEXT"}
    The actions are new, write, append, replace, set and checked. The other
    keys are their options, and `key` and `value` for set.
    """
    from kb.write.batch_file import parse_edits

    done = call.open().edit(parse_edits(read_given(file, call.caller.cwd, MAX_PAGE_BYTES)), **options)
    call.answer(done, render_edits(done))


@page_command.command("mv", params=[*_MOVE_OPTIONS])
@click.argument("pair", nargs=2, required=False, metavar="OLD NEW", type=NAME)
@publish_option
def mv_command(call: Call, **options: Any) -> None:
    """Move or rename a page, and keep every link and old name.

    NEW is a name in the same folder, a folder such as archive/, or a path.
    With a slash after OLD, a whole folder moves with its images; a single page's images stay.

    A page that git ignores gets no redirect, and no commit message names it. The plan lists old paths that kb
    will not rewrite, such as those in code.

    A plan file has lines such as `snapcard archive/`, `Old title -> new/path` and `merge PAGE INTO`, or JSON
    as in the redirects file, and is applied as one commit.
    """
    _restructure(call, "mv", **options)


@page_command.command("merge", params=[*_MOVE_OPTIONS])
@click.argument("pair", nargs=2, required=False, metavar="PAGE INTO", type=NAME)
@publish_option
def merge_command(call: Call, **options: Any) -> None:
    """Fold a page into another, and keep its links and names.

    It is appended to INTO as a section, and passes on its aliases, `repo` and `url`.
    """
    _restructure(call, "merge", **options)


@page_command.command("links")
@_name
@click.option("--depth", default=1, metavar="N", help="How many links to follow. Default: 1.")
@click.option("--format", "form", type=click.Choice(["text", *DRAWINGS]), help="Draw them as a graph.")
def links_command(call: Call, words: Words, depth: int, form: str | None) -> None:
    """Show a page's links, backlinks and unresolved links."""
    found = call.open().links(" ".join(words), depth=depth)
    if draw := DRAWINGS.get(form or ""):
        text = draw(found)
        call.answer(found.to_dict() | {"text": text}, text)
    else:
        call.answer(found, render_links(found))


_KNOWN_NAME = Kind(
    "a page's name", lambda call, words: pages_named(call, " ".join(words)) > 0, completes="page"
)


@click.command("log", cls=KbCommand)
@words_argument("[NAME]", _KNOWN_NAME, required=False)
@click.option("-n", default=10, metavar="N", help="How many changes. Default: 10.")
@click.option("--since", metavar="WHEN", help="Only since then, and list the pages: 7d, or a date.")
def log_command(call: Call, words: Words, **options: Any) -> None:
    """Show the changes to a page or the wiki, and how to undo one."""
    history = call.open().history(" ".join(words) or None, **options)
    call.answer(history, render_history(history))


def _text_for(call: Call, name: str, text: str | None, dash: str | None) -> str:
    call.open().page(name)  # first, so that a careless lookup never waits for stdin
    return _given_text(text, dash)


def _given_text(text: str | None, dash: str | None = None) -> str:
    """`NAME -` is `NAME --text -`."""
    if text not in (None, "-"):
        return str(text)
    patience = None if text or dash else STDIN_SECONDS
    data = read_stdin(MAX_PAGE_BYTES, patience=patience, instead="the text with --text")
    if len(data) > MAX_PAGE_BYTES:
        raise KbError("the text is over 16 MiB. Split it over several pages")
    return decode(data)


def _report(call: Call, result: "kb.EditResult") -> None:
    call.answer(result, render_edit(result))


def _restructure(call: Call, action: Any, pair: Words | None, plan: str | None, **options: bool) -> None:
    from kb.write.moves.plan_file import parse_plan

    if pair and plan is None:
        moves = [kb.Move(action=action, old=pair[0], new=pair[1])]
    elif plan is not None and not pair:
        moves = parse_plan(read_given(plan, call.caller.cwd, MIB), action)
    else:
        raise click.UsageError("Give two names, or --plan FILE")
    result = call.open().restructure(moves, **options)
    call.answer(result, render_restructuring(result))
