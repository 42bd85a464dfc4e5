"""Two active pages that give one host and port to different services.

Naming an address is no claim to it: a client names its server's. A claim is a sentence in which
something listens or runs there, a table row, or `host` and `port` fields. It needs no host in a wiki
that names only one.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from kb.lint.statements import Statement, page_named, statements, tells_of_now
from kb.lint.survey import Fault, Survey
from kb.lint.words import words
from kb.results import Page

_HOST = r"(?:[a-z][\w-]*(?:\.[\w-]+)*|\d{1,3}(?:\.\d{1,3}){3})"
_PORT = r"\d{2,5}(?![\w:]|\.\d)"
_ADDRESS = rf"(?:\w+://)?(?P<host>{_HOST}):(?P<port>{_PORT})"
_VERB = (
    r"(?:\b(?:listens|runs|serves|binds|lives)|"
    r"(?:^|: |\bis (?:now |also )?)(?:listening|running|served|bound|hosted|deployed|exposed))"
    r"(?: \w+ly)? (?:on|at|to) "
)
_SENTENCES = [
    re.compile(_VERB + where, re.IGNORECASE)
    for where in (
        _ADDRESS,
        rf"(?:host )?(?P<host>{_HOST}),? (?:on |at |\()?port (?P<port>{_PORT})",
        rf"(?:port |:)(?P<port>{_PORT})"
        rf"(?: (?:on|of) (?:host )?(?!the |an? |each |every |all )(?P<host>{_HOST}))?",
    )
]
# With no port to go by, lower case tells a machine from a platform: "runs on Linux".
_ON_HOST = re.compile(rf"(?i:{_VERB})(?:host )?(?!port|demand|boot|start)({_HOST})(?:[.,;:]|$| \(| and )")
_HOST_KEYS = ("host", "hostname", "server", "machine", "node", "vm", "ip", "ip address")
_PORT_KEYS = ("address", "port", "listen", "url")
_FIELD = re.compile(rf"""({"|".join(_HOST_KEYS + _PORT_KEYS)})"? ?[:=]:?[ "']*([^\s"']+)""", re.I)
_PORT_HINTS = (re.compile(r":(?<=[a-zA-Z\d ]:)\d{2,5}\b"), re.compile(r"ort(?<=\b[Pp]ort)(?:\W{1,6}\d| *\|)"))
_HOST_HINT = re.compile(rf"\b(?:{'|'.join(_HOST_KEYS)})[*\" ]*[:=|]|(?:s|ing|ed|ly)\s(?:on|at)\s", re.I)
_RULE_COLUMNS = {"action", "source", "destination", "from", "to", "upstream", "default"}  # a firewall's, say
_PASSES_ON = re.compile(r"\b(?:proxies|proxying|forwards|forwarding|in front of|tunnels?)\b", re.I)
_CLIENT_SETTINGS = re.compile(r"\b(?:clients?|connect\w*|proxy|upstreams?)\b", re.I)
_NO_SERVICE = re.compile(r"\b(?:that|which|to|client|proxy)\b", re.I)
# A container, or a developer's machine, has ports of its own.
_ELSEWHERE = re.compile(r"\b(?:containers?|pods?|internal(?:ly)?|dev|development|locally|laptop)\b", re.I)
_LOOPBACK = ("localhost", "127.0.0.1", "0.0.0.0")
_SHARED_PORTS = (80, 443)  # sites share these by name
# Subjects that mean whatever the page is about.
_ITSELF = set(
    "a an the this it its our my and also now is app application service server daemon api web".split()
)
_NO_SERVICE_TYPES = ("runbook", "decision", "concept", "opinion", "person")
# The "it" of such a page is a service that has another name.
_HOW_TO = re.compile(
    r"\b(?:guide|tutorial|demo|how to|quick ?start|getting started|set ?up|install\w*)\b", re.I
)


@dataclass(frozen=True)
class Claim:
    page: Page
    line: int
    host: str  # empty if it names none
    port: int
    service: str
    names: frozenset[str]  # the words by which the service is known
    context: frozenset[str]  # the words of the claim
    fits_only_host: bool  # whether it is about the wiki's one host, if there is only one


def port_conflicts(survey: Survey) -> Iterator[Fault]:
    pages = [page for page in survey.written_pages() if tells_of_now(page)]
    claims = [claim for page in pages if _mentions_port(survey.text(page)) for claim in _claims(survey, page)]
    clashes = _clashes([claim for claim in claims if claim.host], by_host=True)
    # The first claim to a port stands, so put first those that say most.
    on_one_host = sorted((claim for claim in claims if claim.fits_only_host), key=lambda c: not c.host)
    if (more := _clashes(on_one_host, by_host=False)) and not _names_several_hosts(survey, pages):
        reported = {(claim.page.path, claim.port) for claim, _ in clashes}
        clashes += [(claim, first) for claim, first in more if (claim.page.path, claim.port) not in reported]
    for claim, first in clashes:
        address = f"{claim.host}:{claim.port}" if claim.host else f"port {claim.port}"
        other = f"{first.page.path}:{first.line} gives it to {first.service}"
        message = f"gives {address} to {claim.service}, but {other}"
        fix = "see which is right, and correct the other"
        if not claim.host or claim.host != first.host:
            fix += ". If they run on different hosts, name those"
        yield Fault(claim.page.path, claim.line, message, fix)


def _clashes(claims: list[Claim], *, by_host: bool) -> list[tuple[Claim, Claim]]:
    """For each page that gives an address to another service, its claim and the first."""
    by_address: dict[tuple[str, int], list[Claim]] = defaultdict(list)
    for claim in claims:
        by_address[claim.host if by_host else "", claim.port].append(claim)
    clashes = []
    for first, *rest in by_address.values():
        reported = {first.page.path}
        for claim in rest:
            is_same = claim.names & (first.names | first.context) or first.names & claim.context
            if not is_same and claim.page.path not in reported:
                reported.add(claim.page.path)
                clashes.append((claim, first))
    return clashes


def _mentions_port(text: str) -> bool:
    text = text.replace("`", "")
    return any(hint.search(text) for hint in _PORT_HINTS)


def _mentions_place(text: str) -> bool:
    return _mentions_port(text) or bool(_HOST_HINT.search(text))


def _names_several_hosts(survey: Survey, pages: list[Page]) -> bool:
    hosts: set[str] = set()
    for page in pages:
        for said in _statements(survey, page):
            place = _place(said)
            on_host = _ON_HOST.search(said.text)
            host = (place and place[1]) or _host_field(said) or (on_host[1] if on_host else "")
            hosts |= {host.lower()} - {"", *_LOOPBACK}
        if len(hosts) > 1:
            return True
    return False


def _statements(survey: Survey, page: Page) -> list[Statement]:
    """With the front matter's fields, which read like labelled lines."""
    head = (line.strip() for line in survey.head(page).split("\n"))
    fields = [Statement(number, line, {}, (), {}) for number, line in enumerate(head, 1)]
    return [*(said for said in fields if _FIELD.match(said.text)), *statements(survey, page, _mentions_place)]


def _claims(survey: Survey, page: Page) -> Iterator[Claim]:
    all_said = _statements(survey, page)
    own_host = next((_host_field(said) for said in all_said if said.text.lower().startswith("host")), "")
    for said in all_said:
        if not (place := _place(said)):
            continue
        subject, host, port = place
        host = (own_host if own_host and host.lower() in ("", *_LOOPBACK) else host).lower()
        host = "localhost" if host in _LOOPBACK else host
        service, names = _service(survey, page, said, subject)
        if names and port < 65536 and port not in _SHARED_PORTS:
            is_field = bool(_FIELD.match(said.text))
            context = frozenset(words("" if is_field else said.text or subject)) - set(words(host))
            # A bare port under a heading such as "Database" is one that the page's subject connects to.
            is_unsure = (is_field and said.topic) or _ELSEWHERE.search(" ".join([*said.topics, said.text]))
            fits = host not in ("", "localhost") or not is_unsure
            yield Claim(page, said.line, host, port, service, frozenset(names), context, fits)


def _service(survey: Survey, page: Page, said: Statement, subject: str) -> tuple[str, set[str]]:
    """What a claim is about, and the words it is known by: none if that cannot be told."""
    if names := set(words(subject)) - _ITSELF:
        named = page_named(survey, page, said, re.sub(r"(?i)^(?:the|our|my) ", "", subject))
    else:
        is_service = (page.type or "").lower() not in _NO_SERVICE_TYPES and not _HOW_TO.search(page.title)
        named = page if is_service else None
    if not named:
        return subject, names
    spellings = map(words, (named.slug, named.title, *named.aliases))
    joined = {"".join(word for word in spelling if word not in _ITSELF) for spelling in spellings}
    return named.title, (joined | {named.path}) - {""}


def _place(said: Statement) -> tuple[str, str, int] | None:
    """A claim's subject (empty for the page's own), host and port."""
    if row := said.cells:
        subject = row.get("service") or row.get("app") or row.get("name", "")
        host, port = _address(row.get("address") or row.get("port", ""))
        is_claim = subject and port and _RULE_COLUMNS.isdisjoint(row)
        return (subject, host or _host_field(said), port) if is_claim else None
    if field := _FIELD.match(said.text):
        host, port = _address(field[2])
        is_own = field[1].lower() in _PORT_KEYS and not any(map(_CLIENT_SETTINGS.search, said.topics))
        return ("", host, port) if port and is_own else None
    match = next(filter(None, (form.search(said.text) for form in _SENTENCES)), None)
    if not match or _PASSES_ON.search(said.text):
        return None
    subject = said.text[: match.start()].strip(" :,")
    if len(subject.split()) > 4 or _NO_SERVICE.search(subject):
        return None
    return subject, match["host"] or "", int(match["port"])


def _host_field(said: Statement) -> str:
    field = _FIELD.match(said.text)
    fields = {field[1].lower(): field[2]} if field else said.cells
    return next((fields[key] for key in _HOST_KEYS if any(map(str.isalnum, fields.get(key, "")))), "")


def _address(value: str) -> tuple[str, int]:
    """The host and port. Each is empty or 0 where it is not given."""
    if match := re.match(_ADDRESS, value, re.IGNORECASE):
        return match["host"], int(match["port"])
    return "", int(value) if re.fullmatch(_PORT, value) else 0
