"""What the agents with a table, linear features or a network have in common."""

import math
from typing import Any, ClassVar

import numpy as np

from ...parts.arrays import Floats
from ...parts.buffer import Buffer
from ...parts.legal import Legal
from ...parts.part import declare
from ...parts.schedules import Rate, checked_rate
from ...parts.step import Step
from ...parts.traces import Traces
from ...parts.values import Values
from ...training.agent import Agent
from ...training.own_code import definer, is_users
from ...training.representation import Representation, widths
from ...training.settings import Computed, Optional, Setting, number, one_of, optional
from ...training.spaces import Observations

TRACED_BY = {"correct", "move_toward", "update"}  # A rule that calls none of these has no traces.


class StepSize(Setting[Rate]):
    """A number or a schedule. For a table it is a fraction of the way to the target."""

    def checked(self, agent: Any, value: Any) -> Rate:
        return checked_rate(
            self.name, value, 1 if agent._representation.features is None else np.inf
        )


class EstimatingAgent(Agent):
    """Keeps estimates in whichever representation it is asked for.

    Settings:
        features: what a state is described by: an (S, d) or (S, A, d) array, a function of the
            observation, or "coordinates". Without `hidden`, the estimates are linear in them.
        hidden: the width of a network's hidden layer, or a list with the width of each.
    """

    features = Optional[Any](None, fixed=True)
    hidden = Optional(None, optional(widths), fixed=True)

    _estimates: Values

    @Computed
    def weights(self) -> Floats:
        """The parameters of its estimates, which can be edited in place."""
        return self._estimates.weights

    def new_buffer(self, capacity: int) -> Buffer:
        """A memory for the latest `capacity` steps."""
        return Buffer(capacity, self.observations.example)

    def _read_observations(self, settings: dict[str, Any]) -> Observations:
        declared = self.declared_settings()
        features, hidden = (
            settings.get(name, declared[name].default) if self._means_ours(name) else None
            for name in ("features", "hidden")
        )
        self._representation = Representation(self.env, features, hidden)
        self.computes_heavily = self._representation.features is not None
        return self._representation.observations

    def _means_ours(self, name: str) -> bool:
        """Whether a setting is the one described here, and not a user's own of the same name."""
        cls = type(self)
        if name not in cls.declared_settings():
            return False
        if not is_users(definer(cls, name)) or name not in cls.mentions().read:
            return True
        ours = next(base for base in cls.__mro__ if not is_users(base) and name in vars(base))
        return bool(getattr(vars(ours)[name], "default", None))

    def _default(self, setting: Setting[Any]) -> Any:
        return setting.defaults[self._representation.kind]

    def _new_values(self, legal: Legal | None, start: float, normalize: bool) -> Values:
        return self._representation.make(legal, start, normalize, lambda: self.rng)

    def _settings_to_save(self) -> dict[str, Any]:
        listed = self._means_ours("features") and self.observations.is_finite
        if listed and not isinstance(self.features, str | None):
            return {"features": self._representation.features}
        return {}

    def _refuse_box(self, what: str) -> None:
        if not self.observations.is_finite:
            raise ValueError(f"{what} needs a list of the states, so it cannot observe a Box")

    def _assign(self, name: str, given: Any, shape: tuple[int, ...], to: Any = None) -> None:
        if np.shape(given) != shape:
            raise ValueError(f"{name} must have shape {shape}, not {np.shape(given)}")
        (to or self._estimates).assign(np.asarray(given, np.float64).reshape(self.n_states, -1))


class TracingAgent(EstimatingAgent):
    """Applies each error to the latest estimate, or along eligibility traces.

    Settings:
        trace_decay: λ, from 0 (one step) to 1 (like Monte Carlo).
        traces: whether a visit resets its trace ("replacing"), or adds to it ("accumulating").
            Only the second is defined for networks and for features other than 0 and 1.
        normalize: with features or a network, whether the step size is the fraction of the way
            that an estimate moves, so that the scale of rewards and features does not matter. It
            is on unless `learning_rate` is given, which then multiplies the plain gradient.
        initial_value: where every estimate starts.
    """

    stored = declare(traces="_traces")

    trace_decay = Optional(0.0, number(0, 1))
    traces = Optional("replacing", one_of("replacing", "accumulating"), fixed=True)
    normalize = Optional(True, fixed=True, unless=("learning_rate",))
    initial_value = Setting(0.0, number(), fixed=True)

    def _default(self, setting: Setting[Any]) -> Any:
        if setting is vars(TracingAgent)["traces"] and not self._representation.is_binary:
            return "accumulating"
        return super()._default(setting)

    def _assemble(self) -> None:
        self._refuse_unused_override()
        self._traces: Traces | None = None
        self._estimates = self._new_estimates()
        self._fit_traces()

    def _refuse_unused_override(self) -> None:
        cls = type(self)
        rule = definer(cls, "update")
        if is_users(rule) or "correct" not in cls.update.__code__.co_names:
            return
        if is_users(definer(cls, "move_toward")):
            raise TypeError(
                f"{rule.__name__}.update never calls the move_toward of {cls.__name__}: "
                "override `correct` or `update` instead"
            )

    def _new_estimates(self) -> Values:
        raise NotImplementedError

    def _new_start_values(self, legal: Legal | None) -> Values:
        normalize = self.settings.get("normalize", True)
        return self._new_values(legal, self.initial_value, normalize)

    def _refresh(self) -> None:
        super()._refresh()
        self._fit_traces()

    def _fit_traces(self) -> None:
        if not (vars(self).get("trace_decay") and self._means_ours("trace_decay")):
            self._traces = None
        elif self._traces is None:
            cls, replacing = type(self), vars(self).get("traces") == "replacing"
            if replacing and not self._representation.is_binary:
                raise ValueError('traces="replacing" needs a table, or features that are 0 or 1')
            if is_users(definer(cls, "update")) and not TRACED_BY & cls.mentions().read:
                raise ValueError(
                    f"{cls.__name__} cannot have a trace_decay: traces follow only the errors that "
                    "go through `correct` or `move_toward`"
                )
            self._traces = Traces(self._estimates, replacing)

    def _correct(self, step: Step, column: int, size: float, error: float, target: float) -> None:
        values, old = self._estimates, 0.0
        if self.watcher.watches:
            old = values.value(step.state, column)
        if self._traces is None:
            values.correct(step.state, column, size, error)
        else:
            fade = self.gamma * self.trace_decay
            self._traces.correct(values, step.state, column, size, error, fade)
        if self.watcher.watches:
            target = old + error if math.isnan(target) else target
            self._report(step, old, target, size, values.value(step.state, column))

    def _close_episode(self, state: int, terminated: bool) -> None:
        self.end_episode(state, terminated)
        if self._traces is not None:
            self._traces.clear(self._estimates)


class WithoutTraces:
    """Put first among the bases of a rule for which eligibility traces make no sense."""

    trace_decay: ClassVar[Any] = 0.0
    traces: ClassVar[Any] = "accumulating"
