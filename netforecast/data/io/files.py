"""Paths, archives and the text in a file, with errors that name the file."""

import bz2
import codecs
import gzip
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

from netforecast.errors import DataError, NetforecastError, OptionError

FilePath: TypeAlias = str | os.PathLike[str]
File: TypeAlias = Path | zipfile.Path
COMPRESSIONS: dict[str, Any] = {".gz": gzip, ".bz2": bz2, ".xz": lzma}
OTHER_FORMATS = {
    "UCINET's DL format": (".dl", r"(?i)dl[\s,]+n[rc]?\s*=?\s*\d"),
    "a Matrix Market file": (".mtx", "%%MatrixMarket"),
    "JSON": (".json .jsonl .ndjson", r'[\[\s]*\{\s*"'),
    "a Graphviz file": (".dot .gv", None),
    "a Pajek project": (".paj", None),
    "an Excel 97, binary or OpenDocument workbook": (".xls .xlsb .ods", None),
    "an R data file": (".rds .rda .rdata", None),
    "a Stata, SPSS or SAS file": (".dta .sav .sas7bdat", None),
    "a NumPy, pickle, Arrow or HDF5 file": (".npy .npz .pkl .pickle .feather .arrow .h5", None),
    "a tar, 7z, rar or zstd archive": (".tar .tgz .7z .rar .zst", None),
}
"""Formats that are not read, with their suffixes and how their text starts."""


def as_path(path: FilePath) -> Path:
    """Refuse anything but a path, and expand its ~."""
    if not isinstance(path, str | os.PathLike):
        raise DataError(f"This takes the path of a file, not a {type(path).__name__}.")
    return Path(path).expanduser()


def kind_of(path: File) -> str:
    """Return the suffix that tells a file's format, whether or not it is compressed."""
    name = Path(path.name.lower())
    return Path(name.stem).suffix if name.suffix in COMPRESSIONS else name.suffix


def locate(path: FilePath | File) -> File:
    """Return the path or, for a zip file, the one file or the folder that it holds."""
    if isinstance(path, zipfile.Path):
        return path
    path = as_path(path)
    if path.suffix.lower() != ".zip":
        return path
    with reading(path):
        inner: File = zipfile.Path(path)
        while inner.is_dir() and len(entries := data_files(inner)) == 1:
            inner = entries[0]
    return inner


def data_files(folder: File) -> list[File]:
    """List a folder without its hidden files, read-me and licence."""
    ignored = (".", "~", "__macosx", "readme", "license", "licence")
    return [path for path in folder.iterdir() if not path.name.lower().startswith(ignored)]


@contextmanager
def reading(path: File | str, *damage: type[Exception]) -> Iterator[None]:
    """Name the file in what goes wrong while it is read, including the given signs of damage."""
    faults: Any = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, *damage)
    try:
        yield
    except DataError as error:
        raise DataError(f"{path}: {error}") from error
    except NetforecastError:
        raise
    except faults as error:
        if reason := getattr(error, "strerror", None):
            raise DataError(f"Cannot read {path}: {reason}. Check the path.") from error
        raise DataError(
            f"{path} is damaged, or is not what its suffix says ({error}). Save or copy it again."
        ) from error


def read_bytes(path: File) -> bytes:
    """Return a file's contents, decompressed."""
    if path.is_dir():
        raise DataError("This holds several files. Give the path of one table, unzipped.")
    try:
        data = path.read_bytes()
    except RuntimeError as error:  # A zip file's password, or a method that Python lacks.
        raise DataError(f"{error}. Unzip it first.") from error
    compression = COMPRESSIONS.get(Path(path.name).suffix.lower())
    try:
        return compression.decompress(data) if compression else data
    except ValueError as error:  # How bz2 reports a truncated file.
        raise EOFError(error) from error


def read_utf8(path: File, encoding: str = "utf-8") -> bytes:
    """Return a file's text as UTF-8, and refuse one in a format that is known but not read."""
    data = read_bytes(path)
    for name, (suffixes, start) in OTHER_FORMATS.items():
        if kind_of(path) in suffixes.split() or (start and re.match(start.encode(), data)):
            raise DataError(f"This is {name}, which is not read. Export it as CSV or GraphML.")
    remedy = 'Give its encoding, such as encoding="cp1252" or "utf-16", or save it as UTF-8 CSV.'
    try:
        text = data if encoding == "utf-8" and data.isascii() else data.decode(encoding).encode()
    except (LookupError, TypeError) as error:
        raise OptionError(f'Unknown encoding {encoding!r}; try "cp1252" or "utf-16".') from error
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise DataError(f"Line {line} is not {encoding.upper()} text. {remedy}") from error
    if b"\0" in text:
        line = text.count(b"\n", 0, text.index(b"\0")) + 1
        raise DataError(f"Line {line} holds a NUL, so it is not {encoding.upper()} text. {remedy}")
    return text.removeprefix(codecs.BOM_UTF8)
