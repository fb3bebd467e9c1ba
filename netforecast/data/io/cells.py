"""Giving a file's cells their type: integers where that loses nothing, and text otherwise."""

from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from netforecast.arrays import Ints

TEXT = pa.large_string()
GUARDED = r"[=+\-@'\s]"
"""What the cells start with that `write_table` puts an apostrophe before."""


def as_integers(cells: pa.Array) -> pa.Array:
    """Return text as int64 if that gives the same text back, unlike 007; or else unchanged."""
    characters, starts = _characters(cells)
    if characters.max(initial=0) > ord("9"):  # Arrow would read 0xFF.
        return cells
    try:
        cells[:20].cast(pa.int64())  # A failing cast of all the cells is slow.
        numbers = cells.cast(pa.int64())
    except pa.ArrowInvalid:
        return cells
    doubtful = np.flatnonzero(characters.take(starts) < ord("1"))
    if len(doubtful) and not numbers.take(doubtful).cast(TEXT).equals(cells.take(doubtful)):
        return cells
    return numbers


def joined_text(blocks: list[pa.Array]) -> pa.ChunkedArray:
    """Return a column as it was written, whichever of its blocks `as_integers` has changed."""
    return pa.chunked_array([block.cast(TEXT) for block in blocks], TEXT)


def typed_column(blocks: list[pa.Array]) -> Any:
    """Return int64 if every cell is a plain integer, or each is one with ".0"; or else text."""
    if all(block.type != TEXT for block in blocks):
        return np.concatenate(blocks)
    cells = joined_text(blocks)
    text = pa.chunked_array(map(trimmed, cells.chunks), TEXT)
    pointed = all(pc.all(pc.ends_with(part, ".0")).as_py() for part in (text[:1], text))
    digits = pc.utf8_slice_codeunits(text, 0, -2) if pointed else text
    numbers = [*takewhile(lambda block: block.type != TEXT, map(as_integers, digits.chunks))]
    if len(numbers) == digits.num_chunks:
        return np.concatenate(numbers)
    if any((_characters(block)[0] == ord("'")).any() for block in cells.chunks):
        guarded = pc.match_substring_regex(cells, rf"(?s)^'(?:{GUARDED}|.*\s$)")
        text = pc.if_else(guarded, pc.utf8_slice_codeunits(cells, 1), text)
    return pd.arrays.ArrowStringArray(text)


def trimmed(cells: pa.Array) -> pa.Array:
    """Take the spaces off both ends of each cell of text."""
    # As int8, the bytes of characters beyond ASCII are negative.
    may_have_spaces = _characters(cells)[0].min(initial=127) <= ord(" ")
    return pc.utf8_trim_whitespace(cells) if may_have_spaces else cells


def _characters(cells: pa.Array) -> tuple[Ints, Ints]:
    """Return the cells' bytes, end to end and without a copy, and where each cell starts."""
    _, offsets, data = cells.buffers()
    edges = np.frombuffer(offsets, np.int64, len(cells) + 1, 8 * cells.offset)
    return np.frombuffer(data or b"", np.int8, edges[-1]), edges[:-1]
