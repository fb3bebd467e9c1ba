"""Run netforecast from this checkout, setting up a virtual environment when first needed.

python dev.py forecast example:flights --horizon 2   any command of netforecast
python dev.py test [pytest's arguments]              the tests
python dev.py lowest [pytest's arguments]            the same, at the lowest versions declared
python dev.py lint                                   ruff, mypy and the import rules
python dev.py docs                                   the manual and the vignettes, into site/
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
SCRIPTS = "Scripts" if os.name == "nt" else "bin"
PROGRAMS = ENVIRONMENT / SCRIPTS
LOWEST = ROOT / ".venv-lowest"

PYTEST = ["--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal"]
INSTALL_LOWEST = ["uv", "pip", "install", "--quiet", "--python", str(LOWEST)]

# Each task's extra, and the commands that it runs in the checkout. The last gets any arguments.
TASKS = {
    "test": ("test", [["pytest", *PYTEST]]),
    "lowest": (
        "lowest",
        [
            ["uv", "venv", "--quiet", "--clear", "--python", sys.executable, str(LOWEST)],
            [*INSTALL_LOWEST, "--resolution=lowest-direct", "--editable", ".[embed,pmdarima]"],
            [*INSTALL_LOWEST, "--editable", ".[test]"],  # Adds the tools, and upgrades nothing.
            [str(LOWEST / SCRIPTS / "pytest"), *PYTEST],
        ],
    ),
    "lint": (
        "lint",
        [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]],
    ),
    "docs": ("docs,embed", [["sphinx-build", "-W", "-E", "-c", "docs", ".", "site"]]),
}


def install(extra: str) -> None:
    """Install the checkout with an extra, unless that was done for this pyproject.toml."""
    version = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    done = ENVIRONMENT / f"installed-{extra}-{version[:12]}"
    if done.exists():
        return
    print(f"Setting up {ENVIRONMENT}; this takes a minute or two, once.", file=sys.stderr)
    if not any(PROGRAMS.glob("pip*")):
        venv.create(ENVIRONMENT, with_pip=True)
    target = f".[{extra}]" if extra else "."
    run(["python", "-m", "pip", "install", "--quiet", "--editable", target], ROOT)
    done.touch()


def run(command: list[str], folder: Path | None = None) -> None:
    """Run a program of the environment, and stop if it fails."""
    status = subprocess.call([PROGRAMS / command[0], *command[1:]], cwd=folder)
    if status:
        sys.exit(status)


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this script runs before any installer checks.
        sys.exit("netforecast needs Python 3.11 or later.")
    if not arguments:
        sys.exit(__doc__)
    if arguments[0] in TASKS:
        extra, (*steps, last) = TASKS[arguments[0]]
        install(extra)
        for command in [*steps, last + arguments[1:]]:
            run(command, ROOT)
    else:
        install({"embed": "embed", "crosscheck": "r"}.get(arguments[0], ""))
        run(["netforecast", *arguments])


if __name__ == "__main__":
    main(sys.argv[1:])
