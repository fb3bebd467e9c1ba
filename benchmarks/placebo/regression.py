"""Placebos and planted effects in NetworkRegression."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import netforecast as nf
from benchmarks.placebo import Trial
from benchmarks.placebo._networks import COVARIATES, EFFECTS, judged, real, simulate, with_noise

REAL = ("knecht", "s50", "hospital", "enron", "eu-core", "gravity")


def placebos(network: str, series: nf.GraphSeries, random: np.random.Generator) -> Iterator[Trial]:
    terms = ["difference(z)", "same(group)"]
    terms += ["sender(x)", "receiver(y)"] if series.directed else ["both(x)", "both(y)"]
    past = "log1p(amount)" if series.weighted else "lag + log1p(shared_partners)"
    noisy = with_noise(series, random)
    for cov_type in "cluster", "nonrobust":
        # The lower limit has the three largest networks sampled.
        model = nf.NetworkRegression("+".join([past, *terms]), cov_type=cov_type, max_cases=50_000)
        fit = model.fit(noisy)
        yield from judged(network, cov_type, fit.tidy().loc[terms])
        yield Trial(network, "all four", cov_type, fit.wald_test(terms)["pvalue"])


def planted(network: str, series: nf.GraphSeries, truth: dict, **options) -> Iterator[Trial]:
    table = nf.NetworkRegression("+".join(truth), **options).fit(series).tidy()
    return judged(network, "cluster", table.loc[list(truth)], truth)


def trials(data: Path | None, runs: int) -> Iterator[Trial]:
    random, weak = np.random.default_rng(0), EFFECTS | {"shared_partners": 0.02}
    for name in REAL if data else ():
        series = real(data, name)
        for _ in range(runs):
            yield from placebos(name, series, random)
    for _ in range(runs):
        for n in 30, 100:
            series = simulate(n, 3, random, effects={}, lasting=True)
            yield from placebos(f"lasting traits, {n} nodes", series, random)
            yield from planted(f"lasting traits, {n} nodes", series, COVARIATES)
        yield from planted(
            "passing traits, 50 nodes", simulate(50, 4, random), EFFECTS | COVARIATES
        )
        series = simulate(150, 3, random, effects=weak)
        yield from planted("sampled, 150 nodes", series, weak | COVARIATES, max_cases=10_000)
