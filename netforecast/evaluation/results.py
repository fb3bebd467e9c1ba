"""A backtest's scores, and what they say about each model beside a baseline."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from netforecast.arrays import Floats, Ints
from netforecast.baselines import LastSnapshot
from netforecast.core.metrics import BIN_EDGES, ratio
from netforecast.core.model import Model, portable
from netforecast.data.description import collapse_warning
from netforecast.data.io.archive import Saveable, saveable
from netforecast.data.series import GraphSeries
from netforecast.errors import check_choice, check_share
from netforecast.presentation import Presentable, Summary

_HEADLINES = ("node_error", "edge_error", "edge_f1", "new_edge_f1")
_BEST_AT_ZERO = ("_error", "_distance", "brier", "log_loss", "_interval_score")
_BEST_AT_ONE = ("_f1", "precision", "_recall", "auc", "mrr", "hits_at_1", "hits_at_10")


@saveable
class Backtest(Presentable, Saveable):
    """The out-of-sample scores of some models on one series.

    Attributes
    ----------
    table : a row for each model, origin and horizon, and a column for each score.
    models, series, window, level : what `backtest` was given.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        bins: Sequence[Floats | None],
        models: dict[str, Model],
        series: GraphSeries,
        window: int | None,
        level: float,
    ) -> None:
        self.table = table
        self.models = models
        self.series = series
        self.window = window
        self.level = level
        self._bins = bins

    def saved_arguments(self) -> dict[str, Any]:
        kept = "table", "calibration", "series", "window", "level"
        models = {name: portable(model) for name, model in self.models.items()}
        return {"models": models, **{name: getattr(self, name) for name in kept}}

    @classmethod
    def from_saved(cls, calibration: pd.DataFrame, **arguments: Any) -> Self:
        self = cls(bins=(), **arguments)
        self.calibration = calibration
        return self

    @property
    def failures(self) -> pd.DataFrame:
        """The forecasts that could not be made, and why."""
        return self.table.loc[self.table["failure"].notna(), ["model", "origin", "h", "failure"]]

    @property
    def means(self) -> pd.DataFrame:
        """Each score's mean over the origins at which it is defined, by model and horizon."""
        scores = self.table.drop(columns=["origin", "time", "failure"])
        means = scores.groupby(["model", "h"]).mean()
        return means.loc[list(self.models)]

    @cached_property
    def calibration(self) -> pd.DataFrame:
        """The mean probability and the share linked, by model, horizon and bin of probability."""
        pooled: dict[tuple[str, int], Floats] = {}
        for model, h, bins in zip(self.table["model"], self.table["h"], self._bins, strict=True):
            if bins is not None:
                pooled[model, h] = pooled.get((model, h), 0) + bins
        rows = [
            (model, h, *BIN_EDGES[i : i + 2], int(pairs), expected / pairs, linked / pairs)
            for (model, h), bins in pooled.items()
            for i, (pairs, expected, linked) in enumerate(bins.T)
            if pairs
        ]
        columns = ["model", "h", "lower", "upper", "pairs", "predicted", "observed"]
        return pd.DataFrame(rows, columns=columns)

    def skill(self, baseline: str | None = None, *, level: float = 0.95) -> pd.DataFrame:
        """Compare each model with a baseline, at the origins where both have the score.

        `difference` is the model's mean less the baseline's, between `lower` and `upper`. `skill`
        is the share of the way from the baseline's mean to a perfect score: above 0 is better.

        Parameters
        ----------
        baseline : a model's name; by default the `LastSnapshot`, or else the first model.
        level : the level of the paired intervals.

        Examples
        --------
        >>> import netforecast as nf
        >>> bt = nf.backtest([nf.Union(), nf.LastSnapshot()], nf.simulate_linear(seed=0))
        >>> bt.skill().loc["Union", 1, "edge_error"].index.tolist()
        ['mean', 'baseline', 'skill', 'difference', 'lower', 'upper', 'origins']
        """
        check_share("level", level)
        baseline = self.baseline(baseline)
        names = [name for name in self.table if name.endswith(_BEST_AT_ZERO + _BEST_AT_ONE)]
        groups = dict(iter(self.table.groupby(["model", "h"], sort=False)))
        rows = []
        for (model, h), group in groups.items():
            if model != baseline:
                origins = group["origin"].to_numpy()
                ours, theirs = (g[names].to_numpy(float).T for g in (group, groups[baseline, h]))
                for name, own, other in zip(names, ours, theirs, strict=True):
                    if (both := ~np.isnan(own - other)).any():
                        gain = _gain(name, own[both], other[both])
                        limits = paired_interval((own - other)[both], origins[both], h, level)
                        rows.append((model, h, name, *gain, *limits, both.sum()))
        columns = ["mean", "baseline", "skill", "difference", "lower", "upper", "origins"]
        keys = ["model", "h", "score"]
        return pd.DataFrame(rows, columns=keys + columns).set_index(keys)

    def summary(self, baseline: str | None = None) -> Summary:
        """Give the main scores, the skill against a baseline, the coverage and any failures."""
        baseline = self.baseline(baseline)
        means = self.means
        # In a cumulative series the past edges are certain, and would swamp the ranking.
        ranking = "new_average_precision" if self.series.cumulative else "average_precision"
        headlines = [*_HEADLINES, ranking, "first_average_precision", "weight_error"]
        sentences = [self._design(), *collapse_warning(self.series)]
        if self.series.known:
            sentences.append(
                "Taken as known in advance, and so read in the period forecast: "
                f"{', '.join(map(str, self.series.known))}."
            )
        tables = {"Mean scores": means.filter([*headlines, "candidate_recall"])}
        skill = self.skill(baseline)
        if len(skill):
            main = skill.index.get_level_values("score").isin(headlines)
            caption = f"Against {baseline}: skill above 0 is better; 95% interval of the difference"
            tables[caption] = skill[main].drop(columns=["mean", "baseline"])
        if "candidate_recall" in means:
            sentences.append(
                "Probabilities are scored on all pairs of known nodes at risk. candidate_recall is "
                "the share of their true edges that the model listed as candidates."
            )
        coverage = means.filter(like="_coverage").drop(columns="degree_coverage", errors="ignore")
        if coverage.size:
            shares = coverage.dropna(how="all").rename(columns=lambda c: c[: -len("_coverage")])
            tables[f"Share of the {self.level * 100:g}% intervals that held the truth"] = shares
        if len(self.failures):
            sentences.append(f"{len(self.failures)} of {len(self.table)} forecasts failed.")
            for model, failed in self.failures.groupby("model", sort=False):
                origin, reason = failed.iloc[0][["origin", "failure"]]
                sentences.append(
                    f"{model} failed {len(failed)}, first at origin {origin}. {reason}"
                )
        return Summary(f"Backtest of {', '.join(map(str, self.models))}", sentences, tables)

    def _design(self) -> str:
        origins, times = self.table["origin"], self.series.times
        given = "all earlier snapshots" if self.window is None else f"a window of {self.window}"
        return (
            f"Forecasts from {origins.nunique()} origin{'s' * (origins.nunique() > 1)}, fitted to "
            f"{given}: the first from data through {times[origins.min() - 1]}, the last through "
            f"{times[origins.max() - 1]}."
        )

    def baseline(self, name: str | None = None) -> str:
        """Check a baseline's name; by default, name the `LastSnapshot` or else the first model."""
        if name is None:
            return max(self.models, key=lambda key: isinstance(self.models[key], LastSnapshot))
        check_choice("baseline", name, self.models)
        return name


def _gain(name: str, own: Floats, other: Floats) -> tuple[float, float, float, float]:
    perfect = 0.0 if name.endswith(_BEST_AT_ZERO) else 1.0
    difference = own.mean() - other.mean()
    return own.mean(), other.mean(), ratio(difference, perfect - other.mean()) + 0.0, difference


def paired_interval(
    differences: Floats, origins: Ints, h: int, level: float
) -> tuple[float, float]:
    """Bound the mean of differences that are correlated where their origins are under h apart.

    The variance is Diebold and Mariano's, with the correction of Harvey, Leybourne and Newbold,
    and never less than that of independent differences. NaN if all the origins overlap.
    """
    n, centre = len(differences), differences.mean()
    centred = differences - centre
    first, stop = np.searchsorted(origins, [origins - h + 1, origins + h])
    overlaps = int((stop - first).sum())
    if overlaps == n * n:
        return np.nan, np.nan
    running = np.r_[0.0, np.cumsum(centred)]
    covariance = centred @ (running[stop] - running[first])
    variance = max(covariance / (n * n - overlaps), centred @ centred / (n * n - n))
    freedom = max(n * n / overlaps - 1, 1)
    margin = stdtrit(freedom, (1 + level) / 2) * np.sqrt(variance)
    return centre - margin, centre + margin
