"""The time of every node's top ten beside that of the forecast, and how much of it is exact."""

import numpy as np
import pandas as pd

import netforecast as nf
from benchmarks.markdown import print_table
from benchmarks.tasks import argument_parser
from benchmarks.timing import seconds
from netforecast.data.keys import contains

K, CHECKED = 10, 200


def copies(events: pd.DataFrame, count: int) -> nf.GraphSeries:
    """Lay relabelled copies side by side; each lacks a tenth of the events, so that none ties."""
    if count > 1:
        span = events[["source", "target"]].max(axis=None) + 1
        parts = (events.sample(frac=0.9, random_state=i) for i in range(count + 1))
        shifted = (
            part.assign(source=part["source"] + i * span, target=part["target"] + i * span)
            for i, part in enumerate(parts)
        )
        events = pd.concat(shifted)
    return nf.GraphSeries.from_events(events, period="M")


def recall(forecast, top: pd.DataFrame, among: str) -> float:
    """Return the share of some nodes' exact top ten that was found, by scoring all their pairs."""
    series, found = forecast.series, []
    codes = series.codes(top["node"])
    for node in np.random.default_rng(0).choice(series.n_nodes, CHECKED, replace=False):
        pairs = series.pair(node, np.arange(series.n_nodes))
        allowed = pairs[~contains(forecast.past_pairs, pairs)] if among == "first" else pairs
        tenth = np.sort(forecast.probability_by_code(allowed))[-K]
        found.append((top["probability"][codes == node] >= tenth * (1 - 1e-9)).sum() / K)
    return float(np.mean(found))


def rows(series: nf.GraphSeries):
    made = []
    forecasting = seconds(lambda: made.append(nf.FluxBalance().fit(series).forecast()))
    for among in ("all", "first"):
        took = seconds(lambda among=among: made.append(made[0].top(K, among)))
        found = recall(made[0], made[-1], among)
        figures = f"{forecasting:.1f}", f"{took:.1f}", f"{took / forecasting:.1f}", f"{found:.1%}"
        yield f"{series.n_nodes:,}", among, *figures


def main() -> None:
    data = argument_parser(__doc__).parse_args().data
    events = pd.read_csv(data / "mathoverflow/events.csv.gz", usecols=["source", "target", "time"])
    nf.FluxBalance().fit(copies(events[:100_000], 1)).forecast().top()  # Loads the kernels.
    header = ["Nodes", "Among", "Forecast, s", "`top(10)`, s", "Ratio", "Of the exact top ten"]
    print_table(header, (row for count in (1, 10) for row in rows(copies(events, count))))


if __name__ == "__main__":
    main()
