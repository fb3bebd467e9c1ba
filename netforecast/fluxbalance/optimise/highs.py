"""The programme as cvxpy states it and HiGHS solves it."""

import atexit
import inspect
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy.sparse import csc_array

from netforecast.arrays import Floats
from netforecast.errors import SolverError

TIME_LIMIT = 120.0
_MOST_FOR_SIMPLEX = 5_000


@dataclass(frozen=True, eq=False)
class Answer:
    """The variables' values, a bound on the objective and, of a relaxation, the rows' prices."""

    values: Floats
    bound: float
    prices: Floats


def optimise(
    scores: Floats,
    matrix: csc_array,
    room: Floats,
    *,
    whole: bool,
    limits: tuple[Floats | float, Floats | float] = (0.0, 1.0),
    constraints: Callable[[Any], Sequence[Any]] | None = None,
) -> Answer:
    """Maximise scores'u subject to matrix u <= room, or raise a `SolverError`."""
    import cvxpy as cp

    # HiGHS's tolerances are absolute, and would swallow scores of a thousandth.
    scale = np.abs(scores).mean() or 1.0
    u = cp.Variable(len(scores), integer=whole, bounds=list(limits))
    rows = matrix.astype(np.float64) @ u <= room
    further = list(constraints(u)) if constraints else []
    if not whole:
        further = _relaxed(further)
    problem = cp.Problem(cp.Maximize(scores / scale @ u), [rows, *further])
    options: dict[str, Any] = {"time_limit": TIME_LIMIT, "mip_rel_gap": 0.0}
    if not whole:
        options["solver"] = "simplex" if len(scores) <= _MOST_FOR_SIMPLEX else "ipm"
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Solution may be inaccurate")
            if constraints is None:
                problem.solve(solver=cp.HIGHS, highs_options=options)
            else:
                data, chain, inverse = problem.get_problem_data(cp.HIGHS)
                arrays = {key: part for key, part in data.items() if key != cp.settings.PARAM_PROB}
                problem.unpack_results(_in_a_worker(chain.solver, arrays, options), chain, inverse)
    except (cp.SolverError, cp.DCPError) as error:
        raise SolverError(f"HiGHS takes linear constraints only, and failed: {error}") from error

    if problem.status in cp.settings.INF_OR_UNB:
        raise SolverError("No graph meets the constraints within the forecast bounds; relax them.")
    # At its time limit, HiGHS may hand back values that are no solution at all.
    info: Any = problem.solver_stats.extra_stats
    if (
        u.value is None
        or info.primal_solution_status != 2
        or any(np.max(constraint.violation()) > 1e-5 for constraint in problem.constraints)
    ):
        raise SolverError(f"HiGHS found no solution in {TIME_LIMIT:g} s; simplify the constraints.")
    values, objective = np.asarray(u.value), float(np.asarray(problem.value))
    if whole:
        slack = abs(info.objective_function_value - info.mip_dual_bound)
        return Answer(values, (objective + slack) * scale, np.zeros(len(room)))
    return Answer(values, objective * scale, np.maximum(rows.dual_value, 0) * scale)


def _relaxed(constraints: list[Any]) -> list[Any]:
    """Let the users' own whole variables be fractions too, or the rows would have no prices."""
    import cvxpy as cp

    stand_ins = {}
    for variable in (variable for each in constraints for variable in each.variables()):
        if variable.attributes["boolean"]:
            stand_ins[id(variable)] = cp.Variable(variable.shape, bounds=[0, 1])
        elif variable.attributes["integer"]:
            attributes = variable.attributes | {"integer": False}
            stand_ins[id(variable)] = cp.Variable(variable.shape, **attributes)
    return [each.tree_copy(stand_ins) for each in constraints]


def _in_a_worker(solver: Any, data: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    """Solve in another process, which Ctrl-C can stop: Python cannot hear it from inside HiGHS."""
    try:
        return _worker().submit(_solve_picklably, solver, data, options).result()
    except BaseException:
        _worker().shutdown(kill_workers=True)
        _worker.cache_clear()
        raise


@cache
def _worker() -> Any:
    from joblib.externals.loky import ProcessPoolExecutor

    # Left until the modules are torn down, the executor's clean-up prints a traceback.
    atexit.register(_worker.cache_clear)
    return ProcessPoolExecutor(1, timeout=TIME_LIMIT)


def _solve_picklably(solver: Any, data: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    results = solver.solve_via_data(data, False, False, options)
    for name in ("solution", "basis", "info"):
        fields = inspect.getmembers(results[name], lambda value: not callable(value))
        results[name] = SimpleNamespace(**{k: v for k, v in fields if not k.startswith("_")})
    return results
