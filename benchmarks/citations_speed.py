"""Speed and memory of the citation models.

python -m benchmarks.citations_speed --data DIR [PART ...]

The parts are memory, phreg, phreg-compact, online and growth.
"""

import tempfile
import time
import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from statsmodels.duration.hazard_regression import PHReg

import netforecast as nf
from benchmarks.citations import PUBLISHED_SPLIT, load_history
from benchmarks.tasks import argument_parser
from benchmarks.timing import peak_gigabytes
from netforecast.egocentric.design import Design

PHREG_SECONDS = 60
PHREG_BUILD = 500


def cpu_seconds(call: Callable[[], object]) -> tuple[float, object]:
    start = time.process_time()
    result = call()
    return time.process_time() - start, result


def in_full(fit) -> dict:
    """Write a fit's events for PHReg, with a row for every event and paper at risk."""
    history, design = fit.history, Design(fit.terms)
    rows, status = [], []
    for paper in history.citers[fit.training]:
        size = len(design.linear(fit.params.to_numpy(), design.citer(paper)))
        rows.append(design.table[:, :size].T.copy())
        status.append(np.bincount(history.references(paper), minlength=size))
    strata = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    outcome = {"endog": np.ones(len(strata)), "status": np.concatenate(status)}
    return {**outcome, "exog": np.concatenate(rows), "strata": strata}


def counting_process(fit) -> dict:
    """Write a links-only fit's events for PHReg, with a row only where a paper's terms change."""
    history, design = fit.history, Design(fit.terms)
    held = np.full((history.n_papers, len(fit.params)), np.nan)
    since, rows = np.zeros(history.n_papers), []
    for event, paper in enumerate(history.citers[fit.training]):
        size = len(design.linear(fit.params.to_numpy(), design.citer(paper)))
        now = design.table[:, :size].T
        changed = np.flatnonzero((held[:size] != now).any(axis=1))
        rows += [(since[j], event, 0, *held[j]) for j in changed if since[j] < event]
        held[changed], since[changed] = now[changed], event
        cited = history.references(paper)
        rows += [(since[j], event + 1, 1, *held[j]) for j in cited]
        since[cited] = event + 1
    rows += [(since[j], event + 1, 0, *held[j]) for j in range(size) if since[j] <= event]
    table = np.array(rows)
    table = table[~np.isnan(table[:, 3])]
    # PHReg counts a row as at risk at its entry time, so rows enter between events.
    entry, stop, status = table[:, :3].T
    return {"endog": stop, "exog": table[:, 3:], "status": status, "entry": entry + 0.5}


def fit_phreg(table: dict, start: np.ndarray):
    """Fit from near the answer: from zeros, PHReg's undamped steps diverge on these counts."""
    return PHReg(**table).fit(start_params=start)


def against_phreg(hepth: nf.CitationHistory, write: Callable) -> pd.DataFrame:
    """Fit ever longer starts of hep-th, until PHReg's next fit would pass a minute."""
    model, rows, events, slowest = nf.Egocentric(statistics="links"), {}, 250, 0.0
    while slowest * 3 < PHREG_SECONDS and PHREG_BUILD + events <= hepth.n_events:
        history = hepth.until(hepth.event_times[PHREG_BUILD + events - 1])
        table = write(model.fit(history, build=PHREG_BUILD))
        ours, fit = cpu_seconds(partial(model.fit, history, build=PHREG_BUILD))
        slowest, peer = cpu_seconds(partial(fit_phreg, table, 0.9 * fit.params.to_numpy()))
        rows[len(fit.training)] = {
            "papers": history.n_papers,
            "PHReg": slowest,
            "netforecast": ours,
            "ratio": slowest / ours,
            "largest difference / error": ((fit.params - peer.params) / fit.bse).abs().max(),
        }
        print(f"{events:,} events: PHReg {slowest:.3g} s, netforecast {ours:.3g} s", flush=True)
        events *= 2
    return pd.DataFrame(rows).T.rename_axis("training events")


def online_forms(hepth: nf.CitationHistory) -> pd.DataFrame:
    """Time the published split, with the penalty to be chosen and with it given."""
    nf.Egocentric(online="full").evaluate(hepth, build=500, train=300, test=200)
    rows = {}
    for online, fraction in [("full", 1), ("approximate", 1), ("full", 0.1)]:
        model = partial(nf.Egocentric, online=online, citer_fraction=fraction)
        searching, table = cpu_seconds(partial(model().evaluate, hepth, **PUBLISHED_SPLIT))
        given = model(penalty=table.attrs["penalty"])
        seconds, _ = cpu_seconds(partial(given.evaluate, hepth, **PUBLISHED_SPLIT))
        rows[f"{online}, {fraction:.0%} of citers"] = {"chosen": searching, "given": seconds}
    table = pd.DataFrame(rows).T
    return table.join((table / table.iloc[0]).add_suffix(" / full"))


def whole_history(hepth: nf.CitationHistory) -> pd.Series:
    """Learn online from all of hep-th. Run it first, as the peak is that of the process."""
    seconds, fit = cpu_seconds(
        partial(nf.Egocentric(online="full").fit, hepth, build=0, train=1000)
    )
    return pd.Series({"batches": len(fit.steps) - 1, "seconds": seconds, "GB": peak_gigabytes()})


def traced_megabytes(call: Callable[[], object]) -> float:
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def costs(papers: int, folder: str) -> pd.DataFrame:
    """Measure each call on a simulated history without text."""
    citations, table = nf.CitationHistory.simulate(papers).to_frames()
    read = partial(nf.CitationHistory.from_frames, citations, table[["node", "time"]])
    history, model = read(), nf.Egocentric(statistics="links")
    fit, earlier = model.fit(history), model.fit(history.until("2018"))
    online = nf.Egocentric(statistics="links", online="coefficients")
    calls = {
        "from_frames": read,
        "fit on all events": partial(model.fit, history, build=0),
        "update and recommend": lambda: earlier.update(history).recommend(),
        "expected_citations": partial(fit.expected_citations, 100),
        "save and load": lambda: nf.load(fit.save(f"{folder}/fit.nf")),
        "evaluate 500 events online": partial(online.evaluate, history, test=500),
    }
    rows = {}
    for name, call in calls.items():
        rows[name] = {"seconds": cpu_seconds(call)[0], "MB": traced_megabytes(call)}
    return pd.DataFrame(rows).T


def growth() -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        _, small, large = (costs(papers, folder) for papers in (1500, 10_000, 100_000))
    return pd.concat({"10,000": small, "100,000": large, "ratio": large / small}, axis=1)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("parts", nargs="*", help="by default, all")
    arguments = parser.parse_args()
    hepth = load_history(arguments.data, "hepth-citations")
    parts = {
        "memory": partial(whole_history, hepth),
        "phreg": partial(against_phreg, hepth, in_full),
        "phreg-compact": partial(against_phreg, hepth, counting_process),
        "online": partial(online_forms, hepth),
        "growth": growth,
    }
    for part in arguments.parts or parts:
        print(f"\n{part}\n{parts[part]().to_string(float_format='{:.3g}'.format)}", flush=True)


if __name__ == "__main__":
    main()
