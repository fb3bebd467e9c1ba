"""Working on the blocks of a large input side by side."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

import pyarrow as pa

Block = TypeVar("Block")
Result = TypeVar("Result")


def threaded_map(work: Callable[[Block], Result], blocks: Iterable[Block]) -> Iterator[Result]:
    """Map in order, on as many threads as Arrow uses; unlike `Executor.map`, read little ahead."""
    blocks = iter(blocks)
    head = list(islice(blocks, 2))
    if len(head) < 2 or pa.cpu_count() == 1:
        yield from map(work, chain(head, blocks))
        return
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        for block in chain(head, blocks):
            pending.append(pool.submit(work, block))
            if len(pending) > pa.cpu_count():
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
