"""Run PyPI's netseer on a file of snapshots, save its edges and print the seconds it took.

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
forecast = predict_graph(graphs, h=1)
print(time.perf_counter() - start)
np.save("forecast.npy", forecast.get_edgelist())
