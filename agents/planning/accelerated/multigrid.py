"""The values of a policy that wanders, in time proportional to the number of states.

Sweeps soon make the error smooth, and are then slow to remove it. But a smooth error solves a
smaller problem whose states are clusters, and so on down. This is multigrid by smoothed
aggregation (Vaněk, Mandel and Brezina), as the preconditioner of BiCGSTAB.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, bicgstab, splu

from ..arrays import ROUNDING, Floats, Indices
from ..kernels import kernel
from .improvement import TRUSTED_STEPS, error_per_residual
from .table import Table, policy_matrix

COARSEST = 1_000  # A problem with this few states is factorised.
ONE_WAY = 0.6  # If two draws of a move agree more often than this, the error is not smooth.
DAMPING = 2 / 3
ROUND = 10  # The iterations between checks of the true residual.
REACH = 1e-6  # A round can shrink the residual this much before rounding misleads it.
PROGRESS = 0.01  # Give up after a round that leaves more than this share of the residual.


def multigrid_values(table: Table, choices: Indices) -> Floats | None:
    """The values of a policy, to rounding, or None if that cannot be proved."""
    weights, leaks = policy_matrix(table, choices), table.leaks[choices]
    if weights.data @ weights.data > ONE_WAY * np.count_nonzero(leaks < 1):
        return None
    with np.errstate(all="ignore"):
        try:
            grid = Grid(sparse.eye_array(len(choices), format="csr") - weights)
        except RuntimeError:  # The clusters do not shrink the problem, or make it singular.
            return None
        if (values := grid.solve(table.rewards[choices], leaks, 0.0)) is None:
            return None
        # The error is at most the residual times the expected steps, so those need a bound.
        steps, _ = error_per_residual(table, values, 0.0)
        if steps > TRUSTED_STEPS:
            rough = grid.solve(np.ones(len(values)), leaks, 0.5)
            steps = np.inf if rough is None else 2 * abs(rough).max()
    return values if steps <= TRUSTED_STEPS else None


class Grid:
    """A linear system, and the chain of coarser ones under it."""

    def __init__(self, system: Any) -> None:
        self.system, size = system, system.shape[0]
        if size <= COARSEST:
            self.cycle = splu(system.tocsc()).solve  # type: ignore[method-assign,assignment]
            return
        self.inverse_diagonal = 1 / system.diagonal()
        self.rows = system.indptr.astype(np.uint32), system.indices.astype(np.uint32), system.data
        clusters = np.full(size, -1, np.int32)
        count = _cluster(self.rows[0], self.rows[1], clusters)
        if not 0 < count <= size / 2:
            raise RuntimeError
        states = np.flatnonzero(clusters >= 0).astype(np.int32)
        members = sparse.csr_array(
            (np.ones(len(states)), (states, clusters[states])), (size, count)
        )
        damping = sparse.diags_array(DAMPING * self.inverse_diagonal, format="csr")
        self.spread = members - damping @ (system @ members)
        self.gather = members.T.tocsr() - (members.T.tocsr() @ system) @ damping
        coarse = self.gather @ (system @ self.spread)
        if coarse.nnz > system.nnz:
            raise RuntimeError
        self.coarser = Grid(coarse)

    def cycle(self, wanted: Floats) -> Floats:
        """Roughly the x for which system @ x is `wanted`."""
        x = np.zeros(len(wanted))
        _sweep(*self.rows, self.inverse_diagonal, wanted, x, False)
        x += self.spread @ self.coarser.cycle(self.gather @ (wanted - self.system @ x))
        _sweep(*self.rows, self.inverse_diagonal, wanted, x, True)
        return x

    def solve(self, wanted: Floats, row_sums: Floats, tol: float) -> Floats | None:
        """An x whose residual is within `tol` or down to rounding, unless progress stalls."""
        preconditioner = LinearOperator(self.system.shape, self.cycle, dtype=np.float64)
        x, before, first = self.cycle(wanted), np.inf, self.system.indptr
        while True:
            # Differences between neighbours keep the digits that `system @ x` would cancel.
            rises = self.system.data * (x[self.system.indices] - x.repeat(np.diff(first)))
            residual = wanted - row_sums * x - np.add.reduceat(rises, first[:-1])
            largest, goal = abs(residual).max(), max(tol, ROUNDING / 4 * abs(x).max())
            if largest <= goal:
                return x
            if not largest < PROGRESS * before:
                return None
            change, _ = bicgstab(
                self.system,
                residual / largest,
                rtol=max(goal / largest / 4, REACH),
                maxiter=ROUND,
                M=preconditioner,
            )
            x, before = x + largest * change, largest


@kernel
def _cluster(first: Indices, targets: Indices, clusters: NDArray[np.int32]) -> int:
    """Make a cluster of each state whose neighbours are all free. The rest join a neighbour."""
    count = 0
    for state in range(len(clusters)):
        is_free = first[state + 1] - first[state] > 1  # One sweep solves a wall or an exit.
        for edge in range(first[state], first[state + 1]):
            is_free = is_free and clusters[targets[edge]] < 0
        if is_free:
            for edge in range(first[state], first[state + 1]):
                clusters[targets[edge]] = count
            count += 1
    joined = clusters.copy()
    for state in range(len(clusters)):
        for edge in range(first[state], first[state + 1]):
            if clusters[state] < 0:
                clusters[state] = joined[targets[edge]]
    return count


@kernel
def _sweep(
    first: Indices,
    targets: Indices,
    entries: Floats,
    inverse_diagonal: Floats,
    wanted: Floats,
    x: Floats,
    backward: bool,
) -> None:
    """One sweep of Gauss and Seidel."""
    for place in range(len(x)):
        state = np.uint64(len(x) - 1 - place if backward else place)
        residual = wanted[state]
        for edge in range(first[state], first[state + np.uint64(1)]):
            residual -= entries[edge] * x[targets[edge]]
        x[state] += residual * inverse_diagonal[state]
