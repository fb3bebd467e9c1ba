"""Run PyPI's netseer on a file of snapshots, and print the seconds that its forecast took.

This runs in the peer's own environment, so it imports nothing from netforecast.
"""

import sys
import time

import igraph
import numpy as np
from netseer.prediction import predict_graph

with np.load(sys.argv[1]) as saved:
    graphs = [
        igraph.Graph(int(nodes), saved[f"edges{t}"].tolist())
        for t, nodes in enumerate(saved["nodes"])
    ]
start = time.perf_counter()
predict_graph(graphs, h=1)
print(time.perf_counter() - start)
