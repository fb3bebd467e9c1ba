"""Forecast a series from its own past, origin after origin, and score every forecast."""

import warnings
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from netforecast.arrays import Floats
from netforecast.core.model import Model, check_horizon
from netforecast.data.build.covariates import known_in_advance
from netforecast.data.risk import RiskSet
from netforecast.data.series import GraphSeries, check_is_series
from netforecast.errors import DataError, OptionError, check_share, check_whole, warn
from netforecast.evaluation.checks import check_model, collect_warnings, digest
from netforecast.evaluation.results import Backtest
from netforecast.evaluation.scores import Outcome, Scores, score_forecast
from netforecast.evaluation.snapshots import Snapshot
from netforecast.pairs.origins import SharedOrigins
from netforecast.parallel import parallel_map

_USUAL_ORIGINS = 5


def backtest(
    models: Mapping[str, Model] | Iterable[Model] | Model,
    series: GraphSeries,
    *,
    h: int | Iterable[int] = 1,
    origins: int | Iterable[int] | None = None,
    window: int | None = None,
    level: float = 0.9,
    known: Iterable[Hashable] = (),
    n_jobs: int | None = None,
) -> Backtest:
    """Score models out of sample, from rolling origins.

    At each origin, each model is fitted once, to the snapshots before it and nothing else.
    A model that fails there gets a row that says why. Missing snapshots are never targets.

    Parameters
    ----------
    models : models by name, a list of them, or one.
    series : the snapshots.
    h : one horizon or several.
    origins : the last so many that have a snapshot at every horizon, or a list of positions:
        from origin 20, ``series[:20]`` forecasts ``series[19 + h]``. By default the last five, or
        as many as a short series has after its second snapshot.
    window : the most snapshots that a model is given; by default, all before the origin.
    level : the level of the intervals that are scored.
    known : covariates that are known in advance, whose values in the period forecast may be used.
    n_jobs : the number of processes, -1 for one a core; by default, as joblib is configured.

    Examples
    --------
    >>> import netforecast as nf
    >>> models = {"union": nf.Union(), "last": nf.LastSnapshot()}
    >>> bt = nf.backtest(models, nf.simulate_linear(seed=0), h=[1, 3], origins=5)
    >>> len(bt.table), bt.table.columns[:6].tolist()
    (20, ['model', 'origin', 'h', 'time', 'node_error', 'edge_error'])
    """
    named = _name_models(models)
    check_is_series(series, "backtest")
    check_share("level", level)
    series = known_in_advance(series, known)
    if window is not None:
        check_whole("window", window)
    horizons = _horizons(h)
    plan = _Plan(named, series, horizons, window, level)
    starts = scorable_origins(origins, series, horizons)
    with warnings.catch_warnings():  # Workers that are threads may restore it out of order.
        batches = parallel_map(_run_origin, plan, starts, n_jobs, "Backtesting")
    trials = [t for name in named for batch in batches for t in batch if t.model == name]
    for message in _troubles(trials):
        warn(message)
    table = _table(trials, series)
    return Backtest(table, [trial.bins for trial in trials], named, series, window, level)


def _name_models(models: Any) -> dict[str, Model]:
    """Name each model by its key or its class, numbering those of one class."""
    if not isinstance(models, Mapping):
        listed = list(models) if _is_several(models) else [models]
        kinds = [type(model).__name__ for model in listed]
        models = {
            kind if kinds.count(kind) == 1 else f"{kind}-{kinds[: i + 1].count(kind)}": model
            for i, (kind, model) in enumerate(zip(kinds, listed, strict=True))
        }
    if not models:
        raise OptionError("Give at least one model, such as nf.FluxBalance().")
    for model in models.values():
        check_model(model)
    # pandas would take a tuple, as from a grid of options, for several levels of an index.
    return {str(key) if isinstance(key, tuple) else key: model for key, model in models.items()}


def _is_several(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | GraphSeries)


def _horizons(h: Any) -> list[int]:
    horizons = list(h) if _is_several(h) else [h]
    if not horizons:
        raise OptionError("h must hold at least one horizon, such as h=[1, 3].")
    for horizon in horizons:
        check_horizon(horizon)
    return sorted(set(map(int, horizons)))


def scorable_origins(origins: Any, series: GraphSeries, horizons: list[int]) -> list[int]:
    """Check the origins asked for, and keep those that have a recorded snapshot to be scored on."""
    latest = len(series) - horizons[-1]
    if origins is None:
        second = np.flatnonzero(~series.missing)[:2].max(initial=0)
        origins = max(min(latest - int(second), _USUAL_ORIGINS), 1)
    if not _is_several(origins):
        check_whole("origins", origins)
        if origins > latest:
            raise DataError(
                f"{len(series)} snapshots leave {max(latest, 0)} origins at horizon "
                f"{horizons[-1]}, not {origins}. Ask for fewer origins or a nearer horizon."
            )
        origins = range(latest - origins + 1, latest + 1)
    origins = list(origins)
    for origin in origins:
        check_whole("each origin", origin)
        if origin + horizons[0] > len(series):
            raise DataError(
                f"Origin {origin} has nothing to be scored on, as the series has {len(series)} "
                f"snapshots. Choose origins up to {len(series) - horizons[0]}."
            )
    scorable = sorted({int(origin) for origin in origins if _scorable(series, origin, horizons)})
    if not scorable:
        raise DataError("No origin has a recorded snapshot to be scored on. Choose other origins.")
    return scorable


def _scorable(series: GraphSeries, origin: int, horizons: list[int]) -> list[int]:
    return [h for h in horizons if origin + h <= len(series) and not series.missing[origin + h - 1]]


@dataclass(frozen=True, eq=False)
class _Plan:
    """What all origins share, and what each has worked out that the next will need."""

    models: dict[str, Model]
    series: GraphSeries
    horizons: list[int]
    window: int | None
    level: float
    shared: SharedOrigins = field(default_factory=SharedOrigins)
    _recent: dict[int, Snapshot] = field(default_factory=dict)

    def outcomes(self, origin: int) -> dict[int, Outcome]:
        """Return what happened at each horizon that can be scored."""
        last = int(np.flatnonzero(~self.series.missing[:origin]).max(initial=0))
        for t in list(self._recent):
            if t < last:
                self._recent.pop(t, None)
        before, known = self._snapshot(last), self.series.known_at(origin - 1)
        targets = {h: origin + h - 1 for h in _scorable(self.series, origin, self.horizons)}
        return {
            h: Outcome(self._snapshot(t), before, known, RiskSet(self.series, t, known))
            for h, t in targets.items()
        }

    def _snapshot(self, t: int) -> Snapshot:
        return self._recent.get(t) or self._recent.setdefault(t, Snapshot.observed(self.series, t))


@dataclass(eq=False)
class _Trial:
    model: str
    origin: int
    h: int
    scores: Scores = field(default_factory=dict)
    bins: Floats | None = None
    failure: str | None = None
    warnings: tuple[str, ...] = ()


def _run_origin(plan: _Plan, origin: int) -> list[_Trial]:
    first = max(origin - (plan.window or origin), 0)
    past, shared = plan.series[first:origin], SharedOrigins() if first else plan.shared
    outcomes = plan.outcomes(origin)
    trials = []
    with shared.serving(past):
        for name, model in plan.models.items():
            own = [_Trial(name, origin, h) for h in outcomes]
            with collect_warnings() as messages:
                _fill(own, model, past, outcomes, plan.level)
            own[0].warnings = tuple(f"{name} at origin {origin}: {text}" for text in messages)
            trials += own
    return trials


def _fill(
    trials: list[_Trial],
    model: Model,
    past: GraphSeries,
    outcomes: dict[int, Outcome],
    level: float,
) -> None:
    # Users' own models may raise anything, and one failure must not cost all the other results.
    try:
        fit = model.fit(past)
    except Exception as error:
        for trial in trials:
            trial.failure = f"{type(error).__name__}: {error}"
        return
    for trial in trials:
        try:
            forecast = fit.forecast(trial.h)
            trial.scores, trial.bins = score_forecast(forecast, outcomes[trial.h], level)
        except Exception as error:
            trial.failure = f"{type(error).__name__}: {error}"


def _troubles(trials: list[_Trial]) -> Iterator[str]:
    failed = [trial for trial in trials if trial.failure]
    if failed:
        first = f"{failed[0].model} at origin {failed[0].origin}, {failed[0].failure}"
        if len(failed) == len(trials):
            raise DataError(f"Every forecast failed. The first: {first}")
        yield f"{len(failed)} of {len(trials)} forecasts failed; see `failures`. The first: {first}"
    if messages := [message for trial in trials for message in trial.warnings]:
        yield digest(messages)


def _table(trials: list[_Trial], series: GraphSeries) -> pd.DataFrame:
    keys = pd.DataFrame(
        [(t.model, t.origin, t.h) for t in trials], columns=["model", "origin", "h"]
    )
    keys["time"] = series.times[(keys["origin"] + keys["h"] - 1).to_numpy()]
    table = pd.concat([keys, pd.DataFrame([trial.scores for trial in trials])], axis=1)
    return table.assign(failure=pd.array([trial.failure for trial in trials], "string"))
