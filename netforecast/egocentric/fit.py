"""A fitted citation model."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from netforecast.arrays import Ints
from netforecast.data.citations.history import CitationHistory
from netforecast.data.io.archive import Saveable, saveable
from netforecast.egocentric import prediction
from netforecast.egocentric.description import describe
from netforecast.egocentric.design import Design
from netforecast.egocentric.newton import Estimate
from netforecast.egocentric.online import Learner, Step, design_after
from netforecast.egocentric.terms import Terms
from netforecast.errors import DataError, OptionError, check_share, check_whole
from netforecast.presentation import Presentable, Summary

if TYPE_CHECKING:
    from netforecast.egocentric.model import Egocentric


@saveable
@dataclass(frozen=True, eq=False, repr=False)
class EgocentricFit(Presentable, Saveable):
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
        return self._results_at(self.steps[0])

    @property
    def params(self) -> pd.Series:
        """The coefficients."""
        return pd.Series(self.steps[-1].params, self.terms.names, copy=True)

    @property
    def bse(self) -> pd.Series:
        """The coefficients' standard errors."""
        return self._latest.bse

    @property
    def pvalues(self) -> pd.Series:
        """The p-values of Wald tests that each coefficient is 0."""
        return self._latest.pvalues

    def conf_int(self, alpha: float = 0.05) -> pd.DataFrame:
        """Return the coefficients' intervals, which cover with probability 1 - alpha."""
        check_share("alpha", alpha)
        bounds = self._latest.conf_int(alpha)
        return bounds.set_axis(["lower", "upper"], axis=1)

    @property
    def hazard_ratios(self) -> pd.DataFrame:
        """The factor by which a unit of each term multiplies the rate, with its 95% interval."""
        with np.errstate(over="ignore"):
            return np.exp(self.params.to_frame("hazard_ratio").join(self.conf_int()))

    @property
    def estimates(self) -> pd.DataFrame:
        """Each term's coefficient, error and p-value, and its hazard ratio with 95% interval."""
        table = pd.DataFrame({"coefficient": self.params, "error": self.bse, "p": self.pvalues})
        return table.join(self.hazard_ratios).rename_axis("term")

    @property
    def llf(self) -> float:
        """The log partial likelihood of the training events."""
        return self.trained.llf

    @property
    def aic(self) -> float:
        """Akaike's criterion."""
        return self.results.aic

    def lr_test(self, restricted: EgocentricFit) -> pd.Series:
        """Test this fit against one with some of its terms: the `statistic`, `pvalue` and `df`."""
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

    def update(self, new_events: Any, papers: Any = None, **options: Any) -> EgocentricFit:
        """Return a fit that goes on from this one, exactly as if it had seen all events at once.

        Give a longer `CitationHistory`, or the new citations and papers (and `topics=`) as for
        `CitationHistory.extend`. A model that is not online keeps its coefficients.

        >>> import netforecast as nf
        >>> history = nf.CitationHistory.simulate(200)
        >>> model = nf.Egocentric(statistics="links", online="coefficients")
        >>> model.fit(history.until("2012")).update(history).history.n_papers
        200
        """
        if not isinstance(new_events, CitationHistory):
            new_events = self.history.extend(new_events, papers, **options)
        elif papers is not None or options:
            raise OptionError("Give update a longer history or tables, not both.")
        terms, steps = self.terms.over(new_events), self.steps
        if len(steps) > 1 and steps[-1].stop - steps[-2].stop < self.model.batch:
            steps = steps[:-1]  # A short last batch is learnt again, with what completes it.
        design = design_after(Design(terms), steps)
        learner = Learner(self.model, design, self.trained, self.penalty)
        return replace(self, terms=terms, steps=learner.run(steps, new_events.n_events))

    def recommend(
        self, text: str | None = None, *, paper: Hashable = None, topics: Any = None, k: int = 10
    ) -> pd.DataFrame:
        """List the k papers likeliest to be cited.

        Parameters
        ----------
        text, topics : the words, or the topic proportions, of a paper that follows the history.
        paper : a paper of the history instead. It is put back at its own time, and a column
            `cited` tells which of the papers it does cite.

        Returns
        -------
        `node`, `time`, the `probability` that any one reference goes to it, and any `title`.
        """
        check_whole("k", k)
        if paper is None:
            citer = prediction.new_citer(self.terms, text, topics)
            shares = prediction.shares_now(self._design, self.steps[-1].params, citer)
            return prediction.ranking(self.terms, shares, k).reset_index(drop=True)
        if text is not None or topics is not None:
            raise OptionError("Give paper= for a known paper, or text= for a new one, not both.")
        (code,) = self.history.codes([paper])
        shares = prediction.shares_then(self.terms, self.steps, code)
        table = prediction.ranking(self.terms, shares, k)
        cited = table.index.isin(self.history.references(code))
        return table.assign(cited=cited).reset_index(drop=True)

    def expected_citations(self, events: int = 100) -> pd.Series:
        """Return each paper's expected citations by the next so many events, largest first."""
        check_whole("events", events)
        if events > (most := (self.history.n_events + 1) // 2):
            raise DataError(f"Look ahead by at most half the history: events={most} or fewer.")
        counts = prediction.expected_citations(self._design, self.steps[-1].params, events)
        expected = pd.Series(counts, self.history.labels.rename("node"), name="expected")
        return expected.sort_values(ascending=False, kind="stable")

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

    def top_words(self, count: int = 8) -> pd.Series:
        """Return the words that mark each topic."""
        check_whole("count", count)
        return pd.Series(self.terms.reader.top_words(count), self.terms.topic_names, name="words")

    def summary(self) -> Summary:
        """Describe the data, the estimates and, online, how they moved."""
        return describe(self)

    @cached_property
    def _latest(self) -> Any:
        return self._results_at(self.steps[-1])

    @cached_property
    def _design(self) -> Design:
        return design_after(Design(self.terms), self.steps)

    @property
    def _times(self) -> pd.Index:
        return self.history.event_times[[step.stop - 1 for step in self.steps]].rename("time")

    def _results_at(self, step: Step) -> Any:
        from netforecast.egocentric.inference import RateModel

        model = RateModel(self.terms, self.training)
        return model.results_at(step.params, step.information, self.llf)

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
