"""Nodes' attributes, whether numbers, categories or texts, as vectors of one width."""

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfTransformer

from netforecast.arrays import Floats
from netforecast.embeddings.numerics import unit_rows
from netforecast.embeddings.positions import signatures
from netforecast.embeddings.tfidf import count_common_words, split_words
from netforecast.pairs.sparse import scale_columns

WIDTH = 64
_MOST_DEVIATIONS = 5


def attribute_vectors(table: pd.DataFrame, seed: int) -> Floats:
    """Project each row, giving every column the same say. A missing value is the column's mean.

    A number is standardised; anything else gives the TF-IDF of its words. Each column and word has
    its own hashed direction, so the vectors of different snapshots can be compared.
    """
    total = np.zeros((len(table), WIDTH), np.float32)
    for name in sorted(table.columns, key=str):
        column = table[name].infer_objects()
        if column.dtype.kind in "iufmM":
            total += _standardised(column)[:, None] * signatures([str(name)], WIDTH, seed)
        else:
            total += _worded(column, seed)
    return total / np.float32(np.sqrt(max(table.shape[1], 1)))


def _standardised(column: pd.Series) -> Floats:
    values = pd.to_numeric(column).to_numpy(np.float64, na_value=np.nan)
    known = np.isfinite(values) & column.notna().to_numpy()
    result = np.zeros(len(values))
    if known.any() and values[known].min() < values[known].max():
        scaled = values[known] / np.abs(values[known]).max()  # So that no square overflows.
        result[known] = (scaled - scaled.mean()) / scaled.std()
    return result.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)


def _worded(column: pd.Series, seed: int) -> Floats:
    which, texts = pd.factorize(column.astype("string").fillna(""))
    if not any(texts):
        return np.zeros((len(column), WIDTH), np.float32)
    # The whole value is a word too, which tells "A+" from "A-".
    vocabulary, counts = count_common_words(
        texts, lambda text: split_words(text) + [text] * bool(text)
    )
    counts = counts[which]
    shared = np.bincount(counts.indices, minlength=len(vocabulary)) > 1
    directions = signatures([(str(column.name), word) for word in vocabulary], WIDTH, seed)
    rarity = TfidfTransformer().fit(counts).idf_
    vectors = unit_rows(scale_columns(counts, rarity * shared) @ directions)
    known = vectors.any(axis=1)
    vectors[known] -= vectors[known].sum(axis=0) / max(known.sum(), 1)
    return vectors
