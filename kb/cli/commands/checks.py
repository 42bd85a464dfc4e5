"""`kb lint`, `kb doctor` and `kb eval`."""

from collections.abc import Callable
from typing import Any

import click

from kb.base.names import PAGE_SUFFIXES
from kb.cli.arguments import WORDS, Kind, closest, is_surely_file, words_argument
from kb.cli.command import Call, KbCommand, KbGroup, Words
from kb.errors import SettingsError
from kb.render.reports import FINDINGS_PER_RULE, render_contradictions, render_diagnosis, render_lint
from kb.upkeep.doctor import CHECKS, chosen_checks, diagnose_unopened


def _only_option(metavar: str, known: Callable[[], list[str]], help: str) -> Callable[[Any], Any]:
    def as_value(word: str) -> str | None:
        names = [closest(part, known()) or "" for part in word.split(",")]
        return ",".join(names) if all(names) else None

    return click.option("--only", multiple=True, metavar=metavar, type=Kind(as_value=as_value), help=help)


def _rules() -> list[str]:
    from kb.lint.rules import GROUPS, RULES

    return [*GROUPS, *RULES]


@click.command("lint", cls=KbCommand)
@_only_option("RULE", _rules, "Only this rule or group. Repeatable.")
@click.option(
    "--all", "show_all", is_flag=True, help=f"Show every finding, not {FINDINGS_PER_RULE} per rule."
)
@click.option("--strict", is_flag=True, help="Exit 1 on warnings too.")
@click.option("--update-baseline", is_flag=True, help="Accept today's findings, so that only new ones fail.")
@click.option("--no-baseline", is_flag=True, help="Show the accepted findings too.")
def _lint(call: Call, show_all: bool, strict: bool, no_baseline: bool, **options: Any) -> int:
    """Find dead links, duplicates, secrets and private text.

    Exits 1 if there is an error. The groups are links, names, pages, claims, logs and privacy;
    `--only privacy` is the gate to run before publishing.

    The score is the mean over all pages. Each starts at 100, and for each rule that it breaks loses 50 for an
    error, 20 for a warning or 5 for a hint. One error caps the score at 79, ten at 69 and a hundred at 59.
    """
    report = call.open().lint(baseline=not no_baseline, **options)
    call.answer(report, render_lint(report, show_all), report.problems)
    return 1 if report.errors or (strict and report.warnings) else 0


lint_command = KbGroup("lint", default=_lint)


@lint_command.command("contradictions")
@click.option("-n", default=20, metavar="N", help="How many pairs, up to 1000. Default: 20.")
def contradictions_command(call: Call, n: int) -> None:
    """List pairs of statements that may disagree.

    They say nearly the same with another figure, name or negation, and the likeliest come first.
    kb only compares words, so read both sides before you correct one.

    Timelines, outdated pages and those where `claims` is off are left out. Negations are English.
    """
    found = call.open().contradictions(n)
    call.answer(found, render_contradictions(found))


@click.command("doctor", cls=KbCommand)
@_only_option("CHECK", lambda: list(CHECKS), f"One of {', '.join(CHECKS)}. Repeatable.")
def doctor_command(call: Call, only: Words) -> int:
    """Check the index, settings, redirects, pages, set-up and retrieval.

    Exits 1 if a check fails. Retrieval fails when top-5 on the wiki's held-out set is under 85%.
    Without such a set it is skipped, but fails under --only.

    It repairs nothing. For the index, run: kb index --rebuild
    """
    try:
        diagnosis = call.open().doctor(only)
    except SettingsError as error:
        diagnosis = diagnose_unopened(error, chosen_checks(only))
    call.answer(diagnosis, render_diagnosis(diagnosis))
    return 0 if diagnosis.ok else 1


def _are_sets(call: Call, words: Words) -> bool:
    """A mistyped one must stay an error, since a search would exit 0 in CI."""
    has_file = any(is_surely_file(call, word) and not word.lower().endswith(PAGE_SUFFIXES) for word in words)
    return has_file or all("/" in word or word.replace("-", "") in ("tuning", "heldout") for word in words)


@click.command("eval", cls=KbCommand)
@words_argument("[SET]...", Kind("JSON files", _are_sets, completes="file"), required=False)
@click.option("--deep/--no-deep", default=None, help="Always or never match by meaning too.")
@click.option("--context", is_flag=True, help="Also score `kb context`, at 1,000 and 4,000 tokens.")
@click.option("--baselines", is_flag=True, help="Also run rg and qmd on the same lookups.")
@click.option("--save", metavar="FILE", help="Save this run's ranks.")
@click.option("--compare", metavar="FILE", help="Show wins and losses against a saved run.")
@click.option("--trec", metavar="DIR", help="Write TREC run and qrels files there.")
def _score(call: Call, words: Words, **options: Any) -> None:
    """Measure how often searches find the right pages.

    \b
    A SET is a qmd bench fixture, or JSON such as:
      {"lookups": [{"query": "roll back a release", "expect": ["deploy"]}]}
    The defaults are evals/kb-retrieval.json and evals/kb-retrieval-heldout.json.
    A held-out set shows totals only.

    MRR and nDCG count the top ten. Brackets hold 95% Wilson intervals, and --compare uses an exact sign test.
    Latency leaves out start-up and the check for edits. --baselines needs ripgrep, or npm's @tobilu/qmd.
    """
    from kb.render.evaluation import render_evaluation

    evaluation = call.open().evaluate(words, **options)
    call.answer(evaluation, render_evaluation(evaluation), evaluation.warnings)


eval_command = KbGroup("eval", default=_score)


@eval_command.command("add")
@words_argument("WORDS...", WORDS)
@click.option(
    "--expect",
    multiple=True,
    required=True,
    metavar="NAME",
    type=WORDS,
    help="The page that should be found. Repeat for any of several.",
)
@click.option("--section", metavar="HEADING", help="The heading that holds the answer.")
@click.option("--kind", metavar="KIND", help="A label to group scores by, such as paraphrase.")
@click.option("--set", "file", metavar="FILE", help="Another tuning set than the wiki's own.")
def add_command(call: Call, words: Words, expect: Words, **fields: Any) -> None:
    """Add a search that missed its page to the tuning set."""
    from kb.render.evaluation import render_added

    added = call.open().add_lookup(" ".join(words), expect, **fields)
    call.answer(added, render_added(added))
