"""The transportation problem, solved exactly by the network simplex method.

See Ahuja, Magnanti and Orlin, *Network Flows* (1993), chapter 11. The nodes are the sources, then the
sinks, then an artificial root. A basis is a spanning tree in which each node holds the flow on the arc
to its parent. That arc leaves a source and enters a sink, so no direction needs to be stored.
"""

import numpy as np

from bagofcolors.core.arrays import Array, Integers
from bagofcolors.jit import kernel

TOLERANCE = 1e-11  # of the largest cost; a smaller saving may be an error of rounding
_NONE = -1
_PARENT, _DEPTH, _CHILD, _NEXT, _PREVIOUS = range(5)  # the rows of a tree; siblings form a linked list


def least_cost(supplies: Array, demands: Array, costs: Array) -> float:
    """The least cost of moving positive `supplies` to positive `demands` of the same total.

    `costs[i, j]`, which is not negative, is that of moving one unit from source i to sink j.
    """
    flows = np.concatenate([supplies, demands], dtype=np.float64)
    return float(_solve(flows, np.ascontiguousarray(costs, np.float32), float(costs.max())))


@kernel
def _solve(flows: Array, costs: Array, largest: float) -> float:
    sources, root = len(costs), len(flows)
    tree = np.full((5, root + 1), _NONE, np.int64)
    potentials = np.zeros(root + 1)
    # At first everything flows through the root, which costs more than any direct arc.
    for node in range(root):
        _attach(tree, node, root)
        tree[_DEPTH, node] = 0
        potentials[node] = 0 if node < sources else -(2 * largest + 1)
    source = 0
    while True:
        source, column, saving = _entering_arc(costs, potentials, source, TOLERANCE * (largest + 1))
        if column == _NONE:
            break
        moved = _pivot(tree, flows, sources, source, sources + column)
        _relabel(tree, potentials, moved, -saving if moved == source else saving)
    total = 0.0
    for node in range(root):
        parent = tree[_PARENT, node]
        if parent != root:
            total += flows[node] * costs[min(node, parent), max(node, parent) - sources]
    return total


@kernel
def _entering_arc(costs: Array, potentials: Array, last: int, tolerance: float) -> tuple[int, int, float]:
    """The row, column and saving of the best arc in the first row after `last` that has any saving."""
    rows, columns = costs.shape
    for step in range(1, rows + 1):
        row = (last + step) % rows
        best, least = _NONE, potentials[row] - tolerance
        for column in range(columns):
            price = costs[row, column] + potentials[rows + column]
            if price < least:
                best, least = column, price
        if best != _NONE:
            return row, best, potentials[row] - least
    return last, _NONE, 0.0


@kernel
def _pivot(tree: Integers, flows: Array, sources: int, source: int, sink: int) -> int:
    """Bring an arc into the tree, and return that end of it which now hangs from the other."""
    # Of the arcs that run dry together, the last after the cycle's apex leaves. This keeps the tree
    # strongly feasible, so that pivots which move nothing cannot go round in circles.
    left, right = source, sink
    left_leaving = right_leaving = _NONE
    while left != right:
        if tree[_DEPTH, left] > tree[_DEPTH, right]:
            if left < sources and (left_leaving == _NONE or flows[left] < flows[left_leaving]):
                left_leaving = left
            left = tree[_PARENT, left]
        else:
            if right >= sources and (right_leaving == _NONE or flows[right] <= flows[right_leaving]):
                right_leaving = right
            right = tree[_PARENT, right]
    on_left = right_leaving == _NONE or (left_leaving != _NONE and flows[left_leaving] < flows[right_leaving])
    leaving = left_leaving if on_left else right_leaving
    amount = flows[leaving]
    for node, change in ((source, -amount), (sink, amount)):
        while node != left:
            flows[node] += change if node < sources else -change
            node = tree[_PARENT, node]
    # Turn the path from the new arc to the leaving one upside down.
    moved, parent = (source, sink) if on_left else (sink, source)
    node = moved
    while parent != leaving:
        above = tree[_PARENT, node]
        _detach(tree, node)
        _attach(tree, node, parent)
        flows[node], amount = amount, flows[node]
        node, parent = above, node
    return moved


@kernel
def _relabel(tree: Integers, potentials: Array, top: int, shift: float) -> None:
    """Renew the depths, and shift the potentials, of `top` and all below it."""
    node = top
    while True:
        tree[_DEPTH, node] = tree[_DEPTH, tree[_PARENT, node]] + 1
        potentials[node] += shift
        if tree[_CHILD, node] != _NONE:
            node = tree[_CHILD, node]
            continue
        while node != top and tree[_NEXT, node] == _NONE:
            node = tree[_PARENT, node]
        if node == top:
            return
        node = tree[_NEXT, node]


@kernel
def _attach(tree: Integers, node: int, parent: int) -> None:
    sibling = tree[_CHILD, parent]
    if sibling != _NONE:
        tree[_PREVIOUS, sibling] = node
    tree[_PARENT, node], tree[_NEXT, node], tree[_PREVIOUS, node] = parent, sibling, _NONE
    tree[_CHILD, parent] = node


@kernel
def _detach(tree: Integers, node: int) -> None:
    before, after = tree[_PREVIOUS, node], tree[_NEXT, node]
    if before == _NONE:
        tree[_CHILD, tree[_PARENT, node]] = after
    else:
        tree[_NEXT, before] = after
    if after != _NONE:
        tree[_PREVIOUS, after] = before
