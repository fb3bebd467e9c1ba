"""Plots that judge a model: backtests, residuals, anomalies and the cross-check."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator
from scipy.special import betaincinv

from netforecast.errors import OptionError, check_choice
from netforecast.evaluation.anomalies import THRESHOLD, Anomalies
from netforecast.evaluation.results import Backtest
from netforecast.fluxbalance.diagnostics import Diagnostics
from netforecast.report import style
from netforecast.report.style import BLUE, GREY, INK, LINES, RED, Panels

SCORES = {
    "edge_error": "Error in the number of edges",
    "node_error": "Error in the number of nodes",
    "edge_f1": "F1 of all edges",
    "new_edge_f1": "F1 of new edges",
    "average_precision": "Average precision of links",
    "new_average_precision": "Average precision of new links",
    "first_average_precision": "Average precision of first-time links",
    "weight_error": "Error in the weights",
}
SHARES = [name for name in SCORES if name != "weight_error"]
_FEWEST_LINKS = 5


def telling_scores(backtest: Backtest) -> list[str]:
    """Name the scores that mean something on this series, leaving out errors that no model made."""
    # In a cumulative series the past edges are certain, and every new link is a first.
    certain = ["average_precision", "first_average_precision"]
    spare = certain if backtest.series.cumulative else ["new_average_precision"]
    means = backtest.means.filter([name for name in SCORES if name not in spare])
    return [name for name in means if not name.endswith("_error") or means[name].any()]


def main_scores(backtest: Backtest) -> list[str]:
    """Name up to four scores that tell the models apart on this kind of series."""
    means = backtest.means[telling_scores(backtest)]
    distinct = means.groupby("h").nunique().max()
    varied = list(distinct.index[distinct >= min(len(backtest.models), 2)])
    return varied[:4] or ["edge_error"]


def plot_errors(
    backtest: Backtest, *, scores: str | Sequence[str] | None = None, ax: Panels | None = None
) -> Any:
    """Draw each model's mean score by horizon, over a faint dot for each origin."""
    names = _scores(backtest, scores, ax)
    horizons = np.unique(backtest.table["h"])
    step = np.diff(horizons).min() if len(horizons) > 1 else 1
    shifts = (np.arange(len(backtest.models)) - (len(backtest.models) - 1) / 2) * 0.06 * step
    used = style.panels(ax, len(names))
    for each, name in zip(used, names, strict=True):
        lines = {}
        for (model, rows, look), shift in zip(
            _by_model(backtest, backtest.table), shifts, strict=True
        ):
            if rows[name].notna().any():
                faint: dict[str, Any] = look | {"linestyle": "", "alpha": 0.3, "ms": 3.5, "mew": 0}
                each.plot(rows["h"] + shift, rows[name], **faint)
                means = rows.groupby("h")[name].mean()
                (lines[model],) = each.plot(means.index + shift, means, **look)
        each.set(xlabel="horizon", xlim=(horizons[0] - step / 2, horizons[-1] + step / 2))
        each.set_xticks(horizons[:: len(horizons) // 10 + 1])
        _score_axis(each, name, lines)
    return style.drawn(used)


def plot_origins(
    backtest: Backtest,
    *,
    scores: str | Sequence[str] | None = None,
    h: int | None = None,
    ax: Panels | None = None,
) -> Any:
    """Draw the score of each forecast at one horizon, by the time that it was for."""
    names, h = _scores(backtest, scores, ax), _horizon(backtest, h)
    table = backtest.table[backtest.table["h"] == h]
    used = style.panels(ax, len(names))
    for each, name in zip(used, names, strict=True):
        lines = {
            model: each.plot(style.places(rows["time"]), rows[name], ms=4, **look)[0]
            for model, rows, look in _by_model(backtest, table)
            if rows[name].notna().any()
        }
        style.time_axis(each, table["time"])
        _score_axis(each, name, lines, f", h = {h}")
    return style.drawn(used)


def plot_calibration(backtest: Backtest, *, h: int | None = None, ax: Axes | None = None) -> Axes:
    """Draw the share of pairs that linked against their mean probability, with 95% intervals."""
    h, table = _horizon(backtest, h), backtest.calibration
    table = table[table["h"] == h]
    if table.empty:
        raise OptionError("No model of this backtest gave probabilities to calibrate.")
    telling = table["pairs"] * table[["predicted", "observed"]].max(axis=1) >= _FEWEST_LINKS
    table = table[telling] if telling.any() else table
    ax, lines = style.axes(ax), {}
    for model, rows, look in _by_model(backtest, table):
        if len(rows):
            linked = rows["pairs"] * rows["observed"]
            ends = (
                betaincinv(linked + 0.5, rows["pairs"] - linked + 0.5, q) for q in (0.025, 0.975)
            )
            ax.vlines(rows["predicted"], *ends, color=look["color"], lw=1, alpha=0.6)
            look = look | {"linestyle": "", "ms": 5, "clip_on": False}
            (lines[model],) = ax.plot(rows["predicted"], rows["observed"], **look)
    (lines["perfect"],) = ax.plot([0, 1], [0, 1], color=GREY, lw=1, zorder=0)
    shares = table[["predicted", "observed"]].to_numpy()
    _probability_axes(ax, shares.min(initial=1, where=shares > 0))
    ax.set(xlabel="forecast probability", ylabel="share that linked")
    style.title(ax, f"Calibration at h = {h}")
    style.legend(ax, lines, gap=4)
    return ax


def plot_residuals(diagnostics: Diagnostics, *, ax: Panels | None = None) -> Any:
    """Draw the one-step residuals of each total over time."""
    names = style.chosen(None, list(diagnostics.total_residuals), ax)
    used = style.panels(ax, len(names))
    for each, name in zip(used, names, strict=True):
        residuals = diagnostics.total_residuals[name].dropna()
        style.title(each, f"One-step residuals of {name.replace('_', ' ')}")
        if not residuals.round(9).any():
            style.note(each, "Every residual is 0." if len(residuals) else "Too few snapshots.")
            continue
        times = style.places(residuals.index)
        each.axhline(0, color=GREY, lw=0.8)
        each.vlines(times, 0, residuals, color=BLUE, lw=1)
        each.plot(times, residuals, "o", color=BLUE, ms=3 if len(times) < 80 else 1)
        style.time_axis(each, residuals.index)
        style.count_axis(each, whole=False)
    return style.drawn(used)


def plot_pvalues(diagnostics: Diagnostics, *, ax: Axes | None = None) -> Axes:
    """Draw the degrees' Ljung-Box p-values, which are even where the residuals are white."""
    p_values, ax = diagnostics.degrees["p_value"].dropna(), style.axes(ax)
    style.title(ax, "Ljung-Box tests of the degrees")
    if p_values.empty:
        style.note(ax, "No degree has enough residuals.")
        return ax
    ax.hist(p_values, 10, range=(0, 1), color=BLUE, edgecolor="white")
    even = ax.axhline(len(p_values) / 10, color=RED, ls="--")
    ax.set(xlabel="p-value", ylabel="degree series")
    style.count_axis(ax)
    style.legend(ax, {"expected of white noise": even}, gap=4)
    return ax


def plot_surprise(anomalies: Anomalies, *, ax: Axes | None = None) -> Axes:
    """Draw each snapshot's surprise, and the threshold above which it is anomalous."""
    ax = style.axes(ax)
    entries = {"threshold": ax.axhline(THRESHOLD, color=GREY, ls="--")}
    _with_anomalies(ax, anomalies, "surprise", entries)
    highest = anomalies.snapshots["surprise"].max()
    if highest > 10 * THRESHOLD:  # On a linear scale it would flatten all the others.
        ax.set_yscale("symlog", linthresh=10)
        ax.set_ylim(-0.5, 1.5 * highest)
        ax.yaxis.set_major_formatter("{x:,.0f}")
    ax.set_ylabel("robust standard deviations")
    style.title(ax, "Surprise")
    return ax


def plot_expected(anomalies: Anomalies, *, ax: Axes | None = None) -> Axes:
    """Draw each snapshot's edges beside the number that its forecast expected."""
    table, ax = anomalies.snapshots.sort_values("time"), style.axes(ax)
    (line,) = ax.plot(style.places(table["time"]), table["expected_edges"], "--", color=BLUE, lw=1)
    _with_anomalies(ax, anomalies, "edges", {"expected": line})
    style.title(ax, "Edges")
    return ax


def plot_stages(check: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw how far our value lies from netseer's at each stage that both reached."""
    table = pd.DataFrame(check).drop("time").dropna(subset=["netseer", "netforecast"])
    gaps = (table["netforecast"] - table["netseer"]) / table["netseer"].replace(0, 1)
    ax = style.axes(ax)
    style.rows(ax, [f"{stage}: {verdict}" for stage, verdict in table["verdict"].items()])
    ax.axvline(0, color=GREY, lw=0.8)
    ax.hlines(range(len(gaps)), 0, gaps, color=BLUE)
    ax.plot(gaps, range(len(gaps)), "o", color=BLUE)
    reach = 1.2 * max(0.01, gaps.abs().max())
    ax.set(xlim=(-reach, reach), xlabel="ours, relative to netseer's")
    ax.xaxis.set_major_locator(MaxNLocator(3, symmetric=True))
    ax.xaxis.set_major_formatter(style.percent)
    style.title(ax, "Stages")
    return ax


def _probability_axes(ax: Axes, least: float) -> None:
    """Make both axes run from 0 to 1, by powers of ten if the least share is under 1%."""
    decades = min(int(np.ceil(-np.log10(least))), 6)
    for axis, set_scale in ((ax.xaxis, ax.set_xscale), (ax.yaxis, ax.set_yscale)):
        if decades > 2:
            set_scale("symlog", linthresh=10.0**-decades, linscale=0.5)  # Unlike "log", it has 0.
            axis.set_ticks([*10.0 ** -np.arange(0, decades, 1 + decades // 5), 0])
            axis.set_minor_locator(NullLocator())
        axis.set_major_formatter(style.percent)
    top = 1.3 if decades > 2 else 1.02
    ax.set(xlim=(0, top), ylim=(0, top))


def _scores(backtest: Backtest, scores: Any, ax: Panels | None) -> list[str]:
    names = style.chosen(scores, main_scores(backtest), ax)
    for name in names:
        check_choice("score", name, backtest.means.columns)
    return names


def _horizon(backtest: Backtest, h: int | None) -> int:
    horizons = sorted(set(backtest.table["h"].tolist()))
    if h is not None:
        check_choice("horizon", h, horizons)
    return h or horizons[0]


def _by_model(backtest: Backtest, table: pd.DataFrame) -> list[tuple[str, pd.DataFrame, dict]]:
    looks = zip(backtest.models, cycle(LINES))
    return [(model, table[table["model"] == model], look) for model, look in looks]


def _score_axis(ax: Axes, name: str, lines: dict[str, Any], suffix: str = "") -> None:
    style.title(ax, SCORES.get(name, name.replace("_", " ").capitalize()) + suffix)
    if not lines:
        style.note(ax, "No forecast has this score.")
        return
    style.count_axis(ax, whole=False)
    if name in SHARES:
        ax.yaxis.set_major_formatter(style.percent)
    if name.endswith(("_error", "log_loss")):
        ax.set_ylabel("lower is better")
    elif name.endswith(("_f1", "precision", "_recall", "auc", "mrr")):
        ax.set_ylabel("higher is better")
    style.legend(ax, lines, gap=4)


def _with_anomalies(ax: Axes, anomalies: Anomalies, column: str, entries: dict[str, Any]) -> None:
    table = anomalies.snapshots.sort_values("time")
    times, odd = style.places(table["time"]), table["anomalous"].to_numpy()
    (observed,) = ax.plot(times, table[column], ".-", color=INK, lw=1, ms=2)
    entries = {"observed": observed, **entries}
    if odd.any():
        (entries["anomalous"],) = ax.plot(times[odd], table[column][odd], "D", color=RED, ms=5)
    style.time_axis(ax, table["time"])
    style.count_axis(ax, whole=False)
    style.legend(ax, entries)
