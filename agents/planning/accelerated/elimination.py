"""Solve values = rewards + weights @ values for one policy of a table.

This is sparse Gaussian elimination in the manner of Grassmann, Taksar and Heyman. A pivot is the
summed chance of moving on, never 1 minus the chance of coming back, so no digits cancel. Ordinary
LU factors return noise once episodes last about 1e15 steps, as they can on a slippery lake.
"""

import heapq
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Indices, Integers
from ..kernels import kernel
from .graph import components
from .interrupts import interruptibly
from .table import Table, policy_matrix

NARROW = 64  # A policy whose edges to later nodes are at most this long needs no reordering.
SMALL = 256  # Nor does one with this few nodes.
THIN = 4  # The most entries for each node in the factors of something like a tree.
LARGE = 5_000  # From this many nodes, multigrid is quicker than elimination where it works.
CHUNK = 2_000_000  # The operations between chances for Ctrl-C.


class Factors(NamedTuple):
    """Each node's equation, once the nodes before it in `order` are substituted away.

    For the node in place p, the entries from `bounds[2p]` are the earlier places substituted. Those
    from `bounds[2p + 1]` up to `bounds[2p + 2]` are the chances of moving on to later places.

    No move leads to a later block. So earlier blocks are solved first and never substituted, and
    a policy that keeps heading one way adds hardly any entries.
    """

    order: Integers
    place_of: Integers
    block_starts: Integers  # For each place, the first of its block.
    bounds: Integers
    places: Indices
    weights: Floats
    pivots: Floats
    leaks: Floats


def policy_values(table: Table, choices: Indices) -> Floats:
    """The exact values of a policy that is sure to end."""
    factors = _factorise_tree(table, choices)
    if factors is None and len(choices) == table.end_choice[-1] >= LARGE:
        from .multigrid import multigrid_values  # It needs SciPy, which is slow to load.

        if (values := multigrid_values(table, choices)) is not None:
            return values
    factors = factors or _factorise(table, choices)
    values = table.rewards.take(choices[factors.order])
    _substitute(factors, values)
    return values[factors.place_of]


def policy_visits(table: Table, choices: Indices, start: Floats) -> Floats:
    """The expected arrivals at each node, under a policy that is sure to end."""
    factors = _factorise_tree(table, choices) or _factorise(table, choices)
    visits = start[factors.order]
    _substitute_transposed(factors, visits)
    return visits[factors.place_of]


def _factorise_tree(table: Table, choices: Indices) -> Factors | None:
    """Going inward adds hardly any entries to a maze of corridors. Give up as soon as it does."""
    if (n_nodes := len(choices)) <= SMALL:
        return None
    factors, row, done = _empty_factors(np.arange(n_nodes)[::-1].copy()), np.zeros(n_nodes), 0
    while done < n_nodes:
        done = _eliminate(table, choices, factors, row, done, min(n_nodes, CHUNK))
        if factors.bounds[2 * done] > THIN * done:
            return None
    return factors


def _factorise(table: Table, choices: Indices) -> Factors:
    n_nodes = len(choices)
    order = _order_for_little_fill(table, choices) if n_nodes > SMALL else None
    factors = _empty_factors(*order) if order else _empty_factors(np.arange(n_nodes))
    row, done = np.zeros(n_nodes), 0
    while (done := _eliminate(table, choices, factors, row, done, CHUNK)) < n_nodes:
        if factors.bounds[2 * done] + n_nodes > len(factors.places):
            for column in factors.places, factors.weights:  # In place, with no second copy.
                column.resize(len(column) + 2 * n_nodes + len(column) // 8, refcheck=False)
    return factors


def _empty_factors(order: Integers, blocks: Integers | None = None) -> Factors:
    """`blocks` is a number for each place that never falls. By default there is one block."""
    n_nodes, place_of = len(order), np.empty_like(order)
    place_of[order] = np.arange(n_nodes)
    starts = np.zeros_like(order) if blocks is None else blocks.searchsorted(blocks)
    bounds = np.zeros(2 * n_nodes + 1, np.int64)
    entries = np.empty(16 * n_nodes, np.uint32), np.empty(16 * n_nodes)
    return Factors(order, place_of, starts, bounds, *entries, np.empty(n_nodes), np.empty(n_nodes))


def _order_for_little_fill(table: Table, choices: Indices) -> tuple[Integers, Integers] | None:
    """The nodes by component and then by minimum degree, and their components; None if narrow."""
    n_nodes, weights = len(choices), policy_matrix(table, choices)
    sources = weights.tocoo().row
    if (weights.indices - sources).max(initial=0) <= NARROW:
        return None
    blocks = components(weights.indptr.astype(np.uint32), weights.indices.astype(np.uint32))
    weights.data *= 1e-9 * (blocks[sources] == blocks[weights.indices])

    def minimum_degree() -> Integers:
        from scipy import sparse
        from scipy.sparse.linalg import spilu

        # SciPy offers it only as part of a factorisation, so ask for an empty one.
        pattern = sparse.csc_array(sparse.eye_array(n_nodes) + weights)  # The sum drops zeros.
        empty = spilu(pattern, 1, 1, permc_spec="MMD_AT_PLUS_A", options={"SymmetricMode": True})
        return empty.perm_c.astype(np.int64)

    order = np.lexsort((interruptibly(minimum_degree, n_nodes), blocks))
    return order, blocks[order]


@kernel
def _eliminate(
    table: Table, choices: Indices, factors: Factors, row: Floats, place: int, chunk: int
) -> int:
    """Go on from `place` for one chunk, or until room runs out. Return the place reached."""
    bounds, places, weights = factors.bounds, factors.places, factors.weights
    pending = [np.int64(place)]  # A heap of the places where `row` is not 0.
    pending.pop()
    work = 0
    while place < len(row) and work < chunk and bounds[2 * place] + len(row) <= len(places):
        choice = choices[factors.order[place]]
        for edge in range(table.first_edge[choice], table.first_edge[choice + 1]):
            target = factors.place_of[table.targets[edge]]
            if row[target] == 0:
                heapq.heappush(pending, target)
            row[target] += table.weights[edge]

        size = split = bounds[2 * place]
        leak, onward = table.leaks[choice], 0.0
        while pending:
            other = heapq.heappop(pending)
            weight, row[other] = row[other], 0.0
            if other == place or weight == 0:
                continue
            places[size], weights[size] = other, weight
            size += 1
            if other > place:
                onward += weight
                continue
            split = size
            if other < factors.block_starts[place]:
                leak += weight
                continue
            leak += weight * factors.leaks[other]
            first, last = bounds[2 * other + 1], bounds[2 * other + 2]
            for entry in range(np.uint64(first), np.uint64(last)):
                if row[places[entry]] == 0:
                    heapq.heappush(pending, np.int64(places[entry]))
                row[places[entry]] += weight * weights[entry]
            work += last - first

        work += size - bounds[2 * place]
        pivot = leak + onward
        for entry in range(split, size):
            weights[entry] /= pivot
        factors.pivots[place], factors.leaks[place] = pivot, leak / pivot
        bounds[2 * place + 1], bounds[2 * place + 2] = split, size
        place += 1
    return place


@kernel
def _substitute(factors: Factors, vector: Floats) -> None:
    bounds, places, weights = factors.bounds, factors.places, factors.weights
    for last in range(len(vector)):
        for entry in range(bounds[2 * last], bounds[2 * last + 1]):
            vector[last] += weights[entry] * vector[places[entry]]
        vector[last] /= factors.pivots[last]
        if last + 1 == len(vector) or factors.block_starts[last + 1] > last:
            for place in range(last, factors.block_starts[last] - 1, -1):
                for entry in range(bounds[2 * place + 1], bounds[2 * place + 2]):
                    vector[place] += weights[entry] * vector[places[entry]]


@kernel
def _substitute_transposed(factors: Factors, vector: Floats) -> None:
    bounds, places, weights = factors.bounds, factors.places, factors.weights
    for last in range(len(vector) - 1, -1, -1):
        if last + 1 == len(vector) or factors.block_starts[last + 1] > last:
            for place in range(factors.block_starts[last], last + 1):
                for entry in range(bounds[2 * place + 1], bounds[2 * place + 2]):
                    vector[places[entry]] += weights[entry] * vector[place]
        vector[last] /= factors.pivots[last]
        for entry in range(bounds[2 * last], bounds[2 * last + 1]):
            vector[places[entry]] += weights[entry] * vector[last]
