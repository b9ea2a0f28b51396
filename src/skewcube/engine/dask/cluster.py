"""Tasks on a Dask cluster.

Nothing is scattered: every result comes from a task, so the scheduler can make it again when a
worker dies.
"""

import os
import pickle
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial, reduce
from typing import Any
from uuid import uuid4
from weakref import WeakValueDictionary

from skewcube.errors import InputError, LimitError, MissingPackageError, OptionError, SkewcubeError
from skewcube.runtime.optional import require
from skewcube.runtime.progress import stage

CONNECT_SECONDS, WORKER_SECONDS = 5, 60
_MERGED_AT_ONCE = 8


def default_client() -> Any:
    """The client that Dask itself would compute with, or None."""
    try:
        return sys.modules["distributed"].default_client()
    except KeyError, ValueError:
        return None


class Cluster:
    """A connection, and the tasks of one call. `close` releases them all."""

    def __init__(self, client: Any) -> None:
        self._distributed = require("distributed", "dask")
        self._futures: WeakValueDictionary[str, Any] = WeakValueDictionary()
        self._is_own = isinstance(client, str)
        self._client = self._connected(client) if self._is_own else client
        if not isinstance(self._client, self._distributed.Client):
            raise OptionError(
                "client must be a dask.distributed Client or a scheduler's address, "
                f"not a {type(client).__name__}."
            )
        if self._client.status != "running" or self._client.asynchronous:
            raise OptionError("The Dask client is closed or asynchronous. Give a new Client.")

    def _connected(self, address: str) -> Any:
        try:
            return self._distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"Cannot reach a Dask scheduler at {address!r}. Check that it runs, and give the "
                "address that it printed, such as tcp://127.0.0.1:8786."
            ) from error

    def require_worker(self) -> None:
        """Run one empty task, which also makes a cluster that scales on demand start a worker."""
        stage("Waiting for a Dask worker")
        try:
            with self._explained():
                self.submit("greet", int).result(WORKER_SECONDS)
        except TimeoutError:
            raise LimitError(
                f"No Dask worker was free within {WORKER_SECONDS} seconds. "
                f"Start one with: dask worker {self._client.scheduler.address}"
            ) from None
        except (ImportError, RuntimeError) as error:
            raise MissingPackageError(
                "The Dask cluster cannot load skewcube. Install the same version for the "
                "scheduler and for every worker."
            ) from error

    def close(self) -> None:
        for future in list(self._futures.values()):
            future.release()
        if self._is_own:
            self._client.close()

    def threads(self) -> dict[str, int]:
        """The threads of each worker, by its address."""
        with self._explained():
            return self._client.nthreads()

    def homes(self, futures: Sequence[Any]) -> list[str | None]:
        """A worker that holds each result, or None while it is being made again."""
        with self._explained():
            holders = self._client.who_has(futures)
        return [min(holders.get(future.key, ()), default=None) for future in futures]

    def submit(
        self, name: str, work: Callable[..., Any], *inputs: Any, near: str | None = None
    ) -> Any:
        """The future of `work` on the results of `inputs`, on worker `near` while that lives."""
        place = {"workers": [near], "allow_other_workers": True} if near else {}
        with self._explained():
            future = self._client.submit(_task(work), *inputs, key=_key(name), **place)
        return self._owned(future)

    def hold(self, value: Any) -> Any:
        """The future of a value that is sent once, and that the scheduler can send again."""
        return self.submit("part", lambda: value)

    def map(self, name: str, work: Callable[[Any], Any], inputs: Sequence[Any]) -> list[Any]:
        """The future of `work` on each input: a future, or a Dask `Delayed`.

        The inputs go as one graph, so what they share is computed once.
        """
        task = require("dask", "dask").delayed(_task(work), name=_key(name), traverse=False)
        calls = [task(own, dask_key_name=_key(name)) for own in inputs]
        with self._explained():
            return [self._owned(own) for own in self._client.compute(calls, optimize_graph=False)]

    def merge(self, merged: Callable[[Any, Any], Any], futures: Sequence[Any]) -> Any:
        """The future of these results, merged in order on the workers."""
        while len(futures) > 1:
            futures = [
                self.submit("merge", partial(_folded, merged), *futures[at : at + _MERGED_AT_ONCE])
                for at in range(0, len(futures), _MERGED_AT_ONCE)
            ]
        return futures[0]

    def ending(self, futures: Iterable[Any] = ()) -> Any:
        """An iterator over these futures as they end, which takes more through `add`."""
        return self._distributed.as_completed(futures, loop=self._client.loop)

    def check(self, future: Any) -> None:
        """Raise the error of a future that has ended, without fetching a good result."""
        if future.status in ("error", "cancelled"):
            self.result(future)

    def result(self, future: Any) -> Any:
        with self._explained():
            return future.result()

    def results(self, futures: Sequence[Any], advance: Callable[[float], None]) -> list[Any]:
        """Every result. The first failure is raised as soon as it happens."""
        for future in self.ending(futures):
            self.check(future)
            advance(1)
        with self._explained():
            return self._client.gather(futures)

    def _owned(self, future: Any) -> Any:
        self._futures[future.key] = future
        return future

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except self._distributed.KilledWorker as error:
            raise LimitError(
                "Dask workers died again and again on one task, most likely for want of memory. "
                "Give them more memory, or use smaller partitions."
            ) from error
        except Exception as error:
            lost = isinstance(error, CancelledError | self._distributed.comm.CommClosedError)
            if lost or self._client.status != "running":
                raise InputError(
                    "The Dask scheduler was lost, or it cancelled the work. Check it and run again."
                ) from error
            raise


@contextmanager
def sending_rows() -> Iterator[None]:
    """Dask advises scattering what is large, but scattered rows would die with their worker."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        yield


def _key(name: str) -> str:
    return f"skewcube_{name}-{uuid4().hex}"


def _folded(merged: Callable[[Any, Any], Any], *parts: Any) -> Any:
    return reduce(merged, parts)


def _task(work: Callable[..., Any]) -> Callable[..., Any]:
    # As bytes, so that Dask neither searches the work nor makes its arrays read-only.
    return partial(_run, require("cloudpickle", "dask").dumps(work))


def _run(work: bytes, *inputs: Any) -> Any:
    if "polars" not in sys.modules:
        # Dask does this for the thread pools that it knows of.
        threads = sys.modules["distributed"].get_worker().state.nthreads
        os.environ.setdefault("POLARS_MAX_THREADS", str(threads))
    try:
        return pickle.loads(work)(*inputs)
    except SkewcubeError as error:
        # A cause that cannot be pickled would turn the error into a plain Exception.
        error.__cause__ = error.__context__ = None
        raise
