"""What a reader needs to make a result again: the model's options, the data and the versions."""

import dataclasses
import hashlib
import platform
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from netforecast.data.series import GraphSeries
from netforecast.evaluation.results import Backtest
from netforecast.report.page import Section

_PACKAGES = ("netforecast", "numpy", "scipy", "pandas", "numba", "cvxpy", "highspy")


def model_name(model: Any) -> str:
    """Return the name under which users make a model."""
    name = type(model).__name__
    return "FluxBalance.netseer" if name == "NetseerPreset" else name


def spelled(value: Any) -> str:
    """Write a model or an option as in Python, but a function by its name alone."""
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
        options = ", ".join(f"{name}={spelled(getattr(value, name))}" for name in names)
        return f"{model_name(value)}({options})"
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{spelled(k)}: {spelled(v)}' for k, v in value.items())}}}"
    if isinstance(value, tuple):
        return f"({', '.join(map(spelled, value))}{',' * (len(value) == 1)})"
    if isinstance(value, np.generic):
        return repr(value.item())
    if pd.api.types.is_list_like(value):
        return f"[{', '.join(map(spelled, value))}]"
    if type(value).__repr__ is object.__repr__ or callable(value):
        return getattr(value, "__name__", type(value).__name__)
    return repr(value)


def settings(result: Any, command: str | None) -> Section:
    """List the command, the model, the data and the versions behind a result."""
    facts = {} if command is None else {"Command": command}
    if isinstance(result, Backtest):
        table = result.table
        facts |= {f"Model {name}": spelled(model) for name, model in result.models.items()}
        design = {"h": table["h"].unique(), "origins": table["origin"].unique()}
        design |= {"window": result.window, "level": result.level}
        facts["Backtest"] = ", ".join(f"{name}={spelled(v)}" for name, v in design.items())
    for name, attribute in (("Model", "model"), ("Horizon", "h"), ("Scenario", "scenario")):
        if (value := getattr(result, attribute, None)) is not None:
            facts[name] = spelled(value)
    if isinstance(series := getattr(result, "series", result), GraphSeries):
        facts["Data"] = (
            f"{len(series):,} snapshots from {series.times[0]} through {series.times[-1]}, with "
            f"the fingerprint {fingerprint(series)}"
        )
    versions = [f"{package} {version(package)}" for package in _PACKAGES]
    facts["Versions"] = ", ".join([*versions, f"Python {platform.python_version()}"])
    return Section("Settings and versions", facts=facts)


def fingerprint(series: GraphSeries) -> str:
    """Hash a series' events, so that two readers can tell whether they hold the same."""
    digest = hashlib.sha256(bytes([series.cumulative, series.directed, series.bipartite]))
    for column in (*vars(series.records).values(), series.first_seen, series.missing):
        if column is not None:
            digest.update(np.ascontiguousarray(column).data)
    return digest.hexdigest()[:12]
