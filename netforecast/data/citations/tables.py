"""From tables of citations, papers and topics to a `CitationHistory`."""

from collections.abc import Hashable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import chain
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from netforecast.arrays import Ints, Mask, Pairs
from netforecast.data.build.attributes import blank_as_missing, node_column
from netforecast.data.citations.history import CitationHistory, Table, on_clock
from netforecast.data.io.columns import (
    encode_ids,
    find_column,
    match_ids,
    matching_columns,
    parse_numbers,
    plain_name,
    refuse_rows,
)
from netforecast.data.io.files import FilePath, as_path, reading
from netforecast.data.io.roles import as_edges, as_nodes
from netforecast.data.io.tables import TABLE_OPTIONS, read_table, sheet_names
from netforecast.data.io.times import parse_times
from netforecast.data.keys import pack, union
from netforecast.data.labels import SIDES
from netforecast.errors import DataError, check_choice

COLUMN_OPTIONS = ("source", "target", "node", "time", "text")
TIME_OPTIONS = ("unit", "dayfirst", "time_format", "decimal")


def read_history(
    citations: Table,
    papers: Table,
    topics: Table | None,
    earlier: CitationHistory | None,
    options: Mapping[str, Any],
) -> CitationHistory:
    """Read the tables, as the continuation of an earlier history if there is one."""
    for name in options:
        check_choice("option", name, COLUMN_OPTIONS + TIME_OPTIONS + TABLE_OPTIONS)
    given = {"citations": citations, "papers": papers, "topics": topics}
    layouts = _layouts(given, options)
    with _opened("papers", papers, layouts) as (table, key):
        labels, times, attributes = _read_papers(table, key, earlier, options)
    with _opened("citations", citations, layouts, may_be_empty=earlier is not None) as (table, _):
        outside = np.zeros(len(labels), bool)
        if "outside" in attributes:
            marks = attributes["outside"].astype(str).str.lower() == "true"
            outside[len(labels) - len(attributes) :] = marks
        pairs, notes = _read_citations(table, labels, times, outside, earlier, options)
    shares = None
    if topics is not None:
        with _opened("topics", topics, layouts) as (table, key):
            shares = _read_topics(table, key, labels[len(labels) - len(attributes) :], options)
        if bare := int((shares.sum(axis=1) == 0).sum()):
            notes.append(f"Papers without topics, which match no other: {bare:,}.")
    if earlier is not None:
        pairs = np.concatenate([earlier.pairs, pairs])
        attributes = _append("papers' other columns", earlier.attributes, attributes)
        if shares is not None or earlier.topics is not None:
            shares = _append("topics", earlier.topics, shares)
    kept_notes = (*(earlier.notes if earlier else ()), *notes)
    return CitationHistory(labels, pd.Index(times), pairs, attributes, shares, kept_notes)


def _layouts(tables: Mapping[str, Table | None], options: Mapping[str, Any]) -> dict[str, Any]:
    """Give each file its options for `read_table`, with a sheet that its own workbook has."""
    sheets = {role: sheet_names(t) for role, t in tables.items() if isinstance(t, str | PathLike)}
    wanted = options.get("sheet")
    if wanted is not None and any(sheets.values()):
        check_choice("sheet", wanted, dict.fromkeys(chain(*sheets.values())))
    layouts = {}
    for role, names in sheets.items():
        own = next((name for name in names if plain_name(name) == role), None)
        layouts[role] = {**options, "sheet": wanted if wanted in names else own}
    return layouts


@contextmanager
def _opened(
    role: str, table: Table, layouts: Mapping[str, Any], may_be_empty: bool = False
) -> Iterator[tuple[pd.DataFrame, Hashable | None]]:
    """Yield a table, given as it is or by its path, and a file's column of papers."""
    naming: AbstractContextManager[None] = nullcontext()
    key = None
    if isinstance(table, str | PathLike):
        naming = reading(as_path(table))
        table, key = _read_file(role, table, layouts[role])
    with naming:
        if not isinstance(table, pd.DataFrame):
            raise DataError(f"The {role} must be a table or a path, not a {type(table).__name__}.")
        if len(table) == 0 and not may_be_empty:
            raise DataError(f"The table of {role} has no rows.")
        if table.columns.has_duplicates:
            raise DataError(f"Two columns of the {role} have the same name. Rename one.")
        yield table, key


def _read_file(role: str, path: FilePath, options: dict[str, Any]) -> tuple[pd.DataFrame, Any]:
    table = read_table(path, SIDES if role == "citations" else ("node",), **options)
    with reading(as_path(path)):
        if role == "citations":
            return as_edges(table, options).frame, None
        if role == "papers":
            return as_nodes(table, options, papers=True)
        return as_nodes(
            table, {"node": options["node"]} if options.get("node") in table.frame else {}
        )


def _read_papers(
    table: pd.DataFrame,
    key: Hashable | None,
    earlier: CitationHistory | None,
    options: Mapping[str, Any],
) -> tuple[pd.Index, np.ndarray, pd.DataFrame]:
    """Return all papers' labels and times, and the other columns of the table's own."""
    ids = node_column(table, options.get("node") or key)
    when = find_column(table, "time", options.get("time"))
    times = parse_times(when, **{name: options.get(name) for name in TIME_OPTIONS})
    attributes = _other_columns(table.drop(columns=[ids.name, when.name], errors="ignore"), options)
    columns = [ids] if earlier is None else [ids, pd.Series(earlier.labels)]
    (codes, *known), labels = encode_ids(*columns)
    rows = _distinct_rows(ids, codes, attributes.assign(**{" time": times}))
    rows = rows[np.lexsort((codes[rows], on_clock(times[rows])))]
    attributes = attributes.iloc[rows].reset_index(drop=True)
    if earlier is None:
        return labels[codes[rows]], times[rows], attributes

    if (again := np.isin(codes, known[0])).any():
        refuse_rows(ids, again, "a paper that is already in the history", "Give only new papers.")
    if (times.dtype.kind == "M") != earlier.dated:
        raise DataError("The new papers' times and the old must both be dates, or both numbers.")
    if (early := on_clock(times) <= earlier.clock[-1]).any():
        problem = f"a time that is not after the history's last, {earlier.times[-1]}"
        refuse_rows(when, early, problem, "Add all papers of one time together.")
    return labels[np.r_[known[0], codes[rows]]], np.r_[earlier.times, times[rows]], attributes


def _distinct_rows(ids: pd.Series, codes: Ints, values: pd.DataFrame) -> Ints:
    """Return one row for each paper, refusing a paper whose rows disagree."""
    repeated = pd.Series(codes).duplicated().to_numpy()
    if repeated.any():
        conflicts = repeated & ~values.astype(str).assign(**{" code": codes}).duplicated()
        if conflicts.any():
            problem = "a paper with two different rows"
            refuse_rows(ids, conflicts.to_numpy(), problem, "Keep one row for each paper.")
    return np.flatnonzero(~repeated)


def _other_columns(table: pd.DataFrame, options: Mapping[str, Any]) -> pd.DataFrame:
    words = {name: "title" for name in table if plain_name(name) == "title"}
    if options.get("text") is not None or matching_columns(table.columns, "text"):
        words[find_column(table, "text", options.get("text")).name] = "text"
    columns = {
        str(name).strip(): blank_as_missing(table[name])
        for name in table
        if name not in words and str(name).strip() not in ("title", "text")
    }
    for name, role in words.items():
        columns[role] = table[name].astype("string").fillna("").str.normalize("NFKC").astype(object)
    return pd.DataFrame(columns, index=table.index).reset_index(drop=True)


def _read_citations(
    table: pd.DataFrame,
    labels: pd.Index,
    times: np.ndarray,
    outside: Mask,
    earlier: CitationHistory | None,
    options: Mapping[str, Any],
) -> tuple[Pairs, list[str]]:
    ends = [find_column(table, role, options.get(role)) for role in ("source", "target")]
    citing, cited = (match_ids(column, labels) for column in ends)
    clock = on_clock(times)
    is_first = outside[cited] & ~np.isin(cited, citing)
    faults = {
        "by a paper that is not among the papers": citing < 0,
        "of a paper that is not among the papers": cited < 0,
        "by a paper that was in the history before": citing < (earlier.n_papers if earlier else 0),
        "of the citing paper itself": citing == cited,
        "of a paper of the same time": (clock[citing] == clock[cited]) & ~is_first,
        "of a later paper": clock[citing] < clock[cited],
    }
    kept, counts = np.ones(len(table), bool), {}
    for fault, rows in faults.items():
        counts[fault] = int((rows & kept).sum())
        kept &= ~rows
    pairs = union(pack(citing[kept], cited[kept]))
    counts["repeated"] = int(kept.sum()) - len(pairs)
    listed = ", ".join(f"{count:,} {fault}" for fault, count in counts.items() if count)
    if counts["of a later paper"] > len(pairs) or (len(pairs) == 0 and earlier is None):
        raise DataError(
            f"Only {len(pairs):,} citations go to an earlier paper; of the others, {listed}. Check "
            "that the source is the citing paper, and that both tables use the same ids."
        )
    left_out = f"Left out {len(table) - len(pairs):,} of {len(table):,} citations: {listed}."
    return pairs, [left_out] if listed else []


def _read_topics(
    table: pd.DataFrame, key: Hashable | None, labels: pd.Index, options: Mapping[str, Any]
) -> pd.DataFrame:
    """Return proportions for each label, in rows that add up to 1, or to 0 if none is given."""
    ids = node_column(table, options.get("node") if options.get("node") in table else key)
    values = {}
    for name in table.columns.drop(ids.name, errors="ignore"):
        values[str(name).strip()] = weights = parse_numbers(table[name], options.get("decimal"))
        if (weights < 0).any():
            remedy = "Topics are proportions or counts; embeddings will not do."
            refuse_rows(table[name], weights < 0, "a negative value", remedy)
    codes = match_ids(ids, labels)
    if not values or (codes < 0).all():
        raise DataError(
            "The topics need a column for each topic, and a column 'node' or an index with the "
            f"papers' ids, such as {labels[:3].tolist()}; the ids found are {ids.tolist()[:3]}."
        )
    given = pd.DataFrame(values, dtype=float)[codes >= 0]
    small = (given <= 1).all()
    if not small.all() and np.allclose(given.loc[:, small].sum(axis=1), 1, atol=0.01):
        stray = list(given.columns[~small])
        raise DataError(f"The topics add up to 1 without the columns {stray}. Delete these.")
    rows = _distinct_rows(ids[codes >= 0], codes[codes >= 0], given)
    shares = np.zeros((len(labels), len(values)))
    shares[codes[codes >= 0][rows]] = given.iloc[rows]
    totals = shares.sum(axis=1, keepdims=True)
    return pd.DataFrame(shares / np.where(totals > 0, totals, 1), columns=list(values))


def _append(what: str, old: pd.DataFrame | None, new: pd.DataFrame | None) -> pd.DataFrame:
    before, after = ([] if table is None else sorted(table.columns) for table in (old, new))
    if before != after:
        raise DataError(f"The {what} were {before[:12]} and are now {after[:12]}. Give the same.")
    return pd.concat([old, new], ignore_index=True)
