"""One pass over the pending notes, in which each sees the page as the earlier choices leave it."""

from dataclasses import replace
from difflib import unified_diff

from kb.base.credentials import redacted
from kb.base.phrases import lease_terms
from kb.errors import NoAnswer
from kb.notes.advice import NoteAdvice, advise
from kb.notes.inbox import assign_note, list_for_review
from kb.notes.leases import others_leases
from kb.notes.placing import Approval, Placing, as_approved, replacement_for
from kb.pages.parse import parse_page
from kb.results import Note
from kb.search.view import View
from kb.write.page_file import PageFile, read_page


class Review:
    """Pages are changed only in memory. Give `approvals` to `apply_notes`, and `dropped` to `drop_notes`."""

    def __init__(self, view: View, force: bool) -> None:
        self._view, self._force = view, force
        self.waiting = view.read(list_for_review).notes  # the first is up
        self.total = len(self.waiting)
        self.approvals: list[Approval] = []
        self.dropped: list[str] = []
        self._drafts: dict[str, PageFile] = {}

    def advice(self, approval: Approval) -> NoteAdvice:
        """On the first note as it would be approved, against its page as it is saved."""
        notes = [as_approved(self.waiting[0], approval)]
        return self._view.read(lambda reader: advise(reader, notes))[0]

    def sections(self) -> list[str]:
        page = self._page()
        return [
            heading
            for _, heading, _ in parse_page(self._view.cache.config, page.path, page.text).page.outline
        ]

    def replacement(self, approval: Approval) -> str:
        """What would take a passage's place."""
        note, page = as_approved(self.waiting[0], approval), self._page()
        return self._view.read(lambda reader: replacement_for(reader, note, page, approval))

    def diff(self, approval: Approval) -> list[str]:
        """Raises what `approve` would."""
        before, after = (redacted(page.text) for page in (self._page(), self._placed(approval)))
        return list(unified_diff(before.split("\n"), after.split("\n"), lineterm="", n=2))[2:]

    def approve(self, approval: Approval) -> None:
        page = self._placed(approval)
        self._drafts[page.path] = page
        self.approvals.append(replace(approval, seen=self.waiting[0]))
        self.skip()

    def drop(self) -> None:
        self.dropped.append(self.waiting.pop(0).id)

    def skip(self) -> None:
        del self.waiting[0]

    def refile(self, name: str) -> Note:
        """This alone is saved at once."""
        self.waiting[0] = assign_note(self._view.reader(), self.waiting[0].id, name)
        return self.waiting[0]

    def _page(self) -> PageFile:
        path = self.waiting[0].path
        page = path and self._view.read(lambda reader: reader.page_at(path))
        if not page or page.generated:
            raise NoAnswer(f"the note {'is on a generated page' if page else 'has no page'}. Refile it")
        return self._drafts.get(page.path) or read_page(self._view.cache.config, page.path)

    def _placed(self, approval: Approval) -> PageFile:
        page, note = self._page(), self.waiting[0]
        if (lease := self._view.read(others_leases).get(page.path)) and not self._force:
            raise NoAnswer(f"{page.path} is {lease_terms(lease)}. Leave the note for later")
        placing = Placing(self._view.reader(), page, self._force)
        placing.place([(note, approval)])
        if placing.refused:
            raise placing.refused[note.id]
        return placing.page
