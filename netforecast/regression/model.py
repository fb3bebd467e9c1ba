"""The specification of a network regression."""

from dataclasses import dataclass, field, fields
from typing import Any, Self

from netforecast.core.covariance import COV_TYPES
from netforecast.core.model import Model
from netforecast.data.series import GraphSeries
from netforecast.errors import DataError, OptionError, check_choice, check_whole
from netforecast.regression.estimation import ALL, FORMATION, PERSISTENCE
from netforecast.regression.fit import RegressionFit
from netforecast.regression.formula import Formula


@dataclass(frozen=True, kw_only=True, repr=False)
class NetworkRegression(Model):
    """Regress each snapshot on terms of your choice, read off the snapshots before it.

    For every pair (i, j) at risk, with terms x that are known by the start of the period::

        ties:     logit P(y[i, j, t] = 1) = x[i, j, t - 1] @ params
        amounts:  log E(y[i, j, t])       = x[i, j, t - 1] @ params

    This is Almquist and Butts' dynamic network regression and, for amounts, a gravity model
    fitted by Poisson pseudo-likelihood. Two snapshots are enough.

    Parameters
    ----------
    formula : terms such as `lag`, `reciprocity`, `shared_partners`, `activity`, `popularity`,
        `same(x)`, `difference(x)`, `sender(x)`, `receiver(x)`, covariates of pairs and `time`,
        with transforms and interactions as in R. The manual's page on regression lists them all.
    formation, persistence : in place of `formula`, one for the pairs without a tie and one for
        those with a tie, as in tergm. One that is left out has an intercept alone.
    outcome : "ties" or "amounts"; by default amounts, if the series is weighted.
    cov_type : "cluster" lets pairs that share a node depend on each other, and corrects for few
        or unequal nodes; "CR0" does not correct. "HC0" and "nonrobust" take cases as independent.
    max_cases : with more pairs at risk, over all periods, every tie is kept and the other pairs
        are sampled, with errors that allow for it. None never samples.
    seed : of that sample.

    Examples
    --------
    >>> import netforecast as nf
    >>> fit = nf.NetworkRegression("lag + log1p(activity)").fit(nf.simulate_linear(seed=0))
    >>> fit.params.index.tolist()
    ['Intercept', 'lag', 'log1p(activity)']
    >>> bool(fit.conf_int().loc["lag", "lower"] > 0), fit.forecast(h=1).links.columns[2]
    (True, 'probability')
    """

    formula: str | None = field(default=None, kw_only=False)
    formation: str | None = None
    persistence: str | None = None
    outcome: str | None = None
    cov_type: str = "cluster"
    max_cases: int | None = 1_000_000
    seed: int = 0

    def __new__(cls, formula: Any = None, *positional: Any, **options: Any) -> Self:
        return super().__new__(cls, *positional, **options)

    def __post_init__(self) -> None:
        if (self.formula is None) == (self.formation is None and self.persistence is None):
            raise OptionError(
                'Give a formula, such as "lag + reciprocity", or else formation= and persistence=.'
            )
        check_choice("outcome", self.outcome, (None, "ties", "amounts"))
        check_choice("cov_type", self.cov_type, COV_TYPES)
        check_whole("seed", self.seed, least=0)
        if self.max_cases is not None:
            check_whole("max_cases", self.max_cases, least=1_000)
        self._parse()

    def __repr__(self) -> str:
        given = [(f.name, getattr(self, f.name), f.default) for f in fields(self)]
        options = [f"{name}={value!r}" for name, value, usual in given if value != usual]
        return f"NetworkRegression({', '.join(options).removeprefix('formula=')})"

    def fit(self, series: GraphSeries) -> RegressionFit:
        """Fit the model to a series with a snapshot more than its longest lag."""
        formulas = self._parse()
        self.check_series(series, least=max(each.depth for each in formulas.values()) + 1)
        amounts = self.outcome == "amounts" or (self.outcome is None and series.weighted)
        if amounts:
            _check_amounts(series)
        if series.cumulative and PERSISTENCE in formulas:
            if self.persistence is not None:
                raise DataError("No tie of a cumulative series ends, so leave out persistence=.")
            formulas = {ALL: formulas[FORMATION]}
        return RegressionFit(self, series, formulas, amounts)

    def _parse(self) -> dict[str, Formula]:
        if self.formula is not None:
            return {ALL: Formula.parse(self.formula)}
        texts = {FORMATION: self.formation, PERSISTENCE: self.persistence}
        return {name: Formula.parse("1" if text is None else text) for name, text in texts.items()}


def _check_amounts(series: GraphSeries) -> None:
    if series.records.weights is None:
        raise DataError('The series has no amounts. Read it with weight=, a column or "count".')
    if series.cumulative or (series.records.weights < 0).any():
        raise DataError(
            "A regression of amounts needs each period's own, and none below 0; these are "
            f'{"cumulative" if series.cumulative else "signed"}. For the ties, give outcome="ties".'
        )
