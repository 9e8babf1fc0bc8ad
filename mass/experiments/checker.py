"""`mass.check_agent`: trying an agent against the protocol, and explaining what it breaks."""

import traceback
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from mass.defaults import CHECK_SECONDS
from mass.errors import MazeError, blaming
from mass.experiments.design import AgentSource, Design
from mass.experiments.protocol import Protocol, Resources
from mass.experiments.results import Run
from mass.experiments.run import make_run
from mass.experiments.tasks import Task
from mass.learners.agent import Agent
from mass.learners.user.plain import CHANGED_BY_MEASURING
from mass.learners.user.sources import with_code
from mass.utils.fingerprints import PACKAGE
from mass.utils.parcels import Parcel
from mass.utils.processes import Died

Outcome = TypeVar("Outcome")

_TRIALS = 40


def check_agent(
    agent: AgentSource,
    settings: Mapping[str, Any] | None = None,
    *,
    time_limit: float | None = CHECK_SECONDS,
) -> None:
    """Run your own agent briefly on Woods101, to see whether it keeps to the contract.

    Args:
        agent: A class, "module:Class" or "file.py:Class".
        settings: Keywords for its `__init__`.
        time_limit: The seconds to wait for it, or None for no limit.

    Raises:
        MazeError: If something is wrong. The message says what.

    >>> import mass
    >>> class Wanderer:
    ...     def __init__(self, actions, rng):
    ...         self.actions, self.rng = actions, rng
    ...
    ...     def act(self, percept, explore):
    ...         return self.rng.integers(self.actions)
    ...
    ...     def learn(self, percept, action, reward, result, terminated):
    ...         pass
    >>> mass.check_agent(Wanderer)
    """
    time_limit = Resources(time_limit=time_limit).time_limit
    design = Design("woods101", agent, settings)
    [chosen] = design.agents
    [task] = design.tasks()
    if fault := safely(chosen, lambda: next(_faults(task, chosen), None), time_limit):
        raise MazeError(f"{chosen.name}: {fault}")


def safely(agent: Agent, work: Callable[[], Outcome], time_limit: float | None) -> Outcome:
    """Do work with an agent, in a child process if it is a user's. A failure is a MazeError."""

    def explained() -> Outcome:
        try:
            return work()
        except MazeError:
            raise
        except BaseException as error:
            if agent.built_in and isinstance(error, KeyboardInterrupt):
                raise
            raise MazeError(explain(error)) from error

    with blaming(agent.name):
        if agent.code is None:
            return explained()
        outcome = with_code(agent.code, explained, time_limit)
        if isinstance(outcome, Died):
            raise MazeError(f"its process {outcome.cause}")
    return outcome


def _faults(task: Task, agent: Agent) -> Iterator[str]:
    def run(every: int) -> Run:
        return make_run(task, agent, Protocol(trials=_TRIALS, every=every), 0, closely=False)[1]

    first = run(1)
    yield from (note for note in first.notes if note != CHANGED_BY_MEASURING)
    again = run(1)
    if any(again.curve[key] != first.curve[key] for key in ("steps", "correctness")):
        yield (
            "two runs from one seed differ; keep what it learns on self, not in the class or "
            "the module, and draw only from the rng that it is given"
        )
    yield from first.notes
    if run(_TRIALS).steps != first.steps:
        yield CHANGED_BY_MEASURING
    _ = Parcel(agent, "it").pickled  # It refuses an agent that could not go to a cluster.


def explain(error: BaseException) -> str:
    """In one line, with the place in the user's code."""
    frames = traceback.extract_tb(error.__traceback__)
    what = traceback.format_exception_only(error)[-1].strip()
    own = next((f for f in frames if not Path(f.filename).is_relative_to(PACKAGE)), None)
    if own is None:
        return what
    return f"{own.name} raised {what} ({Path(own.filename).name}, line {own.lineno})"
