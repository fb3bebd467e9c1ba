"""The netseer preset beside R's netseer, at the first origin of each task.

`speed` times both sides with their defaults. `agreement` cross-checks options 4 to 8.
"""

import os
import pickle
import time
from pathlib import Path

import pandas as pd

import netforecast as nf
from benchmarks.tasks import TASKS, argument_parser, geometric_mean, load
from benchmarks.timing import median_seconds
from netforecast.r.checking import check_reply

SIMULATORS = {"linear": nf.simulate_linear, "exponential": nf.simulate_exponential}


def first_origin(data, name):
    if name in SIMULATORS:
        return SIMULATORS[name](seed=0)
    return load(data, name)[: TASKS[name].origins[0]]


def speed(arguments):
    rows = {}
    for name in arguments.tasks or TASKS:
        series = first_origin(arguments.data, name)

        def ours(series=series):
            return nf.FluxBalance.netseer().fit(series).forecast().edges

        wall, began = median_seconds(ours), time.process_time()
        ours()
        cpu = time.process_time() - began
        values = nf.r.Netseer(time_limit=arguments.time_limit).fit(series).run(1).values
        theirs = [values.get(key, [float("nan")])[0] for key in ("seconds", "cpu_seconds")]
        rows[name] = theirs[0], wall, theirs[0] / wall, theirs[1], cpu, theirs[1] / cpu
        print(name, *(f"{value:.4g}" for value in rows[name]), flush=True)
    table = pd.DataFrame(rows, ["R s", "ours s", "ratio", "R CPU", "ours CPU", "CPU ratio"]).T
    print(table.round(3).to_string(na_rep="no answer"))
    if len(answered := table.dropna()):
        for column in ("ratio", "CPU ratio"):
            print(f"Geometric mean of the {column}: {geometric_mean(answered[column]):,.0f}")


def agreement(arguments):
    arguments.cache.mkdir(parents=True, exist_ok=True)
    os.environ["R_PROFILE_USER"] = str(Path(__file__).with_name("netseer_fits.R"))
    rows = {}
    for name in arguments.tasks or [*SIMULATORS, *(t for t in TASKS if t != "bitcoin-otc")]:
        series = first_origin(arguments.data, name)
        os.environ["NETSEER_FITS"] = str(arguments.cache / f"{name}.rds")
        for option in range(8, 3, -1):
            model = nf.r.Netseer(weights_opt=option, time_limit=arguments.time_limit)
            saved = arguments.cache / f"{name}-{option}.pickle"
            if not saved.exists():
                saved.write_bytes(pickle.dumps(model.fit(series).run(1)))
            check = check_reply(series, 1, model, pickle.loads(saved.read_bytes()))
            both = check["netseer"].map("{:.8g}".format) + check["netforecast"].map(
                "/{:.8g}".format
            )
            rows[name, option] = {
                **both[
                    ["node count", "new nodes' degree", "edge bound", "candidates", "objective"]
                ],
                "degree bounds": check.loc["degree bounds", "note"],
                "differ": ", ".join(check.index[check["verdict"] == "differ"]),
                "R finished": not check.failure,
            }
    print("Each pair of values is netseer's/ours.")
    print(pd.DataFrame(rows).T.to_string())


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.add_argument("what", choices=["speed", "agreement"])
    parser.add_argument("--tasks", nargs="+", choices=[*TASKS, *SIMULATORS])
    parser.add_argument("--time-limit", type=float, default=330, help="seconds for one run of R")
    parser.add_argument("--cache", type=Path, default=Path("build/netseer"), help="for R's answers")
    arguments = parser.parse_args()
    {"speed": speed, "agreement": agreement}[arguments.what](arguments)
