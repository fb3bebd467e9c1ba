"""The specification of a citation model, and its two verbs."""

import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from netforecast.core.model import Model
from netforecast.data.citations.history import CitationHistory, check_is_history
from netforecast.egocentric.design import Design
from netforecast.egocentric.fit import EgocentricFit
from netforecast.egocentric.newton import estimate
from netforecast.egocentric.online import Learner, Step, choose_penalty
from netforecast.egocentric.scoring import baseline_recalls
from netforecast.egocentric.splits import Span, batches, training_and_test, training_events
from netforecast.egocentric.terms import Terms, spell_out
from netforecast.errors import OptionError, check_choice, check_whole, warn
from netforecast.limits import MAX_TOPICS


@dataclass(frozen=True, kw_only=True)
class Egocentric(Model):
    """A Cox-type model of the rate at which each earlier paper is cited.

    A reference of a new paper c goes to the earlier paper j with probability proportional to
    exp(b's_j + Σ_k b_k θ_ck ω_jk), where s_j holds j's statistics at that time, θ_c is c's
    topics and ω_j is j's topics as perceived. With `statistics="published"` this is the DEM of Vu,
    Asuncion, Hunter and Smyth (2011) and, with `online` too, the OEM of Wang and Li (2013).

    Parameters
    ----------
    statistics : "rich", "published", "links", or a list of these, of single statistics and of
        the papers' own columns. docs/citations.md defines them.
    online : what is learnt from each batch after training. "coefficients" revises b;
        "approximate" and "full" also revise ω.
    batch : the number of events that are learnt from, or scored, at a time.
    window : the number of latest events over which ω is revised.
    penalty : the weight of ||ω - θ||². By default it is chosen on the last five batches up to
        the end of training.
    citer_fraction : the share of the window's events that is used.
    recent : how long a citation stays recent: a duration such as "180D", or a number if the
        times are numbers.
    n_topics : how many topics to find in the text, if the history has none of its own.
    seed : for the topics and for the share of citers.
    cov_type : "cluster" clusters the errors by cited and by citing paper, and corrects them for
        papers of high leverage; "CR0" leaves out the correction; "nonrobust" gives the classical.

    Examples
    --------
    >>> import netforecast as nf
    >>> history = nf.CitationHistory.simulate(200)
    >>> fit = nf.Egocentric(statistics=["citations", "review"]).fit(history)
    >>> bool(fit.hazard_ratios.loc["review", "lower"] > 1)
    True
    """

    statistics: str | Sequence[str] = "rich"
    online: str | None = None
    batch: int = 100
    window: int = 300
    penalty: float | None = None
    citer_fraction: float = 1.0
    recent: str | float | None = None
    n_topics: int | None = None
    seed: int = 0
    cov_type: str = "cluster"

    @classmethod
    def from_saved(cls, cov_type: str = "nonrobust", **options: Any) -> "Egocentric":
        """Let a file of format 1 keep the classical errors that it reported."""
        return cls(cov_type=cov_type, **options)

    def __post_init__(self) -> None:
        check_choice("online", self.online, (None, "coefficients", "approximate", "full"))
        check_choice("cov_type", self.cov_type, ("cluster", "CR0", "nonrobust"))
        check_whole("batch", self.batch)
        check_whole("window", self.window)
        check_whole("seed", self.seed, least=0, limit=2**32 - 1)
        if self.n_topics is not None:
            check_whole("n_topics", self.n_topics, least=2, limit=MAX_TOPICS)
        if self.penalty is not None and not _is_positive(self.penalty):
            raise OptionError(f"penalty must be a positive number; got {self.penalty!r}.")
        if not _is_positive(self.citer_fraction) or self.citer_fraction > 1:
            raise OptionError(f"citer_fraction must be in (0, 1]; got {self.citer_fraction!r}.")
        if self.recent is not None and not (_is_positive(self.recent) or _is_duration(self.recent)):
            raise OptionError(f'recent must be a length of time, as "180D"; got {self.recent!r}.')
        if not isinstance(self.statistics, str):
            if not isinstance(self.statistics, list | tuple) or not self.statistics:
                raise OptionError(f"statistics takes a name or a list; got {self.statistics!r}.")
            object.__setattr__(self, "statistics", tuple(self.statistics))

    def fit(
        self, history: CitationHistory, *, build: int | None = None, train: Span = None
    ) -> EgocentricFit:
        """Estimate the coefficients and, if the model is online, learn from the later events.

        Parameters
        ----------
        history : the papers and citations.
        build : the number of first events that only build the statistics.
        train : the number of events to estimate from, or their (first, last) times. By default
            they are the last four fifths, at most 5,000; online, the second fifth, at most 1,000.
        """
        check_is_history(history, "Egocentric")
        events = training_events(history, build, train, bool(self.online), history.n_events)
        learner, first = self._train(history, events)
        steps = learner.run([first], history.n_events)
        terms, training = learner.design.terms, np.asarray(events)
        return EgocentricFit(self, terms, training, learner.trained, learner.penalty, steps)

    def evaluate(
        self,
        history: CitationHistory,
        *,
        build: int | None = None,
        train: Span = None,
        test: Span = None,
        k: int = 250,
    ) -> pd.DataFrame:
        """Score each batch of test events, before an online model learns from it.

        Parameters
        ----------
        history, build, train : as in `fit`. By default training ends where the test begins.
        test : the number of events to score, or their (first, last) times. By default they are
            all that follow the training, or else the last fifth, at most 5,000.
        k : the length of the list of papers in which recall is counted.

        Returns
        -------
        A row for each batch: its `start` and `end` times, its numbers of `events` and
        `citations`, the mean log probability of a true citation (`loglik`), its mean `rank` as a
        share of the papers at risk, and the share of citations in the top k (`recall`).
        `baseline` is the recall of similarity times popularity. With outside works, `own_recall`
        and `own_baseline` are the same among the other papers alone. `attrs["penalty"]` is
        the penalty that was used.

        Examples
        --------
        >>> import netforecast as nf
        >>> model = nf.Egocentric(statistics="links", online="coefficients", batch=20)
        >>> model.evaluate(nf.CitationHistory.simulate(200), test=40, k=10).events.tolist()
        [20, 20]
        """
        check_is_history(history, "Egocentric")
        check_whole("k", k)
        training, scored = training_and_test(history, build, train, test)
        learner, first = self._train(history, training)
        step = learner.run([first], scored.start)[-1]
        cuts, times = batches(history, scored, self.batch), history.event_times
        described = pd.DataFrame(
            [(times[c[0]], times[c[-1]], len(c), history.sizes[c].sum()) for c in cuts],
            columns=["start", "end", "events", "citations"],
        )
        scores = pd.DataFrame(learner.scored(step, cuts, k))
        scores = scores.join(baseline_recalls(learner.design.terms, cuts, k))
        columns = ["loglik", "rank", "recall", "baseline"]
        columns += ["own_recall", "own_baseline"] if history.outside.any() else []
        table = described.join(scores[columns]).rename_axis("batch")
        table.attrs["penalty"] = learner.penalty
        return table

    def _train(self, history: CitationHistory, events: range) -> tuple[Learner, Step]:
        end = history.clock[history.citers[events[-1]]]
        known = int(history.clock.searchsorted(end, "right"))
        drifts = self.online in ("approximate", "full")
        statistics = spell_out(self.statistics, history, drifts)
        terms = Terms.prepare(history, statistics, known, self.recent, self.n_topics, self.seed)
        design = Design(terms)
        trained = estimate(design, np.asarray(events))
        first, penalty = Step.first(design, trained, events), None
        if drifts:
            if "topics" in terms.statistics:
                penalty = self.penalty or choose_penalty(self, design, trained, first)
            else:
                warn(f"With no topics, online={self.online!r} revises only coefficients.")
        return Learner(self, design, trained, penalty), first


def _is_positive(value: Any) -> bool:
    return isinstance(value, numbers.Real) and 0 < float(value) < np.inf


def _is_duration(value: Any) -> bool:
    # pandas would read a bare number as nanoseconds.
    named = isinstance(value, str) and value[-1:].isalpha()
    return named and pd.to_timedelta(value, errors="coerce") >= pd.Timedelta(1, "us")
