"""Saving and loading: one zip file of NumPy arrays and JSON, with no pickle.

A file holds plain values, and objects of the classes marked `@saveable`, each as the name of its
class and the arguments that build it. Those names and arguments are the format: once released, they
must go on loading. A file can name nothing else, and never says what to import.
"""

import dataclasses
import importlib
import json
import zipfile
from collections.abc import Iterator
from pathlib import Path
from tokenize import TokenError
from types import ModuleType
from typing import Any, TypeVar

import numpy as np

from netforecast.data.io.files import FilePath, as_path, kind_of, reading
from netforecast.data.io.tables import PARQUET, WORKBOOKS
from netforecast.data.io.values import BUILDERS, take_apart
from netforecast.data.io.writing import GRAPH_SUFFIXES, TABLE_SUFFIXES, atomic_path
from netforecast.errors import DataError, OptionError

VERSION = 2
CONTENTS = "netforecast.json"
PACKAGE = "netforecast"
UNSHARED = {"unshared": True}
"""Marks a field that is saved in its object's own file, and in none that only includes that."""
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

_SCALARS = (type(None), bool, int, float, str)
_KINDS: dict[str, type] = {}

Kind = TypeVar("Kind", bound=type)


def saveable(kind: Kind) -> Kind:
    """Let files hold objects of this very class.

    What is saved is a dataclass's fields, or else the dictionary that its method `saved_arguments`
    returns. Loading passes these by name to the class or, if it has one, to its class method
    `from_saved`, which is the place to accept the arguments of earlier releases.
    """
    taken = _KINDS.get(_name(kind), kind)
    assert taken.__module__ == kind.__module__, f"Two saveable classes are called {_name(kind)}."
    _KINDS[_name(kind)] = kind
    return kind


class Saveable:
    """An object that `save` writes and `netforecast.load` reads."""

    def save(self, path: FilePath) -> Path:
        """Write one file that `netforecast.load` reads back, and return its path.

        An older file at that path is replaced only once the new one is whole.
        """
        path = as_path(path)
        if kind_of(path) in DATA_SUFFIXES and path.exists():
            raise OptionError(f"Saving would overwrite the data in {path}. End the name in .nf.")
        encoder = _Encoder(self)
        contents = json.dumps({"version": VERSION, "value": encoder.encode(self)})
        with (
            atomic_path(path) as temporary,
            zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            archive.writestr(CONTENTS, contents)
            for number, array in encoder.arrays.values():
                with archive.open(f"{number}.npy", "w", force_zip64=True) as file:
                    np.save(file, array, allow_pickle=False)
        return path

    def saved_form(self) -> Any:
        """Return what a file holds in place of this object, if its class is not `@saveable`."""
        raise DataError(f"A {type(self).__name__} cannot be saved.")


def load(path: FilePath) -> Any:
    """Read a series, a citation history, a fit, a forecast or a backtest that its `save` wrote.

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


def is_saveable(value: Any) -> bool:
    """Tell whether a file can hold a value as it is."""
    return _KINDS.get(_name(type(value))) is type(value)


def is_portable(value: Any) -> bool:
    """Tell whether a value can be saved, and then loaded without any code of the user's."""
    encoder = _Encoder(value)
    try:
        encoder.encode(value)
    except DataError:
        return False
    return all(map(_is_ours, encoder.kinds))


def _is_ours(kind: type) -> bool:
    return kind.__module__.partition(".")[0] == PACKAGE


def _name(kind: type) -> str:
    """Name a class so that ours may move between modules, and a user's cannot pass for one."""
    return kind.__name__ if _is_ours(kind) else f"{kind.__module__}.{kind.__qualname__}"


class _Encoder:
    """Turns a value into JSON, where whatever is not a scalar is a list [tag, part, ...]."""

    def __init__(self, whole: Any) -> None:
        self.whole = whole
        self.arrays: dict[int, tuple[int, np.ndarray]] = {}
        self.kinds: set[type] = set()

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.number | np.bool_ | np.str_):
            value = value.item()
        if isinstance(value, _SCALARS):
            return value
        if isinstance(value, np.ndarray) and value.dtype != object:
            number, _ = self.arrays.setdefault(id(value), (len(self.arrays), value))
            return ["array", number]
        if is_saveable(value):
            self.kinds.add(type(value))
            return ["kind", _name(type(value)), self.encode(_arguments(value, value is self.whole))]
        if isinstance(value, Saveable):
            return self.encode(value.saved_form())
        tag, parts = take_apart(value)
        return [tag, *map(self.encode, parts)]


def _arguments(value: Any, is_whole: bool) -> dict[str, Any]:
    if hasattr(type(value), "saved_arguments"):
        return value.saved_arguments()
    fields = (f for f in dataclasses.fields(value) if is_whole or f.metadata != UNSHARED)
    return {f.name: getattr(value, f.name) for f in fields if f.init}


@dataclasses.dataclass
class _Decoder:
    archive: zipfile.ZipFile

    def decode(self, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        tag, *parts = value
        if tag == "kind":
            return self._build(*parts)
        if tag != "array":
            return BUILDERS[tag](*map(self.decode, parts))
        with self.archive.open(f"{parts[0]}.npy") as member:
            array = np.lib.format.read_array(member, allow_pickle=False)
            member.read()  # Reading a member to its end checks its CRC.
        return array

    def _build(self, name: str, encoded: Any) -> Any:
        # A class is registered once its module is imported. Most are public, or come with a public
        # class among their arguments, as a fit does with its model, which spares importing all.
        package = importlib.import_module(PACKAGE)
        if name in package.__all__:
            getattr(package, name)
        arguments = self.decode(encoded)
        if name not in _KINDS and not any(name in _KINDS for _ in _import_public(package)):
            remedy = "Import its module first." if "." in name else "Upgrade it."
            raise DataError(f"This file holds a {name!r}, unknown to this netforecast. {remedy}")
        return getattr(_KINDS[name], "from_saved", _KINDS[name])(**arguments)


def _import_public(package: ModuleType) -> Iterator[Any]:
    return (getattr(package, name) for name in package.__all__)
