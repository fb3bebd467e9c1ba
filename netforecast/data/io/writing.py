"""Writing files whole or not at all, with labels that stay text."""

from __future__ import annotations

import csv
import io
import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from netforecast.data.io.cells import GUARDED
from netforecast.data.io.files import COMPRESSIONS, FilePath, as_path, kind_of
from netforecast.data.labels import SIDES, is_sided
from netforecast.errors import DataError, OptionError
from netforecast.garbage import collection_paused

if TYPE_CHECKING:
    import networkx as nx

TABLE_SUFFIXES = (".csv", ".tsv")
GRAPH_SUFFIXES = (".graphml", ".gml")
NEEDS_QUOTES = re.compile(r"^[#%]|[\r\n\t;]")
"""Text that some reader would take, unquoted, for a comment or for the end of a cell or a row."""
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def check_output(
    path: FilePath, inputs: Iterable[FilePath | None] = (), suffixes: Collection[str] | None = None
) -> Path:
    """Refuse, before the work, an output that cannot be written or would replace an input."""
    path = as_path(path)
    if suffixes is not None and kind_of(path) not in suffixes:
        raise OptionError(
            f"Cannot tell how to write {path}: end its name in {' or '.join(suffixes)}."
        )
    target = Path(os.path.realpath(path))
    if not os.path.isdir(target.parent):  # noqa: PTH112 (Path.is_dir raises on a bad name)
        raise OptionError(
            f"Cannot write {path}: there is no folder {path.parent}. Create it first."
        )
    exists = os.path.exists(target)  # noqa: PTH110
    if exists and not target.is_file():
        raise OptionError(f"Cannot write {path}: it is a folder or a device. Name a file.")
    if not os.access(target.parent, os.W_OK) or (exists and not os.access(target, os.W_OK)):
        raise OptionError(f"Cannot write {path}: permission is denied. Choose another place.")
    for source in (as_path(each) for each in inputs if each is not None):
        if source.resolve() == target or (exists and source.exists() and source.samefile(target)):
            raise OptionError(f"Writing {path} would overwrite {source}. Choose another name.")
        if source.resolve() == target.parent:
            raise OptionError(
                f"{path} lies in the input folder, among the snapshots. Write it elsewhere."
            )
    return path


@contextmanager
def atomic_path(path: FilePath) -> Iterator[Path]:
    """Yield a temporary path, and move that file to `path` only once the block has succeeded."""
    target = check_output(path).resolve()
    try:
        # The file has its own name from the start, since gzip writes that into it.
        with tempfile.TemporaryDirectory(prefix=".", dir=target.parent) as folder:
            temporary = Path(folder, as_path(path).name)
            yield temporary
            with temporary.open("ab") as file:
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, temporary)
            temporary.replace(target)
    except OSError as error:
        raise DataError(
            f"Cannot write {path}: {error.strerror or error}. Any older file there is unchanged."
        ) from error


def write_table(table: pd.DataFrame, path: FilePath) -> Path:
    """Write CSV, or TSV by the suffix, that a spreadsheet shows as it is and `read_table` restores.

    An apostrophe goes before text that looks like a formula or a spoilt id, starts with an
    apostrophe, or has a space at either end. The index is written if it has a name or is more
    than the rows' numbers.
    """
    path = as_path(path)
    if not isinstance(table.index, pd.RangeIndex) or table.index.name is not None:
        table = table.reset_index(allow_duplicates=True)
    columns = [part for _, column in table.items() for part in _without_sides(column)]
    table = pd.concat(map(_guarded, columns), axis=1) if columns else table
    texts = (column.unique() for column in columns if not is_numeric_dtype(column))
    marked = any(NEEDS_QUOTES.search(str(value)) for value in chain(table.columns, *texts))
    with atomic_path(path) as temporary:
        table.to_csv(
            temporary,
            sep="\t" if kind_of(path) == ".tsv" else ",",
            header=[_guard(name) for name in table.columns],
            index=False,
            lineterminator="\n",
            quoting=csv.QUOTE_NONNUMERIC if marked else csv.QUOTE_MINIMAL,
        )
    return path


def _without_sides(column: pd.Series) -> list[pd.Series]:
    """Write bipartite labels as their ids, with a column of sides if the header does not tell."""
    if column.dtype != object or column.empty or not all(map(is_sided, column)):
        return [column]
    sides, ids = (pd.Series([label[i] for label in column], column.index, object) for i in (0, 1))
    ids = ids.rename(column.name)
    return [ids] if (sides == column.name).all() else [ids, sides.rename("side")]


def _guarded(column: pd.Series) -> pd.Series:
    if is_numeric_dtype(column):
        return column
    codes, distinct = pd.factorize(column)
    written = np.fromiter([*map(_guard, distinct), None], object)
    return pd.Series(written[codes], column.index, object, column.name)


def _guard(value: Any) -> Any:
    if isinstance(value, str) and "\0" in value:
        raise DataError(f"CSV cannot hold the NUL character in {value!r}. Write GML.")
    return f"'{value}" if isinstance(value, str) and GUARDED.match(value) else value


@collection_paused()
def write_graph(graph: nx.Graph, path: FilePath) -> Path:
    """Write GraphML or GML, by the suffix. Labels become text, and attributes plain values."""
    import networkx as nx

    path = check_output(path, suffixes=GRAPH_SUFFIXES)
    gml = kind_of(path) == ".gml"
    names = {node: _plain(_name(node), gml) for node in graph}
    if len(set(names.values())) < len(names):
        raise DataError('Two labels, such as 7 and "7", would be written alike. Rename one.')

    def plain(data: dict[str, Any]) -> dict[str, Any]:
        return {_gml_key(key) if gml else key: _plain(value, gml) for key, value in data.items()}

    written = type(graph)()
    for node, data in graph.nodes(data=True):
        side = {"bipartite": SIDES.index(node[0])} if is_sided(node) else {}
        written.add_nodes_from([(names[node], plain(data) | side)])
    written.add_edges_from(
        (names[a], names[b], plain(data)) for a, b, data in graph.edges(data=True)
    )
    opener = COMPRESSIONS.get(path.suffix.lower(), io).open
    with atomic_path(path) as temporary, opener(temporary, "wb") as file:
        if gml:
            nx.write_gml(written, file)
        else:
            nx.write_graphml(written, file, infer_numeric_types=True)
    return path


def _name(node: Any) -> str:
    return f"{node[0]}:{node[1]}" if is_sided(node) else str(node)


def _plain(value: Any, gml: bool) -> bool | int | float | str:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, bool | int | float):
        return value
    if not gml and NOT_XML.search(str(value)):
        raise DataError(
            f"GraphML cannot hold the control character in {value!r}. Write GML or CSV."
        )
    return str(value)


@cache
def _gml_key(name: Any) -> str:
    """Fit a name to GML, where only ASCII words are keys and four have a meaning of their own."""
    key = re.sub(r"[^A-Za-z0-9_ ]", lambda match: f"_{ord(match[0]):x}_", str(name)).replace(
        " ", "_"
    )
    if key in ("id", "label", "source", "target"):
        return f"{key}_"
    return key if key[:1].isalpha() else f"x{key}"
