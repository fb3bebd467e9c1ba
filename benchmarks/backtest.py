"""The time of a backtest, beside that of its forecasts made one by one."""

import netforecast as nf
from benchmarks.tasks import TASKS, argument_parser, load
from benchmarks.timing import best_seconds

ORIGINS = 8
HORIZONS = ([1], [1, 2, 3])


def ratios(series: nf.GraphSeries, horizons: list[int]) -> tuple[float, float, float]:
    """Return the backtest's seconds, and its ratios to a loop with and without `compare`."""
    model, latest = nf.FluxBalance(), len(series) - max(horizons)
    cases = [(origin, h) for origin in range(latest - ORIGINS + 1, latest + 1) for h in horizons]

    def scored() -> None:
        for origin, h in cases:
            nf.compare(model.fit(series[:origin]).forecast(h), series[origin + h - 1])

    def unscored() -> None:
        for origin, h in cases:
            forecast = model.fit(series[:origin]).forecast(h)
            _ = forecast.edges, forecast.nodes, forecast.intervals()

    def together() -> None:
        assert nf.backtest(model, series, h=horizons, origins=ORIGINS).failures.empty

    ours, *loops = best_seconds(together, scored, unscored, repeats=4)
    return ours, ours / loops[0], ours / loops[1]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--tasks", nargs="+", default=list(TASKS))
    arguments = parser.parse_args()
    print("| Task | Horizons | Seconds | Ratio to a scored loop | Ratio to an unscored loop |")
    print("|---|---|---|---|---|")
    for name in arguments.tasks:
        series = load(arguments.data, name)[: TASKS[name].origins[-1] + 1]
        for horizons in HORIZONS:
            cells = " | ".join(f"{value:.2f}" for value in ratios(series, horizons))
            print(f"| {name} | {', '.join(map(str, horizons))} | {cells} |")


if __name__ == "__main__":
    main()
