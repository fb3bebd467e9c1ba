"""Goodness of fit, out of sample: the true graph's distributions against its simulations'."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import shortest_path

from netforecast.arrays import Floats, Pairs
from netforecast.core.model import Model, check_horizon
from netforecast.data.keys import span, unpack
from netforecast.data.series import GraphSeries, check_is_series
from netforecast.errors import DataError, check_share, check_whole, warn
from netforecast.evaluation.backtest import scorable_origins
from netforecast.evaluation.checks import check_model, collect_warnings, digest
from netforecast.fluxbalance.forecast import FluxForecast
from netforecast.fluxbalance.model import FluxBalance
from netforecast.fluxbalance.netseer.model import NetseerPreset
from netforecast.pairs.groups import group_table
from netforecast.pairs.sparse import adjacency, common_neighbours
from netforecast.presentation import Presentable, Summary
from netforecast.progress import track

# The least value of each class. The classes widen, as the counts thin out.
_CLASSES = {
    "degree": np.array([1, 2, 3, 4, 5, 7, 10, 15, 25, 50, 100, 300]),
    "shared partners": np.array([0, 1, 2, 3, 4, 5, 7, 10, 15, 25, 50, 100]),
    "distance": np.array([1, 2, 3, 4, 5, 6, 8, 11, np.inf]),
}
_SOURCES = 100
_MOST_GROUPS = 12


@dataclass(frozen=True, eq=False, repr=False)
class GoodnessOfFit(Presentable):
    """What was observed at each origin's target, beside what was simulated before it.

    Attributes
    ----------
    table : a row for each time, statistic and class of values, with the `observed` share and the
        simulations' `mean`, `lower` and `upper`. Classes that are empty throughout are left out.
    """

    model: Model
    series: GraphSeries
    h: int
    level: float
    table: pd.DataFrame

    def summary(self) -> Summary:
        """Say, for each statistic, how often the bands held and how far the shares were off."""
        table, times = self.table, self.table["time"].nunique()
        scores = pd.DataFrame(
            {
                "inside the band": table["observed"].between(table["lower"], table["upper"]),
                "share misplaced": (table["observed"] - table["mean"]).abs() / 2 / times,
            }
        ).groupby(table["statistic"], sort=False)
        sentence = (
            f"{times} snapshots were each simulated at horizon {self.h}, from earlier data alone. "
            f"A good model has about {self.level:.0%} of the observed shares inside its bands. "
            "The share misplaced is the total variation distance from the simulations' mean."
        )
        if not isinstance(self.model, FluxBalance | NetseerPreset):
            sentence += (
                " The model gave only the weights of the pairs. The totals and the degrees come "
                "from FluxBalance, so their fit says little about the model."
            )
        summary = scores.agg({"inside the band": "mean", "share misplaced": "sum"})
        return Summary("Goodness of fit, out of sample", [sentence], {"By statistic": summary})


def goodness_of_fit(
    model: Model,
    series: GraphSeries,
    *,
    origins: int | Iterable[int] | None = None,
    h: int = 1,
    n: int = 50,
    level: float = 0.9,
    seed: int = 0,
) -> GoodnessOfFit:
    """Compare graphs that came true with those simulated before them, as ergm's `gof` does.

    The statistics ignore directions and isolated nodes. They are the shares of nodes by degree,
    of edges by their shared partners, of pairs by their distance (from up to 100 nodes), and of
    edges by the groups of their ends, if an attribute puts the nodes into up to 12. Pairs that
    were not observed in the true graph are taken out of the simulated ones too.

    Parameters
    ----------
    model : a link model is simulated through ``FluxBalance(weights=model)``.
    origins : as in `backtest`. Those whose target is empty are left out.
    n : the simulations at each origin.

    Examples
    --------
    >>> import netforecast as nf
    >>> fit = nf.goodness_of_fit(nf.FluxBalance(), nf.simulate_linear(seed=0), origins=2, n=10)
    >>> fit.table["statistic"].unique().tolist()
    ['degree', 'shared partners', 'distance']
    """
    check_model(model)
    check_is_series(series, "goodness_of_fit")
    check_horizon(h)
    check_share("level", level)
    check_whole("n", n, least=2)
    if len(series) < h + 2:
        raise DataError(
            f"goodness_of_fit needs {h + 2} snapshots at horizon {h}, since it fits to two and "
            f"compares with a later one. The series has {len(series)}."
        )
    whole = model if isinstance(model, FluxBalance | NetseerPreset) else FluxBalance(weights=model)
    tables, starts = [], scorable_origins(origins, series, [h])
    starts = [origin for origin in starts if len(series.edges_at(origin + h - 1).pairs)]
    if not starts:
        raise DataError(
            "No snapshot at those origins has an edge to compare. Choose other origins."
        )
    with collect_warnings() as messages:
        for origin in track(starts, "Checking the fit"):
            forecast = whole.fit(series[:origin]).forecast(h)
            target = origin + h - 1
            actual, hidden = series.edges_at(target).pairs, series.unobserved_at(target)
            tables.append(_compared(forecast, actual, hidden, n, level, seed))
    if messages:
        warn(digest(messages))
    table = pd.concat(tables, ignore_index=True)
    seen = (table["observed"] + table["upper"]).groupby([table["statistic"], table["value"]])
    return GoodnessOfFit(
        model, series, h, level, table[seen.transform("any")].reset_index(drop=True)
    )


def _compared(
    forecast: FluxForecast, actual: Pairs, hidden: Pairs, n: int, level: float, seed: int
) -> pd.DataFrame:
    series, draws = forecast.series, forecast.simulate(n, seed)
    few = (groups for _, groups in group_table(series).items() if groups.nunique() <= _MOST_GROUPS)
    groups = next(few, None)
    observed = _shares(actual, series.bipartite, groups)
    seen = (np.setdiff1d(draws.draw(k).edges, hidden, True) for k in range(n))
    simulated = np.array([_shares(edges, series.bipartite, groups) for edges in seen])
    ends = np.quantile(simulated, [(1 - level) / 2, (1 + level) / 2], axis=0, method="weibull")
    columns = {"observed": observed, "mean": simulated.mean(0), "lower": ends[0], "upper": ends[1]}
    table = pd.DataFrame(columns).reset_index(names=["statistic", "value"])
    table.insert(0, "time", forecast.time)
    return table


def _shares(edges: Pairs, bipartite: bool, groups: pd.Series | None) -> pd.Series:
    """Return the graph's distributions, by statistic and class."""
    n = span(edges)
    matrix = adjacency(edges, np.ones(len(edges)), n).sign()
    degrees = np.diff(matrix.indptr)
    active = np.flatnonzero(degrees)
    sources = active[:: len(active) // _SOURCES + 1]
    distances = shortest_path(
        matrix[active][:, active], "D", unweighted=True, indices=active.searchsorted(sources)
    )
    values = {
        "degree": degrees[active],
        "shared partners": common_neighbours(matrix, np.ones(n), edges),
        "distance": distances[distances > 0],
    }
    counts = {name: _classified(values[name], least) for name, least in _CLASSES.items()}
    if bipartite:
        del counts["shared partners"]
    if groups is not None:
        counts["mixing"] = _mixing(edges, groups)
    return pd.concat({name: each / max(each.sum(), 1) for name, each in counts.items()})


def _classified(values: Floats, least: Floats) -> pd.Series:
    names = [
        "none"
        if a == np.inf
        else f"{a:.0f}+"
        if b == np.inf
        else f"{a:.0f}" + f"-{b - 1:.0f}" * (b > a + 1).item()
        for a, b in zip(least, np.r_[least[1:], np.inf], strict=True)
    ]
    return pd.Series(
        np.bincount(least.searchsorted(values, "right") - 1, minlength=len(least)), names
    )


def _mixing(edges: Pairs, groups: pd.Series) -> pd.Series:
    """Count the edges between each two groups; newcomers are in none."""
    codes, names = np.r_[groups.cat.codes, -1], groups.cat.categories
    low, high = np.sort(codes[np.minimum(unpack(edges), len(groups))], axis=0)
    counts = np.zeros((len(names), len(names)))
    np.add.at(counts, (low[low >= 0], high[low >= 0]), 1)
    rows, columns = np.triu_indices(len(names))
    cells = pd.Index(list(zip(names[rows], names[columns], strict=True)), tupleize_cols=False)
    return pd.Series(counts[rows, columns], cells)
