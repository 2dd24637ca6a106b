"""Running independent jobs on all local cores, or on a Dask cluster."""

import ctypes
import platform
import sqlite3
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing
from functools import cache, lru_cache, partial
from itertools import islice
from os import cpu_count
from pathlib import Path
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from nanofin.common.errors import InputError

Job = TypeVar("Job")
Result = TypeVar("Result")

_THREADS_UP_TO_JOBS = 64  # past this, starting processes pays


@lru_cache(maxsize=1)
def _pools(_modules_loaded: int) -> ThreadpoolController:
    """Finding the BLAS libraries is slow, so it is done again only after an import."""
    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager:
    """Our matrices are too small for threaded BLAS, and cores are better spent on other jobs."""
    return _pools(len(sys.modules)).limit(limits=1, user_api="blas")


def run_jobs(
    function: Callable[[Job], Result],
    jobs: Sequence[Job],
    *,
    scheduler: str | None = None,
    processes: bool | None = None,
    label: str | None = None,
) -> Iterator[tuple[int, Result]]:
    """Yield each job's position and result. With a `label`, show progress.

    Threads keep the jobs' order; `processes` and a cluster do not. By default many jobs get
    processes, and few get threads.
    """
    if scheduler:
        results = _on_cluster(function, jobs, scheduler)
    elif len(jobs) > _THREADS_UP_TO_JOBS if processes is None else processes:
        results = _in_processes(function, jobs)
    else:
        results = _in_threads(function, jobs)
    if label is None:
        return results
    from tqdm import tqdm

    return iter(tqdm(results, desc=label, total=len(jobs), delay=2, mininterval=1))


def run_resumable(
    function: Callable[[Job], bytes],
    jobs: Sequence[Job],
    keys: Sequence[bytes],
    journal: Path | None,
    *,
    scheduler: str | None = None,
    processes: bool | None = None,
    label: str | None = None,
) -> list[bytes]:
    """Results in the jobs' order. Each goes into the journal as it ends, and is never run again."""
    try:
        with closing(sqlite3.connect(journal or ":memory:", isolation_level=None)) as store:
            store.executescript(
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
                "CREATE TABLE IF NOT EXISTS results (key BLOB PRIMARY KEY, result BLOB)"
            )
            find = partial(store.execute, "SELECT result FROM results WHERE key = ?")
            todo = [i for i, key in enumerate(keys) if find((key,)).fetchone() is None]
            left = [jobs[i] for i in todo]
            for position, result in run_jobs(
                function, left, scheduler=scheduler, processes=processes, label=label
            ):
                store.execute("REPLACE INTO results VALUES (?, ?)", (keys[todo[position]], result))
            return [find((key,)).fetchone()[0] for key in keys]
    except sqlite3.DatabaseError as error:
        raise InputError(f"{journal}: cannot keep progress here ({error}). Delete it.") from None


def _numbered(function: Callable[[Job], Result], position: int, job: Job) -> tuple[int, Result]:
    _keep_freed_memory()
    with one_blas_thread():
        return position, function(job)


@cache
def _keep_freed_memory() -> None:
    """Dask's workers give each freed matrix back to the system, which doubles a solve's time."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 256 << 20)
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)


def _in_threads(
    function: Callable[[Job], Result], jobs: Sequence[Job]
) -> Iterator[tuple[int, Result]]:
    with one_blas_thread(), ThreadPoolExecutor(cpu_count()) as pool:
        yield from enumerate(pool.map(function, jobs))


def _in_processes(
    function: Callable[[Job], Result], jobs: Sequence[Job]
) -> Iterator[tuple[int, Result]]:
    from joblib import Parallel, delayed

    parallel = Parallel(n_jobs=-1, return_as="generator_unordered")
    yield from parallel(delayed(_numbered)(function, *job) for job in enumerate(jobs))


def _on_cluster(
    function: Callable[[Job], Result], jobs: Sequence[Job], scheduler: str
) -> Iterator[tuple[int, Result]]:
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise InputError("A scheduler needs Dask. Install nanofin's `cluster` extra.") from None
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at {scheduler}. Start one with `dask scheduler`, "
            "and give the address that it prints."
        ) from None
    with client:
        # A few jobs for each thread are in flight, so the scheduler's memory stays flat.
        futures = (client.submit(_numbered, function, *job, pure=False) for job in enumerate(jobs))
        window = 8 * max(sum(client.nthreads().values()), 4)
        running = as_completed(list(islice(futures, window)), loop=client.loop)
        for future in running:
            yield future.result()
            running.update(list(islice(futures, 1)))
