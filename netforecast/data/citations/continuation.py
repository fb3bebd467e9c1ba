"""Whether a history goes on from an earlier one."""

import numpy as np
import pandas as pd

from netforecast.data.citations.history import CitationHistory
from netforecast.data.keys import unpack
from netforecast.errors import DataError


def check_continues(longer: CitationHistory, earlier: CitationHistory, columns: list[str]) -> None:
    """Refuse a history unless it is the earlier one, with these columns, and then later papers."""
    if cause := _difference(longer, earlier, columns):
        raise DataError(
            f"This history does not go on from the one that was fitted: {cause}. It must hold the "
            "fit's own papers unchanged, and then only later papers; fit.history.extend adds new "
            "tables to them. Otherwise fit the model anew."
        )


def _difference(longer: CitationHistory, earlier: CitationHistory, columns: list[str]) -> str:
    if longer.dated != earlier.dated:
        return "one has dates and the other numbers"
    count = longer.clock.searchsorted(earlier.clock[-1], "right")
    old, new = earlier.labels.astype(str), longer.labels.astype(str)
    # Outside works come and go with the papers that cite them, which are the cause to name.
    lost, added = old[~earlier.outside].difference(new), new[:count][~longer.outside[:count]]
    if len(lost):
        return f"it lacks {len(lost):,} of the papers, such as {lost[0]!r}"
    if len(added := added.difference(old)):
        (last,) = earlier.show_times([-1])
        return f"it has {len(added):,} more papers up to {last}, such as {added[0]!r}"
    if longer.outside[:count].any() != earlier.outside.any():
        return "only one of the two holds outside works, so read both with the same outside="
    if len(others := old.difference(new).union(new[:count].difference(old))):
        return f"only one of the two cites {others[0]!r}"
    if (moved := longer.clock[new.get_indexer(old)] != earlier.clock).any():
        return f"the time of {old[moved][0]!r} differs"
    if not old.equals(new[:count]):
        return "its ids are of another type, and sort differently"
    if len(pairs := np.setxor1d(longer.pairs[: longer.starts[count]], earlier.pairs)):
        return f"the references of {old[unpack(pairs)[0][0]]!r} differ"
    if longer.text[:count] != earlier.text:
        return "the papers' text differs"
    for name in columns:
        if name not in longer.attributes:
            return f"it lacks the column {name!r}"
        if not _same(longer.attributes[name][:count], earlier.attributes[name]):
            return f"the column {name!r} differs"
    if not pd.DataFrame(longer.topics)[:count].equals(pd.DataFrame(earlier.topics)):
        return "the topics differ"
    return ""


def _same(one: pd.Series, other: pd.Series) -> bool:
    return np.array_equal(*(each.astype(object).fillna("") for each in (one, other)))
