"""From adjacency matrices to a series."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from netforecast.arrays import Floats, Ints
from netforecast.data.build.attributes import NodeTable, with_node_table
from netforecast.data.build.covariates import with_pair_table
from netforecast.data.build.snapshots import Snapshot, series_from_snapshots
from netforecast.data.build.waves import evenly_spaced
from netforecast.data.io.columns import encode_ids, match_ids
from netforecast.data.keys import contains, pack, union
from netforecast.data.labels import SIDES, label_index
from netforecast.data.periods import as_number
from netforecast.data.series import GraphSeries
from netforecast.data.unobserved import UnobservedTies
from netforecast.errors import DataError, OptionError, check_choice, warn


@dataclass(frozen=True)
class Wave:
    """A matrix's nodes, and the two positions among them and the value of each cell but zeros."""

    nodes: list[Hashable]
    ends: Ints
    values: Floats

    def is_symmetric(self) -> bool:
        """Tell whether each cell that was observed both ways equals its mirror image."""
        cells = sparse.csr_array((self.values, self.ends.T), (len(self.nodes),) * 2)
        return not np.nan_to_num((cells - cells.T).data).any()

    def has_unobserved_ties(self) -> bool:
        """Tell whether any cell off the diagonal is NaN."""
        return bool(np.isnan(self.values[self.ends[:, 0] != self.ends[:, 1]]).any())


def series_from_matrices(
    matrices: Iterable[Any],
    *,
    times: Iterable[Any] | None = None,
    cumulative: bool = False,
    directed: bool | None = None,
    bipartite: bool = False,
    closed: bool = False,
    weight: Any = None,
    impossible: Any = None,
    nodes: Any = None,
    pairs: Any = None,
) -> GraphSeries:
    """Read the cells of each matrix; None stands for a wave that was not recorded."""
    check_choice("value of directed", directed, (None, False, True))
    check_choice("value of bipartite", bipartite, (False, True))
    code = np.nan if impossible is None else as_number(impossible)
    if not code:
        raise OptionError(f"impossible= takes a number other than 0; got {impossible!r}.")
    table = NodeTable.of(nodes, {})
    ids, table_times = _ids_and_times(table)
    waves = _waves(matrices, None if bipartite else ids, bipartite)
    recorded = [wave for wave in waves if wave is not None]
    if times is None and len(table_times) == len(waves):
        times = table_times
    waves, times = evenly_spaced(waves, times)
    if cumulative and any(wave.has_unobserved_ties() for wave in recorded):
        raise OptionError(
            "With cumulative=True, a tie that was not observed would count as not yet formed. "
            "Leave the option out."
        )
    symmetric = not bipartite and all(wave.is_symmetric() for wave in recorded)
    has_directions = not bipartite and (not symmetric if directed is None else bool(directed))
    once = symmetric and not has_directions
    snapshots = [None if w is None else _snapshot(w, code, once, bool(weight)) for w in waves]
    series, members = series_from_snapshots(
        snapshots,
        times=times,
        cumulative=cumulative,
        directed=has_directions,
        bipartite=bipartite,
        closed=closed,
    )
    notes = [] if weight else _other_values(recorded, code)
    if not (symmetric or has_directions or bipartite):
        notes.append("Directions were set aside; directed=True keeps them.")
    unobserved = _unobserved(series, waves, members, code)
    series = replace(series, unobserved=unobserved, notes=(*notes, *series.notes))
    return with_pair_table(with_node_table(series, table), pairs)


def _ids_and_times(table: NodeTable | None) -> tuple[list[Hashable] | None, list[Any]]:
    """Return a node table's ids, in its own order unless they are consecutive, and its times."""
    if table is None:
        return None, []
    with table.named():
        column, times = table.ids_and_times()
        encode_ids(column)  # Refuses a blank id, before it could label a row.
    ids = column.drop_duplicates()
    if ids.dtype.kind in "iu" and ids.max() - ids.min() + 1 == len(ids):
        ids = ids.sort_values()
    return ids.tolist(), [] if times is None else sorted(times.dropna().unique())


def _waves(matrices: Any, ids: list[Hashable] | None, bipartite: bool) -> list[Wave | None]:
    is_one = isinstance(matrices, str) or getattr(matrices, "ndim", 3) != 3
    if is_one or not isinstance(matrices, Iterable):
        raise DataError("Give a list of matrices, oldest first. For files, use read_series.")
    waves, unlabelled_sizes = [], set()
    for t, matrix in enumerate(matrices):
        try:
            waves.append(None if matrix is None else _wave(matrix, ids, bipartite))
        except DataError as error:
            raise DataError(f"Matrix {t + 1}, counting from 1, {error}") from error
        if matrix is not None and all(labels is None for labels in _own_labels(matrix)):
            unlabelled_sizes.add(np.shape(matrix))
    if len(unlabelled_sizes) > 1:
        raise DataError("The matrices differ in size, so label their rows and columns.")
    if not any(waves):
        raise DataError("There are no matrices with anything observed. Give one for each wave.")
    return waves


def _own_labels(matrix: Any) -> tuple[pd.Index | None, pd.Index | None]:
    """Return a matrix's labels, with None for a side that is only numbered."""
    axes = getattr(matrix, "axes", (None, None))
    rows, columns = (None if isinstance(axis, pd.RangeIndex) else axis for axis in axes)
    return rows, columns


def _wave(matrix: Any, ids: list[Hashable] | None, bipartite: bool) -> Wave | None:
    is_frame = isinstance(matrix, pd.DataFrame)
    try:
        values = matrix.to_numpy(float, na_value=np.nan) if is_frame else matrix
        if not sparse.issparse(values):
            values = np.ma.filled(np.ma.asarray(values, float), np.nan)
        cells = sparse.coo_array(values, dtype=float)
        height, width = cells.shape
    except (TypeError, ValueError) as error:
        raise DataError(
            "is no table of numbers. Labels go in a DataFrame's index and columns."
        ) from error
    cells.sum_duplicates()
    cells.eliminate_zeros()
    if np.isinf(cells.data).any():
        raise DataError("has an infinite cell. Write 0 for no tie, or NaN for one not observed.")
    unknown = np.isnan(cells.data) & (bipartite | (cells.row != cells.col))
    if unknown.sum() == height * (width - (not bipartite)) > 0:
        return None
    rows, columns = getattr(matrix, "axes", (range(height), range(width)))
    if bipartite:
        nodes = [(side, x) for side, axis in zip(SIDES, (rows, columns), strict=True) for x in axis]
        column_position = height + np.arange(width)
    elif height != width:
        raise DataError(
            f"has {height} rows and {width} columns. If they are separate sets, give "
            "bipartite=True; if the file is an edge list, matrix=False."
        )
    else:
        nodes, column_position = _square_labels(matrix, list(rows), ids)
    if len(set(nodes)) < len(nodes):
        raise DataError("has a label twice. Give each node one row and one column.")
    return Wave(list(nodes), np.column_stack([cells.row, column_position[cells.col]]), cells.data)


def _square_labels(
    matrix: Any, numbers: list[Any], ids: list[Any] | None
) -> tuple[list[Any], Ints]:
    """Return the nodes in the rows' order, and the position among them of each column."""
    rows, columns = _own_labels(matrix)
    in_order = np.arange(len(numbers))
    if rows is None and columns is None:
        if ids is not None and len(ids) != len(numbers):
            raise DataError(
                f"has {len(numbers)} rows without labels, and the node table has {len(ids)} ids. "
                "Give it a row for each node."
            )
        return ids or numbers, in_order
    if rows is None or columns is None:
        return list(columns if rows is None else rows), in_order  # type: ignore[arg-type]
    position = match_ids(pd.Series(label_index(columns)), label_index(rows))
    if (position < 0).all():  # R calls the columns V1, V2, ...
        return list(rows), in_order
    if rows.is_unique and not np.array_equal(np.sort(position), in_order):
        raise DataError(
            "has other labels on its columns than on its rows. Make them the same or, if they "
            "are separate sets, give bipartite=True."
        )
    return list(rows), position


def _snapshot(wave: Wave, impossible: float, once: bool, weighted: bool) -> Snapshot:
    """Keep the cells that are ties; with `once`, only one of a cell and its mirror image."""
    ties = np.flatnonzero(~np.isnan(wave.values) & (wave.values != impossible))
    if once:
        low, high = np.sort(wave.ends[ties], axis=1).T
        ties = ties[np.unique(pack(low, high), return_index=True)[1]]
    return Snapshot(wave.nodes, wave.ends[ties], wave.values[ties] if weighted else None)


def _other_values(waves: list[Wave], impossible: float) -> list[str]:
    """Point out, also in a warning, cells that count as plain ties but may mean more."""
    values = np.unique(np.concatenate([w.values[w.ends[:, 0] != w.ends[:, 1]] for w in waves]))
    if not (others := values[~np.isnan(values) & (values != 1) & (values != impossible)]).size:
        return []
    note = (
        f'Cells such as {others[0]:g} count as plain ties. Give weight="weight" if they are '
        f"amounts, or impossible={others[0]:g} if that marks a tie that cannot exist."
    )
    warn(note)
    return [note]


def _unobserved(
    series: GraphSeries, waves: list[Wave | None], members: list[Ints], impossible: float
) -> UnobservedTies | None:
    """List the pairs without a tie, either way if undirected, whose cell is NaN or impossible."""
    found = []
    for t, wave in enumerate(waves):
        if wave is not None:
            source, target = members[t][wave.ends].T
            pairs, off_diagonal = series.pair(source, target), source != target
            barred = union(pairs[off_diagonal & (wave.values == impossible)])
            pairs = union(barred, pairs[off_diagonal & np.isnan(wave.values)])
            pairs = pairs[~contains(series.edges_at(t).pairs, pairs)]
            found.append((np.full(len(pairs), t), pairs, contains(barred, pairs)))
    ties = UnobservedTies(*map(np.concatenate, zip(*found, strict=True)))
    return ties or None
