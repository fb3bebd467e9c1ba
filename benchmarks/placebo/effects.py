"""Placebos and planted effects in the link learner of FluxBalance, through `fit.effects()`."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import netforecast as nf
from benchmarks.placebo import Trial
from benchmarks.placebo._networks import COVARIATES, judged, real, simulate, with_noise

REAL = ("knecht", "s50", "hospital", "enron", "eu-core")
NOISE = r"\b(?:[xyz]|group)\b"


def placebos(network: str, series: nf.GraphSeries, random: np.random.Generator) -> Iterator[Trial]:
    table = nf.FluxBalance().fit(with_noise(series, random)).tidy()
    noise = table.index.get_level_values("effect").str.contains(NOISE)
    return judged(network, "cluster", table[noise])


def planted(network: str, series: nf.GraphSeries) -> Iterator[Trial]:
    # The learner standardises a number, so its effect is that of a standard deviation.
    truth = {
        "alike in team": COVARIATES["same(team)"],
        "age of the source": COVARIATES["sender(age)"] * series.attributes["age"].std(ddof=0),
    }
    table = nf.FluxBalance().fit(series).tidy()
    return judged(network, "cluster", table.query("effect in @truth"), truth)


def trials(data: Path | None, runs: int) -> Iterator[Trial]:
    random = np.random.default_rng(0)
    for name in REAL if data else ():
        series = real(data, name)
        for _ in range(runs):
            yield from placebos(name, series, random)
    for _ in range(runs):
        series = simulate(60, 6, random, lasting=True, effects={"lag": 1.5})
        yield from placebos("lasting traits, 60 nodes", series, random)
        yield from planted("passing traits, 100 nodes", simulate(100, 6, random, effects={}))
