import errno
import importlib
import sys
from pathlib import Path

import pytest
from numba.core import caching
from numba.core.dispatcher import Dispatcher

import netforecast
from netforecast.kernels import _inputs, kernel

CALLED = """
from typing import NamedTuple
from numba import njit

class Point(NamedTuple):
    x: int; y: int

RATE, STEP, OFFSET, UNUSED = 2, 10, 100, 0

@njit(inline="never")
def scaled(x):
    return RATE * x
"""
CALLER = """
import called
from called import STEP, scaled
from netforecast.kernels import kernel

@kernel()
def total(point):
    return scaled(point.x) + STEP + called.OFFSET
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Import a kernel as a new process would; give its result, and whether it was cached."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    (tmp_path / "caller.py").write_text(CALLER)

    def run(old="", new=""):
        (tmp_path / "called.py").write_text(CALLED.replace(old, new))
        importlib.invalidate_caches()
        try:
            caller = importlib.import_module("caller")
            return caller.total(caller.called.Point(x=1, y=5)), bool(caller.total.stats.cache_hits)
        finally:
            del sys.modules["caller"], sys.modules["called"]

    assert run() == (112, False)
    return run


@pytest.mark.parametrize(
    ("old", "new", "result"),
    [
        ("RATE * x", "RATE + x", 113),
        ("2, 10, 100", "3, 10, 100", 113),
        ("2, 10, 100", "2, 20, 100", 122),
        ("2, 10, 100", "2, 10, 200", 212),
        ("x: int; y: int", "y: int; x: int", 112),
        ('inline="never"', "fastmath=True", 112),
    ],
)
def test_a_change_to_what_a_kernel_uses_in_another_file_compiles_it_again(run, old, new, result):
    assert run(old, new) == (result, False)
    assert run(old, new) == (result, True)


def test_a_change_to_anything_else_does_not(run):
    assert run("100, 0", "100, 1  # A comment.\n\n") == (112, True)


@pytest.mark.parametrize(
    "damage",
    [
        lambda code: b"",
        lambda code: code[: len(code) // 2],
        lambda code: code[:999] + bytes([code[999] ^ 1]) + code[1000:],
    ],
    ids=["empty", "cut short", "one bit"],
)
def test_a_damaged_cache_is_replaced(run, tmp_path, damage):
    (file,) = (tmp_path / "__pycache__").iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert [run(), run()] == [(112, False), (112, True)]


def test_an_upgrade_on_a_full_disk_runs_the_new_code(run, monkeypatch):
    def fill(path, contents):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill)
    assert [run("RATE * x", "RATE + x") for _ in range(2)] == [(113, False)] * 2


def test_a_kernel_runs_where_no_cache_can_be_written(monkeypatch):
    def refuse(self):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)

    @kernel()
    def double(x):
        return 2 * x

    assert double(21) == 42
    assert double.stats.cache_path is None


def test_every_kernel_has_one_checksum_in_all_processes():
    """An address among its inputs would have it compiled at every run."""
    root = Path(netforecast.__file__).parent
    files = [file for file in root.rglob("*.py") if "@kernel(" in file.read_text("utf-8")]
    names = [".".join(file.relative_to(root.parent).with_suffix("").parts) for file in files]
    members = [each for name in names for each in vars(importlib.import_module(name)).values()]
    inputs = list(_inputs([each for each in members if isinstance(each, Dispatcher)], set()))
    assert len(inputs) > 1000
    assert [each for each in inputs if " at 0x" in repr(each)] == []
