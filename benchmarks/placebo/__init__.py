"""Whether 5% tests reject 5% of pure-noise terms, and 95% intervals hold 95% of planted effects.

Each module here tries one kind of fit, by a function `trials(data, runs)` that yields a `Trial`
for every test made. Without `data`, it runs only its simulations.
"""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd


class Trial(NamedTuple):
    """One test. `covered` is None for a placebo; else, whether the interval held the truth."""

    network: str
    term: str
    cov_type: str
    pvalue: float
    covered: bool | None = None


def tabulate(trials: Iterable[Trial], by_term: bool = False) -> pd.DataFrame:
    """Count the tests, and the percentages rejected and covered. Those declined are left out."""
    table = pd.DataFrame(trials, columns=Trial._fields).dropna(subset="pvalue")
    table["effect"] = table["covered"].isna().map({True: "placebo", False: "planted"})
    table["rejected"] = 100.0 * (table["pvalue"] < 0.05)
    table["covered"] = 100 * table["covered"].astype(float)
    keys = ["effect", "network", *["term"] * by_term, "cov_type"]
    return table.groupby(keys, sort=False).agg(
        tests=("rejected", "size"), rejected=("rejected", "mean"), covered=("covered", "mean")
    )
