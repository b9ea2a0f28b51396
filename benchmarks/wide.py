"""The Fourier route on wide Boolean data, and the scan kernel against faiss.

pip install -r benchmarks/requirements/heavy.txt
python benchmarks/wide.py
"""

from functools import partial
from math import comb
from unittest import mock

import numpy as np
from timing import arguments, best, once, show

import skewcube
from skewcube import api
from skewcube.engine.encoded import Encoded
from skewcube.fourier.bits import pack_columns
from skewcube.fourier.finders.problem import Problem
from skewcube.fourier.finders.scan import Scan
from skewcube.fourier.finders.screen import Screen
from skewcube.measures.shares import Census
from skewcube.results.listing import Listing
from skewcube.runtime.threads import parallel_map
from skewcube.search import routes
from skewcube.search.run import search
from skewcube.search.space import Space

OPTIONS = {"depth": 3, "min_skew": 0.5, "margin": 0.5}


def fair_bits(rows, columns):
    octets = np.random.default_rng(0).integers(0, 256, rows * columns // 8, dtype=np.uint8)
    return np.unpackbits(octets).reshape(rows, columns).view(bool)


def planted(rows, columns):
    """Fair bits, but for one pair and two triples with a coefficient of 0.6."""
    bits, rng = fair_bits(rows, columns), np.random.default_rng(1)
    sets = {(3, 11), (1, 17, columns - 1), (5, 20, columns // 2)}
    for *others, last in sorted(sets):
        bits[:, last] = np.bitwise_xor.reduce(bits[:, others], axis=1) ^ (rng.random(rows) < 0.2)
    return bits, sets


def full_pass(packed, rows, size, threshold, threads=None):
    """Count every set on every row, with the same tiled kernel. Returns how many are heavy."""
    scan = Scan(Problem(rows, len(packed), size, threshold, miss=0.0), Screen.whole(rows, 0.0))
    jobs = scan.jobs(packed, np.random.default_rng(0), threads)
    return sum(parallel_map(lambda job: sum(map(len, job)), jobs, threads))


def beyond_packing(bits, reference):
    """Seconds for all that `find` does once the rows are bits: route, judge and leads."""
    question, options = partial(Census, reference=reference), OPTIONS | {"method": "fourier"}
    with api._plan("find", [bits], question, {}, options) as (settled, asked, plan):
        surveyed, layout, skipped = plan(asked)
        space = Space.of(Encoded.of(surveyed, layout), settled)
        packed = routes._packed(space, np.sort(space.order))
        with mock.patch.object(routes, "_packed", return_value=packed):
            return best(lambda: Listing(surveyed, space, search(space, np.inf, True), skipped))


def route(columns, lengths):
    table, beyond = [], {}
    for rows in lengths:
        bits, sets = planted(rows, columns)
        packed = pack_columns(bits)
        full_pass(packed[:20], rows, 3, 0.0625)
        baseline = once(partial(full_pass, packed, rows, 3, 0.0625))
        for reference in ("uniform", None):
            find = partial(skewcube.find, bits, reference=reference, method="fourier", **OPTIONS)
            found = {tuple(int(part.column[1:]) for part in own.conditions) for own in find()}
            assert found == sets, found
            whole, rest, name = (
                best(find, budget=2),
                beyond_packing(bits, reference),
                reference or "independent",
            )
            table.append(
                [
                    rows,
                    name,
                    baseline,
                    whole,
                    baseline / whole,
                    rest,
                    rest / beyond.setdefault(name, rest),
                ]
            )
    print(f"{columns} columns, {OPTIONS}; seconds\n")
    show(
        ["rows", "reference", "full pass", "find", "times faster", "beyond packing", "growth"],
        table,
    )


def choice(shapes):
    """`auto` beside each route, on shapes near where they cross."""
    table = []
    for rows, columns, options in shapes:
        find = partial(skewcube.find, planted(rows, columns)[0], **{"depth": 3} | options)
        seconds = {}
        for method in ("auto", "exhaustive", "fourier"):
            try:
                seconds[method] = best(partial(find, method=method), budget=0.3)
            except skewcube.LimitError:
                seconds[method] = float("inf")
        table.append(
            [
                rows,
                columns,
                options,
                find().method,
                *seconds.values(),
                seconds["auto"] / min(seconds.values()),
            ]
        )
    show(["rows", "columns", "options", "auto picks", *seconds, "auto over best"], table)


def kernel(shapes):
    """Both sides find the pairs more than 6.5 standard deviations from chance, on one core."""
    try:
        import faiss
    except ImportError:
        print("faiss is not installed, so the kernel is not compared.")
        return
    faiss.omp_set_num_threads(1)
    table = []
    for rows, columns in shapes:
        packed, threshold = pack_columns(fair_bits(rows, columns)), 6.5 / rows**0.5
        codes = packed.view(np.uint8)
        index = faiss.IndexBinaryFlat(rows)
        index.add(codes)
        # faiss compares each pair both ways, and is credited with both.
        theirs = best(partial(index.range_search, codes, int(rows * (1 - threshold) / 2)))
        ours = best(partial(full_pass, packed, rows, 2, threshold, 1))
        rates = np.array([columns**2 / theirs, comb(columns, 2) / ours]) * rows / 64e9
        table.append([rows, columns, *rates.tolist(), float(rates[1] / rates[0])])
    show(["bits", "vectors", "faiss, G words/s", "scan, G words/s", "ratio"], table)


if __name__ == "__main__":
    if arguments(__doc__).parse_args().quick:
        kernel([(1024, 200)])
        route(60, (1 << 12, 1 << 15))
    else:
        kernel([(1024, 10_000), (4096, 5_000), (16_384, 3_000), (65_536, 2_000)])
        route(500, (1 << 17, 1 << 20))
        uniform = {"reference": "uniform", **OPTIONS}
        sizes = [
            (2_000, 100),
            (2_000, 200),
            (30_000, 40),
            (30_000, 120),
            (300_000, 60),
            (300_000, 200),
        ]
        choice([(*size, options) for size in sizes for options in ({}, uniform)])
