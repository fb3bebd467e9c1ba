"""Reading a dynamic GEXF file, as Gephi and NetworkX write it, as a table of spells."""

from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
import pandas as pd
import pyarrow as pa

from netforecast.data.io.cells import TEXT, as_integers
from netforecast.data.io.columns import numbers_or_nan
from netforecast.data.io.files import File, read_bytes
from netforecast.data.io.tables import Table
from netforecast.errors import DataError

NOTE = "The nodes' own times and attributes, and the edges' attributes, were not used."


def read_gexf(path: File) -> tuple[Table, dict[str, Any]]:
    """Return a row for each spell of an edge, and the options that the file implies.

    NetworkX's reader is not used, since it drops timestamps and open ends.
    """
    try:
        graph = ElementTree.fromstring(read_bytes(path).lstrip()).find("{*}graph")
    except SyntaxError as error:
        raise DataError(f"This cannot be read as a .gexf file: {error}.") from error
    edges = [] if graph is None else graph.findall("{*}edges/{*}edge")
    rows = [
        (edge.get("source"), edge.get("target"), *spell, edge.get("weight", "1"))
        for edge in edges
        for spell in _spells(edge)
    ]
    frame = pd.DataFrame(rows, columns=["source", "target", "time", "until", "closed", "weight"])
    if graph is None or frame[["time", "until"]].isna().all(axis=None):
        raise DataError(
            "The edges of this GEXF file have no times. Give each a start or a timestamp, or "
            "export a GraphML file for each snapshot."
        )
    closed = frame.pop("closed").to_numpy(bool)
    if not graph.get("timeformat", "").startswith("date"):
        start, end = (numbers_or_nan(frame[name], ".") for name in ("time", "until"))
        frame["time"], frame["until"] = start, np.where(closed, np.nextafter(end, np.inf), end)
    frame["time"] = frame["time"].fillna(pd.concat([frame["time"], frame["until"]]).dropna().min())
    if all(edge.get("weight") is None for edge in edges):
        del frame["weight"]
    labels = _labels(graph.findall("{*}nodes/{*}node"))
    for side in ("source", "target"):
        frame[side] = [labels.get(node, node) for node in frame[side]]
    kinds = {edge.get("type", graph.get("defaultedgetype")) for edge in edges}
    implied = {"until": "until", "directed": "directed" in kinds}
    return Table(frame.rename_axis("spell"), notes=(NOTE,)), implied


def _spells(edge: Element) -> Iterator[tuple[str | None, str | None, bool]]:
    """Yield each start and end, and whether the end belongs to the spell, as it does by default."""
    if edge.get("timestamps") or edge.get("intervals"):
        raise DataError("GEXF's lists of timestamps or intervals are not read. Export spells.")
    for spell in edge.findall("{*}spells/{*}spell") or [edge]:
        start = spell.get("start") or spell.get("startopen") or spell.get("timestamp")
        end = spell.get("end") or spell.get("timestamp")
        yield start, end or spell.get("endopen"), end is not None


def _labels(nodes: list[Element]) -> dict[str | None, Any]:
    """Name the nodes by their labels, if each has its own, or else by their ids."""
    ids = [node.get("id", "") for node in nodes]
    labels = [node.get("label", "") for node in nodes]
    names = labels if all(labels) and len(set(labels)) == len(labels) else ids
    return dict(zip(ids, as_integers(pa.array(names, TEXT)).to_pylist(), strict=True))
