"""NetworkRegression: speed beside statsmodels, growth, and bias where ties are hidden."""

import resource
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import netforecast as nf
from benchmarks.markdown import print_table
from benchmarks.placebo._networks import COVARIATES, EFFECTS, real, simulate
from benchmarks.tasks import argument_parser, load
from netforecast.data.keys import unpack

FORMULA = "lag + reciprocity + log1p(shared_partners) + log1p(activity) + log1p(popularity)"
HIDDEN, RUNS = 0.2, 60


def timed(work, *arguments):
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def estimated(series: nf.GraphSeries) -> pd.DataFrame:
    return nf.NetworkRegression(FORMULA).fit(series).tidy()


def dense(series: nf.GraphSeries) -> np.ndarray:
    waves = np.zeros((len(series), series.n_nodes, series.n_nodes), np.float32)
    waves[series.records.snapshot, *unpack(series.records.pairs)] = 1
    if series.unobserved is not None:
        waves[series.unobserved.snapshot, *unpack(series.unobserved.pairs)] = np.nan
    return waves


def written_out(series: nf.GraphSeries) -> tuple[np.ndarray, np.ndarray]:
    waves, parts = dense(series), []
    for t in range(1, len(series)):
        last, (i, j) = waves[t - 1], np.nonzero(1 - np.eye(series.known_at(t - 1)))
        counts = np.log1p([(last @ last)[i, j], last.sum(1)[i], last.sum(0)[j]], dtype=float)
        parts.append([waves[t, i, j], np.ones(len(i)), last[i, j], last[j, i], *counts])
    table = np.hstack(parts)
    return table[0], table[1:].T


def speed(data: Path) -> None:
    import statsmodels.api as sm

    series = load(data, "eu-core", directed=True)[20:36]
    estimated(series[:2])
    ours, seconds = timed(estimated, series)
    outcome, design = written_out(series)
    glm, theirs = timed(sm.GLM(outcome, design, sm.families.Binomial()).fit)
    apart = ((ours["estimate"] - glm.params) / ours["std_err"]).abs().max()
    row = [f"{len(outcome):,}", f"{theirs:.1f}", f"{seconds:.2f}", f"{theirs / seconds:.0f}"]
    print_table(
        ["Rows", "GLM, s", "Ours, s", "Ratio", "Largest gap, in errors"], [[*row, f"{apart:.2f}"]]
    )


def memory(data: Path) -> None:
    series, rows = load(data, "mathoverflow", period="M", directed=True), []
    fit = nf.NetworkRegression(FORMULA).fit(series)
    fit.tidy(), fit.forecast().links
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    rows.append([f"{fit.nobs:,}", f"{time.process_time():.1f}", f"{peak:,.0f}"])
    print_table(["Pairs at risk", "The whole process, s", "Peak, MB"], rows)


def growth(data: Path) -> None:
    def drawn(nodes: int, periods: int) -> nf.GraphSeries:
        random, size = np.random.default_rng(0), 3 * nodes * periods
        ends = (nodes * random.random((2, 10 * nodes)) ** 2).astype(int)
        source, target = ends[:, random.integers(10 * nodes, size=size)]
        events = {"source": source, "target": target, "time": random.integers(periods, size=size)}
        return nf.GraphSeries.from_events(pd.DataFrame(events), period=1, directed=True)

    estimated(drawn(50, 3))
    sizes = [(3_000, 10), (30_000, 10), (3_000, 100)]
    rows = ([f"{n:,}", str(t), f"{timed(estimated, drawn(n, t))[1]:.2f}"] for n, t in sizes)
    print_table(["Nodes", "Periods", "Fit and errors, s"], rows)


def hidden(data: Path) -> None:
    """Compare with the same data before hiding: shifts in standard errors, and expected ties."""
    random, rows = np.random.default_rng(0), []
    network = "lag + reciprocity + shared_partners + activity + popularity"
    s50 = nf.read_series(data / "s50" / "waves", nodes=data / "s50" / "nodes.csv")
    cases = {
        "simulated": (lambda: simulate(60, 4, random), "+".join(EFFECTS | COVARIATES)),
        "knecht": (lambda: real(data, "knecht"), network),
        "s50": (lambda: s50, f"{network} + difference(alcohol)"),
    }
    for name, (draw, formula) in cases.items():
        model, found = nf.NetworkRegression(formula), {"left out": [], "read as 0": []}
        for _ in range(RUNS):
            whole = draw()
            full, waves = model.fit(whole), dense(whole)
            hide = (random.random(waves.shape) < HIDDEN) & np.isfinite(waves)
            if whole.unobserved is not None:
                ties = whole.unobserved
                waves[ties.snapshot, *unpack(ties.pairs)] = np.where(ties.impossible, 10, np.nan)
            for treatment, value in zip(found, (np.nan, 0), strict=True):
                part = nf.GraphSeries.from_matrices(np.where(hide, value, waves), impossible=10)
                fit = model.fit(replace(part, attributes=whole.attributes))
                density = fit.forecast().expected_links / full.forecast().expected_links
                found[treatment].append([density, *(fit.params - full.params) / full.bse])
        for treatment, values in found.items():
            (density, *shifts), errors = np.mean(values, 0), np.std(values, 0) / np.sqrt(RUNS)
            worst = int(np.abs(shifts).argmax())
            largest = f"{shifts[worst]:+.2f} ({errors[worst + 1]:.2f}), {full.params.index[worst]}"
            mean = f"{np.abs(shifts).mean():.2f}"
            rows.append([name, treatment, f"{density:.3f} ({errors[0]:.3f})", mean, largest])
    print_table(["Panel", "Hidden ties", "Forecast density", "Mean shift", "Largest shift"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, memory, growth, hidden)}
    parser = argument_parser(__doc__)
    parser.add_argument("part", choices=parts)
    arguments = parser.parse_args()
    parts[arguments.part](arguments.data)
