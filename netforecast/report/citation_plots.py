"""Plots of a citation history, and of a fit to it."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from netforecast.data.citations.history import CitationHistory
from netforecast.egocentric.fit import EgocentricFit
from netforecast.errors import OptionError, check_choice, check_whole
from netforecast.report import style
from netforecast.report.style import BLUE, LINES


def plot_history(history: CitationHistory, *, ax: Axes | None = None) -> Axes:
    """Draw the numbers of papers and of citations so far."""
    totals = {"papers": np.arange(history.n_papers) + 1, "citations": history.starts[1:]}
    table = pd.DataFrame(totals, history.times).groupby(level=0).last()
    ax = _lines(dict(table.where(table > 0).items()), ax)
    ax.set(yscale="log", ylabel="number so far")
    style.title(ax, "Growth of the literature")
    return ax


def plot_paths(
    fit: EgocentricFit, *, terms: Sequence[str] | None = None, ax: Axes | None = None
) -> Axes:
    """Draw how the coefficients moved online, by default the six with the largest effects."""
    if fit.model.online is None:
        raise OptionError('Coefficients move only in an online model: use online="coefficients".')
    paths = (fit.paths * _spread(fit))[_chosen(fit, terms, 6)]
    ax = _lines(dict(paths.items()), ax)
    ax.axhline(0, color="grey", linewidth=0.8)
    ax.set(ylabel="log rate ratio for one SD")
    style.title(ax, "Paths of the coefficients")
    return ax


def plot_drift(
    fit: EgocentricFit, *, papers: Any = None, cited_by: Hashable = None, ax: Axes | None = None
) -> Axes:
    """Draw the largest perceived topics of some papers, by default of the most cited one."""
    history = fit.history
    if papers is None and cited_by is None:
        papers = history.labels[np.bincount(history.cited).argmax()]
    drift = fit.topic_drift(papers, cited_by=cited_by)
    drift = drift[drift.max().nlargest(5).index]
    if history.has_text:
        drift.columns = pd.Index(drift.columns + ": " + fit.top_words(3)[drift.columns])
    ax = _lines(dict(drift.items()), ax)
    if papers is None:
        whose = f"the papers cited by {cited_by}"
    elif pd.api.types.is_list_like(papers) and not isinstance(papers, tuple):
        whose = "the chosen papers"
    else:
        (whose,) = history.show_papers([papers])
    style.title(ax, f"Perceived topics of {style.short(whose)}")
    ax.set_ylabel("proportion")
    return ax


def plot_expected(
    fit: EgocentricFit,
    *,
    span: Any = None,
    events: int | None = None,
    k: int = 15,
    ax: Axes | None = None,
) -> Axes:
    """Draw the k papers expected to be cited most: in a span, with 90% intervals, or by events."""
    check_whole("k", k)
    table = pd.DataFrame(fit.expected_citations(events, span=span)).head(k)
    ax = style.axes(ax)
    style.rows(ax, [style.short(name, 40) for name in fit.history.show_papers(list(table.index))])
    ax.barh(range(len(table)), table["expected"], color=BLUE)
    if span is None:
        ax.set(xlabel=f"citations by the next {events or 100:,} citing papers")
    else:
        ax.hlines(range(len(table)), table["lower"], table["upper"], color="black", linewidth=1)
        ax.set(xlabel=f"citations in a span of {span}")
    style.title(ax, "Expected citations")
    return ax


def plot_baseline(fit: EgocentricFit, *, ax: Axes | None = None) -> Axes:
    """Draw Breslow's cumulative baseline over the training events."""
    baseline, ax = fit.baseline, style.axes(ax)
    ax.step(baseline.index, baseline, where="post", color=BLUE)
    style.time_axis(ax, baseline.index)
    ax.set(ylabel="citations of a paper whose terms are 0")
    style.title(ax, "Cumulative baseline")
    return ax


def _spread(fit: EgocentricFit) -> pd.Series:
    return pd.Series(fit.trained.spread, fit.terms.names)


def _chosen(fit: EgocentricFit, terms: Sequence[str] | None, most: int) -> list[str]:
    """Return the named terms, or the largest effects with topics coming last."""
    if terms is not None:
        names = [terms] if isinstance(terms, str) else list(terms)
        for name in names:
            check_choice("term", name, fit.terms.names)
        return names
    sizes, topics = (fit.params * _spread(fit)).abs(), fit.terms.topic_rows
    parts = sizes.iloc[: topics.start], sizes.iloc[topics]
    return [name for part in parts for name in part.nlargest(most).index][:most]


def _lines(lines: Mapping[Any, pd.Series], ax: Axes | None) -> Axes:
    ax, drawn = style.axes(ax), {}
    for (name, line), look in zip(lines.items(), cycle(LINES), strict=False):
        (drawn[name],) = ax.plot(line, markevery=max(len(line) // 10, 1), markersize=4, **look)
        style.time_axis(ax, line.index)
    style.legend(ax, drawn)
    return ax
