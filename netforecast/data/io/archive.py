"""Saving and loading: one zip file of NumPy arrays and JSON, with no pickle.

To make a class saveable, derive it from `Saveable` and add it to `KINDS`, with any dataclass that
it holds. What is saved is the arguments of its constructor: a dataclass's fields, or else what its
`saved_arguments` returns.
"""

import dataclasses
import datetime
import importlib
import json
import zipfile
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
import pandas as pd

from netforecast.data.io.files import FilePath, as_path, kind_of, reading
from netforecast.data.io.tables import PARQUET, WORKBOOKS
from netforecast.data.io.writing import GRAPH_SUFFIXES, TABLE_SUFFIXES, atomic_path
from netforecast.errors import DataError, OptionError

VERSION = 2
CONTENTS = "netforecast.json"
DATA_SUFFIXES = (
    ".txt",
    ".dat",
    ".zip",
    ".gexf",
    *TABLE_SUFFIXES,
    *GRAPH_SUFFIXES,
    *WORKBOOKS,
    *PARQUET,
)
KINDS = {
    "GraphSeries": "netforecast.data.series",
    "Records": "netforecast.data.records",
    "UnobservedTies": "netforecast.data.unobserved",
    "CitationHistory": "netforecast.data.citations.history",
    "Egocentric": "netforecast.egocentric.model",
    "EgocentricFit": "netforecast.egocentric.fit",
    "Estimate": "netforecast.egocentric.newton",
    "Step": "netforecast.egocentric.online",
    "Terms": "netforecast.egocentric.terms",
    "TopicModel": "netforecast.egocentric.text",
    "DetGP": "netforecast.embeddings.detgp",
    "DetGPFit": "netforecast.embeddings.detgp_fit",
    "DetGPParameters": "netforecast.embeddings.detgp_fit",
    "WeightedEdges": "netforecast.embeddings.text_graph",
    "TTGWNN": "netforecast.embeddings.ttgwnn",
    "STHN": "netforecast.embeddings.sthn",
    "TAOA": "netforecast.embeddings.taoa",
    "TAOAFit": "netforecast.embeddings.taoa_fit",
    "TemporalFit": "netforecast.embeddings.temporal_fit",
}
"""Each class that a file may name, and its module. Nothing else is ever imported or called."""


class Saveable:
    """An object that `save` writes and `netforecast.load` reads."""

    def save(self, path: FilePath) -> Path:
        """Write one file that `netforecast.load` reads back, and return its path."""
        path = as_path(path)
        if kind_of(path) in DATA_SUFFIXES and path.exists():
            raise OptionError(f"Saving would overwrite the data in {path}. End the name in .nf.")
        encoder = _Encoder()
        contents = json.dumps({"version": VERSION, "value": encoder.encode(self)})
        with (
            atomic_path(path) as temporary,
            zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            archive.writestr(CONTENTS, contents)
            for number, array in enumerate(encoder.arrays):
                with archive.open(f"{number}.npy", "w", force_zip64=True) as file:
                    np.save(file, array, allow_pickle=False)
        return path

    def saved_arguments(self) -> dict[str, Any]:
        """Return the keyword arguments from which the class builds this object again."""
        return _fields(self)


def load(path: FilePath) -> Any:
    """Read a series, a citation history or a fit that its `save` wrote.

    Examples
    --------
    >>> import tempfile, netforecast as nf
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     len(nf.load(nf.simulate_linear().save(f"{folder}/series.nf")))
    20
    """
    path = as_path(path)
    faults = (LookupError, ValueError, TypeError, AttributeError, RuntimeError, TokenError)
    with reading(path, *faults), path.open("rb") as file:
        if file.read(2) != b"PK":
            raise DataError("save() did not write this file. For a table, use read_series.")
        with zipfile.ZipFile(file) as archive:
            contents = json.loads(archive.read(CONTENTS))
            if contents["version"] > VERSION:
                raise DataError(
                    f"This file has format version {contents['version']}, newer than the "
                    f"{VERSION} that this netforecast reads. Upgrade netforecast."
                )
            return _Decoder(archive).decode(contents["value"])


def _fields(value: Any) -> dict[str, Any]:
    return {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.init}


class _Encoder:
    """Turns a value into JSON, where whatever is not a scalar is a list [tag, part, ...]."""

    def __init__(self) -> None:
        self.arrays: list[np.ndarray] = []

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.number | np.bool_ | np.str_):
            value = value.item()
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, np.ndarray) and value.dtype != object:
            self.arrays.append(value)
            return ["array", len(self.arrays) - 1]
        tag, parts = _take_apart(value)
        return [tag, *map(self.encode, parts)]


def _take_apart(value: Any) -> tuple[str, Any]:
    name = type(value).__name__
    if KINDS.get(name) == type(value).__module__:
        return "kind", [
            name,
            value.saved_arguments() if isinstance(value, Saveable) else _fields(value),
        ]
    match value:
        case tuple():
            return "tuple", value
        case list():
            return "list", value
        case dict():
            return "dict", value.items()
        case np.ndarray() if value.ndim == 1:
            return "objects", value
        case pd.DataFrame():
            return "frame", [
                value.index,
                value.columns,
                *(pd.Index(c.array, dtype=c.dtype, tupleize_cols=False) for _, c in value.items()),
            ]
        case pd.Series():
            return "series", [value.to_frame(0), value.name]
        case pd.MultiIndex():
            return "levels", [value.get_level_values(level) for level in range(value.nlevels)]
        case pd.CategoricalIndex():
            return "categories", [value.codes, value.categories, value.ordered, value.name]
        case pd.PeriodIndex():
            return "periods", [value.asi8, str(value.dtype), value.name]
        case pd.Index():
            plain = isinstance(value.dtype, np.dtype)
            return "index", [
                value.to_numpy(None if plain else object),
                str(value.dtype),
                value.name,
            ]
        case pd.Period():
            return "period", [value.ordinal, value.freqstr]
        case _ if value is pd.NA or value is pd.NaT:
            return "missing", []
        case datetime.datetime() | np.datetime64():
            return "timestamp", [pd.Timestamp(value).isoformat()]
        case datetime.date():
            return "date", [value.isoformat()]
        case datetime.timedelta():
            return "duration", [pd.Timedelta(value).isoformat()]
        case _ if hasattr(value, "tocsr"):
            matrix = value.tocsr()
            return "sparse", [matrix.data, matrix.indices, matrix.indptr, matrix.shape]
    raise DataError(f"A {name} cannot be saved. Use numbers, text, dates and tables of them.")


@dataclasses.dataclass
class _Decoder:
    archive: zipfile.ZipFile

    def decode(self, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        tag, *parts = value
        if tag != "array":
            return _BUILDERS[tag](*map(self.decode, parts))
        with self.archive.open(f"{parts[0]}.npy") as member:
            array = np.lib.format.read_array(member, allow_pickle=False)
            member.read()  # Reading a member to its end checks its CRC.
        return array


def _kind(name: str, arguments: dict[str, Any]) -> Any:
    if name not in KINDS:
        raise DataError(f"This file holds a {name!r}, unknown to this netforecast. Upgrade it.")
    return getattr(importlib.import_module(KINDS[name]), name)(**arguments)


def _frame(index: pd.Index, names: pd.Index, *columns: pd.Index) -> pd.DataFrame:
    values = {i: pd.Series(column, dtype=column.dtype) for i, column in enumerate(columns)}
    return pd.DataFrame(values, range(len(index))).set_axis(index).set_axis(names, axis=1)


def _sparse(data: np.ndarray, indices: np.ndarray, starts: np.ndarray, shape: Any) -> Any:
    from scipy.sparse import csr_array

    return csr_array((data, indices, starts), shape)


_BUILDERS: dict[str, Any] = {
    "kind": _kind,
    "tuple": lambda *items: items,
    "list": lambda *items: list(items),
    "dict": lambda *items: dict(items),
    "objects": lambda *items: np.fromiter(items, object, len(items)),
    "frame": _frame,
    "series": lambda frame, name: frame[0].rename(name),
    "levels": lambda *levels: pd.MultiIndex.from_arrays(levels),
    "categories": lambda codes, categories, ordered, name: pd.Index(
        pd.Categorical.from_codes(codes, categories, ordered), name=name
    ),
    "periods": lambda ordinals, dtype, name: pd.Index(
        pd.arrays.PeriodArray(ordinals, dtype), name=name
    ),
    "index": lambda values, dtype, name: pd.Index(
        values, dtype=dtype, name=name, tupleize_cols=False
    ),
    "period": lambda ordinal, freq: pd.Period(ordinal=ordinal, freq=freq),
    "missing": lambda: None,
    "timestamp": pd.Timestamp,
    "date": datetime.date.fromisoformat,
    "duration": pd.Timedelta,
    "sparse": _sparse,
}
