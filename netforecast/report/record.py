"""A model's record on a series' own past, in sentences, pictures and a table."""

import numpy as np
import pandas as pd

from netforecast.baselines import BASELINES, DecayedCounts, LastSnapshot, RuleOfThumb
from netforecast.core.forecast import Forecast
from netforecast.errors import NetforecastError
from netforecast.evaluation.backtest import backtest
from netforecast.evaluation.results import Backtest
from netforecast.presentation import format_number
from netforecast.report.evaluation_plots import SCORES, SHARES, main_scores, telling_scores
from netforecast.report.observed import level_of
from netforecast.report.page import Picture, Section, picture
from netforecast.report.settings import model_name
from netforecast.report.wording import count, listed, percentage

TITLE = "How well it did before"
_RIVALS = {
    "last snapshot": LastSnapshot(),
    "decayed counts": DecayedCounts(),
    "rule of thumb": RuleOfThumb(),
}
_FEWEST_ORIGINS, _MOST_ORIGINS, _LEAST_PAST = 5, 10, 2
_LARGE = 100_000
_PLOT = 4.4, 3.7


def track_record(forecast: Forecast) -> Section:
    """Backtest a forecast's model against the simple baselines, or say why that cannot be done."""
    series, h = forecast.series, forecast.h
    most = _MOST_ORIGINS if len(series.records.pairs) < _LARGE else _FEWEST_ORIGINS
    wanted = min(max(len(series) // 3, _FEWEST_ORIGINS), most)
    origins = min(wanted, len(series) - h - _LEAST_PAST + 1)
    if origins < 1:
        reason = f"A backtest at horizon {h} needs {h + _LEAST_PAST} snapshots"
        return Section(
            TITLE, [f"This forecast is untested. {reason}, and there are {len(series)}."]
        )
    name = model_name(forecast.model)
    rivals = {label: rival for label, rival in _RIVALS.items() if rival != forecast.model}
    models = {name: forecast.model, **rivals}
    level = level_of(forecast)
    try:
        tested = backtest(models, series, h=[1, h], origins=origins, level=level)
    except NetforecastError as error:
        return Section(TITLE, [f"This forecast is untested. {error}"])
    rows = tested.table[(tested.table["model"] == name) & (tested.table["h"] == h)]
    made, failures = rows[rows["failure"].isna()], rows["failure"].dropna()
    failed = [f"{len(failures)} of the past forecasts failed. {why}" for why in failures[:1]]
    if made.empty:
        return Section(TITLE, ["This forecast is untested.", *failed])

    table = _comparison(tested, list(rivals)).query("h == @h").droplevel(["model", "h"])
    sentences = [
        f"The model made {count(len(made), 'forecast')} of the latest snapshots, "
        f"{count(h, 'period')} ahead and from earlier data alone. On each score, its rival is "
        f"the best of these baselines: {listed(list(rivals))}.",
        f"Against that rival it was {_outcome(table)}.",
        *_size_error(table),
        *_coverage(made, level),
        *failed,
    ]
    if getattr(forecast, "scenario", None) is not None:
        sentences.append("Those forecasts had no scenario.")
    caption = f"Mean scores at horizon {h}"
    return Section(TITLE, sentences, backtest_pictures(tested), {caption: _readable(table)})


def verdicts(tested: Backtest) -> list[str]:
    """Say, for each model and horizon, where it clearly beat the best baseline or lost to it."""
    rivals = [name for name, model in tested.models.items() if isinstance(model, BASELINES)]
    if len(rivals) in (0, len(tested.models)):
        rivals = [tested.baseline()]
    baseline = rivals[0] if len(rivals) == 1 else f"the best of {listed(list(map(str, rivals)))}"
    return [
        f"Against {baseline} at horizon {h}, {model} was {_outcome(rows)}."
        for (model, h), rows in _comparison(tested, rivals).groupby(["model", "h"], sort=False)
    ]


def backtest_pictures(tested: Backtest) -> list[Picture]:
    """Draw the main scores, by horizon if there are several, and any calibration."""
    kind, caption = "origins", "The score of each past forecast."
    if tested.table["h"].nunique() > 1:
        kind, caption = "errors", "Mean scores by horizon. Each faint dot is one past forecast."
    size = _PLOT[0], _PLOT[1] + 0.2 * ((len(tested.models) - 1) // 2)
    pictures = [picture(tested, kind, caption, len(main_scores(tested)), size)]
    if len(tested.calibration):
        caption = (
            "Pairs of nodes, grouped by their forecast probability, with 95% intervals. "
            "Probabilities that mean what they say lie on the line."
        )
        h = int(tested.calibration["h"].max())
        pictures.append(picture(tested, "calibration", caption, size=(size[0], size[1] + 0.5), h=h))
    return pictures


def _comparison(tested: Backtest, rivals: list[str]) -> pd.DataFrame:
    """Compare every other model, on each score, with the rival that did best on it."""
    skill = pd.concat(tested.skill(rival).assign(rival=rival) for rival in rivals)
    skill = skill[~skill.index.get_level_values("model").isin(rivals)]
    errors = skill.index.get_level_values("score").str.endswith("_error")
    margin = np.where(errors, -1, 1) * skill["difference"].to_numpy(float)
    closest = skill.iloc[np.argsort(margin, kind="stable")]
    skill = closest[~closest.index.duplicated()].reindex(skill.index.unique())
    skill = skill[skill.index.get_level_values("score").isin(telling_scores(tested))]
    lower_wins = skill.index.get_level_values("score").str.endswith("_error")
    clear = (skill["lower"] > 0) | (skill["upper"] < 0)
    side = np.where((skill["difference"] < 0) == lower_wins, "better", "worse")
    same = (skill["lower"] == 0) & (skill["upper"] == 0)
    return skill.assign(verdict=np.select([clear, same], [side, "same"], "unclear"))


def _size_error(table: pd.DataFrame) -> list[str]:
    return [
        f"Its number of edges was off by {percentage(row['mean'])} on average, and that of the "
        f"{row['rival']} by {percentage(row['baseline'])}."
        for _, row in table.filter(["edge_error"], axis=0).iterrows()
    ]


def _coverage(made: pd.DataFrame, level: float) -> list[str]:
    sentences = []
    if len(precision := made["new_edge_precision"].dropna()):
        sentences.append(
            f"Of the new edges that it drew between known nodes, "
            f"{percentage(precision.mean())} came about."
        )
    if len(held := made.get("edges_coverage", pd.Series()).dropna()):
        sentences.append(
            f"Its {level * 100:g}% interval held the true number of edges in {held.sum():.0f} of "
            f"{count(len(held), 'forecast')}."
        )
    return [" ".join(sentences)] if sentences else []


def _readable(table: pd.DataFrame) -> pd.DataFrame:
    written = pd.DataFrame(
        {
            name: row.map(percentage if name in SHARES else format_number, na_action="ignore")
            for name, row in table[["mean", "baseline", "lower", "upper"]].iterrows()
        },
        dtype="string",
    ).T
    columns = {
        "model": written["mean"],
        "best baseline": table["rival"],
        "its score": written["baseline"],
        "difference, 95% interval": written["lower"] + " to " + written["upper"],
        "verdict": table["verdict"],
    }
    return pd.DataFrame(columns).rename(index=SCORES).rename_axis("score")


def _outcome(table: pd.DataFrame) -> str:
    """Name the scores on which a model was clearly better, and those on which it was worse."""
    scores = table.index.get_level_values("score")
    parts = [
        f"clearly {verdict} on {listed([_mid_sentence(SCORES[score]) for score in clear])}"
        for verdict in ("better", "worse")
        if len(clear := scores[table["verdict"] == verdict])
    ]
    return ", but ".join(parts) or "not clearly better or worse"


def _mid_sentence(name: str) -> str:
    return f"the {name if name.startswith('F1') else name.lower()}"
