"""The base of link models that give any pair its own probability."""

from abc import abstractmethod

import numpy as np

from netforecast.core.calibration import Calibration
from netforecast.core.factorisation import propensities
from netforecast.core.links import LinkFit
from netforecast.data.keys import contains
from netforecast.pairs.origins import Origin
from netforecast.pairs.sampling import sample_strangers
from netforecast.threads import one_blas_thread

_UNLISTED_DRAWN = 3_000


class ProbabilityFit(LinkFit):
    """A link fit whose scores are probabilities, and whose candidates hold every past pair."""

    scores_any_pair = True

    @property
    @abstractmethod
    def now(self) -> Origin:
        """The origin of the forecast."""

    def calibration(self, h: int) -> Calibration:
        """Say that scores are probabilities already, and sum up a sample of the unlisted ones."""
        listed = self.candidates(h)
        draws = max(_UNLISTED_DRAWN, len(listed) // 20)
        sample = sample_strangers(self.now, draws, np.random.default_rng(0))
        sample = sample.select(~contains(listed, sample.pairs))
        probabilities = self.score(sample.pairs, h)
        unlisted = self.series.count_pairs(self.series.n_nodes) - len(listed)
        background = float((sample.weights * probabilities).sum()) / max(unlisted, 1)
        with one_blas_thread():
            propensity = propensities(self.now, sample, probabilities)
        return Calibration(min(background, 1.0), propensity=propensity)
