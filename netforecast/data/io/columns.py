"""Finding a table's columns, and reading ids and numbers from them."""

import re
from collections.abc import Hashable, Iterable
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import infer_dtype, is_bool_dtype, is_integer_dtype, is_numeric_dtype

from netforecast.arrays import Floats, Ints, Mask
from netforecast.data.labels import label_index, label_order
from netforecast.errors import DataError
from netforecast.threads import threaded_map

SYNONYMS = {
    "source": "source from sender src sourceid fromid fromnodeid senderid citing origin exporter "
    "citingpaper citingid citer ego u i",
    "target": "target to receiver recipient dst dest tgt targetid toid tonodeid receiverid "
    "recipientid cited destination importer citedpaper citedid reference alter v j",
    "time": "time date timestamp datetime ts t unixts unixtime year month week day period step "
    "snapshot when published publicationdate publicationyear pubyear",
    "node": "node id nodeid vertex paper paperid doi name",
    "text": "text abstract document",
}
CONVENTIONS = (
    {"source": "u", "target": "i", "time": "ts"},
    {"source": "tail", "target": "head", "time": "onset", "until": "terminus"},
)
"""Headers that mean something only together: DyGLib's, and those of R's networkDynamic."""
MINUS = "\u2212"
THOUSANDS = " '\u00a0\u202f"
"""What sets off thousands, besides a point or a comma."""
NUMBER = re.compile(rf"\s*[+{MINUS}-]?\d+([.,{THOUSANDS}]\d{{3}})*([.,]\d+)?([eE][+-]?\d+)?\s*")
NO_NUMBER = r"(?:-|\.\.?|#?n/?a|nan|null|none)?"
VALUE = re.compile(r"[+-]?\.?\d[\d.,:/ QTWZeE+-]*(?:[AP]M|UTC)?|NA|NaN|.*\b\d\d?\b.*\b\d{4}\b.*")
"""A number or a date, as opposed to a name."""


class UnusableRows(DataError):
    """Some rows, with these index labels, lack an id, a time or an amount."""

    rows: pd.Index
    cause: str


def plain_name(name: Hashable) -> str:
    """Reduce a header to what tells it apart: no case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", str(name)).casefold()


def convention_of(names: Iterable[Hashable]) -> dict[str, str]:
    """Return the name of each role if the headers follow one of the conventions."""
    plain = set(map(plain_name, names))
    return next((roles for roles in CONVENTIONS if plain.issuperset(roles.values())), {})


def matching_columns(names: Iterable[Hashable], role: str) -> list[Hashable]:
    """Return the headers that could play a role, such as "time"."""
    names = list(names)
    wanted = (convention_of(names).get(role) or SYNONYMS.get(role, role)).split()
    matches = [name for name in names if plain_name(name) in wanted]
    own = [name for name in matches if plain_name(name) == role]
    # "time" beside "date" may be the time of day, so there the role's own name settles nothing.
    rivalled = any(plain_name(name) in ("date", "datetime", "timestamp") for name in matches)
    return own if own and not rivalled else matches


def find_column(table: pd.DataFrame, role: str, name: Hashable | None = None) -> pd.Series:
    """Return the column of that name or number (from 1), or else the one that fits the role."""
    if table.columns.empty:
        raise DataError(f"The table is empty. It needs a header, and a column for the {role}.")
    if name is None:
        matches = matching_columns(table.columns, role)
    else:
        matches = [column for column in table.columns if column == name] or [
            column for column in table.columns if plain_name(column) == plain_name(name)
        ]
        if not matches and str(name).isdecimal() and 0 < int(str(name)) <= table.shape[1]:
            return table.iloc[:, int(str(name)) - 1]
    if len(matches) == 1:
        return table[matches[0]]
    if matches:
        number = table.columns.tolist().index(matches[0]) + 1
        raise DataError(
            f"The columns {', '.join(map(repr, matches))} could each be the {role}: choose one, "
            f'as with {role}="{matches[0] if table.columns.is_unique else number}".'
        )
    absent = f"{role} column" if name is None else f"column {name!r}"
    listed = ", ".join(map(repr, table.columns[:12]))
    raise DataError(f"There is no {absent}; the columns are {listed}. Name one with {role}=.")


def unused_columns(table: pd.DataFrame, used: Iterable[pd.Series]) -> list[str]:
    """Return a note that names a table's other columns, or none."""
    names = [column.name for column in used]
    unused = ", ".join(repr(name) for name in table.columns if name not in names)
    return [f"Columns not used: {unused}; weight= sums one as the edges' amounts."] * bool(unused)


def id_column(table: pd.DataFrame) -> Hashable | None:
    """Return the name of the column that calls itself the nodes' ids, as "name" does not."""
    if table.columns.has_duplicates:
        raise DataError("Two columns of the node table have the same name. Rename one.")
    names = [name for name in matching_columns(table.columns, "node") if plain_name(name) != "name"]
    return find_column(table[names], "node").name if names else None


def refuse_rows(
    column: pd.Series, bad: Mask, problem: str, remedy: str, *, unusable: bool = False
) -> NoReturn:
    """Raise a `DataError` that names the first bad row of a column, and counts the others."""
    rows = np.flatnonzero(bad)
    value = column.iloc[rows[:1]].tolist()[0]
    shown = "" if pd.isna(value) is True or value == "" else f" ({value!r})"
    others = f", as in {len(rows) - 1:,} more" if len(rows) > 1 else ""
    place = f"{row_name(column, rows[0])}{others}"
    cause = f"{column.name!r} has {problem}{shown} in {place}"
    error = (UnusableRows if unusable else DataError)(f"Column {cause}. {remedy}")
    if isinstance(error, UnusableRows):
        error.rows, error.cause = column.index[rows], f"column {cause}"
    raise error


def row_name(table: pd.Series | pd.DataFrame, position: int) -> str:
    """Name a row by its index, such as "line 7" in a file."""
    return f"{table.index.name or 'row'} {table.index[position]}"


def as_text(column: pd.Series) -> pa.Array:
    """Return a column as trimmed Arrow strings, where the parsers work on it whole."""
    return pc.utf8_trim_whitespace(pa.array(column.astype("string[pyarrow]")))


def encode_ids(*columns: pd.Series) -> tuple[list[Ints], pd.Index]:
    """Give the ids of some columns common codes, in the order of their sorted labels.

    A column of integers beside a column of text is read as text, so that 7 and "7" are one node.
    Small integers are their own codes, so some labels may be in none of the columns.
    """
    if all(column.dtype.kind == "i" and len(column) and not column.hasnans for column in columns):
        ids = [column.to_numpy(np.int64) for column in columns]
        largest = max(each.max() for each in ids)
        if min(each.min() for each in ids) >= 0 and largest < 2 * sum(map(len, ids)):
            return ids, pd.Index(np.arange(largest + 1), copy=False)
    parts = list(threaded_map(_distinct_ids, columns, None if len(columns[0]) > 50_000 else 1))
    distinct = [labels for _, labels in parts]
    if {infer_dtype(labels) for labels in distinct} == {"integer", "string"}:
        distinct = [label_index(map(str, labels)) for labels in distinct]
    labels = distinct[0].append(distinct[1:])
    if is_integer_dtype(labels) or infer_dtype(labels) == "string":
        ranks, labels = pd.factorize(labels, sort=True)
        labels = labels if is_integer_dtype(labels) else labels.astype(object)
    else:
        ordered = label_index(sorted(set(labels), key=label_order))
        ranks, labels = ordered.get_indexer(labels), ordered
    own_ranks = np.split(ranks, np.cumsum([len(own) for own in distinct])[:-1])
    return [rank[codes] for rank, (codes, _) in zip(own_ranks, parts, strict=True)], labels


def match_ids(column: pd.Series, labels: pd.Index) -> Ints:
    """Return the position in `labels` of each id in a column, or -1."""
    if len(labels) == 0:
        return np.full(len(column), -1)
    (wanted, known), both = encode_ids(column, pd.Series(labels))
    position = np.full(len(both), -1)
    position[known] = np.arange(len(labels))
    return position[wanted]


def _distinct_ids(column: pd.Series) -> tuple[Ints, pd.Index]:
    try:
        codes, distinct = pd.factorize(column)
    except TypeError as error:
        raise DataError(
            f'Column {column.name!r} holds lists. Read them with members="{column.name}".'
        ) from error
    if isinstance(distinct, pd.CategoricalIndex):
        distinct = distinct.categories[distinct.codes]
    if distinct.dtype == np.int64 and codes.min(initial=0) >= 0:
        return codes, distinct
    if infer_dtype(distinct) == "string":
        blank = distinct.str.strip() == ""
    else:
        labels = distinct.tolist()
        blank = [isinstance(label, str) and not label.strip() for label in labels]
        # One missing value makes pandas hold integer ids as floats, also after it is dropped.
        distinct = label_index(
            int(x) if isinstance(x, float) and x.is_integer() else x for x in labels
        )
    # Missing values have the code -1, hence the last item.
    if (blanks := np.append(np.asarray(blank, bool), True)[codes]).any():
        refuse_rows(column, blanks, "a blank id", "Fill it in, or delete the row.", unusable=True)
    return codes, distinct


def parse_numbers(column: pd.Series, decimal: str | None = None) -> Floats:
    """Read a column as finite numbers.

    `decimal` is "." or ","; or ".," if either is likely, so that 1.234 is in doubt; or None if it
    is a point unless the column has commas.
    """
    numbers = numbers_or_nan(column, decimal)
    if not np.isfinite(numbers).all():
        remedy = "Write a plain number there, or delete the row."
        refuse_rows(column, ~np.isfinite(numbers), "no readable number", remedy, unusable=True)
    return numbers


def numbers_or_nan(column: pd.Series, decimal: str | None = None) -> Floats:
    """Read the numbers of a column, with NaN for whatever else it holds."""
    if is_integer_dtype(column) and not column.hasnans:
        return column.to_numpy(np.int64)
    if is_numeric_dtype(column) or is_bool_dtype(column):
        return column.to_numpy(np.float64, na_value=np.nan)
    text = pc.replace_substring(as_text(column), MINUS, "-")
    mark = decimal if decimal in (".", ",") else _decimal_mark(column, text, bool(decimal))
    readable = pc.match_substring_regex(text, _number_pattern(mark))
    text = pc.if_else(readable, text, None)
    text = pc.replace_substring_regex(text, f"[^0-9eE+{mark}-]", "")
    return pc.replace_substring(text, ",", ".").cast(pa.float64()).to_numpy(zero_copy_only=False)


def _number_pattern(mark: str) -> str:
    separator = f"[,{THOUSANDS}]" if mark == "." else f"[.{THOUSANDS}]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({separator}\d{{3}})+)"
    return rf"^[+-]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?$"


def _decimal_mark(column: pd.Series, text: pa.Array, either: bool) -> str:
    if not either and not pc.any(pc.match_substring(text, ",")).as_py():
        return "."
    point, comma = (pc.match_substring_regex(text, _number_pattern(mark)) for mark in ".,")
    only_point, only_comma = (
        pc.sum(pc.and_not(a, b)).as_py() or 0 for a, b in [(point, comma), (comma, point)]
    )
    if only_point or only_comma:
        return "." if only_point >= only_comma else ","
    doubtful = pc.and_(point, pc.match_substring_regex(text, "[.,]")).fill_null(False)
    if pc.any(doubtful).as_py():
        problem = "a mark that may set off decimals or thousands"
        refuse_rows(column, np.asarray(doubtful), problem, 'Give decimal="." or decimal=",".')
    return "."
