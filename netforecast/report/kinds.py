"""Which plots each kind of result has."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from netforecast.core.forecast import Forecast, LinkForecast
from netforecast.core.links import LinkFit
from netforecast.core.tables import CoefficientTable
from netforecast.data.citations.history import CitationHistory
from netforecast.data.series import GraphSeries
from netforecast.egocentric.fit import EgocentricFit
from netforecast.embeddings.result import Embedding, Trained
from netforecast.embeddings.series_embedding import SeriesEmbedding
from netforecast.embeddings.taoa_fit import TAOAFit
from netforecast.errors import OptionError, check_choice
from netforecast.evaluation.anomalies import Anomalies
from netforecast.evaluation.goodness import GoodnessOfFit
from netforecast.evaluation.results import Backtest
from netforecast.fluxbalance.comparison import Comparison
from netforecast.fluxbalance.diagnostics import Diagnostics
from netforecast.fluxbalance.fit import FluxFit
from netforecast.fluxbalance.forecast import FluxForecast
from netforecast.r.checking import Crosscheck
from netforecast.r.netseer import NetseerFit
from netforecast.regression.fit import RegressionFit
from netforecast.report import (
    citation_plots,
    coefficient_plots,
    embedding_plots,
    evaluation_plots,
    flow_plots,
    forecast_plots,
    goodness_plots,
    network_plots,
    sots_plots,
    style,
)
from netforecast.sots.fit import SOTSFit
from netforecast.sots.results import PairFit

Plots = dict[str, Callable[..., Any]]

KINDS: dict[type, Plots] = {
    GraphSeries: {
        "size": forecast_plots.plot_size,
        "network": network_plots.plot_snapshot,
        "distribution": forecast_plots.plot_distribution,
    },
    FluxFit: {
        "totals": forecast_plots.plot_totals,
        "degree": forecast_plots.plot_degree,
        "horizons": network_plots.plot_horizons,
        "coefficients": coefficient_plots.plot_fit,
    },
    RegressionFit: {"coefficients": coefficient_plots.plot_fit},
    CoefficientTable: {"coefficients": coefficient_plots.plot_table},
    Forecast: {
        "network": network_plots.plot_network,
        "horizons": network_plots.plot_horizons,
        "totals": forecast_plots.plot_totals,
        "distribution": forecast_plots.plot_distribution,
    },
    LinkForecast: {"links": forecast_plots.plot_links},
    FluxForecast: {
        "degree": forecast_plots.plot_degree,
        "flows": flow_plots.plot_flows,
        "matrix": flow_plots.plot_matrix,
    },
    Comparison: {
        "pairs": flow_plots.plot_changed_pairs,
        "nodes": flow_plots.plot_changed_nodes,
        "groups": flow_plots.plot_changed_groups,
    },
    Diagnostics: {
        "residuals": evaluation_plots.plot_residuals,
        "pvalues": evaluation_plots.plot_pvalues,
    },
    Backtest: {
        "errors": evaluation_plots.plot_errors,
        "origins": evaluation_plots.plot_origins,
        "calibration": evaluation_plots.plot_calibration,
    },
    GoodnessOfFit: {"goodness": goodness_plots.plot_goodness},
    Anomalies: {
        "surprise": evaluation_plots.plot_surprise,
        "edges": evaluation_plots.plot_expected,
    },
    Crosscheck: {"stages": evaluation_plots.plot_stages},
    SOTSFit: {"impulse": sots_plots.plot_impulse_responses},
    PairFit: {"pair": sots_plots.plot_pair},
    CitationHistory: {"growth": citation_plots.plot_history},
    EgocentricFit: {
        "coefficients": coefficient_plots.plot_fit,
        "expected": citation_plots.plot_expected,
        "baseline": citation_plots.plot_baseline,
        "paths": citation_plots.plot_paths,
        "drift": citation_plots.plot_drift,
    },
    Embedding: {
        "embedding": embedding_plots.plot_embedding,
        "clusters": embedding_plots.plot_clusters,
    },
    Trained: {"training": embedding_plots.plot_training},
    SeriesEmbedding: {"moved": embedding_plots.plot_moved},
    TAOAFit: {"outliers": embedding_plots.plot_outliers},
    LinkFit: {"horizons": network_plots.plot_horizons},
    NetseerFit: {"horizons": network_plots.plot_horizons},
}
"""A result has the plots of every class here that it belongs to. The first is its default."""


def kinds_of(result: Any) -> Plots:
    """Return the functions that can draw a result, by name."""
    owned = (plots for owner, plots in KINDS.items() if isinstance(result, owner))
    return {kind: function for plots in owned for kind, function in plots.items()}


def plot(result: Any, kind: str | None = None, *, ax: Any = None, **options: Any) -> Any:
    """Draw a result, and return the axes: one, or an array with one for each panel.

    Examples
    --------
    >>> import netforecast as nf
    >>> [ax.get_title() for ax in plot(nf.simulate_linear(seed=0), "size")]
    ['Edges', 'Nodes with an edge']
    """
    kinds = kinds_of(result)
    if not kinds:
        raise OptionError(f"A {type(result).__name__} has no plot. Plot its series or a forecast.")
    kind = next(iter(kinds)) if kind is None else kind
    check_choice("kind of plot", kind, kinds)
    known = list(inspect.signature(kinds[kind]).parameters)[1:]
    for name in options:
        check_choice(f"option of the {kind} plot", name, known)
    drawn = kinds[kind](result, ax=ax, **options)
    for each in np.ravel(drawn):
        style.borrow_fonts(each)
    return drawn
