"""The base of every model: an immutable specification with keyword-only options."""

import dataclasses
from abc import ABC, abstractmethod
from typing import Any, Self

from netforecast.data.series import GraphSeries
from netforecast.errors import DataError, OptionError, check_choice, check_whole
from netforecast.limits import MAX_HORIZON


@dataclasses.dataclass(frozen=True, kw_only=True)
class Options:
    """A frozen, keyword-only dataclass that answers a misspelt option with the right ones."""

    def __new__(cls, *positional: Any, **options: Any) -> Self:
        names = [field.name for field in dataclasses.fields(cls)]
        if positional:
            raise OptionError(f"{cls.__name__} takes options by name only, as in name=value.")
        for name in options:
            check_choice(f"{cls.__name__} option", name, names)
        return super().__new__(cls)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Model(Options, ABC):
    """A specification. Subclasses are frozen, keyword-only dataclasses with a `fit`."""

    @abstractmethod
    def fit(self, *args: Any, **kwargs: Any) -> Any:
        """Estimate the model from data."""

    def check_series(self, series: GraphSeries, least: int, refuse: tuple[str, ...] = ()) -> None:
        """Refuse a series with under `least` snapshots, or of a kind such as "directed"."""
        name = type(self).__name__
        if not isinstance(series, GraphSeries):
            raise DataError(
                f"{name} is fitted to a GraphSeries, not a {type(series).__name__}. Make one with "
                "read_series, GraphSeries.from_events or GraphSeries.from_graphs."
            )
        recorded = int((~series.missing).sum())
        if recorded < least:
            raise DataError(
                f"{name} needs at least {least} snapshots, and the series has {recorded}. "
                "Use a shorter period, or more data."
            )
        if len(series.records.pairs) == 0:
            raise DataError(f"{name} needs some edges, and no snapshot of the series has one.")
        for kind in refuse:
            if getattr(series, kind):
                raise DataError(
                    f"{name} cannot take a {kind} series. Read the data without that option, "
                    "or use FluxBalance(), which takes every kind."
                )


def check_horizon(h: int) -> None:
    """Refuse a horizon that is not a whole number of periods within the limit."""
    check_whole("h", h, limit=MAX_HORIZON)
