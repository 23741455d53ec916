"""Joins the calls that several threads make at once into batches, which is how a GPU is kept busy."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Batcher:
    """No call waits for company: a batch is whatever arrived while the last one ran.

    Every batch is padded to `size`, because kernels are chosen by shape, and a result must not depend on timing.
    """

    def __init__(self, run: Callable[[NDArray[Any]], Sequence[NDArray[Any]] | NDArray[Any]], size: int) -> None:
        self._run = run
        self._size = size
        self._waiting: list[tuple[NDArray[Any], Future[NDArray[Any]]]] = []
        self._listing = threading.Lock()
        self._running = threading.Lock()

    def __call__(self, item: NDArray[Any]) -> NDArray[Any]:
        result: Future[NDArray[Any]] = Future()
        with self._listing:
            self._waiting.append((item, result))
        with self._running:
            while not result.done():
                self._run_oldest()
        return result.result()

    def _run_oldest(self) -> None:
        with self._listing:
            shape = self._waiting[0][0].shape
            places = [place for place, (item, _) in enumerate(self._waiting) if item.shape == shape][: self._size]
            items, results = zip(*(self._waiting.pop(place) for place in reversed(places)), strict=True)
        try:
            outputs = self._run(np.stack([*items, *[items[0]] * (self._size - len(items))]))
        except Exception as error:
            for result in results:
                result.set_exception(error)
        else:
            for result, output in zip(results, outputs, strict=False):
                result.set_result(output)
