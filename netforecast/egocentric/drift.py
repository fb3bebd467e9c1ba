"""Moving papers' perceived topics towards those of the papers that cite them.

Over a window of events, both forms lower -loglik + penalty Σ ||perceived - own||², with each
paper's topics kept on the simplex.
"""

import numpy as np

from netforecast.arrays import Floats, Ints
from netforecast.egocentric.design import Design
from netforecast.egocentric.sums import softmax
from netforecast.errors import LimitError
from netforecast.limits import MAX_DRIFT_PAIRS

_STEPS, _MAX_HALVINGS, _TOLERANCE = 20, 30, 1e-6


def project(rows: Floats) -> Floats:
    """Return the point of the simplex that is nearest to each row.

    >>> project(np.array([[0.9, 0.5, -1.0]]))
    array([[0.7, 0.3, 0. ]])
    """
    excess = np.cumsum(np.sort(rows, axis=1)[:, ::-1], axis=1) - 1
    threshold = (excess / np.arange(1, rows.shape[1] + 1)).max(axis=1, keepdims=True)
    return np.maximum(rows - threshold, 0)


class Window:
    """The events over which some papers' topics are revised."""

    def __init__(self, design: Design, params: Floats, events: Ints, papers: Ints) -> None:
        terms, history = design.terms, design.terms.history
        self.design, self.params, self.events, self.papers = design, params, events, papers
        self.own = terms.proportions[papers]
        # The gradient of x'b in a candidate's topics, at each event and summed over its citers.
        self.slopes = params[terms.topic_rows] * terms.proportions[history.citers[events]]
        self.pull = history.reference_matrix[history.citers[events]][:, papers].T @ self.slopes

    def approximate(self, penalty: float) -> Floats:
        """Return the optimum when the topics' effect on the denominators is ignored."""
        return project(self.own + self.pull / (2 * penalty))

    def full(self, penalty: float) -> Floats:
        """Descend on the whole objective by projected gradient steps."""
        base, others = self._fixed_parts()
        sizes = self.design.terms.history.sizes[self.events]

        def evaluate(topics: Floats) -> tuple[float, Floats]:
            linear = base + self.slopes @ topics.T
            top = np.maximum(linear.max(axis=1), others)
            rates = np.exp(linear - top[:, None])
            totals = rates.sum(axis=1) + np.exp(others - top)
            loss = sizes @ (np.log(totals) + top) - (self.pull * topics).sum()
            expected = rates * (sizes / totals)[:, None]
            return loss + penalty * ((topics - self.own) ** 2).sum(), expected

        topics = project(self.design.perceived[:, self.papers].T)
        loss, expected = evaluate(topics)
        for _ in range(_STEPS):
            gradient = expected.T @ self.slopes - self.pull + 2 * penalty * (topics - self.own)
            # Much cited papers have steeper valleys, so each paper takes a step of its own size.
            curvature = 2 * penalty + expected.T @ (self.slopes**2).sum(axis=1)
            step = gradient / curvature[:, None]
            for _ in range(_MAX_HALVINGS):
                trial = project(topics - step)
                trial_loss, trial_expected = evaluate(trial)
                if trial_loss <= loss:
                    break
                step /= 2
            if loss - trial_loss < _TOLERANCE:
                break
            topics, loss, expected = trial, trial_loss, trial_expected
        return topics

    def _fixed_parts(self) -> tuple[Floats, Floats]:
        """Return the papers' x'b without their topics, and the log of all other papers' rates."""
        if len(self.events) * len(self.papers) > MAX_DRIFT_PAIRS:
            raise LimitError(
                f"Revising {len(self.papers):,} papers over {len(self.events):,} events at once is "
                f"past the limit of {MAX_DRIFT_PAIRS:,} pairs. Lower citer_fraction, batch or "
                'window, or use online="approximate".'
            )
        base = np.full((len(self.events), len(self.papers)), -np.inf)
        others = np.full(len(self.events), -np.inf)
        for event, paper in enumerate(self.design.terms.history.citers[self.events]):
            linear = self.design.linear(self.params, self.design.citer(paper))
            at_risk = self.papers[: self.papers.searchsorted(len(linear))]
            base[event, : len(at_risk)] = linear[at_risk]
            if len(at_risk) < len(linear):
                linear[at_risk] = -np.inf
                others[event] = softmax(linear)[1]
        return base - self.slopes @ self.design.perceived[:, self.papers], others
