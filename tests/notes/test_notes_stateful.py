"""Notes, moves, harvests and git in any order: no fact is lost, doubled or put on another page."""

import re
import subprocess
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from kb import Refused, Wiki

from support import commit_all, git, write_files

PICK = st.integers(0, 5)
NAMES = st.sampled_from(["a", "b", "c", "sub/a"])
# How git gets into a state, and the way out that drops whatever was done meanwhile.
DETOURS = [
    ("rebase --force-rebase --exec false HEAD~1", "rebase --abort"),
    ("revert --no-commit --no-edit HEAD", "revert --abort"),
    ("switch --detach", "switch --force main"),
    ("bisect start", "bisect reset"),
]


class Loop(RuleBasedStateMachine):
    """Each page holds a mark that moves with its text, and each fact is meant for one mark."""

    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        self.numbers, self.facts, self.way_back = count(), {}, None
        self.add_page("a")
        self.add_page("b")
        self.wiki = Wiki(self.root)

    def texts(self):
        return {
            str(file.relative_to(self.root)): file.read_text() for file in sorted(self.root.rglob("*.md"))
        }

    def page(self, pick):
        paths = list(self.texts())
        return paths[pick % len(paths)]

    @precondition(lambda self: not self.way_back)
    @rule(name=NAMES)
    def add_page(self, name):
        if f"{name}.md" not in self.texts():
            number = next(self.numbers)
            commit_all(write_files(self.root, {f"{name}.md": f"# Page {number}\n\nmark{number}x\n"}))

    @rule(pick=PICK, linked=st.none() | PICK)
    def note(self, pick, linked):
        path, fact = self.page(pick), f"fact{next(self.numbers)}x"
        link = "" if linked is None else f" see [[{self.page(linked).removesuffix('.md')}]]"
        self.wiki.note(path, fact + link, source="s")
        self.facts[fact] = re.search(r"mark\d+x", self.texts()[path])[0]

    @rule(pick=PICK, name=NAMES)
    def move(self, pick, name):
        if f"{name}.md" not in self.texts():
            with suppress(Refused):
                self.wiki.move(self.page(pick), f"./{name}.md", apply=True, force=True)

    @rule(thin=PICK, into=PICK)
    def merge(self, thin, into):
        if self.page(thin) != self.page(into):
            with suppress(Refused):
                self.wiki.merge(self.page(thin), self.page(into), apply=True, force=True)

    @rule(commit_fails=st.booleans())
    def harvest(self, commit_fails=False):
        if ids := [note.id for note in self.wiki.inbox().notes]:
            git(self.root, "config", "commit.cleanup", "no-such-mode" if commit_fails else "strip")
            failures = self.wiki.apply_notes(ids).failures
            git(self.root, "config", "--unset", "commit.cleanup")
            assert self.way_back or commit_fails or not failures

    @precondition(lambda self: not self.way_back)
    @rule(detour=st.sampled_from(DETOURS))
    def leave_the_branch(self, detour):
        commit_all(self.root)
        commit_all(write_files(self.root, {"other.txt": str(next(self.numbers))}))
        subprocess.run(["git", "-C", self.root, *detour[0].split()], capture_output=True)
        self.way_back = detour[1]

    @precondition(lambda self: self.way_back)
    @rule()
    def come_back(self):
        git(self.root, *self.way_back.split())
        self.way_back = None

    @invariant()
    def each_fact_is_pending_or_written_once_on_its_page(self):
        texts = self.texts()
        pending = {note.text.split()[0]: note.path for note in self.wiki.inbox().notes}
        for fact, mark in self.facts.items():
            [own] = [path for path, text in texts.items() if mark in text]
            written = [path for path, text in texts.items() for _ in re.findall(fact, text)]
            assert written == [own] or (not written and fact in pending)
            assert pending.get(fact, own) == own

    def teardown(self):
        if self.way_back:
            self.come_back()
        self.harvest()
        assert self.wiki.inbox().notes == []
        self.each_fact_is_pending_or_written_once_on_its_page()
        committed = git(self.root, "grep", "-h", "", "main", "--", "*.md")
        assert [committed.count(fact) for fact in self.facts] == [1] * len(self.facts)


@pytest.mark.parametrize("examples", [6, pytest.param(40, marks=pytest.mark.release)])
def test_any_order(examples):
    run_state_machine_as_test(Loop, settings=settings(max_examples=examples, stateful_step_count=16))
