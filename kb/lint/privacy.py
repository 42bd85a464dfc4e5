"""The publishing gate: credentials and private wording in public pages, and links to private ones."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from kb.base.credentials import find_credentials
from kb.index.schema import IS_PRIVATE, log_key
from kb.lint.survey import Fault, ResolvedLink, Survey, digest
from kb.lint.words import runs, weight, words
from kb.pages.links import ONLY_REFERS
from kb.pages.sentences import split_sentences
from kb.results import Page
from kb.search.visibility import Visibility

_QUOTE_WORDS = 8
_SENTENCE_WORDS = 6  # a shorter quote counts if it is a whole sentence of the private page
_BLOCK_END = re.compile(r"\n(?=\s*(?:[-*+>#|]|\d+\.|\n))")
_SHORT_FIELD = re.compile(r"""^["']?[\w-]+["']? ?[:=](?: ?\S+){0,3}$|^ *- \S+$""")
_HEADING = re.compile(r"\A#.*")
_REFERENCE = re.compile(r"^\[[^\]]+\]: \S+$")


def secrets(survey: Survey) -> Iterator[Fault]:
    for page in survey.pages + survey.logs:
        text = survey.text(page) if page.path not in survey.hidden and survey.is_checked(page.path) else ""
        line, counted = 1, 0
        for found in find_credentials(text):
            line, counted = line + text.count("\n", counted, found.start), found.start
            fix = "revoke it and take it out. If it is none: kb lint --only secret --update-baseline"
            message = f"holds what looks like a credential ({found.kind})"
            yield Fault(page.path, line, message, fix, subject=digest(text[found.start : found.end]))


def private_quotes(survey: Survey) -> Iterator[Fault]:
    """Findings never repeat the passage: they end up in CI logs."""
    if not (survey.hidden or survey.reader.has_key(IS_PRIVATE)):
        return
    ignored = set(Visibility(survey.reader).git_ignored())
    private = [page for page in survey.pages if (page.private or page.path in ignored) and not page.copy]
    keys = [IS_PRIVATE, *(log_key(log.path) for log in survey.logs if log.path in ignored)]
    private += [page for page in map(survey.reader.page, survey.reader.addresses(keys)) if page.log]
    for page in private:
        if "unreadable" in dict(page.problems):
            message = "the page cannot be read, so quotes of it cannot be ruled out"
            yield Fault(page.path, 1, message, "check the file's permissions")
    for link in _links_to_private(survey):
        if link.page and link.source.generated:
            message = f"is generated from {_named(link.page)}"
            yield _link_fault(link, message, "generate it again, as `kb intake` does")
        elif link.page and _is_embed(survey, link):
            message = f"embeds {_named(link.page)}"
            yield _link_fault(link, message, "take the embed out, or make this page private")
    wording = _PrivateWording(survey, private)
    for page in survey.pages if private else ():
        if page.path not in survey.hidden and survey.is_checked(page.path):
            yield from wording.quotes_in(page)


def _wording(survey: Survey, page: Page) -> list[str]:
    """The page's lines, but for short fields and link definitions, which unrelated pages share."""
    if page.log:
        return [page.record.replace("\\n", " ")]
    return [
        "" if (_SHORT_FIELD if number < page.body_line else _REFERENCE).match(line[:300]) else line
        for number, line in enumerate(survey.text(page).split("\n"), 1)
    ]


class _PrivateWording:
    def __init__(self, survey: Survey, pages: list[Page]) -> None:
        self._survey = survey
        self._runs: dict[int, str] = {}  # each run of words, with its page
        self._sentences: dict[int, dict[tuple[str, ...], str]] = defaultdict(dict)  # short ones, by start
        for page in pages:
            self._add(page)

    def _add(self, page: Page) -> None:
        lines = _wording(self._survey, page)
        own: set[int] = set()
        # A template's headings are on many pages, so a run never spans two and none counts as a sentence.
        starts = [0, *(line - 1 for _, _, line in page.outline)]
        names = [words(name) for name in (page.title, page.slug, *page.aliases)]  # a link shows these
        for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
            text = "\n".join(lines[start:end])
            own.update(runs(words(text), _QUOTE_WORDS))
            blocks = _BLOCK_END.split(_HEADING.sub("", text))
            for sentence in (words(each) for block in blocks for _, each in split_sentences(block)):
                is_short = _SENTENCE_WORDS <= weight(sentence[: _QUOTE_WORDS * 2]) < _QUOTE_WORDS
                if is_short and sentence not in names:
                    self._sentences[next(runs(sentence, _SENTENCE_WORDS))][tuple(sentence)] = page.path
        own.difference_update(*(runs(name, _QUOTE_WORDS) for name in names))
        self._runs.update(dict.fromkeys(own, page.path))

    def quotes_in(self, page: Page) -> Iterator[Fault]:
        lines = _wording(self._survey, page)
        found = words("\n".join(lines))
        quoted: dict[int, str] = {}  # by word
        whole_sentences = set()
        for start, run in enumerate(runs(found, _QUOTE_WORDS)):
            if run in self._runs:
                quoted.update(dict.fromkeys(range(start, start + _QUOTE_WORDS), self._runs[run]))
        for start, run in enumerate(runs(found, _SENTENCE_WORDS)):
            for sentence, path in self._sentences[run].items() if run in self._sentences else ():
                if tuple(found[start : start + len(sentence)]) == sentence:
                    quoted.update(dict.fromkeys(range(start, start + len(sentence)), path))
                    whole_sentences.add(start)
        line_of = [number for number, line in enumerate(lines, 1) for _ in words(line)] if quoted else []
        for _, group in groupby(enumerate(sorted(quoted)), key=lambda pair: pair[1] - pair[0]):
            passage = [at for _, at in group]
            if whole_sentences.intersection(passage) or weight([found[at] for at in passage]) >= _QUOTE_WORDS:
                message = f"has {len(passage)} words in a row from the private page {quoted[passage[0]]}"
                fix, wording = "cut them, or make this page private", " ".join(found[at] for at in passage)
                yield Fault(page.path, line_of[passage[0]], message, fix, subject=digest(wording))


def private_links(survey: Survey) -> Iterator[Fault]:
    for link in _links_to_private(survey):
        if link.page and not link.source.generated and not _is_embed(survey, link):
            fix = "take the link out: it shows that page's name, and is dead once published"
            yield _link_fault(link, f"links to {_named(link.page)}", fix)


def _link_fault(link: ResolvedLink, message: str, fix: str) -> Fault:
    return Fault(link.source.path, link.line, message, fix, subject=digest(link.target))


def _named(page: Page) -> str:
    return f"the {'private' if page.private else 'unpublished'} page {page.path}"


def _links_to_private(survey: Survey) -> list[ResolvedLink]:
    hidden = survey.hidden
    shown = (link for link in (survey.links if hidden else ()) if link.source.path not in hidden)
    # A site's partials and snippets are there to be included, and have no page of their own.
    leading = (link for link in shown if link.page and link.page.path in hidden)
    return [link for link in leading if link.page and (link.page.private or link.style != "template")]


def _is_embed(survey: Survey, link: ResolvedLink) -> bool:
    embed = rf"!\[\[\s*{re.escape(link.target)}\s*[\]|#\\]"
    line = survey.line(link.source, link.line)
    if link.style == "template":
        return not ONLY_REFERS.search(line)
    return link.style == "wiki" and bool(re.search(embed, line))
