"""From a formula's factors to the columns of a design matrix."""

from itertools import product
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints
from netforecast.core.glm import moments, varies_by_period
from netforecast.errors import DataError, LimitError
from netforecast.limits import MAX_REGRESSION_CELLS, MAX_REGRESSION_COLUMNS
from netforecast.regression.cases import Cases
from netforecast.regression.formula import Formula
from netforecast.regression.terms import Evaluator, Sources, level_name
from netforecast.regression.variables import Categories, Values


class Design:
    """A formula's columns. The first cases that it describes fix its levels and its scales.

    As in R, a category has a column for every level but the first, unless the formula lacks the
    rest of the term, such as the intercept, that would stand for the first.

    Attributes
    ----------
    names : of the columns.
    by_period : the columns with a factor that varies between periods, but not within them.
    """

    def __init__(self, formula: Formula, sources: Sources) -> None:
        self.formula, self.sources = formula, sources
        self.names: list[str] = []
        self.by_period: list[bool] = []
        self._columns: list[list[tuple[str, int | None]]] = []
        self._levels: dict[str, pd.Index] = {}
        self._means: dict[str, Floats] = {}
        self._learnt: dict[Any, Any] = {}

    def matrix(self, cases: Cases, draw: int, forecasting: bool = False) -> Floats:
        """Return the design, shaped (columns, cases).

        A missing value is NaN; in a forecast, it is its factor's mean in training.
        """
        evaluate = Evaluator(self.sources, cases, self._learnt, draw, forecasting)
        factors = {text: evaluate(tree) for text, tree in self.formula.factors.items()}
        if not self._columns:
            self._lay_out(factors, cases.steps)
        coded = {text: self._coded(text, values, forecasting) for text, values in factors.items()}
        if not self._means:
            self._means = {text: self._mean(text, coded[text], cases.weights) for text in coded}
        design = np.ones((len(self._columns), len(cases.pairs)))
        for row, column in zip(design, self._columns, strict=True):
            for text, level in column:
                values = coded[text] if level is None else _count(coded[text], level)
                if forecasting:
                    values = np.where(np.isfinite(values), values, self._means[text][level or 0])
                row *= values
        return design

    def _mean(self, text: str, values: np.ndarray, weights: Floats) -> Floats:
        """Average a factor where it is known: its one column, or that of each level."""
        if text not in self._levels:
            return np.array(moments(values, weights)[:1])
        weights, count = weights * (values >= 0).all(axis=0), len(self._levels[text])
        sums = sum(np.bincount(codes.clip(0), weights, count) for codes in values)
        return np.asarray(sums / max(weights.sum(), 1))

    def _coded(self, text: str, values: Values, forecasting: bool) -> np.ndarray:
        if isinstance(values, Categories):
            levels = self._levels[text]
            if levels.dtype.kind in "if" and len(values.levels):
                # A number that training did not see, such as the next time, counts as the nearest.
                apart = np.abs(values.levels.to_numpy()[:, None] - levels.to_numpy())
                values = Categories(values.codes, levels[apart.argmin(axis=1)])
            return np.r_[levels.get_indexer(values.levels), -1][values.codes]
        infinite = np.isinf(values)
        if infinite.any() and not forecasting:
            raise DataError(
                f"{text} has no finite value for {infinite.sum():,} cases, as from the log of 0 or "
                "of a negative number, or a division by 0. For counts, use log1p."
            )
        return values

    def _lay_out(self, factors: dict[str, Values], steps: Ints) -> None:
        for text, values in factors.items():
            if isinstance(values, Categories):
                used = np.bincount(values.codes[values.codes >= 0], minlength=len(values.levels))
                self._levels[text] = values.levels[used > 0]
                if not used.any():
                    raise DataError(f"{text} is missing for every case.")
        by_period = {
            text: varies_by_period(_numbers(each), steps) for text, each in factors.items()
        }
        spanned = {frozenset(term) for term in self.formula.terms}
        for term in self.formula.terms:
            choices = [self._choices(text, frozenset(term) - {text}, spanned) for text in term]
            count = len(self._columns) + prod(map(len, choices))
            if count > MAX_REGRESSION_COLUMNS or count * len(steps) > MAX_REGRESSION_CELLS:
                raise LimitError(
                    f"With {':'.join(term)}, the formula has {count:,} columns for {len(steps):,} "
                    f"cases, past the limit of {MAX_REGRESSION_COLUMNS} columns or "
                    f"{MAX_REGRESSION_CELLS:,} cells. Use fewer categories, same(...) for a "
                    "category, or a lower max_cases=."
                )
            for levels in product(*choices):
                self._columns.append(list(zip(term, levels, strict=True)))
                self.names.append(":".join(map(self._name, term, levels)) or "Intercept")
                self.by_period.append(any(by_period[text] for text in term))

    def _choices(self, text: str, rest: frozenset[str], spanned: set[frozenset[str]]) -> Any:
        if text not in self._levels:
            return [None]
        first = int(rest in spanned)
        spanned.add(rest)
        return range(first, len(self._levels[text]))

    def _name(self, text: str, level: int | None) -> str:
        return text if level is None else f"{text}[{level_name(self._levels[text][level])}]"


def _count(codes: Ints, level: int) -> Floats:
    return np.where((codes < 0).any(axis=0), np.nan, (codes == level).sum(axis=0))


def _numbers(values: Values) -> Floats:
    if isinstance(values, Categories):
        return np.where(values.codes[0] < 0, np.nan, values.codes[0])
    return values
