"""An agent: a built-in learner or a user's class, with its settings."""

import inspect
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from keyword import iskeyword
from pkgutil import resolve_name
from typing import Any, Final

import numpy as np

from mass.errors import MazeError, blaming, brief, check_count, hint
from mass.learners.catalogue import BUILT_IN, PRESET, PRESET_NEEDS, preset_of
from mass.learners.core.learner import Learner
from mass.learners.user.classes import faults_of_shape, import_class
from mass.learners.user.plain import PlainLearner
from mass.learners.user.sources import UserCode, code_of
from mass.pomdp.model import Spaces
from mass.utils.settings import base_name, keywords_of, settings_in, share_out

_MOST_NEEDED: Final = 50_000_000  # trials: half the longest run, since explore trials may count too
_LENGTHS_NEEDED: Final = ("trials_needed", "final_trials_needed")
_KIND_NEEDED: Final = "explore_only_needed"

EXPERT = "expert"


@dataclass(frozen=True)
class Agent:
    """What makes a new learner for each run."""

    name: str  # with any settings of its own, as acs2[beta=0.05]
    kind: type  # a built-in learner's class, or the user's own
    code: UserCode | None = field(default=None, repr=False)  # that of a user's class
    given: Mapping[str, Any] = field(default_factory=dict)

    @property
    def built_in(self) -> bool:
        return self.code is None

    @property
    def defaults(self) -> dict[str, Any]:
        keywords = keywords_of(self.kind, after=2)
        if self.built_in:  # Python keeps `lambda` for itself, so a constructor says `lambda_`.
            keywords = {key.removesuffix("_"): value for key, value in keywords.items()}
        return keywords | self._preset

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
        """The length and the kind of run that its class, and then its preset, asks for."""
        keys = (*_LENGTHS_NEEDED, _KIND_NEEDED)
        stated = {key: getattr(self.kind, key, getattr(Learner, key)) for key in keys}
        return stated | PRESET_NEEDS.get((base_name(self.name), self._preset.get(PRESET)), {})

    def learner(self, spaces: Spaces, rng: np.random.Generator) -> Learner:
        if self.built_in:
            chosen = {**self._preset, **self.given}
            settings = {key + "_" * iskeyword(key): value for key, value in chosen.items()}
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
            for key in _LENGTHS_NEEDED:
                check_count(key, agent.needs[key], 0, _MOST_NEEDED)
            if not isinstance(kind := agent.needs[_KIND_NEEDED], bool | None):
                raise MazeError(f"{_KIND_NEEDED} must be True, False or None, not {brief(kind)}")
            if self.built_in:  # Its constructor checks the values.
                agent.learner(Spaces(["wait"], [[0]], 1), np.random.default_rng(0))
        return agent

    @property
    def revision(self) -> int | None:
        return self.learner_class.revision if self.built_in else None

    @property
    def code_hash(self) -> str | None:
        return self.code.digest if self.code else None


def is_expert(agent: object) -> bool:
    """Whether it names the optimal policy, which some commands take in place of a learner."""
    return isinstance(agent, str) and agent.lower() == EXPERT


def agent_from(source: str | type | Agent) -> Agent:
    """A built-in agent's name, ``module:Class``, either with ``[key=value,…]``, or a class."""
    if isinstance(source, Agent):
        return source
    if isinstance(source, str) and (base := base_name(source)) != source:
        return named_as(agent_from(base), source)
    if isinstance(source, str) and ":" not in source:
        if is_expert(source):
            raise MazeError("the expert is no learner, and has no settings; mass train shows it")
        if source.lower() not in BUILT_IN:
            raise MazeError(f"no agent {source!r}{hint(source, [*BUILT_IN, 'module:Class'])}")
        kind = resolve_name(f"mass.learners.{BUILT_IN[source.lower()][0]}")
        return Agent(source.lower(), kind)
    if not isinstance(source, str | type):
        raise MazeError(f"give the class {type(source).__name__} itself: each run makes its own")
    imported_before = set(sys.modules) if isinstance(source, str) else None
    kind = import_class(source) if isinstance(source, str) else source
    name = source if isinstance(source, str) else kind.__name__
    if faults := list(faults_of_shape(kind)):
        raise MazeError(f"{name} is not an agent: {'; '.join(faults)}")
    return Agent(name, kind, code_of(kind, imported_before=imported_before))


def named_as(agent: Agent, label: str) -> Agent:
    """The agent with the settings in the brackets of its label, such as ``acs2[beta=0.05]``."""
    own = settings_in(label)
    with blaming(label):
        given = share_out(own, {agent.name: agent.defaults})[agent.name]
    return replace(agent, name=agent.name + label.removeprefix(base_name(label)), given=given)
