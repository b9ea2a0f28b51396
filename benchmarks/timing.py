"""What the benchmark scripts share: arguments, clocks and a results table."""

import argparse
import multiprocessing
import re
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

# The complete list on the grid alone, which is the work that other tools do.
GRID = {"sharpen": False, "unit": None}


def arguments(description: str | None) -> argparse.ArgumentParser:
    """A parser with the options that every benchmark takes."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, help="folder of the real tables, as Parquet files")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to check that it runs")
    return parser


def once(work: Callable[[], object]) -> float:
    """Seconds that one call takes."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def best(work: Callable[[], object], budget: float = 1.0, most: int = 30) -> float:
    """The least seconds of the calls that fit in `budget`, after one to warm up."""
    work()
    times = [once(work)]
    while sum(times) < budget and len(times) < most:
        times.append(once(work))
    return min(times)


def in_turns(works: Sequence[Callable[[], object]], turns: int = 4) -> list[float]:
    """The best time of each. They take turns, so all meet the same spells of a busy machine."""
    times = [[best(work, budget=0.25, most=100) for work in works] for _ in range(turns)]
    return [min(own) for own in zip(*times, strict=True)]


def in_child(work: Callable[..., object], *inputs: object) -> object:
    """Call a function in a fresh process, so that its peak memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *inputs).result()


def peak_megabytes() -> int:
    """The most memory that this process has held. Linux only."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) // 1000


def show(header: Sequence[str], rows: Sequence[Sequence[object]], end: str = "\n") -> None:
    """Print a Markdown table, with three significant digits."""
    for row in [header, ["---"] * len(header), *rows]:
        cells = [f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row]
        print(f"| {' | '.join(cells)} |", flush=True)
    print(end=end)
