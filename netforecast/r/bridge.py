"""Call the functions of R/bridge.R in a child process, which may crash or hang without harm."""

import contextlib
import importlib.util
import json
import math
import numbers
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from netforecast.errors import DependencyError, NetforecastError, OptionError
from netforecast.progress import track

HERE = Path(__file__).parent
SCRIPTS = HERE / "scripts" if (HERE / "scripts").is_dir() else HERE.parents[1] / "R"
TIME_LIMIT = 600.0
LONGEST_TIME_LIMIT = 1e9


class RError(NetforecastError):
    """R raised an error, crashed or ran out of time."""


@dataclass(frozen=True)
class Reply:
    """What R kept, by name, and why it stopped early; `failure` is empty if it did not."""

    values: dict[str, Any]
    failure: str


def check_time_limit(seconds: float) -> None:
    """Refuse anything but a positive, finite number."""
    if not isinstance(seconds, numbers.Real) or not 0 < seconds < LONGEST_TIME_LIMIT:
        raise OptionError(f"time_limit must be a number of seconds, such as 600; got {seconds!r}.")


def call(function: str, packages: Sequence[str], time_limit: float, **arguments: Any) -> Reply:
    """Run an R function that needs some packages. Arguments travel as data, never as code."""
    check_time_limit(time_limit)
    _check_installed()
    job = {
        "scripts": [str(SCRIPTS / name) for name in ("graphs.R", "bridge.R")],
        "function": function,
        "arguments": arguments,
        "packages": packages,
        "time_limit": float(time_limit),
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "job.json").write_text(json.dumps(job))
        status = _run_child(folder, time_limit)
        values = {path.stem: json.loads(path.read_text()) for path in folder.glob("*.result")}
        last_words = (folder / "log").read_text(errors="replace").strip().splitlines()[-1:]
    if absent := values.get("absent"):
        raise DependencyError(
            f"R lacks {', '.join(absent)}. In R, run: "
            f"install.packages(c({', '.join(map(json.dumps, absent))}))"
        )
    if values.pop("finished", False):
        failure = ""
    elif "error" in values:
        failure = "R said: " + " ".join(values.pop("error").split()).rstrip(".") + "."
    elif status is None:
        failure = f"R gave no answer in {time_limit:g} seconds; raise time_limit= to wait."
    else:
        failure = " ".join([f"R crashed, with exit status {status}.", *last_words])
    return Reply(values, failure)


def _check_installed() -> None:
    if not (os.environ.get("R_HOME") or shutil.which("R")):
        raise DependencyError(
            "This needs R 4.5 or later, which is not on the PATH. To install it, run: "
            "micromamba install -c conda-forge r-base=4.5"
        )
    # Not errors.require: importing rpy2 here could load R into the user's interpreter.
    if importlib.util.find_spec("rpy2") is None:
        raise DependencyError(
            "This needs rpy2, which is not installed. "
            'In the netforecast checkout, run: pip install ".[r]"'
        )


def _run_child(folder: Path, time_limit: float) -> int | None:
    """Return the child's exit status, or None if it had to be stopped."""
    with (folder / "log").open("w") as log:
        child = subprocess.Popen(
            [sys.executable, "-P", str(HERE / "child.py"), str(folder)],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env={**os.environ, "TMPDIR": str(folder)},
            start_new_session=True,
        )
    try:
        for _ in track(_seconds_running(child, time_limit), "Waiting for R", math.ceil(time_limit)):
            pass
        return child.poll()
    finally:
        if sys.platform != "win32":  # netseer starts workers of its own, in the child's group
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
        child.kill()
        child.wait()


def _seconds_running(child: subprocess.Popen[bytes], time_limit: float) -> Iterator[None]:
    deadline = time.monotonic() + time_limit
    while child.poll() is None and (left := deadline - time.monotonic()) > 0:
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(min(left, 1))
        yield
