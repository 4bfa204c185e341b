"""The nearest global signatures by L1, found from their 8-bit codes.

Between signatures that sum to 1, L1 is twice the *shortfall*: what a row lacks of the query's colours.
The shortfall of sums over pairs of neighbouring colours can only be smaller, so a first pass over the
sums rules most rows out for certain. They are stored by column, and only the query's colours are read.
"""

from collections.abc import Sequence

import numpy as np

from bagofcolors.arrays import Bytes, Flags, Floats, Integers
from bagofcolors.features.codes import code_levels, color_codes
from bagofcolors.jit import kernel, read_only
from bagofcolors.jit.vectors import bit_mask, load, lowest_bit, prefetch, total_excess

COLOR_BLOCK = VALUE_BLOCK = 32
ROWS_AT_ONCE = 65536
COLUMNS_AT_ONCE = 4
FAINTEST = 10  # columns in which the query has less rule out too little to be worth reading
SAMPLING = 16
AHEAD = 12


def scan_codes(signature: Floats, tables: Sequence[tuple[Bytes, Bytes, Flags]], count: int) -> list[Integers]:
    """For each table of codes, sums and allowed rows: the rows that may be among the `count` nearest."""
    codes, sums = color_codes(signature[None])
    # Room for rounding (four standard deviations), and for what the query's codes lose above 255.
    slack = int(4 + np.count_nonzero(codes) ** 0.5 + np.maximum(code_levels(signature) - 255, 0).sum())
    columns = np.flatnonzero(sums >= FAINTEST)
    wanted = np.zeros((2, -(-len(columns) // COLUMNS_AT_ONCE) * COLUMNS_AT_ONCE), np.int64)
    wanted[:, : len(columns)] = columns, sums[columns, 0]
    tally = np.zeros(int(codes.sum()) + 1, np.int64)
    bound, found = len(tally) - 1, []
    for their_codes, their_sums, allowed in tables:
        table = read_only(their_codes.ravel()), read_only(their_sums), read_only(allowed)
        near, bound = _scan(codes[0], wanted, *table, count, slack, bound, tally)
        found.append(near)
    return [near[near >> 32 <= bound + slack] & 0xFFFFFFFF for near in found]


@kernel
def _scan(
    query: Bytes,
    wanted: Integers,
    codes: Bytes,
    sums: Bytes,
    allowed: Flags,
    count: int,
    slack: int,
    bound: int,
    tally: Integers,
) -> tuple[Integers, int]:
    """The near rows as shortfall << 32 | row, and the new bound.

    `tally` counts the rows at each shortfall so far, and `bound` is the `count`-th least.
    """
    floors = np.zeros(len(allowed) + VALUE_BLOCK, np.uint16)
    _add_floors(wanted, sums, floors[: len(allowed)])
    # The most promising rows go first, so that the bound is tight before it meets the rest.
    sample = np.zeros(len(tally), np.int64)
    for row in range(0, len(allowed), SAMPLING):
        sample[min(floors[row], len(sample) - 1)] += 1
    split, below = 0, sample[0]
    while below < count and split + 1 < len(sample):
        split += 1
        below += sample[split]
    found, kept = np.empty(len(allowed), np.int64), 0
    for low, high in ((0, split), (split + 1, len(tally))):
        added, bound = _measure(
            query, codes, allowed, floors, low, high, count, slack, bound, tally, found[kept:]
        )
        kept += added
    return found[:kept].copy(), bound


@kernel
def _add_floors(wanted: Integers, sums: Bytes, floors: Integers) -> None:
    """Add each row's shortfall in the columns wanted[0], whose amounts in the query are wanted[1]."""
    columns, amounts = wanted[0], wanted[1].astype(np.uint8)
    rows = min(len(floors), sums.shape[1])
    for first in range(0, rows, ROWS_AT_ONCE):
        floor = floors[first : min(first + ROWS_AT_ONCE, rows)]
        for n in range(0, len(columns), COLUMNS_AT_ONCE):
            a, b = sums[columns[n], first:], sums[columns[n + 1], first:]
            c, d = sums[columns[n + 2], first:], sums[columns[n + 3], first:]
            p, q, r, s = amounts[n], amounts[n + 1], amounts[n + 2], amounts[n + 3]
            for row in range(len(floor)):
                floor[row] += (
                    np.uint8(p - min(p, a[row])) + np.uint8(q - min(q, b[row]))
                    + np.uint8(r - min(r, c[row])) + np.uint8(s - min(s, d[row]))
                )  # fmt: skip


@kernel
def _measure(
    query: Bytes,
    codes: Bytes,
    allowed: Flags,
    floors: Integers,
    low: int,
    high: int,
    count: int,
    slack: int,
    bound: int,
    tally: Integers,
    found: Integers,
) -> tuple[int, int]:
    """Put the near rows with a floor from `low` to `high` in `found`; return how many, and the bound."""
    width = len(query)
    rows = min(len(allowed), len(codes) // width)
    passed = 0
    for first in range(0, rows, VALUE_BLOCK):
        block = load(floors, first, VALUE_BLOCK)
        chosen = bit_mask((block >= low) & (block <= min(high, bound + slack)))
        while chosen:
            row = first + lowest_bit(chosen)
            chosen &= chosen - 1
            if row < rows and allowed[row]:
                found[passed] = row
                passed += 1
    kept = within = 0
    for value in range(bound + 1):
        within += tally[value]
    for n in range(passed):
        for part in range(0, width, 64):
            prefetch(codes, found[min(n + AHEAD, passed - 1)] * width + part)
        row, lacking = found[n], 0
        for part in range(0, width, COLOR_BLOCK):
            lacking += total_excess(
                load(query, part, COLOR_BLOCK), load(codes, row * width + part, COLOR_BLOCK)
            )
        if lacking <= bound + slack:
            found[kept] = lacking << 32 | row
            kept += 1
            tally[lacking] += 1
            within += lacking <= bound
            while within - tally[bound] >= count:
                within -= tally[bound]
                bound -= 1
    return kept, bound
