"""The bar that held-out retrieval must clear."""

import os
from collections.abc import Callable
from functools import partial

from kb.base.config import Config
from kb.errors import IndexDamaged, KbError
from kb.evaluation.metrics import Rate
from kb.evaluation.results import MODES, Evaluation
from kb.evaluation.sets import own_set
from kb.results import Check

MIN_TOP5 = 0.85
ANSWER_BARS = {"answered": 0.75, "flagged": 0.5, "false_alarms": 0.2}
BLIND_BARS = {"usable": 0.6, "flagged": 0.5, "false_alarms": 0.2}  # for questions asked with no page in view
MAX_DROP = 0.02
_ROUNDING = 1e-6  # a figure exactly on a bar passes


def shortfalls(top5: Rate, recorded: float | None = None) -> list[str]:
    """Why the figure fails the gate. Empty if it passes."""
    reasons = []
    if top5.value < MIN_TOP5 - _ROUNDING:
        reasons.append(f"top-5 is under {MIN_TOP5:.0%}")
    if recorded is not None and top5.value < recorded - MAX_DROP - _ROUNDING:
        reasons.append(f"top-5 is more than {MAX_DROP * 100:.0f} points under the recorded {recorded:.1%}")
    return reasons


def rate_shortfalls(rates: dict[str, Rate], bars: dict[str, float], recorded: dict[str, float]) -> list[str]:
    """As `shortfalls`, for each figure that has a bar."""
    reasons = []
    for name, bar in bars.items():
        rate = rates.get(name)
        worse, sign = ("over", -1) if name == "false_alarms" else ("under", 1)
        if rate is None:
            reasons.append(f"no lookup measures `{name}`")
        elif sign * (rate.value - bar) < -_ROUNDING:
            reasons.append(f"`{name}` is {worse} {bar:.0%}")
        elif name in recorded and sign * (rate.value - recorded[name]) < -MAX_DROP - _ROUNDING:
            reasons.append(
                f"`{name}` is more than {MAX_DROP * 100:.0f} points {worse} the recorded {recorded[name]:.1%}"
            )
    return reasons


def describe(top5: Rate) -> str:
    interval = f"95% interval {top5.low:.0%} to {top5.high:.0%}"
    return f"top-5 {top5.value:.1%} on {top5.of} held-out lookups ({interval})"


def check_retrieval(config: Config, evaluate: Callable[[str], Evaluation], required: bool) -> Check:
    """Without a held-out set it fails if `required`, so that a gate in CI cannot pass on nothing."""
    check, file = partial(Check, name="retrieval"), own_set(config, "heldout")
    if not os.path.lexists(file):
        summary = f"there is no held-out set at {file}. `kb eval --help` shows the format"
        return check(status="failed" if required else "skipped", summary=summary, problems=[])
    try:
        evaluation = evaluate(file)
    except IndexDamaged:
        raise
    except KbError as error:
        return check(status="failed", summary="the held-out set cannot be scored", problems=[str(error)])
    top5 = evaluation.sets[0].scores.top5
    problems = [f"{reason}. `kb eval` lists the tuning set's misses" for reason in shortfalls(top5)]
    summary = "; ".join([f"{describe(top5)}, {MODES[evaluation.mode]}", *evaluation.warnings])
    return check(status="failed" if problems else "ok", summary=summary, problems=problems)
