"""A made-up literature, for examples and tests."""

import numpy as np
import pandas as pd

from netforecast.arrays import Ints
from netforecast.errors import check_whole

FIELDS = (
    "graph network node edge degree community centrality clique path modularity",
    "forecast series seasonal trend lag autoregressive horizon smoothing residual cycle",
    "bayesian prior posterior sampler chain likelihood conjugate evidence variational mixing",
    "survival hazard censoring cohort risk lifetime frailty trial patient mortality",
    "spatial kriging lattice variogram map region distance raster coordinate terrain",
    "sparse lasso penalty selection shrinkage ridge convex threshold screening support",
)
_WORDS_IN_TEXT, _WORDS_IN_TITLE, _MEAN_REFERENCES = 20, 3, 5


def simulate_frames(papers: int, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return citations and papers, spread over twenty years.

    A paper cites within its field, and prefers recent and much cited papers, and reviews. One
    paper in seven is taken up by another field than its own, so its perceived topics drift.
    """
    check_whole("papers", papers, least=10, limit=2_000_000)
    check_whole("seed", seed, least=0)
    rng = np.random.default_rng(seed)
    field = rng.integers(len(FIELDS), size=papers)
    audience = np.where(rng.random(papers) < 1 / 7, (field + 1) % len(FIELDS), field)
    review = rng.random(papers) < 0.1
    citing, cited = _references(rng, field, audience, review)

    vocabulary = np.array([words.split() for words in FIELDS], object)
    shape = papers, _WORDS_IN_TEXT
    about = np.where(rng.random(shape) < 0.85, field[:, None], rng.choice(field, shape))
    words = vocabulary[about, rng.integers(vocabulary.shape[1], size=shape)]
    seconds = np.sort(rng.choice(20 * 365 * 86_400, papers, replace=False))
    labels = np.array([f"paper-{number}" for number in range(1, papers + 1)], object)
    table = {
        "node": labels,
        "time": np.datetime64("2000-01-01", "s") + seconds,
        "title": [" ".join(row[:_WORDS_IN_TITLE]).capitalize() for row in words],
        "text": [" ".join(row[_WORDS_IN_TITLE:]) for row in words],
        "review": review.astype(int),
    }
    return pd.DataFrame({"source": labels[citing], "target": labels[cited]}), pd.DataFrame(table)


def _references(
    rng: np.random.Generator, field: Ints, audience: Ints, review: Ints
) -> tuple[list[int], list[int]]:
    # A field's urn gets a ball when a paper arrives or is cited; later balls are drawn more often.
    urns: list[list[int]] = [[] for _ in FIELDS]
    citing: list[int] = []
    cited: list[int] = []
    for paper, count in enumerate(rng.poisson(_MEAN_REFERENCES, len(field))):
        chosen = set()
        for stray, place in rng.random((count, 2)).tolist():
            if urn := urns[field[paper] - (stray < 0.1)]:
                chosen.add(urn[int(len(urn) * place**0.4)])
        for reference in sorted(chosen):
            citing.append(paper)
            cited.append(reference)
            urns[audience[reference]].append(reference)
        urns[audience[paper]] += [paper] * (15 if review[paper] else 6)
    return citing, cited
