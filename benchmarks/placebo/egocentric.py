"""Placebos in the citation model: noise about the cited paper, and venues dealt out at random."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import netforecast as nf
from benchmarks.citations import load_history
from benchmarks.placebo import Trial

NOISE = [f"noise_{n}" for n in range(12)]
EFFECT = 0.5
# Each set is cut short, so that a hundred fits are affordable: its end, and the events to train on.
REAL = {"hepth-citations": ("1995", 150), "vis-citations": (2008, 250), "management": (2013, 100)}


def simulate(seed: int, papers: int = 400) -> nf.CitationHistory:
    """Make papers that differ in an unobserved appeal, and by the planted effect."""
    rng = np.random.default_rng(seed)
    planted, appeal = rng.normal(size=(2, papers))
    rates, years = np.exp(EFFECT * planted + 0.8 * appeal), np.arange(papers) // (papers // 2)
    shares = (years[:, None] > years) * rates / rates[years == 0].sum()
    cites = rng.random((papers, papers)) < rng.gamma(4, 0.75, (papers, 1)) * shares
    citations = pd.DataFrame(np.argwhere(cites), columns=["source", "target"])
    table = pd.DataFrame({"node": range(papers), "time": years, "planted": planted})
    return nf.CitationHistory.from_frames(citations, table)


def with_placebos(history: nf.CitationHistory, seed: int) -> nf.CitationHistory:
    """Give each paper some columns of noise, and one of four venues."""
    rng = np.random.default_rng([1, seed])
    noise = dict(zip(NOISE, rng.normal(size=(len(NOISE), history.n_papers)), strict=True))
    venues = rng.choice(list("abcd"), history.n_papers)
    return replace(history, attributes=history.attributes.assign(**noise, venue=venues))


def trials(data: Path | None, runs: int) -> Iterator[Trial]:
    """Test placebos beside a planted effect, and beside each real set's counts and ages."""
    for seed in range(runs):
        yield from _tests("simulated", with_placebos(simulate(seed), seed), ["planted"], 150)
    for name, (end, events) in REAL.items() if data else ():
        history = load_history(data, name).until(end)
        known = ["log_citations", "log_recent_citations", "log_age"]
        for seed in range(runs):
            yield from _tests(name, with_placebos(history, seed), known, events)
    if data:
        yield from planted_alone(15 * runs)


def planted_alone(runs: int) -> Iterator[Trial]:
    """Estimate the planted effect without placebos, which is cheap enough to measure coverage."""
    for seed in range(runs):
        row = nf.Egocentric(statistics=["planted"]).fit(simulate(seed), train=150).tidy().iloc[0]
        covered = row["lower"] <= EFFECT <= row["upper"]
        yield Trial("simulated, alone", "planted", "cluster", row["p"], covered)


def _tests(
    name: str, history: nf.CitationHistory, known: list[str], events: int
) -> Iterator[Trial]:
    fit = nf.Egocentric(statistics=[*known, "same_venue", *NOISE]).fit(history, train=events)
    small = nf.Egocentric(statistics=[*known, "same_venue", *NOISE[3:]], cov_type="nonrobust")
    nested = small.fit(history, train=events)
    for cov_type in "cluster", "nonrobust":
        fit = replace(fit, model=replace(fit.model, cov_type=cov_type))
        table = fit.tidy()
        for term in "same_venue", *NOISE:
            yield Trial(name, term.rstrip("_0123456789"), cov_type, table["p"][term])
        yield Trial(name, "lr_test of three", cov_type, fit.lr_test(nested)["pvalue"])
        yield Trial(name, "wald_test of three", cov_type, fit.wald_test(nested)["pvalue"])
        if "planted" in known:
            row = table.loc["planted"]
            yield Trial(name, "planted", cov_type, row["p"], row["lower"] <= EFFECT <= row["upper"])
