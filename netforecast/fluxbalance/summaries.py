"""What a flux-balance fit and its forecast say of themselves."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from netforecast.core.calendar import Calendar
from netforecast.data.description import collapse_warning, listed_times
from netforecast.fluxbalance.margins.total import chance_collapse_is_real
from netforecast.fluxbalance.optimise.constraints import EDGE_KINDS
from netforecast.presentation import Summary

if TYPE_CHECKING:
    from netforecast.fluxbalance.fit import FluxFit
    from netforecast.fluxbalance.forecast import FluxForecast


def summarise_fit(fit: FluxFit) -> Summary:
    """Describe the data, the models of the degrees and the weights of the candidates."""
    series, totals = fit.series, fit.margins(1).totals
    sentences = [
        f"{len(series):,} snapshots from {series.times[0]}, with {series.n_nodes:,} nodes in all "
        f"and {len(series.edges_at(series.last_recorded).pairs):,} edges in the last.",
        *cautions(fit.calendar, 1),
        *_notes(fit.calendar),
        fit.planner.describe(),
    ]
    if (arrivals := totals.population.new.mean()) >= 0.5:
        each = totals.ends[1].mean(axis=1).sum() / arrivals
        sentences.append(f"New nodes are expected to arrive with {each:.1f} edges each.")
    if fell_back := fallback_sentence(fit):
        sentences.append(f"{fell_back} See fit.node_models.")
    counts = fit.node_models["model"].value_counts()
    shown = pd.concat([counts[:6], pd.Series({"others": counts[6:].sum()})])
    tables = {"Models of the degrees": shown[shown > 0].to_frame("series")}
    if hasattr(fit.planner.link_fit, "effects"):
        effects = fit.tidy().query("effect != 'intercept'")
        z, effects = effects["statistic"].abs(), effects[["estimate", "std_err", "p"]]
        clearest = z[z.groupby("pairs").rank(ascending=False, method="first") <= 5].index
        tables["The clearest of fit.effects(), one period ahead (log odds)"] = effects.loc[clearest]
    return Summary(f"Flux-balance fit to data through {series.times[-1]}", sentences, tables)


def summarise_forecast(forecast: FluxForecast, graph: Summary) -> Summary:
    """Add to the graph's summary the solver's verdict, the intervals and the likeliest links."""
    solver, calendar = forecast.solver, forecast.fit.calendar
    kinds = np.bincount(forecast.constraints.kinds[forecast.solution.chosen], minlength=3)
    split = ", ".join(f"{count:,} {kind}" for count, kind in zip(kinds, EDGE_KINDS, strict=True))
    sentences = [
        *graph.sentences,
        *cautions(calendar, forecast.h),
        *[f"By their nodes, the edges are {split}."] * bool(len(forecast.new_sides)),
        f"The programme has {solver.columns:,} candidate edges. Its solution is {solver.status}, "
        f"with objective {solver.objective:,.6g} and a certified gap of {100 * solver.gap:.2g}%.",
        *_notes(calendar),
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


def fallback_sentence(fit: FluxFit) -> str:
    """Count the degree series that ARIMA could not model; empty if there are none."""
    fell_back = fit.degrees.arima.fell_back
    return (
        f"{fell_back.sum():,} of {len(fell_back):,} degree series were too short or too regular "
        "for ARIMA, and their last degree or trend was carried on."
    ) * bool(fell_back.any())


def cautions(calendar: Calendar, h: int) -> list[str]:
    """Say what only the user can settle, which is what a forecast warns of."""
    series, said = calendar.source, []
    if len(collapse := calendar.collapse):
        said.append(
            f"The network collapses at the very end, in {listed_times(series.times[collapse])}. "
            "That may be an outage or a real change, so the intervals allow for both, with a "
            f"chance of {chance_collapse_is_real(calendar):.0%} that it is real. If it is an "
            "outage, name it by missing=; if it is real, use detect_outages=False."
        )
    if calendar.is_unseen(h):
        said.append(
            f"No period like {series.time_after(h)}, at that time of day and in that part of the "
            "week or cycle, was ever recorded. It is forecast as if it were like the others, which "
            "the intervals do not allow for. Give the model a whole cycle."
        )
    return said


def _notes(calendar: Calendar) -> list[str]:
    series, season = calendar.source, calendar.season
    notes = [] if len(calendar.collapse) else list(collapse_warning(series))
    if len(outages := np.setdiff1d(np.flatnonzero(calendar.outages), calendar.collapse)):
        notes.append(
            f"Treated as outages, being incredibly low: {listed_times(series.times[outages])}. "
            "detect_outages=False takes them literally."
        )
    if not series.is_complete:
        notes.append(
            "Ties that were not observed are imputed, but not learnt from. The totals forecast are "
            "of the whole network, and may thus exceed those observed."
        )
    if calendar.history.growing:
        notes.append("No edge has ever gone, so the graph is taken to be growing.")
    if season.cycles:
        cycles = " and one of ".join(map(str, season.cycles))
        notes.append(
            f"Activity has a cycle of {cycles} periods, in which it moves between "
            f"{season.index.min():.2f} and {season.index.max():.2f} times its usual level."
        )
    return notes
