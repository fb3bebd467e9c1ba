"""Topics and word vectors from text, estimated on the papers up to the end of training."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints
from netforecast.data.citations.history import CitationHistory
from netforecast.data.io.archive import saveable
from netforecast.errors import DataError
from netforecast.kernels import kernel
from netforecast.progress import track

_MOST_TOPICS, _PAPERS_PER_TOPIC, _MOST_WORDS, _MOST_TEXTS = 50, 40, 20_000, 5_000
# Under scikit-learn's own priors, 1 / topics, short texts stay with the topics they start in.
_PRIOR, _PASSES = 0.3, 30
_TRACE = 0.05  # Of a text's largest topic.
_CHUNK = 1_000
_STEM_LETTERS, _TITLE_REPEATS = 6, 2

Words: TypeAlias = tuple[Ints, Floats]
"""A sparse vector: its words, and their weights."""


@saveable
@dataclass(frozen=True, eq=False)
class TopicModel:
    """A fitted LDA: its vocabulary, and the pseudo-count of each word in each topic."""

    vocabulary: list[str]
    counts: Floats

    @classmethod
    def fit(cls, texts: Sequence[str], n_topics: int | None, seed: int) -> "TopicModel":
        """Fit scikit-learn's LDA, by default with a topic for every 40 texts and at most 50."""
        vocabulary, documents = _count_words(texts[:: math.ceil(len(texts) / _MOST_TEXTS)])
        n_topics = n_topics or int(np.clip(len(texts) // _PAPERS_PER_TOPIC, 2, _MOST_TOPICS))
        # These settings make each partial fit one pass of the batch algorithm.
        size = documents.shape[0]
        lda = _lda(
            n_topics, random_state=seed, learning_decay=0, batch_size=size, total_samples=size
        )
        for _ in track(range(_PASSES), "Finding topics"):
            lda.partial_fit(documents)
        return cls(vocabulary, lda.components_)

    @classmethod
    def behind(cls, texts: Sequence[str], proportions: Floats) -> "TopicModel":
        """Find the words of given topics, by sharing each text's words among its topics."""
        vocabulary, documents = _count_words(texts)
        return cls(vocabulary, (documents.T @ proportions).T + _PRIOR)

    def transform(self, texts: Sequence[str]) -> pd.DataFrame:
        """Return each text's topic proportions: all zero if none of its words is known."""
        counter, lda = self._estimators
        shares = np.zeros((len(texts), len(self.counts)))
        for start in track(range(0, len(texts), _CHUNK), "Reading topics"):
            documents = counter.transform(texts[start : start + _CHUNK])
            shares[start : start + _CHUNK] = lda.transform(documents, normalize=False)
        # Without the prior and the traces that it leaves, a paper has few topics, and sums
        # over risk sets need only those.
        shares -= _PRIOR
        shares[shares < _TRACE * shares.max(axis=1, keepdims=True)] = 0
        totals = shares.sum(axis=1, keepdims=True)
        shares = np.divide(shares, totals, out=np.zeros_like(shares), where=totals > 0.5)
        return pd.DataFrame(shares, columns=[f"topic_{n}" for n in range(len(self.counts))])

    def top_words(self, count: int) -> list[str]:
        """Return the words that are both common in each topic and special to it."""
        shares = self.counts / self.counts.sum(axis=1, keepdims=True)
        telling = shares * np.log(shares / shares.mean(axis=0))
        best = np.argsort(-telling, axis=1, kind="stable")[:, :count]
        return [", ".join(self.vocabulary[word] for word in topic) for topic in best]

    @cached_property
    def _estimators(self) -> tuple[Any, Any]:
        from scipy.special import digamma
        from sklearn.feature_extraction.text import CountVectorizer

        # Rebuilt from the counts, so that a saved model needs no pickle.
        lda = _lda(len(self.counts))
        lda.components_, lda.doc_topic_prior_ = self.counts, _PRIOR
        expected_logs = digamma(self.counts) - digamma(self.counts.sum(axis=1, keepdims=True))
        lda.exp_dirichlet_component_ = np.exp(expected_logs)
        return CountVectorizer(vocabulary=self.vocabulary), lda


def _lda(n_topics: int, **settings: Any) -> Any:
    from sklearn.decomposition import LatentDirichletAllocation

    priors = {"doc_topic_prior": _PRIOR, "topic_word_prior": _PRIOR}
    return LatentDirichletAllocation(n_topics, **priors, **settings)


def _count_words(texts: Sequence[str]) -> tuple[list[str], Any]:
    from sklearn.feature_extraction.text import CountVectorizer

    counter = CountVectorizer(stop_words="english", min_df=2, max_df=0.5, max_features=_MOST_WORDS)
    try:
        documents = counter.fit_transform(texts)
    except ValueError as error:
        raise DataError(
            f"The {len(texts):,} papers up to the end of training share too few words to find "
            'topics. Train on more, give topics=, or use statistics="links".'
        ) from error
    return counter.get_feature_names_out().tolist(), documents


class WordVectors:
    """TF-IDF vectors of unit length. Words are hashed, so those coined after training count too.

    With `phrases`, words are cut to stems, pairs of them count too, and a title counts thrice.
    An outside work has no abstract, so the papers that first cited it lend it their cosines.
    """

    def __init__(self, history: CitationHistory, known: int, phrases: bool) -> None:
        from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

        self._hasher = HashingVectorizer(stop_words="english", alternate_sign=False, norm=None)
        texts = history.text
        if phrases:
            words = HashingVectorizer(stop_words="english").build_analyzer()
            self._hasher.set_params(analyzer=partial(_phrases, words), stop_words=None)
            if "title" in history.attributes:
                texts = list((history.attributes["title"] + " ") * _TITLE_REPEATS + texts)
        counts = self._hasher.transform(texts)
        own = np.flatnonzero(~history.outside[:known])
        self._weigher = TfidfTransformer(sublinear_tf=True).fit(counts[own])
        self._lent = history.first_citers.tocoo()
        self._by_paper = self._weigher.transform(counts)
        by_word = self._by_paper.tocsc()
        self._by_word = by_word.indptr, by_word.indices, by_word.data

    def of_text(self, text: str) -> Words:
        """Return a new text's vector."""
        row = self._weigher.transform(self._hasher.transform([text]))
        return row.indices, row.data

    def of_paper(self, paper: int) -> Words:
        """Return a paper's vector."""
        entries = slice(*self._by_paper.indptr[paper : paper + 2])
        return self._by_paper.indices[entries], self._by_paper.data[entries]

    def cosines(self, vector: Words, size: int) -> Floats:
        """Return the cosine between a vector and that of each of the first `size` papers."""
        cosines = _products(*vector, *self._by_word, size)
        lent, count = self._lent, self._lent.row.searchsorted(size)
        weights = lent.data[:count] * cosines[lent.col[:count]]
        return cosines + np.bincount(lent.row[:count], weights, size)


def _phrases(words: Callable[[str], list[str]], text: str) -> list[str]:
    stems = [word[:_STEM_LETTERS] for word in words(text)]
    return [*stems, *map(" ".join, pairwise(stems))]


@kernel()
def _products(
    words: Ints, weights: Floats, starts: Ints, papers: Ints, values: Floats, size: int
) -> Floats:
    result = np.zeros(size)
    for i in range(len(words)):
        for entry in range(starts[words[i]], starts[words[i] + 1]):
            if papers[entry] >= size:
                break
            result[papers[entry]] += weights[i] * values[entry]
    return result
