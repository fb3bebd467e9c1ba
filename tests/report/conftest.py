import base64
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import matplotlib
import matplotlib.pyplot as plt
import networkx as nx
import pytest

import netforecast as nf

ODD_LABELS = ["<b>x</b>", "$x$", "$\\bad{", '"it\'s" &', "_under", "東京", "Zoë", "a\x01b"]
BLANK = base64.b64encode(b"<svg/>").decode()


class Page(HTMLParser):
    """A report as a reader meets it: its words, its tags and the words in its pictures."""

    def __init__(self, path):
        super().__init__()
        self.path, self.words, self.tags = path, [], []
        self.feed(path.read_text("utf-8"))
        self.text = re.sub(r"\s+", " ", " ".join(self.words))
        self.headings = re.findall("<h2>(.*)</h2>", path.read_text("utf-8"))
        images = [attributes for tag, attributes in self.tags if tag == "img"]
        self.titles = [image["alt"] for image in images]
        drawings = [base64.b64decode(image["src"].partition(",")[2]) for image in images]
        self.drawn = {text for svg in drawings for text in ElementTree.fromstring(svg).itertext()}

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.lasttag != "style":
            self.words.append(data)


@pytest.fixture(autouse=True)
def no_screen():
    matplotlib.use("agg")
    yield
    plt.close("all")


@pytest.fixture(scope="session")
def page_of(tmp_path_factory):
    """Report a result. Rendering is slow, so its pictures are blank unless `drawn`."""

    def page_of(result, drawn=False):
        with pytest.MonkeyPatch.context() as patch:
            if not drawn:
                patch.setattr("netforecast.report.page._encoded", lambda figure: BLANK)
            return Page(result.report(tmp_path_factory.mktemp("report") / "page.html"))

    return page_of


@pytest.fixture(scope="session")
def odd_page(page_of, odd_series):
    """A whole report, pictures and all, full of labels that look like markup."""

    def no_demands(u, candidates):
        return []

    scenario = nf.Scenario(forbid=[tuple(ODD_LABELS[:2])], constraints=no_demands)
    return page_of(nf.FluxBalance().fit(odd_series).forecast(1, scenario), drawn=True)


@pytest.fixture(scope="session")
def series():
    return nf.simulate_exponential(snapshots=9, nodes=15, edges=25, seed=1)


@pytest.fixture(scope="session")
def forecast(series):
    return nf.FluxBalance().fit(series).forecast(h=2)


@pytest.fixture(scope="session")
def odd_labels():
    return ODD_LABELS


@pytest.fixture(scope="session")
def odd_series():
    graphs = [nx.gnm_random_graph(len(ODD_LABELS), 9, seed=seed) for seed in range(4)]
    names = dict(enumerate(ODD_LABELS))
    return nf.GraphSeries.from_graphs([nx.relabel_nodes(graph, names) for graph in graphs])
