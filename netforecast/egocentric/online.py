"""Learning from one batch of events after another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import sparse

from netforecast.arrays import Floats, Ints
from netforecast.data.io.archive import saveable
from netforecast.egocentric.design import Design
from netforecast.egocentric.drift import Window
from netforecast.egocentric.newton import Estimate, Prior, revise, weak_precision
from netforecast.egocentric.splits import batches
from netforecast.egocentric.sums import Sums, standings
from netforecast.progress import track

if TYPE_CHECKING:
    from netforecast.egocentric.model import Egocentric

_MEMORY = 0.9
PENALTIES = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1_000.0, 3_000.0, 10_000.0)
# The approximation has no denominators to pull topics back, so it needs more of a penalty.
_FIRST_PENALTY = {"approximate": 100.0, "full": 30.0}
_TRIAL_BATCHES = 5
_LEAST_GAIN = 1e-3  # In mean log-likelihood.


@saveable
@dataclass(frozen=True, eq=False)
class Step:
    """Where learning stands after `stop` events, and the topics that its last batch revised.

    Only the first step and the last two keep their information matrix.
    """

    stop: int
    params: Floats
    information: Floats
    papers: Ints
    topics: sparse.csr_array

    @classmethod
    def first(cls, trained: Estimate, stop: int, n_topics: int) -> "Step":
        """Start from the training estimate, with no topics revised."""
        nothing = np.empty(0, np.int64), sparse.csr_array((0, n_topics))
        return cls(stop, trained.params, trained.information, *nothing)


class Scores(NamedTuple):
    """How well a batch was predicted."""

    loglik: float
    rank: float
    recall: float


def design_after(design: Design, steps: Sequence[Step]) -> Design:
    """Give a new design the topics as they were perceived after some steps."""
    for step in steps:
        design.perceived[:, step.papers] = step.topics.toarray().T
    return design


def score(
    design: Design, params: Floats, batch: range, k: int, derivatives: bool
) -> tuple[Scores, Sums]:
    """Average log probabilities and ranks within each event and then over them; pool recall."""
    ranks, found = [], []

    def watch(linear: Floats, cited: Ints) -> None:
        above, level = standings(linear, cited)
        ranks.append((above + (level + 1) / 2).sum() / len(linear))
        found.append((k - above) / level)  # The chance of a place, if ties fall at random.

    sums = design.sums(params, np.asarray(batch), derivatives, watch)
    sizes = design.terms.history.sizes[batch]
    values = sums.logliks / sizes, ranks / sizes, np.concatenate(found).clip(0, 1)
    return Scores(*(each.mean() for each in values)), sums


@dataclass(frozen=True, eq=False)
class Learner:
    """A model at work on a design, whose perceived topics it revises in place."""

    model: "Egocentric"
    design: Design
    trained: Estimate
    penalty: float | None

    def run(self, steps: Sequence[Step], stop: int) -> tuple[Step, ...]:
        """Add a step for each batch that follows the last step, up to the event `stop`."""
        path, history = list(steps), self.design.terms.history
        cuts = batches(history, range(path[-1].stop, stop), self.model.batch)
        for batch in track(cuts if self.model.online else [], "Learning online"):
            sums = self.design.sums(path[-1].params, np.asarray(batch))
            path.append(self._learn(path[-1], batch, sums))
            if len(path) > 3:
                path[-3] = replace(path[-3], information=np.empty((0, 0)))
        return tuple(path)

    def scored(self, step: Step, cuts: Sequence[range], k: int) -> Iterator[Scores]:
        """Score each batch, and only then learn from it."""
        for batch in track(cuts, "Scoring batches"):
            learns = self.model.online is not None and batch is not cuts[-1]
            scores, sums = score(self.design, step.params, batch, k, derivatives=learns)
            yield scores
            if learns:
                step = self._learn(step, batch, sums)

    def _learn(self, step: Step, batch: range, sums: Sums) -> Step:
        """Revise the coefficients, and then the topics of the papers that a batch cites."""
        remembered = _MEMORY * step.information
        floor = weak_precision(self.trained.spread, self.design.terms.topic_rows)
        prior = Prior(step.params, remembered + floor)
        params, information = revise(self.design, np.asarray(batch), prior, sums)
        papers, topics = self._revise_topics(params, batch)
        return Step(batch.stop, params, remembered + information, papers, sparse.csr_array(topics))

    def _revise_topics(self, params: Floats, batch: range) -> tuple[Ints, Floats]:
        """Move the topics of the papers that a batch cites, and return these with their topics."""
        model, history = self.model, self.design.terms.history
        start = min(batch.start, max(batch.stop - model.window, 0))
        events = np.arange(history.first_of_time(start), batch.stop)
        # An event's draw depends on its number alone, so an update goes on as one run would.
        draws = np.random.Generator(np.random.PCG64(model.seed).advance(int(events[0])))
        events = events[draws.random(len(events)) < model.citer_fraction]
        citers = history.citers[events[events >= batch.start]]
        if self.penalty is None or len(citers) == 0:
            return np.empty(0, np.int64), np.empty((0, len(self.design.perceived)))
        papers = np.unique(history.reference_matrix[citers].indices).astype(np.int64)
        window = Window(self.design, params, events, papers)
        topics = (window.full if model.online == "full" else window.approximate)(self.penalty)
        self.design.perceived[:, papers] = topics.T
        return papers, topics


def choose_penalty(model: "Egocentric", design: Design, trained: Estimate, stop: int) -> float:
    """Rehearse on the last batches before `stop`, walking the grid while predictions improve."""
    history = design.terms.history
    start = history.first_of_time(max(stop - _TRIAL_BATCHES * model.batch, 0))
    cuts = batches(history, range(start, stop), model.batch)

    @cache
    def merit(place: int) -> float:
        learner = Learner(model, design, trained, PENALTIES[place])
        scores = learner.scored(Step.first(trained, start, len(design.perceived)), cuts, 1)
        total = sum(len(cut) * scored.loglik for cut, scored in zip(cuts, scores, strict=True))
        design.forget_drift()
        return total / (stop - start)

    best = PENALTIES.index(_FIRST_PENALTY[str(model.online)])
    for direction in (-1, 1):
        while best + direction in range(len(PENALTIES)):
            if merit(best + direction) < merit(best) + _LEAST_GAIN:
                break
            best += direction
    return PENALTIES[best]
