"""Record the installed netseer's stages on simulated series: python tests/r/record.py"""

import gzip
import json
from pathlib import Path

import networkx as nx

import netforecast as nf

CASES = {
    "linear": (nf.simulate_linear(snapshots=16, nodes=15, edges=25, new_nodes=2, seed=1), 3),
    "exponential": (nf.simulate_exponential(snapshots=15, nodes=20, edges=30, seed=2), 1),
    "cumulative": (nf.simulate_exponential(snapshots=10, nodes=30, edges=50, deleted=0, seed=3), 1),
}

if __name__ == "__main__":
    recorded = {}
    for name, (series, h) in CASES.items():
        fits = {option: nf.r.Netseer(weights_opt=option).fit(series) for option in range(4, 9)}
        replies = {option: fit.run(h) for option, fit in fits.items()}
        assert not any(reply.failure for reply in replies.values())
        graphs = [nx.to_dict_of_lists(graph) for graph in series]
        recorded[name] = {
            "h": h,
            "graphs": [list(graph.items()) for graph in graphs],
            "stages": {option: reply.values for option, reply in replies.items()},
        }
    text = json.dumps(recorded, separators=(",", ":"))
    Path(__file__).with_name("netseer.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
