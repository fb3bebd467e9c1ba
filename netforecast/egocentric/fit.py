"""A fitted citation model."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from netforecast.arrays import Ints
from netforecast.core.coefficients import Coefficients, Estimates
from netforecast.core.covariance import Covariance
from netforecast.data.citations.history import CitationHistory, check_is_history
from netforecast.data.io.archive import Saveable, saveable
from netforecast.egocentric import prediction
from netforecast.egocentric.description import describe
from netforecast.egocentric.design import Design
from netforecast.egocentric.newton import Estimate
from netforecast.egocentric.online import Learner, Step, design_after
from netforecast.egocentric.residuals import classical, covariance_and_loglik, event_weights
from netforecast.egocentric.terms import Terms
from netforecast.errors import DataError, OptionError, check_share, check_whole
from netforecast.presentation import Presentable, Summary

if TYPE_CHECKING:
    from netforecast.egocentric.model import Egocentric


@saveable
@dataclass(frozen=True, eq=False, repr=False)
class EgocentricFit(Coefficients, Presentable, Saveable):
    """What `Egocentric.fit` estimated.

    In an online fit the coefficients and their errors are the latest. The likelihood, with
    `aic`, `lr_test`, `baseline` and `results`, belongs to the training events.

    Attributes
    ----------
    training : the numbers of the training events.
    penalty : the penalty on drift, if topics are revised.
    steps : where learning stood after training, and after each online batch.
    """

    model: Egocentric
    terms: Terms
    training: Ints
    trained: Estimate
    penalty: float | None
    steps: tuple[Step, ...]

    @property
    def history(self) -> CitationHistory:
        """All that the fit has seen."""
        return self.terms.history

    @cached_property
    def results(self) -> Any:
        """The training fit as a statsmodels result, with its model, tests and summary."""
        from netforecast.egocentric.inference import RateModel

        first = self.steps[0]
        trained = self if len(self.steps) == 1 else replace(self, steps=(first,))
        model, covariance = RateModel(self.terms, self.training), trained._estimates.covariance
        return model.results_at(first.params, classical(first), covariance, self.llf)

    @property
    def params(self) -> pd.Series:
        """The coefficients."""
        return pd.Series(self.steps[-1].params, self.terms.names, copy=True)

    @property
    def hazard_ratios(self) -> pd.DataFrame:
        """The factor by which a unit of each term multiplies the rate, with its 95% interval."""
        with np.errstate(over="ignore"):
            return np.exp(self.params.to_frame("hazard_ratio").join(self.conf_int()))

    @property
    def estimates(self) -> pd.DataFrame:
        """Each term's coefficient, error, p-value, `hazard_ratios`, and the ratio for one SD."""
        table = pd.DataFrame({"coefficient": self.params, "error": self.bse, "p": self.pvalues})
        per_sd = np.exp(self.params * self.trained.spread)
        return table.join(self.hazard_ratios).assign(ratio_per_sd=per_sd).rename_axis("term")

    @property
    def llf(self) -> float:
        """The log partial likelihood of the training events."""
        return self.trained.llf

    @property
    def aic(self) -> float:
        """Akaike's criterion."""
        return 2 * (int(np.count_nonzero(np.diag(self.trained.information))) - self.llf)

    def lr_test(self, restricted: EgocentricFit) -> pd.Series:
        """Test this fit against one with some of its terms: the `statistic`, `pvalue` and `df`.

        The p-value allows for clustering as this fit's `cov_type` does.
        """
        if not isinstance(restricted, EgocentricFit):
            raise OptionError(f"lr_test takes another fit, not a {type(restricted).__name__}.")
        outcome = self.results.compare_lr_test(restricted.results)
        return pd.Series(outcome, ["statistic", "pvalue", "df"])

    @property
    def baseline(self) -> pd.Series:
        """Breslow's cumulative rate of citation, for a paper whose terms are all 0."""
        with np.errstate(over="ignore"):
            jumps = self.history.sizes[self.training] * np.exp(-self.trained.log_totals)
        times = self.history.event_times[self.training].rename("time")
        return pd.Series(jumps, times, name="baseline").groupby("time").sum().cumsum()

    @property
    def paths(self) -> pd.DataFrame:
        """The coefficients after training and after each online batch, by time."""
        return pd.DataFrame([step.params for step in self.steps], self._times, self.terms.names)

    def update(self, history: CitationHistory) -> EgocentricFit:
        """Return a fit that goes on from this one, exactly as if it had seen all events at once.

        Give the whole history so far. A model that is not online keeps its coefficients.

        >>> import netforecast as nf
        >>> history = nf.CitationHistory.simulate(200)
        >>> model = nf.Egocentric(statistics="links", online="coefficients")
        >>> model.fit(history.until("2012")).update(history).history.n_papers
        200
        """
        check_is_history(history, "update")
        terms, steps = self.terms.over(history), self.steps
        if len(steps) > 1 and steps[-1].stop - steps[-2].stop < self.model.batch:
            steps = steps[:-1]  # A short last batch is learnt again, with what completes it.
        design = design_after(Design(terms), steps)
        learner = Learner(self.model, design, self.trained, self.penalty)
        return replace(self, terms=terms, steps=learner.run(steps, history.n_events))

    def recommend(
        self,
        text: str | None = None,
        *,
        paper: Hashable = None,
        topics: Any = None,
        authors: Any = None,
        venue: str | None = None,
        k: int = 10,
    ) -> pd.DataFrame:
        """List the k papers likeliest to be cited.

        Parameters
        ----------
        text, topics : the words, or the topic proportions, of a paper that follows the history.
        authors, venue : its authors, as a list or parted by semicolons, and where it appears.
        paper : a paper of the history instead. It is put back at its own time, and a column
            `cited` tells which of the papers it does cite.

        Returns
        -------
        `node`, `time`, the `probability` that any one reference goes to it, and any `title`.
        """
        check_whole("k", k)
        if paper is None:
            citer = prediction.new_citer(self.terms, text, topics, authors, venue)
            shares = prediction.shares_now(self._design, self.steps[-1], citer)
            return prediction.ranking(self.terms, shares, k).reset_index(drop=True)
        if any(given is not None for given in (text, topics, authors, venue)):
            raise OptionError("Give paper= for a known paper, or text= for a new one, not both.")
        (code,) = self.history.codes([paper])
        shares = prediction.shares_then(self.terms, self.steps, code)
        table = prediction.ranking(self.terms, shares, k)
        cited = table.index.isin(self.history.references(code))
        return table.assign(cited=cited).reset_index(drop=True)

    def expected_citations(
        self, events: int | None = None, *, span: Any = None, level: float = 0.9
    ) -> Any:
        """Forecast how often each paper will be cited, and list the largest first.

        Parameters
        ----------
        span : a length of time that follows the history: "1Y", "6M" or "90D", or a number if the
            times are numbers. The result is a table by paper: the `expected` and `median`
            citations, the `lower` and `upper` ends of an interval, and any `title`.
        level : the probability that the interval holds the count, as nearly as whole numbers allow.
        events : a number of further citing papers instead, by default 100. The result is a Series
            of the model's own expectations, with today's statistics held.

        Examples
        --------
        >>> import netforecast as nf
        >>> fit = nf.Egocentric(statistics="links").fit(nf.CitationHistory.simulate(200))
        >>> fit.expected_citations(span="1Y").columns.tolist()
        ['expected', 'median', 'lower', 'upper', 'title']
        """
        check_share("level", level)
        if span is None:
            return self._expected_by(100 if events is None else events)
        if events is not None:
            raise OptionError("Give a span of time or a number of events, not both.")
        from netforecast.egocentric.count_forecast import forecast_counts, span_on_clock

        history = self.history
        table = forecast_counts(self.terms, self.steps[-1], span_on_clock(history, span), level)
        table = table.join(history.attributes.filter(["title"]))
        table.index = history.labels.rename("node")
        return table.sort_values("expected", ascending=False, kind="stable")

    def topic_drift(self, papers: Any = None, *, cited_by: Hashable = None) -> pd.DataFrame:
        """Return perceived topics after training and after each batch, by time.

        They are those of one paper, or the mean over a list of `papers`, or over the papers
        that one paper cites. The first row holds the papers' own topics.
        """
        if self.penalty is None:
            raise OptionError('Topics drift in a model with topics and online="full".')
        codes = np.unique(self._chosen(papers, cited_by))
        perceived, rows = self.terms.proportions[codes], []
        for step in self.steps:
            _, ours, revised = np.intersect1d(codes, step.papers, True, return_indices=True)
            perceived[ours] = step.topics[revised].toarray()
            rows.append(perceived.mean(axis=0))
        return pd.DataFrame(rows, self._times, self.terms.topic_names)

    def top_words(self, k: int = 8) -> pd.Series:
        """Return the k words that mark each topic."""
        check_whole("k", k)
        return pd.Series(self.terms.reader.top_words(k), self.terms.topic_names, name="words")

    def summary(self) -> Summary:
        """Describe the data, the estimates and, online, how they moved."""
        return describe(self)

    @cached_property
    def _estimates(self) -> Estimates:
        cov_type, online = self.model.cov_type, len(self.steps) > 1
        covariance, loglik = Covariance(classical(self.steps[-1])), self.llf
        if online or cov_type != "nonrobust":
            fitted = self.terms, self.training, self.steps
            covariance, loglik = covariance_and_loglik(*fitted, cov_type)
        events, weights = event_weights(self.training, self.steps)
        facts: dict[str, float | str] = {
            "Citing papers": round(weights.sum()),
            "Citations": round(float(weights @ self.history.sizes[events])),
            "Log-likelihood": loglik,
        }
        facts |= {} if online else {"AIC": self.aic}
        names, params = pd.Index(self.terms.names), self.steps[-1].params
        return Estimates(names, params, covariance, self.trained.spread, facts)

    @cached_property
    def _design(self) -> Design:
        return design_after(Design(self.terms), self.steps)

    @property
    def _times(self) -> pd.Index:
        return self.history.event_times[[step.stop - 1 for step in self.steps]].rename("time")

    def _expected_by(self, events: int) -> pd.Series:
        check_whole("events", events)
        if events > (most := (self.history.n_events + 1) // 2):
            raise DataError(f"Look ahead by at most half the history: events={most} or fewer.")
        counts = prediction.expected_citations(self._design, self.steps[-1], events)
        expected = pd.Series(counts, self.history.labels.rename("node"), name="expected")
        return expected.sort_values(ascending=False, kind="stable")

    def _chosen(self, papers: Any, cited_by: Hashable) -> Ints:
        if (papers is None) == (cited_by is None):
            raise OptionError("Name some papers, or give cited_by=, but not both.")
        if papers is None:
            codes = self.history.references(self.history.codes([cited_by])[0])
        else:
            one = isinstance(papers, str | tuple) or not np.iterable(papers)
            codes = self.history.codes([papers] if one else list(papers))
        if len(codes) == 0:
            raise DataError("There are no papers to follow: the list, or the references, is empty.")
        return codes
