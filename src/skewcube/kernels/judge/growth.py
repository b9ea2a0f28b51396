"""From one size of stems to the next: listing them, counting their fans and judging those."""

import numpy as np

from skewcube.kernels.count.fan_counts import FanRoom, count_fans
from skewcube.kernels.count.packing import Bits
from skewcube.kernels.jit import kernel
from skewcube.kernels.judge.fan_judge import judge_fans
from skewcube.kernels.judge.stems import FIRST, NEXT, START, Lanes, Stems, list_children, row_of
from skewcube.kernels.measures.rule import Rule
from skewcube.kernels.rooms import opened
from skewcube.kernels.simd.intrinsics import pointer


@kernel
def grow(
    rule: Rule,
    level: float,
    least_level: float,
    lanes: Lanes,
    rows: Bits,
    kept: Stems,
    children: np.ndarray,
    groups: np.ndarray,
    size: int,
    branch: int,
    stem: int,
    end_branch: int,
    one_batch: bool,
    batch: Stems,
    most_slots: int,
    room: np.ndarray,
    integers: np.ndarray,
    reals: np.ndarray,
    cubes: np.ndarray,
    sums: np.ndarray,
) -> tuple[int, int, int, int, int]:
    """List, count and judge the stems of this size, a batch at a time.

    A branch extends one group of kept stems, all on the same axes, by one more axis. This goes on
    from a branch and a stem until `end_branch`, or until the outputs are full. It returns the
    findings, the branch and stem reached, and with `one_batch` the batch's stems and vectors.
    A `level` of infinity skips judging. At size 0, the batch is the kept root.
    """
    axes, found = lanes.axes.shape[0], 0
    while branch < end_branch:
        count, slots, before = 0, 0, (branch, stem)
        if size == 0:
            count, branch = 1, end_branch
        while branch < end_branch and slots < most_slots:
            group, axis = divmod(branch, axes)
            stem, end = max(stem, groups[group]), groups[group + 1]
            if (
                row_of(kept, stem)[FIRST] <= lanes.axes[axis, START]
                and lanes.axes[axis, NEXT] < lanes.used
            ):
                stem, count, slots = list_children(
                    rule,
                    least_level,
                    lanes,
                    kept,
                    children,
                    size - 1,
                    branch,
                    stem,
                    end,
                    batch,
                    count,
                    slots,
                    most_slots,
                )
                if stem < end:
                    break
            branch, stem = branch + 1, 0
        if size:
            count_fans(rule, rows, kept, batch, count, slots, size, opened(room, FanRoom))
        if level < np.inf:
            total = judge_fans(
                rule,
                level,
                lanes,
                kept,
                children,
                batch,
                count,
                size,
                pointer(integers, 0),
                pointer(reals, 0),
                cubes,
                sums,
                found,
            )
            if total < 0:
                return found, before[0], before[1], 0, 0
            found = total
        if one_batch:
            return found, branch, stem, count, slots
    return found, branch, stem, 0, 0
