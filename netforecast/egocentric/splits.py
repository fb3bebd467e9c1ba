"""Cutting a history's events into building, training and testing, and into batches.

No cut falls between two events of one time: it moves on to the next time.
"""

from typing import Any, TypeAlias

from netforecast.data.citations.history import CitationHistory
from netforecast.errors import DataError, OptionError, check_whole

Span: TypeAlias = int | tuple[Any, Any] | None
"""A number of events, or the first and last time to include."""

# Defaults are capped so that their cost grows with the papers, and not with their square.
_MOST_EVENTS, _MOST_BEFORE_ONLINE = 5_000, 1_000


def batches(history: CitationHistory, events: range, size: int) -> list[range]:
    """Cut events into batches of at least `size`, but for the last."""
    cuts = [events.start]
    while cuts[-1] < events.stop:
        cuts.append(min(history.next_cut(cuts[-1] + size), events.stop))
    return list(map(range, cuts, cuts[1:]))


def training_events(
    history: CitationHistory, build: int | None, train: Span, online: bool, stop: int
) -> range:
    """Return the events to train on, among the first `stop`.

    By default a fifth only build the statistics. A model that goes on online trains on the next
    fifth, and any other on the latest events.
    """
    if isinstance(train, tuple | list):
        if build is not None:
            raise OptionError("Give build or a range of times to train on, not both.")
        return _between(history, "train", train)
    if train is not None:
        check_whole("train", train)
    if build is not None:
        check_whole("build", build, least=0)
        start = history.next_cut(build)
    elif online:
        start = history.first_of_time(stop // 5)
    else:
        count = train or min(stop - stop // 5, _MOST_EVENTS)
        start = history.first_of_time(max(stop - count, 0))
    if train is None:
        train = min(max(stop // 5, 1), _MOST_BEFORE_ONLINE) if online else stop
        train = min(train, stop - start)
    if train < 1 or (start if build is None else build) + train > stop or start >= stop:
        raise DataError(_too_few(history, f"{stop:,} can be used to build and train"))
    return range(start, min(history.next_cut(start + train), stop))


def training_and_test(
    history: CitationHistory, build: int | None, train: Span, test: Span
) -> tuple[range, range]:
    """Return the events to train on and those to score, by default the last fifth."""
    total = history.n_events
    if isinstance(test, tuple | list):
        scored = _between(history, "test", test)
        trained = training_events(history, build, train, False, scored.start)
        if trained.stop > scored.start:
            raise OptionError(f"The times of test={test} must follow those of train={train}.")
        return trained, scored
    if test is not None:
        check_whole("test", test)
    if isinstance(train, tuple | list) or (build is not None and train is not None):
        trained = training_events(history, build, train, False, total)
        asked = build + train if isinstance(train, int) and build is not None else trained.stop
    else:
        asked = max(total - (test or min(total // 5 + 1, _MOST_EVENTS)), 0)
        trained = training_events(history, build, train, False, history.first_of_time(asked))
    if trained.stop == total or asked + (test or 0) > total:
        raise DataError(_too_few(history, f"{total - trained.stop:,} are left to test on"))
    stop = total if test is None or asked + test == total else history.next_cut(trained.stop + test)
    return trained, range(trained.stop, stop)


def _between(history: CitationHistory, name: str, times: Any) -> range:
    if len(times) != 2:
        raise OptionError(f"{name} takes a number of events or (first, last) times; got {times!r}.")
    start, stop = history.citers.searchsorted(history.papers_between(times[0], times[1], name))
    if start >= stop:
        first, last = history.event_times[[0, -1]]
        raise DataError(f"No event falls in {name}={times}; events run from {first} to {last}.")
    return range(start, stop)


def _too_few(history: CitationHistory, detail: str) -> str:
    return (
        f"The history has {history.n_events:,} events (papers that cite), of which {detail}; "
        "those of one time stay together. Lower build, train or test, or use more data. A single "
        "number counts events; years are given as a range."
    )
