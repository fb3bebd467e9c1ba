"""How well nodes' vectors tell their classes apart."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from netforecast.arrays import Floats, Ints, Mask
from netforecast.data.labels import label_index, label_order
from netforecast.embeddings.result import Embedding
from netforecast.errors import DataError, OptionError, check_choice, check_share, check_whole
from netforecast.progress import track


def classify_nodes(
    embeddings: Embedding | pd.DataFrame,
    labels: Mapping[Any, Any] | pd.Series,
    *,
    shares: float | Iterable[float] = (0.1, 0.3, 0.5, 0.7),
    classifier: str = "svm",
    repeats: int = 5,
    seed: int = 0,
) -> pd.DataFrame:
    """Train a linear classifier on a share of the labelled nodes, and score it on the others.

    Macro-F1 is the mean over classes of 2 precision recall / (precision + recall). Each class
    gives the same share of its nodes to training, and at least one.

    Parameters
    ----------
    embeddings : a fit, whose last snapshot is used, or a table of vectors indexed by node.
    labels : each node's class. Nodes without one, or without a vector, are left out.
    shares : the shares of the nodes to train on.
    classifier : a linear "svm" or a "logistic" regression, with scikit-learn's default penalty.
    repeats : the number of random splits for each share.

    Returns
    -------
    A row for each share: the mean `macro_f1` and `accuracy` over the splits, the standard
    deviation `macro_f1_sd`, and the number of `test_nodes`.

    Examples
    --------
    >>> import netforecast as nf
    >>> vectors = pd.DataFrame({"z0": [-1, -2, -1, 1, 2, 1]}, index=list("abcxyz"))
    >>> nf.classify_nodes(vectors, dict(zip("abcxyz", "LLLRRR")), shares=0.5)["macro_f1"].tolist()
    [1.0]
    """
    check_choice("classifier", classifier, ("svm", "logistic"))
    check_whole("repeats", repeats)
    check_whole("seed", seed, least=0)
    listed = list(shares) if isinstance(shares, Iterable) else [shares]
    if not listed:
        raise OptionError("shares is empty. Give at least one, such as 0.5.")
    for share in listed:
        check_share("share", share)
    vectors, classes = _labelled(embeddings, labels)
    vectors = vectors - vectors.mean(axis=0)  # The SVM penalises its intercept.
    rows = []
    with threadpool_limits(1):
        for share, repeat in track([(s, r) for s in listed for r in range(repeats)], "Classifying"):
            known = _split(classes, share, np.random.default_rng([seed, repeat]))
            model = (
                LinearSVC(dual=False) if classifier == "svm" else LogisticRegression(max_iter=500)
            )
            guess = model.fit(vectors[known], classes[known]).predict(vectors[~known])
            truth = classes[~known]
            macro_f1 = f1_score(truth, guess, labels=np.unique(truth), average="macro")
            rows.append((share, macro_f1, (guess == truth).mean(), len(truth)))
    splits = pd.DataFrame(rows, columns=["share", "macro_f1", "accuracy", "test_nodes"])
    return splits.groupby("share").agg(
        macro_f1=("macro_f1", "mean"),
        macro_f1_sd=("macro_f1", "std"),
        accuracy=("accuracy", "mean"),
        test_nodes=("test_nodes", "first"),
    )


def _labelled(embeddings: Any, labels: Any) -> tuple[Floats, Ints]:
    """Return the vectors and class codes of the nodes that have both, in the labels' order."""
    table = embeddings.at() if isinstance(embeddings, Embedding) else embeddings
    if not isinstance(table, pd.DataFrame) or not isinstance(labels, Mapping | pd.Series):
        raise DataError("Give a fit or a table of vectors, and a mapping from node to class.")
    for what, index in (("vectors", table.index), ("classes", label_index(labels.keys()))):
        if index.has_duplicates:
            raise DataError(f"The node {index[index.duplicated()][0]!r} has two {what}. Keep one.")
    given = {node: name for node, name in labels.items() if not pd.isna(name) and name != ""}
    nodes = sorted((node for node in table.index if node in given), key=label_order)
    classes = np.unique([str(given[node]) for node in nodes], return_inverse=True)[1]
    if len(set(classes)) < 2 or len(set(classes)) == len(nodes):
        raise DataError(
            f"{len(nodes):,} nodes have both a vector and a class, in {len(set(classes)):,} "
            "classes. Give two classes or more, to several nodes each. The nodes with vectors are "
            f"labelled like {table.index[:3].tolist()}."
        )
    rows = table.iloc[label_index(table.index).get_indexer(label_index(nodes))]
    vectors = rows.apply(pd.to_numeric, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    if vectors.size == 0 or not np.isfinite(vectors).all():
        raise DataError("The vectors must be finite numbers. Keep the nodes in the table's index.")
    return vectors, classes


def _split(classes: Ints, share: float, rng: np.random.Generator) -> Mask:
    """Choose a share of each class for training; a class of two or more keeps a test node."""
    order = rng.permutation(len(classes))
    rank = pd.Series(classes[order]).groupby(classes[order]).cumcount().to_numpy()
    sizes = np.bincount(classes)
    wanted = np.maximum(np.minimum(np.rint(share * sizes), sizes - 1), 1)
    known = np.empty(len(classes), bool)
    known[order] = rank < wanted[classes[order]]
    return known
