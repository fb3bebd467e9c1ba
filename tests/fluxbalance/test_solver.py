import itertools

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, linprog, milp

from netforecast.errors import SolverError
from netforecast.fluxbalance.optimise import highs
from netforecast.fluxbalance.optimise.programme import Block, Programme
from netforecast.fluxbalance.optimise.solver import solve


def matching(ends, scores, degrees, total=None, required=(), constraints=None):
    blocks = {"degree": Block.of(np.transpose(ends), np.asarray(degrees, float))}
    if total is not None:
        blocks["total"] = Block.of([np.zeros(len(ends), int)], np.array([total]))
    must = np.isin(np.arange(len(ends)), required)
    return Programme(np.asarray(scores, float), blocks, must, np.ones(len(ends), bool), constraints)


def random_matching(rng, n, m, tied, total):
    ends = rng.permutation(list(itertools.combinations(range(n), 2)))[:m]
    scores = rng.choice([1, 0.001], m, p=[0.2, 0.8]) if tied else rng.random(m)
    return matching(ends, scores, rng.uniform(0, 4, n), total)


def dense(programme):
    blocks = programme.blocks.values()
    matrix = np.vstack([block.matrix.toarray() for block in blocks]).astype(float)
    return matrix, np.floor(np.concatenate([block.bounds for block in blocks]))


@pytest.mark.parametrize("seed", range(30))
def test_tiny_programmes_equal_brute_force(seed):
    rng = np.random.default_rng(seed)
    programme = random_matching(rng, 6, 12, tied=seed % 2, total=None if seed % 3 else 3.45)
    matrix, bounds = dense(programme)
    every = np.array(list(itertools.product([0, 1], repeat=12)))
    best = (every[(every @ matrix.T <= bounds).all(axis=1)] @ programme.scores).max()

    solution = solve(programme)

    assert (matrix @ solution.chosen <= bounds).all()
    assert solution.report.objective == pytest.approx(best, abs=1e-9)
    assert (solution.report.status, solution.report.gap) == ("optimal", 0)


def test_an_odd_cycle_gets_a_whole_answer():
    solution = solve(matching([(0, 1), (1, 2), (0, 2)], [1, 1, 1], [1, 1, 1]))
    assert solution.chosen.sum() == solution.report.bound == 1


def test_a_fractional_bound_is_rounded_down():
    assert not solve(matching([(0, 1)], [1], [0.45, 1])).chosen.any()


@pytest.mark.parametrize(("tied", "total"), list(itertools.product([False, True], [None, 25])))
def test_the_certificate_brackets_the_optimum(tied, total):
    programme = random_matching(np.random.default_rng(1), 60, 700, tied, total)
    matrix, bounds = dense(programme)
    best = -milp(
        -programme.scores * 1000,
        constraints=LinearConstraint(matrix, ub=bounds),
        integrality=np.ones(700),
        bounds=(0, 1),
        options={"mip_rel_gap": 0},
    ).fun

    solution = solve(programme)

    assert (matrix @ solution.chosen <= bounds).all()
    assert solution.report.objective - 1e-7 <= best / 1000 <= solution.report.bound + 1e-7
    assert solution.report.gap < 0.05
    assert solve(programme, good_gap=0).report.objective == pytest.approx(best / 1000)


def test_a_price_is_what_one_more_unit_gains():
    ends, scores = [(0, 1), (0, 2), (0, 3), (4, 5)], [0.9, 0.7, 0.4, 0.2]
    programme = matching(ends, scores, [1, 1, 1, 1, 1, 1], total=9)
    matrix, bounds = dense(programme)
    values = [
        -linprog(-programme.scores, matrix, bounds + extra, bounds=(0, 1)).fun
        for extra in (0, np.eye(7)[0])
    ]
    prices = solve(programme).prices
    assert prices["degree"] == pytest.approx([values[1] - values[0], 0, 0, 0, 0, 0])
    assert prices["total"] == [0]


def test_required_columns_use_up_room():
    programme = matching([(0, 1), (0, 2)], [0.1, 0.9], [1, 1, 1], required=[0])
    assert solve(programme).chosen.tolist() == [True, False]
    with pytest.raises(SolverError, match="required"):
        solve(matching([(0, 1), (0, 2)], [1, 1], [1, 1, 1], required=[0, 1]))


def test_further_constraints_are_met_or_refused():
    arguments = [(0, 1), (2, 3), (4, 5)], [3, 2, 1], [1] * 6
    solution = solve(matching(*arguments, constraints=lambda u: [u[0] + u[1] <= 1]))
    assert solution.chosen.tolist() == [True, False, True]
    assert solution.report.status == "optimal"
    with pytest.raises(SolverError, match="No graph meets"):
        solve(matching(*arguments, constraints=lambda u: [u[0] >= 2]))


def test_a_time_limit_never_passes_zeros_off_as_the_answer(monkeypatch):
    monkeypatch.setattr(highs, "TIME_LIMIT", 0.0)
    base = random_matching(np.random.default_rng(0), 60, 900, tied=False, total=30)
    programme = Programme(**{**vars(base), "constraints": lambda u: [u[0] + u[1] <= 1]})
    with pytest.raises(SolverError, match="no solution"):
        solve(programme)
