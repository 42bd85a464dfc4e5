"""`kb eval` and `kb eval add`."""

import os
import re
from typing import Any

import click

from kb.cli import output
from kb.cli.common import KbCommand, ReallyASearch, complete_page_name, emit, open_wiki
from kb.cli.lookup import command_position
from kb.cli.render import render_hits
from kb.records import SearchResult
from kb.text.names import PAGE_SUFFIXES

_COLOUR = re.compile(r"\x1b\[\d+m")


@click.command("add", cls=KbCommand)
@click.argument("words", nargs=-1, required=True)
@click.option(
    "--expect",
    multiple=True,
    required=True,
    metavar="NAME",
    shell_complete=complete_page_name,
    help="The page that should be found. Repeat for any of several.",
)
@click.option("--section", metavar="HEADING", help="The heading that holds the answer.")
@click.option("--kind", metavar="KIND", help="A label to group scores by, such as paraphrase.")
@click.option("--set", "file", metavar="FILE", help="Another tuning set than the wiki's own.")
def add_command(words: tuple[str, ...], expect: tuple[str, ...], **fields: Any) -> None:
    """Turn a real miss into a lookup in the tuning set."""
    added = open_wiki().add_lookup(" ".join(words), expect, **fields)
    today = f"ranks {added.rank}" if added.rank else "is not in the top 10"
    where = f"{'Added to' if added.changed else 'Already in'} {added.file} (now {added.lookups})"
    emit(added, f"{where}. Today its page {today}.")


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
@click.argument("sets", nargs=-1, metavar="[SET]...", type=click.Path(readable=False))
@click.option("--deep", is_flag=True, help="Score the search by meaning.")
@click.option("--context", is_flag=True, help="Also: is the right section in 1,000 and 4,000 tokens?")
@click.option("--baselines", is_flag=True, help="Also run rg and qmd on the same lookups.")
@click.option("--save", metavar="FILE", help="Save this run's ranks.")
@click.option("--compare", metavar="FILE", help="Wins, losses and a paired test against a saved run.")
@click.option("--trec", metavar="DIR", help="Write TREC run and qrels files there.")
def eval_command(sets: tuple[str, ...], **options: Any) -> None:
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
    from kb.cli.render_eval import render_evaluation

    if sets and not any(options.values()) and _are_words(sets):
        raise ReallyASearch
    evaluation = open_wiki().evaluate(sets, render=_as_piped, **options)
    emit(evaluation, render_evaluation(evaluation))
    for warning in evaluation.warnings:
        output.warn(warning)


def _are_words(arguments: tuple[str, ...]) -> bool:
    """A mistyped file name must stay an error, since a search would exit 0 in CI."""
    if any(os.path.isfile(each) and not each.lower().endswith(PAGE_SUFFIXES) for each in arguments):
        return False
    return not all(each.lower().endswith(".json") or "/" in each for each in arguments)


def _as_piped(result: SearchResult) -> str:
    return _COLOUR.sub("", render_hits(result))
