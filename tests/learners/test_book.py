"""With no settings, each agent does what a plain loop written from the book does.

The loops use only NumPy, the steps that the agent took, and the schedules in `settings`.
"""

import itertools

import numpy as np
import pytest

import gridworld_agents as ga
from gridworld_env import make_env
from tests.learners.helpers import build

GAMMA, STEPS, S, A = 0.9, 1500, 12, 4


class Seen(ga.Watcher):
    """Every step, and for each the updates that it brought."""

    def __init__(self):
        self.steps, self.updates = [], []

    def stepped(self, step):
        self.steps.append(step)
        self.updates.append([])

    def updated(self, step, old, target, step_size, new):
        self.updates[-1].append((step, old, target))


class Book:
    """The tables and counts of a plain loop."""

    def __init__(self, agent, seen):
        self.agent, self.steps, self.updates = agent, seen.steps, seen.updates
        self.q, self.v, self.theta = np.zeros((S, A)), np.zeros(S), np.zeros((S, A))
        self.tries, self.t, self.ends = np.zeros((S, A), int), 0, 0

    def __iter__(self):
        for t, step in enumerate(self.steps):
            self.t = t
            self.tries[step.state, step.action] += 1
            yield step
            self.ends += step.terminated

    def episodes(self):
        episode = []
        for step in self:
            episode.append(step)
            if step.terminated or step.truncated:
                yield episode
                episode = []

    def now(self, name, visits):
        rate = self.agent.settings[name]
        if isinstance(rate, ga.HorizonDecay):
            horizon = self.t / (1 + self.ends + (1 - GAMMA) * self.t)
            half_life = rate.half_life + rate.share * horizon
            return rate.start * half_life / (half_life + visits)
        return rate.at(self.t, visits) if isinstance(rate, ga.Schedule) else rate

    def alpha(self, step):
        tries = self.tries[step.state]
        earlier = (tries.sum() if self.agent.predicts else tries[step.action]) - 1
        return self.now("learning_rate", max(earlier, 0))

    def move(self, step, target, q=None):
        q = self.q if q is None else q
        q[step.state, step.action] += self.alpha(step) * (target - q[step.state, step.action])

    def epsilon_greedy(self, row):
        epsilon, best = self.now("epsilon", 0), row == row.max()
        return epsilon / A + (1 - epsilon) * best / best.sum()

    def check_choice(self, step, row):
        assert step.chance == pytest.approx(self.epsilon_greedy(row)[step.action])


def onward(step, value):
    return step.reward + (0 if step.terminated else GAMMA * value)


def returns(episode, rest):
    g, found = rest, []
    for step in episode[::-1]:
        found.insert(0, g := onward(step, g))
    return found


def softmax(row):
    return np.exp(row) / np.exp(row).sum()


def q_learning(book):
    for step in book:
        book.check_choice(step, book.q[step.state])
        book.move(step, onward(step, book.q[step.next_state].max()))
    return book.q


def expected_sarsa(book):
    for step in book:
        book.check_choice(step, book.q[step.state])
        row = book.q[step.next_state]
        book.move(step, onward(step, book.epsilon_greedy(row) @ row))
    return book.q


def sarsa(book):
    for step, following in itertools.pairwise(book.steps):
        assert step.terminated or step.truncated or following.action == step.next_action
    z = np.zeros((S, A))
    for step in book:
        error = onward(step, book.q[step.next_state, step.next_action]) - book.q[step[:2]]
        z[step[:2]] = book.alpha(step)
        book.q += error * z
        z *= 0 if step.terminated or step.truncated else GAMMA * book.agent.trace_decay
    return book.q


def watkins(book):
    z = np.zeros((S, A))
    for step in book:
        book.check_choice(step, book.q[step.state])
        z *= book.q[step[:2]] == book.q[step.state].max()
        z[step[:2]] = book.alpha(step)
        book.q += (onward(step, book.q[step.next_state].max()) - book.q[step[:2]]) * z
        z *= 0 if step.terminated or step.truncated else GAMMA * book.agent.trace_decay
    return book.q


def td(book):
    z = np.zeros(S)
    for step in book:
        z[step.state] = book.alpha(step)
        book.v += (onward(step, book.v[step.next_state]) - book.v[step.state]) * z
        z *= 0 if step.terminated or step.truncated else GAMMA * book.agent.trace_decay
    return book.v


def windows(book):
    """The steps of each n-step return, at the time when it is used."""
    recent = []
    for step in book:
        recent.append(step)
        if len(recent) == book.agent.n:
            yield recent
            recent = recent[1:]
        book.t += 1  # The rest are used after the last step has been counted.
        while recent and (step.terminated or step.truncated):
            yield recent
            recent = recent[1:]


def n_step_sarsa(book):
    for steps in windows(book):
        book.move(steps[0], returns(steps, book.q[steps[-1].next_state, steps[-1].next_action])[0])
    return book.q


def n_step_td(book):
    for steps in windows(book):
        g, state = returns(steps, book.v[steps[-1].next_state])[0], steps[0].state
        book.v[state] += book.alpha(steps[0]) * (g - book.v[state])
    return book.v


def tree_backup(book):
    for steps in windows(book):
        g = onward(steps[-1], book.q[steps[-1].next_state].max())
        for step, later in reversed(list(itertools.pairwise(steps))):
            row = book.q[later.state].copy()
            pi = (row == row.max()) / (row == row.max()).sum()
            row[later.action] = g
            g = onward(step, pi @ row)
        book.move(steps[0], g)
    return book.q


def double_q(book):
    """The coin and the ties are the agent's, so every way that they could have gone is followed."""
    worlds = [np.zeros((2, S, A))]
    for step in book:
        [(_, old, target)], possible = book.updates[book.t], {}
        for tables, i in itertools.product(worlds, (0, 1)):
            row, other = tables[i, step.next_state], tables[1 - i, step.next_state]
            targets = [onward(step, value) for value in other[row == row.max()]]
            if np.isclose(tables[i][step[:2]], old) and np.isclose(targets, target).any():
                moved = tables.copy()
                book.move(step, target, moved[i])
                possible[moved.tobytes()] = moved
        worlds = list(possible.values())
    return worlds[0].mean(axis=0)


def monte_carlo_control(book):
    samples = np.zeros((S, A), int)
    for episode in book.episodes():
        first = {}
        for step, g in zip(
            episode, returns(episode, book.q[episode[-1].next_state].max()), strict=True
        ):
            first.setdefault(step[:2], g)
        for pair, g in first.items():
            book.q[pair] += book.now("learning_rate", samples[pair]) * (g - book.q[pair])
            samples[pair] += 1
    return book.q


def monte_carlo_prediction(book):
    """Both policies are the random one, so importance sampling gives the plain mean too."""
    samples = [[] for _ in range(S)]
    for episode in book.episodes():
        for step, g in zip(episode, returns(episode, book.v[episode[-1].next_state]), strict=True):
            samples[step.state].append(g)
            book.v[step.state] = np.mean(samples[step.state])
    return book.v


def dyna(book):
    """Which steps are imagined is the agent's choice. Each must be one that the model holds."""
    rewards, last = {}, np.zeros((S, A))
    smallest = np.inf
    for step in book:
        book.check_choice(step, book.q[step.state])
        rewards[*step[:2], step.next_state, step.terminated] = step.reward
        last[step[:2]], smallest = book.t, min(smallest, abs(step.reward))
        real, *imagined = (update[0] for update in book.updates[book.t])
        assert (real, len(imagined)) == (step, book.agent.planning_steps)
        for each in imagined:
            key, reward = (*each[:2], each.next_state, each.terminated), 0.0
            if isinstance(book.agent, ga.DynaQPlus):
                reward = 1e-4 * smallest * np.sqrt(book.t - last[each[:2]])
                assert book.tries[each[:2]] or each.next_state == each.state
            if book.tries[each[:2]] or not isinstance(book.agent, ga.DynaQPlus):
                reward += rewards[key]
            assert each.reward == pytest.approx(reward)
        for each in real, *imagined:
            book.move(each, onward(each, book.q[each.next_state].max()))
    return book.q


def counted(steps):
    """The expected reward, and the probability of going on to each state, for each pair."""
    rewards, moves, tries = np.zeros((S, A)), np.zeros((S, A, S)), np.zeros((S, A))
    for step in steps:
        tries[step[:2]] += 1
        rewards[step[:2]] += step.reward
        moves[*step[:2], step.next_state] += not step.terminated
    return rewards / tries.clip(1), moves / tries.clip(1)[..., None]


def certainty_equivalence(book):
    rewards, moves = counted(book.steps)
    for _ in range(400):
        book.q = rewards + GAMMA * moves @ book.q.max(axis=1)
    return book.q


def prioritized_sweeping(book):
    priorities = np.zeros((S, A))
    for step in book:
        rewards, moves = counted(book.steps[: book.t + 1])
        threshold = 1e-5 * max(abs(each.reward) for each in book.steps[: book.t + 1])

        def queue(pairs, rewards=rewards, moves=moves, threshold=threshold):
            errors = np.abs(rewards + GAMMA * moves @ book.q.max(axis=1) - book.q)
            np.maximum(priorities, errors * pairs * (errors > threshold), out=priorities)

        queue(np.arange(S * A).reshape(S, A) == step.state * A + step.action)
        for update, *_ in book.updates[book.t]:
            pair = update[:2]
            assert priorities[pair] == pytest.approx(priorities.max())
            priorities[pair] = 0
            book.q[pair] = rewards[pair] + GAMMA * moves[pair] @ book.q.max(axis=1)
            queue(moves[:, :, update.state] > 0)
        assert len(book.updates[book.t]) == book.agent.planning_steps or not priorities.any()
    return book.q


def move_value(book, counts, state, target):
    book.v[state] += book.now("value_learning_rate", counts[state]) * (target - book.v[state])
    counts[state] += 1


def reinforce(book):
    counts = np.zeros(S, int)
    for episode in book.episodes():
        gs, gradient = returns(episode, book.v[episode[-1].next_state]), np.zeros((S, A))
        for t, (step, g) in enumerate(zip(episode, gs, strict=True)):
            pi = softmax(book.theta[step.state])
            assert step.chance == pytest.approx(pi[step.action])
            gradient[step.state] += (
                GAMMA**t * (g - book.v[step.state]) * (np.eye(A)[step.action] - pi)
            )
        book.t += 1  # The episode is learned from after its last step has been counted.
        book.theta += book.now("learning_rate", 0) * gradient
        for step, g in zip(episode, gs, strict=True):
            move_value(book, counts, step.state, g)
    return book.theta


def actor_critic(book):
    counts, discount = np.zeros(S, int), 1
    for step in book:
        target, pi = onward(step, book.v[step.next_state]), softmax(book.theta[step.state])
        assert step.chance == pytest.approx(pi[step.action])
        weight = book.now("learning_rate", 0) * discount * (target - book.v[step.state])
        book.theta[step.state] += weight * (np.eye(A)[step.action] - pi)
        move_value(book, counts, step.state, target)
        discount = 1 if step.terminated or step.truncated else GAMMA * discount
    return book.theta


LOOPS = {
    ga.QLearning: q_learning,
    ga.Sarsa: sarsa,
    ga.SarsaLambda: sarsa,
    ga.ExpectedSarsa: expected_sarsa,
    ga.QLambda: watkins,
    ga.DoubleQLearning: double_q,
    ga.NStepSarsa: n_step_sarsa,
    ga.TreeBackup: tree_backup,
    ga.MonteCarloControl: monte_carlo_control,
    ga.DynaQ: dyna,
    ga.DynaQPlus: dyna,
    ga.PrioritizedSweeping: prioritized_sweeping,
    ga.ModelBased: certainty_equivalence,
    ga.PosteriorSampling: certainty_equivalence,
    ga.Reinforce: reinforce,
    ga.ActorCritic: actor_critic,
    ga.TDPrediction: td,
    ga.TDLambda: td,
    ga.NStepTD: n_step_td,
    ga.MonteCarloPrediction: monte_carlo_prediction,
    ga.OffPolicyMonteCarlo: monte_carlo_prediction,
}


def make(cls):
    return build(cls, make_env("4x3", max_episode_steps=25, gamma=GAMMA))


@pytest.mark.parametrize("cls", LOOPS, ids=lambda cls: cls.__name__)
def test_a_table_is_that_of_the_plain_loop(cls):
    agent, seen = make(cls), Seen()
    agent.learn(STEPS, watcher=seen)
    learned = agent.values if agent.predicts else getattr(agent, "q", None)
    learned = agent.preferences if learned is None else learned
    assert learned.any()
    np.testing.assert_allclose(learned, LOOPS[cls](Book(agent, seen)), atol=1e-6)


def in_pytorch(network):
    pytest.importorskip("torch", reason="PyTorch is not installed")
    from tests.neural.reference import TorchNetwork

    return TorchNetwork(network)


def assert_moved(network, before, directions):
    for now, then, direction in zip(network.matrices(), before.matrices, directions, strict=True):
        np.testing.assert_allclose(now, then.detach().numpy() + direction, atol=1e-10)


SEMI_GRADIENT = ga.NeuralQLearning, ga.NeuralSarsa
POLICY_GRADIENT = ga.NeuralReinforce, ga.NeuralActorCritic


@pytest.mark.parametrize("cls", SEMI_GRADIENT)
def test_a_network_follows_the_gradient_of_q_by_a_step_that_suits_its_length(cls):
    agent, seen, rescaled = make(cls), Seen(), 0
    network, book = agent._estimates, Book(agent, seen)
    loop = iter(book)
    for _ in range(300):
        before, q, scale = in_pytorch(network), agent.q, network.scale
        agent.learn(1, watcher=seen)
        step = next(loop)
        if network.scale != scale:  # The unit of the outputs has grown, and q has been kept.
            rescaled += 1
            continue
        row = q[step.next_state]
        error = (
            onward(step, row[step.next_action] if cls is ga.NeuralSarsa else row.max())
            - q[step[:2]]
        )
        gradient = before.gradients(scale * before(step.state)[step.action])
        size = book.alpha(step) / sum((part**2).sum() for part in gradient)
        assert_moved(network, before, [size * error * part for part in gradient])
    assert rescaled < 10


@pytest.mark.parametrize("cls", POLICY_GRADIENT)
def test_a_policy_network_follows_the_plain_gradient(cls):
    agent, ascents = make(cls), 0
    while agent.steps < 300:
        before, v, seen = in_pytorch(agent._actor), agent.values, Seen()
        agent.learn(getattr(agent, "n", None), episodes=1, watcher=seen)
        steps, objective = seen.steps, 0
        for t, (step, g) in enumerate(
            zip(steps, returns(steps, v[steps[-1].next_state]), strict=True)
        ):
            log_pi = before(step.state).log_softmax(0)
            credit = (g - v[step.state]) * log_pi[step.action]
            if cls is ga.NeuralReinforce:
                objective += GAMMA**t * credit
            else:
                objective += (credit - agent.entropy_bonus * (log_pi.exp() @ log_pi)) / agent.n
        assert_moved(agent._actor, before, before.gradients(agent.learning_rate * objective))
        ascents += 1
    assert ascents > 10


def test_dqn_fits_remembered_steps_to_the_targets_of_an_older_copy():
    agent, seen = make(ga.DQN), Seen()
    older = agent.q
    for t in range(1, 600):
        agent.learn(1, watcher=seen)
        is_due = t > agent.learning_starts and t % agent.train_every == 0
        assert len(seen.updates[-1]) == agent.batch_size * is_due
        for step, _, target in seen.updates[-1]:
            assert step[:5] in {each[:5] for each in seen.steps}
            assert target == pytest.approx(onward(step, older[step.next_state].max()))
        older = agent.q if t % agent.target_every == 0 else older
    assert older.any()


def test_no_agent_is_left_out():
    assert {*LOOPS, *SEMI_GRADIENT, *POLICY_GRADIENT, ga.DQN} == set(ga.AGENTS.values())
