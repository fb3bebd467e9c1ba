"""Learning from one batch of events after another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from netforecast.arrays import Floats, Ints
from netforecast.data.io.archive import saveable
from netforecast.egocentric.design import Design
from netforecast.egocentric.drift import Window
from netforecast.egocentric.newton import Estimate, Prior, revise, weak_precision
from netforecast.egocentric.scoring import score
from netforecast.egocentric.splits import batches
from netforecast.progress import track

if TYPE_CHECKING:
    from netforecast.egocentric.model import Egocentric

MEMORY = 0.9
PENALTIES = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1_000.0, 3_000.0, 10_000.0)
# The approximation has no denominators to pull topics back, so it needs more of a penalty.
_FIRST_PENALTY = {"approximate": 100.0, "full": 30.0}
_TRIAL_BATCHES = 5
_LEAST_GAIN = 1e-3  # In mean log-likelihood.


@saveable
@dataclass(frozen=True, eq=False)
class Step:
    """Where learning stands after `stop` events, and the topics that its last batch revised.

    Only the first step and the last two keep their information matrix. `limits` are those of
    `Design.limits`, within which predictions stay.
    """

    stop: int
    params: Floats
    information: Floats
    papers: Ints
    topics: sparse.csr_array
    limits: Floats | None = None

    @classmethod
    def first(cls, design: Design, trained: Estimate, events: range) -> "Step":
        """Start from the training estimate, with no topics revised."""
        nothing = np.empty(0, np.int64), sparse.csr_array((0, len(design.perceived)))
        limits = design.limits(trained.params, events)
        return cls(events.stop, trained.params, trained.information, *nothing, limits)


def design_after(design: Design, steps: Sequence[Step]) -> Design:
    """Give a new design the topics as they were perceived after some steps."""
    for step in steps:
        design.perceived[:, step.papers] = step.topics.toarray().T
    return design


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
            path.append(self._learn(path[-1], batch))
            if len(path) > 3:
                path[-3] = replace(path[-3], information=np.empty((0, 0)))
        return tuple(path)

    def scored(self, step: Step, cuts: Sequence[range], k: int) -> Iterator[dict[str, float]]:
        """Score each batch, and only then learn from it."""
        for batch in track(cuts, "Scoring batches"):
            yield score(self.design, step.params, step.limits, batch, k)
            if self.model.online and batch is not cuts[-1]:
                step = self._learn(step, batch)

    def _learn(self, step: Step, batch: range) -> Step:
        """Revise the coefficients, and then the topics of the papers that a batch cites."""
        sums = self.design.sums(step.params, np.asarray(batch))
        remembered = MEMORY * step.information
        floor = weak_precision(self.trained.spread, self.design.terms.topic_rows)
        prior = Prior(step.params, remembered + floor)
        params, information = revise(self.design, np.asarray(batch), prior, sums)
        papers, topics = self._revise_topics(params, batch)
        limits = self.design.limits(params, batch[-1:])
        revised = papers, sparse.csr_array(topics)
        return Step(batch.stop, params, remembered + information, *revised, limits)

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


def choose_penalty(model: "Egocentric", design: Design, trained: Estimate, first: Step) -> float:
    """Rehearse on the last batches of training, walking the grid while predictions improve."""
    history, stop = design.terms.history, first.stop
    start = history.first_of_time(max(stop - _TRIAL_BATCHES * model.batch, 0))
    cuts = batches(history, range(start, stop), model.batch)

    @cache
    def merit(place: int) -> float:
        learner = Learner(model, design, trained, PENALTIES[place])
        scores = learner.scored(replace(first, stop=start), cuts, 1)
        total = sum(len(cut) * scored["loglik"] for cut, scored in zip(cuts, scores, strict=True))
        design.forget_drift()
        return total / (stop - start)

    best = PENALTIES.index(_FIRST_PENALTY[str(model.online)])
    for direction in (-1, 1):
        while best + direction in range(len(PENALTIES)):
            if merit(best + direction) < merit(best) + _LEAST_GAIN:
                break
            best += direction
    return PENALTIES[best]
