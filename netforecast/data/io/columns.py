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

SYNONYMS = {
    "source": "source from sender src sourceid fromid fromnodeid senderid citing origin exporter "
    "citingpaper citingid citer u i",
    "target": "target to receiver recipient dst dest tgt targetid toid tonodeid receiverid "
    "recipientid cited destination importer citedpaper citedid reference v j",
    "time": "time date timestamp datetime ts t unixts unixtime year month week day period step "
    "snapshot when published publicationdate publicationyear pubyear",
    "node": "node id nodeid vertex paper paperid doi name",
    "text": "text abstract document",
}
SPOILT_BY_SPREADSHEET = r"(?:#(?:N/A|DIV/0!|REF!|VALUE!|NAME\?|NUM!|NULL!)|\d(?:\.\d+)?E\+\d\d)"


def plain_name(name: Hashable) -> str:
    """Reduce a header to what tells it apart: no case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", str(name)).casefold()


def matching_columns(names: Iterable[Hashable], role: str) -> list[Hashable]:
    """Return the headers that could play a role, such as "time"."""
    wanted = SYNONYMS.get(role, role).split()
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
    listed = ", ".join(map(repr, matches or table.columns[:12]))
    if matches:
        raise DataError(f"The columns {listed} could each be the {role}: choose one with {role}=.")
    absent = f"{role} column" if name is None else f"column {name!r}"
    raise DataError(f"There is no {absent}; the columns are {listed}. Name one with {role}=.")


def refuse_rows(column: pd.Series, bad: Mask, problem: str, remedy: str) -> NoReturn:
    """Raise a `DataError` that names the first bad row of a column, and counts the others."""
    rows = np.flatnonzero(bad)
    value = column.iloc[rows[:1]].tolist()[0]
    shown = "" if pd.isna(value) is True or value == "" else f" ({value!r})"
    others = f", as in {len(rows) - 1:,} more" if len(rows) > 1 else ""
    place = f"{row_name(column, rows[0])}{others}"
    raise DataError(f"Column {column.name!r} has {problem}{shown} in {place}. {remedy}")


def row_name(table: pd.Series | pd.DataFrame, position: int) -> str:
    """Name a row by its line, if it was read from a file, or else by its index."""
    return f"{'line' if table.index.name == 'line' else 'row'} {table.index[position]}"


def as_text(column: pd.Series) -> pa.Array:
    """Return a column as trimmed Arrow strings, where the parsers work on it whole."""
    text = pa.array(column.astype("string[pyarrow]"))
    return text if column.index.name == "line" else pc.utf8_trim_whitespace(text)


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
    parts = [_distinct_ids(column) for column in columns]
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
            f"Column {column.name!r} holds lists or the like. Give one id a row, as explode() does."
        ) from error
    if distinct.dtype == np.int64:
        return codes, distinct
    if infer_dtype(distinct) == "string":
        blank = distinct.str.strip() == ""
        if column.index.name == "line":
            _refuse_spoilt(column, codes, distinct)
    else:
        labels = distinct.tolist()
        blank = [isinstance(label, str) and not label.strip() for label in labels]
        # One missing value makes pandas hold integer ids as floats, also after it is dropped.
        distinct = label_index(
            int(x) if isinstance(x, float) and x.is_integer() else x for x in labels
        )
    # Missing values have the code -1, hence the last item.
    if (blanks := np.append(np.asarray(blank, bool), True)[codes]).any():
        refuse_rows(column, blanks, "a blank id", "Fill it in, or delete the row.")
    return codes, distinct


def _refuse_spoilt(column: pd.Series, codes: Ints, distinct: pd.Index) -> None:
    spoilt = np.asarray(distinct.str.fullmatch(SPOILT_BY_SPREADSHEET), bool)
    if spoilt.any():
        remedy = "Restore the id, and keep the column as text."
        refuse_rows(column, spoilt[codes], "an id that a spreadsheet has spoilt", remedy)


def parse_numbers(column: pd.Series, decimal: str | None = None) -> Floats:
    """Read a column as finite numbers, written with decimal points or decimal commas."""
    numbers = numbers_or_nan(column, decimal)
    if not np.isfinite(numbers).all():
        remedy = "Write a plain number there, or delete the row."
        refuse_rows(column, ~np.isfinite(numbers), "no readable number", remedy)
    return numbers


def numbers_or_nan(column: pd.Series, decimal: str | None = None) -> Floats:
    """Read the numbers of a column, with NaN for whatever else it holds."""
    if is_integer_dtype(column) and not column.hasnans:
        return column.to_numpy(np.int64)
    if is_numeric_dtype(column) or is_bool_dtype(column):
        return column.to_numpy(np.float64, na_value=np.nan)
    text = pc.replace_substring(as_text(column), "\u2212", "-")
    mark = decimal or _decimal_mark(column, text)
    readable = pc.match_substring_regex(text, _number_pattern(mark))
    text = pc.if_else(readable, text, None)
    text = pc.replace_substring_regex(text, f"[^0-9eE+{mark}-]", "")
    return pc.replace_substring(text, ",", ".").cast(pa.float64()).to_numpy(zero_copy_only=False)


def _number_pattern(mark: str) -> str:
    separator = "[, '\u00a0\u202f]" if mark == "." else "[. '\u00a0\u202f]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({separator}\d{{3}})+)"
    return rf"^[+-]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?$"


def _decimal_mark(column: pd.Series, text: pa.Array) -> str:
    has_comma = pc.match_substring(text, ",")
    if not pc.any(has_comma).as_py() and column.attrs.get("sep") != ";":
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
