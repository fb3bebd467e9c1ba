"""What a fit says about citations that have not been made yet."""

import threading
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints
from netforecast.data.citations.history import CitationHistory
from netforecast.egocentric.bylines import Byline
from netforecast.egocentric.design import Citer, Design
from netforecast.egocentric.online import Step, design_after
from netforecast.egocentric.sums import softmax
from netforecast.egocentric.terms import Terms
from netforecast.errors import DataError, OptionError, warn

_STAND_INS = 300
# A fit keeps one design for all its predictions, and each of them writes to it.
_DESIGN_IN_USE = threading.Lock()


def next_time(history: CitationHistory, papers: int) -> float:
    """Return the moment at which one more paper would usually follow the first so many."""
    return history.clock[papers - 1] + history.usual_gap(papers)


def new_citer(terms: Terms, text: str | None, topics: Any, authors: Any, venue: Any) -> Citer:
    """Describe a paper that comes after the history."""
    if text is not None and not isinstance(text, str):
        raise OptionError(f"text must be one string, not a {type(text).__name__}.")
    if text is None and (terms.words is not None or (terms.topics is not None and topics is None)):
        raise OptionError("Say which paper is citing: give text= or paper=.")
    typed = unicodedata.normalize("NFKC", text or "")
    words = None if terms.words is None else terms.words.of_text(typed)
    if terms.topics is None:
        shares = np.zeros(0)
        if topics is not None or (text is not None and words is None):
            warn("The model uses no topics or text, so it ranks papers alike for every citer.")
    elif topics is not None:
        shares = _proportions(topics, terms.topic_names)
    else:
        shares = terms.reader.transform([typed]).to_numpy()[0]
        if not shares.any():
            warn("The topics know no word of this text, so they play no part in the ranking.")
    byline = Byline() if terms.bylines is None else terms.bylines.of_names(authors, venue)
    if terms.bylines is None and (authors is not None or venue is not None):
        warn("The model uses no authors or venue, so they play no part in the ranking.")
    return Citer(next_time(terms.history, terms.history.n_papers), shares, words, byline)


def shares_now(design: Design, step: Step, citer: Citer) -> Floats:
    """Return the probability that a reference of a new citer goes to each paper."""
    with _DESIGN_IN_USE:
        return softmax(design.linear(step.params, citer, step.limits))[0]


def shares_then(terms: Terms, steps: Sequence[Step], paper: int) -> Floats:
    """Return the same for a paper of the history, from what had been learnt before its time."""
    earlier_events = terms.history.citers.searchsorted(paper)
    learnt = [steps[0], *(step for step in steps[1:] if step.stop <= earlier_events)]
    design = design_after(Design(terms), learnt)
    linear = design.linear(learnt[-1].params, design.citer(paper), learnt[-1].limits)
    if len(linear) == 0:
        raise DataError("No paper is earlier than this one, so it has nothing to cite.")
    return softmax(linear)[0]


def ranking(terms: Terms, shares: Floats, k: int) -> pd.DataFrame:
    """List the k papers with the largest shares, indexed by code."""
    history = terms.history
    best = np.argsort(-shares, kind="stable")[:k]
    columns = {"node": history.labels[best], "time": history.times[best]}
    table = pd.DataFrame({**columns, "probability": shares[best]}, best)
    return table.join(history.attributes.filter(["title"]))


def expected_citations(design: Design, step: Step, events: int) -> Floats:
    """Return each paper's expected citations in the next events, with its statistics held.

    The latest citers stand in for those to come. Papers that are yet to appear take the share
    of citations that such papers took in the last stretch of the same length.
    """
    history = design.terms.history
    stand_ins = history.citers[-_STAND_INS:]
    per_event = np.zeros(history.n_papers)
    start = history.first_of_time(history.n_events - events)
    first, last = history.citers[[start, start + events - 1]]
    targets = history.reference_matrix[first : last + 1].indices
    to_existing = np.mean(history.clock[targets] < history.clock[first])
    for references, shares in stand_in_shares(design, step, stand_ins, history.n_papers):
        per_event += np.minimum(to_existing * references * shares, 1)
    return events * per_event / len(stand_ins)


def stand_in_shares(
    design: Design, step: Step, papers: Ints, size: int
) -> Iterator[tuple[int, Floats]]:
    """Put papers after the first `size`; yield their numbers of references, and their shares."""
    history = design.terms.history
    time = next_time(history, size)
    if size < history.n_papers:  # The papers that did follow must stay out of the risk set.
        time = min(time, history.clock[size])
    for paper in papers:
        citer = design.citer(paper)._replace(time=time, own=slice(paper, paper + 1))
        yield len(history.references(paper)), shares_now(design, step, citer)


def _proportions(topics: Any, names: list[str]) -> Floats:
    try:
        given = pd.Series(topics, dtype=float).rename(str)
        if not hasattr(topics, "keys"):
            given.index = pd.Index(names)
        usable = given.index.isin(names).all() and given.min(skipna=False) >= 0
    except (TypeError, ValueError):
        usable = False
    if not usable or not 0 < given.sum() < np.inf:
        raise OptionError(
            f"topics must give a proportion for each of the {len(names)} topics in order, or "
            f"for some by name, as in {{{names[0]!r}: 1}}."
        )
    return (given.reindex(names, fill_value=0) / given.sum()).to_numpy()
