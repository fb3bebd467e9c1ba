"""Record the run that the netseer vignette shows without R: python vignettes/recorded/record.py"""

from pathlib import Path

import netforecast as nf

series = nf.example("college")
check = nf.r.crosscheck(series[:16], h=1, weights_opt=6, actual=series[16])
assert not check.failure
table = check.table.drop("time").assign(version=check.version)
table.to_csv(Path(__file__).with_name("netseer-stages.csv"), float_format="%.6g")
check.scores.to_csv(Path(__file__).with_name("netseer-scores.csv"), float_format="%.6g")
