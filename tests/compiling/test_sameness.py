"""Users' code gives Python's result or Python's exception when compiled, or else is refused."""

import math
import random
import textwrap
import warnings

import numpy as np
import pytest

from gridworld_agents.compiling import Call, Compilable, CompileError

INTEGERS = [0, 1, -1, 2, 3, -7, 40, 2**31, 2**53 + 1, 2**62, -(2**63)]
FLOATS = [0.0, -0.0, 1.0, -1.0, 0.5, 2.5, -0.3, 1e-9, 800.0, 1e300, math.inf, math.nan]


def define(body):
    scope = {"Compilable": Compilable, "math": math, "np": np, "random": random}
    source = (
        "class Rule(Compilable):\n def run(self, i, j):\n  x, y, row = self.x, self.y, self.row\n"
    )
    exec(source + textwrap.indent(body, "  "), scope)
    return scope["Rule"]


def outcome(cls, engine, i=3, j=2, x=0.7, y=2.5, show=repr):
    """All that a run leaves, as text, so that NaN equals NaN."""
    rule = cls()
    row = np.array([0.1, 0.7, 0.7, -0.2, 1e-3, 3.3, 1e9, 0.3, 0.9, -5.5, 0.01])
    vars(rule).update(x=x, y=y, row=row, out=np.zeros(12), counts=np.arange(4), total=0)
    vars(rule).update(small=np.ones(2, np.int8), single=np.full(2, 0.1, np.float32))
    rule.rng, rule.chances = np.random.default_rng(abs(i)), np.array([0.1, 0.0, 0.6, 0.3])
    if engine == "compiled":
        Call(rule).open()  # A refusal is no outcome.
    run = Call(rule).run if engine == "compiled" else rule.run
    with warnings.catch_warnings(action="ignore"):
        try:
            raised = run(i, j)
        except Exception as error:
            raised = error
    numbers = [*(rule.out + 0.0).tolist(), *rule.row.tolist(), *rule.counts.tolist()]
    return show((raised, numbers, int(rule.total), rule.rng.bit_generator.state))


ORDINARY = {
    "numbers": """
self.out[0] = x**y + x**2 + x**0.5 + x**-3 + 2**i + i**2 + pow(x, i) + math.pow(i, y)
self.out[1] = i // j + i % j + -i // j + -i % j + i / j + x // 0.3 + -x % 0.3 + (i << j)
self.out[2] = math.exp(x) + math.log(y) + math.sqrt(y) + math.tanh(x) + math.log1p(x)
self.out[3] = round(y) + int(-y) + math.floor(-y) + math.ceil(x) + abs(-i) + np.sqrt(y)
self.out[4] = max(0, x, y) + min(i, y) + max(row) + min((x, y)) + np.clip(y, 0, 1)
self.out[5] = int(self.small[0]) + float(self.single[0]) + (x > 0) * y
""",
    "arrays": """
self.out[0] = self.counts.sum() + np.sum(self.counts[:3])
self.out[2] = row.argmax() + row.max() + np.min(row) + sum(row) + (row > 0.5).sum()
row[1:] = row[:-1]
row[6:] += row[:5]
row *= x
self.out[3:6] = (row[:3] - y) ** 2 / (1 + self.counts[:3])
for k in reversed(range(1, 9, 3)):
    self.total = 3 * self.total + k
for k, value in enumerate([2 * v for v in row if v > 1]):
    self.out[6] += k * value
""",
    "draws": """
rng = self.rng
for k in range(40):
    self.out[0] += rng.integers(4) + rng.integers(-3, 1000 * i) + rng.integers(1) + rng.random()
    self.out[1] += rng.choice(5) + rng.choice(4, p=self.chances) + rng.choice(row)
    self.out[2] += rng.choice(np.flatnonzero(row == 0.7)) + rng.integers(low=1, high=3)
    self.out[3] += max([self.rng.random() for _ in range(3)]) + rng.random(2)[1]
""",
}
# NumPy adds in another order, and on Apple processors fuses a multiplication with an addition.
ROUNDED = {
    "sums": """
self.out[0], self.out[1] = row.sum(), np.sum(row[:7]) + row[1:].mean() + np.mean(self.counts)
self.out[2] = np.full(500, x).sum() + np.full((3, 3), y).mean() + sum([x, y, 0.1], 1)
""",
    "distributions": """
rng = self.rng
for k in range(40):
    self.out[0] += rng.uniform(-1, x) + rng.uniform(high=y) + rng.normal(size=3)[2]
    self.out[1] += rng.normal(x, y) + rng.standard_normal() + rng.exponential(y)
    self.out[2] += rng.beta(x, y) + rng.beta(1, 1) + rng.gamma(y, x) + rng.gamma(x)
""",
}


@pytest.mark.parametrize("body", ORDINARY.values(), ids=ORDINARY)
def test_ordinary_code_runs_compiled_and_gives_the_same_bits(body, without_replay):
    cls, rng = define(body), random.Random(0)
    for _ in range(100):
        given = rng.randint(1, 30), rng.randint(1, 9), rng.random(), 5 * rng.random()
        assert outcome(cls, "compiled", *given) == outcome(cls, "plain", *given)


@pytest.mark.parametrize("body", ROUNDED.values(), ids=ROUNDED)
def test_sums_and_distributions_agree_to_rounding_and_draw_the_same_numbers(body, without_replay):
    cls, rng = define(body), random.Random(0)
    for _ in range(100):
        given = rng.randint(1, 30), rng.randint(1, 9), rng.random(), 5 * rng.random()
        raised, numbers, *rest = outcome(cls, "plain", *given, show=list)
        expected = [raised, pytest.approx(numbers, rel=1e-12, abs=1e-12), *rest]
        assert outcome(cls, "compiled", *given, show=list) == expected


def test_a_beta_distribution_that_underflows_draws_the_same_numbers():
    cls = define("for k in range(50): self.out[0] += self.rng.beta(0.001, 0.001)")
    assert outcome(cls, "compiled") == outcome(cls, "plain")


def expression(rng, depth):
    if depth == 0:
        return rng.choice(["i", "j", "x", "y", "row[1]", "self.counts[0]", "2", "-1", "0.5"])
    a, b = expression(rng, depth - 1), expression(rng, rng.randrange(depth))
    forms = [f"({a} {operator} {b})" for operator in ("+", "-", "*", "/", "//", "%")]
    forms += [f"{name}({a})" for name in ("abs", "int", "round", "-", "math.floor", "math.exp")]
    forms += [f"{name}({a})" for name in ("math.log", "math.sqrt", "math.cos", "np.sqrt")]
    forms += [f"max({a}, {b})", f"min({a}, {b})", f"({a} if {a} < {b} else {b})"]
    return rng.choice([*forms, f"(float({a}) ** {b})", f"({a} ** (j % 5 - 1))", f"row[j]*{a}"])


@pytest.mark.parametrize("seed", range(3))
def test_generated_rules_agree_on_awkward_numbers(seed):
    rng = random.Random(seed)
    lines = [f"if self.choice == {k}: self.out[0] = {expression(rng, 2)}" for k in range(15)]
    cls = define("\n".join(lines))
    cls.__init__ = lambda self: vars(self).update(choice=choice)
    for choice in range(15):
        for _ in range(40):
            given = *rng.choices(INTEGERS, k=2), *rng.choices(FLOATS, k=2)
            plain = outcome(cls, "plain", *given)
            assert outcome(cls, "compiled", *given) == plain, (lines[choice], given)


def test_slips_raise_what_python_raises():
    slips = [
        "row[11] = 0",
        "self.out[0] = row[-12]",
        "self.out[0] = (x, y)[i]",
        "self.out[0] = [x, y][i]",
        "self.out[0] = row[:0].max()",
        "self.out[:2] = row[:3]",
        "self.out[0] = self.rng.integers(0)",
        "self.out[0] = self.rng.choice(11, p=row)",
        "self.out[0] = self.rng.normal(0, -1)",
        "self.out[0] = self.rng.uniform(1, 0)",
        "self.out[0] = self.rng.exponential(-1)",
        "self.out[0] = self.rng.gamma(-1)",
        "self.out[0] = self.rng.beta(0, 1)",
        "self.counts[0] = 2**62 * i",
        "self.out[0] = len(range(0, i, 0))",
        "self.out[0] = i << -j",
        "assert i < 0, 'positive'",
    ]
    cls = define("\n".join(f"if self.x == {k}: {slip}" for k, slip in enumerate(slips)))
    for k, slip in enumerate(slips):
        plain = outcome(cls, "plain", x=float(k))
        assert "Error" in plain
        assert outcome(cls, "compiled", x=float(k)) == plain, slip


def test_an_update_from_an_overlapping_view_reads_the_old_values():
    cls = define("row[1:] += row[:-1]")
    assert outcome(cls, "compiled") == outcome(cls, "plain")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("self.out[0] = i ** -1", "negative power"),
        ("self.out[0] = np.exp(x)", "math.exp"),
        ("self.out[0] = (row % 2)[0]", "on arrays"),
        ("self.out[0] = row.std()", "std"),
        ("self.out[0] = random.random()", "random"),
        ("self.out[0] = self.rng.dirichlet(row)[0]", "dirichlet"),
        ("self.out[0] = self.rng.choice(4, 1)[0]", "does not compile"),
        ("self.out[0] = self.rng.normal(row)[0]", "compile"),
        ("self.out[0] = self.single.sum()", "float32"),
        ("self.out[0] = np.mean(self.single)", "float32"),
        ("self.out[0] = self.single[0] * x", "float32"),
        ("self.out[0] = self.small[0] + 127", "int8"),
        ("self.small[0] = i", "int8"),
        ("self.counts[0] = x", "does not fit"),
        ("self.out[0] = (row[0] > 0) + (row[1] > 0)", "booleans"),
        ("self.out[0] = row[self.counts][0]", "indices"),
        ("self.out[0] = round(x, 2)", "round"),
        ("self.out[0] = len({i, j})", "sets"),
        ("self.total += x", "starts as int64"),
        ("self.row = row * 2", r"self\.row\[:\] ="),
        ("self.new = 1", "setup"),
        ("if i: z = 1\nself.out[0] = z", "before it is set"),
        ("for k in range(i): z = k\nself.out[0] = z", "before it is set"),
        ("try: self.out[0] = 1 / i\nexcept Exception: pass", "try"),
        ("m = math; self.out[0] = m.pi", "module"),
        ("self.run(i, j)", "calls itself"),
    ],
)
def test_what_would_differ_is_refused_with_its_cause(line, cause):
    with pytest.raises(CompileError) as caught:
        outcome(define(line), "compiled")
    assert caught.match(cause)
    assert caught.value.reason.startswith(f"<string>, line {4 + line.count(chr(10))}:")
