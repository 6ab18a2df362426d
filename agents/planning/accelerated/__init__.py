"""The fast way to the answers that `textbook.py` defines. A problem goes through these in turn.

loops, mixed_loops   at γ = 1, refuse loops that gain, and merge states that free loops join
ordering             search backwards from the best exits; what is out of safe reach is worth -inf
table                store the states in that order, with self-loops solved in closed form
iteration            sweep until settled (`sweeps`), or evaluate and improve (`improvement`)
elimination          evaluate a policy exactly, or by `multigrid` if it wanders over many states

Random MDPs have no order, and go to `mixing`. `start_returns` scores stacks of policies.
`truncated` gives returns within a horizon, and leaps over long ones by `krylov`.
"""
