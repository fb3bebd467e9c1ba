"""A formula as terms of syntax trees. Formulaic parses it, and nothing in it is ever run."""

import ast
import keyword
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from netforecast.errors import OptionError, check_choice
from netforecast.regression.vocabulary import FUNCTIONS, OPERATORS, STATISTICS, arguments_of

# Text stays as it is. Column names in backticks, and words such as `class`, are no Python names.
_TOKEN = re.compile(r"""("[^"]*"|'[^']*')|`([^`]*)`|(?<![\w.])(?:np\.)?([^\W\d][\w.]*)|\^""")
_PLACEHOLDER = re.compile(r"__column(\d+)__")
_STRUCTURE = ast.Call, ast.Name, ast.Constant, ast.BinOp, ast.UnaryOp, ast.Compare, ast.Load
_LONGEST = 10_000


@dataclass(frozen=True, eq=False)
class Formula:
    """Terms, each a product of factors. The intercept is the product of none.

    Attributes
    ----------
    factors : each factor's tree, by its text. The name of a quoted column starts with a backtick.

    Examples
    --------
    >>> Formula.parse("lag * same(class) - 1").terms
    [('lag',), ('same(class)',), ('lag', 'same(class)')]
    """

    terms: list[tuple[str, ...]]
    factors: dict[str, ast.expr]

    @classmethod
    def parse(cls, text: str) -> "Formula":
        """Read a formula, and refuse anything in it but the vocabulary and names of columns."""
        if not isinstance(text, str) or not text.strip() or len(text) > _LONGEST:
            raise OptionError(
                f'A formula is a line of text, such as "lag + same(sex)": {text!r:.80}'
            )
        quoted: list[str] = []

        def hide(token: re.Match[str]) -> str:
            word = token[3]
            if token[0] == "^":  # A power, as in R.
                return "**"
            if token[1] or (word and not keyword.iskeyword(word) and "." not in word):
                return token[1] or word
            if (spelling := word or token[0]) not in quoted:
                quoted.append(spelling)
            return f"__column{quoted.index(spelling)}__"

        def shown(hidden: str) -> str:
            return _PLACEHOLDER.sub(lambda found: quoted[int(found[1])], hidden)

        terms, factors = [], {}
        for term in _parsed(text, _TOKEN.sub(hide, _PLACEHOLDER.sub(r"`\g<0>`", text))):
            terms.append(tuple(map(shown, term)))
            for factor, tree in term.items():
                for node in ast.walk(tree):
                    if isinstance(node, ast.Name) and _PLACEHOLDER.fullmatch(node.id):
                        node.id = "`" + shown(node.id).strip("`")
                _check(tree, shown(factor))
                factors[shown(factor)] = tree
        return cls(terms, factors)

    @property
    def names(self) -> set[str]:
        """Every name of a statistic, function or column."""
        return {node.id for node in self._nodes() if isinstance(node, ast.Name)}

    @property
    def depth(self) -> int:
        """How many earlier snapshots the terms read."""
        calls = (node for node in self._nodes() if isinstance(node, ast.Call))
        lagged = (call for call in calls if ast.unparse(call.func) in STATISTICS)
        return max((ast.literal_eval(arg) for call in lagged for arg in call.args), default=1)

    def _nodes(self) -> Iterator[ast.AST]:
        return (node for tree in self.factors.values() for node in ast.walk(tree))


def _parsed(text: str, hidden: str) -> list[dict[str, ast.expr]]:
    import formulaic

    try:
        parsed = formulaic.Formula(hidden)
        if not isinstance(parsed, formulaic.SimpleFormula):
            raise OptionError(
                f"The formula {text!r} has several parts. Give the right side alone, since the "
                "outcome is the tie or its amount, and write | inside I(...)."
            )
        _check_powers(text, hidden)
        terms = [
            {f.expr: ast.parse(f.expr, mode="eval").body for f in term.factors if f.expr != "1"}
            for term in parsed
        ]
    except (formulaic.errors.FormulaicError, SyntaxError, RecursionError) as error:
        reason = str(error).splitlines()[0].split(" (<unknown>")[0].split(". ")[0]
        raise OptionError(
            f"Cannot read the formula {text!r}: {reason.rstrip('.')}. "
            "A column with spaces or signs in its name goes in `backticks`."
        ) from None
    if not terms:
        raise OptionError(f"The formula {text!r} has no term.")
    return terms


def _check_powers(text: str, hidden: str) -> None:
    """Refuse `x^2`, which R and Formulaic read as x crossed with itself, and so as x."""
    from formulaic.parser.algos.tokenize import tokenize

    for base, operator in pairwise(token.token for token in tokenize(hidden)):
        if operator == "**" and base != ")":
            raise OptionError(f"In {text!r}, put the power of a term inside I(...), as in I(x^2).")


def _is_logical(node: ast.AST) -> bool:
    # These bind more tightly than a comparison, which no user of R expects.
    return isinstance(getattr(node, "op", None), ast.BitAnd | ast.BitOr | ast.Invert)


def _check(tree: ast.expr, text: str) -> None:
    for node in ast.walk(tree):
        chained = isinstance(node, ast.Compare) and len(node.ops) > 1
        odd = isinstance(node, ast.Constant) and not isinstance(node.value, str | int | float)
        if isinstance(node, ast.Compare) and any(map(_is_logical, ast.iter_child_nodes(node))):
            raise OptionError(f"In {text!r}, put comparisons in brackets, as in (a > 0) & (b > 0).")
        if chained or odd or not isinstance(node, (*_STRUCTURE, *OPERATORS)):
            raise OptionError(
                f"Cannot use {text!r}. A term holds names, numbers, text in quotes, calls without "
                "keywords, + - * / ** %, single comparisons, and & | ~ between them."
            )
        if not isinstance(node, ast.Call):
            continue
        name = ast.unparse(node.func).lstrip("`")
        check_choice("function", name, [*STATISTICS, *FUNCTIONS])
        fewest, most = arguments_of(name)
        if not fewest <= len(node.args) <= most:
            count = most if fewest == most else f"{fewest} or {most}"
            raise OptionError(f"In {text!r}, {name} takes {count} argument{'s' * (most != 1)}.")
        for argument in node.args if name in STATISTICS else ():
            back = getattr(argument, "value", None)
            if not isinstance(back, int) or back < 1:
                raise OptionError(
                    f"In {text!r}, {name} takes only how many snapshots to look back, as {name}(2)."
                )
        node.func = ast.Name(name)
