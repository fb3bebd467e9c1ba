"""Run the examples of the README and the manual."""

import re
import shlex
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import pytest

import netforecast as nf
from netforecast.cli import COMMANDS, main
from netforecast.report.kinds import KINDS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(page, language):
    """Yield each fenced block, after as many blank lines as make a traceback name its line."""
    text = page.read_text("utf-8")
    for match in re.finditer(rf"^```(?:{language})\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        yield "\n" * text.count("\n", 0, match.start(1)) + match[1]


def commands(page):
    """Yield the arguments of each shell command that reads a bundled example."""
    for block in blocks(page, "sh|bash|shell|console"):
        for line in block.replace("\\\n", " ").splitlines():
            if match := re.match(r"(?:\$ )?(?:netforecast|python3? dev\.py) (.*example:.*)", line):
                yield shlex.split(match[1], comments=True)


def name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    yield
    plt.close("all")


@pytest.mark.parametrize("page", [page for page in PAGES if any(blocks(page, "python"))], ids=name)
def test_python_examples_run(page):
    namespace = {"__name__": "example"}
    for block in blocks(page, "python"):
        exec(compile(block, page, "exec"), namespace)


@pytest.mark.parametrize("page", [page for page in PAGES if any(commands(page))], ids=name)
def test_commands_run(page, capsys):
    for arguments in commands(page):
        assert main(arguments) == 0, (arguments, capsys.readouterr().err)
        for flag in {"--output", "-o"} & set(arguments):
            assert Path(arguments[arguments.index(flag) + 1]).stat().st_size


def test_the_manual_names_every_plot_command_and_public_name():
    plots, command_line, api = (
        (ROOT / "docs" / f"{page}.md").read_text("utf-8")
        for page in ("plots", "command-line", "api")
    )
    assert [kind for kinds in KINDS.values() for kind in kinds if f"`{kind}`" not in plots] == []
    assert [command for command in COMMANDS if f"`{command}`" not in command_line] == []
    assert [public for public in nf.__all__ if not re.search(rf"\b{public}\b", api)] == []
