"""The nearest global signatures by L1, found from their 8-bit codes.

Between signatures that sum to 1, L1 is twice the *shortfall*: what a row lacks of the query's colours.
The shortfall of sums over pairs of neighbouring colours, a row's *floor*, can only be smaller, so a first
pass over the sums rules most rows out for certain. They are stored by column. Only the columns in which
some query has colour are read, and only once for a whole batch.
"""

from collections.abc import Sequence

import numpy as np

from bagofcolors.arrays import Bytes, Flags, Floats, Integers
from bagofcolors.errors import DamagedError
from bagofcolors.features.codes import PADDING, code_levels, color_codes
from bagofcolors.jit import CACHE_LINE, aligned_empty, kernel, read_only
from bagofcolors.jit.vectors import (
    bit_mask,
    convert,
    excess,
    load,
    lowest_bit,
    prefetch,
    saturating_add,
    store,
    total_excess,
)

Codes = tuple[Bytes, Bytes, Flags]  # codes, sums and allowed rows

QUERIES_AT_ONCE = 64  # each takes two bytes a row of one table
BLOCK = 64  # rows in a vector
SHARED_SPAN = 4096  # rows whose sums stay in the cache while every query goes over them
LONE_SPAN = 65536  # one query has nothing to share, and longer runs of memory are read faster
SUMS_AHEAD = 2048
GROUP = 4  # columns whose shortfalls are added as bytes; a sum that does not fit only lowers a floor
FAINTEST = 10  # columns in which the query has less rule out too little to be worth reading
SAMPLING = 16
ROWS_AHEAD = 24


def scan_batch(signatures: Floats, tables: Sequence[Codes], count: int) -> list[list[Integers]]:
    """For each row of `signatures` and each table: the rows that may be among the `count` nearest of all."""
    batches = (signatures[n : n + QUERIES_AT_ONCE] for n in range(0, len(signatures), QUERIES_AT_ONCE))
    return [found for batch in batches for found in _scan_together(batch, tables, count)]


def _scan_together(signatures: Floats, tables: Sequence[Codes], count: int) -> list[list[Integers]]:
    codes, sums = color_codes(signatures)
    # Room for rounding (four standard deviations), and for what the query's codes lose above 255.
    lost = np.maximum(code_levels(signatures) - 255, 0).sum(axis=1)
    slacks = (4 + np.count_nonzero(codes, axis=1) ** 0.5 + lost).astype(np.int64)
    bounds = codes.sum(axis=1, dtype=np.int64)
    tallies = np.zeros((len(codes), bounds.max() + 1), np.int64)
    plan = _plan(sums)
    most = -(-max((len(allowed) for *_, allowed in tables), default=0) // BLOCK) * BLOCK
    floors = aligned_empty(len(codes) * most, np.uint16).reshape(len(codes), most)
    scratch = np.empty(most + 1, np.int64)
    found: list[list[Integers]] = [[] for _ in codes]
    for their_codes, their_sums, allowed in tables:
        if their_sums.shape != (len(sums), len(allowed)) or their_codes.shape != (
            len(allowed),
            codes.shape[1],
        ):
            raise DamagedError("The colour codes of a segment do not fit its model; run `boc check`.")
        _find_floors(read_only(their_sums), *plan, floors)
        table = read_only(their_codes), read_only(allowed)
        for n, own in enumerate(found):
            kept, bounds[n] = _scan(
                codes[n], *table, floors[n], count, slacks[n], bounds[n], tallies[n], scratch
            )
            own.append(scratch[:kept].copy())
    limits = (bounds + slacks + 1 << 32).tolist()
    return [
        [near[near < limit] & 0xFFFFFFFF for near in own] for own, limit in zip(found, limits, strict=True)
    ]


def _plan(sums: Bytes) -> tuple[Integers, Bytes, Integers]:
    """For each query: its columns in groups, its amounts in them, and the number of groups.

    The columns are dealt out from the largest, so that the groups are about equal.
    """
    groups = -(-np.count_nonzero(sums >= FAINTEST, axis=0) // GROUP)
    group, turn = np.divmod(np.arange(groups.max() * GROUP), GROUP)
    ranks = np.minimum(
        turn * groups[:, None] + group, len(sums) - 1
    )  # those past a query's groups are unused
    columns = np.take_along_axis(np.argsort(~sums.T, kind="stable"), ranks, axis=1)
    return (
        np.ascontiguousarray(columns),
        np.ascontiguousarray(np.take_along_axis(sums.T, columns, axis=1)),
        groups,
    )


@kernel
def _find_floors(sums: Bytes, columns: Integers, amounts: Bytes, groups: Integers, floors: Integers) -> None:
    """Fill floors[query, row], a span of rows at a time. The rows after the last whole block get 0."""
    rows = sums.shape[1]
    whole, lone = rows // BLOCK * BLOCK, len(groups) == 1
    span = LONE_SPAN if lone else SHARED_SPAN
    for start in range(0, whole, span):
        for query in range(len(groups)):
            own = query * floors.shape[1]
            for group in range(groups[query]):
                n = group * GROUP
                a, b = columns[query, n] * rows, columns[query, n + 1] * rows
                c, d = columns[query, n + 2] * rows, columns[query, n + 3] * rows
                in_a, in_b = amounts[query, n], amounts[query, n + 1]
                in_c, in_d = amounts[query, n + 2], amounts[query, n + 3]
                for row in range(start, min(start + span, whole), BLOCK):
                    if lone:
                        for column in (a, b, c, d):
                            prefetch(sums, column + row + SUMS_AHEAD)
                    lacking = excess(in_a, load(sums, a + row, BLOCK))
                    lacking = saturating_add(lacking, excess(in_b, load(sums, b + row, BLOCK)))
                    lacking = saturating_add(lacking, excess(in_c, load(sums, c + row, BLOCK)))
                    lacking = saturating_add(lacking, excess(in_d, load(sums, d + row, BLOCK)))
                    floor = convert(lacking, np.uint16)
                    if group:
                        floor += load(floors, own + row, BLOCK)
                    store(floors, own + row, floor)
    for query in range(len(groups)):
        floors[query, whole if groups[query] else 0 : rows] = 0


@kernel
def _scan(
    query: Bytes,
    codes: Bytes,
    allowed: Flags,
    floors: Integers,
    count: int,
    slack: int,
    bound: int,
    tally: Integers,
    found: Integers,
) -> tuple[int, int]:
    """Put the near rows in `found` as shortfall << 32 | row; return how many, and the new bound.

    `tally` counts the rows at each shortfall so far, and `bound` is the `count`-th least.
    """
    # The most promising rows go first, so that the bound is tight before it meets the rest.
    sample = np.zeros(len(tally), np.int64)
    for row in range(0, len(allowed), SAMPLING):
        sample[min(floors[row], len(sample) - 1)] += 1
    split, below = 0, sample[0]
    while below < count and split + 1 < len(sample):
        split += 1
        below += sample[split]
    kept = 0
    for low, high in ((0, split), (split + 1, len(tally))):
        if low <= min(high, bound + slack):
            passed = _rows_between(floors, allowed, low, min(high, bound + slack), found[kept:])
            added, bound = _measure(query, codes, found[kept : kept + passed], count, slack, bound, tally)
            kept += added
    return kept, bound


@kernel
def _rows_between(floors: Integers, allowed: Flags, low: int, high: int, rows: Integers) -> int:
    """List the allowed rows whose floor is from `low` to `high`; return how many."""
    count = 0
    for first in range(0, len(allowed), BLOCK):
        chosen = bit_mask(load(floors, first, BLOCK) - low <= high - low)
        while chosen:
            row = first + lowest_bit(chosen)
            chosen &= chosen - 1
            if row < len(allowed):
                rows[np.uint64(count)] = row
                count += allowed[np.uint64(row)]
    return count


@kernel
def _measure(
    query: Bytes, codes: Bytes, rows: Integers, count: int, slack: int, bound: int, tally: Integers
) -> tuple[int, int]:
    """Overwrite the start of `rows` with the near ones; return how many, and the bound."""
    width = len(query)
    kept = within = 0
    for value in range(bound + 1):
        within += tally[value]
    for n in range(len(rows)):
        for part in range(0, width, CACHE_LINE):
            prefetch(codes, rows[min(n + ROWS_AHEAD, len(rows) - 1)] * width + part)
        row, lacking = rows[n], 0
        for part in range(0, width, PADDING):
            lacking += total_excess(load(query, part, PADDING), load(codes, row * width + part, PADDING))
        if lacking <= bound + slack:
            rows[kept] = lacking << 32 | row
            kept += 1
            tally[lacking] += 1
            within += lacking <= bound
            while within - tally[bound] >= count:
                within -= tally[bound]
                bound -= 1
    return kept, bound
