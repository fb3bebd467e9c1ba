"""Statistics that move with a network's size: a slope on that size, plus a smoothed level."""

from dataclasses import dataclass

import numpy as np

from netforecast.arrays import Floats
from netforecast.timeseries.smoothers import decayed_sums

_DECAY = 0.5
_PRIOR_WEIGHT = 0.1


@dataclass(frozen=True, eq=False)
class Scaling:
    """The model y = level + slope x + error, for several statistics y at once.

    Attributes
    ----------
    errors : a row a statistic; its past errors, made from as far back as the forecast is.

    Examples
    --------
    >>> x = np.log([10.0, 40, 20, 80])
    >>> fit = Scaling.fit(np.array([1 + 2 * x]), x, slopes=np.array([2.0]), lead=1)
    >>> fit.level, fit.slope
    (array([1.]), array([2.]))
    """

    level: Floats
    slope: Floats
    errors: Floats

    @classmethod
    def fit(cls, y: Floats, x: Floats, slopes: Floats, lead: int) -> "Scaling":
        """Regress the changes of y on those of x, shrinking towards the prior `slopes`."""
        dx = np.diff(x)
        slope = (np.diff(y) @ dx + _PRIOR_WEIGHT * slopes) / (dx @ dx + _PRIOR_WEIGHT)
        adjusted = y - slope[:, None] * x
        levels = decayed_sums(adjusted, _DECAY) / decayed_sums(np.ones((1, len(x))), _DECAY)
        checked = max(min(lead, len(x) // 2), 1)
        errors = (adjusted[:, checked:] - levels[:, :-checked]) * (lead / checked) ** 0.25
        return cls(levels[:, -1], slope, errors)

    @property
    def spread(self) -> Floats:
        """The standard deviation of each statistic's error, robustly."""
        cases = self.errors.shape[1]
        return 1.2 * (1 + 1 / max(cases, 1)) * np.abs(self.errors).sum(axis=1) / max(cases, 1)
