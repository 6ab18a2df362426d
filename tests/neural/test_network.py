import numpy as np
import pytest

pytest.importorskip("torch", reason="PyTorch is not installed")
import torch

from gridworld_agents.parts.acting.mask import ActionMask
from gridworld_agents.parts.values.gradient import Gradient
from gridworld_agents.parts.values.minibatch import Minibatch
from gridworld_agents.parts.values.network import Network
from gridworld_agents.parts.values.optimizers import LATER_LAYERS, RMSProp
from gridworld_agents.parts.values.traces import Traces
from tests.neural.reference import TorchNetwork, assert_weights, scramble

VECTOR = np.array([0.3, -0.8, 0.0, 0.5])
ONE_HOT, OF_VECTORS = (5, 0), (0, 4)  # The shapes of their features.
each_kind = pytest.mark.parametrize(("kind", "state"), [(OF_VECTORS, VECTOR), (ONE_HOT, 3)])


def make(kind, hidden=(32,), start=0.0, normalize=False):
    features = np.zeros(kind)
    features.flags.writeable = False
    network = Network(ActionMask(5, 3), features, hidden, start, normalize)
    network.randomize(np.random.default_rng(0))
    return network


@each_kind
@pytest.mark.parametrize("hidden", [[1], [32], [7, 2], [4, 9, 6]])
def test_outputs_and_gradients_equal_autograd(kind, state, hidden):
    network = scramble(make(kind, hidden))
    reference, mix = TorchNetwork(network), np.array([0.5, -2.0, 1.0])
    outputs = reference(state)
    gradients = reference.gradients(outputs @ torch.tensor(mix))

    np.testing.assert_allclose(network.row(state), outputs.detach(), rtol=1e-12)
    network.add_gradient(total := Gradient(network.weights), state, mix, 1.0)
    network.weights[:] = 0
    total.add_to(network.weights)
    assert_weights(network, gradients)


def test_traces_are_the_fading_sum_of_past_gradients():
    network = scramble(make(ONE_HOT, [4, 6]))
    traces, z = Traces(network, replacing=False), [0, 0, 0]
    for state, action, error in (0, 1, 0.5), (3, 0, -1.0), (0, 2, 2.0):
        reference = TorchNetwork(network)
        gradients = reference.gradients(reference(state)[action])
        z = [0.7 * old + new for old, new in zip(z, gradients, strict=True)]
        expected = [m + 0.1 * error * t for m, t in zip(network.matrices(), z, strict=True)]
        traces.correct(state, action, 0.1, error, 0.7)
        assert_weights(network, expected)


def test_a_minibatch_step_is_adam_on_the_huber_loss():
    network = scramble(make(OF_VECTORS, [6, 5]))
    reference, minibatch = TorchNetwork(network), Minibatch(network)
    adam, rng = torch.optim.Adam(reference.matrices, lr=0.01), np.random.default_rng(0)
    for _ in range(3):
        states, actions, goals = (
            rng.normal(size=(8, 7)),
            rng.integers(3, size=8),
            rng.normal(size=8),
        )
        q = torch.stack([reference(s)[a] for s, a in zip(states, actions, strict=True)])
        adam.zero_grad()
        torch.nn.functional.smooth_l1_loss(q, torch.tensor(goals)).backward()
        adam.step()
        minibatch.fit(network, states, actions, goals, 0.01)
        assert_weights(network, [matrix.detach() for matrix in reference.matrices])


def test_the_table_holds_the_outputs_of_each_state():
    network = scramble(make(ONE_HOT, [4, 6]))
    assert network.table().tolist() == [network.row(state).tolist() for state in range(5)]


@each_kind
@pytest.mark.parametrize("target", [1e-6, -1.0, 1e6])
def test_a_normalised_step_goes_the_given_fraction_of_the_way(kind, state, target):
    network = make(kind, normalize=True)
    for _ in range(3):
        network.make_room_for(target)
        old, new = network.move((state, 1), target, 0.1)
        assert (new - old) / (target - old) == pytest.approx(0.1, 0.02)


@each_kind
def test_a_larger_target_keeps_what_was_learned(kind, state):
    network = make(kind, start=2.0, normalize=True)
    for output in range(3):
        network.move((state, output), 3.0 + output, 1.0)
    before, scale = network.row(state).copy(), network.scale
    network.make_room_for(998.0)
    assert network.scale > 100 * scale
    np.testing.assert_allclose(network.row(state), before, rtol=1e-4)


def test_a_step_in_a_discrete_state_spares_other_states_and_outputs():
    network = make(ONE_HOT, normalize=True)
    network.move((0, 0), 1.0, 1.0)
    network.move((1, 0), -1.0, 1.0)
    np.testing.assert_allclose(network.table()[:2], [[1, 0, 0], [-1, 0, 0]], atol=1e-3)


def test_a_normalised_climb_moves_the_rows_that_were_used_by_the_step_size():
    network = scramble(make(ONE_HOT, [4]))
    total, before = Gradient(network.weights), network.weights.copy()
    for state in (1, 3, 1):
        network.add_gradient(total, state, 1e5 * np.array([1, -2, 3]), 0.25)
    RMSProp(network).rescale(total)
    total.add_to(network.weights)
    moved = np.linalg.norm(network.weights - before, axis=1)
    np.testing.assert_allclose(moved, [0, 0.25, 0, 0.25, 0] + [0.25 * LATER_LAYERS] * 4)
    assert not total.sums.any()


def test_too_many_weights_are_refused():
    with pytest.raises(ValueError, match=r"\[5, 20000, 20000, 3\] units is past the limit"):
        make(OF_VECTORS, [20_000, 20_000])
