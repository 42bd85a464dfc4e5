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
ROUNDING = 1e-6  # a figure exactly on a bar passes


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
    problems = []
    if top5.value < MIN_TOP5 - ROUNDING:
        problems.append(f"top-5 is under {MIN_TOP5:.0%}. `kb eval` lists the tuning set's misses")
    summary = "; ".join([f"{describe(top5)}, {MODES[evaluation.mode]}", *evaluation.warnings])
    return check(status="failed" if problems else "ok", summary=summary, problems=problems)
