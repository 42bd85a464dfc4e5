"""`kb harvest --review`: the questions and answers in the terminal."""

import os
from dataclasses import replace

import click

from kb.base.credentials import redacted
from kb.base.names import is_timeline
from kb.base.terminal import rows
from kb.cli.caller import Caller
from kb.errors import KbError
from kb.notes.placing import Approval, as_approved
from kb.notes.review import Review
from kb.render.harvest import render_diff, render_under_review

_HELP = """y  approve the note, as the diff shows it
n  skip it: it stays pending
e  edit its words in $EDITOR
r  let it replace the passage shown; a second r opens the new passage in $EDITOR
s  choose a section for it
f  refile it under another page
d  drop it
q  stop, and commit what you approved. Ctrl-C stops without writing"""


def walk(review: Review, caller: Caller) -> None:
    """Until no note waits, or the reviewer stops."""
    if not (os.isatty(0) and os.isatty(1)):
        raise KbError("--review needs a terminal. Else read `kb harvest`, then: kb harvest --apply ID...")
    try:
        while review.waiting and _Turn(review, caller).is_decided():
            pass
    except EOFError:
        caller.say("")


class _Turn:
    """One note. Each answer but the last changes `_approval`, and the note is shown again."""

    def __init__(self, review: Review, caller: Caller) -> None:
        self._review, self._caller = review, caller
        self._approval = Approval(id=review.waiting[0].id)

    def is_decided(self) -> bool:
        review, count = self._review, len(self._review.waiting)
        answers = {
            "y": lambda: review.approve(self._approval),
            "n": review.skip,
            "e": self._edit,
            "r": self._replace,
            "s": self._choose_section,
            "f": self._refile,
            "d": review.drop,
        }
        self._show()
        while len(review.waiting) == count:
            key = input(f"({review.total - count + 1}/{review.total}) Approve [y,n,e,r,s,f,d,q,?]? ")
            if (key := key.strip().lower()) in ("q", "quit"):
                return False
            if not (answer := answers.get({"yes": "y", "no": "n"}.get(key, key))):
                self._caller.say(_HELP)
                continue
            try:
                answer()
            except (KbError, click.ClickException) as error:
                self._caller.warn(str(error))
        return True

    def _show(self) -> None:
        review, colour, advice = self._review, self._caller.colour, None
        note = as_approved(review.waiting[0], self._approval)
        try:
            advice = review.advice(self._approval)
            diff = render_diff(review.diff(self._approval), colour)
        except KbError as error:
            self._caller.say(render_under_review(note, advice, colour))
            self._caller.warn(str(error))
        else:
            self._caller.say(render_under_review(note, advice, colour))
            self._caller.say(diff)

    def _change(self, approval: Approval) -> None:
        self._approval = approval
        self._show()

    def _edit(self) -> None:
        note = as_approved(self._review.waiting[0], self._approval)
        if text := _edited(note.text):
            self._change(replace(self._approval, text=text, source=note.source and redacted(note.source)))

    def _replace(self) -> None:
        was = self._approval
        passage = self._review.advice(was).passage
        if passage is None:
            raise KbError("no passage of the page resembles this note. Choose a section with s")
        if is_timeline(passage.heading):
            raise KbError("that passage is in the Timeline, which tells what was. Add the note to it with y")
        approval = replace(was, section=None, replaces=passage.text, line=passage.line)
        words = self._review.replacement(approval)
        if was.replaces or not (passage.is_prose and words):  # the note alone would lose its markup
            approval.by = _edited(was.by or (words if passage.is_prose and words else passage.text))
            if approval.by is None:
                return
        self._change(approval)

    def _choose_section(self) -> None:
        headings = dict(enumerate(dict.fromkeys([*self._review.sections(), "Timeline"]), 1))
        self._caller.say(rows([f"{number:>3}  {heading}" for number, heading in headings.items()]))
        if given := input("Section (its number or heading)? ").strip():
            section = headings.get(int(given), given) if given.isdecimal() else given
            approval = replace(self._approval, section=section, replaces=None, by=None)
            self._review.diff(approval)
            self._change(approval)

    def _refile(self) -> None:
        if name := input("Page? ").strip():
            self._review.refile(name)
            self._change(replace(self._approval, section=None, replaces=None, by=None))


def _edited(text: str) -> str | None:
    """None if the editor was left with nothing in it."""
    return (click.edit(redacted(text) + "\n", extension=".md", require_save=False) or "").strip() or None
