"""The groups by which pictures colour and order the nodes."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from netforecast.arrays import Ints
from netforecast.data.series import GraphSeries
from netforecast.errors import DataError, check_choice
from netforecast.pairs.groups import group_table
from netforecast.report.style import INK

MOST_GROUPS = 15
# Paul Tol's muted scheme, which readers with the common kinds of colour blindness can tell apart.
_COLOURS = "#332288 #44AA99 #DDCC77 #CC6677 #88CCEE #117733 #AA4499 #999933 #882255".split()  # noqa: SIM905
_OTHERS = "#BBBBBB"


def usual_attribute(series: GraphSeries) -> Hashable | None:
    """Choose the first attribute that sorts the nodes into a few groups."""
    columns = group_table(series).items()
    return next((name for name, groups in columns if groups.nunique() <= MOST_GROUPS), None)


@dataclass(frozen=True, eq=False)
class Groups:
    """Each known node's group, the largest first. The last group holds all the other nodes."""

    attribute: Hashable | None
    codes: Ints
    names: list[str]

    @classmethod
    def of(cls, series: GraphSeries, by: Hashable, t: int) -> "Groups":
        """Group by an attribute's values at snapshot t: None picks one, and False none."""
        by = usual_attribute(series) if by is None else by
        if by is None or by is False:
            return cls(None, np.zeros(series.n_nodes, np.int64), [""])
        if series.attributes is None:
            raise DataError("The series has no node attributes to colour by; read it with nodes=.")
        check_choice("attribute", by, series.attributes.columns)
        values = series.attributes_at(t)[by].convert_dtypes().astype("string")
        sizes = values.value_counts().sort_index().sort_values(ascending=False, kind="stable")
        named = sizes.index[: len(_COLOURS)]
        rest = "(others)" if len(sizes) > len(named) else "(unknown)"
        names = [f"{by} {name}" if name.isdecimal() else name for name in named]
        return cls(by, named.get_indexer(values) % (len(named) + 1), [*names, rest])

    @property
    def colours(self) -> list[str]:
        """The colour of each group."""
        return [INK] if self.attribute is None else [*_COLOURS[: len(self.names) - 1], _OTHERS]
