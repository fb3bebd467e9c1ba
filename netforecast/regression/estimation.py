"""One regression on given transitions: an equation for all pairs, or for each of two processes."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Mask
from netforecast.core.coefficients import Estimates
from netforecast.core.glm import Sample, fit_glm, moments
from netforecast.data.keys import contains, lookup, unpack
from netforecast.data.series import GraphSeries
from netforecast.errors import DataError
from netforecast.regression.cases import Cases
from netforecast.regression.design import Design
from netforecast.regression.formula import Formula
from netforecast.regression.terms import Sources
from netforecast.threads import one_blas_thread

ALL, FORMATION, PERSISTENCE = "all", "formation", "persistence"


class Regression:
    """Formulas fitted to cases. The equations share no coefficient, but they do share nodes.

    Attributes
    ----------
    sample : the cases that have every term, with the equations' columns side by side.
    incomplete : by column, how many other cases lacked it; `left_out` is how many lacked any.
    """

    def __init__(
        self, formulas: Mapping[str, Formula], sources: Sources, cases: Cases, amounts: bool
    ) -> None:
        self.sources, self.transitions = sources, cases.transitions
        self.designs = {name: Design(formula, sources) for name, formula in formulas.items()}
        self.incomplete: dict[str, float] = {}
        self.left_out = 0.0
        parts = [self._complete_cases(name, cases) for name in formulas]
        self._rows = np.cumsum([0, *(len(own.pairs) for own, _ in parts)])
        self._columns = np.cumsum([0, *(len(design) for _, design in parts)])
        design = parts[0][1]
        if len(parts) > 1:
            design = np.zeros((self._columns[-1], self._rows[-1]))
            for equation, (_, block) in enumerate(parts):
                design[self._block(equation)] = block
        by_case = (
            (_outcomes(sources.series, own, amounts), own.weights, own.pairs, own.steps)
            for own, _ in parts
        )
        self.sample = Sample(design, *map(np.concatenate, zip(*by_case, strict=True)))
        with one_blas_thread():
            self.glm = fit_glm(self.sample, poisson=amounts)

    @cached_property
    def terms(self) -> pd.Index:
        """The name of each column, and of its process if there are two."""
        if ALL in self.designs:
            return pd.Index(self.designs[ALL].names, name="term")
        names = [(key, name) for key, design in self.designs.items() for name in design.names]
        return pd.MultiIndex.from_tuples(names, names=["process", "term"])

    @property
    def sampled(self) -> bool:
        """Whether some cases stand for others."""
        return bool((self.sample.weights != 1).any())

    def estimates(self, cov_type: str) -> Estimates:
        """Add the errors to the coefficients."""
        sample = self.sample
        by_period = np.concatenate([design.by_period for design in self.designs.values()])
        spread = np.array(
            [
                moments(column, sample.weights[block[1]])[1]
                for block in map(self._block, range(len(self.designs)))
                for column in sample.design[block]
            ]
        )
        # Whatever unsettles a trend unsettles the level from which it starts.
        by_period |= by_period.any() & (spread == 0)
        with one_blas_thread():
            covariance = self.glm.covariance(cov_type, by_period)
        nobs = round(sample.weights.sum())
        if_sampled = {"Observations, estimated": nobs, "Sampled": len(sample.pairs)}
        facts: dict[str, float | str] = {
            **(if_sampled if self.sampled else {"Observations": nobs}),
            "Ties": int(np.count_nonzero(sample.outcome)),
            "Nodes": int(np.count_nonzero(np.bincount(np.concatenate(unpack(sample.pairs))))),
            "Transitions": int(np.count_nonzero(np.bincount(sample.periods))),
            "Estimator": "PPML" if self.glm.poisson else "logit",
            "Errors": cov_type,
        }
        return Estimates(self.terms, self.glm.params, covariance, spread, facts)

    def predict(self, cases: Cases) -> Floats:
        """Return each pair's probability or expected amount, averaged over the completions."""
        snapshots = self.sources.snapshots
        total = np.zeros(len(cases.pairs))
        for draw in range(snapshots.draws):
            tied = contains(snapshots.kept(cases.transitions[0, 1], draw).edges, cases.pairs)
            for equation, (name, design) in enumerate(self.designs.items()):
                rows = _in_process(name, tied)
                own = design.matrix(cases.select(rows), draw, forecasting=True)
                whole = np.zeros((self._columns[-1], own.shape[1]))
                whole[self._block(equation)[0]] = own
                total[rows] += self.glm.predict(whole)
        return total / snapshots.draws

    def _block(self, equation: int) -> tuple[slice, slice]:
        return slice(*self._columns[equation:][:2]), slice(*self._rows[equation:][:2])

    def _complete_cases(self, name: str, cases: Cases) -> tuple[Cases, Floats]:
        series, design = self.sources.series, self.designs[name]
        if name != ALL:
            known = np.ones(len(cases.pairs), bool)
            tied = np.zeros(len(cases.pairs), bool)
            for t, rows in cases.by_snapshot(1):
                known[rows] = ~contains(series.unobserved_at(t), cases.pairs[rows])
                tied[rows] = contains(series.edges_at(t).pairs, cases.pairs[rows])
            cases = cases.select(known & _in_process(name, tied))
        if len(cases.pairs) == 0:
            process = {ALL: "a tie", FORMATION: "forming a tie", PERSISTENCE: "keeping a tie"}[name]
            raise DataError(f"No pair is at risk of {process} from one snapshot to the next.")
        draws, matrix = self.sources.snapshots.draws, design.matrix(cases, 0)
        for draw in range(1, draws):
            matrix += (design.matrix(cases, draw) - matrix) / (draw + 1)
        missing = np.isnan(matrix)
        complete = missing.sum(axis=0) == 0
        if complete.all():
            return cases, matrix
        counts = {n: cases.weights[row].sum() for n, row in zip(design.names, missing, strict=True)}
        if not complete.any():
            worst = max(counts, key=counts.__getitem__)
            raise DataError(f"No case has every term; most lack {worst}.")
        for column, count in counts.items():
            self.incomplete[column] = self.incomplete.get(column, 0) + count
        self.left_out += cases.weights[~complete].sum()
        return cases.select(complete), matrix[:, complete]


def _in_process(name: str, tied: Mask) -> Mask:
    return np.ones(len(tied), bool) if name == ALL else tied == (name == PERSISTENCE)


def _outcomes(series: GraphSeries, cases: Cases, amounts: bool) -> Floats:
    outcomes = np.empty(len(cases.pairs))
    for t, rows in cases.by_snapshot(0):
        edges = series.edges_at(t)
        values = edges.weights if amounts else None
        values = np.ones(len(edges.pairs)) if values is None else values
        outcomes[rows] = lookup(cases.pairs[rows], edges.pairs, values)
    return outcomes
