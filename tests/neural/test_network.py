import numpy as np
import pytest
import torch

from gridworld_agents.neural.ascent import LATER_LAYERS, Ascent
from gridworld_agents.neural.estimator import Estimator
from gridworld_agents.neural.network import Network, OneHotNetwork
from tests.neural.reference import TorchNetwork, assert_weights, scramble

VECTOR = np.array([0.3, -0.8, 0.0, 0.5])
each_kind = pytest.mark.parametrize(("kind", "state"), [(Network, VECTOR), (OneHotNetwork, 3)])


def make(kind, hidden=(32,), n_outputs=3):
    return kind([5, *hidden, n_outputs], np.random.default_rng(0))


@each_kind
@pytest.mark.parametrize("hidden", [[1], [32], [7, 2], [4, 9, 6]])
def test_outputs_and_gradients_equal_autograd(kind, state, hidden):
    network = scramble(make(kind, hidden))
    reference, mix = TorchNetwork(network), np.array([0.5, -2.0, 1.0])
    outputs = reference(state)
    gradients = reference.gradients(outputs @ torch.tensor(mix))

    np.testing.assert_allclose(network.outputs(state), outputs.detach(), rtol=1e-12)
    network.output_slopes()[:] = mix
    assert network.backpropagate() == pytest.approx(sum((g**2).sum() for g in gradients))
    network.weights[:] = 0
    network.add_gradient_to(network.weights, 1.0)
    assert_weights(network, gradients)


def test_the_table_holds_the_outputs_of_each_state():
    network = scramble(make(OneHotNetwork, [4, 6]))
    assert network.table().tolist() == [network.outputs(state).tolist() for state in range(5)]


@each_kind
@pytest.mark.parametrize("target", [1e-6, -1.0, 1e6])
def test_a_normalised_step_goes_the_given_fraction_of_the_way(kind, state, target):
    estimator = Estimator(make(kind), start=0.0, normalize=True)
    for _ in range(3):
        old = estimator.move_toward(state, 1, target, 0.1)
        assert (estimator.estimates(state)[1] - old) / (target - old) == pytest.approx(0.1, 0.02)


@each_kind
def test_a_larger_target_keeps_what_was_learned(kind, state):
    estimator = Estimator(make(kind), start=2.0, normalize=True)
    for output in range(3):
        estimator.move_toward(state, output, 3.0 + output, 1.0)
    before, scale = estimator.estimates(state).copy(), estimator.scale
    estimator.make_room_for(1000.0)
    assert estimator.scale > 100 * scale
    np.testing.assert_allclose(estimator.estimates(state), before, rtol=1e-4)


def test_a_step_in_a_discrete_state_spares_other_states_and_outputs():
    estimator = Estimator(make(OneHotNetwork), start=0.0, normalize=True)
    estimator.move_toward(0, 0, 1.0, 1.0)
    estimator.move_toward(1, 0, -1.0, 1.0)
    table = estimator.from_outputs(estimator.network.table())
    np.testing.assert_allclose(table[:2], [[1, 0, 0], [-1, 0, 0]], atol=1e-3)


def test_a_normalised_climb_moves_the_rows_that_were_used_by_the_step_size():
    network = scramble(make(OneHotNetwork, [4]))
    ascent, before = Ascent(network), network.weights.copy()
    for state in (1, 3, 1):
        network.outputs(state)
        network.output_slopes()[:] = 1, -2, 3
        ascent.add(network, 1e5)
    ascent.climb(network, 0.25, normalize=True)
    moved = np.linalg.norm(network.weights - before, axis=1)
    np.testing.assert_allclose(moved, [0, 0.25, 0, 0.25, 0] + [0.25 * LATER_LAYERS] * 4)
    assert not ascent.gradient.any()


def test_too_many_weights_are_refused():
    with pytest.raises(ValueError, match=r"\[5, 20000, 20000, 3\] units is past the limit"):
        make(Network, [20_000, 20_000])
