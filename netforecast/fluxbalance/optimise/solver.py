"""Solve a programme: price the rows, give HiGHS the columns near the margin, and certify."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array, vstack

from netforecast.arrays import Floats, Ints, Mask
from netforecast.errors import SolverError
from netforecast.fluxbalance.optimise.dual import Packing
from netforecast.fluxbalance.optimise.highs import optimise
from netforecast.fluxbalance.optimise.programme import Programme, Solution, SolverReport

_GOOD_GAP = 1e-3
_NO_GAP = 1e-9
_ROUNDS = 3
_SMALL = 200
_MARGIN = 1_500
_MOST_COLUMNS = 200_000


def solve(programme: Programme, good_gap: float = _GOOD_GAP) -> Solution:
    """Return a whole, feasible solution with a certified gap.

    A small programme is solved to optimality. A large one is improved until its gap is under
    `good_gap` or a few rounds are spent; a `good_gap` of 0 insists on the optimum.
    """
    blocks = programme.blocks
    matrix = vstack([block.matrix for block in blocks.values()], format="csc")
    bounds = np.floor(np.concatenate([block.bounds for block in blocks.values()]) + 1e-9)
    room = (bounds - matrix @ programme.required.astype(np.float64)).astype(np.int64)
    if (room < 0).any() or (programme.required & ~programme.allowed).any():
        raise SolverError("The required columns alone break a bound; require fewer.")

    if programme.constraints is None:
        free = np.flatnonzero(programme.allowed & ~programme.required & (programme.scores > 0))
        packing = Packing(programme.scores[free], matrix[:, free], room)
        search = _Search.start(packing)
        search.improve(good_gap)
        chosen = programme.required.copy()
        chosen[free] = search.chosen
        shortfall, gap, prices = search.shortfall, search.gap, packing.marginal(search.prices)
    else:
        chosen, shortfall, gap, prices = _solve_whole(programme, matrix, bounds)

    objective = float(programme.scores[chosen].sum())
    status = "optimal" if gap <= _NO_GAP else "feasible"
    if status == "optimal":
        shortfall = gap = 0.0
    ends = np.cumsum([len(block.bounds) for block in blocks.values()])
    return Solution(
        chosen,
        SolverReport(status, objective, objective + float(shortfall), float(gap), len(chosen)),
        dict(zip(blocks, np.split(prices, ends[:-1]), strict=True)),
    )


def _solve_whole(
    programme: Programme, matrix: csc_array, bounds: Floats
) -> tuple[Mask, float, float, Floats]:
    """Further constraints may tie any columns together, so HiGHS gets them all."""
    limits = programme.required.astype(float), programme.allowed.astype(float)
    integer, relaxed = (
        optimise(
            programme.scores,
            matrix,
            bounds,
            whole=whole,
            limits=limits,
            constraints=programme.constraints,
        )
        for whole in (True, False)
    )
    chosen = integer.values > 0.5
    shortfall = max(integer.bound - programme.scores[chosen].sum(), 0.0)
    at_stake = np.abs(programme.scores[chosen & ~programme.required]).sum() + shortfall
    return chosen, shortfall, shortfall / max(at_stake, 1e-300), relaxed.prices


@dataclass
class _Search:
    """The best solution and the best bound found so far."""

    packing: Packing
    chosen: Mask
    prices: Floats
    bound: float
    certain: float

    @classmethod
    def start(cls, packing: Packing) -> "_Search":
        prices = packing.descend(np.zeros(len(packing.room)))
        chosen = packing.fill(packing.reduced(prices))
        certain = packing.scores[packing.certain()].sum()
        return cls(packing, chosen, prices, packing.bound(prices), certain)

    @property
    def shortfall(self) -> float:
        difference = self.bound - self.packing.scores[self.chosen].sum()
        return float(difference) if difference > 1e-12 * self.bound else 0.0

    @property
    def gap(self) -> float:
        return self.shortfall and self.shortfall / max(self.bound - self.certain, self.shortfall)

    def improve(self, good_gap: float) -> None:
        small = len(self.packing.scores) <= _SMALL
        for attempt in range(0 if small else _ROUNDS):
            if self.gap > max(good_gap, _NO_GAP):
                self._relax(_MARGIN * 4**attempt)
        if self.gap > _NO_GAP and (small or good_gap == 0):
            self._branch()

    def _relax(self, size: int) -> None:
        """Solve the relaxation of the columns nearest the margin, round down and refill."""
        packing = self.packing
        reduced = packing.reduced(self.prices)
        core = self._margin(reduced, min(max(size, size * len(reduced) // 100_000), _MOST_COLUMNS))
        values = self.chosen.astype(np.float64)
        values[core] = 0
        room = packing.room - packing.matrix @ values
        rows = np.flatnonzero(packing.matrix[:, core].sum(axis=1) > room)
        prices = self.prices.copy()
        values[core] = 1
        if len(rows):
            matrix = packing.matrix[:, core][rows]
            answer = optimise(packing.scores[core], matrix, room[rows], whole=False)
            values[core], prices[rows] = answer.values, answer.prices
        prices = packing.descend(prices)
        if (bound := packing.bound(prices)) < self.bound:
            self.prices, self.bound = prices, bound
        spread = 4 * np.abs(reduced).max() + 1e-300
        self._offer(packing.fill(values.round(6) + reduced / spread))

    def _margin(self, reduced: Floats, size: int) -> Ints:
        """Pick the columns whose state is least sure, chosen and unchosen in equal numbers."""
        doubt = np.where(self.chosen, reduced, -reduced).round(12)
        # Tied columns are taken from all over, and first from rows whose room is going to waste.
        spare = self.packing.room - self.packing.matrix @ self.chosen.astype(np.float64)
        waste = self.packing.matrix.T @ (spare > 0).astype(np.float64)
        tiebreak = np.random.default_rng(0).random(len(doubt)) - waste
        order = np.lexsort((tiebreak, doubt))
        inside = self.chosen[order]
        taken = order[inside][: size // 2]
        return np.sort(np.r_[taken, order[~inside][: size - len(taken)]])

    def _branch(self) -> None:
        """Solve the integer programme over every column that a better solution could change."""
        packing = self.packing
        reduced = packing.reduced(self.prices)
        undecided = np.abs(reduced) <= self.shortfall * (1 + 1e-9)
        chosen = self.chosen & ~undecided
        room = packing.room - packing.matrix @ chosen.astype(np.float64)
        settled = packing.scores[chosen].sum()
        if undecided.any():
            matrix = packing.matrix[:, undecided]
            answer = optimise(packing.scores[undecided], matrix, room, whole=True)
            chosen[undecided] = answer.values > 0.5
            settled += answer.bound
        self.bound = min(self.bound, settled)
        self._offer(chosen)

    def _offer(self, chosen: Mask) -> None:
        scores = self.packing.scores
        if scores[chosen].sum() > scores[self.chosen].sum():
            self.chosen = chosen
