"""Which nodes will be there: arrivals, departures and returns, and who will have an edge."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netforecast.arrays import Floats, Ints, Mask
from netforecast.core.calendar import Calendar
from netforecast.core.logistic import fit_logistic, logit
from netforecast.fluxbalance.margins.degrees import DegreeModels
from netforecast.fluxbalance.margins.total import Total
from netforecast.fluxbalance.raking import mixed_over, rake
from netforecast.timeseries.outcomes import OUTCOMES

_MOST_CASES = 4_000
_CASES_A_NODE = 0.5
_ORIGINS = 8
_SIDE_MEMORY = 0.7
_PRIOR_ABSENCES = 20


@dataclass(frozen=True, eq=False)
class Population:
    """The nodes of the period forecast.

    Attributes
    ----------
    present : each known node's probability of being there.
    staying, new : the outcomes of the number of known nodes present, and of newcomers.
    new_targets : the share of newcomers that are targets, in a bipartite series.
    """

    present: Floats
    staying: Floats
    new: Floats
    new_targets: float

    def sides_of(self, newcomers: int) -> Ints:
        """Divide so many newcomers between the sides; more of them leave the first as they were."""
        return np.diff(np.round(np.arange(newcomers + 1) * self.new_targets)).astype(np.int64)


class Presence:
    """The models of a series' nodes. Where none has ever left, none will."""

    def __init__(self, calendar: Calendar, degrees: DegreeModels) -> None:
        self._calendar, self._degrees = calendar, degrees
        series = calendar.series
        arrivals = np.bincount(series.first_seen, minlength=len(series)).astype(float)
        self.arrivals = Total(calendar, arrivals, accumulates=True)
        absent = np.zeros(0, int) if series.absences is None else series.absences >> 32
        self._absent = np.bincount(absent, minlength=len(series))
        self._nodes = Total(calendar, arrivals.cumsum() - self._absent, accumulates=False)

    def forecast(self, h: int, edges: Total, survival: float) -> Population:
        """Forecast the nodes, given the share of arrivals that are still there at the horizon."""
        series, n = self._calendar.series, self._calendar.series.n_nodes
        new = survival * self.arrivals.forecast(h, edges, stream=0)
        age = self._calendar.last - series.first_seen + 100.0 * (series.first_seen == 0)
        sides = np.zeros(n) if series.sides is None else series.sides
        new_targets = float(np.average(sides, weights=_SIDE_MEMORY**age + 1e-300))
        if not self._absent[np.r_[self._calendar.recorded, self._calendar.collapse]].any():
            return Population(np.ones(n), np.full(OUTCOMES, float(n)), new, new_targets)
        nodes = self._nodes.forecast(h, edges, stream=1)
        new = np.minimum(new, nodes)
        table, listed = self._listed, self._listed[:, -1]
        stays = self._regress(h, table, lambda origin, _: table[:, origin])
        returns = self._regress(h, table, lambda origin, _: ~table[:, origin])
        chance = np.where(listed, stays, returns)
        ceiling = np.where(listed, 1, self._most_likely_return)
        most = np.ceil(ceiling.sum())
        staying = np.minimum(nodes - new, most)
        staying = rake(staying, 0, most, min(staying.mean(), ceiling.sum()) * OUTCOMES)
        return Population(mixed_over(staying, logit(chance), ceiling), staying, new, new_targets)

    def chance_active(self, h: int) -> Floats:
        """Return each known node's probability of having an edge, if it is present."""
        return self._regress(h, self._degrees.by_node > 0, lambda _, then: self._listed[:, then])

    @cached_property
    def _listed(self) -> Mask:
        """Whether each node is present, in the periods of the degrees' table."""
        series, first = self._calendar.series, self._degrees.first
        listed = np.zeros((self._calendar.last + 1 - first, series.n_nodes), bool)
        for row, nodes in enumerate(listed):
            nodes[series.present_at(first + row)] = True
        return listed.T

    @cached_property
    def _columns(self) -> Ints:
        recorded = self._calendar.recorded
        return recorded[recorded >= self._degrees.first] - self._degrees.first

    @property
    def _most_likely_return(self) -> float:
        """Until a node has been seen to come back, the rule of succession caps the chance."""
        listed = self._listed[:, self._columns]
        absent = (np.maximum.accumulate(listed, axis=1) & ~listed)[:, :-1]
        return 1.0 if (absent & listed[:, 1:]).any() else 1 / (absent.sum() + _PRIOR_ABSENCES)

    def _regress(self, h: int, outcome: Mask, at_risk: Callable[[int, int], Mask]) -> Floats:
        """Regress a state on a node's own past a horizon before, and predict it for each node."""
        calendar, columns = self._calendar, self._columns
        lead = max(min(calendar.lead(h), len(columns) // 2), 1)
        origins = columns[np.isin(columns + lead, columns)][-_ORIGINS:].tolist()
        now = self._features(columns[-1], calendar.steps(h), slice(None))
        features, outcomes = [now[:, :0]], [np.zeros(0, bool)]
        for t in origins:
            known = calendar.series.known_at(t + self._degrees.first)
            nodes = np.flatnonzero(at_risk(t, t + lead)[:known])
            most = np.clip(_CASES_A_NODE * len(nodes), _MOST_CASES / len(origins), _MOST_CASES)
            nodes = nodes[:: int(len(nodes) / most) + 1]
            features.append(self._features(t, lead, nodes))
            outcomes.append(outcome[nodes, t + lead])
        return fit_logistic(np.hstack(features), np.concatenate(outcomes)).predict(now)

    def _features(self, t: int, lead: int, nodes: Ints | slice) -> Floats:
        calendar, first = self._calendar, self._degrees.first
        degrees = self._degrees.by_node[nodes, : t + 1]
        active = (degrees > 0).astype(float)
        weights = np.array([[0.6], [0.9]]) ** np.arange(t + 1)[::-1]
        weights *= ~calendar.series.missing[first : first + t + 1]
        short, long = weights / weights.sum(axis=1, keepdims=True)
        in_phase = np.r_[calendar.in_phase(t + first, lead) - first, t]
        return np.array(
            [
                active[:, -1],
                active[:, in_phase[in_phase >= 0][0]] * (calendar.season.length > 1),
                np.log1p(degrees[:, -1]),
                np.log(degrees @ long + 0.05),
                active @ short,
                np.log(1.02 - active @ long),
                np.log1p(np.maximum(t + first - calendar.series.first_seen[nodes], 0)),
            ]
        )
