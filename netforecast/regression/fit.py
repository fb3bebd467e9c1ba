"""A fitted network regression: its coefficients, and its part as a link model."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.core.coefficients import Coefficients, Estimates
from netforecast.core.links import ScoredForecast
from netforecast.core.model import check_horizon
from netforecast.core.probabilities import ProbabilityFit
from netforecast.data.build.covariates import with_future
from netforecast.data.keys import contains, union
from netforecast.data.series import GraphSeries
from netforecast.errors import DataError, warn
from netforecast.pairs.candidates import likely_strangers
from netforecast.pairs.history import History
from netforecast.pairs.origins import Origin, origins
from netforecast.pairs.sampling import BLOCK
from netforecast.presentation import Summary
from netforecast.regression.cases import (
    Cases,
    choose_cases,
    consecutive_transitions,
    regular_transitions,
    usual_gap,
)
from netforecast.regression.description import cautions, describe
from netforecast.regression.estimation import Regression
from netforecast.regression.formula import Formula
from netforecast.regression.terms import Sources

if TYPE_CHECKING:
    from netforecast.regression.model import NetworkRegression


class RegressionFit(Coefficients, ProbabilityFit):
    """What `NetworkRegression.fit` estimated.

    The coefficients are those from one snapshot to the next. For a forecast further ahead, the
    same formula is fitted anew to snapshots that lay as far apart, unless the term `gap` tells
    the series' unequal gaps apart.
    """

    model: NetworkRegression

    def __init__(
        self,
        model: NetworkRegression,
        series: GraphSeries,
        formulas: Mapping[str, Formula],
        amounts: bool,
    ) -> None:
        super().__init__(model, series)
        self.formulas, self.amounts, self._sources = formulas, amounts, Sources(series)
        self.depth = max(formula.depth for formula in formulas.values())
        self._names = {name.lstrip("`") for each in formulas.values() for name in each.names}
        # Where all gaps are alike, the term says nothing of a longer one.
        unequal = bool(np.ptp(np.diff(np.flatnonzero(~series.missing))))
        self._any_gap = unequal and any("gap" in formula.names for formula in formulas.values())
        if len(self._transitions(usual_gap(series))) == 0:
            raise DataError(
                f"The formula looks {self.depth} snapshots back, and no {self.depth + 1} recorded "
                "snapshots are equally spaced. Look back less far, or add the term gap."
            )
        self.regression = self._fitted(usual_gap(series), amounts)
        self._ahead: dict[tuple[int, bool], Regression] = {}
        for caution in cautions(self):
            warn(caution)

    @property
    def nobs(self) -> int:
        """The number of pairs at risk, over all periods; an estimate, if they were sampled."""
        return round(self.regression.sample.weights.sum())

    def forecast(self, h: int = 1, *, nodes: Any = None, pairs: Any = None) -> ScoredForecast:
        """Forecast the links among known nodes, and any amounts, h periods after the last snapshot.

        Parameters
        ----------
        nodes, pairs : tables of the future values of covariates that the series holds. The model
            is fitted anew, with these columns read in the period explained.
        """
        check_horizon(h)
        if nodes is not None or pairs is not None:
            return self.model.fit(with_future(self.series, h, nodes, pairs)).forecast(h)
        lead, steps = self._lead(h), self._steps(h)
        if lead != steps and not (self._any_gap or self.series.cumulative):
            warn(
                f"No snapshots lie {steps} periods apart to learn from, so this forecast is that "
                f"for {lead}. Give the series more snapshots, or forecast less far."
            )
        return (AmountForecast if self.amounts else ScoredForecast)(self, h)

    def candidates(self, h: int) -> Pairs:
        return self._candidates

    def score(self, pairs: Pairs, h: int) -> Floats:
        """Return each pair's probability; for amounts, from a logit with the same terms."""
        probabilities = self._predict(pairs, h, amounts=False)
        if not self.series.cumulative:
            return probabilities
        # Ties go on forming at the rate learnt, beyond the longest lead that the series holds.
        leads = 1 if self._any_gap else self._steps(h) / self._lead(h)
        return np.where(contains(self.now.pairs, pairs), 1, 1 - (1 - probabilities) ** leads)

    def expected_amounts(self, pairs: Pairs, h: int) -> Floats:
        """Return each pair's expected amount, periods without a tie included."""
        return self._predict(pairs, h, amounts=True)

    def summary(self) -> Summary:
        """Describe the cases, the errors and the coefficients."""
        return describe(self)

    @cached_property
    def now(self) -> Origin:
        walk = origins(History(self.series), [self.series.last_recorded])
        return next(walk).with_nodes_of(self.series)

    @cached_property
    def _candidates(self) -> Pairs:
        return union(self.now.acquainted, likely_strangers(self.now, 1))

    @cached_property
    def _estimates(self) -> Estimates:
        return self.regression.estimates(self.model.cov_type)

    def _predict(self, pairs: Pairs, h: int, amounts: bool) -> Floats:
        series, key = self.series, (self._lead(h), amounts)
        if key == (usual_gap(series), self.amounts):
            regression = self.regression
        else:
            regression = self._ahead.get(key) or self._fitted(*key)
            same_lead = {each: own for each, own in self._ahead.items() if each[0] == key[0]}
            self._ahead = same_lead | {key: regression}
        latest = np.flatnonzero(~series.missing)[::-1][: self.depth]
        transitions = np.r_[len(series) - 1 + h, latest][None]
        predicted = np.empty(len(pairs))
        for start in range(0, len(pairs), 4 * BLOCK):
            block = pairs[start : start + 4 * BLOCK]
            cases = Cases(transitions, np.zeros(len(block), np.int64), block, np.ones(len(block)))
            predicted[start : start + len(block)] = regression.predict(cases)
        return predicted

    def _steps(self, h: int) -> int:
        return len(self.series) - 1 + h - self.series.last_recorded

    def _lead(self, h: int) -> int:
        """Return the distance nearest to the forecast's that lies between snapshots too."""
        if self._any_gap:
            return usual_gap(self.series)
        leads = np.arange(1, len(self.series))
        nearest = leads[np.argsort(np.abs(leads - self._steps(h)), kind="stable")].tolist()
        return next(lead for lead in nearest if len(self._transitions(lead)))

    def _transitions(self, lead: int) -> Ints:
        if self._any_gap:
            return consecutive_transitions(self.series, self.depth)
        return regular_transitions(self.series, self.depth, lead)

    def _fitted(self, lead: int, amounts: bool) -> Regression:
        model, table = self.model, self._sources.pairs
        listed = table.keys if self._names & table.columns.keys() else table.keys[:0]
        transitions = self._transitions(lead)
        cases = choose_cases(self.series, transitions, model.max_cases, listed, model.seed)
        return Regression(self.formulas, self._sources, cases, amounts)


class AmountForecast(ScoredForecast):
    """A forecast of ties with their `expected_weight`, and their mean `weight` if they occur."""

    link_fit: RegressionFit

    def weight_by_code(self, pairs: Pairs) -> Floats:
        """Return the mean weight of each packed pair, if it is an edge."""
        return self._weight_columns(pairs)["weight"]

    def _link_columns(self) -> dict[str, np.ndarray]:
        return super()._link_columns() | self._weight_columns(self.pairs)

    def _weight_columns(self, pairs: Pairs) -> dict[str, np.ndarray]:
        fit = self.link_fit
        chance = fit.score(pairs, self.h)
        weight = fit.expected_amounts(pairs, self.h) / np.where(chance > 0, chance, np.inf)
        return {"weight": weight, "expected_weight": weight * self._probabilities_of(pairs, chance)}
