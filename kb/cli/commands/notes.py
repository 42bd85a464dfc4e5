"""`kb note` and `kb harvest`."""

import os
import shlex
from typing import Any

import click

from kb.base.encoding import decode
from kb.base.files import MIB
from kb.base.phrases import counted
from kb.base.wiki_names import command_for
from kb.cli.arguments import FLAGGED_ID, Kind, pages_named, words_argument
from kb.cli.command import Call, KbCommand, Words, force_option, full_option
from kb.cli.stdin import STDIN_SECONDS, is_piped, read_stdin
from kb.errors import KbError
from kb.notes.adding import NoteNotSaved, editable_file
from kb.notes.stored import KINDS
from kb.render.notes import render_queued
from kb.results import HANDOVER, NoteKind

_LONGEST_WORD_BYTES = 24
_LOOKUP_STDIN_SECONDS = 2.0


def _is_text(call: Call, word: str) -> bool:
    """More than a word: it has spaces, or is as long as a sentence in a script that has none."""
    return len(word.split()) > 1 or len(os.fsencode(word)) > _LONGEST_WORD_BYTES


def _is_note(call: Call, words: Words) -> bool:
    """`kb note taking apps` has the shape of a note, but is a search."""
    name, *text = words
    if len(text) > 1:
        return False
    if text and (_is_text(call, text[0]) or not text[0].replace("-", "").isalnum()):
        return True
    meanings = pages_named(call, name)
    if meanings == 1 and not pages_named(call, " ".join(["note", *words])):
        return True
    return not text and is_piped(STDIN_SECONDS if meanings else _LOOKUP_STDIN_SECONDS)


_NOTE = Kind("a page's name, then the text in quotes", _is_note, _is_text, is_page=True, completes="page")


@click.command("note", cls=KbCommand)
@words_argument('NAME ["TEXT"]', _NOTE)
@click.option("--source", metavar="TEXT", help="Where it comes from: a commit, a URL, who said it.")
@click.option(
    "--kind",
    type=click.Choice(KINDS, case_sensitive=False),
    metavar="KIND",
    help=f"{', '.join(KINDS)}. Default: fact.",
)
@click.option("--replaces", metavar="OLD", help="The page's words that are wrong. TEXT takes their place.")
@click.option("--author", metavar="WHO", help="Who says so. Default: KB_AUTHOR, your setting, or USER@HOST.")
@force_option
def note_command(
    call: Call, words: Words, source: str | None, kind: "NoteKind | None", **options: Any
) -> None:
    """Queue what you learned about a page, for its owner to review.

    Works from any folder, and never changes the wiki. Without TEXT, or with -, it is read from stdin.
    A handover says where you stopped: it shows with the page until the next, and is never harvested.

    OLD must stand once outside the Timeline, or else once in it; line breaks do not matter. If it or its
    sentence has changed by the harvest, the note waits. A plain note is matched to its line by shared
    words alone. Once harvested, it stays above that line in lookups until the page is checked.
    """
    name, text = words[0], " ".join(words[1:])
    if words[1:] in ((), ("-",)):
        patience, instead = None if text else STDIN_SECONDS, 'the text as in `kb note NAME "TEXT"`'
        text = decode(
            read_stdin(MIB, patience=patience, instead=instead)
        )  # past a note's limit, however encoded
    try:
        wiki = call.open()
    except KbError as error:
        raise NoteNotSaved(str(error), name, text, source, kind or "fact", options["replaces"]) from None
    note = wiki.note(name, text, source=source, kind=kind or "fact", **options)
    file = editable_file(wiki.config, note.path) if note.path and kind != HANDOVER else None
    call.answer(
        note, render_queued(note, file, command_for(wiki.config.root, wiki.config.cwd)), note.warnings
    )


@click.command("harvest", cls=KbCommand)
@words_argument("[--apply ID...]", FLAGGED_ID, required=False)
@click.option("--review", is_flag=True, help="Decide on each note in the terminal, then commit once.")
@click.option("--apply", is_flag=True, help="Write the notes with these ids into their pages, and commit.")
@click.option("--apply-all", is_flag=True, help="Do that for corrections, and for notes on new subjects.")
@click.option("--save", is_flag=True, help="Also write the table to a file, which `kb status` names.")
@full_option
@click.option("--force", is_flag=True, help="Overrule a lease, or allow a credential.")
def harvest_command(
    call: Call,
    words: Words,
    review: bool,
    apply: bool,
    apply_all: bool,
    save: bool,
    full: bool,
    force: bool,
) -> int:
    """Review the pending notes, and write them into their pages.

    Without a flag it changes nothing, and prints a table of the notes and the stale pages.

    In a review, e edits the note, s picks a section, f another page, and q stops and commits; Ctrl-C writes
    nothing. An approval holds for the page under which you saw the note, in a review or in the last listing.
    One that has been refiled since stays pending.
    """
    from kb.render.harvest import render_harvested

    if words and not apply and FLAGGED_ID.fits(call, words):
        raise KbError(f"nothing was done. Did you mean: kb harvest --apply {shlex.join(words)}")
    if bool(words) != apply or review + apply + apply_all + save > 1 or (review and call.as_json):
        raise KbError(
            "use `kb harvest [--save]` to review, then `kb harvest --apply ID...` to approve. "
            "--review and --apply-all each stand alone"
        )
    wiki = call.open()
    if apply:
        ids = (id for word in words for id in word.replace(",", " ").split() or [word])
        result = wiki.apply_notes(ids, force=force)
    elif apply_all:
        result = wiki.apply_all_notes(force=force)
    elif review:
        from kb.cli.review import walk

        walk(choices := wiki.review(force=force), call.caller)
        if choices.dropped:
            call.caller.say(f"Dropped {counted(len(wiki.drop_notes(choices.dropped).notes), 'note')}.")
        result = wiki.apply_notes(choices.approvals, force=force)
    else:
        from kb.upkeep.harvest_table import table_text

        table = wiki.harvest(save=save)
        call.answer(table, table_text(table, full=full))
        return 0
    advice = (
        "those notes are still pending, unless dropped. Mend that and run it again: it writes nothing twice"
    )
    text = render_harvested(result) or ("" if result.failures else "No note was written.")
    call.answer(result, text, result.failures and [*result.failures, advice])
    return 2 if result.failures else 0
