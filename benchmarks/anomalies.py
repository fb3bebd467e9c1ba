"""Whether the known faults of `as733` and `eu-core` are their top anomalies."""

import netforecast as nf
from benchmarks.tasks import argument_parser, load

FAULTS = {
    **dict.fromkeys(["1999-06-23", "1999-07-12", "1999-07-25", "1999-08-03"], "missing"),
    **dict.fromkeys(["1999-07-08", "1999-08-12", "1999-08-29", "1999-08-31"], "broken"),
}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--models", nargs="+", default=["FluxBalance", "DecayedCounts"])
    arguments = parser.parse_args()
    series = load(arguments.data, "as733", period="D")
    for name in arguments.models:
        for patience in (3, 0):
            days = nf.anomalies(getattr(nf, name)(), series, patience=patience).snapshots
            days["fault"] = days["time"].astype(str).map(FAULTS).fillna("")
            found = (days["fault"].head(len(FAULTS)) != "").sum()
            print(
                f"\n{name}, patience={patience}: {found} of the top {len(FAULTS)} are known "
                f"faults; {days['anomalous'].sum()} of {len(days)} days are anomalous."
            )
            print(days.head(12).to_string(index=False, float_format="{:.1f}".format))

    weeks = nf.anomalies(nf.FluxBalance(), load(arguments.data, "eu-core")).snapshots
    print("\neu-core, whose weeks 10 and 62 are nearly empty:")
    weeks = weeks.assign(time=weeks["time"] // 604800).head(6)
    print(weeks.to_string(index=False, float_format="{:.1f}".format))


if __name__ == "__main__":
    main()
