"""Everything that a user calls. Each entry prepares, untimed, and returns the call to time."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial

import networkx as nx
from matplotlib import pyplot

import netforecast as nf
from benchmarks.scale_inputs import Citations, Events, Texts
from benchmarks.timing import Command
from netforecast.data.io.writing import write_graph, write_table

EPOCHS = 3


def fresh(given: Events):
    """Return the default forecast with none of its tables built yet."""
    return deepcopy(given.forecast)


def read_parquet(given: Events) -> Callable:
    given.table.to_parquet(path := given.folder / "events.parquet", index=False)
    return partial(nf.read_series, path, period=given.period)


def read_workbook(given: Events) -> Callable:
    """Read the last fifth of the rows, as writing them all would take minutes."""
    given.table[-given.size // 5 :].to_excel(path := given.folder / "events.xlsx", index=False)
    return partial(nf.read_series, path, period=given.period)


def read_folder(given: Events) -> Callable:
    (folder := given.folder / "graphs").mkdir(exist_ok=True)
    for number, graph in enumerate(given.series[-3:]):
        nx.write_graphml(graph, folder / f"{number}.graphml")
    return partial(nf.read_series, folder)


def load(result, given) -> Callable:
    result.save(path := given.folder / "saved.nf")
    return partial(nf.load, path)


def tables(forecast) -> Callable:
    return lambda: (forecast.summary(), forecast.edges, forecast.nodes, forecast.links)


def scenario(given: Events) -> Callable:
    removed = nf.Scenario(remove=given.series.labels[:5].tolist())
    return partial(fresh(given).fit.forecast, scenario=removed)


def forecast_with(model, given: Events) -> Callable:
    return lambda: model.fit(given.series).forecast().edges


def update_embedding(model, given: Events) -> Callable:
    fit = model.fit(given.series[-6:-1])
    return lambda: fit.update(given.series).at()


def update_citations(given: Citations) -> Callable:
    history = given.history
    fit = nf.Egocentric(statistics="links", online="coefficients").fit(
        history.until(history.times[-500])
    )
    return partial(fit.update, history)


def plot(result) -> None:
    result.plot()
    pyplot.gcf().canvas.draw()
    pyplot.close("all")


def report(result, given) -> Callable:
    return partial(result.report, given.folder / "report.html")


def command(name: str, *options: str) -> Callable[[Events], Command]:
    return lambda x: Command(x.folder, name, x.path, "--period", x.period, *options)


def backtest(given: Events):
    return nf.backtest(nf.FluxBalance(), given.series, origins=3)


def anomalies(given: Events):
    return nf.anomalies(nf.FluxBalance(), given.series[-8:])


ON_WHOLE_SETS: dict[str, Callable[[Events], Callable]] = {
    "read CSV": lambda x: partial(nf.read_series, x.path, period=x.period),
    "read Parquet": read_parquet,
    "from_events": lambda x: partial(nf.GraphSeries.from_events, x.table, period=x.period),
    "from_graphs": lambda x: partial(nf.GraphSeries.from_graphs, list(x.series[-3:])),
    "save": lambda x: partial(x.series.save, x.folder / "saved.nf"),
    "load": lambda x: load(x.series, x),
    "FluxBalance": partial(forecast_with, nf.FluxBalance()),
    "FluxBalance, harmonic": partial(forecast_with, nf.FluxBalance(weights="harmonic")),
    "forecast with a scenario": scenario,
    "fc.graph": lambda x: partial(getattr, fresh(x), "graph"),
    "fc.summary and tables": lambda x: tables(fresh(x)),
    "simulate(3)": lambda x: lambda fc=fresh(x): [len(graph) for graph in fc.simulate(3)],  # noqa: B008
    "write CSV": lambda x: partial(write_table, fresh(x).edges, x.folder / "out.csv"),
    "write GraphML": lambda x: partial(write_graph, fresh(x).graph, x.folder / "out.graphml"),
    "RuleOfThumb": partial(forecast_with, nf.RuleOfThumb()),
    "LastSnapshot": partial(forecast_with, nf.LastSnapshot()),
    "Union": partial(forecast_with, nf.Union()),
    "DecayedCounts": partial(forecast_with, nf.DecayedCounts()),
    "AdamicAdar": partial(forecast_with, nf.AdamicAdar()),
    "plot of a series": lambda x: partial(plot, x.series),
    "plot of a forecast": lambda x: partial(plot, fresh(x)),
    "netforecast forecast": command("forecast", "--output", "out.csv"),
}
ON_SAMPLES: dict[str, Callable[[Events], Callable]] = {
    "read Excel": read_workbook,
    "read a folder": read_folder,
    "write GML": lambda x: partial(write_graph, fresh(x).graph, x.folder / "out.gml"),
    "FluxBalance.netseer": partial(forecast_with, nf.FluxBalance.netseer()),
    "backtest": lambda x: partial(backtest, x),
    "anomalies": lambda x: partial(anomalies, x),
    "report of a forecast": lambda x: report(fresh(x), x),
    "fc.top": lambda x: partial(fresh(x).top, 10),
    "fit.effects": lambda x: nf.FluxBalance().fit(x.series).effects,
    "NetworkRegression": partial(forecast_with, nf.NetworkRegression("lag + shared_partners")),
    "Spectral": partial(forecast_with, nf.Spectral()),
    "SOTS": partial(forecast_with, nf.SOTS()),
    "EarlierMethod": partial(forecast_with, nf.EarlierMethod()),
    "TTGWNN": partial(forecast_with, nf.TTGWNN(epochs=EPOCHS)),
    "STHN": partial(forecast_with, nf.STHN(epochs=EPOCHS)),
    "TAOA": partial(forecast_with, nf.TAOA(epochs=EPOCHS)),
    "TTGWNN update": partial(update_embedding, nf.TTGWNN(epochs=1)),
    "STHN update": partial(update_embedding, nf.STHN(epochs=1)),
    "TAOA update": partial(update_embedding, nf.TAOA(epochs=1)),
    "netforecast backtest": command("backtest", "--origins", "3"),
    "netforecast anomalies": lambda x: command("anomalies", "--warmup", len(x.series) - 3)(x),
    "netforecast links": command("links", "--output", "out.csv"),
    "netforecast report": command("report", "--output", "out.html"),
}
ON_CITATIONS: dict[str, Callable[[Citations], Callable]] = {
    "read citations": lambda x: partial(nf.CitationHistory.from_frames, x.path, x.papers),
    "save citations": lambda x: partial(x.history.save, x.folder / "saved.nf"),
    "load citations": lambda x: load(x.history, x),
    "Egocentric": lambda x: partial(nf.Egocentric().fit, x.history),
    "Egocentric, links": lambda x: partial(nf.Egocentric(statistics="links").fit, x.history),
    "Egocentric on all events": lambda x: partial(
        nf.Egocentric(statistics="links").fit, x.history, build=100, train=x.history.n_events - 100
    ),
    "Egocentric, online": lambda x: partial(
        nf.Egocentric(statistics="links", online="coefficients").fit,
        x.history,
        build=100,
        train=500,
    ),
    "Egocentric update": update_citations,
    "Egocentric evaluate": lambda x: partial(nf.Egocentric(statistics="links").evaluate, x.history),
    "recommend": lambda x: partial(
        nf.Egocentric(statistics="links").fit(x.history).recommend, paper=x.history.labels[-1]
    ),
    "expected_citations": lambda x: (
        nf.Egocentric(statistics="links").fit(x.history).expected_citations
    ),
    "report of a citation fit": lambda x: report(
        nf.Egocentric(statistics="links").fit(x.history), x
    ),
    "netforecast citations": lambda x: Command(x.folder, "citations", x.path, "--papers", x.papers),
}
ON_TEXTS: dict[str, Callable[[Texts], Callable]] = {
    "DetGP": lambda x: partial(nf.DetGP(epochs=EPOCHS).fit, x.graph, x.text),
    "DetGP update": lambda x: lambda fit=x.fit: fit.update(x.graph, x.text).embeddings,
    "plot of an embedding": lambda x: partial(plot, x.fit),
    "netforecast embed": lambda x: Command(
        x.folder, "embed", x.path, "--nodes", x.nodes, "--epochs", EPOCHS, "--output", "out.csv"
    ),
}
