"""Runs on disk: saved ranks for `--compare`, and TREC files for other tools."""

import os
from urllib.parse import quote

import orjson

from kb.base import __version__
from kb.base.in_a_run import check_not_in_a_run
from kb.base.json_file import write_file
from kb.errors import KbError
from kb.evaluation.metrics import DEPTH, SHOWN, is_within, sign_test
from kb.evaluation.results import Comparison, Mode, PairedTest, RankChange
from kb.evaluation.scoring import Outcome
from kb.evaluation.sets import FORMAT_VERSION, read_json

Ranks = dict[str, int | None]  # by lookup id


def load_run(file: str) -> Ranks:
    ranks = read_json(file).get("ranks")
    if not isinstance(ranks, dict) or not all(rank is None or type(rank) is int for rank in ranks.values()):
        raise KbError(f"{file} is not a saved run. Make one with: kb eval --save FILE")
    return ranks


def check_replaceable(file: str) -> None:
    """`kb eval --save SET` is an easy slip, and would destroy the set."""
    if os.path.exists(file) and not (os.path.isfile(file) and os.path.getsize(file) == 0):
        try:
            load_run(file)
        except KbError:
            raise KbError(f"--save would replace {file}, which is not a saved run. Name a new file") from None


def save_run(file: str, outcomes: list[Outcome], mode: Mode) -> None:
    ranks = {outcome.answer.lookup.id: outcome.rank for outcome in outcomes}
    # Sorted by id, so that a rank's place does not tell which held-out lookup it belongs to.
    run = {"version": FORMAT_VERSION, "kb": __version__, "deep": mode == "deep", "mode": mode}
    run["ranks"] = dict(sorted(ranks.items()))
    check_not_in_a_run("write such files")
    write_file(file, orjson.dumps(run, option=orjson.OPT_INDENT_2).decode() + "\n")


def compare(saved: Ranks, outcomes: list[Outcome], held_out: bool) -> Comparison | None:
    """None if the saved run has none of these lookups."""
    pairs = [
        RankChange(query=lookup.query, before=saved[lookup.id], after=outcome.rank)
        for outcome in outcomes
        if (lookup := outcome.answer.lookup).id in saved
    ]
    if not pairs:
        return None
    won = [pair for pair in pairs if (pair.after or DEPTH + 1) < (pair.before or DEPTH + 1)]
    lost = [pair for pair in pairs if (pair.after or DEPTH + 1) > (pair.before or DEPTH + 1)]

    def test(top: int | None) -> PairedTest:
        wins, losses = (
            sum(not top or is_within(pair.before, top) != is_within(pair.after, top) for pair in moved)
            for moved in (won, lost)
        )
        return PairedTest(wins=wins, losses=losses, p=sign_test(wins, losses))

    return Comparison(
        paired=len(pairs),
        unpaired=len(outcomes) - len(pairs),
        rank=test(None),
        top1=test(1),
        top5=test(SHOWN),
        won=None if held_out else won,
        lost=None if held_out else lost,
    )


def write_trec(stem: str, systems: dict[str, list[Outcome]]) -> list[str]:
    """STEM.qrels and a STEM.SYSTEM.run each. A query's id is its place in the set."""

    def document(path: str) -> str:
        return quote(os.fsencode(path))  # TREC's columns are split at spaces

    files = {
        f"{stem}.qrels": [
            f"{number} 0 {document(path)} 1\n"
            for number, outcome in enumerate(next(iter(systems.values())), 1)
            for path in outcome.answer.paths
        ]
    }
    for system, outcomes in systems.items():
        # trec_eval sorts by score and breaks ties its own way, so the score stands for the rank.
        files[f"{stem}.{system}.run"] = [
            f"{number} Q0 {document(path)} {rank} {DEPTH + 1 - rank} {system}\n"
            for number, outcome in enumerate(outcomes, 1)
            for rank, path in enumerate(outcome.ranked, 1)
        ]
    check_not_in_a_run("write such files")
    for file, lines in files.items():
        write_file(file, "".join(lines))
    return list(files)
