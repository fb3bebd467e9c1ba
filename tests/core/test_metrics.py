import numpy as np
import pytest
from sklearn.metrics import average_precision_score, brier_score_loss, roc_auc_score

from netforecast.core.metrics import BIN_EDGES, Tally, interval_score, relative_error


@pytest.mark.parametrize("block", [0.0, 0.3, 0.35, 1.0])
def test_batches_and_a_tied_block_equal_the_dense_list(block):
    rng = np.random.default_rng(0)
    p = rng.integers(0, 11, 300) / 10
    y = rng.random(300) < p * 0.8 + 0.1
    tally = Tally(p[y])
    for batch in np.array_split(p[~y], 3):
        tally.add_negatives(batch)
    tally.add_negatives(np.array([block]), copies=1000)
    p, y = np.r_[p, np.full(1000, block)], np.r_[y, np.zeros(1000, bool)]
    assert tally.auc == pytest.approx(roc_auc_score(y, p))
    assert tally.average_precision == pytest.approx(average_precision_score(y, p))
    assert tally.brier == pytest.approx(brier_score_loss(y, p))
    bins = [np.histogram(p, BIN_EDGES, weights=w)[0] for w in (None, p, 1.0 * y)]
    np.testing.assert_allclose(tally.bins, bins, atol=1e-9)


def test_equal_scores_rank_at_chance_even_among_a_trillion_pairs():
    tally = Tally(np.full(5, 0.2))
    tally.add_negatives(np.array([0.2]), copies=10**12 - 5)
    assert (tally.auc, tally.average_precision) == pytest.approx((0.5, 5e-12), abs=0)


def test_without_positives_only_the_brier_score_is_defined():
    tally = Tally(np.array([]))
    tally.add_negatives(np.array([0.5]))
    assert np.isnan([tally.auc, tally.average_precision]).all()
    assert tally.brier == 0.25


def test_errors_on_paper():
    scores = [interval_score(10, 14, actual, 0.9) for actual in (9, 12, 16)]
    assert scores == pytest.approx([24, 4, 44])
    assert relative_error(3, 4) == relative_error(5, 4) == 0.25
    assert np.isnan(relative_error(3, 0))
