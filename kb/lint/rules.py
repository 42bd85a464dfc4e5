"""The table of rules, which of them run where, and the score."""

import math
import posixpath
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from kb.base.credentials import redacted
from kb.base.limits import LIFT_LIMITS
from kb.base.names import caseless
from kb.errors import KbError
from kb.index.reader import Reader
from kb.lint import claims, duplicates, links, logs, names, pages, privacy
from kb.lint.baseline import Baseline
from kb.lint.survey import Fault, Survey
from kb.results import Record

# What a page loses, of 100 points, for each rule that it breaks.
Severity = Literal["error", "warning", "hint"]
PENALTIES = {"error": 50, "warning": 20, "hint": 5}
_BEST_WITH_AN_ERROR = 79
_PER_TENFOLD_ERRORS = 10


@dataclass(frozen=True)
class Rule:
    group: str
    severity: Severity
    check: Callable[[Survey], Iterator[Fault]]
    suits: Callable[[Survey], bool] = lambda survey: True  # else it runs only when named


RULES = {
    "secret": Rule("privacy", "error", privacy.secrets),
    "private-quote": Rule("privacy", "error", privacy.private_quotes),
    "broken-link": Rule("links", "error", links.broken_links),
    "bad-redirect": Rule("names", "error", names.bad_redirects),
    "front-matter": Rule("pages", "error", pages.unreadable_front_matter),
    "conflict": Rule("pages", "error", pages.conflicts),
    "placeholder": Rule("pages", "error", pages.placeholders),
    "bad-record": Rule("logs", "error", logs.bad_records),
    "log-rewritten": Rule("logs", "error", logs.rewritten_logs),
    "private-link": Rule("privacy", "warning", privacy.private_links),
    "superseded": Rule("claims", "warning", claims.superseded_but_active),
    "impossible-date": Rule("claims", "warning", claims.impossible_dates),
    "broken-heading": Rule("links", "warning", links.broken_headings),
    "name-collision": Rule("names", "warning", names.name_collisions),
    "duplicate": Rule("pages", "warning", duplicates.near_duplicates),
    "too-many-pins": Rule("pages", "warning", pages.too_many_pins),
    "orphan": Rule("links", "hint", links.orphans),
    "no-summary": Rule("pages", "hint", pages.missing_summaries),
    "no-updated": Rule("pages", "hint", pages.missing_dates, pages.uses_dates),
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
    problems: list[str]  # with `lint.off` in kb.toml, or the limits
    wanted: list[links.WantedPage]  # the broken links, by what they lead to
    accepted: int = 0  # findings that the baseline holds. Only the score counts them
    fixed: int = 0  # rows of the baseline that match no finding
    baseline: str | None = None  # the file, if this run wrote it


def lint(
    reader: Reader, only: Iterable[str] = (), *, baseline: bool = True, update_baseline: bool = False
) -> LintReport:
    only = [word for given in only for word in given.split(",")]
    chosen = _chosen_rules(only)
    if reader.is_restricted and "private-quote" in chosen:
        raise KbError(f"the privacy check must see every page. {LIFT_LIMITS}")
    switched_off, problems = _switched_off(reader)
    if reader.is_restricted and not chosen:
        problems.append("under a limit, nothing is checked against the hidden pages, such as quotes of them")
    survey = Survey(reader)
    known = Baseline(survey)
    if baseline or update_baseline:
        known.load()
    named = {rules[0] for rules in map(_rules_named, only) if len(rules) == 1}
    accepted: dict[str, list[Fault]] = {}
    new: dict[str, list[Fault]] = {}
    for name in (name for name in RULES if name in chosen or not chosen):
        # As with `lint.off`, the publishing gate is opened only by name.
        accepts_all = update_baseline and (RULES[name].group != "privacy" or name in chosen)
        accepted[name], new[name] = [], []
        for fault in _faults(survey, RULES[name], switched_off[name], name in named):
            (accepted if known.claim(name, fault) or accepts_all else new)[name].append(fault)
    if update_baseline:
        known.replace(accepted)
    findings = _findings(new)
    severities = Counter(finding.severity for finding in findings)
    return LintReport(
        score=_score([page.path for page in survey.pages], findings + _findings(accepted)),
        pages=len(survey.pages),
        errors=severities["error"],
        warnings=severities["warning"],
        counts=dict(Counter(finding.rule for finding in findings)),
        findings=findings,
        problems=problems,
        wanted=links.wanted_pages(new.get("broken-link", [])),
        accepted=sum(map(len, accepted.values())),
        fixed=0 if update_baseline or reader.is_restricted else known.unclaimed(new),
        baseline=known.file if update_baseline else None,
    )


def _faults(survey: Survey, rule: Rule, switched_off: list[str], is_named: bool) -> list[Fault]:
    survey.switch_off(switched_off)
    if "/" in switched_off or not (is_named or rule.suits(survey)):
        return []
    faults = {fault for fault in rule.check(survey) if survey.is_checked(fault.path)}
    return sorted(replace(f, message=redacted(f.message), subject=redacted(f.subject)) for f in faults)


def _findings(by_rule: dict[str, list[Fault]]) -> list[Finding]:
    findings = [
        Finding(
            rule=rule,
            severity="hint" if fault.is_minor else RULES[rule].severity,
            path=fault.path,
            line=fault.line,
            message=fault.message,
            fix=fault.fix,
        )
        for rule, faults in by_rule.items()
        for fault in faults
    ]
    return sorted(findings, key=lambda finding: -PENALTIES[finding.severity])


def _rules_named(given: str) -> list[str]:
    word = given.strip().lower().replace("_", "-")
    return [name for name, rule in RULES.items() if word in (name, name + "s", rule.group)]


def _chosen_rules(only: Iterable[str]) -> set[str]:
    chosen = set()
    for word in only:
        if not (rules := _rules_named(word)):
            raise KbError(f"{word!r} is no rule. Groups: {', '.join(GROUPS)}. Rules: {', '.join(RULES)}")
        chosen.update(rules)
    return chosen


def places_without(reader: Reader, group: str) -> list[str]:
    """The folders and pages where `lint.off` leaves no rule of the group."""
    off = _switched_off(reader)[0]
    return list(set.intersection(*(set(off[name]) for name in _rules_named(group))))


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
    """The pages' mean, rounded down. Errors set a ceiling, or many sound pages would hide them."""
    points = dict.fromkeys(paths, 100)
    mildest_first = sorted(findings, key=lambda finding: PENALTIES[finding.severity])
    for (path, _), severity in {(f.path, f.rule): f.severity for f in mildest_first}.items():
        points[path] = max(0, points.get(path, 100) - PENALTIES[severity])
    mean = sum(points.values()) // len(points) if points else 100
    errors = sum(finding.severity == "error" for finding in findings)
    return min(mean, int(_BEST_WITH_AN_ERROR - _PER_TENFOLD_ERRORS * math.log10(errors))) if errors else mean
