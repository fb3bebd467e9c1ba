"""Topics and word vectors from text, estimated on the papers up to the end of training."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from netforecast.arrays import Floats
from netforecast.errors import DataError
from netforecast.progress import track

_MOST_TOPICS, _PAPERS_PER_TOPIC, _MOST_WORDS = 50, 20, 20_000
_SMALLEST_PROPORTION = 0.01
_CHUNK = 1_000


@dataclass(frozen=True, eq=False)
class TopicModel:
    """A fitted LDA: its vocabulary, and the pseudo-count of each word in each topic."""

    vocabulary: list[str]
    counts: Floats

    @classmethod
    def fit(cls, texts: Sequence[str], n_topics: int | None, seed: int) -> "TopicModel":
        """Fit scikit-learn's LDA, by default with a topic for every 20 texts and at most 50."""
        from sklearn.decomposition import LatentDirichletAllocation

        vocabulary, documents = _count_words(texts)
        n_topics = n_topics or int(np.clip(len(texts) // _PAPERS_PER_TOPIC, 2, _MOST_TOPICS))
        lda = LatentDirichletAllocation(n_topics, random_state=seed).fit(documents)
        return cls(vocabulary, lda.components_)

    @classmethod
    def behind(cls, texts: Sequence[str], proportions: Floats) -> "TopicModel":
        """Find the words of given topics, by sharing each text's words among its topics."""
        vocabulary, documents = _count_words(texts)
        return cls(vocabulary, (documents.T @ proportions).T + 1 / proportions.shape[1])

    def transform(self, texts: Sequence[str]) -> pd.DataFrame:
        """Return each text's topic proportions: all zero if none of its words is known."""
        counter, lda = self._estimators
        shares = np.zeros((len(texts), len(self.counts)))
        for start in track(range(0, len(texts), _CHUNK), "Reading topics"):
            documents = counter.transform(texts[start : start + _CHUNK])
            shares[start : start + _CHUNK] = lda.transform(documents, normalize=False)
        # Without the prior and the traces that it leaves, a paper has few topics, and sums
        # over risk sets need only those.
        shares -= lda.doc_topic_prior_
        shares[shares < _SMALLEST_PROPORTION * shares.max(axis=1, keepdims=True)] = 0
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
        from sklearn.decomposition import LatentDirichletAllocation
        from sklearn.feature_extraction.text import CountVectorizer

        # Rebuilt from the counts, so that a saved model needs no pickle.
        lda = LatentDirichletAllocation(len(self.counts))
        lda.components_, lda.doc_topic_prior_ = self.counts, 1 / len(self.counts)
        expected_logs = digamma(self.counts) - digamma(self.counts.sum(axis=1, keepdims=True))
        lda.exp_dirichlet_component_ = np.exp(expected_logs)
        return CountVectorizer(vocabulary=self.vocabulary), lda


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
    """TF-IDF vectors of unit length. Words are hashed, so those coined after training count too."""

    def __init__(self, texts: Sequence[str], known: int) -> None:
        from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

        self._hasher = HashingVectorizer(stop_words="english", alternate_sign=False, norm=None)
        counts = self._hasher.transform(texts)
        self._weigher = TfidfTransformer(sublinear_tf=True).fit(counts[:known])
        self.by_paper = self._weigher.transform(counts)
        self._by_word = self.by_paper.T.tocsr()

    def transform(self, text: str) -> Any:
        """Return a text's vector, as a sparse row."""
        return self._weigher.transform(self._hasher.transform([text]))

    def cosines(self, vector: Any) -> Floats:
        """Return the cosine between a vector and every paper's."""
        return vector.data @ self._by_word[vector.indices]
