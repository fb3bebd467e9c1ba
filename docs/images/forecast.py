"""Draw the README's picture: python docs/images/forecast.py"""

from pathlib import Path

import matplotlib.pyplot as plt
from PIL import Image

import netforecast as nf

fit = nf.FluxBalance().fit(nf.example("flights", end="2013-10-31"))
saturday = fit.forecast(h=2)
figure, axes = plt.subplots(1, 3, figsize=(11.5, 4.2), dpi=120, layout="constrained")
fit.plot("totals", totals="total_weight", h=7, history=21, ax=axes[0]).set_title(
    "Flights a day", weight="bold", size="medium"
)
saturday.plot("flows", ax=axes[1])
saturday.plot("network", view="links", ax=axes[2])
path = Path(__file__).with_suffix(".png")
figure.savefig(path)
Image.open(path).convert("RGB").quantize(96, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)
