"""Runs in this process, on several cores, or on a cluster. The results are the same.

Each run of a user's agent has a process to itself, so that it can neither harm nor help another.
"""

import sys
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from functools import cache
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import Any, Final, NamedTuple

import cloudpickle

from mass.defaults import VERSION
from mass.errors import MazeError
from mass.experiments.protocol import Protocol, Resources
from mass.experiments.results import Run
from mass.experiments.run import attempt
from mass.experiments.tasks import Task
from mass.learners.agent import Agent
from mass.utils.fingerprints import is_users
from mass.utils.processes import Died, Request, in_child, in_children, packed

_MOST_QUEUED: Final = 2000  # on a cluster
_CONNECT_SECONDS: Final = 10
_WORKER_DIED: Final = "a worker process died, through a crash in the agent or want of memory"


class Job(NamedTuple):
    task: int
    agent: int
    run: int


Finished = Generator[tuple[Job, Run], None, None]


def execute(
    tasks: Sequence[Task],
    agents: Sequence[Agent],
    protocol: Protocol,
    jobs: Sequence[Job],
    resources: Resources,
) -> Finished:
    """The runs, as they finish."""

    def work(job: Job) -> Run:
        return attempt(tasks[job.task], agents[job.agent], protocol, job.run)

    if jobs and resources.scheduler:
        yield from _on_cluster(
            _calls(tasks, agents, protocol, jobs, resources), resources.scheduler
        )
        return
    compiled = [job for job in jobs if agents[job.agent].built_in]
    requests = [
        Request(job, True, resources.time_limit) for job in jobs if not agents[job.agent].built_in
    ]
    if resources.jobs == 1:
        yield from ((job, work(job)) for job in compiled)
    else:
        # Kernels are loaded or compiled once, here, and not in every child.
        for agent, task in {job.agent: job.task for job in compiled}.items():
            attempt(tasks[task], agents[agent], Protocol(trials=1), 0)
        requests = [Request(job, isolated=False) for job in compiled] + requests
    if requests:
        with closing(in_children(work, requests, min(resources.jobs, len(requests)))) as finished:
            yield from ((job, _as_run(outcome, protocol, job.run)) for job, outcome in finished)


def _as_run(outcome: Run | Died, protocol: Protocol, number: int) -> Run:
    if isinstance(outcome, Died):
        return Run(run=number, seed=protocol.seed, error=f"its process {outcome.cause}")
    return outcome


class _Call(NamedTuple):
    """A job for a cluster. Task and agent are bytes, or dask would make their arrays read-only."""

    job: Job
    task: bytes
    agent: bytes
    protocol: Protocol
    isolated: bool
    time_limit: float | None


def _calls(
    tasks: Sequence[Task],
    agents: Sequence[Agent],
    protocol: Protocol,
    jobs: Sequence[Job],
    resources: Resources,
) -> Iterable[_Call]:
    packed_task = cache(lambda index: packed(tasks[index], tasks[index].name))
    packed_agents = [packed_agent(agent) for agent in agents]
    limit = resources.time_limit
    for job in jobs:
        isolated = not agents[job.agent].built_in
        yield _Call(job, packed_task(job.task), packed_agents[job.agent], protocol, isolated, limit)


def _work(version: str, call: _Call) -> tuple[Job, Run]:
    def work() -> Run:
        try:
            task, agent = cloudpickle.loads(call.task), cloudpickle.loads(call.agent)
        except Exception as error:
            raise MazeError(f"a worker cannot load the agent or the task: {error}") from None
        return attempt(task, agent, call.protocol, call.job.run)

    if version != VERSION:
        raise MazeError(f"a worker has MASS {VERSION}, and this is {version}")
    outcome = in_child(work, call.time_limit) if call.isolated else work()
    return call.job, _as_run(outcome, call.protocol, call.job.run)


def packed_agent(agent: Agent) -> bytes:
    """A user's class travels whole, with the files beside it, since a worker may not have them."""
    modules = [] if agent.built_in else _modules_beside(agent.kind)
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return packed(agent, agent.name)
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _modules_beside(kind: type) -> list[ModuleType]:
    """The user's own imported modules, from the folder of a class's file or package."""
    top = getattr(sys.modules.get(kind.__module__.partition(".")[0]), "__file__", None)
    if not is_users(kind.__module__):
        return []
    folder = Path(top).parents[Path(top).stem == "__init__"] if top else Path.cwd()
    return [
        module
        for name, module in list(sys.modules.items())
        if isinstance(file := getattr(module, "__file__", None), str)
        and getattr(module, "__name__", None) == name
        and is_users(name)
        and (name == kind.__module__ or Path(file).is_relative_to(folder))
    ]


def _on_cluster(calls: Iterable[_Call], address: str) -> Finished:
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise MazeError('--scheduler needs the cluster extra: pip install ".[cluster]"') from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise MazeError(f"no dask scheduler answers at {address}") from error
    with client:
        futures: Any = (client.submit(_work, VERSION, call, pure=False) for call in calls)
        waiting = as_completed(islice(futures, _MOST_QUEUED), loop=client.loop)
        for future in waiting:
            try:
                yield future.result()
            except KilledWorker as error:
                raise MazeError(_WORKER_DIED) from error
            except BaseException as error:
                if future.cancelled():
                    raise MazeError(f"lost the dask scheduler at {address}") from error
                raise
            waiting.update(islice(futures, 1))
