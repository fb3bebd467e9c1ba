"""Random events, written in random dialects, with random damage.

The writer is the standard library's and the truth is a plain count, so neither shares the reader's
code. A damaged file may be refused, but must never give another series.
"""

import csv
import datetime
import gzip
import io
import os
import random
from collections import Counter

import pytest

import netforecast as nf

SEEDS = int(os.environ.get("NETFORECAST_SEEDS", 400))
IDS = [
    list(range(12)),
    list(range(100, 140, 3)),
    ["ann", "bob", "cy", "dee", "NA", "to", "from", "date"],
    ["7", "07", "007", "1e3", "0x1F", "1.10", "1.1"],
    ["Santa Fe", "El Paso", "Li, Wei", "O'Neil", 'the "Don"', "Zoë", "東京", "a|x"],
]
DATES = ["%Y-%m-%d", "%Y-%m-%d 12:30:00", "%d/%m/%Y", "%m/%d/%Y 1:05 PM", "%d %b %Y", "%d.%m.%Y"]
HEADERS = [("source", "target", "time"), ("From", "To", "Date"), ("SRC", "dst", "timestamp")]
NOTES = ["", "ok", "one, two; three", 'say "hi"', "two\nlines", "# not a comment"]
FIRST_DAY = datetime.date(2020, 1, 10)


def written(rng):
    """Return a file's records, its separator, its options, and the events that it holds."""
    ids, spelling = rng.choice(IDS), rng.choice([None, None, *DATES])
    steps = sorted([0, 5, *rng.choices(range(6), k=rng.randint(10, 40))])
    events = [(*rng.sample(ids, 2), step) for step in steps]
    if rng.random() < 0.3:
        rng.shuffle(events)
    header, sep = rng.choice([*HEADERS, None]), rng.choice(",,;\t| ")
    order = rng.sample(range(3), 3) if header else rng.choice([[0, 1, 2], [2, 0, 1]])
    has_notes = header is not None and rng.random() < 0.5
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])

    def record(cells, note):
        text = io.StringIO()
        row = [cells[i] for i in order] + [note] * has_notes
        csv.writer(text, delimiter=sep, quoting=quoting, lineterminator="\n").writerow(row)
        return text.getvalue()

    def time(step):
        return (FIRST_DAY + datetime.timedelta(step)).strftime(spelling) if spelling else 900 + step

    rows = [
        record((a, b, time(step)), rng.choice(NOTES) or "-" * (sep == " ")) for a, b, step in events
    ]
    top = [rng.choice(["", "Contacts\n", "# By us\n"]), record(header, "note")] if header else []
    return top, rows, sep, {"period": "D" if spelling else 1}, events


def decorated(rng, rows, sep):
    """Add what loses nothing: blank lines, empty rows and comments."""
    for _ in range(rng.randint(0, 3)):
        extra = rng.choice(["\n", "  \n", f"{sep * 2}\n", '# a, "remark\n', "% 1 2 3\n"])
        rows.insert(rng.randint(0, len(rows)), extra)


def damage(rng, rows, sep, header):
    """Spoil the file in a way that leaves it no sound table of other events."""
    at, other = sorted(rng.sample(range(len(rows)), 2))
    kind = rng.choice(["short", "long", "blank", "quote", "quotes", "header", "joined", "total"])
    cells = next(csv.reader(io.StringIO(rows[at]), delimiter=sep))

    def record(cells):
        text = io.StringIO()
        csv.writer(text, delimiter=sep, lineterminator="\n").writerow(cells)
        return text.getvalue()

    if kind in ("short", "long", "blank"):
        rows[at] = record(
            {"short": cells[:2], "long": [*cells, "x"], "blank": ["", *cells[1:]]}[kind]
        )
    elif kind in ("quote", "quotes"):
        rows[at] = '"' + rows[at]
        rows[other] = rows[other][:-1] + '"' * (kind == "quotes") + "\n"
    elif kind == "joined":
        rows[at] = rows[at][:-1] + sep + rows[other]
        del rows[other]
    else:
        rows.insert(
            other, header if kind == "header" and header else f"Total{sep}{sep}{len(rows)}\n"
        )


def read(rng, tmp_path, text, options):
    data = (
        rng.choice(["", "\ufeff"]) + text.replace("\n", rng.choice(["\n", "\r\n", "\r"]))
    ).encode()
    path = tmp_path / rng.choice(["events.csv", "events.txt", "events.csv.gz"])
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
    series = nf.read_series(path, directed=True, weight="count", **options)
    return {
        (str(source), str(target), step): count
        for step, graph in enumerate(series)
        for source, target, count in graph.edges(data="weight")
    }


@pytest.mark.parametrize("damaged", [False, True])
def test_a_file_gives_the_true_series_or_a_refusal(tmp_path, damaged):
    refused = []
    for seed in range(SEEDS):
        rng = random.Random(seed)
        top, rows, sep, options, events = written(rng)
        if damaged:
            damage(rng, rows, sep, top[-1] if top else None)
        decorated(rng, rows, sep)
        try:
            found = read(rng, tmp_path, "".join(top + rows), options)
        except nf.NetforecastError as error:
            refused.append(seed)
            assert damaged or not top, f"seed {seed}: {error}"
        else:
            assert found == Counter((str(a), str(b), step) for a, b, step in events), f"seed {seed}"
    assert damaged or len(refused) < SEEDS / 50
