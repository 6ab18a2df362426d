"""Ways to take many steps of d ← P d at once, and to sum d along the way.

A poor policy in a large maze leaks slowly from trap to trap, so d is still changing after 100,000
steps. But by then it changes smoothly, and a few dozen vectors describe its whole path.
"""

import numpy as np

from ..arrays import Floats, Indices, Integers

MOST_VECTORS = 64
POLE = 80  # The discount β looks ahead by a leap divided by this.


def leap(
    matrix: tuple[Floats, Indices, Integers], expected: Floats, steps: int, horizon: int, tol: float
) -> tuple[Floats, Floats] | None:
    """Return the sum of d over `steps` steps and d after them, or None if that is not provable.

    `matrix` is P in compressed rows. The sum over all of `horizon` is off by at most `tol`.

    This is Arnoldi's method on (I - βP)⁻¹. With V its vectors and v the next one,
    P V = V T + (I - βP) v c, for a small matrix T and a row c. Following y ← T y in place of P
    therefore slips by (I - βP) v c y at each step, and the sums of P^t (I - βP) that carry a slip
    forward telescope to at most 2 + (1 - β) × horizon.
    """
    from scipy import sparse
    from scipy.sparse.linalg import splu

    moves = sparse.csr_array(matrix, shape=(len(expected), len(expected)))
    beta, length = 1 - POLE / steps, float(np.linalg.norm(expected))
    solve = splu(sparse.csc_array(sparse.eye_array(len(expected)) - beta * moves)).solve
    vectors = np.empty((MOST_VECTORS + 1, len(expected)))
    vectors[0] = expected / length
    hessenberg = np.zeros((MOST_VECTORS + 1, MOST_VECTORS))
    for n in range(1, MOST_VECTORS + 1):
        vector = solve(vectors[n - 1])
        for _ in range(2):  # Once leaves it only roughly orthogonal.
            parts = vectors[:n] @ vector
            vector -= parts @ vectors[:n]
            hessenberg[:n, n - 1] += parts
        hessenberg[n, n - 1] = rest = np.linalg.norm(vector)
        if n % 8 == 0 or rest < 1e-9:
            inverse = np.linalg.inv(hessenberg[:n, :n])
            with np.errstate(all="ignore"):  # Too few vectors can give a T that blows up.
                total, last, slips = _follow((np.eye(n) - inverse) / beta, inverse[-1], steps)
                error = length * slips * abs(vector).max() / beta * (2 + (1 - beta) * horizon)
            if error <= tol:
                return length * total @ vectors[:n], length * last @ vectors[:n]
        if rest == 0:
            break
        vectors[n] = vector / rest
    return None


def _follow(matrix: Floats, row: Floats, steps: int) -> tuple[Floats, Floats, float]:
    """For y(t) = matrix^t (1, 0, ...): Σ y(t) over t < steps, y(steps), and Σ |row @ y(t)|."""
    doublings = (steps.bit_length() + 1) // 2
    rows, power = row[None], matrix  # These become row @ matrix^t for a block of t, and its stride.
    for _ in range(doublings):
        rows, power = np.concatenate((rows, rows @ power)), power @ power
    starts = np.eye(len(row))[:1]
    while len(starts) * len(rows) < steps:
        starts, power = np.concatenate((starts, starts @ power.T)), power @ power
    slips = float(abs(starts @ rows.T).ravel()[:steps].sum())
    return *sum_by_squaring(matrix, starts[0], steps), slips


def sum_by_squaring(matrix: Floats, vector: Floats, steps: int) -> tuple[Floats, Floats]:
    """Σ matrix^t vector over t < steps, and matrix^steps vector, from 1, 2, 4... steps."""
    total, block, last = np.zeros_like(vector), vector, vector
    while True:
        if steps % 2:
            total, last = block + matrix @ total, matrix @ last
        if not (steps := steps // 2):
            return total, last
        block, matrix = block + matrix @ block, matrix @ matrix
        matrix[abs(matrix) < 1e-150] = 0.0  # Products of these would be subnormal, which is slow.
