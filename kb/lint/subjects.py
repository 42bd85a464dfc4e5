"""Which pages and names stand for one subject."""

import posixpath
import re
from collections import defaultdict

from kb.base.names import fold
from kb.lint.survey import Survey
from kb.lint.words import words
from kb.pages.parse import is_filed_away
from kb.results import Page

_SUBJECT_KEYS = ("subject", "about", "entity")
_OWNER_KEYS = ("project", "service", "product")  # a task names its project too, and has its own status
# Their status is the document's, whatever it is about.
_DOCUMENT_TYPES = set("adr decision issue meeting plan proposal rfc runbook spec task ticket".split())
_PROFILE_NAMES = set("about home index introduction notes overview readme status summary".split())
_SECTION_NAMES = _PROFILE_NAMES.union("architecture design plan roadmap spec tasks todo untitled".split())
_PROPER_NAME = re.compile(r"[A-Z][\w.-]+(?: [A-Z][\w.-]+){0,2}")
_PRONOUNS = set("it this that these those they all both each one everything nothing there he she".split())


class Subjects:
    """A subject's key is the path of one of its pages, or the folded name of a thing with no page."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._joined: dict[str, str] = {}
        self._is_name: dict[str, bool] = {}
        namesakes: dict[str, dict[str, Page]] = defaultdict(dict)
        for page in filter(_stands_for_subject, survey.written_pages()):
            for name in (page.title, *page.aliases):
                namesakes[fold(name)][page.path] = page
            if page.status and (subject := self._declared(page)):
                self._join(subject, page.path)
        self._shared_names: set[str] = set()
        for name, pages in namesakes.items():
            if len(pages) > 1 and self._are_one(name, list(pages.values())):
                self._join(*pages)
                self._shared_names.add(name)

    def of_page(self, page: Page) -> str:
        return self._key(page.path)

    def of_name(self, name: str) -> str:
        return self._key(fold(name))

    def is_ambiguous(self, name: str) -> bool:
        """Whether, without a link, it may mean several subjects."""
        if name.lower() in _PRONOUNS | _SECTION_NAMES:
            return True
        return fold(name) not in self._shared_names and self._survey.resolver.is_ambiguous(name)

    def is_proper_name(self, name: str) -> bool:
        return not self.is_ambiguous(name) and self._reads_as_name(name)

    def _reads_as_name(self, name: str) -> bool:
        """False for "Logging" in a wiki that also writes "logging": two pages may mean two things by it."""
        if name not in self._is_name:
            self._is_name[name] = bool(_PROPER_NAME.fullmatch(name)) and not self._is_in_prose(name.lower())
        return self._is_name[name]

    def _is_in_prose(self, phrase: str) -> bool:
        survey, written = self._survey, re.compile(rf" (?<=\w ){re.escape(phrase)}[.,]?(?!\S)")
        pages = (page for page in survey.written_pages() if written.search(survey.text(page)))
        return any(written.search(survey.prose(page), len(survey.head(page))) for page in pages)

    def _declared(self, page: Page) -> str | None:
        """What its front matter says that it is about."""
        for key in _SUBJECT_KEYS + _OWNER_KEYS:
            if len(values := page.fields.get(key, [])) != 1:
                continue
            is_profile = set(words(page.title)) <= {*words(values[0]), *_PROFILE_NAMES, key}
            if key in _SUBJECT_KEYS or is_profile or (page.type or "").lower() in ("status", key):
                named = self._survey.resolver.pages_named(page.path, values)
                return named[0].path if named else fold(values[0]) or None
        return None

    def _are_one(self, name: str, pages: list[Page]) -> bool:
        """Folders often repeat a title for different things: atlas/Roadmap and beacon/Roadmap."""
        owners = {fold(value) for page in pages for key in _OWNER_KEYS for value in page.fields.get(key, [])}
        if name in _SECTION_NAMES or len(owners) > 1:
            return False
        folders = {posixpath.dirname(page.path) for page in pages}
        is_alias = any(fold(page.title) != name for page in pages)
        if len(folders) == 1 or is_alias:
            return True
        parents = (self._survey.resolver.resolve("", "wiki", posixpath.basename(path)) for path in folders)
        are_parts = "" not in folders and all(parent and parent.status for parent in parents)
        return not are_parts and self._reads_as_name(pages[0].title)

    def _join(self, first: str, *others: str) -> None:
        for other in others:
            if self._key(other) != self._key(first):
                self._joined[self._key(other)] = self._key(first)

    def _key(self, key: str) -> str:
        while key in self._joined:
            key = self._joined[key]
        return key


def is_snapshot(page: Page) -> bool:
    """A day's note, a post or an earlier version: it tells how things once stood."""
    is_replaced = page.successors or (page.status or "").lower().startswith(("super", "replaced"))
    is_post = "date" in page.fields and not page.updated
    return bool(is_replaced or is_post or page.day or is_filed_away(page.path))


def _stands_for_subject(page: Page) -> bool:
    return not is_snapshot(page) and (page.type or "").lower() not in _DOCUMENT_TYPES
