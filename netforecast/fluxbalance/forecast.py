"""The forecast of a whole graph, with its tables, intervals and simulations."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.core.calibration import Calibration
from netforecast.core.forecast import LinkForecast
from netforecast.core.logistic import expit, logit
from netforecast.data.keys import contains, union, unpack
from netforecast.errors import OptionError, check_whole
from netforecast.fluxbalance import tables
from netforecast.fluxbalance.comparison import Comparison
from netforecast.fluxbalance.distribution import Distribution
from netforecast.fluxbalance.margins.totals import summarise_count
from netforecast.fluxbalance.optimise.constraints import Constraints
from netforecast.fluxbalance.optimise.newcomers import newcomer_probabilities
from netforecast.fluxbalance.optimise.programme import Programme
from netforecast.fluxbalance.optimise.solver import solve
from netforecast.fluxbalance.scenario import Demands, Scenario
from netforecast.fluxbalance.simulate.sequences import Simulations
from netforecast.fluxbalance.simulate.simulator import Simulator
from netforecast.fluxbalance.simulate.statistics import Statistics, shape_table
from netforecast.fluxbalance.summaries import summarise_forecast
from netforecast.fluxbalance.weights import Weights
from netforecast.presentation import Summary

if TYPE_CHECKING:
    from netforecast.fluxbalance.fit import FluxFit


class FluxForecast(LinkForecast):
    """The solved graph, and what is expected around it. Tables are computed when first read.

    Attributes
    ----------
    solver : the status, objective and certified gap of the optimisation.
    constraints : the candidates, scores and bounds that it was given.
    """

    saved_attributes = ("nodes", "bounds", "solver")

    def __init__(self, fit: FluxFit, h: int, scenario: Scenario | None = None) -> None:
        super().__init__(fit.model, fit.series, h)
        self.fit, self.scenario = fit, scenario
        self.scores_any_pair = fit.planner.link_fit.scores_any_pair
        self._demands = Demands(Scenario() if scenario is None else scenario, fit.series)
        self.constraints = fit.planner.constraints(fit, h, self._demands.arrivals)
        self.new_sides = self.constraints.new_sides
        self.constraints, programme = self._demands.restrict(self.constraints, self._candidates)
        self._solve(programme)
        if self._demands.changes_pairs and self.has_distribution and self._strays():
            # The usual graph with the scenario's changes is no longer a plausible outcome.
            following = fit.planner.following(self.distribution, fit.level)
            if following is not None and len(following.edge_bounds):
                self.constraints = following
                self._solve(following.programme())

    def made_by(self) -> tuple[FluxFit, dict[str, Any]]:
        return self.fit, {"scenario": self.scenario}

    @cached_property
    def distribution(self) -> Distribution:
        """What the tables summarise and simulations draw from, under the scenario."""
        return self._demands.follow(self._unconditioned)

    @cached_property
    def weights(self) -> Weights | None:
        """The distribution of the amounts, in a weighted series."""
        if not self.series.weighted:
            return None
        distribution = self.distribution
        usual = Weights.of(self.fit.margin_models, self.fit.distribution(self.h))
        return self._demands.scaled(usual, distribution)

    @property
    def has_distribution(self) -> bool:
        """Whether probabilities can follow the scenario: not with `max_degree` or `constraints`."""
        return not self._demands.binds_the_graph_alone

    @property
    def pairs(self) -> Pairs:
        return self.distribution.links.pairs

    @property
    def probabilities(self) -> Floats:
        self._need_distribution()
        return self.distribution.links.probabilities

    @property
    def background(self) -> float:
        return self.distribution.links.background

    @cached_property
    def present(self) -> Ints:
        newcomers = self.series.n_nodes + np.arange(len(self.new_sides))
        return union(self.constraints.nodes, newcomers, *unpack(self.chosen))

    @cached_property
    def nodes(self) -> pd.DataFrame:
        """Each node's expected degree, its interval, and its probability of being active.

        With fitted weights, `upper` is the programme's bound. A directed series has out- and
        in-degrees as well, and a weighted one the expected `strength` with its interval.
        """
        return tables.node_table(self)

    @cached_property
    def bounds(self) -> pd.DataFrame:
        """The programme's bounds that bind, and the gain in the objective from one more unit."""
        return tables.binding_bounds(self)

    def intervals(self, level: float = 0.9) -> pd.DataFrame:
        """Return the mean, the median and a prediction interval of each total.

        The rows are nodes, active_nodes, edges, new_nodes, new_edges (those that the last
        snapshot lacks) and, in a weighted series, total_weight.

        Examples
        --------
        >>> import netforecast as nf
        >>> forecast = nf.FluxBalance().fit(nf.simulate_linear(seed=0)).forecast(h=2)
        >>> forecast.intervals(0.8).loc["nodes"].tolist()
        [135.0, 135.0, 135.0, 135.0]
        """
        self._need_distribution()
        return tables.intervals(self.distribution, self.weights, level)

    def simulate(self, n: int = 200, seed: int = 0, n_jobs: int | None = 1) -> Simulations:
        """Draw whole future graphs, for an interval around any statistic of your own.

        Parameters
        ----------
        n : the number of graphs.
        seed : the same seed gives the same graphs, whatever `n_jobs` is.
        n_jobs : 1 draws each graph when it is asked for. Any other value draws all the edges now,
            through joblib; None follows `joblib.parallel_config`.

        Examples
        --------
        >>> import netforecast as nf
        >>> forecast = nf.FluxBalance().fit(nf.simulate_linear(seed=0)).forecast()
        >>> [len(graph) for graph in forecast.simulate(3, seed=0)]
        [130, 130, 130]
        """
        return Simulations.of(lambda: self.simulator(seed), n, n_jobs)

    def shape(
        self, level: float = 0.9, statistics: Statistics | None = None, n: int = 200, seed: int = 0
    ) -> pd.DataFrame:
        """Return simulated intervals for statistics of the graph, beside the `last` snapshot's.

        The usual ones are max_degree, degree_variation (standard deviation over mean),
        assortativity, components, giant_component (its share of the nodes), transitivity,
        clustering (the mean local coefficient) and reciprocity. All but the last ignore
        directions, and all leave out isolated nodes.

        Parameters
        ----------
        statistics : in their place, a function of a NetworkX graph, or several by name.
        n, seed : as in `simulate`.

        Examples
        --------
        >>> import netforecast as nf
        >>> forecast = nf.FluxBalance().fit(nf.simulate_linear(seed=0)).forecast()
        >>> forecast.shape(statistics={"nodes": len}, n=20)
                mean  median  lower  upper   last
        nodes  130.0   130.0  130.0  130.0  125.0
        """
        return shape_table(self.simulate(n, seed), level, statistics)

    def simulator(self, seed: int) -> Simulator:
        """Return what draws future graphs, in codes."""
        check_whole("seed", seed, least=0)
        self._need_distribution()
        return Simulator(self.distribution, self.weights, seed)

    def aggregate(self, by: Hashable, level: float = 0.9, seed: int = 0) -> pd.DataFrame:
        """Return the edges, and any weight, between groups of nodes, with simulated intervals.

        Parameters
        ----------
        by : a node attribute. Nodes without a value are "(unknown)" and newcomers "(new)".

        Examples
        --------
        >>> import netforecast as nf
        >>> forecast = nf.FluxBalance().fit(nf.example("flights")[:30]).forecast()
        >>> forecast.aggregate(by="region").columns[:3].tolist()
        ['mean', 'lower', 'upper']
        """
        return tables.flows(self, by, level, seed)

    def versus(self, baseline: FluxForecast) -> Comparison:
        """Tabulate and plot how this forecast differs from another of the same period.

        Examples
        --------
        >>> import netforecast as nf
        >>> fit = nf.FluxBalance().fit(nf.example("flights")[:30])
        >>> halved = fit.forecast(scenario=nf.Scenario(scale={("target", "ORD"): 0.5}))
        >>> halved.versus(fit.forecast()).nodes.index[0]
        ('target', 'ORD')
        """
        return Comparison(self, baseline)

    @property
    def chance_present(self) -> Floats:
        return self.distribution.margins.present

    def probability_by_code(self, pairs: Pairs) -> Floats:
        chance = super().probability_by_code(pairs)
        return np.where(self._demands.bars(pairs), 0, chance)

    def unlisted_probability(self, pairs: Pairs) -> Floats:
        if not self.scores_any_pair:
            return super().unlisted_probability(pairs)
        link_fit, usual = self.fit.planner.link_fit, self._unconditioned
        log_odds = logit(self._calibration(link_fit.score(pairs, self.h)))
        source, target = (usual.margins.present[end] for end in unpack(pairs))
        return source * target * expit(log_odds + usual.links.unlisted_shift)

    def weight_by_code(self, pairs: Pairs) -> Floats:
        """Return the median weight of each packed pair, if it is an edge."""
        assert self.weights is not None
        return self.weights.amounts.quantiles(pairs, [0.5])[0]

    def expected_weights(self, pairs: Pairs) -> Floats:
        """Return the mean weight of each packed pair, zeros included."""
        return tables.expected_amounts(self, pairs)

    def median_weights(self, pairs: Pairs, chance: Floats) -> Floats:
        """Return the median weight of packed pairs with these probabilities, zeros included."""
        assert self.weights is not None
        medians, likely = chance * 0, chance > 0.5
        levels = 1 - 0.5 / chance[likely]
        medians[likely] = self.weights.amounts.quantiles(pairs[likely], [levels])[0]
        return medians

    def summary(self) -> Summary:
        """Say what the graph will be, how sure that is, and how it was found."""
        return summarise_forecast(self, super().summary())

    @cached_property
    def _unconditioned(self) -> Distribution:
        return self.fit.distribution(self.h, self._demands.arrivals)

    @cached_property
    def _calibration(self) -> Calibration:
        return self.fit.planner.link_fit.calibration(self.h)

    def _solve(self, programme: Programme) -> None:
        self.solution = solve(programme)
        self.solver, self.new_sides = self.solution.report, self.constraints.new_sides
        self.chosen = self.constraints.pairs[self.solution.chosen]

    def _strays(self) -> bool:
        """Tell whether the graph's edges or active nodes lie outside their intervals."""
        outcomes = self.distribution.margins.totals.outcomes()
        for name, values in ("edges", self.chosen), ("active_nodes", union(*unpack(self.chosen))):
            *_, lower, upper = summarise_count(outcomes[name], self.fit.level)
            if not lower <= len(values) <= upper:
                return True
        return False

    def _need_distribution(self) -> None:
        if not self.has_distribution:
            raise OptionError(
                "max_degree and constraints bind the one best graph, and probabilities, intervals "
                "and simulations cannot follow them. Read graph, edges, nodes and bounds, or state "
                "the scenario by require, forbid, remove and arrivals."
            )

    def _candidates(self, constraints: Constraints) -> pd.DataFrame:
        new = ~contains(self.last_edges, constraints.pairs)
        return self._pair_table(constraints.pairs, {"score": constraints.scores, "new": new})

    def _link_columns(self) -> dict[str, np.ndarray]:
        return super()._link_columns() | self._weight_columns(self.pairs, self.probabilities)

    def _edge_columns(self) -> dict[str, np.ndarray]:
        chance = np.full(len(self.chosen), np.nan)
        if self.has_distribution:
            known, margins = (
                self.constraints.kinds[self.solution.chosen] == 0,
                self.distribution.margins,
            )
            chance[known] = self.probability_by_code(self.chosen[known])
            chance[~known] = newcomer_probabilities(margins, self.chosen[~known], self.new_sides)
        return {
            "score": self.constraints.scores[self.solution.chosen],
            "probability": chance,
            "new": ~contains(self.last_edges, self.chosen),
            **self._weight_columns(self.chosen, chance),
        }

    def _weight_columns(self, pairs: Pairs, chance: Floats) -> dict[str, np.ndarray]:
        if self.weights is None:
            return {}
        tail = (1 - self.fit.level) / 2
        median, lower, upper = self.weights.amounts.quantiles(pairs, [0.5, tail, 1 - tail])
        return {
            "weight": median,
            "weight_lower": lower,
            "weight_upper": upper,
            "median_weight": self.median_weights(pairs, chance),
            "expected_weight": chance * self.weights.mean(pairs),
        }
