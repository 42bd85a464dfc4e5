"""`kb lint`, `kb doctor` and `kb eval`."""

from typing import Any

import click

from kb.cli.command import Call, KbCommand, complete_name
from kb.cli.options import command_position
from kb.errors import SettingsError
from kb.render.reports import FINDINGS_PER_RULE, render_diagnosis, render_lint
from kb.upkeep.doctor import CHECKS, chosen_checks, diagnose_unopened


@click.command("lint", cls=KbCommand)
@click.option("--only", multiple=True, metavar="RULE", help="Only this rule or group. Repeatable.")
@click.option("--all", "show_all", is_flag=True, help=f"Every finding, not {FINDINGS_PER_RULE} per rule.")
@click.option("--strict", is_flag=True, help="Exit 1 on warnings too.")
@click.option("--update-baseline", is_flag=True, help="Accept today's findings, so that only new ones fail.")
@click.option("--no-baseline", is_flag=True, help="Show the accepted findings too.")
def lint_command(call: Call, show_all: bool, strict: bool, no_baseline: bool, **options: Any) -> int:
    """Find dead links, duplicates, conflicts, secrets and private text.

    Exits 1 if there is an error. The groups are links, names, pages, claims, logs and privacy;
    `--only privacy` is the gate to run before publishing.
    """
    report = call.open().lint(baseline=not no_baseline, **options)
    call.answer(report, render_lint(report, show_all), report.problems)
    return 1 if report.errors or (strict and report.warnings) else 0


@click.command("doctor", cls=KbCommand)
@click.option("--only", multiple=True, metavar="CHECK", help=f"One of {', '.join(CHECKS)}. Repeatable.")
def doctor_command(call: Call, only: tuple[str, ...]) -> int:
    """Check the index, settings, redirects, pages and retrieval.

    Exits 1 if a check fails. Retrieval fails when top-5 on the wiki's held-out set is under 85%.
    Without such a set it is skipped, but fails under --only.
    """
    try:
        diagnosis = call.open().doctor(only)
    except SettingsError as error:
        diagnosis = diagnose_unopened(error, chosen_checks(only))
    call.answer(diagnosis, render_diagnosis(diagnosis))
    return 0 if diagnosis.ok else 1


@click.command("add", cls=KbCommand)
@click.argument("words", nargs=-1, required=True)
@click.option(
    "--expect",
    multiple=True,
    required=True,
    metavar="NAME",
    shell_complete=complete_name,
    help="The page that should be found. Repeat for any of several.",
)
@click.option("--section", metavar="HEADING", help="The heading that holds the answer.")
@click.option("--kind", metavar="KIND", help="A label to group scores by, such as paraphrase.")
@click.option("--set", "file", metavar="FILE", help="Another tuning set than the wiki's own.")
def add_command(call: Call, words: tuple[str, ...], expect: tuple[str, ...], **fields: Any) -> None:
    """Turn a real miss into a lookup in the tuning set."""
    from kb.render.evaluation import render_added

    added = call.open().add_lookup(" ".join(words), expect, **fields)
    call.answer(added, render_added(added))


class _EvalCommand(KbCommand):
    """A click group cannot take arguments of its own as well as a verb."""

    def make_context(
        self, info_name: str | None, args: list[str], parent: click.Context | None = None, **extra: Any
    ) -> click.Context:
        at = command_position(args)
        if args[at : at + 1] == ["add"]:
            return add_command.make_context(f"{info_name} add", args[:at] + args[at + 1 :], parent, **extra)
        return super().make_context(info_name, args, parent, **extra)


@click.command("eval", cls=_EvalCommand)
@click.argument("words", nargs=-1, metavar="[SET]...", type=click.Path(readable=False))
@click.option(
    "--deep/--no-deep", default=None, help="Score with meaning always, or never. Default: as lookups do."
)
@click.option("--context", is_flag=True, help="Also: is the right section in 1,000 and 4,000 tokens?")
@click.option("--baselines", is_flag=True, help="Also run rg and qmd on the same lookups.")
@click.option("--save", metavar="FILE", help="Save this run's ranks.")
@click.option("--compare", metavar="FILE", help="Wins, losses and a paired test against a saved run.")
@click.option("--trec", metavar="DIR", help="Write TREC run and qrels files there.")
def eval_command(call: Call, words: tuple[str, ...], **options: Any) -> None:
    """Score the wiki's lookups against sets of right answers.

    \b
    A SET is a qmd bench fixture, or JSON such as:
      {"lookups": [{"query": "roll back a release", "expect": ["deploy"]}]}
    The defaults are evals/kb-retrieval.json and evals/kb-retrieval-heldout.json.
    A held-out set shows totals only.

    \b
    To turn a real miss into a lookup:
      kb eval add WORDS --expect NAME
    """
    from kb.render.evaluation import render_evaluation

    evaluation = call.open().evaluate(words, **options)
    call.answer(evaluation, render_evaluation(evaluation), evaluation.warnings)
