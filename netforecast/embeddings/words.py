"""From documents to counts of words."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from netforecast.arrays import Floats

_FEWEST_WORDS, _MOST_WORDS = 2_000, 30_000
_WORD = re.compile(r"\w+")


def split_words(documents: Sequence[str]) -> list[list[str]]:
    """Cut each document into its runs of letters and digits, without case."""
    return [_WORD.findall(unicodedata.normalize("NFKC", text).casefold()) for text in documents]


def common_words(documents: list[list[str]]) -> pd.Index:
    """Return, in order, the words of two documents or more; in a small corpus, the others too."""
    counts = Counter(chain.from_iterable(map(set, documents)))
    ranked = sorted(counts, key=lambda word: (-counts[word], word))
    size = np.clip(sum(count > 1 for count in counts.values()), _FEWEST_WORDS, _MOST_WORDS)
    return pd.Index(sorted(ranked[:size]), dtype=object)


def count_words(documents: list[list[str]], vocabulary: pd.Index) -> csr_array:
    """Return 1 + log(count) for each document and word; other words are ignored."""
    columns = vocabulary.get_indexer(pd.Index(list(chain.from_iterable(documents)), dtype=object))
    rows = np.repeat(np.arange(len(documents)), np.fromiter(map(len, documents), np.int64))
    known = columns >= 0
    counts = csr_array(
        (np.ones(known.sum(), np.float32), (rows[known], columns[known])),
        shape=(len(documents), len(vocabulary)),
    )
    counts.data = 1 + np.log(counts.data)
    return counts


def rarity(counts: csr_array) -> Floats:
    """Return each column's inverse document frequency."""
    documents = np.bincount(counts.indices, minlength=counts.shape[1])
    return (1 + np.log((1 + counts.shape[0]) / (1 + documents))).astype(np.float32)
