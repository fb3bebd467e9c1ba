"""From a temporal model's link scores to probabilities, learnt on the validation snapshots."""

from collections.abc import Callable

from netforecast.arrays import Pairs
from netforecast.core.examples import Example, choose_examples
from netforecast.core.learner import LinkLearner
from netforecast.core.model import Model
from netforecast.data.keys import unpack
from netforecast.embeddings.head import Head
from netforecast.embeddings.past import Past
from netforecast.embeddings.temporal_training import split_targets
from netforecast.pairs.features import Features
from netforecast.pairs.origins import Origin


class HeadLearner(LinkLearner):
    """The link learner, told of a pair only its own past and the link head's score."""

    def __init__(self, model: Model, past: Past, head_at: Callable[[int], Head]) -> None:
        super().__init__(model, past.calendar)
        self._past, self._head_at = past, head_at
        self._heads: dict[int, Head] = {}

    def head(self, t: int) -> Head:
        """Return the link head at a snapshot. Only the latest one asked for is kept."""
        if t not in self._heads:
            self._heads = {t: self._head_at(t)}
        return self._heads[t]

    def features(self, origin: Origin, pairs: Pairs, lead: int) -> Features:
        # Nodes that came after the last events have vectors only from then on.
        t = max(origin.t, int(self.series.first_seen[origin.n - 1]))
        return {"link head": self.head(t).scores(*unpack(pairs))}

    def examples(self, lead: int) -> list[Example]:
        """Keep to the validation snapshots: the head would look too good on the others."""
        held_back = min(split_targets(self._past)[1], default=0)
        examples = choose_examples(self.eventful, lead, earliest_target=held_back)
        return examples or super().examples(lead)
