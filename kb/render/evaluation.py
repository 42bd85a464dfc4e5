"""An evaluation as text."""

from kb.base.phrases import capped, clip
from kb.base.terminal import one_line
from kb.evaluation.baselines import UNMEASURED
from kb.evaluation.metrics import Rate, Scores
from kb.evaluation.results import (
    MODES,
    AddedLookup,
    AnswerScores,
    Baseline,
    Comparison,
    Evaluation,
    Miss,
    RankChange,
    SetReport,
)

SCORE_COLUMNS = ["n", "top-1 %", "top-5 %", "MRR", "nDCG@10"]
ANSWER_COLUMNS = ["answered %", "usable %", "unanswerable flagged %", "others flagged %", "bytes"]
_LISTED = 25


def render_evaluation(evaluation: Evaluation) -> str:
    blocks = ["\n".join(map(one_line, _set_lines(report, evaluation))) for report in evaluation.sets]
    remarks = ["In brackets: 95% intervals."]
    if any(report.baselines for report in evaluation.sets):
        remarks.append(UNMEASURED)
    remarks += [one_line(f"Wrote {file}") for file in evaluation.written]
    return "\n\n".join([*blocks, "\n".join(remarks)])


def render_added(added: AddedLookup) -> str:
    today = f"ranks {added.rank}" if added.rank else "is not in the top 10"
    where = f"{'Added to' if added.changed else 'Already in'} {added.file} (now {added.lookups})"
    return f"{where}. Today its page {today}."


def percent(rate: Rate) -> str:
    return f"{rate.value * 100:.1f} ({rate.low * 100:.0f}-{rate.high * 100:.0f})"


def score_cells(scores: Scores) -> list[str]:
    means = [f"{rate.value:.3f} ({rate.low:.2f}-{rate.high:.2f})" for rate in (scores.mrr, scores.ndcg10)]
    return [str(scores.lookups), percent(scores.top1), percent(scores.top5), *means]


def answer_cells(answers: AnswerScores, size: float) -> list[str]:
    rates = (answers.answered, answers.usable, answers.flagged, answers.false_alarms)
    return [*(percent(rate) if rate else "" for rate in rates), f"{size:.0f}"]


def table(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _set_lines(report: SetReport, evaluation: Evaluation) -> list[str]:
    role = "held out, totals only" if report.held_out else "tuning"
    lines = [f"{report.name} ({role}) on {evaluation.pages} pages, {MODES[evaluation.mode]}"]
    kinds = {} if list(report.kinds) == ["other"] else report.kinds
    rows = [
        [clip(kind, 30), *score_cells(scores)] for kind, scores in [("all", report.scores), *kinds.items()]
    ]
    lines += table([["kind", *SCORE_COLUMNS], *rows])
    if section := report.section:
        found = section.of_found
        among = f"; {percent(found)} of the {found.of} with the page in the top 5" if found else ""
        lines.append(f"Right section, %: {percent(section.of_all)} of {section.of_all.of}{among}")
    cost = f"Per lookup: {report.latency_ms.median:.1f} ms without start-up (p95 {report.latency_ms.p95:.1f})"
    if size := report.output_bytes:
        cost += f", {size.median:.0f} bytes printed (p95 {size.p95:.0f})"
    lines.append(cost)
    if report.answers:
        systems: list[tuple[str, SetReport | Baseline]] = [
            ("kb", report),
            *((each.name, each) for each in report.baselines or []),
        ]
        rows = [
            [name, *answer_cells(s.answers, s.output_bytes.median)]
            for name, s in systems
            if s.answers and s.output_bytes
        ]
        lines += ["", *table([["", *ANSWER_COLUMNS], *rows])]
        if len(kinds_usable := report.answers.usable_kinds) > 1:
            lines.append(
                "Usable, %: " + ", ".join(f"{kind} {percent(r)}" for kind, r in kinds_usable.items())
            )
        if high := report.answers.high_answered:
            lines.append(f"With high confidence: {high.of}, of which {percent(high)} % hold the answer")
    if report.context:
        names = {"context": "kb context", "pages": "top pages whole"}
        rows = [[names[c.method], str(c.budget), percent(c.whole), percent(c.part)] for c in report.context]
        lines += ["", *table([["right section in", "tokens", "wholly %", "at least partly %"], *rows])]
    if report.baselines:
        lines += ["", *_baseline_lines(report.baselines)]
    if report.comparison:
        lines += ["", *_comparison_lines(report.comparison)]
    if report.misses:
        misses = list(map(_miss, report.misses))
        lines += ["", f"Not in the top 5 ({len(misses)}):", *capped(misses, _LISTED)]
    if report.unanswered:
        queries = [f'  "{clip(query, 100)}"' for query in report.unanswered]
        lines += ["", f"Not usable ({len(queries)}):", *capped(queries, _LISTED)]
    return lines


def _baseline_lines(baselines: list[Baseline]) -> list[str]:
    rows = [
        [each.name, *score_cells(each.scores), f"{each.latency_ms.median:.0f}"]
        for each in baselines
        if each.scores and each.latency_ms
    ]
    lines = table([["baseline", *SCORE_COLUMNS, "ms"], *rows]) if rows else []
    return lines + [f"{each.name}: not run: {each.not_run}" for each in baselines if each.not_run]


def _comparison_lines(comparison: Comparison) -> list[str]:
    new = f", {comparison.unpaired} new ones left out" if comparison.unpaired else ""
    tests = {"rank": comparison.rank, "top-1": comparison.top1, "top-5": comparison.top5}
    rows = [[name, str(test.wins), str(test.losses), f"{test.p:.3g}"] for name, test in tests.items()]
    lines = [f"Against the saved run ({comparison.paired} lookups{new}):"]
    lines += table([["", "wins", "losses", "p (sign test)"], *rows])
    for title, changes in (("Lost:", comparison.lost), ("Won:", comparison.won)):
        if changes:
            lines += [title, *capped(list(map(_change, changes)), _LISTED)]
    return lines


def _rank(rank: int | None) -> str:
    return str(rank or ">10")


def _change(change: RankChange) -> str:
    return f'  "{clip(change.query, 100)}": rank {_rank(change.before)}, now {_rank(change.after)}'


def _miss(miss: Miss) -> str:
    got = f"first is {miss.got[0]}" if miss.got else "no hits"
    return f'  "{clip(miss.query, 100)}": {clip(", ".join(miss.expect), 100)} ranks {_rank(miss.rank)}; {got}'
