"""How well a batch of events was predicted, by the model and by a rule of thumb."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints
from netforecast.data.citations.history import CitationHistory
from netforecast.egocentric.counts import CITATIONS, RECENT, LinkCounts, move
from netforecast.egocentric.design import Design
from netforecast.egocentric.sums import softmax, standings
from netforecast.egocentric.terms import Terms


def score(
    design: Design, params: Floats, limits: Floats | None, batch: range, k: int
) -> dict[str, float]:
    """Average log probabilities and ranks within each event and then over them; pool recall."""
    history, logliks, ranks, found = design.terms.history, [], [], []
    for paper in history.citers[batch]:
        linear, cited = (
            design.linear(params, design.citer(paper), limits),
            history.references(paper),
        )
        above, level = standings(linear, cited)
        logliks.append(linear[cited].mean() - softmax(linear)[1])
        ranks.append((above + (level + 1) / 2).mean() / len(linear))
        found.append(_found(history, linear, cited, k))
    recall, own_recall = _recalls(found)
    means = {"loglik": float(np.mean(logliks)), "rank": float(np.mean(ranks))}
    return means | {"recall": recall, "own_recall": own_recall}


def baseline_recalls(terms: Terms, cuts: Sequence[range], k: int) -> pd.DataFrame:
    """Return each batch's recall when papers are ranked by similarity times popularity."""
    history, counts = terms.history, LinkCounts.before(terms.history)
    topics = None if history.topics is None else history.topics.to_numpy()

    def found(batch: range) -> Iterator[Floats]:
        for paper in history.citers[batch]:
            size, expired = map(int, terms.position(history.clock[paper]))
            move(counts, size, expired)
            merit = 1.0 + counts.values[:size, RECENT]
            if history.has_text:
                merit *= terms.vectors.cosines(terms.vectors.of_paper(paper), size)
            elif topics is not None:
                merit *= (topics[:size] @ topics[paper]) ** 2
            ties = 1e-12 * counts.values[:size, CITATIONS]
            yield _found(history, merit + ties, history.references(paper), k)

    rows = [_recalls(list(found(batch))) for batch in cuts]
    return pd.DataFrame(rows, columns=["baseline", "own_baseline"])


def _found(history: CitationHistory, merit: Floats, cited: Ints, k: int) -> Floats:
    """Count the citations in the top k, and all; then the same without the outside works."""
    outside = history.outside[: len(merit)]
    counts = []
    for values, papers in (
        (merit, cited),
        (np.where(outside, -np.inf, merit), cited[~outside[cited]]),
    ):
        above, level = standings(values, papers)
        # The chance of a place, if ties fall at random.
        counts.append([((k - above) / level).clip(0, 1).sum(), len(papers)])
    return np.array(counts)


def _recalls(found: list[Floats]) -> list[float]:
    return [hits / total if total else np.nan for hits, total in np.sum(found, axis=0)]
