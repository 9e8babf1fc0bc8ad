"""What makes a run. Runs with the same key and number come out the same, and are made only once."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

FrozenSettings = tuple[tuple[str, str], ...]  # each name with its value as JSON, in order of name


class TaskKey(NamedTuple):
    name: str
    task_hash: str
    environment_hash: str | None
    settings: FrozenSettings
    walk_cap: int | None


class AgentKey(NamedTuple):
    name: str  # without any settings in brackets
    settings: FrozenSettings
    revision: int | None  # of a built-in learner
    code_hash: str | None  # of a user's agent


class ProtocolKey(NamedTuple):
    trials: int
    every: int | None
    until_converged: bool
    final_trials: int
    explore_only: bool
    count_explore: bool
    explore_cap: int | None


class RunKey(NamedTuple):
    task: TaskKey
    agent: AgentKey
    protocol: ProtocolKey
    seed: int


def frozen(settings: Mapping[str, Any]) -> FrozenSettings:
    """The values are text because Python takes 1, 1.0 and True as equal, and an agent may not."""
    return tuple((name, json.dumps(settings[name], sort_keys=True)) for name in sorted(settings))
