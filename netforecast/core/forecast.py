"""What a forecast holds: one graph and, from a link model, a probability for every pair."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints, Mask, Pairs
from netforecast.core.calibration import Calibration
from netforecast.core.model import Model
from netforecast.data.description import collapse_warning
from netforecast.data.keys import contains, lookup, union, unpack
from netforecast.data.series import GraphSeries
from netforecast.errors import DataError, check_whole
from netforecast.pairs.neighbours import largest
from netforecast.presentation import Presentable, Summary

if TYPE_CHECKING:
    import networkx as nx

    from netforecast.core.links import LinkFit


class Forecast(Presentable):
    """One graph, h periods after the last snapshot of `series`.

    Attributes
    ----------
    chosen : the sorted pairs that are its edges. Newcomers' codes follow the known nodes'.
    new_sides : the side of each newcomer; all 0 unless the series is bipartite.
    """

    chosen: Pairs
    new_sides: Ints = np.zeros(0, np.int64)

    def __init__(self, model: Model, series: GraphSeries, h: int) -> None:
        self.model = model
        self.series = series
        self.h = h

    @property
    def time(self) -> Any:
        """The period forecast."""
        return self.series.time_after(self.h)

    @cached_property
    def labels(self) -> pd.Index:
        """Each node's label by code, newcomers included."""
        return labels_with_newcomers(self.series, self.new_sides)

    @cached_property
    def present(self) -> Ints:
        """The codes of the graph's nodes: those last present, those with edges, and newcomers."""
        series = self.series
        newcomers = series.n_nodes + np.arange(len(self.new_sides))
        return union(series.present_at(series.last_recorded), newcomers, *unpack(self.chosen))

    @cached_property
    def graph(self) -> nx.Graph:
        """The one best graph, in NetworkX. Nodes not seen before have ``new=True``."""
        columns = self._edge_columns()
        return forecast_graph(self.series, self.labels, self.present, self.chosen, columns)

    @cached_property
    def edges(self) -> pd.DataFrame:
        """The graph's edges, likeliest first. `new` marks those not in the last snapshot."""
        return self._pair_table(self.chosen, self._edge_columns())

    def summary(self) -> Summary:
        """Say what was forecast, for when and from which data."""
        kept = int(contains(self.last_edges, self.chosen).sum())
        return Summary(
            f"Forecast for {self.time}, from data through {self.series.times[-1]}",
            [
                f"The forecast graph has {len(self.present):,} nodes ({len(self.new_sides):,} new) "
                f"and {len(self.chosen):,} edges: {kept:,} of the last snapshot's "
                f"{len(self.last_edges):,}, and {len(self.chosen) - kept:,} more."
            ],
        )

    @cached_property
    def last_edges(self) -> Pairs:
        """The sorted edges of the last snapshot recorded."""
        return self.series.edges_at(self.series.last_recorded).pairs

    def _edge_columns(self) -> dict[str, np.ndarray]:
        return {"new": ~contains(self.last_edges, self.chosen)}

    def _pair_table(self, pairs: Pairs, columns: dict[str, np.ndarray]) -> pd.DataFrame:
        source, target = unpack(pairs)
        if self.series.sides is not None:
            swap = np.r_[self.series.sides, self.new_sides][source] == 1
            source, target = np.where(swap, target, source), np.where(swap, source, target)
        if "probability" in columns:
            order = np.argsort(-columns["probability"], kind="stable")
            source, target = source[order], target[order]
            columns = {name: column[order] for name, column in columns.items()}
        return pd.DataFrame(
            {"source": self.labels[source], "target": self.labels[target], **columns}
        )


class LinkForecast(Forecast):
    """A probability for every pair of known nodes, and the graph of the likeliest.

    Attributes
    ----------
    pairs, scores, probabilities : the sorted candidates, and what the model gives each.
    background : the probability that all other pairs share.
    """

    def __init__(self, link_fit: LinkFit, h: int) -> None:
        super().__init__(link_fit.model, link_fit.series, h)
        self.link_fit = link_fit
        self.pairs = link_fit.candidates(h)

    @cached_property
    def scores(self) -> Floats:
        return self.link_fit.score(self.pairs, self.h)

    @cached_property
    def probabilities(self) -> Floats:
        return self._calibration(self.scores)

    @cached_property
    def background(self) -> float:
        return self._calibration.background

    @cached_property
    def chosen(self) -> Pairs:  # type: ignore[override]
        """The best-scored candidates, as many as the last snapshot has edges."""
        best = np.argsort(-self.scores, kind="stable")[: len(self.last_edges)]
        return self.pairs[np.sort(best)]

    @cached_property
    def links(self) -> pd.DataFrame:
        """Every candidate pair of known nodes, likeliest first."""
        return self._pair_table(self.pairs, self._link_columns())

    def probability(self, pairs: Iterable[tuple[Hashable, Hashable]] | pd.DataFrame) -> Floats:
        """Return the probability of at least one event on each pair, in the order given.

        Parameters
        ----------
        pairs : (source, target) labels, listed in `links` or not, or a table with such columns.

        Examples
        --------
        >>> import netforecast as nf
        >>> forecast = nf.FluxBalance().fit(nf.simulate_linear(seed=0)).forecast()
        >>> forward, backward, loop = forecast.probability([(0, 1), (1, 0), (0, 0)]).tolist()
        >>> 0 < forward == backward < 1, loop
        (True, 0.0)
        """
        return self.probability_by_code(pairs_by_label(self.series, pairs))

    def probability_by_code(self, pairs: Pairs) -> Floats:
        """Return the probability of each packed pair of known nodes."""
        result = lookup(pairs, self.pairs, self.probabilities, self.background)
        if self.link_fit.scores_any_pair:
            unlisted = ~contains(self.pairs, pairs)
            result[unlisted] = self._calibration(self.link_fit.score(pairs[unlisted], self.h))
        return np.where(can_link(self.series, pairs), result, 0.0)

    def partners(self, node: Hashable, k: int = 10) -> pd.DataFrame:
        """Return the k likeliest partners of a node; in a directed series, its targets.

        Examples
        --------
        >>> import netforecast as nf
        >>> forecast = nf.FluxBalance().fit(nf.simulate_linear(seed=0)).forecast()
        >>> forecast.partners(0, k=3).columns.tolist()
        ['partner', 'probability', 'new']
        """
        check_whole("k", k)
        others = np.arange(self.series.n_nodes)
        pairs = self.series.pair(np.repeat(self.series.codes([node]), len(others)), others)
        probability = self.probability_by_code(pairs)
        best = np.argsort(-probability, kind="stable")[:k]
        best = best[probability[best] > 0]
        return pd.DataFrame(
            {
                "partner": self.labels[best],
                "probability": probability[best],
                "new": ~contains(self.last_edges, pairs[best]),
            }
        )

    def summary(self) -> Summary:
        """Say what was forecast, and list the likeliest links that would be new."""
        graph = super().summary()
        listed = (
            f"{len(self.pairs):,} candidate pairs of known nodes have their own probability, "
            f"and are expected to hold {self.probabilities.sum():,.0f} links."
        )
        return Summary(
            graph.title,
            [*graph.sentences, listed, *collapse_warning(self.series)],
            self.likeliest_new_links(),
        )

    def likeliest_new_links(self) -> dict[str, pd.DataFrame]:
        """Return a summary's table of the five likeliest pairs that the last snapshot lacks."""
        best = largest(self.probabilities * ~contains(self.last_edges, self.pairs), 5)
        table = self._pair_table(self.pairs[best], {"probability": self.probabilities[best]})
        return {"Likeliest new links": table.set_axis(table.index + 1)} if len(best) else {}

    @cached_property
    def _calibration(self) -> Calibration:
        return self.link_fit.calibration(self.h)

    def _link_columns(self) -> dict[str, np.ndarray]:
        return {"probability": self.probabilities, "new": ~contains(self.last_edges, self.pairs)}

    def _edge_columns(self) -> dict[str, np.ndarray]:
        rows = np.searchsorted(self.pairs, self.chosen)
        columns = {"score": self.scores, **self._link_columns()}
        return {name: column[rows] for name, column in columns.items()}


def pairs_by_label(
    series: GraphSeries, pairs: Iterable[tuple[Hashable, Hashable]] | pd.DataFrame
) -> Pairs:
    """Pack (source, target) labels, or a table with such columns, in the order given."""
    if isinstance(pairs, pd.DataFrame) and {"source", "target"} <= set(pairs):
        pairs = zip(pairs["source"], pairs["target"], strict=True)
    listed = list(pairs) if isinstance(pairs, Iterable) else [pairs]
    if not all(isinstance(pair, tuple | list | np.ndarray) and len(pair) == 2 for pair in listed):
        raise DataError("Give a list of (source, target) pairs, such as [('a', 'b')].")
    return series.pair(*(series.codes(pair[end] for pair in listed) for end in (0, 1)))


def can_link(series: GraphSeries, pairs: Pairs) -> Mask:
    """Tell which pairs of known nodes are neither loops nor within one side."""
    source, target = unpack(pairs)
    if series.sides is None:
        return source != target
    return series.sides[source] != series.sides[target]


def labels_with_newcomers(series: GraphSeries, new_sides: Ints) -> pd.Index:
    """Append new-1, new-2, ... to the series' labels, skipping names that are taken."""
    if len(new_sides) == 0:
        return series.labels
    known = series.labels.tolist()
    taken = {label[1] for label in known} if series.bipartite else set(known)
    free = (name for i in itertools.count(1) if (name := f"new-{i}") not in taken)
    names: list[Hashable] = list(itertools.islice(free, len(new_sides)))
    if series.sides is not None:
        side_names = [known[int(np.argmax(series.sides == side))][0] for side in (0, 1)]
        names = [(side_names[side], name) for side, name in zip(new_sides, names, strict=True)]
    return pd.Index(known + names, dtype=object, tupleize_cols=False)


def forecast_graph(
    series: GraphSeries, labels: pd.Index, codes: Ints, edges: Pairs, data: dict[str, np.ndarray]
) -> nx.Graph:
    """Build a future graph in NetworkX, with the known nodes' last attributes."""
    node_data = pd.DataFrame({"new": codes >= series.n_nodes}, index=codes)
    if series.attributes is not None:
        known = series.attributes_at(len(series) - 1).astype(object)
        node_data = known.reindex(codes).assign(new=node_data["new"])
    return series.to_graph(labels, codes, node_data, edges, data)
