"""What a flux-balance fit and its forecast say of themselves."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from netforecast.data.description import collapse_warning
from netforecast.fluxbalance.fitted import FittedLinks
from netforecast.fluxbalance.newcomers import newcomer_degrees
from netforecast.fluxbalance.plan import EDGE_KINDS
from netforecast.presentation import Summary

if TYPE_CHECKING:
    from netforecast.fluxbalance.fit import FluxFit
    from netforecast.fluxbalance.forecast import FluxForecast


def summarise_fit(fit: FluxFit) -> Summary:
    """Describe the data, the models of the degrees and the weights of the candidates."""
    series, timeline = fit.series, fit.timeline
    sentences = [
        f"{len(series):,} snapshots from {series.times[0]}, with {series.n_nodes:,} nodes in all "
        f"and {len(timeline.last_edges):,} edges in the last.",
        *_notes(fit),
    ]
    arriving = newcomer_degrees(series, fit.totals.sizes(1)).sum(axis=0)
    if len(arriving):
        sentences.append(f"New nodes are expected to arrive with {arriving.mean():.1f} edges each.")
    counts = fit.node_models["model"].value_counts()
    shown = pd.concat([counts[:6], pd.Series({"others": counts[6:].sum()})])
    tables = {"Models of the degrees": shown[shown > 0].to_frame("series")}
    if isinstance(fit.link_fit, FittedLinks):
        tables["Fitted decay and effects, one period ahead (log odds)"] = fit.effects()
    else:
        sentences.append(f"Candidate edges are weighted by {fit.link_fit.model!r}.")
    return Summary(f"Flux-balance fit to data through {series.times[-1]}", sentences, tables)


def summarise_forecast(forecast: FluxForecast, graph: Summary) -> Summary:
    """Add to the graph's summary the solver's verdict, the intervals and the likeliest links."""
    solver = forecast.solver
    kinds = np.bincount(forecast.plan.kinds[forecast.solution.chosen], minlength=3)
    split = ", ".join(f"{count:,} {kind}" for count, kind in zip(kinds, EDGE_KINDS, strict=True))
    sentences = [
        *graph.sentences,
        f"By their nodes, the edges are {split}.",
        f"The programme has {solver.columns:,} candidate edges. Its solution is {solver.status}, "
        f"with objective {solver.objective:,.6g} and a certified gap of {100 * solver.gap:.2g}%.",
        *_notes(forecast.fit),
    ]
    tables = {}
    if forecast.has_distribution:
        level = forecast.fit.level
        tables[f"Totals, with {level:.0%} prediction intervals"] = forecast.intervals(level)
        tables |= forecast.likeliest_new_links()
    if forecast.scenario is not None:
        sentences.append("The forecast obeys a scenario, which is a condition and not a cause.")
        if len(dearest := forecast.bounds.query("shadow_price > 0").head(5)):
            tables["Binding bounds with the highest shadow prices"] = dearest
    return Summary(graph.title, sentences, tables)


def _notes(fit: FluxFit) -> list[str]:
    notes = list(collapse_warning(fit.series))
    if fit.timeline.history.growing and fit.keeps_lasting_edges:
        notes.append("No edge has ever gone, so the graph is taken to be growing.")
    if (length := fit.timeline.season.length) > 1:
        index = fit.timeline.season.index
        notes.append(
            f"Activity has a cycle of {length} periods, in which it moves between "
            f"{index.min():.2f} and {index.max():.2f} times its usual level."
        )
    return notes
