"""The options with which a table of events is read."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from netforecast.data.io.times import parse_times
from netforecast.data.zones import check_zone
from netforecast.errors import check_choice, check_whole


@dataclass(frozen=True, kw_only=True)
class EventOptions:
    """The options that `GraphSeries.from_events` and `from_groups` document."""

    source: Hashable | None = None
    target: Hashable | None = None
    time: Hashable | None = None
    until: Hashable | None = None
    members: Hashable | None = None
    member_sep: str | None = None
    max_size: int = 100
    period: Any = None
    cumulative: bool = False
    directed: bool = False
    bipartite: bool = False
    closed: bool = False
    weight: Hashable | None = None
    start: Any = None
    end: Any = None
    missing: Any = None
    duplicates: str = "keep"
    unusable: str = "refuse"
    nodes: Any = None
    pairs: Any = None
    zone: str | None = None
    unit: str | None = None
    dayfirst: bool | None = None
    time_format: str | None = None
    decimal: str | None = None

    @classmethod
    def checked(cls, options: Mapping[str, Any]) -> Self:
        """Refuse unknown options, and values that would be taken for others."""
        for name in options:
            check_choice("option", name, EVENT_OPTIONS)
        self = cls(**options)
        for name in ("cumulative", "directed", "bipartite", "closed"):
            check_choice(f"value of {name}", getattr(self, name), (False, True))
        check_choice("value of dayfirst", self.dayfirst, (None, False, True))
        check_choice("value of duplicates", self.duplicates, ("keep", "drop"))
        check_choice("value of unusable", self.unusable, ("refuse", "drop"))
        check_whole("max_size", self.max_size)
        check_choice("decimal mark", self.decimal, (None, ".", ","))
        if self.zone is not None:
            check_zone(self.zone)
        return self

    @classmethod
    def among(cls, options: Mapping[str, Any]) -> Self:
        """Take these options from among a file's others."""
        return cls.checked({name: options[name] for name in EVENT_OPTIONS if name in options})

    def given(self) -> dict[str, Any]:
        """Return the options that are not at their defaults, but for the tables of covariates."""
        options = vars(
            replace(self, nodes=None, pairs=None, missing=listed_missing(self.missing) or None)
        )
        defaults = vars(EventOptions())
        return {
            name: value
            for name, value in options.items()
            if value is not None and (defaults[name] is None or value != defaults[name])
        }

    def parse_times(self, column: pd.Series) -> np.ndarray:
        """Read a column of times as these options spell them."""
        return parse_times(
            column,
            unit=self.unit,
            dayfirst=self.dayfirst,
            time_format=self.time_format,
            decimal=self.decimal,
        )


def listed_missing(missing: Any) -> list[Any]:
    """List what `missing=` names: a time, a (from, through) pair, or several of them."""
    if missing is None:
        return []
    is_pair = isinstance(missing, tuple) and len(missing) == 2 and np.ndim(missing[0]) == 0
    several = isinstance(missing, Iterable) and not isinstance(missing, str) and not is_pair
    return list(missing) if several else [missing]


EVENT_OPTIONS = tuple(field.name for field in fields(EventOptions))
