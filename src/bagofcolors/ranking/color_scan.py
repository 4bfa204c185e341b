"""The nearest global signatures by L1, found from their 8-bit codes.

Between signatures that sum to 1, L1 is twice the *shortfall*: what a row lacks of the query's colours.
The shortfall of sums over neighbouring colours can only be smaller, so a first pass over the sums, an
eighth of the bytes, rules most rows out for certain.
"""

from collections.abc import Sequence

import numpy as np

from bagofcolors.arrays import Bytes, Flags, Floats, Integers
from bagofcolors.features.codes import SUM_STEP, code_levels, color_codes
from bagofcolors.jit import COLOR_BLOCK, kernel, prefetch, read_only, shortfall

ROWS_AT_ONCE = 512
AHEAD = 8


def scan_codes(signature: Floats, tables: Sequence[tuple[Bytes, Bytes, Flags]], count: int) -> list[Integers]:
    """For each table of codes, sums and allowed rows: the rows that may be among the `count` nearest of all."""
    codes, sums = color_codes(signature[None], as_query=True)
    # Room for rounding (four standard deviations), and for what the query's codes lose above 255.
    slack = int(4 + np.count_nonzero(codes) ** 0.5 + np.maximum(code_levels(signature) - 255, 0).sum())
    tally = np.zeros(int(codes.sum()) + 1, np.int64)
    bound, found = len(tally) - 1, []
    for table in tables:
        out = np.empty(len(table[2]), np.int64)
        flat = (read_only(array.ravel()) for array in table)
        kept, bound = _scan(codes[0], sums[0], *flat, count, slack, bound, tally, out)
        found.append(out[:kept])
    return [entries[entries >> 32 <= bound + slack] & 0xFFFFFFFF for entries in found]


@kernel
def _scan(
    query: Bytes,
    query_sums: Bytes,
    codes: Bytes,
    sums: Bytes,
    allowed: Flags,
    count: int,
    slack: int,
    bound: int,
    tally: Integers,
    out: Integers,
) -> tuple[int, int]:
    """Write shortfall << 32 | row to `out`; return how many, and the `count`-th least shortfall so far."""
    width, sums_width = len(query), len(query_sums)
    rows = min(len(allowed), len(codes) // width, len(sums) // sums_width)
    survivors = np.zeros(ROWS_AT_ONCE + AHEAD, np.int64)
    kept, within = 0, 0
    for value in range(bound + 1):
        within += tally[value]
    for first in range(0, rows, ROWS_AT_ONCE):
        passed, limit, end = 0, (bound + slack) // SUM_STEP, min(first + ROWS_AT_ONCE, rows)
        if sums_width == COLOR_BLOCK:  # the usual palette, without an inner loop
            for row in range(first, end):
                survivors[np.uint64(passed)] = row
                passed += shortfall(query_sums, 0, sums, row * COLOR_BLOCK) <= limit
        else:
            for row in range(first, end):
                least = 0
                for part in range(0, sums_width, COLOR_BLOCK):
                    least += shortfall(query_sums, part, sums, row * sums_width + part)
                survivors[np.uint64(passed)] = row
                passed += least <= limit
        for n in range(-AHEAD, passed):
            if n + AHEAD < passed:
                for part in range(0, width, 64):
                    prefetch(codes, survivors[n + AHEAD] * width + part)
            if n < 0:
                continue
            row, lacking = survivors[n], 0
            for part in range(0, width, COLOR_BLOCK):
                lacking += shortfall(query, part, codes, row * width + part)
            if lacking <= bound + slack and allowed[row]:
                out[kept] = lacking << 32 | row
                kept += 1
                tally[lacking] += 1
                within += lacking <= bound
                while within - tally[bound] >= count:
                    within -= tally[bound]
                    bound -= 1
    return kept, bound
