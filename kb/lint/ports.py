"""Two active pages that give one host and port to different services.

Naming an address is no claim to it: a client names its server's. A claim is a sentence in which
something listens or runs there, a table row, or `host` and `port` fields.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from kb.lint.survey import Fault, Survey
from kb.lint.words import words
from kb.pages.markdown import plain_text
from kb.records import Page

_HOST = r"(?:[a-z][\w-]*(?:\.[\w-]+)*|\d{1,3}(?:\.\d{1,3}){3})"
_PORT = r"\d{2,5}(?![\w:]|\.\d)"
_ADDRESS = rf"(?:\w+://)?(?P<host>{_HOST}):(?P<port>{_PORT})"
_VERB = (
    r"\b(?:listens|runs|serves|binds|lives|"
    r"(?:is )?(?:listening|running|served|bound|hosted|deployed|exposed))"
    r"(?: \w+ly)? (?:on|at|to) "
)
_SENTENCES = [
    re.compile(_VERB + where, re.IGNORECASE)
    for where in (
        _ADDRESS,
        rf"(?:host )?(?P<host>{_HOST}),? (?:on |at |\()?port (?P<port>{_PORT})",
        rf"port (?P<port>{_PORT})(?: (?:on|of) (?:host )?(?!the |an? |each |every |all )(?P<host>{_HOST}))?",
    )
]
_FIELD = re.compile(r"""^[-* ]*(host|port|address|listen|url)[*"]* ?[:=][* "']*([^\s"']+)""", re.I | re.M)
_HINTS = (re.compile(r":(?<=[a-zA-Z\d]:)\d{2,5}\b"), re.compile(r"ort(?<=\b[Pp]ort)(?:\W{1,6}\d| *\|)"))
_NOT_NOW = re.compile(
    r"\b(?:not|never|no longer|was|were|used to|if|when|will|would|e\.g|example|default)\b", re.I
)
_DATED = re.compile(r"\W*\d{4}-\d\d-\d\d")
_LOOPBACK = ("localhost", "127.0.0.1", "0.0.0.0")
# Subjects that mean whatever the page is about.
_ITSELF = set(
    "a an the this it its our my and also now is app application service server daemon api web".split()
)
_NO_SERVICE_TYPES = ("runbook", "decision", "concept", "opinion", "person")


class Claim(NamedTuple):
    page: Page
    line: int
    service: str
    names: frozenset[str]  # the words by which the service is known
    context: frozenset[str]  # the words of the claim


def port_conflicts(survey: Survey) -> Iterator[Fault]:
    claims: dict[str, list[Claim]] = defaultdict(list)
    for page in survey.written_pages():
        text = survey.text(page).replace("`", "")
        # Parsing, to leave code blocks out, is only worth it where the plain text holds a claim.
        if page.in_force and any(hint.search(text) for hint in _HINTS) and any(_statements(text)):
            for address, claim in _claims(survey, page):
                claims[address].append(claim)
    for address, (first, *rest) in claims.items():
        reported = {first.page.path}
        for claim in rest:
            is_same = claim.names & (first.names | first.context) or first.names & claim.context
            if not is_same and claim.page.path not in reported:
                reported.add(claim.page.path)
                other = f"{first.page.path}:{first.line} gives it to {first.service}"
                message = f"gives {address} to {claim.service}, but {other}"
                yield Fault(claim.page.path, claim.line, message, "see which is right, and correct the other")


def _claims(survey: Survey, page: Page) -> Iterator[tuple[str, Claim]]:
    text = survey.prose(page, keep_spans=True)
    own_host = next((match[2] for match in _FIELD.finditer(text) if match[1].lower() == "host"), None)
    for number, subject, host, port, context in _statements(text):
        host = own_host if not host or (host.lower() in _LOOPBACK and own_host) else host
        service, names = _service(survey, page, subject)
        if host and names and int(port) < 65536 and int(port) not in (80, 443):  # sites share these by name
            address = f"{'localhost' if host.lower() in _LOOPBACK else host.lower()}:{port}"
            said = frozenset(words(context)) - set(words(host))
            yield address, Claim(page, number, service, frozenset(names), said)


def _service(survey: Survey, page: Page, subject: str) -> tuple[str, set[str]]:
    """What a claim is about, and the words it is known by: none if that cannot be told."""
    if names := set(words(subject)) - _ITSELF:
        named = survey.resolver.resolve(page.path, "wiki", re.sub(r"(?i)^(?:the|our|my) ", "", subject))
    else:
        named = None if (page.type or "").lower() in _NO_SERVICE_TYPES else page
    if not named:
        return subject, names
    spellings = map(words, (named.slug, named.title, *named.aliases))
    joined = {"".join(word for word in spelling if word not in _ITSELF) for spelling in spellings}
    return named.title, (joined | {named.path}) - {""}


def _statements(text: str) -> Iterator[tuple[int, str, str | None, str, str]]:
    """Each claim's line, subject (empty for the page's own), host, port and wording."""
    columns: list[str] = []
    for number, line in enumerate(text.split("\n"), 1):
        if line.lstrip().startswith("|"):
            if columns and "port" not in columns and "address" not in columns:
                continue
            cells = [plain_text(cell) for cell in re.split(r"(?<!\\)\|", line.strip().strip("|"))]
            columns = columns or [cell.lower() for cell in cells]
            row = dict(zip(columns, cells, strict=False))
            subject = row.get("service") or row.get("app") or row.get("name")
            if subject and (place := _place(row.get("address") or row.get("port", ""), row.get("host"))):
                yield number, subject, *place, subject
            continue
        columns = []
        if field := _FIELD.match(line):
            if field[1].lower() != "host" and (place := _place(field[2], None)):
                yield number, "", *place, ""
        elif not _DATED.match(line) and any(hint.search(line) for hint in _HINTS):
            for sentence in re.split(r"(?<=[.;!?])\s+", plain_text(line.lstrip("->*+ "), 5000)):
                match = next(filter(None, (form.search(sentence) for form in _SENTENCES)), None)
                subject = sentence[: match.start()].strip(" :,") if match else ""
                if match and len(subject.split()) <= 4 and not _NOT_NOW.search(sentence):
                    yield number, subject, match["host"], match["port"], sentence


def _place(value: str, host: str | None) -> tuple[str | None, str] | None:
    if match := re.match(_ADDRESS, value, re.IGNORECASE):
        return match["host"], match["port"]
    return (host, value) if re.fullmatch(_PORT, value) else None
