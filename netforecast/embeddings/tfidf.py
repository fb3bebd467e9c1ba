"""scikit-learn's TF-IDF, set up so that every script has words and small corpora keep rare ones."""

import re
import unicodedata
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfVectorizer

_FEWEST_WORDS, _MOST_WORDS = 2_000, 30_000


def split_words(text: str) -> list[str]:
    """Cut a document into its runs of letters and digits, without case."""
    return re.findall(r"\w+", unicodedata.normalize("NFKC", text).casefold())


def word_counter(
    vocabulary: pd.Index | None = None, analyzer: Callable[[str], list[str]] = split_words
) -> TfidfVectorizer:
    """Return what gives 1 + log(count) for each document and word."""
    return TfidfVectorizer(
        analyzer=analyzer,
        vocabulary=None if vocabulary is None else vocabulary.tolist(),
        sublinear_tf=True,
        use_idf=False,
        norm=None,
        dtype=np.float32,
    )


def count_common_words(
    documents: Iterable[str], analyzer: Callable[[str], list[str]] = split_words
) -> tuple[pd.Index, csr_array]:
    """Find and count the words of two documents or more; in a small corpus, the others too."""
    counter = word_counter(analyzer=analyzer)
    counts = csr_array(counter.fit_transform(documents))
    spread = np.bincount(counts.indices)
    size = np.clip((spread > 1).sum(), _FEWEST_WORDS, _MOST_WORDS)
    kept = np.sort(np.argsort(-spread, kind="stable")[:size])
    return pd.Index(counter.get_feature_names_out()[kept], dtype=object), counts[:, kept]
