import numpy as np
import pandas as pd
import pytest

import netforecast as nf

KINDS = {
    "plain": {},
    "cumulative": {"cumulative": True},
    "directed": {"directed": True},
    "bipartite": {"bipartite": True},
    "weighted": {"weight": "amount"},
}


@pytest.fixture(scope="session")
def events():
    """Sixteen periods of events among unequally busy nodes, of which two arrive each period."""
    rng = np.random.default_rng(0)
    time = np.repeat(np.arange(16), 70)
    source, target = ((20 + 2 * time) * rng.random((2, len(time))) ** 2).astype(int)
    amount = rng.lognormal(size=len(time))
    return pd.DataFrame({"source": source, "target": target, "time": time, "amount": amount})


@pytest.fixture(scope="session")
def plain(events):
    return nf.GraphSeries.from_events(events, period=1)


@pytest.fixture(scope="session", params=KINDS)
def kind(request):
    """The reader's options for each kind of series."""
    return KINDS[request.param]


@pytest.fixture(scope="session")
def series(events, kind):
    return nf.GraphSeries.from_events(events, period=1, **kind)
