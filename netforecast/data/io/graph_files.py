"""Reading one graph from GML, GraphML or Pajek."""

import io
import re
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

import networkx as nx

from netforecast.data.io.files import File, kind_of, read_utf8, reading
from netforecast.errors import DataError

NAMED_BY = "netforecast: named by"
GML_NUMBER = re.compile(r'"[^"]*"|(?<=\s)([+-]?\d+(?=[eE][+-]?\d))|(?<=\s)([+-]?Inf|NaN)(?=\s)')
"""A string, or a number as igraph writes it and NetworkX would misread it: 5e-05, Inf, NaN."""
FAULTS = (nx.NetworkXError, SyntaxError, ValueError, LookupError, AttributeError, TypeError)
"""What NetworkX's parsers let through."""
PAJEK_FIELD = re.compile(r'"[^"]*"|\S+')


def read_graph_file(path: File, encoding: str = "utf-8", directed: bool | None = None) -> nx.Graph:
    """Read a graph in the format of its suffix. `directed` settles a symmetric Pajek matrix."""
    with reading(path):
        text, kind = read_utf8(path, encoding).decode(), kind_of(path)
        try:
            if kind == ".gml":
                return _from_gml(text)
            return _from_graphml(text) if kind == ".graphml" else _from_pajek(text, directed)
        except DataError:
            raise
        except FAULTS as error:
            raise DataError(f"This cannot be read as a {kind} file: {error}.") from error


def _from_gml(text: str) -> nx.Graph:
    text = GML_NUMBER.sub(lambda m: f"{m[1]}.0" if m[1] else m[2].upper() if m[2] else m[0], text)
    # NetworkX refuses parallel edges unless the file declares them, which igraph's never do.
    if not re.search(r"\bmultigraph\s+1", text):
        text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", text, count=1)
    return _named_by(nx.parse_gml(text, label=None), ("label", "name"))


def _from_graphml(text: str) -> nx.Graph:
    root = ElementTree.fromstring(text.lstrip())
    booleans = {key.get("id") for key in root.iterfind("{*}key[@attr.type='boolean']")}
    for data in root.iterfind(".//{*}data") if booleans else ():
        if data.get("key") in booleans:  # XML allows spaces around them, and NetworkX does not.
            data.text = (data.text or "").strip()
    graph = nx.read_graphml(io.StringIO(ElementTree.tostring(root, "unicode")))
    # igraph numbers the nodes n0, n1, ... anew in each file, and keeps their names apart.
    numbered = all(re.fullmatch(r"n\d+", node) for node in graph)
    return _named_by(graph, ("name", "label", "id")) if numbered else graph


def _named_by(graph: nx.Graph, attributes: tuple[str, ...]) -> nx.Graph:
    for attribute in attributes:
        names = nx.get_node_attributes(graph, attribute)
        if names and len(set(names.values())) == len(graph):
            for data in graph.nodes.values():
                del data[attribute]
            graph.graph[NAMED_BY] = attribute
            # igraph keeps every number as a double.
            whole = {n: int(x) for n, x in names.items() if isinstance(x, float) and x.is_integer()}
            return nx.relabel_nodes(graph, names | whole)
    return graph


def _from_pajek(text: str, directed: bool | None) -> nx.Graph:
    """Read Pajek's sections. NetworkX reads only one, and igraph gives all the last's direction."""
    names: dict[str, str] = {}
    links: dict[str, list[tuple[str, str, float]]] = {"*arcs": [], "*edges": [], "*matrix": []}
    section, row = "", 0
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        fields = [] if line.startswith("%") else PAJEK_FIELD.findall(line)
        if any(re.fullmatch(r"\[[\d*,-]+\]?", field) for field in fields[2:]):
            raise DataError(
                f"Line {number} has the time intervals of a temporal Pajek network, which are not "
                "read. Give a table of spells, or a file for each snapshot."
            )
        try:
            if fields and fields[0].startswith("*"):
                section, row = fields[0].lower(), 0
                if section == "*vertices":
                    names = {str(i): str(i) for i in range(1, int(fields[1]) + 1)}
            elif fields and section == "*vertices" and fields[0] in names:
                names[fields[0]] = fields[min(1, len(fields) - 1)].strip('"').replace("&#34;", '"')
            elif fields:
                row += 1
                found = _pajek_links(section, fields, row, len(names))
                links[section.removesuffix("list")] += [
                    (names[a], names[b], w) for a, b, w in found
                ]
        except (LookupError, ValueError) as error:
            raise DataError(
                f"Line {number} is no vertex, arc or edge of a Pajek file: {line[:80]!r}."
            ) from error
    if len(set(names.values())) < len(names) or not section:
        raise DataError("A Pajek file needs a section *Vertices, with a different name for each.")
    arcs, edges, cells = links.values()
    if not directed and set(cells) == {(b, a, weight) for a, b, weight in cells}:
        edges += [(a, b, weight) for a, b, weight in cells if a <= b]
    else:
        arcs += cells
    graph = nx.MultiDiGraph() if arcs else nx.MultiGraph()
    graph.add_nodes_from(names.values())
    graph.add_weighted_edges_from(arcs + edges + [(b, a, w) for a, b, w in edges if arcs])
    return graph


def _pajek_links(section: str, fields: list[str], row: int, n: int) -> Iterator[Any]:
    if section == "*matrix" and len(fields) == n:
        yield from ((str(row), str(j), float(x)) for j, x in enumerate(fields, 1) if float(x))
    elif section in ("*arcslist", "*edgeslist"):
        yield from ((fields[0], other, 1.0) for other in fields[1:])
    elif section in ("*arcs", "*edges"):
        weight = float(fields[2]) if fields[2:] and not fields[2].isalpha() else 1.0
        yield fields[0], fields[1], weight
    else:
        raise ValueError(section)
