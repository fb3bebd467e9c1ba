"""Automatic ARIMA for one series by the rules of R's `forecast::auto.arima`.

Its search visits other neighbours than fable's, which `auto_arima` follows. netseer uses it for
the edge bound.
"""

import math
from collections.abc import Sequence

from netforecast.timeseries.arima import ArimaFit, auto_arima, fit_arima
from netforecast.timeseries.likelihood import MAX_ORDER

NEIGHBOURS = [(-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1)]


def classic_arima(series: Sequence[float]) -> ArimaFit:
    """Choose a model by the stepwise search of Hyndman and Khandakar.

    Examples
    --------
    >>> classic_arima([10, 21, 29, 41, 52, 60, 69, 81]).table()["model"].item()
    'ARIMA(0,1,0) with drift'
    """
    d = int(auto_arima([series]).models["d"][0])
    highest, allowed = min(len(series) // 3, MAX_ORDER), d < 2
    fits: dict[tuple[int, int, bool], ArimaFit] = {}

    def aicc(terms: tuple[int, int, bool]) -> float:
        p, q, constant = terms
        if not (0 <= p <= highest and 0 <= q <= highest):
            return math.inf
        if terms not in fits:
            fits[terms] = fit_arima([series], (p, d, q), constant)
        return math.inf if fits[terms].fell_back[0] else fits[terms].models["aicc"][0]

    first = min(highest, 2 if len(series) >= 10 else 1)
    starts = [(p, q, allowed) for p, q in [(0, 0), (first, first), (1, 0), (0, 1)]]
    best = min([*starts, (0, 0, False)], key=aicc)
    p, q, constant = *best[:2], allowed  # even where the start without a constant has won
    while True:
        nearby = [(p + i, q + j, constant) for i, j in NEIGHBOURS]
        nearby.append((p, q, allowed and not constant))
        better = next((terms for terms in nearby if aicc(terms) < aicc(best)), None)
        if better is None:
            return fits[best]
        p, q, constant = best = better
