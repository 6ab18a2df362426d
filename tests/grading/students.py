"""Learning loops as people write them. They share no code with the product."""

import collections

import numpy as np

ALPHA, GAMMA, EPSILON = 0.3, 0.9, 0.3


def explore(row, rng, kind):
    if kind == "random" or (kind == "epsilon" and rng.random() < EPSILON):
        return int(rng.integers(len(row)))
    if kind == "softmax":
        return int(np.argmax(row + rng.gumbel(size=len(row))))
    return int(rng.choice(np.flatnonzero(row == row.max())))


def target_of(rule, q, s2, a2):
    if rule == "expected-sarsa":
        chances = np.full(len(q[s2]), EPSILON / len(q[s2]))
        chances[np.argmax(q[s2])] += 1 - EPSILON
        return chances @ q[s2]
    return q[s2][a2] if rule == "sarsa" else np.max(q[s2])


def control(env, rule, q=None, *, episodes=40, kind="epsilon", update=None, after=None, seed=0):
    """`update(v)` gives the new q(s, a) from the loop's variables, in place of the textbook's."""
    rng, counts = np.random.default_rng(seed), collections.Counter()
    q = np.zeros((env.observation_space.n, env.action_space.n)) if q is None else q
    env.reset(seed=seed)
    for episode in range(episodes):
        s, _ = env.reset()
        a, done = explore(q[s], rng, kind), False
        while not done:
            s2, r, end, cut, _ = env.step(a)
            a2, done = explore(q[s2], rng, kind), end or cut
            counts[s, a] += 1
            old, future = q[s][a], 0 if end else target_of(rule, q, s2, a2)
            v = Variables(q, s, a, r, s2, a2, end, cut, old, future, counts[s, a], episode)
            q[s][a] = update(v) if update else old + ALPHA * (r + GAMMA * future - old)
            s, a = s2, a2
        if after:
            after(q)
    return q


Variables = collections.namedtuple("Variables", "q s a r s2 a2 end cut old future n episode")


def toward(v, target, size=ALPHA):
    return v.old + size * (target - v.old)


def play(env, episodes, seed=0):
    rng = np.random.default_rng(seed)
    env.reset(seed=seed)
    for _ in range(episodes):
        (s, _), steps, done = env.reset(), [], False
        while not done:
            a = int(rng.integers(env.action_space.n))
            s2, r, end, cut, _ = env.step(a)
            steps.append((s, a, r, s2, end))
            s, done = s2, end or cut
        yield steps


def td_with_a_dict(env, episodes=40):
    values = {}
    for steps in play(env, episodes):
        for s, _, r, s2, end in steps:
            sample = r if end else r + GAMMA * values.get(s2, 0)
            values[s] = (1 - ALPHA) * values.get(s, 0) + ALPHA * sample
    return values


def direct_estimation(env, visits, key=lambda s, a: s, gamma=GAMMA, whole_episodes=False):
    returns = collections.defaultdict(list)
    for steps in play(env, 60):
        keys = [key(s, a) for s, a, *_ in steps]
        for t, entry in enumerate(keys):
            repeats = {"every": [], "first": keys[:t], "last": keys[t + 1 :]}[visits]
            if entry not in repeats and (steps[-1][4] or not whole_episodes):
                returns[entry].append(sum(gamma**k * step[2] for k, step in enumerate(steps[t:])))
    return {entry: np.mean(samples) for entry, samples in returns.items()}


def backward_monte_carlo(env):
    values = np.zeros(env.observation_space.n, np.float32)
    for steps in play(env, 60):
        total = 0
        for s, _, r, *_ in reversed(steps):
            total = GAMMA * total + r
            values[s] += ALPHA * (total - values[s])
    return values


def counts_and_rewards(env):
    shape = env.observation_space.n, env.action_space.n
    counts, paid = np.zeros((*shape, shape[0])), np.zeros(shape)
    for steps in play(env, 60):
        for s, a, r, s2, _ in steps:
            counts[s, a, s2] += 1
            paid[s, a] += r
    return counts, paid
