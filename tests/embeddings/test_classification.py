import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import netforecast as nf
from netforecast.errors import DataError, OptionError


def test_macro_f1_of_a_classifier_that_can_only_guess_the_larger_class():
    vectors, labels = pd.DataFrame(np.zeros((40, 2))), ["big"] * 30 + ["small"] * 10
    row = nf.classify_nodes(vectors, pd.Series(labels), shares=0.5).loc[0.5]
    # The larger class has precision 3/4 and recall 1; the smaller is never found.
    assert row.tolist() == pytest.approx([(6 / 7 + 0) / 2, 0, 3 / 4, 20])


@pytest.mark.parametrize("classifier", ["svm", "logistic"])
def test_scores_are_on_nodes_held_out(classifier):
    rng = np.random.default_rng(0)
    noise, labels = pd.DataFrame(rng.normal(size=(120, 200))), pd.Series(np.arange(120) % 2)
    options = {"shares": 0.5, "classifier": classifier}
    assert nf.classify_nodes(noise, labels, **options)["accuracy"].item() < 0.62
    assert nf.classify_nodes(noise.add(labels, axis=0), labels, **options)["accuracy"].item() > 0.95


def test_order_and_nodes_without_a_class_or_a_vector_change_nothing():
    vectors = pd.DataFrame(np.random.default_rng(1).normal(size=(33, 3)))
    labels = {node: node % 3 for node in range(30)}
    untidy = {30: None, 31: "", "stranger": 1} | labels
    assert_frame_equal(
        nf.classify_nodes(vectors[::-1], untidy, repeats=2),
        nf.classify_nodes(vectors[:30], labels, repeats=2),
    )


@pytest.mark.parametrize(
    ("vectors", "labels", "message"),
    [
        (np.eye(4), {}, "a table of vectors"),
        (pd.DataFrame(np.eye(4)), {"0": "a", "1": "b"}, "0 nodes have both"),
        (pd.DataFrame(np.eye(4)), dict.fromkeys(range(4), "a"), "in 1 classes"),
        (pd.DataFrame(np.eye(4)), pd.Series(list("ab"), [0, 0]), "two classes. Keep one"),
        (pd.DataFrame({"node": list("wxyz")}), pd.Series(list("aabb")), "finite numbers"),
    ],
)
def test_bad_data_are_refused(vectors, labels, message):
    with pytest.raises(DataError, match=message):
        nf.classify_nodes(vectors, labels)


@pytest.mark.parametrize("shares", [50, [], "half"])
def test_bad_shares_are_refused(shares):
    with pytest.raises(OptionError, match="share"):
        nf.classify_nodes(pd.DataFrame(np.eye(4)), pd.Series(list("aabb")), shares=shares)
