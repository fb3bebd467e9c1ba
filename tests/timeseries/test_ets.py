import numpy as np
import pytest

from netforecast.errors import DataError
from netforecast.timeseries.ets import auto_ets

# From fable 0.5.0: model(ETS(y)), then the mean and the standard deviation at steps 1 and 3.
FABLE = {
    "12 19 31 40 48 61 70 79 92 100 109 121": ("A,A", 129.931, 149.8561, 1.485242, 1.485242),
    "30 33 36 41 44 50 54 61 66 74 80 89 97 108 118 131": (
        "M,A", 142.7374, 167.5694, 3.838999, 11.26709,
    ),
    "20 35 46 55 63 68 73 76 79 81 83 84 85 85 86 87": (
        "A,A", 88.00771, 90.02354, 1.792366, 6.65507,
    ),
    "52 49 51 55 48 50 53 47 51 50 54 49 52 50 48": ("M,N", 50.59942, 50.59942, 2.37951, 2.37951),
    "0 4 9 11 18 20 27 29 33 41 42 49 52 58 60": ("A,A", 65.43749, 74.24006, 1.430291, 1.430314),
}  # fmt: skip


@pytest.mark.parametrize("series", FABLE)
def test_forecasts_are_fables(series):
    kind, *expected = FABLE[series]
    fit = auto_ets(np.array(series.split(), float))
    assert fit.name == f"ETS({kind},N)"
    assert np.array(fit.forecast(3))[:, [0, 2]].ravel() == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("slope", [0, 5])
def test_an_exact_line_continues(slope):
    mean, sd = auto_ets(30 + slope * np.arange(20)).forecast(2)
    assert mean.tolist() == [30 + 20 * slope, 30 + 21 * slope]
    assert sd.tolist() == [0, 0]


@pytest.mark.parametrize("values", [[1, 2, 4, 3], [1, 2, np.nan, 4, 5], [[1, 2, 3, 4, 6]]])
def test_bad_input_is_refused(values):
    with pytest.raises(DataError, match="at least 5 finite"):
        auto_ets(values)
