"""The mean number of events on a pair that has any."""

from dataclasses import dataclass

import numpy as np

from netforecast.arrays import Floats

_RIDGE = 20.0


@dataclass(frozen=True, eq=False)
class CountRegression:
    """A ridge regression of the linked pairs' log counts, held between 1 and the largest seen."""

    intercept: float
    slopes: Floats
    most: float

    @classmethod
    def fit(cls, features: Floats, counts: Floats, weights: Floats) -> "CountRegression":
        """Fit features shaped (features, cases) to positive counts."""
        if len(counts) == 0:
            return cls(0.0, np.zeros(len(features)), 1.0)
        centre = np.average(features, axis=1, weights=weights)
        centred = features - centre[:, None]
        squares = (centred * weights) @ centred.T + _RIDGE * np.eye(len(features))
        slopes = np.linalg.solve(squares, np.einsum("fc,c->f", centred, weights * np.log(counts)))
        # This intercept makes the fitted counts, not their logarithms, add up.
        fitted = np.exp(np.einsum("f,fc->c", slopes, centred))
        level = np.log((weights * counts).sum() / (weights * fitted).sum())
        return cls(level - slopes @ centre, slopes, counts.max())

    def predict(self, features: Floats) -> Floats:
        """Return the mean count of each case, given that it has one."""
        log_count = self.intercept + np.einsum("f,fc->c", self.slopes, features)
        return np.exp(np.clip(log_count, 0, np.log(self.most)))
