import numpy as np
import pandas as pd
import pytest

import netforecast as nf


def make_frames(papers, yearly=False, seed=0):
    """Simulated citations and papers, with three sparse topics that follow the words."""
    citations, table = nf.CitationHistory.simulate(papers, seed=seed).to_frames()
    words = ["graph|node|edge|lag|trend|cycle", "prior|chain|hazard|risk|trial", "map|ridge|lasso"]
    counts = {name: table.text.str.count(w) for name, w in zip("xyz", words, strict=True)}
    topics = pd.DataFrame(counts).set_axis(table.node)
    if yearly:
        table["time"] = table.time.dt.year
    return citations, table, topics


@pytest.fixture(scope="session")
def frames():
    return make_frames


@pytest.fixture(scope="session")
def history():
    return nf.CitationHistory.from_frames(*make_frames(240))


@pytest.fixture(scope="session")
def yearly():
    return nf.CitationHistory.from_frames(*make_frames(240, yearly=True))


@pytest.fixture(scope="session")
def online_fit(history):
    return nf.Egocentric(statistics="published", online="full", batch=25, window=60).fit(
        history, build=40, train=70
    )


@pytest.fixture(scope="session")
def recount():
    """The eight statistics of the papers before a time, from their definitions."""

    def count(history, time, recent):
        n = int((history.clock < time).sum())
        y = history.reference_matrix[:n][:, :n].toarray()
        columns = {
            "citations": y.sum(axis=0),
            "citers_citations": (y @ y).sum(axis=0),
            "recent_citations": y[time - history.clock[:n] <= recent].sum(axis=0),
            "seller": np.einsum("ki,ij,kj->j", y, y, y, optimize=True),
            "broker": np.einsum("kj,ji,ki->j", y, y, y, optimize=True),
            "buyer": np.einsum("jk,ki,ji->j", y, y, y, optimize=True),
            "references": y.sum(axis=1),
            "references_references": (y @ y).sum(axis=1),
        }
        return pd.DataFrame(columns)

    return count


@pytest.fixture(scope="session")
def written_out(recount):
    """A row for every event and every paper at risk, as a Cox regression takes them."""

    def write(history, events, recent):
        parts = []
        for event in events:
            paper = history.citers[event]
            rows = recount(history, history.clock[paper], recent)
            rows = rows.join(history.covariates).join(history.topics * history.topics.iloc[paper])
            parts.append(rows.assign(event=event, cited=rows.index.isin(history.references(paper))))
        return pd.concat(parts)

    return write
