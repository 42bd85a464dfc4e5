import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st

from kb import Wiki
from kb.evaluation import metrics

from support import CHECKOUT
from totals import pool

MEASURES = {"top1": "success_1", "top5": "success_5", "mrr": "recip_rank", "ndcg10": "ndcg_cut_10"}
pages = st.sampled_from([f"p{number}" for number in range(16)])
rankings = st.lists(
    st.tuples(st.lists(pages, max_size=10, unique=True), st.sets(pages, min_size=1)), min_size=1, max_size=8
)


def assert_agrees_with_trec_eval(scores, qrels, run):
    judged = pytrec_eval.RelevanceEvaluator(qrels, {"success.1,5", "recip_rank", "ndcg_cut.10"}).evaluate(run)
    for ours, theirs in MEASURES.items():
        mean = sum(values[theirs] for values in judged.values()) / len(qrels)
        assert getattr(scores, ours).value == pytest.approx(mean)


@given(rankings)
def test_metrics_agree_with_trec_eval(pairs):
    qrels = {str(n): dict.fromkeys(right, 1) for n, (_, right) in enumerate(pairs)}
    run = {str(n): {p: -float(at) for at, p in enumerate(got)} for n, (got, _) in enumerate(pairs) if got}
    assert_agrees_with_trec_eval(metrics.score(pairs), qrels, run)


def test_exported_trec_files_give_the_reported_scores(tmp_path):
    report = Wiki(CHECKOUT).evaluate("evals/kb-retrieval.json", trec=tmp_path).sets[0]
    qrels = pytrec_eval.parse_qrel((tmp_path / "kb-retrieval.qrels").read_text().splitlines())
    run = pytrec_eval.parse_run((tmp_path / "kb-retrieval.kb.run").read_text().splitlines())
    assert len(qrels) == report.scores.lookups
    assert_agrees_with_trec_eval(report.scores, qrels, run)


@given(rankings, rankings)
def test_pooling_is_scoring_both_sets_as_one(one, other):
    pooled, whole = pool([metrics.score(one), metrics.score(other)]), metrics.score(one + other)
    for name in MEASURES:
        assert getattr(pooled, name).to_dict() == pytest.approx(getattr(whole, name).to_dict(), abs=2e-4)


@pytest.mark.parametrize(
    ("hits", "count", "interval"), [(81, 263, (0.2553, 0.3662)), (0, 20, (0, 0.1611)), (20, 20, (0.8389, 1))]
)
def test_intervals_are_wilsons(hits, count, interval):
    rate = metrics.rate([1] * hits + [0] * (count - hits))
    assert (rate.low, rate.high) == interval


@pytest.mark.parametrize(
    ("wins", "losses", "p"), [(0, 0, 1), (3, 3, 1), (6, 0, 2 / 64), (1, 9, 22 / 1024), (2000, 2000, 1)]
)
def test_sign_test(wins, losses, p):
    assert metrics.sign_test(wins, losses) == pytest.approx(p)


def test_spread():
    assert metrics.spread(range(100, 0, -1)).to_dict() == {"median": 50, "p95": 95}
