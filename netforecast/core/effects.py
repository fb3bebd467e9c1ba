"""The effects of the link learner's features, estimated to be read and not to forecast with."""

from dataclasses import replace

import numpy as np
import pandas as pd

from netforecast.core.coefficients import Coefficients, Estimates
from netforecast.core.glm import Sample, fit_glm, moments, varies_by_period

_RIDGE, _INTERCEPT_RIDGE = 1.0, 0.01


class Effects(Coefficients):
    """A logistic regression on the learner's cases of one kind, and the features that vary.

    The learner's own slopes are shrunk hard, which helps a forecast, but would put an interval
    around the wrong value. Here, a standard deviation's effect has only a standard normal prior,
    which keeps overlapping features apart and every estimate finite.
    """

    def __init__(self, names: list[str], sample: Sample, cov_type: str) -> None:
        varied = np.ptp(sample.design, axis=1) > 1e-6
        features = sample.design[varied].astype(float)
        centre, scale = features.mean(axis=1), features.std(axis=1)
        design = np.vstack([np.ones(len(sample.outcome)), ((features.T - centre) / scale).T])
        ridge = np.r_[_INTERCEPT_RIDGE, np.full(len(features), _RIDGE)]
        glm = fit_glm(replace(sample, design=design), ridge=ridge)
        by_period = [True, *(varies_by_period(each, sample.periods) for each in features)]
        to_original = np.diag(np.r_[1, 1 / scale])
        to_original[0, 1:] = -centre / scale
        self._found = Estimates(
            pd.Index(["intercept", *np.array(names)[varied].tolist()], name="effect"),
            to_original @ glm.params,
            glm.covariance(cov_type, np.array(by_period)).of(to_original),
            np.array([0, *(moments(each, sample.weights)[1] for each in features)]),
            {},
        )

    @property
    def _estimates(self) -> Estimates:
        return self._found
