"""Figures over several sets, and the bars that they must clear."""

from collections import ChainMap
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from kb import Wiki
from kb.base.config import find_checkout
from kb.cli.caller import Caller
from kb.evaluation.gate import ROUNDING
from kb.evaluation.metrics import Rate, Scores, rate, wilson
from kb.evaluation.results import AnswerScores
from kb.index.cache import IndexCache

MAX_DROP = 0.02


def open_corpus(folder: Path) -> Wiki:
    """A git checkout with no kb.toml is read as a repo's docs are, whatever wiki the user has."""
    wiki = Wiki(folder, progress=Caller().progress)
    if (folder / ".git").exists() and not (folder / "kb.toml").exists():
        wiki._view.cache = IndexCache(find_checkout(str(folder.resolve()), None), Caller().progress)
    return wiki


def hint_rates(prompts: Iterable[tuple[Collection[str], set[str]]]) -> dict[str, Rate]:
    """From each prompt's expected and hinted pages. An ordinary prompt expects none."""
    outcomes: dict[str, list[float]] = {"silent": [], "right": []}
    for expected, hinted in prompts:
        if expected:
            outcomes["right"].append(not hinted.isdisjoint(expected))
        else:
            outcomes["silent"].append(not hinted)
    return {name: rate(values) for name, values in outcomes.items() if values}


def pool_rates(rates: Sequence[Rate]) -> Rate:
    """As if the lookups behind them were one set."""
    return wilson(sum(each.value * each.of for each in rates), sum(each.of for each in rates))


def pool(parts: Sequence[Scores]) -> Scores:
    names = ("top1", "top5", "mrr", "ndcg10")
    rates = {name: pool_rates([getattr(part, name) for part in parts]) for name in names}
    return Scores(lookups=sum(part.lookups for part in parts), **rates)


def pool_answers(parts: list[AnswerScores]) -> AnswerScores:
    """As if their lookups were one set."""

    def pooled(rates: list[Rate | None]) -> Rate | None:
        return pool_rates(known) if (known := list(filter(None, rates))) else None

    def by_kind(each: list[Mapping[str, Rate]]) -> dict[str, Rate]:
        return {
            kind: pool_rates([own[kind] for own in each if kind in own])
            for kind in ChainMap(*map(dict, each))
        }

    return AnswerScores(
        answered=pooled([part.answered for part in parts]),
        kinds=by_kind([part.kinds for part in parts]),
        usable=pooled([part.usable for part in parts]),
        usable_kinds=by_kind([part.usable_kinds for part in parts]),
        flagged=pooled([part.flagged for part in parts]),
        false_alarms=pool_rates([part.false_alarms for part in parts]),
        high_answered=pooled([part.high_answered for part in parts]),
    )


def shortfalls(rates: dict[str, Rate], bars: dict[str, float], recorded: dict[str, float]) -> list[str]:
    """Why the figures fail the gate. Empty if they pass."""
    reasons = []
    for name, bar in bars.items():
        found = rates.get(name)
        worse, sign = ("over", -1) if name == "false_alarms" else ("under", 1)
        if found is None:
            reasons.append(f"no lookup measures `{name}`")
        elif sign * (found.value - bar) < -ROUNDING:
            reasons.append(f"`{name}` is {worse} {bar:.0%}")
        elif name in recorded and sign * (found.value - recorded[name]) < -MAX_DROP - ROUNDING:
            reasons.append(
                f"`{name}` is more than {MAX_DROP * 100:.0f} points {worse} the recorded {recorded[name]:.1%}"
            )
    return reasons
