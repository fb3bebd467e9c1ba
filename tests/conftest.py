import os
import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data_dir():
    """The folder of real networks that the benchmarks also use."""
    folder = os.environ.get("NETFORECAST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the benchmark data: set NETFORECAST_DATA to their folder")
    return Path(folder)


@pytest.fixture(scope="session")
def rscript():
    """Run R code that needs some packages, and return what it prints."""
    if shutil.which("Rscript") is None:
        pytest.skip("needs R: Rscript is not on the PATH")

    def run(code, *arguments, packages=()):
        for package in packages:
            check = ["Rscript", "-e", f'quit(status = !nzchar(system.file(package = "{package}")))']
            if subprocess.run(check, capture_output=True).returncode:
                pytest.skip(f"needs the R package {package}")
        command = ["Rscript", "-e", code, *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, timeout=600)
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


def pytest_collection_modifyitems(items):
    """Mark the tests that run R, so that `-m r` selects them."""
    for item in items:
        if "rscript" in getattr(item, "fixturenames", ()):
            item.add_marker("r")
