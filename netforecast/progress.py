"""Progress bars: on stderr, on a terminal only, and only once work has proved long."""

from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    """Yield the items, showing a bar if they take more than a second."""
    return tqdm(items, description, total, leave=False, disable=None, delay=1)
