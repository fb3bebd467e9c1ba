"""Sphinx's settings. From the checkout's root: python -m sphinx -W -E -c docs . site"""

import os
import re
from importlib.metadata import version as installed_version
from pathlib import Path

from docutils import nodes
from latex2mathml.converter import convert
from sphinx.util import logging

project = "netforecast"
release = installed_version(project)
copyright = "The netforecast developers"

extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "docs/index"
include_patterns = ["docs/*.md", "vignettes/*.md"]
exclude_patterns = [".*", "build", "site"]
default_role = "code"
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3

nb_execution_mode = "force"
nb_execution_show_tb = True  # A failed vignette is a warning with its traceback, and -W an error.
nb_execution_timeout = 600
nb_output_stderr = "remove"

autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_use_ivar = True
napoleon_use_param = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = project
html_math_renderer = "mathml"
html_copy_source = False
html_extra_path = ["theme/index.html"]
html_static_path = ["theme/manual.css"]
html_css_files = ["manual.css"]

# The vignettes run in their own folder.
os.environ["MATPLOTLIBRC"] = str(Path(__file__).with_name("theme") / "matplotlibrc")
os.environ.pop("MPLBACKEND", None)
if folder := os.environ.get("NETFORECAST_DATA"):
    os.environ["NETFORECAST_DATA"] = str(Path(folder).resolve())


def join_figures(app, name, source):
    """Put the files of figures/ on one page, and point the links to them at it."""
    if name == "docs/figures":
        files = sorted(Path(__file__).with_name("figures").glob("*.md"))
        parts = [file.read_text("utf-8").replace("](../", "](") for file in files]
        source[0] = "\n\n".join(
            [source[0].replace("[figures/](figures/)", "`docs/figures/`"), *parts]
        )
    source[0] = re.sub(r"\]\(figures/[\w-]+\.md", "](figures.md", source[0])


def unfold_entries(app, what, name, member, options, lines):
    """Move the text of `name : text` to a line of its own, or Napoleon takes it for a type."""
    unfolded = re.sub(r"(?m)^([\w*]+(?:, [\w*]+)*) : ", r"\1\n    ", "\n".join(lines))
    lines[:] = unfolded.split("\n")


def keep_outputs_in_site(app):
    """Have executed vignettes stored with the build, not in the checkout's root."""
    folder = str(Path(app.doctreedir) / "executed")
    app.env.mystnb_config = app.env.mystnb_config.copy(output_folder=folder)


def write_mathml(writer, node):
    """Write an equation as MathML, which browsers draw without a script or a network."""
    block = isinstance(node, nodes.math_block)
    # The converter knows `aligned` by another name, and can enlarge only plain brackets.
    latex = re.sub(r"\\[bB]ig(?=\\)", "", node.astext().replace("{aligned}", "{align*}"))
    mathml = convert(latex, display="block" if block else "inline")
    if re.search(r"\\|>&<", mathml):
        logging.getLogger(__name__).warning("Cannot write as MathML: %s", latex, location=node)
    # As in TeX, a bar grows only after \left or \right.
    mathml = re.sub("<mo>(&#x02016;|&#x0007C;)", r'<mo stretchy="false">\1', mathml)
    writer.body.append(f'<div class="equation">{mathml}</div>' if block else mathml)
    raise nodes.SkipNode


def setup(app):
    app.add_html_math_renderer("mathml", (write_mathml, None), (write_mathml, None))
    app.connect("source-read", join_figures)
    app.connect("autodoc-process-docstring", unfold_entries, priority=400)
    app.connect("builder-inited", keep_outputs_in_site, priority=600)
