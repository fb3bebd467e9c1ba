"""From the vectors of a series to the probabilities of its links."""

from collections.abc import Callable

from netforecast.arrays import Pairs
from netforecast.core.learner import LinkLearner
from netforecast.core.model import Model
from netforecast.embeddings.head import Head
from netforecast.embeddings.past import Past
from netforecast.pairs.features import Features
from netforecast.pairs.origins import Origin


class EmbeddingLearner(LinkLearner):
    """The link learner, told also how an embedding's heads score each pair."""

    def __init__(
        self, model: Model, past: Past, heads_at: Callable[[int], dict[str, Head]]
    ) -> None:
        super().__init__(model, past.calendar)
        self._past, self._heads_at = past, heads_at
        self._latest: dict[int, dict[str, Head]] = {}

    def features(self, origin: Origin, pairs: Pairs, lead: int) -> Features:
        # Nodes that came after the last events have vectors only from then on.
        t = max(origin.t, int(self.series.first_seen[origin.n - 1]))
        if t not in self._latest:
            self._latest = {t: self._heads_at(t)}
        rows = self._past.ends(pairs)
        scores = {name: head.scores(*rows) for name, head in self._latest[t].items()}
        return super().features(origin, pairs, lead) | scores
