"""What DetGP learns, and the vectors that it gives to texts."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from netforecast.arrays import Floats
from netforecast.data.io.archive import saveable
from netforecast.embeddings import detgp_equations as equations
from netforecast.embeddings.numerics import Params
from netforecast.embeddings.text_graph import Texts
from netforecast.embeddings.tfidf import word_counter
from netforecast.errors import DataError

if TYPE_CHECKING:
    from netforecast.embeddings.detgp import DetGP


@saveable
@dataclass(frozen=True, eq=False)
class DetGPParameters:
    """What training found. None of it belongs to a node, so every update shares it.

    Attributes
    ----------
    vocabulary : the words or, if the texts were `ready_made` vectors, the names of their columns.
    """

    model: "DetGP"
    params: Params
    training: pd.DataFrame
    vocabulary: pd.Index
    ready_made: bool

    def text_vectors(self, texts: Texts) -> Floats:
        """Return T for these texts, in their order."""
        if len(texts) == 0:
            return np.zeros((0, self.model.dimensions), np.float32)
        if isinstance(texts, pd.DataFrame):
            if self.ready_made and set(texts.columns) == set(self.vocabulary):
                vectors = csr_array(texts[self.vocabulary].to_numpy())
                return equations.text_vectors(vectors, self._words)
        elif not self.ready_made:
            counts = csr_array(self._counter.transform(texts.values()))
            return equations.text_vectors(counts, self._words)
        kind = f"vectors of {len(self.vocabulary)} columns" if self.ready_made else "documents"
        raise DataError(f"This model was fitted to {kind}. Give it the same kind of text.")

    @cached_property
    def _counter(self) -> Any:
        return word_counter(self.vocabulary).fit([""])

    @cached_property
    def _words(self) -> Floats:
        return equations.word_vectors(self.params)
