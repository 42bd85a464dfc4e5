"""A set's expected names and sections, as the wiki's pages and headings of today."""

from dataclasses import dataclass

from kb.base.names import fold
from kb.errors import KbError
from kb.evaluation.sets import Lookup, LookupSet
from kb.index.reader import Reader
from kb.pages.markdown import plain_text
from kb.results import Page
from kb.search.resolve import locate_with_records

_FAULTS_SHOWN = 10


@dataclass(frozen=True)
class Answer:
    lookup: Lookup
    pages: list[Page]
    section: str | None

    @property
    def paths(self) -> list[str]:
        return [page.path for page in self.pages]

    def headings(self) -> list[tuple[Page, int]]:
        """Each heading that `section` names: its page, and its place in that page's outline."""
        return [
            (page, position)
            for page in self.pages
            for position, (_, heading, _) in enumerate(page.outline)
            if self.section and same_heading(self.section, heading)
        ]


def same_heading(one: str, other: str) -> bool:
    """Either may be Markdown or plain text. Plain text can look like markup, so both readings count."""
    return not {fold(one), fold(plain_text(one))}.isdisjoint({fold(other), fold(plain_text(other))})


def find_answers(reader: Reader, lookup_set: LookupSet) -> list[Answer]:
    """Refuses a name that is not exactly one page: it would score as the ranker's miss."""
    answers, faults = [], []
    for number, lookup in enumerate(lookup_set.lookups, 1):
        pages, section = {}, lookup.section
        for name in lookup.expect:
            matches, heading = locate_with_records(reader, name)
            if len(matches) == 1:
                pages[matches[0].page.path] = matches[0].page
                section = section or heading
            else:
                shown = "an expected page" if lookup_set.held_out else repr(name)
                fault = "names several pages" if matches else "does not exist"
                faults.append(f"\n  lookup {number}: {shown} {fault}")
        answers.append(Answer(lookup, list(pages.values()), section))
    if faults:
        more = f"\n  and {len(faults) - _FAULTS_SHOWN} more" if len(faults) > _FAULTS_SHOWN else ""
        raise KbError(
            f"{lookup_set.file} does not fit the wiki in {reader.config.pages}. Check --wiki, "
            f"correct `expect`, or add a redirect:{''.join(faults[:_FAULTS_SHOWN])}{more}"
        )
    return answers
