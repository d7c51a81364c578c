"""Running tile tasks on Dask distributed. The tiles travel through a shared folder."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from pointsure._version import __version__
from pointsure.core.errors import SetupError, option
from pointsure.core.notices import warn, with_warnings
from pointsure.core.threads import use_threads

Task = Callable[[int], Any]

_CONNECT_S = 10


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise SetupError(
                f"{option('scheduler')} needs Dask. Install pointsure's extra `cluster`: "
                'in its checkout, run pip install ".[cluster]".'
            ) from None
        try:
            self._client = distributed.Client(address, timeout=_CONNECT_S, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise SetupError(
                f"No Dask scheduler answers at {address} ({error}). "
                "Start one with `dask scheduler`, and give the address that it prints."
            ) from error
        if not self._client.nthreads():
            warn(f"The scheduler has no workers yet. Start some with `dask worker {address}`.")

    def run(
        self, task: Task, numbers: Iterable[int], folder: Path
    ) -> Iterator[tuple[Any, list[str]]]:
        """Yield results and warnings, in order. Dask gives a dead worker's tasks to another."""
        from distributed import KilledWorker
        from distributed.client import FutureCancelledError

        # As the result of a task, a large model is sent once, and is made again if it is lost.
        shared = self._client.submit(_same, task, pure=False)
        futures = deque(
            self._client.submit(_on_worker, shared, number, folder, __version__, pure=False)
            for number in numbers
        )
        try:
            while futures:
                yield futures.popleft().result()
        except KilledWorker as error:
            raise SetupError(
                "Workers keep dying on one tile, most likely for lack of memory. "
                f"Give them more, or lower {option('tile_points')}."
            ) from error
        except FutureCancelledError as error:
            raise SetupError(
                "The scheduler was lost. Start it again, and repeat the command to resume."
            ) from error

    def close(self) -> None:
        self._client.close()


def _same(task: Task) -> Task:
    return task


def _on_worker(task: Task, number: int, folder: Path, version: str) -> tuple[Any, list[str]]:
    if version != __version__:
        raise SetupError(f"A worker has pointsure {__version__}. Install {version} on all of them.")
    if not folder.is_dir():
        raise SetupError(
            f"A worker cannot see {folder}. Give a {option('work_folder')} that has the same path "
            "on every machine."
        )
    with use_threads(1):  # Dask runs one task for each of a worker's threads.
        return with_warnings(task, number)
