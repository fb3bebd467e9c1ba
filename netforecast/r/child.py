"""The program that holds R. It imports neither NumPy nor netforecast, whose C++ runtime can
keep R's packages from loading.

Its one argument is a folder. It reads job.json there, and writes a file for each result.
"""

import json
import signal
import sys
from pathlib import Path
from typing import Any

GRACE_SECONDS = 10


def to_r(value: Any) -> Any:
    """Convert what JSON holds: a list of numbers to a vector, other containers to lists."""
    if isinstance(value, dict):
        return r.baseenv["list"](**{name: to_r(item) for name, item in value.items()})
    items = value if isinstance(value, list) else [value]
    if items and isinstance(items[0], dict):
        return r.baseenv["list"](*map(to_r, items))
    if items and isinstance(items[0], str):
        return r.StrSexpVector(items)
    return r.FloatSexpVector(items)


def from_r(value: Any) -> Any:
    """Convert vectors and lists to what JSON holds, with None for NA."""
    if isinstance(value, r.ListSexpVector):
        items = [from_r(item) for item in value]
        names: Any = value.names
        return items if names is r.NULL else dict(zip(names, items, strict=True))
    gaps = r.baseenv["is.na"](value)
    return [None if gap else item for item, gap in zip(value, gaps, strict=True)]


def main(folder: Path) -> None:
    """Do the job, leaving `absent` if it lacks packages and `error` if R raises one."""
    job = json.loads((folder / "job.json").read_text())
    if hasattr(signal, "alarm"):  # ends a stuck solver even if the parent was killed
        signal.alarm(int(job["time_limit"]) + GRACE_SECONDS)

    def write(name: str, value: Any) -> None:
        draft = folder / "draft"
        draft.write_text(json.dumps(value))
        draft.replace(folder / f"{name}.result")

    def keep(name: Any, value: Any) -> Any:
        write(name[0], from_r(value))
        return r.NULL

    r.initr()
    locate = r.baseenv["system.file"]
    if absent := [name for name in job["packages"] if not locate(package=name)[0]]:
        return write("absent", absent)
    try:
        for script in job["scripts"]:
            r.baseenv["source"](script)
        arguments = {name: to_r(value) for name, value in job["arguments"].items()}
        r.globalenv[job["function"]](r.rternalize(keep), **arguments)
    except r.embedded.RRuntimeError as error:
        return write("error", str(error))
    return write("finished", True)


if __name__ == "__main__":
    import rpy2.rinterface as r  # this loads R, which merely importing the module must not

    main(Path(sys.argv[1]))
