"""Pack a problem into the form that is quickest to solve, and read the answer back.

A *node* is a state, or a group of states that share a value. Nodes are stored in outward order.
A *choice* is a row repeated until it leaves its node, so self-loops need no iteration:

    value of a choice = reward + Σ weight × value of target,    leak + Σ weight = 1.

Provided that every loop of the problem loses reward, the Bellman equation has one solution here.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gridworld_env.jit import inline

from ..arrays import Floats, Indices, Integers, Outcomes, outcomes_of
from ..kernels import kernel
from .ordering import order_outward
from .problem import Problem

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Table(NamedTuple):
    first_choice: Indices  # For each node.
    end_choice: Indices  # For each node: one past its last choice.
    first_edge: Indices  # For each choice, and one more.
    rewards: Floats  # For each choice.
    leaks: Floats  # For each choice.
    targets: Indices  # For each edge.
    weights: Floats  # For each edge.


@dataclass
class Packed:
    """A table, the way back to the MDP, and the values and choices that solvers improve."""

    table: Table
    layers: Integers  # Where each step outward begins among the nodes, and then their number.
    nodes: Integers  # Each state's node; -1 for a state that is worth -inf.
    rows: Indices  # Each choice's row.
    values: Floats  # For each node.
    choices: Indices  # For each node.
    mixes: bool  # Whether every state seems to be a few steps from every other.

    def state_values(self) -> Floats:
        return np.concatenate((self.values, (-np.inf,)))[self.nodes]

    def chosen_rows(self) -> Indices:
        return self.rows.take(self.choices)


def pack(problem: Problem, mixes: bool = False) -> Packed:
    mdp = problem.mdp
    if mixes and problem.gamma < 1:  # Every row can end, and no order is better than another.
        states, layers, low_value = np.arange(mdp.n_states), np.array((0, mdp.n_states)), 0.0
    else:
        states, layers, low_value = order_outward(problem)
    nodes = np.full(mdp.n_states, -1)
    if problem.groups is None:
        n_nodes = len(states)
        nodes[states] = np.arange(n_nodes)
    else:  # A group takes the place of its first member.
        _, firsts, groups = np.unique(
            problem.groups[states], return_index=True, return_inverse=True
        )
        n_nodes, places = len(firsts), np.sort(firsts)
        nodes[states] = places.searchsorted(firsts)[groups]
        layers = np.unique(places.searchsorted(layers))
        states = states[nodes[states].argsort(kind="stable")]

    n_rows, n_outcomes = len(problem.rewards), len(mdp.next_states)
    bounds, first_edge = np.zeros(n_nodes + 1, np.uint32), np.zeros(n_rows + 1, np.uint32)
    rewards, leaks, rows = np.empty(n_rows), np.empty(n_rows), np.empty(n_rows, np.uint32)
    targets, weights = np.empty(n_outcomes, np.uint32), np.empty(n_outcomes)
    table = Table(bounds[:-1], bounds[1:], first_edge, rewards, leaks, targets, weights)
    values = np.full(n_nodes, low_value)
    summary = problem.gamma, problem.rewards, problem.leaks
    _fill(outcomes_of(mdp), *summary, states, nodes, table, rows, values)
    return Packed(table, layers, nodes, rows, values, table.first_choice.copy(), mixes)


def policy_matrix(table: Table, choices: Indices) -> "csr_array[np.float64]":
    """The weights of a policy, from node to node."""
    from scipy.sparse import csr_array

    n_choices = int(table.end_choice[-1])
    first_edge = table.first_edge[: n_choices + 1].view(np.int32)
    edges = table.weights[: first_edge[-1]], table.targets[: first_edge[-1]].view(np.int32)
    return csr_array((*edges, first_edge), shape=(n_choices, len(choices)))[choices]


@inline
def choice_value(table: Table, values: Floats, choice: int) -> float:
    total: float = table.rewards[choice]
    for edge in range(table.first_edge[choice], table.first_edge[choice + 1]):
        total += table.weights[edge] * values[table.targets[edge]]
    return total


@kernel
def _fill(
    mdp: Outcomes,
    gamma: float,
    rewards: Floats,
    leaks: Floats,
    states: Integers,
    nodes: Integers,
    table: Table,
    rows: Indices,
    values: Floats,
) -> float:
    """Write the choices. Of a node's choices that lead to no other node, keep only the best."""
    n_choices = n_edges = final_row = 0
    final_reward, fetched = -np.inf, 0.0
    for place in range(len(states)):
        if place % 32 == 0:  # Outward order jumps about in memory, so fetch many rows at once.
            for ahead in states[place : place + 32]:
                row = ahead * mdp.n_actions
                last = mdp.offsets[row + mdp.n_actions] - 1
                first = min(mdp.offsets[row], last)  # A state may have no outcome.
                fetched += rewards[row] + leaks[row] + nodes[ahead] + mdp.terminated[first]
                fetched += mdp.probabilities[first] + mdp.probabilities[last]
                fetched += mdp.next_states[first] + mdp.next_states[last]
        state = states[place]
        node = nodes[state]
        for row in range(state * mdp.n_actions, (state + 1) * mdp.n_actions):
            if rewards[row] == -np.inf:
                continue
            first, leaving = n_edges, leaks[row]
            if leaving < 1:
                for i in range(mdp.offsets[row], mdp.offsets[row + 1]):
                    target = nodes[mdp.next_states[i]]
                    if target != node and not mdp.terminated[i]:
                        table.targets[n_edges] = target
                        table.weights[n_edges] = gamma * mdp.probabilities[i]
                        leaving += gamma * mdp.probabilities[i]
                        n_edges += 1
            if n_edges > first:
                for edge in range(first, n_edges):
                    table.weights[edge] /= leaving
                table.rewards[n_choices] = rewards[row] / leaving
                table.leaks[n_choices] = leaks[row] / leaving
                rows[n_choices] = row
                n_choices += 1
                table.first_edge[n_choices] = n_edges
            elif leaving > 0 and rewards[row] / leaving > final_reward:
                final_row, final_reward = row, rewards[row] / leaving

        if place + 1 == len(states) or nodes[states[place + 1]] != node:
            if final_reward > -np.inf:
                if n_choices == table.first_choice[node] or final_reward > values[node]:
                    values[node] = final_reward
                table.rewards[n_choices], table.leaks[n_choices] = final_reward, 1.0
                rows[n_choices] = final_row
                n_choices += 1
                table.first_edge[n_choices] = n_edges
            table.end_choice[node] = n_choices  # Which is the next node's first.
            final_reward = -np.inf
    return fetched  # Or the compiler would drop the fetching.
