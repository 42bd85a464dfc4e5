"""`kb page`: creating and editing one page."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from kb.cli.commands.links import links_command
from kb.cli.commands.move import merge_command, mv_command
from kb.cli.common import KbGroup, complete_page_name, emit, open_wiki, wants_json
from kb.cli.writing import (
    STDIN_SECONDS,
    commit_note,
    has_options,
    read_stdin,
    search_instead,
    unknown_page_advice,
)
from kb.errors import KbError
from kb.pages.files import MAX_PAGE_BYTES
from kb.text.encoding import decode
from kb.wiki.whole import Wiki

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kb.upkeep.edits.results import EditResult

_DONE = {"new": "Created", "write": "Wrote", "append": "Added to", "set": "Changed", "checked": "Checked"}

_words = click.argument("words", nargs=-1, required=True, metavar="NAME", shell_complete=complete_page_name)
_if_hash = click.option(
    "--if-hash", metavar="HASH", help="Only if the page still has this hash, from kb get."
)
_section = click.option("--section", metavar="HEADING", help="Only this section. NAME#Heading is the same.")
_text = click.option("--text", metavar="TEXT", help="The text, instead of stdin. - waits for stdin.")
_force = click.option(
    "--force", is_flag=True, help="Allow a large cut, or text that looks like a placeholder."
)


@click.group("page", cls=KbGroup, invoke_without_command=True)
@click.pass_context
def page_command(ctx: click.Context) -> None:
    """Create, edit, move and merge pages safely, or show their links."""
    if ctx.invoked_subcommand is None:
        if wants_json():
            raise KbError(f"`kb page` needs one of: {', '.join(page_command.list_commands(ctx))}")
        click.echo(ctx.get_help())


@page_command.command("new")
@_words
@click.option("--type", "kind", metavar="TYPE", help="project, concept, person, decision or opinion. Needed.")
@click.option("--title", metavar="TEXT", help="Default: from the name.")
@click.option("--summary", metavar="TEXT", help="The opening sentence, which searches show.")
@click.option("--text", metavar="TEXT", help="The body, instead of the template's headings. - reads stdin.")
@click.option("--private", is_flag=True, help="Mark the page private.")
@click.option("--force", is_flag=True, help="Allow a name that a page in another folder has.")
def new_command(
    words: tuple[str, ...],
    kind: str | None,
    title: str | None,
    summary: str | None,
    text: str | None,
    private: bool,
    force: bool,
) -> None:
    """Create a page from a template. NAME may be a path."""
    if kind is None:
        search_instead("`kb page new NAME` needs --type project, concept, person, decision or opinion")
    body = _piped_text(None) if text == "-" else text
    name = " ".join(words)
    _report(
        open_wiki().new_page(
            name, kind, title=title, summary=summary, text=body, private=private, force=force
        )
    )


@page_command.command("write")
@_words
@_section
@_text
@_if_hash
@_force
def write_command(
    words: tuple[str, ...], section: str | None, text: str | None, if_hash: str | None, force: bool
) -> None:
    """Replace a page, or one section, with the text on stdin.

    Text without front matter keeps the page's own. A section keeps its heading unless the text has one.
    """
    words, text = _dash_as_text(words, text)
    with _editing(words) as wiki:
        text = _given_text(text)
        _report(wiki.write_page(words[0], text, section=section, if_hash=if_hash, force=force))


@page_command.command("append")
@_words
@_section
@_text
@_if_hash
@_force
def append_command(
    words: tuple[str, ...], section: str | None, text: str | None, if_hash: str | None, force: bool
) -> None:
    """Add the text on stdin to the end of a page or section."""
    words, text = _dash_as_text(words, text)
    with _editing(words) as wiki:
        text = _given_text(text)
        _report(wiki.append(words[0], text, section=section, if_hash=if_hash, force=force))


@page_command.command("set")
@click.argument(
    "words", nargs=-1, required=True, metavar="NAME KEY VALUE...", shell_complete=complete_page_name
)
@click.option("--add", is_flag=True, help="Add the values to the key's list.")
@click.option("--unset", is_flag=True, help="Remove the key.")
@_if_hash
@_force
def set_command(words: tuple[str, ...], add: bool, unset: bool, if_hash: str | None, force: bool) -> None:
    """Set one front matter key. Tags, aliases, repo and url take several values."""
    from kb.upkeep.edits.fields import LIST_KEYS

    values = list(words[2:])
    if unset and (add or len(words) != 2):
        raise KbError("--unset takes no value. Write: kb page set NAME KEY --unset")
    if not unset and (not values or (len(values) > 1 and not add and words[1].lower() not in LIST_KEYS)):
        search_instead("`kb page set` takes NAME KEY VALUE, with quotes around any that has spaces")
    value = None if unset else values[0] if len(values) == 1 else values
    with _editing(words[:1]) as wiki:
        _report(wiki.set_field(words[0], words[1], value, add=add, if_hash=if_hash, force=force))


@page_command.command("checked")
@_words
@_if_hash
def checked_command(words: tuple[str, ...], if_hash: str | None) -> None:
    """Record that a page is still true: set `updated:` to today."""
    with _editing(words) as wiki:
        _report(wiki.mark_checked(words[0], if_hash=if_hash))


for _command in (mv_command, merge_command, links_command):
    page_command.add_command(_command)


@contextmanager
def _editing(words: tuple[str, ...]) -> Iterator[Wiki]:
    """Finds the page before stdin is read, so that a careless lookup never waits for input."""
    if len(words) > 1:
        takes_text = "text" in click.get_current_context().params
        if takes_text and any(" " in word for word in words[1:]):  # quoted, so no lookup
            raise KbError("nothing was changed: pass the text with --text, or on stdin")
        search_instead("give one NAME, in quotes if it has spaces" + ", and text on stdin" * takes_text)
    wiki = open_wiki()
    with unknown_page_advice(explain=not has_options()):
        wiki.page(words[0])
        yield wiki


def _dash_as_text(words: tuple[str, ...], text: str | None) -> tuple[tuple[str, ...], str | None]:
    """`NAME -` is `NAME --text -`."""
    return (words[:1], "-") if words[1:] == ("-",) and text is None else (words, text)


def _given_text(text: str | None) -> str:
    if text is None:
        return _piped_text(STDIN_SECONDS)
    return _piped_text(None) if text == "-" else text


def _piped_text(patience: float | None) -> str:
    data = read_stdin(MAX_PAGE_BYTES, patience=patience, instead="the text with --text")
    if len(data) > MAX_PAGE_BYTES:
        raise KbError("the text is over 16 MiB. Split it over several pages")
    return decode(data)[0]


def _report(result: "EditResult") -> None:
    done = _DONE[result.action] if result.changed else "No change to"
    lines = [f"{done} {result.path} (hash {result.hash}).{commit_note(result.commit)}"]
    emit(result, "\n".join(lines + [f"Note: {warning}" for warning in result.warnings]))
