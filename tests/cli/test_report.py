import html
import re
import shlex

import networkx as nx
import pytest

import netforecast as nf
from netforecast.cli import main


@pytest.fixture
def events(tmp_path):
    series = nf.simulate_exponential(snapshots=3, nodes=10, edges=15, seed=0)
    rows = [f"{a},{b},{t}" for t, graph in enumerate(series) for a, b in nx.edges(graph)]
    path = tmp_path / "private folder" / "my events.csv"
    path.parent.mkdir()
    path.write_text("\n".join(["source,target,time", *rows, "1,1,0"]))
    return path


def test_the_pages_command_makes_the_same_page(events, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("netforecast.report.page._encoded", lambda figure: "")  # The slow part.
    options = ["--period", "1", "--no-directed", "--level", "0.8", "--forbid", "0", "1"]
    assert main(["report", str(events), *options, "-o", str(tmp_path / "first.html")]) == 0
    assert capsys.readouterr().out.endswith(f"Wrote {tmp_path / 'first.html'}\n")
    page = (tmp_path / "first.html").read_text("utf-8")
    assert "80% interval" in page
    assert "forbid=[(0, 1)]" in page
    assert "loop" in page
    assert "private folder" not in page

    command = html.unescape(re.search("<dd>(netforecast report .*?)</dd>", page)[1])
    monkeypatch.chdir(events.parent)
    assert main(shlex.split(command)[1:]) == 0
    assert (events.parent / "report.html").read_text("utf-8") == page


def test_the_input_is_never_overwritten(events, capsys):
    disguised = events.rename(events.with_suffix(".html"))
    before = disguised.read_bytes()
    assert main(["report", str(disguised), "--period", "1", "-o", str(disguised)]) == 1
    assert "would overwrite" in capsys.readouterr().err
    assert disguised.read_bytes() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [(["-o", "page.pdf"], "in .html"), (["--horizon", "0"], "horizon must be"), ([], "absent.csv")],
)
def test_bad_input_is_refused_and_nothing_is_written(
    tmp_path, monkeypatch, capsys, options, message
):
    monkeypatch.chdir(tmp_path)
    assert main(["report", "absent.csv", "--period", "1", *options]) == 1
    assert message in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []
