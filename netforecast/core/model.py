"""The bases of every model, an immutable specification with keyword-only options, and its fit."""

import dataclasses
import inspect
from abc import ABC, abstractmethod
from typing import Any, Self

from netforecast.core.calendar import Calendar
from netforecast.core.imputation import as_observed
from netforecast.data.io.archive import Saveable, is_portable, saveable
from netforecast.data.series import GraphSeries, check_is_series
from netforecast.errors import DataError, OptionError, check_choice, check_whole
from netforecast.limits import MAX_HORIZON
from netforecast.presentation import Presentable


class _Signature:
    """Shows a class's options in help() and tooltips, where its `__new__` would hide them."""

    def __get__(self, instance: Any, owner: Any) -> inspect.Signature:
        signature = inspect.signature(owner.__init__)
        return signature.replace(parameters=list(signature.parameters.values())[1:])


@dataclasses.dataclass(frozen=True, kw_only=True)
class Options:
    """A frozen, keyword-only dataclass that answers a misspelt option with the right ones."""

    __signature__ = _Signature()

    def __init_subclass__(cls) -> None:
        saveable(cls)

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

    def fit_within(self, calendar: Calendar) -> Any:
        """Fit on behalf of another model, which has already settled the outages and the season."""
        return self.fit(as_observed(calendar.series))

    def check_series(self, series: GraphSeries, least: int, refuse: tuple[str, ...] = ()) -> None:
        """Refuse a series with under `least` snapshots, or of a kind such as "directed"."""
        name = type(self).__name__
        check_is_series(series, name)
        recorded = int((~series.missing).sum())
        if recorded < least:
            raise DataError(
                f"{name} needs at least {least} snapshots, and the series has {recorded}. "
                "Use a shorter period, or more data."
            )
        if len(series.records.pairs) == 0:
            raise DataError(f"{name} needs some edges, and no snapshot of the series has one.")
        if "unobserved" in refuse and series.unobserved:
            raise DataError(
                f"{name} would take ties that were not observed, or were impossible, for absent "
                "ones. Use a model that leaves them out, such as FluxBalance() or SOTS()."
            )
        for kind in refuse:
            if getattr(series, kind):
                raise DataError(
                    f"{name} cannot take a {kind} series. Read the data without that option, "
                    "or use FluxBalance(), which takes every kind."
                )


class Fit(Presentable, Saveable):
    """What a model estimated from a series.

    It is saved as its model and its series, and fitted anew on loading. A fit that is dear to make
    again, such as a trained network, marks its own class `@saveable`.
    """

    model: Model
    series: GraphSeries

    def saved_form(self) -> Any:
        return Refit(self.model, self.series)


@saveable
@dataclasses.dataclass(frozen=True)
class Refit:
    """A fit as a file holds it."""

    model: Model
    series: GraphSeries

    @classmethod
    def from_saved(cls, model: Model, series: GraphSeries) -> Any:
        return model.fit(series)


@dataclasses.dataclass(frozen=True, kw_only=True, repr=False)
class UnsavedModel(Model):
    """Stands, in a saved forecast or backtest, for a model that needs the user's own code."""

    description: str

    def __repr__(self) -> str:
        return self.description

    def fit(self, series: GraphSeries) -> Any:
        raise DataError(f"A file holds no code, so it has only the name of {self.description}.")


def portable(model: Any) -> Model:
    """Return a model that opens wherever netforecast is installed: this one, or else its name."""
    return model if is_portable(model) else UnsavedModel(description=repr(model))


def check_horizon(h: int) -> None:
    """Refuse a horizon that is not a whole number of periods within the limit."""
    check_whole("h", h, limit=MAX_HORIZON)
