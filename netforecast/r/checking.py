"""Run R's netseer and our preset on one series, and compare them stage by stage."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from netforecast.core.forecast import Forecast
from netforecast.core.labels import FutureGraphs
from netforecast.core.model import check_horizon
from netforecast.data.keys import lookup
from netforecast.data.series import GraphSeries
from netforecast.errors import warn
from netforecast.evaluation.scores import compare
from netforecast.fluxbalance.netseer.model import NetseerPreset
from netforecast.fluxbalance.optimise.solver import solve
from netforecast.presentation import Presentable, Summary
from netforecast.r import stages
from netforecast.r.bridge import Reply, RError
from netforecast.r.netseer import Netseer
from netforecast.r.references import GraphSource, coded, labelled
from netforecast.r.stages import Theirs

if TYPE_CHECKING:
    import networkx as nx

SCORES = ["node_error", "edge_error", "edge_f1", "new_edge_f1"]


class Crosscheck(Presentable, pd.DataFrame):  # type: ignore[misc]
    """A DataFrame with a row a stage: netseer, netforecast, tolerance, verdict and note.

    Attributes
    ----------
    version : that of the netseer that ran; None for a saved forecast.
    failure : why R stopped before the last stage; empty if it did not.
    forecast : the preset's forecast.
    scores : with `actual`, both sides' errors; otherwise None.
    """

    _metadata: ClassVar[list[str]] = ["version", "failure", "forecast", "scores"]
    version: str | None
    failure: str
    forecast: Forecast
    scores: pd.DataFrame | None

    @property
    def table(self) -> pd.DataFrame:
        """The same rows as a plain DataFrame."""
        return pd.DataFrame(self)

    @property
    def agrees(self) -> bool:
        """Whether R finished and no stage is outside its tolerance."""
        return not self.failure and not (self["verdict"] == stages.DIFFER).any()

    def summary(self) -> Summary:
        """Name the version and the options, and say which stages differ."""
        forecast, verdicts = self.forecast, self["verdict"]
        peer = "a saved forecast" if self.version is None else f"netseer {self.version}"
        differing = verdicts.index[verdicts == stages.DIFFER]
        sentences = [
            f"{forecast.model!r} for {forecast.time}, "
            f"from data through {forecast.series.times[-1]}.",
            f"Outside the tolerance: {', '.join(differing)}. docs/netseer.md gives the causes."
            if len(differing)
            else f"All {(verdicts == stages.AGREE).sum()} stages that were compared agree.",
            *filter(None, [self.failure]),
            "Degree bounds and weights are shown as sums, and time in seconds. Ties let two right "
            "solvers pick different edges, so our programme is solved on netseer's bounds.",
        ]
        tables = {"Stages": self.table}
        if self.scores is not None:
            tables["Against the true graph"] = self.scores
        return Summary(f"Cross-check against {peer}", sentences, tables)


def crosscheck(
    series: GraphSeries,
    h: int = 1,
    *,
    actual: GraphSource | None = None,
    reference: GraphSource | None = None,
    **options: Any,
) -> Crosscheck:
    """Compare each stage of the installed netseer with that of `FluxBalance.netseer`.

    If R fails or runs out of time, the stages that it reached are still compared.

    Parameters
    ----------
    series : an undirected series without missing snapshots.
    h : the horizon.
    actual : the true graph, against which both forecasts are scored.
    reference : a forecast that netseer made earlier with the same options, to use in place of
        running R. This and `actual` may be a NetworkX graph, a forecast, or the path of an .rds
        or graph file. Unnamed vertices from R are the series' nodes in their order of arrival.
    options : those of `nf.r.Netseer`, given to both sides.

    Examples
    --------
    >>> import netforecast as nf
    >>> series = nf.simulate_linear(snapshots=8)
    >>> saved = nf.FluxBalance.netseer().fit(series).forecast().graph
    >>> nf.r.crosscheck(series, reference=saved).loc["objective", "verdict"]
    'agree'
    """
    check_horizon(h)
    model = Netseer(**options)
    fit = model.fit(series)
    truth = None if actual is None else labelled("actual", actual, series, model.time_limit)
    if reference is None:
        return check_reply(series, h, model, fit.run(h), truth)
    saved = labelled("reference", reference, series, model.time_limit)
    theirs = Theirs(new_nodes=len(saved) - series.n_nodes, chosen=coded(saved, series))
    return _check(series, h, NetseerPreset(**model.options), theirs, truth)


def check_reply(
    series: GraphSeries, h: int, model: Netseer, reply: Reply, truth: nx.Graph | None = None
) -> Crosscheck:
    """Compare the preset with a run of R, be it fresh or recorded."""
    values = reply.values
    if "new_nodes" not in values:
        raise RError(f"netseer finished no stage. {reply.failure}")
    preset = NetseerPreset(**{**model.options, "weights_opt": int(values["weights_opt"][0])})
    check = _check(series, h, preset, Theirs.from_r(values), truth)
    check.version, check.failure = values["version"][0], reply.failure
    if reply.failure:
        warn(f"netseer did not finish, so its later stages are not compared. {reply.failure}")
    return check


def measure_error(actual: nx.Graph, predicted: nx.Graph | Forecast) -> pd.Series:
    """Return netseer's two errors, abs(predicted / actual - 1) of the counts, and the edge F1.

    The errors alone are perfect for any graph of the right size; the F1 says whether the edges
    among known nodes are the right ones. `nf.compare` has many more scores.

    Examples
    --------
    >>> import networkx as nx
    >>> measure_error(nx.path_graph(5), nx.star_graph(4)).to_dict()
    {'node_error': 0.0, 'edge_error': 0.0, 'edge_f1': 0.25}
    """
    return compare(predicted, actual)[["node_error", "edge_error", "edge_f1"]]


def _check(
    series: GraphSeries, h: int, preset: NetseerPreset, theirs: Theirs, truth: nx.Graph | None
) -> Crosscheck:
    planner = preset.fit(series).planner
    ours = planner.bounds(h)
    bounds = theirs.bounds(ours)
    constraints = planner.within(bounds)
    pairs, weights = constraints.pairs, constraints.scores
    solution = solve(constraints.programme())
    target = 0 if theirs.chosen is None else lookup(theirs.chosen, pairs, weights).sum()
    if not stages.reaches(solution.report.objective, target):
        solution = solve(constraints.programme(), good_gap=0)

    began = time.perf_counter()  # the work above has loaded the kernels
    forecast = preset.fit(series).forecast(h)
    seconds = time.perf_counter() - began

    rows = {
        **stages.bound_rows(theirs, ours),
        **stages.candidate_rows(theirs, pairs, weights),
        **stages.solution_rows(theirs, bounds, pairs, weights, pairs[solution.chosen]),
        "time": stages.time_row(theirs, seconds),
    }
    check = Crosscheck(list(rows.values()), index=pd.Index(list(rows), name="stage"))
    check.insert(2, "tolerance", pd.Series(stages.TOLERANCES))
    check.version, check.failure, check.forecast, check.scores = None, "", forecast, None
    if truth is not None:
        graphs = {"netforecast": forecast.graph}
        if theirs.chosen is not None:
            codes = np.arange(series.n_nodes + len(constraints.new_sides))
            graph = FutureGraphs(series).build(constraints.new_sides, codes, theirs.chosen, {})
            graphs = {"netseer": graph, **graphs}
        scores = {name: compare(graph, truth, last=series[-1]) for name, graph in graphs.items()}
        check.scores = pd.DataFrame(scores).loc[SCORES]
    return check
