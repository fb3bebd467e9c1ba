import numpy as np
import pytest

import netforecast as nf
from benchmarks.placebo._networks import simulate

SANDWICH = """
d <- read.csv(commandArgs(TRUE)[1])
fit <- glm(y ~ lag + back + age_i, binomial, d, control = list(epsilon = 1e-14))
meat <- function(cluster, keep = TRUE) crossprod(rowsum(sandwich::estfun(fit) * keep, cluster))
nodes <- Reduce(`+`, lapply(unique(d$i), function(g) meat(0 * d$i, d$i == g | d$j == g)))
pairs <- meat(paste(pmin(d$i, d$j), pmax(d$i, d$j)))
cat(sprintf("%.12g", diag(sandwich::sandwich(fit, meat. = (nodes - pairs) / nrow(d)))), "")
by_pair <- sandwich::vcovCL(fit, paste(pmin(d$i, d$j), pmax(d$i, d$j)), "HC0", cadjust = FALSE)
cat(sprintf("%.12g", diag(by_pair)))
"""

# tergm conditions on the earlier wave and cannot take NA there, so such pairs are NA in the later.
TERGM = """
suppressMessages(library(tergm))
arguments <- commandArgs(TRUE)
x <- scan(file.path(arguments[1], "x.txt"), quiet = TRUE)
waves <- array(scan(file.path(arguments[1], "waves.txt"), quiet = TRUE), c(length(x), length(x), 2))
before <- t(waves[, , 1]); after <- t(waves[, , 2])
after[is.na(before) | is.na(t(before))] <- NA
before[is.na(before)] <- 0
graphs <- lapply(list(before, after), function(m) {
  g <- network(replace(m, is.na(m), 0)); g[is.na(m)] <- NA; g %v% "x" <- x; g
})
terms <- ~ edges + edgecov(t(before)) + nodematch("x") + nodeicov("x")
fit <- suppressMessages(tergm(graphs ~ Form(terms) + Persist(terms), estimate = "CMLE"))
cat(sprintf("%.12g", c(coef(fit), sqrt(diag(vcov(fit))))))
"""


def test_clustered_errors_equal_those_of_sandwich(rscript, panel, written_out, tmp_path):
    written_out(panel).to_csv(tmp_path / "table.csv")
    printed = rscript(SANDWICH, tmp_path / "table.csv", packages=["sandwich"])
    dyadic, by_pair = np.array(printed.split(), float).reshape(2, -1)
    fit = nf.NetworkRegression("lag + reciprocity + sender(age)", cov_type="CR0").fit(panel)
    np.testing.assert_allclose(fit.bse**2, np.maximum(dyadic, by_pair), rtol=1e-6)
    assert (dyadic > by_pair).sum() >= 2


@pytest.mark.parametrize(
    ("name", "column"), [("simulated", "rank"), ("knecht", "sex"), ("s50", "alcohol")]
)
def test_formation_and_persistence_equal_tergm(request, rscript, matrices, tmp_path, name, column):
    if name == "simulated":
        series = simulate(50, 2, np.random.default_rng(0), hidden=0.05)
        series.attributes["rank"] = series.attributes["team"].map({"u": 1, "v": 2, "w": 3})
    else:
        folder = request.getfixturevalue("data_dir") / name
        series = nf.read_series(folder / "waves", nodes=folder / "nodes.csv", impossible=10)
        series = series[1:3]
    np.savetxt(tmp_path / "waves.txt", matrices(series).ravel())
    np.savetxt(tmp_path / "x.txt", series.attributes_at(0)[column].to_numpy(float))
    printed = rscript(TERGM, tmp_path, packages=["tergm"])
    params, errors = np.array(printed.split(), float).reshape(2, -1)
    terms = f"reciprocity + same({column}) + receiver({column})"
    fit = nf.NetworkRegression(formation=terms, persistence=terms, cov_type="nonrobust").fit(series)
    np.testing.assert_allclose(fit.params, params, atol=1e-5)
    np.testing.assert_allclose(fit.bse, errors, rtol=1e-3)
