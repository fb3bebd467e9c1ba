"""Draw the README's picture: python docs/images/forecast.py"""

from pathlib import Path

import matplotlib.pyplot as plt
from PIL import Image

import netforecast as nf

forecast = nf.FluxBalance().fit(nf.example("college")[:24]).forecast(h=3)
figure, axes = plt.subplots(1, 3, figsize=(11.5, 3.9), dpi=120, layout="constrained")
forecast.plot("totals", ax=axes[0])
forecast.plot("network", size=40, ax=axes[1:])
path = Path(__file__).with_suffix(".png")
figure.savefig(path)
Image.open(path).convert("RGB").quantize(96, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)
