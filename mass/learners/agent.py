"""An agent: a built-in learner or a user's class, with its settings."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from pkgutil import resolve_name
from typing import Any

import numpy as np

from mass.errors import MazeError, blaming, check_count, hint
from mass.learners.catalogue import BUILT_IN
from mass.learners.core.learner import Learner
from mass.learners.presets import PRESET, preset_of
from mass.learners.user.classes import faults_of_shape, import_class
from mass.learners.user.plain import PlainLearner
from mass.pomdp.spaces import Spaces
from mass.utils.fingerprints import code_of, is_users
from mass.utils.keywords import keywords_of, share_out
from mass.utils.labels import base_name, settings_in


@dataclass(frozen=True)
class Agent:
    """What makes a new learner for each run."""

    name: str  # with any settings of its own, as acs2[beta=0.05]
    kind: type  # a built-in learner's class, or the user's own
    built_in: bool
    given: Mapping[str, Any] = field(default_factory=dict)

    @property
    def defaults(self) -> dict[str, Any]:
        return keywords_of(self.kind, after=2) | self._preset

    @property
    def _preset(self) -> dict[str, Any]:
        """The defaults that its name changes, and then those that its `preset` does."""
        if not self.built_in:
            return {}
        name = base_name(self.name)
        return BUILT_IN[name][1] | preset_of(name, self.given.get(PRESET))

    @property
    def learner_class(self) -> type[Learner]:
        return self.kind if self.built_in else PlainLearner

    @property
    def needs(self) -> dict[str, Any]:
        """The length of run that its class asks for."""
        return {key: getattr(self.kind, key, 0) for key in ("trials_needed", "final_trials_needed")}

    def learner(self, spaces: Spaces, rng: np.random.Generator) -> Learner:
        if self.built_in:
            settings = {**self._preset, **self.given}
            settings.pop(PRESET, None)
            learner: Learner = self.kind(spaces, rng, **settings)
            return learner
        return PlainLearner(self.kind, len(spaces.actions), rng, dict(self.given))

    def with_settings(self, given: Mapping[str, Any]) -> "Agent":
        agent = replace(self, given={**self.given, **given})
        with blaming(self.name):
            for key, value in (agent.defaults | dict(agent.given)).items():
                if value is inspect.Parameter.empty:
                    raise MazeError(f"{key} has no default; give it with --set {key}=VALUE")
            for key, value in agent.needs.items():
                check_count(key, value, 0, 10**9)
            if self.built_in:  # Its constructor checks the values.
                agent.learner(Spaces(["wait"], [[0]], 1), np.random.default_rng(0))
        return agent

    @cached_property
    def code_hash(self) -> str | None:
        """Of a user's class and its bases, so that runs of two versions are not mixed."""
        if self.built_in:
            return None
        digest = sha256()
        for kind in self.kind.__mro__:
            # A script is edited for other reasons too, so there only the class counts.
            module = None if kind.__module__ == "__main__" else inspect.getmodule(kind)
            try:
                digest.update(inspect.getsource(module or kind).encode())
            except (OSError, TypeError):  # It is built in, or was typed at a prompt.
                digest.update(code_of(kind).encode() if is_users(kind.__module__) else b"")
        return digest.hexdigest()


def agent_from(source: str | type) -> Agent:
    """A built-in agent's name, ``module:Class``, either with ``[key=value,…]``, or a class."""
    if isinstance(source, str) and (base := base_name(source)) != source:
        agent, own = agent_from(base), settings_in(source)
        with blaming(source):
            given = share_out(own, {base: agent.defaults})[base]
        return replace(agent, name=agent.name + source[len(base) :], given=given)
    if isinstance(source, str) and ":" not in source:
        if source.lower() not in BUILT_IN:
            raise MazeError(f"no agent {source!r}{hint(source, [*BUILT_IN, 'module:Class'])}")
        kind = resolve_name(f"mass.learners.{BUILT_IN[source.lower()][0]}")
        return Agent(source.lower(), kind, built_in=True)
    if not isinstance(source, str | type):
        raise MazeError(f"give the class {type(source).__name__} itself: each run makes its own")
    kind = import_class(source) if isinstance(source, str) else source
    name = source if isinstance(source, str) else kind.__name__
    if faults := list(faults_of_shape(kind)):
        raise MazeError(f"{name} is not an agent: {'; '.join(faults)}")
    return Agent(name, kind, built_in=False)
