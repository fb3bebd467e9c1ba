"""What hiding a fifth of the ties at random does to the density and the coefficients."""

import warnings
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from scipy.special import expit

import netforecast as nf
from benchmarks.markdown import print_table
from benchmarks.tasks import argument_parser, load

HIDDEN, RUNS = 0.2, 12
MODELS = {"FluxBalance": nf.FluxBalance(), "SOTS": nf.SOTS(), "DecayedCounts": nf.DecayedCounts()}


def simulated_waves(nodes: int = 60, waves: int = 5, seed: int = 0) -> np.ndarray:
    """Friendships that last and are returned, among unequally sociable people."""
    random = np.random.default_rng(seed)
    sociable, ties, kept = random.normal(0, 0.5, nodes), np.zeros((nodes, nodes)), []
    for _ in range(10 + waves):
        log_odds = -3.5 + sociable[:, None] + sociable + 3 * ties + 1.2 * ties.T
        ties = (random.random(ties.shape) < expit(log_odds)) * (1 - np.eye(nodes))
        kept.append(ties)
    return np.array(kept[-waves:])


def hide(waves: np.ndarray, seed: int, rows: bool = False) -> np.ndarray:
    """Blank a share of the ties, or of the respondents' whole `rows`, anew in each wave."""
    luck = np.random.default_rng(seed).random(waves.shape)
    if np.array_equal(waves, waves.transpose(0, 2, 1)):
        luck = np.triu(luck, 1) + np.triu(luck, 1).transpose(0, 2, 1)
    return np.where((luck[:, :, :1] if rows else luck) < HIDDEN, np.nan, waves)


def measured(waves: np.ndarray, kinds: list[np.ndarray]) -> tuple[list[float], pd.DataFrame]:
    """Return each model's expected edges, the chance learnt for some kinds of pair, and effects."""
    series = nf.GraphSeries.from_matrices(waves)
    whole, *others = (model.fit(series) for model in MODELS.values())
    edges = [whole.path(1).set_index("total").at["edges", "mean"]]
    edges += [fit.forecast().expected_links for fit in others]
    # The link regressions alone, before their probabilities are moved to the total.
    learnt = whole.planner.link_fit.forecast()
    return [*edges, *(learnt.probability(pairs).mean() for pairs in kinds)], whole.effects()


def rows_of(name: str, waves: np.ndarray, rows: bool = False):
    """Yield ratios to the complete data's figures, and the coefficients' bias in their errors."""
    last = waves[-1] > 0
    for treatment, read in ("left out", np.asarray), ("read as 0", np.nan_to_num):
        ratios, shifts = [], []
        for seed in range(RUNS):
            hidden = hide(waves, seed, rows)
            seen = np.isfinite(hidden[-1] + hidden[-1].T) & ~np.eye(len(last), dtype=bool)
            kinds = [np.argwhere(seen & tied).tolist() for tied in (last, ~last)]
            (ours, effects), (true, usual) = (measured(w, kinds) for w in (read(hidden), waves))
            ratios.append(np.divide(ours, true))
            shifts.append((effects["estimate"] - usual["estimate"]) / usual["std_err"])
        errors = np.std(ratios, axis=0, ddof=1) / np.sqrt(RUNS)
        bias = pd.concat(shifts, axis=1).mean(axis=1).abs()
        figures = map("{:.2f} ({:.2f})".format, np.mean(ratios, axis=0), errors)
        yield [name, treatment, *figures, f"{bias.mean():.2f}"]


def matrices(series: nf.GraphSeries) -> np.ndarray:
    labels, graphs = series.labels.tolist(), list(series)
    for graph in graphs:
        graph.add_nodes_from(labels)
    return np.array([nx.to_numpy_array(graph, labels, weight=None) for graph in graphs])


def main(data: Path) -> None:
    warnings.simplefilter("ignore", nf.NetforecastWarning)
    s50 = matrices(nf.read_series(data / "s50" / "waves"))
    ward = matrices(load(data, "hospital", period="D", end="2010-12-09"))
    cases = [
        ("simulated", simulated_waves()),
        ("simulated, whole rows", simulated_waves(), True),
        ("s50", s50),
        ("hospital", ward),
    ]
    header = ["Panel", "Hidden ties", *MODELS, "Tie kept", "Tie formed", "Coefficients"]
    print_table(header, (row for case in cases for row in rows_of(*case)))


if __name__ == "__main__":
    main(argument_parser(__doc__).parse_args().data)
