"""The nearest global signatures by L1, found from their 8-bit codes.

Between signatures that sum to 1, L1 is twice the *shortfall*: what a row lacks of the query's colours.
The shortfall of sums over pairs of neighbouring colours, a row's *floor*, can only be smaller, so a first
pass over the sums rules most rows out for certain. They are stored by column. Only the columns in which
some query has colour are read, and only once for a whole batch.
"""

from collections.abc import Sequence

import numpy as np

from bagofcolors.core.arrays import Bytes, Flags, Floats, Integers
from bagofcolors.core.errors import DamagedError
from bagofcolors.features.codes import PADDING, code_levels, color_codes
from bagofcolors.jit import CACHE_LINE, aligned_empty, empty, kernel, read_only, zeros
from bagofcolors.jit.vectors import (
    bit_mask,
    convert,
    excess,
    load,
    lowest_bit,
    prefetch,
    repeat,
    saturating_add,
    store,
    total,
    view,
)

Codes = tuple[Bytes, Bytes, Flags]  # codes, sums and allowed rows

QUERIES_AT_ONCE = 64  # each takes two bytes a row of one table
TILE = 256  # rows whose sums stay in the nearest cache while every query goes over them
TILE_WORDS = TILE // 4
SPAN = 2048  # rows whose sums are fetched while the span before is worked on
SPAN_LINES = SPAN // CACHE_LINE
LONE_SPAN, LONE_AHEAD = 65536, 2048  # rows
BLOCK = 64  # rows in a vector
GROUP = 4  # columns whose shortfalls are added as bytes; a sum that does not fit only lowers a floor
FAINTEST = 10  # columns in which the query has less rule out too little to be worth reading
SAMPLING = 32
PROMISING = 8  # times as many rows as are wanted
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
    columns = np.flatnonzero((sums >= FAINTEST).any(axis=1))
    places, amounts, groups = _plan(sums[columns])
    tile = aligned_empty(len(columns) * TILE, np.uint8)
    most = -(-max((len(allowed) for *_, allowed in tables), default=0) // TILE) * TILE
    floors = aligned_empty(len(codes) * most, np.uint16).reshape(len(codes), most)
    found = []
    for their_codes, their_sums, allowed in tables:
        if their_sums.shape != (len(sums), len(allowed)) or their_codes.shape != (
            len(allowed),
            codes.shape[1],
        ):
            raise DamagedError("The colour codes of a segment do not fit its model; run `boc check`.")
        if len(codes) > 1:
            _find_floors(read_only(their_sums), columns, places, amounts, groups, tile, floors)
        else:
            _find_floors_alone(read_only(their_sums), columns, places[0] // TILE, amounts[0], floors[0])
        table = read_only(their_codes), read_only(allowed)
        found.append(_scan_each(codes, *table, floors, count, slacks, bounds, tallies))
    limits = (bounds + slacks + 1 << 32).tolist()
    return [[near[n][near[n] < limit] & 0xFFFFFFFF for near in found] for n, limit in enumerate(limits)]


def _plan(sums: Bytes) -> tuple[Integers, Integers, Integers]:
    """Each query's columns in groups: their places in a tile, its amounts (in all four bytes), and how many.

    The columns are dealt out from the largest, so that the groups are about equal.
    """
    padded = np.pad(sums.T, ((0, 0), (0, GROUP)))
    groups = -(-np.count_nonzero(padded >= FAINTEST, axis=1) // GROUP)
    group, turn = np.divmod(np.arange(groups.max() * GROUP), GROUP)
    ranks = np.minimum(turn * groups[:, None] + group, len(sums) + GROUP - 1)  # past its groups, unused
    chosen = np.take_along_axis(np.argsort(~padded, kind="stable"), ranks, axis=1)
    amounts = np.take_along_axis(padded, chosen, axis=1) * np.uint32(0x01010101)
    places = np.where(chosen < len(sums), chosen * TILE, 0)
    return np.ascontiguousarray(places), np.ascontiguousarray(amounts), groups


@kernel
def _find_floors(
    sums: Bytes,
    columns: Integers,
    places: Integers,
    amounts: Integers,
    groups: Integers,
    tile: Bytes,
    floors: Integers,
) -> None:
    """Fill floors[query, row]. The rows after the last whole tile get 0."""
    rows = sums.shape[1]
    whole, lines = rows // TILE * TILE, len(columns) * SPAN_LINES
    share, fetched = -(-lines // (SPAN // TILE * len(groups))), 0
    for first in range(0, whole, TILE):
        for n in range(len(columns)):
            store(tile, n * TILE, load(sums, columns[n] * rows + first, TILE))
        next_span = (first // SPAN + 1) * SPAN
        fetched = fetched if first % SPAN else 0
        for query in range(len(groups)):
            # A share of the fetching before each piece of arithmetic, so that the two overlap.
            for line in range(fetched, min(fetched + share, lines)):
                column = columns[np.uint64(line // SPAN_LINES)]
                prefetch(sums, column * rows + next_span + line % SPAN_LINES * CACHE_LINE)
            fetched += share
            floor = repeat(np.uint16(0), TILE)
            for group in range(groups[query]):
                lacking = repeat(np.uint8(0), TILE)
                for n in range(GROUP):
                    slot = np.uint64(group * GROUP + n)
                    amount = view(repeat(amounts[query, slot], TILE_WORDS), np.uint8)
                    lacking = saturating_add(lacking, excess(amount, load(tile, places[query, slot], TILE)))
                floor += convert(lacking, np.uint16)
            store(floors, query * floors.shape[1] + first, floor)
    floors[:, whole:rows] = 0


@kernel
def _find_floors_alone(
    sums: Bytes, columns: Integers, chosen: Integers, amounts: Integers, floors: Integers
) -> None:
    """One query has no tiles to share, and a few long runs of memory are read faster than many short."""
    rows = sums.shape[1]
    whole = rows // BLOCK * BLOCK
    floors[:rows] = 0
    for start in range(0, whole, LONE_SPAN):
        for n in range(0, len(chosen), GROUP):
            a, b = columns[chosen[n]] * rows, columns[chosen[n + 1]] * rows
            c, d = columns[chosen[n + 2]] * rows, columns[chosen[n + 3]] * rows
            group = ((a, amounts[n]), (b, amounts[n + 1]), (c, amounts[n + 2]), (d, amounts[n + 3]))
            for row in range(start, min(start + LONE_SPAN, whole), BLOCK):
                lacking = repeat(np.uint8(0), BLOCK)
                for column, amount in group:
                    prefetch(sums, column + row + LONE_AHEAD)
                    lacking = saturating_add(lacking, excess(amount, load(sums, column + row, BLOCK)))
                store(floors, row, load(floors, row, BLOCK) + convert(lacking, np.uint16))


@kernel
def _scan_each(
    queries: Bytes,
    codes: Bytes,
    allowed: Flags,
    floors: Integers,
    count: int,
    slacks: Integers,
    bounds: Integers,
    tallies: Integers,
) -> list[Integers]:
    """`_scan` for a whole batch, so that the GIL is not fought over between queries."""
    scratch = empty(len(allowed) + 1, np.int64)
    found: list[Integers] = []
    for n in range(len(queries)):
        kept, bounds[n] = _scan(
            queries[n], codes, allowed, floors[n], count, slacks[n], bounds[n], tallies[n], scratch
        )
        found.append(scratch[:kept].copy())
    return found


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
    sample = zeros(len(tally), np.int64)
    for row in range(0, len(allowed), SAMPLING):
        sample[min(floors[row], len(sample) - 1)] += 1
    split, below = 0, sample[0]
    while below * SAMPLING < PROMISING * count and split + 1 < len(sample):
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
        row, parts = rows[n], repeat(np.uint16(0), PADDING)
        for part in range(0, width, PADDING):
            parts += convert(
                excess(load(query, part, PADDING), load(codes, row * width + part, PADDING)), np.uint16
            )
        lacking = int(np.int64(total(parts)))
        if lacking <= bound + slack:
            rows[kept] = lacking << 32 | row
            kept += 1
            tally[lacking] += 1
            within += lacking <= bound
            while within - tally[bound] >= count:
                within -= tally[bound]
                bound -= 1
    return kept, bound
