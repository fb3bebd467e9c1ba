"""The files that the commands write. The writers load pandas, which `--help` can do without."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any


def check_outputs(
    inputs: Iterable[str | Path | None],
    *tables: Path | None,
    table_or_graph: Path | None = None,
    fit: Path | None = None,
) -> None:
    """Refuse, before the work, an output that cannot be written, or is an input or another."""
    from netforecast.data.io.writing import GRAPH_SUFFIXES, TABLE_SUFFIXES, check_output

    taken = list(inputs)
    for path, suffixes in [
        (table_or_graph, TABLE_SUFFIXES + GRAPH_SUFFIXES),
        *((table, TABLE_SUFFIXES) for table in tables),
        (fit, (".nf",)),
    ]:
        if path is not None:
            taken.append(check_output(path, taken, suffixes))


def write_table(table: Any, path: Path | None) -> None:
    """Write a table, if a file was asked for."""
    from netforecast.data.io import writing

    if path is not None:
        writing.write_table(table, path)
