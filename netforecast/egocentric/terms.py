"""From the names that a user chose to the terms of a model, and the data that they need."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints
from netforecast.data.citations.continuation import check_continues
from netforecast.data.citations.history import DAY, CitationHistory
from netforecast.data.io.archive import saveable
from netforecast.egocentric.bylines import Bylines, column_for
from netforecast.egocentric.counts import LINK_STATISTICS
from netforecast.egocentric.covariates import encode
from netforecast.egocentric.text import TopicModel, WordVectors
from netforecast.errors import DataError, OptionError, check_choice

LOGGED = {f"log_{name}": name for name in ("citations", "recent_citations", "references")}
BY_TOPICS = ("topic_similarity", "topic_coverage", "topic_votes", "topic_echo")
BY_TEXT = (
    "text_similarity",
    "text_context",
    "text_votes",
    "text_echo",
    "text_citers",
    "text_niche",
)
BY_AUTHORS, BY_VENUE = ("self_citation", "cited_before", "cited_author"), ("same_venue",)
BY_AGE = ("log_age", "fractional_citations")
BY_OUTSIDE = ("outside_work", "outside_citations")
RICH = (*LOGGED, *BY_AGE, *BY_TOPICS, *BY_TEXT, *BY_AUTHORS, *BY_VENUE, *BY_OUTSIDE)
BUILT_IN = (*LINK_STATISTICS, *RICH, "topics")
PRESETS = {
    "links": LINK_STATISTICS,
    "published": (*LINK_STATISTICS, "topics"),
    "rich": RICH,
}
_LEAST_IN_CATEGORY = 5


@saveable
@dataclass(frozen=True, eq=False)
class Terms:
    """A model's terms on one history. Whatever is estimated here rests on the known papers.

    Attributes
    ----------
    statistics : the statistics and covariates, with the presets spelled out.
    known : the number of papers up to the end of training.
    recent : how long a citation stays recent, on the history's clock.
    topic_model, found : the LDA and each paper's proportions, if topics come from the text.
    least_in_category : a category with fewer of the known papers is pooled.
    phrases : as in `WordVectors`. The defaults of these two are those of files of format 1.
    """

    history: CitationHistory
    statistics: tuple[str, ...]
    known: int
    recent: float
    topic_model: TopicModel | None = None
    found: pd.DataFrame | None = None
    least_in_category: int = 1
    phrases: bool = False

    @classmethod
    def prepare(
        cls,
        history: CitationHistory,
        statistics: tuple[str, ...],
        known: int,
        recent: Any,
        n_topics: int | None,
        seed: int,
    ) -> "Terms":
        """Settle what is recent, and find topics in the text if the statistics need some."""
        span = _recent_span(history, known, recent)
        terms = cls(
            history, statistics, known, span, least_in_category=_LEAST_IN_CATEGORY, phrases=True
        )
        if not terms.uses_topics or history.topics is not None:
            return terms
        texts = list(compress(history.text[:known], ~history.outside))
        model = TopicModel.fit(texts, n_topics, seed)
        return replace(terms, topic_model=model, found=_topics_from(model, history, 0))

    def over(self, longer: CitationHistory) -> "Terms":
        """Carry the terms over to a history that goes on from this one."""
        columns = [*self.history.covariates.filter(self.statistics)]
        for role, statistics in ("authors", BY_AUTHORS), ("venue", BY_VENUE):
            if self.uses(statistics):
                columns.append(column_for(self.history, role))
        check_continues(longer, self.history, columns)
        if self.topic_model is None:
            return replace(self, history=longer)
        added = _topics_from(self.topic_model, longer, self.history.n_papers)
        return replace(self, history=longer, found=pd.concat([self.found, added]))

    def uses(self, statistics: Sequence[str]) -> bool:
        """Tell whether any of some statistics is in the model."""
        return not set(statistics).isdisjoint(self.statistics)

    def includes(self, other: "Terms") -> bool:
        """Tell whether another model's terms are among these, and mean the same."""
        same_topics = other.topics is None or np.array_equal(
            self.proportions[: self.known], other.proportions[: self.known]
        )
        return set(other.names) <= set(self.names) and self.recent == other.recent and same_topics

    @cached_property
    def names(self) -> list[str]:
        """The name of each coefficient: statistics, then covariates, then topics."""
        names = [name for name in self.statistics if name in BUILT_IN and name != "topics"]
        names += [*self.covariates, *(self.topic_names if "topics" in self.statistics else ())]
        if len(set(names)) < len(names):
            raise DataError("A topic has the name of a statistic or covariate. Rename its column.")
        return names

    @property
    def uses_topics(self) -> bool:
        """Whether any statistic needs topics."""
        return self.uses(("topics", *BY_TOPICS))

    @property
    def topics(self) -> pd.DataFrame | None:
        """Each paper's topic proportions, if the model uses them."""
        return self.history.topics if self.uses_topics and self.found is None else self.found

    @property
    def topic_names(self) -> list[str]:
        """The name of each topic."""
        return [] if self.topics is None else list(self.topics.columns)

    @property
    def topic_rows(self) -> slice:
        """Where the topics' coefficients lie among all."""
        count = len(self.topic_names) if "topics" in self.statistics else 0
        return slice(len(self.names) - count, len(self.names))

    @property
    def links_alone(self) -> bool:
        """Whether a paper's rate changes only when its link statistics do."""
        return not self.uses((*RICH, "topics"))

    @cached_property
    def proportions(self) -> Floats:
        """The topics as a row for each paper. An outside work has those of its first citers."""
        if self.topics is None:
            return np.zeros((self.history.n_papers, 0))
        own = np.array(self.topics, np.float64, order="C")
        return np.where(own.any(axis=1, keepdims=True), own, self.history.first_citers @ own)

    @cached_property
    def covariates(self) -> pd.DataFrame:
        """The user's columns as numbers, with an indicator for each category but the first."""
        columns: dict[str, Any] = {}
        for name in self.statistics:
            if name not in BUILT_IN:
                columns |= encode(self.history, name, self.known, self.least_in_category)
        return pd.DataFrame(columns, pd.RangeIndex(self.history.n_papers), dtype=float)

    @cached_property
    def vectors(self) -> WordVectors:
        """The papers' word vectors."""
        return WordVectors(self.history, self.known, self.phrases)

    @property
    def words(self) -> WordVectors | None:
        """The same, if a statistic needs them."""
        return self.vectors if self.uses(BY_TEXT) else None

    @cached_property
    def bylines(self) -> Bylines | None:
        """The papers' authors and venues, if a statistic needs them."""
        return Bylines(self.history) if self.uses(BY_AUTHORS + BY_VENUE) else None

    @cached_property
    def reader(self) -> TopicModel:
        """What finds the topics of a new text, also where the user gave the papers' own."""
        if self.topic_model is not None:
            return self.topic_model
        if self.topics is None or not self.history.has_text:
            raise DataError(
                "This needs papers with text and a model with topics. Without text, describe a new "
                "paper by topics=."
            )
        return TopicModel.behind(self.history.text, self.proportions)

    def position(self, time: Any) -> tuple[Ints, Ints]:
        """Count the papers before a time on the clock, and those of them no longer recent."""
        clock = self.history.clock
        return clock.searchsorted(time), clock.searchsorted(time - self.recent)


def spell_out(
    statistics: str | Sequence[str], history: CitationHistory, drifts: bool
) -> tuple[str, ...]:
    """Replace each preset by those of its statistics that the history allows."""
    # The rich statistics leave the topic terms little to add, but drift acts only through them.
    presets = {**PRESETS, "rich": (*RICH, "topics")} if drifts else PRESETS
    lacking = {} if history.has_text else dict.fromkeys(BY_TEXT, "a column 'text' of the papers")
    if history.topics is None and not history.has_text:
        lacking |= dict.fromkeys(("topics", *BY_TOPICS), "topics=, or a column 'text'")
    for role, needing in ("authors", BY_AUTHORS), ("venue", BY_VENUE):
        if column_for(history, role) is None:
            lacking |= dict.fromkeys(needing, f"a column {role!r} of the papers")
    if not history.outside.any():
        lacking |= dict.fromkeys(BY_OUTSIDE, "outside works, as from_export finds them")
    chosen: list[str] = []
    for name in [statistics] if isinstance(statistics, str) else statistics:
        check_choice("statistic", name, [*PRESETS, *BUILT_IN, *history.covariates])
        if name in lacking:
            raise DataError(f"The statistic {name!r} needs {lacking[name]}.")
        chosen += [member for member in presets.get(name, [name]) if member not in lacking]
    return tuple(dict.fromkeys(chosen))


def _topics_from(model: TopicModel, history: CitationHistory, start: int) -> pd.DataFrame:
    """Return the topics of the papers from `start` on, with none for an outside work."""
    own = start + np.flatnonzero(~history.outside[start:])
    found = model.transform([history.text[paper] for paper in own]).set_axis(own)
    return found.reindex(range(start, history.n_papers), fill_value=0.0)


def _recent_span(history: CitationHistory, known: int, recent: Any) -> float:
    if recent is None:
        span = 180 * DAY if history.dated else (history.clock[known - 1] - history.clock[0]) / 10
        return float(max(span, 1.5 * history.usual_gap(known)))
    if isinstance(recent, str) != history.dated:
        wanted = 'dates: give a duration, "180D"' if history.dated else "numbers: give a number"
        raise OptionError(f"recent={recent!r} does not suit times that are {wanted}.")
    return float(pd.Timedelta(recent) / pd.Timedelta(1, "us") if history.dated else recent)
