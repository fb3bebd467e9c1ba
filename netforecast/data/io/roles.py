"""Tables of edges and of nodes: which column plays which role, and so which type it gets."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from itertools import compress, pairwise
from typing import Any

import pandas as pd

from netforecast.data.io.cells import may_hold, typed_attribute, typed_ids
from netforecast.data.io.columns import (
    NUMBER,
    SYNONYMS,
    VALUE,
    find_column,
    id_column,
    matching_columns,
    plain_name,
    refuse_rows,
)
from netforecast.data.io.header import SAMPLE_ROWS, shown
from netforecast.data.io.tables import Table
from netforecast.data.labels import SIDES
from netforecast.errors import DataError

ROLES = (*SIDES, "time", "until", "members", "weight")
JUDGED_ROWS = 10_000
WORDS, NUMBERS, DATES = range(3)


def as_events(table: Table, options: Mapping[str, Any]) -> Table:
    """Settle the columns of a table of events."""
    frame = table.frame
    if table.has_header or frame.empty:
        if "timeset" in map(plain_name, frame) and options.get("time") is None:
            raise DataError("The times are Gephi's timesets, which are not read. Export GEXF.")
    elif options.get("time") is None:
        table = _renamed(table, {_time_column(frame, options): "time"})
    return table if options.get("members") else _with_typed_ends(table, options)


def as_edges(table: Table, options: Mapping[str, Any]) -> Table:
    """Settle the columns of an edge list: without a header, source, target and perhaps weight."""
    frame = table.frame
    if frame.empty:
        return table
    if not table.has_header:
        if frame.shape[1] > 2 and options.get("source") is None:
            third = frame.iloc[:, 2]
            if _kind(third) == WORDS and not str(third.iloc[0]).startswith("{"):  # NetworkX's data.
                raise DataError(
                    f"There is no header, and the third column is no weight. {_shown(frame)} Put "
                    'quotes around names with spaces. If none has one, give source="1", target="2".'
                )
        table = _renamed(table, {} if "3" in _taken(options, SIDES) else {"3": "weight"})
    return _with_typed_ends(table, options)


def as_nodes(
    table: Table, options: Mapping[str, Any], papers: bool = False
) -> tuple[pd.DataFrame, Hashable]:
    """Return a table of nodes with typed attributes, and the name of its column of ids.

    With `papers`, text and titles stay words, and without a header the second column is the time.
    """
    if not table.has_header:
        table = _renamed(table, {"1": "node", "2": "time"} if papers else {})
    frame = table.frame
    if frame.empty or frame.columns.has_duplicates:
        return frame, None
    given = {role: options.get(role) for role in ("node", "time", "text")}
    named = {role: find_column(frame, role, n).name for role, n in given.items() if n is not None}
    key = named.get("node") or id_column(frame) or frame.columns[0]
    spelt = ["text", "title"] * papers + ["time"] * (options.get("time_format") is not None)
    as_written = {key, *named.values()}.union(*(matching_columns(frame, role) for role in spelt))
    typed = {
        n: typed_attribute(frame[n], table.decimal) for n in table.untyped if n not in as_written
    }
    return _with_typed_ids(replace(table, frame=frame.assign(**typed)), [key]).frame, key


def _renamed(table: Table, names: Mapping[Any, str]) -> Table:
    untyped = tuple(names.get(name, name) for name in table.untyped)
    return replace(table, frame=table.frame.rename(columns=names), untyped=untyped)


def _taken(options: Mapping[str, Any], roles: tuple[str, ...] = ROLES) -> set[str]:
    return {str(options.get(role)) for role in roles}


def _named_ends(table: Table, options: Mapping[str, Any]) -> Table:
    """Call the first columns that have no other role source and target, and say so."""
    taken = _taken(options)
    free = (name for name in table.frame if name.isdecimal() and name not in taken)
    sides = (side for side in SIDES if options.get(side) in (None, side))
    table = _renamed(table, dict(zip(free, sides, strict=False)))
    note = f"There is no header: every row is an edge, with the columns {', '.join(table.frame)}."
    return replace(table, notes=(*table.notes, note))


def _numbered_namesakes(table: Table, chosen: set[str]) -> Table:
    """Call a column by its number if it is chosen by that, and another has its name."""
    frame, old = table.frame, table.frame.columns
    is_shared = old.duplicated(keep=False)
    new = [str(i) if str(i) in chosen and is_shared[i - 1] else n for i, n in enumerate(old, 1)]
    is_text = old.isin(table.untyped) & (frame.dtypes != "int64").to_numpy()
    return replace(table, frame=frame.set_axis(new, axis=1), untyped=(*compress(new, is_text),))


def _time_column(frame: pd.DataFrame, options: Mapping[str, Any]) -> Hashable:
    """Choose the last of three columns or, as SocioPatterns writes it, the first."""
    taken = _taken(options)
    head = frame.iloc[:JUDGED_ROWS]
    kinds = {name: _kind(column) for name, column in head.items() if name not in taken}
    best = [name for name, kind in kinds.items() if kind == max([*kinds.values(), NUMBERS])]
    in_order = [name for name in best if _is_in_order(head[name])]
    if frame.shape[1] == 3:
        first, middle, last = frame.columns
        if len(ends := [name for name in best if name != middle or len(kinds) == 1]) == 1:
            return ends[0]
        early, late = (_overlap(head[middle], head[name]) for name in (first, last))
        if ends and (early > 2 * late or (last in in_order and early >= late)):
            return last
        leads = first in in_order and last not in in_order and not options.get("bipartite")
        if leads and late > 2 * early:
            return first
    if frame.shape[1] < 3 or not best:
        raise DataError(f"There is no header, and no column of times. {_shown(frame)} Add one.")
    if len(frame) == frame.shape[1] > 4:
        raise DataError("This looks like one adjacency matrix. Give the folder of all the waves.")
    pairs = pairwise(frame.columns[: 2 + (frame.columns[0] in best)])
    source, target = max(pairs, key=lambda pair: _overlap(head[pair[0]], head[pair[1]]))
    time = [name for name in (*frame, *best, *in_order) if name not in (source, target)][-1]
    raise DataError(
        f"There is no header to name the time. {_shown(frame)} Give the columns by number, such "
        f'as source="{source}", target="{target}", time="{time}".'
    )


def _kind(column: pd.Series) -> int:
    """Tell what most of a column's first cells are."""
    cells = [str(cell) for cell in column.iloc[:SAMPLE_ROWS]]
    kinds = [
        NUMBERS if NUMBER.fullmatch(c) else DATES if VALUE.fullmatch(c) and c != "NA" else WORDS
        for c in cells
    ]
    return max((NUMBERS, DATES, WORDS), key=kinds.count)


def _is_in_order(column: pd.Series) -> bool:
    return pd.to_numeric(column, errors="coerce").dropna().is_monotonic_increasing


def _overlap(one: pd.Series, other: pd.Series) -> float:
    """Return the Jaccard index of two columns' values, which is high for the ends of edges."""
    first, second = (set(column.astype(str)) for column in (one, other))
    return len(first & second) / len(first | second)


def _shown(frame: pd.DataFrame) -> str:
    return shown(frame.itertuples(index=False))


def _with_typed_ends(table: Table, options: Mapping[str, Any]) -> Table:
    if table.frame.empty:
        return table
    if not table.has_header:
        table = _named_ends(table, options)
    elif table.frame.columns.has_duplicates:
        table = _numbered_namesakes(table, _taken(options, SIDES))
    try:
        names = [find_column(table.frame, side, options.get(side)).name for side in SIDES]
    except DataError as error:
        has_no_name = not any(matching_columns(table.frame.columns, role) for role in SYNONYMS)
        hint = " If those are no names but a row, give header=False." * has_no_name
        raise DataError(f"{error}{hint} {_shown(table.frame)}") from error
    for group in [[name] for name in names] if options.get("bipartite") else [names]:
        table = _with_typed_ids(table, group)
    if names[1] in table.untyped and options.get("member_sep") is None:
        _refuse_lists(*(table.frame[name] for name in names))
    return table


def _with_typed_ids(table: Table, names: list[Any]) -> Table:
    names = [name for name in names if name in table.untyped]
    typed = typed_ids([table.frame[name] for name in names])
    frame = table.frame.assign(**dict(zip(names, typed, strict=True)))
    numbers = {name for name in names if frame[name].dtype.kind == "i"}
    return replace(table, frame=frame, untyped=tuple(n for n in table.untyped if n not in numbers))


def _refuse_lists(source: pd.Series, target: pd.Series) -> None:
    """Refuse a target such as "bob;cy" where bob and cy are nodes."""
    if not may_hold(target, b";,|"):
        return
    distinct = target.drop_duplicates()
    lists = distinct[distinct.str.contains(r"[^;,|][;,|][^;,|]")]
    ids = {"", *distinct, *map(str, source.unique())}
    for sep in ";,|":
        if found := [t for t in lists if sep in t and {*map(str.strip, t.split(sep))} <= ids]:
            remedy = (
                f'Give source="{source.name}", members="{target.name}", member_sep="{sep}" to '
                "link each; an empty member_sep= keeps it as one id."
            )
            refuse_rows(target, target.isin(found).to_numpy(), "a list of ids", remedy)
