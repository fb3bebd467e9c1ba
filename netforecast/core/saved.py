"""A forecast as a file holds it: the very numbers that were forecast, and none of the workings."""

from dataclasses import dataclass, fields
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.core.forecast import Forecast, LinkForecast
from netforecast.core.model import Fit, Model, portable
from netforecast.data.io.archive import is_portable, is_saveable, saveable
from netforecast.data.keys import contains, locate, lookup, union
from netforecast.data.series import GraphSeries
from netforecast.errors import DataError, NetforecastError, check_share, warn
from netforecast.pairs.sampling import all_pairs
from netforecast.presentation import Summary

MOST_PAIRS_SAVED = 500_000
"""Up to so many pairs of known nodes, a file has numbers for each; beyond, for the candidates."""
LEVELS = (0.5, 0.8, 0.9, 0.95, 0.99)
"""The levels of the intervals that a file holds, beside the model's own."""
_TOLERANCE = 1e-5  # Another processor may round the learner's single precision differently.
_ABILITIES = ("nodes", "intervals", "weight_by_code")

Columns = dict[str, np.ndarray]


class NotSavedError(DataError, AttributeError):
    """What was asked for is not in the file, and cannot be worked out again."""


@saveable
@dataclass(frozen=True, eq=False)
class SavedLinks:
    """The probabilities of a saved forecast.

    Attributes
    ----------
    pairs, columns : the sorted candidates, and the columns of `links` in their order.
    background, scores_any_pair : as in a `LinkForecast`.
    unlisted : other pairs, sorted, and their probabilities; None if each has the background.
    chance_present : as in a `LinkForecast`; None if every node is sure to be there.
    """

    pairs: Pairs
    columns: Columns
    background: float
    scores_any_pair: bool
    unlisted: tuple[Pairs, Floats] | None
    chance_present: Floats | None = None

    @classmethod
    def of(cls, forecast: LinkForecast, wanted: Pairs) -> Self:
        """Keep a forecast's candidates, and the probabilities of any other pairs wanted."""
        pairs, background, any_pair = forecast.pairs, forecast.background, forecast.scores_any_pair
        others = wanted[~contains(pairs, wanted)]
        chances = forecast.probability_by_code(others)
        unlisted = (others, chances) if any_pair or (chances != background).any() else None
        present = None if (forecast.chance_present == 1).all() else forecast.chance_present
        return cls(pairs, forecast._link_columns(), background, any_pair, unlisted, present)


@saveable
@dataclass(eq=False, repr=False)
class SavedForecast(Forecast):
    """A loaded forecast, whose graph, tables and intervals are those that were saved.

    For anything else, such as simulations, the forecast is made again from its model and series,
    and used only if it has the saved numbers.

    Attributes
    ----------
    node_codes, newcomer_sides : its `present` and its `new_sides`.
    text : the title, the sentences and the tables of its summary.
    attributes : its `saved_attributes`.
    totals : its intervals, by level.
    weights_by_pair : some sorted pairs, and the median weight of each if it is an edge.
    recipe : a trained fit, or None to fit the model again, and the options of its `forecast`.
    """

    model: Model
    series: GraphSeries
    h: int
    chosen: Pairs
    node_codes: Ints
    newcomer_sides: Ints
    edge_columns: Columns
    text: tuple[str, list[str], dict[str, pd.DataFrame]]
    attributes: dict[str, Any]
    totals: dict[float, pd.DataFrame]
    weights_by_pair: tuple[Pairs, Floats] | None
    saved_links: SavedLinks | None
    recipe: tuple[Any, dict[str, Any]] | None

    @classmethod
    def from_saved(cls, **arguments: Any) -> "SavedForecast":
        return (cls if arguments["saved_links"] is None else SavedLinkForecast)(**arguments)

    def __post_init__(self) -> None:
        self.present, self.new_sides = self.node_codes, self.newcomer_sides
        abilities = {"intervals": self.totals, "weight_by_code": self.weights_by_pair}
        vars(self).update({k: v for k, v in self.attributes.items() if not hasattr(type(self), k)})
        vars(self).update({k: getattr(self, f"_{k}") for k, saved in abilities.items() if saved})

    def summary(self) -> Summary:
        """Say what the forecast said when it was saved."""
        return Summary(*self.text)

    def remake(self) -> Any:
        """Make the forecast again from its model, and refuse if that gives other numbers."""
        if isinstance(self._remade, str):
            raise NotSavedError(
                f"This needs more than the saved tables of the forecast, and {self._remade}. "
                "Read its graph, its tables and its intervals, or make a new forecast."
            )
        return self._remade

    def plot(self, kind: str | None = None, *, ax: Any = None, **options: Any) -> Any:
        return Forecast.plot(self._fullest, kind, ax=ax, **options)

    def report(self, path: str | PathLike[str]) -> Path:
        return Forecast.report(self._fullest, path)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name in _ABILITIES:
            raise AttributeError(f"This forecast has no {name!r}.")
        return getattr(self.remake(), name)

    @property
    def _fullest(self) -> Forecast:
        return self if isinstance(self._remade, str) else self._remade

    @cached_property
    def _remade(self) -> Any:
        """The forecast made again, or else why it cannot be."""
        if self.recipe is None:
            return "a file cannot hold the code that made it"
        fit, options = self.recipe
        try:
            again = (fit or self.model.fit(self.series)).forecast(self.h, **options)
        except NetforecastError as error:
            return f"its model cannot make it again ({error})"
        return again if self._agrees_with(again) else "this netforecast would forecast otherwise"

    def _agrees_with(self, again: Any) -> bool:
        return (
            np.array_equal(again.chosen, self.chosen)
            and _are_close(again._edge_columns(), self.edge_columns)
            and all(
                _are_close(dict(again.intervals(level)), dict(table))
                for level, table in self.totals.items()
            )
        )

    def _edge_columns(self) -> Columns:
        return self.edge_columns

    def _intervals(self, level: float = 0.9) -> pd.DataFrame:
        check_share("level", level)
        return self.totals[level].copy() if level in self.totals else self.remake().intervals(level)

    def _weight_by_code(self, pairs: Pairs) -> Floats:
        assert self.weights_by_pair is not None
        return self._looked_up("weight_by_code", pairs, *self.weights_by_pair, np.nan)

    def _looked_up(
        self, method: str, pairs: Pairs, saved: Pairs, values: Floats, default: float
    ) -> Floats:
        """Return the saved values of pairs, and ask the method of the forecast for any others."""
        found, result = locate(pairs, saved)[1], lookup(pairs, saved, values, default)
        if found.all():
            return result
        if isinstance(self._remade, str):
            warn(
                "The file of so large a forecast has numbers only for the pairs in its links, and "
                f"{self._remade}. Each other pair gets their mean probability, and no weight."
            )
        else:
            result[~found] = getattr(self._remade, method)(pairs[~found])
        return result


class SavedLinkForecast(SavedForecast, LinkForecast):
    """A loaded forecast with probabilities."""

    saved_links: SavedLinks

    def __post_init__(self) -> None:
        super().__post_init__()
        self.scores_any_pair = self.saved_links.scores_any_pair

    @property
    def pairs(self) -> Pairs:
        return self.saved_links.pairs

    @property
    def probabilities(self) -> Floats:
        return self.saved_links.columns["probability"]

    @property
    def background(self) -> float:
        return self.saved_links.background

    @property
    def chance_present(self) -> Floats:
        saved = self.saved_links.chance_present
        return super().chance_present if saved is None else saved

    def unlisted_probability(self, pairs: Pairs) -> Floats:
        if (unlisted := self.saved_links.unlisted) is None:
            return super().unlisted_probability(pairs)
        return self._looked_up("probability_by_code", pairs, *unlisted, self.background)

    def saved_form(self) -> SavedForecast:
        return SavedForecast(**{field.name: getattr(self, field.name) for field in fields(self)})

    def _link_columns(self) -> Columns:
        return self.saved_links.columns

    def _agrees_with(self, again: Any) -> bool:
        return (
            super()._agrees_with(again)
            and np.array_equal(again.pairs, self.pairs)
            and _are_close(
                {"probability": again.probabilities}, {"probability": self.probabilities}
            )
        )


def saved_forecast(forecast: Any) -> SavedForecast:
    """Work out everything that a file keeps of a forecast."""
    series, summary = forecast.series, forecast.summary()
    has_distribution = getattr(forecast, "has_distribution", True)
    pairs, links, weights, totals = forecast.chosen, None, None, {}
    if has_distribution and isinstance(forecast, LinkForecast):
        is_small = series.count_pairs(series.n_nodes) <= MOST_PAIRS_SAVED
        every = union(forecast.pairs, *all_pairs(series, series.n_nodes) if is_small else ())
        pairs, links = union(pairs, every), SavedLinks.of(forecast, every)
    if series.weighted and hasattr(forecast, "weight_by_code"):
        weights = pairs, forecast.weight_by_code(pairs)
    if has_distribution and hasattr(forecast, "intervals"):
        levels = {*LEVELS, getattr(forecast.model, "level", 0.9)}
        totals = {level: forecast.intervals(level) for level in sorted(levels)}
    kept = (name for name in forecast.saved_attributes if hasattr(forecast, name))
    return SavedForecast(
        model=portable(forecast.model),
        series=series,
        h=forecast.h,
        chosen=forecast.chosen,
        node_codes=forecast.present,
        newcomer_sides=forecast.new_sides,
        edge_columns=forecast._edge_columns(),
        text=(summary.title, list(summary.sentences), dict(summary.tables)),
        attributes={name: getattr(forecast, name) for name in kept},
        totals=totals,
        weights_by_pair=weights,
        saved_links=links,
        recipe=_recipe(forecast),
    )


def _recipe(forecast: Forecast) -> tuple[Fit | None, dict[str, Any]] | None:
    if (made_by := forecast.made_by()) is None:
        return None
    fit, options = made_by
    recipe = fit if is_saveable(fit) else None, options
    return recipe if is_portable((forecast.model, recipe)) else None


def _are_close(now: Any, saved: Any) -> bool:
    numeric = (name for name, column in saved.items() if column.dtype.kind == "f")
    return all(
        name in now
        and len(now[name]) == len(saved[name])
        and np.allclose(now[name], saved[name], _TOLERANCE, 1e-12, equal_nan=True)
        for name in numeric
    )
