"""Real networks with pure-noise covariates, and simulated ones whose coefficients are known."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

import netforecast as nf
from benchmarks.placebo import Trial
from benchmarks.tasks import load

EFFECTS = {"lag": 1.5, "reciprocity": 0.8, "shared_partners": 0.15}
COVARIATES = {"same(team)": 0.7, "sender(age)": 0.3}


def real(data: Path, name: str) -> nf.GraphSeries:
    """Read a network, directed where its data are."""
    if name in ("knecht", "s50"):
        return nf.read_series(data / name / "waves", impossible=10)
    if name == "gravity":
        return load(data, name, period=1, directed=True, weight="weight")[-4:]
    series = load(data, name, directed=name != "hospital")
    return {"enron": series[-12:], "eu-core": series[20:26]}.get(name, series)


def with_noise(series: nf.GraphSeries, random: np.random.Generator) -> nf.GraphSeries:
    """Give each node three normal numbers, x, y and z, and one of four groups, all at random."""
    n = series.n_nodes
    noise = pd.DataFrame(random.normal(size=(n, 3)), columns=[*"xyz"])
    noise["group"] = random.choice([*"abcd"], n)
    noise.index = pd.MultiIndex.from_product([[0], range(n)], names=["snapshot", "node"])
    return replace(series, attributes=noise)


def simulate(
    n: int,
    periods: int,
    random: np.random.Generator,
    *,
    effects: dict[str, float] = EFFECTS,
    dependence: float = 0.3,
    lasting: bool = False,
    hidden: float = 0.0,
) -> nf.GraphSeries:
    """Draw directed waves whose log odds are -3.3 plus the `effects` and the `COVARIATES`.

    Ties that share a node depend on each other through a Gaussian copula, in which unobserved
    traits of the two nodes have the share `dependence` of the variance. Each tie's own chance is
    thus exactly the logit's. If the traits are `lasting`, that holds only where the past is not
    conditioned on. A share of the ties is `hidden` afterwards.
    """
    nodes = pd.DataFrame(
        {"node": range(n), "team": random.choice([*"uvw"], n), "age": random.normal(size=n)}
    )
    team, age = nodes["team"].to_numpy(str), nodes["age"].to_numpy()
    fixed = COVARIATES["same(team)"] * (team[:, None] == team)
    fixed += COVARIATES["sender(age)"] * age[:, None] - 3.3
    waves, traits = [np.zeros((n, n))], random.normal(size=n)
    for _ in range(periods + 2):
        last = waves[-1]
        past = {"lag": last, "reciprocity": last.T, "shared_partners": last @ last}
        chance = expit(fixed + sum(size * past[name] for name, size in effects.items()))
        traits = traits if lasting else random.normal(size=n)
        latent = np.sqrt(dependence / 2) * (traits[:, None] + traits)
        latent += np.sqrt(1 - dependence) * random.normal(size=(n, n))
        waves.append((ndtr(latent) < chance) * (1 - np.eye(n)))
    shown = [np.where(random.random((n, n)) < hidden, np.nan, wave) for wave in waves[3:]]
    return nf.GraphSeries.from_matrices(shown, directed=True, nodes=nodes)


def judged(
    network: str, cov_type: str, table: pd.DataFrame, truth: dict[str, float] | None = None
) -> Iterator[Trial]:
    """Make a trial of each row of a tidy table: a placebo, unless its true value is given."""
    for label, row in table.iterrows():
        term = label[-1] if isinstance(label, tuple) else label
        covered = None if truth is None else row["lower"] <= truth[term] <= row["upper"]
        yield Trial(network, term, cov_type, row["p"], covered)
