import datetime
import io
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import netforecast as nf
from netforecast.errors import DataError, OptionError

VERSION_1 = Path(__file__).with_name("version-1.nf")


def rewritten(folder, name, change):
    with zipfile.ZipFile(VERSION_1) as old, zipfile.ZipFile(folder / "changed.nf", "w") as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return folder / "changed.nf"


def test_version_1_is_still_read():
    series = nf.read_series(VERSION_1)
    assert list(map(str, series.times)) == ["2020-01", "2020-02", "2020-03"]
    assert series.labels.tolist() == [2, 10, "2", ("a", 1)]
    assert series.missing.tolist() == [False, True, False]
    assert list(series[-1].edges(data="weight")) == [("2", ("a", 1), 2.5)]
    assert series[-1].nodes[10] == {"title": "clerk"}
    with pytest.raises(OptionError, match="leave out period"):
        nf.read_series(VERSION_1, period="D")


def test_a_newer_version_is_refused(tmp_path):
    path = rewritten(tmp_path, "netforecast.json", lambda _: json.dumps({"version": 3}))
    with pytest.raises(DataError, match=r"version 3.*Upgrade"):
        nf.load(path)


def test_only_listed_kinds_and_plain_arrays_are_loaded(tmp_path):
    path = rewritten(tmp_path, "netforecast.json", lambda text: text.replace(b"Records", b"Path"))
    with pytest.raises(DataError, match="'Path', unknown"):
        nf.load(path)
    pickled = io.BytesIO()
    np.save(pickled, np.array([{}], object))
    with pytest.raises(DataError, match="damaged"):
        nf.load(rewritten(tmp_path, "0.npy", lambda _: pickled.getvalue()))


def test_damage_is_refused_or_harmless(tmp_path):
    whole, path = VERSION_1.read_bytes(), tmp_path / "damaged.nf"
    expected = repr(vars(nf.load(VERSION_1)))
    for position in range(0, len(whole), 37):
        path.write_bytes(whole[:position])
        with pytest.raises(DataError):
            nf.load(path)
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 0xFF]) + whole[position + 1 :])
        try:
            assert repr(vars(nf.load(path))) == expected
        except DataError as error:
            assert "damaged.nf" in str(error)


def test_values_keep_their_types(tmp_path):
    table = pd.DataFrame(
        {
            "group": pd.Categorical(["b", None], ["b", "a"], ordered=True),
            "count": pd.array([1, None], "Int64"),
            "text": ["x", None],
            "mixed": pd.array([1, "1"], object),
            "born": pd.to_datetime(["2020-01-01", None]).tz_localize("Asia/Tokyo"),
            "month": pd.period_range("2020-01", periods=2, freq="M"),
        },
        pd.Index([(1, "a"), 2], tupleize_cols=False, name="node"),
    )
    plain = {1: [None, (2.5, True), {3}], "t": pd.Timedelta("4h"), "p": pd.Period("2020Q1")}
    plain |= {"d": datetime.date(2020, 1, 1), "s": pd.Timestamp("2020-01-01 10:00+02:00")}
    series = replace(
        nf.simulate_linear(), step=(table, table["count"], csr_array(np.eye(2)), plain)
    )
    frame, column, matrix, values = nf.load(series.save(tmp_path / "a.nf")).step
    pd.testing.assert_frame_equal(frame, table)
    pd.testing.assert_series_equal(column, table["count"])
    assert np.array_equal(matrix.toarray(), np.eye(2))
    assert values == plain
    with pytest.raises(DataError, match="object cannot be saved"):
        replace(series, step=object()).save(tmp_path / "a.nf")
