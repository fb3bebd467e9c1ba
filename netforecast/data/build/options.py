"""The options with which a table of events is read."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
import pandas as pd

from netforecast.data.io.times import parse_times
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
        return self

    def parse_times(self, column: pd.Series) -> np.ndarray:
        """Read a column of times as these options spell them."""
        return parse_times(
            column,
            unit=self.unit,
            dayfirst=self.dayfirst,
            time_format=self.time_format,
            decimal=self.decimal,
        )


EVENT_OPTIONS = tuple(field.name for field in fields(EventOptions))
