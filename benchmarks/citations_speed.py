"""Speed and memory of the citation models: on all of hep-th, by online form, and against PHReg."""

from functools import partial

import numpy as np
from statsmodels.duration.hazard_regression import PHReg

import netforecast as nf
from benchmarks.citations import PUBLISHED_SPLIT, load_history
from benchmarks.markdown import print_table
from benchmarks.tasks import argument_parser
from benchmarks.timing import median_seconds, peak_gigabytes, seconds
from netforecast.egocentric.design import Design

PHREG_BUILD = 500
FORMS = {
    "full": {"online": "full"},
    "approximate": {"online": "approximate"},
    "full, 10% of citers": {"online": "full", "citer_fraction": 0.1},
}


def timed(call):
    """Return a call's seconds and its result."""
    results = []
    return seconds(lambda: results.append(call())), results[0]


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


def against_phreg(hepth: nf.CitationHistory):
    model = nf.Egocentric(statistics="links")
    for name, write, events in [
        ("A row for every event and paper at risk", in_full, 1_000),
        ("A row only where a paper's statistics change", counting_process, 8_000),
    ]:
        history = hepth.until(hepth.event_times[PHREG_BUILD + events - 1])
        fit = model.fit(history, build=PHREG_BUILD)
        ours = median_seconds(partial(model.fit, history, build=PHREG_BUILD), 3)
        # From zeros, PHReg's undamped steps diverge on these counts.
        table, start = write(fit), 0.9 * fit.params.to_numpy()
        theirs, peer = timed(
            lambda table=table, start=start: PHReg(**table).fit(start_params=start)
        )
        assert ((fit.params - peer.params) / fit.bse).abs().max() < 0.01
        yield (
            name,
            f"{len(fit.training):,}",
            f"{theirs:.1f}",
            f"{ours:.3f}",
            f"{theirs / ours:,.0f}",
        )


def online_forms(hepth: nf.CitationHistory):
    """Time the published split, with the penalty to be chosen and with it given."""
    nf.Egocentric(statistics="published", online="full").evaluate(
        hepth, build=500, train=300, test=200
    )
    times, published = {}, partial(nf.Egocentric, statistics="published")
    for name, options in FORMS.items():
        chosen, table = timed(partial(published(**options).evaluate, hepth, **PUBLISHED_SPLIT))
        model = published(**options, penalty=table.attrs["penalty"])
        given = seconds(partial(model.evaluate, hepth, **PUBLISHED_SPLIT))
        times[name] = np.array([chosen, given])
        shares = times[name] / times["full"]
        yield name, f"{chosen:.1f}", f"{shares[0]:.2f}", f"{given:.1f}", f"{shares[1]:.2f}"


def whole_history(hepth: nf.CitationHistory):
    """Learn online from all of hep-th. It runs first, as the peak is that of the process."""
    took, fit = timed(
        partial(
            nf.Egocentric(statistics="published", online="full").fit, hepth, build=0, train=1000
        )
    )
    yield "hep-th", f"{len(fit.steps) - 1}", f"{took:.0f}", f"{peak_gigabytes():.2f}"


TABLES = {
    whole_history: ["Learning in full", "Batches", "Seconds", "Peak GB"],
    online_forms: [
        "Form",
        "Penalty to be chosen",
        "Share of full",
        "Penalty given",
        "Share of full",
    ],
    against_phreg: ["`PHReg`'s table", "Training events", "`PHReg`", "netforecast", "Ratio"],
}


def main() -> None:
    parts = {part.__name__: part for part in TABLES}
    parser = argument_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    hepth = load_history(arguments.data, "hepth-citations")
    for part in map(parts.get, arguments.parts):
        print_table(TABLES[part], part(hepth))


if __name__ == "__main__":
    main()
