"""The table of rules, which of them run where, and the score."""

import posixpath
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

from kb.errors import KbError
from kb.index.reader import Reader
from kb.lint import claims, duplicates, links, names, pages, ports, privacy
from kb.lint.survey import Fault, Survey
from kb.records import Record
from kb.text.names import caseless

# What a page loses, of 100 points, for each rule that it breaks.
Severity = Literal["error", "warning", "hint"]
PENALTIES = {"error": 50, "warning": 20, "hint": 5}


class Rule(NamedTuple):
    group: str
    severity: Severity
    check: Callable[[Survey], Iterator[Fault]]


RULES = {
    "private-quote": Rule("privacy", "error", privacy.private_quotes),
    "broken-link": Rule("links", "error", links.broken_links),
    "bad-redirect": Rule("names", "error", names.bad_redirects),
    "front-matter": Rule("pages", "error", pages.unreadable_front_matter),
    "conflict": Rule("pages", "error", pages.conflicts),
    "placeholder": Rule("pages", "error", pages.placeholders),
    "private-link": Rule("privacy", "warning", privacy.private_links),
    "port-conflict": Rule("claims", "warning", ports.port_conflicts),
    "superseded": Rule("claims", "warning", claims.superseded_but_active),
    "impossible-date": Rule("claims", "warning", claims.impossible_dates),
    "broken-heading": Rule("links", "warning", links.broken_headings),
    "name-collision": Rule("names", "warning", names.name_collisions),
    "duplicate": Rule("pages", "warning", duplicates.near_duplicates),
    "too-many-pins": Rule("pages", "warning", pages.too_many_pins),
    "orphan": Rule("links", "hint", links.orphans),
    "no-summary": Rule("pages", "hint", pages.missing_summaries),
    "no-updated": Rule("pages", "hint", pages.missing_dates),
}
GROUPS = sorted({rule.group for rule in RULES.values()})


class Finding(Record):
    rule: str
    severity: Severity
    path: str
    line: int
    message: str
    fix: str


class LintReport(Record):
    score: int
    pages: int
    errors: int
    warnings: int
    counts: dict[str, int]  # by rule, for those with findings
    findings: list[Finding]
    problems: list[str]  # with `lint.off` in kb.toml


def lint(reader: Reader, only: Iterable[str] = ()) -> LintReport:
    chosen = _chosen_rules(only)
    if reader.is_restricted and "private-quote" in chosen:
        raise KbError("the privacy check must see every page. Open the wiki without allow, deny or public")
    switched_off, problems = _switched_off(reader)
    survey = Survey(reader)
    findings = []
    for name, rule in RULES.items():
        if (chosen and name not in chosen) or "/" in switched_off[name]:
            continue
        survey.switch_off(switched_off[name])
        faults = {fault for fault in rule.check(survey) if survey.is_checked(fault.path)}
        for path, line, message, fix, is_minor in sorted(faults):
            severity: Severity = "hint" if is_minor else rule.severity
            findings.append(
                Finding(rule=name, severity=severity, path=path, line=line, message=message, fix=fix)
            )
    findings.sort(key=lambda finding: -PENALTIES[finding.severity])
    severities = Counter(finding.severity for finding in findings)
    return LintReport(
        score=_score([page.path for page in survey.pages], findings),
        pages=len(survey.pages),
        errors=severities["error"],
        warnings=severities["warning"],
        counts=dict(Counter(finding.rule for finding in findings)),
        findings=findings,
        problems=problems,
    )


def _rules_named(given: str) -> list[str]:
    word = given.strip().lower().replace("_", "-")
    return [name for name, rule in RULES.items() if word in (name, name + "s", rule.group)]


def _chosen_rules(only: Iterable[str]) -> set[str]:
    chosen = set()
    for word in (word for given in only for word in given.split(",")):
        if not (rules := _rules_named(word)):
            raise KbError(f"{word!r} is no rule. Groups: {', '.join(GROUPS)}. Rules: {', '.join(RULES)}")
        chosen.update(rules)
    return chosen


def _switched_off(reader: Reader) -> tuple[dict[str, list[str]], list[str]]:
    """For each rule, the folders and pages where it is off, each as `/path/`."""
    folders_off: dict[str, list[str]] = {name: [] for name in RULES}
    problems = []
    for folder, words in reader.config.settings["lint.off"].items():
        place = posixpath.normpath("/" + folder.replace("\\", "/").rstrip("*").strip("/")).rstrip("/") + "/"
        for word in words:
            rules = _rules_named(word)
            if word in ("all", "*"):  # the publishing gate is opened only by name
                rules = [name for name, rule in RULES.items() if rule.group != "privacy"]
            elif not rules:
                problems.append(f"kb.toml: `lint.off` names {word!r}, which is no rule or group")
            for name in rules:
                folders_off[name].append(caseless(place))
    return folders_off, problems


def _score(paths: list[str], findings: list[Finding]) -> int:
    """The pages' mean, rounded down: 100 means no findings."""
    points = dict.fromkeys(paths, 100)
    worst = {(finding.path, finding.rule): finding.severity for finding in reversed(findings)}
    for (path, _), severity in worst.items():
        points[path] = max(0, points.get(path, 100) - PENALTIES[severity])
    return sum(points.values()) // len(points) if points else 100
