"""What the factors of a formula come to for some cases."""

import ast
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints
from netforecast.core.glm import moments
from netforecast.data.keys import contains
from netforecast.data.series import GraphSeries
from netforecast.errors import DataError, OptionError, check_choice
from netforecast.pairs.history import ends
from netforecast.regression import vocabulary as words
from netforecast.regression.cases import Cases
from netforecast.regression.snapshots import Snapshots, tie_behind
from netforecast.regression.variables import Categories, Table, Values

_NODE_WORDS = (*words.OF_NODES, "node")
_WORDS = (*words.STATISTICS, *words.BUILT_IN)


class Sources:
    """All that terms read: a series' snapshots, and its tables of nodes and of pairs."""

    def __init__(self, series: GraphSeries) -> None:
        self.series, self.snapshots = series, Snapshots(series)
        self.nodes, self.pairs = Table(series.attributes), Table(series.pair_attributes)


@dataclass(frozen=True, eq=False)
class Evaluator:
    """Works out a checked syntax tree.

    Attributes
    ----------
    learnt : what the training cases fixed, such as a mean to subtract. Empty in training.
    draw : which completion of the snapshots to read.
    forecasting : whether a pair's own unobserved tie is drawn too, and not left missing.
    nodes : inside `sender(...)` and its like, the node of each case that names refer to.
    current : inside `current(...)`, covariates are read in the period explained.
    """

    sources: Sources
    cases: Cases
    learnt: dict[Any, Any]
    draw: int
    forecasting: bool
    nodes: Ints | None = None
    current: bool = False

    def __call__(self, tree: ast.expr) -> Values:
        match tree:
            case ast.Name(name):
                return self._named(name)
            case ast.Call(ast.Name(name), arguments):
                return self._called(name, arguments, tree)
            case ast.Compare(left, [ast.Eq() | ast.NotEq() as test], [ast.Constant(str(text))]):
                return self._is_level(left, text, isinstance(test, ast.Eq))
            case ast.Compare(left, [test], [right]):
                return self._applied(words.OPERATORS[type(test)], left, right)
            case ast.BinOp(left, operator, right):
                return self._applied(words.OPERATORS[type(operator)], left, right)
            case ast.UnaryOp(operator, operand):
                return self._applied(words.OPERATORS[type(operator)], operand)
            case ast.Constant(int(number) | float(number)):
                return np.full(len(self.cases.pairs), number, float)
        raise OptionError(
            f"The text {_text(tree)} can only follow == or !=, as in sex == 'F'. "
            "A column's name takes no quotes."
        )

    def _numbers(self, tree: ast.expr) -> Floats:
        values = self(tree)
        if isinstance(values, Categories):
            raise DataError(
                f"{_text(tree)} holds categories, such as {values.levels[:2].tolist()}, where "
                "numbers are needed. Use same(...), or compare it with one of them in quotes."
            )
        return values

    def _applied(self, function: Callable[..., np.ndarray], *trees: ast.expr) -> Floats:
        """Apply a function. What was missing stays so, and what it cannot work out is infinite."""
        arguments = [self._numbers(tree) for tree in trees]
        with np.errstate(all="ignore"):
            result = function(*arguments).astype(float)
        if function is not words.ELEMENTWISE["fill"]:
            result[np.isnan(result)] = np.inf
            result[np.isnan(arguments).any(axis=0)] = np.nan
        return result

    def _is_level(self, tree: ast.expr, text: str, equal: bool) -> Floats:
        values = self._categories(tree)
        levels = [*map(level_name, values.levels)]
        if not self.forecasting:  # The few pairs asked for may lack the level.
            check_choice(f"value of {_text(tree)}", text, levels)
        count = ((values.codes == [*levels, text].index(text)) == equal).sum(axis=0)
        return np.where((values.codes < 0).any(axis=0), np.nan, count)

    def _categories(self, tree: ast.expr) -> Categories:
        values = self(tree)
        return values if isinstance(values, Categories) else Categories.of(values)

    def _named(self, name: str) -> Values:
        sources, column = self.sources, name.lstrip("`")
        own, other = (sources.pairs, sources.nodes)[:: 1 if self.nodes is None else -1]
        if name in _WORDS and name in own.columns:
            raise OptionError(
                f"{name} is both a column and a term. Write `{name}` for the column, "
                f"and {name}() for the term."
            )
        if name in _WORDS:
            return self._called(name, [], ast.Name(name))
        if column not in own.columns and column in other.columns:
            raise OptionError(_misplaced(column, self.nodes is None))
        usable = [each for each in _WORDS if (each in _NODE_WORDS) == (self.nodes is not None)]
        if not own.columns and (self.nodes is not None or name != column):
            option = "pairs" if self.nodes is None else "nodes"
            raise OptionError(f"The series has no column {column!r}. Read it with {option}= too.")
        check_choice("term or column", column, [*usable * (name == column), *own.columns])
        ahead = self.current or own.columns[column] in sources.series.known
        times = self.cases.transitions[self.cases.steps, 0 if ahead else 1]
        keys = self.cases.pairs if self.nodes is None else self.nodes
        return own.read(column, keys, times, listed_only=self.nodes is None)

    def _called(self, name: str, arguments: list[ast.expr], tree: ast.expr) -> Values:
        if name in words.ELEMENTWISE:
            return self._applied(words.ELEMENTWISE[name], *arguments)
        if name in ("time", "gap"):
            target, origin = self.cases.transitions[:, :2].T
            return (target - origin * (name == "gap")).astype(float)[self.cases.steps]
        if name == "current":
            return replace(self, current=True)(arguments[0])
        if name == "C":
            return self._with_reference(*arguments)
        if name in ("center", "scale"):
            return self._standardised(self._numbers(arguments[0]), tree, name == "scale")
        if (name in _NODE_WORDS) != (self.nodes is not None):
            raise OptionError(_misplaced(name, self.nodes is None))
        _check_kind(name, self.sources.series)
        if name in words.OF_ENDS:
            return self._of_ends(name, arguments[0])
        if name == "node":
            assert self.nodes is not None
            labels = pd.Index([str(label) for label in self.sources.series.labels])
            return Categories(self.nodes[None], labels)
        return self._statistic(name, ast.literal_eval(arguments[0]) if arguments else 1)

    def _with_reference(self, tree: ast.expr, reference: ast.expr | None = None) -> Categories:
        values = self._categories(tree)
        if reference is None or self.forecasting:  # A forecast takes its levels from training.
            return values
        levels = [*map(level_name, values.levels)]
        first = level_name(getattr(reference, "value", _text(reference)))
        check_choice(f"value of {_text(tree)}", first, levels)
        order = np.argsort(np.array(levels) != first, kind="stable")
        return Categories(np.r_[np.argsort(order), -1][values.codes], values.levels[order])

    def _standardised(self, values: Floats, tree: ast.expr, scaled: bool) -> Floats:
        if tree not in self.learnt:
            self.learnt[tree] = moments(values, self.cases.weights)
        mean, deviation = self.learnt[tree]
        return (values - mean) / (deviation if scaled and deviation else 1)

    def _of_ends(self, name: str, tree: ast.expr) -> Values:
        if name in ("sender", "receiver"):
            return replace(self, nodes=self._ends[name == "receiver"])(tree)
        # The two ends are read as one variable, so that they share its levels and its scale.
        twice = self.cases.select(np.arange(len(self.cases.pairs)).repeat(2))
        pooled = replace(self, cases=twice, nodes=np.column_stack(self._ends).ravel())
        values = pooled._numbers(tree) if name == "difference" else pooled(tree)
        if isinstance(values, Categories):
            codes = values.codes.reshape(-1, 2).T
            if name == "both":
                return Categories(codes, values.levels)
            return np.where((codes < 0).any(axis=0), np.nan, codes[0] == codes[1])
        first, second = values[::2], values[1::2]
        with np.errstate(invalid="ignore"):
            if name == "same":
                return np.where(np.isnan(first + second), np.nan, first == second)
            return first + second if name == "both" else np.abs(first - second)

    def _statistic(self, name: str, back: int) -> Floats:
        series = self.sources.series
        if self.current:
            raise OptionError(
                f"current(...) is for covariates. {name} is always read off an earlier snapshot."
            )
        if name in ("activity", "popularity"):
            sent, received = (
                replace(self, nodes=end)._statistic(role if series.directed else "degree", back)
                for end, role in zip(self._ends, ("outdegree", "indegree"), strict=True)
            )
            has_roles = series.directed or series.bipartite
            return received if name == "popularity" else sent if has_roles else sent + received
        values, snapshots = np.empty(len(self.cases.pairs)), self.sources.snapshots
        read = snapshots.kept if self.forecasting else snapshots.at
        for t, rows in self.cases.by_snapshot(back):
            snapshot, pairs = read(t, self.draw), self.cases.pairs[rows]
            if self.nodes is not None:
                values[rows] = snapshot.of_nodes(name, self.nodes[rows])
                continue
            values[rows] = snapshot.of_pairs(name, pairs)
            if name in words.OF_TIES and not self.forecasting:
                values[rows][contains(series.unobserved_at(t), tie_behind(name, pairs))] = np.nan
        return values

    @property
    def _ends(self) -> tuple[Ints, Ints]:
        return ends(self.sources.series, self.cases.pairs)


def level_name(level: Any) -> str:
    """Write a category's value, and a whole number without its decimal point."""
    return f"{level:.15g}" if isinstance(level, float) else str(level)


def _text(tree: ast.expr) -> str:
    return ast.unparse(tree).replace("`", "")


def _misplaced(name: str, of_nodes: bool) -> str:
    if of_nodes:
        ways = ", ".join(f"{way}({name})" for way in words.OF_ENDS)
        return f"{name} describes nodes, and a term describes pairs. Use one of: {ways}."
    return f"{name} describes pairs, so it cannot stand inside sender(...), same(...) and the like."


def _check_kind(name: str, series: GraphSeries) -> None:
    if name == "amount" and not series.weighted:
        raise DataError("The term amount needs a weighted series. Read the data with weight=.")
    if name in words.DIRECTED and not series.directed:
        advice = "" if series.bipartite else " Read the data with directed=True, or drop the term."
        raise DataError(f"The term {name} needs a directed series.{advice}")
    if name in words.OF_PATHS and series.bipartite:
        raise DataError(f"Nodes on two sides share no partner, so {name} cannot be used.")
    if name in ("sender", "receiver", "popularity") and not (series.directed or series.bipartite):
        instead = "activity, the sum of both degrees" if name == "popularity" else "both(...)"
        raise DataError(
            f"An undirected tie has no sender or receiver, which {name} needs. Use {instead}, "
            "or read the data with directed=True."
        )
