"""What became of past snapshots over a horizon: the edges kept, formed and brought by newcomers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.core.calendar import Calendar
from netforecast.data.keys import contains, unpack
from netforecast.fluxbalance.ends import edge_kinds

_TRANSITIONS, _WITH_ARRIVALS = 12, 8
_MEMORY = 0.8


@dataclass(frozen=True, eq=False)
class Transitions:
    """Counts with an entry for each past forecast over one lead. Lasting edges are left out.

    Attributes
    ----------
    edges : a row for each of `edge_kinds`.
    before, kept : the origin's edges, and those of them that the target has too.
    nodes, active : the nodes present at the target that no lasting edge held at the origin, and
        those of them that have an edge; a row for known nodes and one for newcomers.
    arrived : the nodes that came in between, whether they stayed or not.
    """

    lead: int
    edges: Floats
    before: Floats
    kept: Floats
    nodes: Floats
    active: Floats
    arrived: Floats


@dataclass(frozen=True, eq=False)
class Persistence:
    """Whether edges last, and how they have turned over. Where none has ever gone, none will."""

    calendar: Calendar

    @property
    def lasts(self) -> bool:
        """Whether an edge, once formed, is certain to stay."""
        return self.calendar.history.growing

    @property
    def lasting(self) -> Pairs:
        """The edges that are certain to stay."""
        return self.calendar.last_edges[: None if self.lasts else 0]

    @cached_property
    def held_since(self) -> Ints:
        """The snapshot from which a lasting edge holds each node, or else the series' length."""
        calendar = self.calendar
        since = np.full(calendar.series.n_nodes, len(calendar.series))
        for end in unpack(self.lasting) if self.lasts else ():
            np.minimum.at(since, end, calendar.history.first_linked)
        return since

    def transitions(self, h: int) -> Transitions:
        """Count the latest transitions of this horizon, and the latest that had arrivals."""
        calendar, lead = self.calendar, self.calendar.lead(h)
        origins = calendar.origins(h, len(calendar.series))
        origins = origins[calendar.activity[origins + lead] > 0]
        first_seen = calendar.series.first_seen
        known, later = (np.searchsorted(first_seen, origins + t, "right") for t in (0, lead))
        chosen = np.union1d(origins[-_TRANSITIONS:], origins[later > known][-_WITH_ARRIVALS:])
        rows = np.reshape([self._counts(t, t + lead) for t in chosen.tolist()], (-1, 11)).T * 1.0
        return Transitions(lead, rows[:4], rows[4], rows[5], rows[6:8], rows[8:10], rows[10])

    def one_step_shares(self) -> tuple[float, float]:
        """Return the shares of all edges, and of first-time links, that the next snapshot keeps.

        They hold between snapshots of one size; `overlap_factor` allows for a change.
        """
        calendar, history = self.calendar, self.calendar.history
        if self.lasts:
            return 1.0, 1.0
        seen = calendar.activity > 0
        sums = np.full((2, 2), [0.15, 0.5])
        for t in np.flatnonzero(seen[:-1] & seen[1:])[-_TRANSITIONS:].tolist():
            before, after = calendar.edges(t), calendar.edges(t + 1)
            first = history.first_linked[history.ids[calendar.series.records.rows(t, t + 1)]] == t
            kinds = np.array([np.ones(len(before)), first * (t > calendar.recorded[0])])
            room = np.full(len(before), overlap_factor(len(before), len(after)))
            sums = _MEMORY * sums + kinds @ np.column_stack([contains(after, before), room])
        return tuple(sums[:, 0] / sums[:, 1])

    def _counts(self, origin: int, target: int) -> list[int]:
        series, history = self.calendar.series, self.calendar.history
        if self.lasts:
            formed = (history.first_linked > origin) & (history.first_linked <= target)
            before, after = history.pairs[:0], history.pairs[formed]
        else:
            before, after = self.calendar.edges(origin), self.calendar.edges(target)
        known, present = series.known_at(origin), series.present_at(target)
        present = present[self.held_since[present] > origin]
        has_edge = np.zeros(series.n_nodes, bool)
        for end in unpack(after):
            has_edge[end] = True
        is_new = present >= known
        return [
            *np.bincount(edge_kinds(series, after, known), minlength=4),
            len(before),
            int(contains(before, after).sum()),
            *np.bincount(is_new, minlength=2),
            *np.bincount(is_new[has_edge[present]], minlength=2),
            series.known_at(target) - known,
        ]


def overlap_factor(before: float, after: float) -> float:
    """Return how many more edges a snapshot keeps for its size: Dice's overlap is what holds."""
    return 2 * after / max(before + after, 1)
