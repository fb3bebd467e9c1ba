"""Run the placebo tests of some kinds of fit, or of all."""

import importlib
import pkgutil

from benchmarks import placebo
from benchmarks.tasks import argument_parser

names = (module.name for module in pkgutil.iter_modules(placebo.__path__))
kinds = [name for name in names if not name.startswith("_")]
parser = argument_parser(placebo.__doc__)
parser.add_argument("kinds", nargs="*", help=f"any of {', '.join(kinds)}")
parser.add_argument("--runs", type=int, default=100, help="the fits on each network")
arguments = parser.parse_args()
for kind in arguments.kinds or kinds:
    module = importlib.import_module(f"{placebo.__name__}.{kind}")
    trials = list(module.trials(arguments.data, arguments.runs))
    for by_term in False, True:
        table = placebo.tabulate(trials, by_term)
        print(f"\n{kind}\n{table.to_string(float_format='{:.1f}'.format, na_rep='')}", flush=True)
