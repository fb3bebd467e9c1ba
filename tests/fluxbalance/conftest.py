import networkx as nx
import numpy as np
import pandas as pd
import pytest

import netforecast as nf


def mail_events(seed=0, people=40, periods=24, cycle=None):
    """Messages at steady pair rates, mostly within two teams; someone joins every period."""
    rng = np.random.default_rng(seed)
    team = np.arange(people + periods) % 2
    rates = rng.gamma(0.25, 1.0, (len(team),) * 2) * np.where(team[:, None] == team, 1, 0.1)
    rates = (rates + rates.T) / 5
    np.fill_diagonal(rates, 0)
    amounts = rng.lognormal(3, 1, rates.shape)
    parts = []
    for t in range(periods):
        n = people + t
        busy = 1 if cycle is None else cycle[t % len(cycle)]
        source, target = np.nonzero(rng.poisson(rates[:n, :n] * busy))
        amount = amounts[source, target] * rng.lognormal(0, 0.2, len(source))
        parts.append(
            pd.DataFrame({"source": source, "target": target, "time": t, "amount": amount})
        )
    return pd.concat(parts, ignore_index=True)


@pytest.fixture(scope="session")
def mail():
    """Make a series of simulated mail; other options go to `from_events`."""

    def make(seed=0, periods=24, cycle=None, events=lambda table: table, **options):
        table = events(mail_events(seed, periods=periods, cycle=cycle))
        return nf.GraphSeries.from_events(table, period=1, **options)

    return make


@pytest.fixture(scope="session")
def fit(mail):
    return nf.FluxBalance().fit(mail())


@pytest.fixture(scope="session")
def totals_of():
    """Count in a graph what `intervals()` forecasts."""

    def count(graph, last):
        return {
            "nodes": len(graph),
            "active_nodes": len(graph) - nx.number_of_isolates(graph),
            "edges": graph.number_of_edges(),
            "new_nodes": sum(new for _, new in graph.nodes(data="new")),
            "new_edges": sum(not last.has_edge(*edge) for edge in graph.edges),
            "total_weight": graph.size("weight"),
        }

    return count
