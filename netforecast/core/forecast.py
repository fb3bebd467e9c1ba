"""What a forecast holds: one graph and, from a link model, a probability for every pair."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.core.labels import FutureGraphs, can_link, labels_with_newcomers, pairs_by_label
from netforecast.core.model import Fit, Model
from netforecast.core.partners import top_partners
from netforecast.data.io.archive import Saveable
from netforecast.data.keys import contains, lookup, union, unpack
from netforecast.data.series import GraphSeries
from netforecast.errors import check_choice, check_whole
from netforecast.pairs.history import ends
from netforecast.pairs.ranking import largest
from netforecast.presentation import Presentable, Summary

if TYPE_CHECKING:
    import networkx as nx


class Forecast(Presentable, Saveable):
    """One graph, h periods after the last snapshot of `series`.

    Attributes
    ----------
    chosen : the sorted pairs that are its edges. Newcomers' codes follow the known nodes'.
    new_sides : the side of each newcomer; all 0 unless the series is bipartite.
    """

    chosen: Pairs
    new_sides: Ints = np.zeros(0, np.int64)
    saved_attributes: tuple[str, ...] = ("nodes",)
    """What a saved forecast keeps, where it has them, beside its pairs' columns and intervals."""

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
        return FutureGraphs(self.series).build(self.new_sides, self.present, self.chosen, columns)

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

    def made_by(self) -> tuple[Fit, dict[str, Any]] | None:
        """Return the fit, and the options of its `forecast` beside h, that make this one again."""
        return None

    def saved_form(self) -> Any:
        from netforecast.core.saved import saved_forecast

        return saved_forecast(self)

    @cached_property
    def last_edges(self) -> Pairs:
        """The sorted edges of the last snapshot recorded."""
        return self.series.edges_at(self.series.last_recorded).pairs

    def _edge_columns(self) -> dict[str, np.ndarray]:
        return {"new": ~contains(self.last_edges, self.chosen)}

    def _pair_table(self, pairs: Pairs, columns: dict[str, np.ndarray]) -> pd.DataFrame:
        source, target = ends(self.series, pairs, self.new_sides)
        if "probability" in columns:
            order = np.argsort(-columns["probability"], kind="stable")
            source, target = source[order], target[order]
            columns = {name: column[order] for name, column in columns.items()}
        return pd.DataFrame(
            {"source": self.labels[source], "target": self.labels[target], **columns}
        )


class LinkForecast(Forecast, ABC):
    """A graph, and a probability for every pair of known nodes."""

    scores_any_pair = False
    """Whether a pair outside the candidates has its own probability, not the background."""

    @property
    @abstractmethod
    def pairs(self) -> Pairs:
        """The sorted candidates."""

    @property
    @abstractmethod
    def probabilities(self) -> Floats:
        """The probability of each candidate."""

    @property
    @abstractmethod
    def background(self) -> float:
        """The mean probability of all other pairs."""

    @property
    def chance_present(self) -> Floats:
        """Each known node's probability of being there, which is a factor in those of its pairs."""
        return np.ones(self.series.n_nodes)

    @cached_property
    def links(self) -> pd.DataFrame:
        """Every candidate pair of known nodes, likeliest first.

        `new` marks those that the last snapshot lacks, and `first` those never linked.
        """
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
        result = lookup(pairs, self.pairs, self.probabilities, np.nan)
        result[~can_link(self.series, pairs)] = 0.0
        unlisted = np.flatnonzero(np.isnan(result))
        result[unlisted] = self.unlisted_probability(pairs[unlisted])
        return result

    def unlisted_probability(self, pairs: Pairs) -> Floats:
        """Return the probabilities of pairs that could link, but are not among the candidates."""
        return np.full(len(pairs), self.background)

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

    def top(self, k: int = 10, among: str = "all") -> pd.DataFrame:
        """Return the k likeliest partners of every known node; in a directed series, its targets.

        Up to about two thousand nodes, every pair is scored. Beyond, each node's are sought among
        its past partners, the nodes a few steps away and the most sought after.

        Parameters
        ----------
        k : the most partners for each node. Those of probability 0 are left out.
        among : "all"; "new", for pairs that the last snapshot lacks; or "first", for those never
            linked.

        Examples
        --------
        >>> import netforecast as nf
        >>> forecast = nf.FluxBalance().fit(nf.simulate_linear(seed=0)).forecast()
        >>> top = forecast.top(2, among="first")
        >>> top.columns.tolist(), top["rank"].tolist()[:4]
        (['node', 'partner', 'rank', 'probability'], [1, 2, 1, 2])
        """
        check_whole("k", k)
        check_choice("among", among, ("all", "new", "first"))
        barred = {"all": self.pairs[:0], "new": self.last_edges, "first": self.past_pairs}[among]
        node, partner, rank, probability = top_partners(self, k, barred)
        labels = {"node": self.labels[node], "partner": self.labels[partner]}
        return pd.DataFrame({**labels, "rank": rank, "probability": probability})

    @cached_property
    def past_pairs(self) -> Pairs:
        """The sorted pairs that have ever been linked."""
        return union(self.series.records.pairs)

    def likeliest_new_links(self) -> dict[str, pd.DataFrame]:
        """Return a summary's table of the five likeliest pairs that the last snapshot lacks."""
        best = largest(self.probabilities * ~contains(self.last_edges, self.pairs), 5)
        table = self._pair_table(self.pairs[best], {"probability": self.probabilities[best]})
        return {"Likeliest new links": table.set_axis(table.index + 1)} if len(best) else {}

    def _link_columns(self) -> dict[str, np.ndarray]:
        return {
            "probability": self.probabilities,
            "new": ~contains(self.last_edges, self.pairs),
            "first": ~contains(self.past_pairs, self.pairs),
        }
