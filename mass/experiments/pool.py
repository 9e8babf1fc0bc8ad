"""Runs in this process, on several cores, or on a cluster. The results are the same.

Each run of a user's agent has a process to itself, so that it can neither harm nor help another.
"""

import pickle
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import chdir, closing
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any, Final, NamedTuple, TypeVar

from mass.defaults import VERSION
from mass.errors import MazeError
from mass.experiments.protocol import Protocol, Resources
from mass.experiments.results import Run
from mass.experiments.run import attempt
from mass.experiments.tasks import Task
from mass.learners.agent import Agent
from mass.learners.user.sources import Importer
from mass.utils.forking import start_method
from mass.utils.iterables import grouped
from mass.utils.parcels import Parcel
from mass.utils.processes import Died, Request, in_children

Outcome = TypeVar("Outcome")

_PRELOAD: Final = "mass.experiments.preload"
_MOST_QUEUED: Final = 2000  # on a cluster
_CONNECT_SECONDS: Final = 10
_WORKER_DIED: Final = "a worker process died, through a crash in the agent or want of memory"


class Job(NamedTuple):
    task: int
    agent: int
    run: int | None  # None to load the task and the agent, and make no run


class Made(NamedTuple):
    job: Job
    run: Run
    unforeseen: dict[str, str]  # the digests of the user's files that only a run could show


@dataclass(frozen=True)
class Pool:
    tasks: Sequence[Task]
    agents: Sequence[Agent]
    protocol: Protocol
    resources: Resources

    def check(self) -> None:
        """Refuse now whatever would keep the runs from being made, by loading each part of them."""
        jobs = [Job(0, agent, None) for agent in range(len(self.agents))]
        jobs += [Job(task, 0, None) for task in range(1, len(self.tasks))]
        with closing(self._outcomes(jobs)) as outcomes:
            for job, outcome in outcomes:
                if isinstance(outcome, Died):
                    raise MazeError(f"{self.agents[job.agent].name}: its process {outcome.cause}")

    def make(self, jobs: Sequence[Job]) -> Generator[Made, None, None]:
        """The runs, as they finish."""
        with closing(self._outcomes(jobs)) as outcomes:
            for job, outcome in outcomes:
                if isinstance(outcome, Died):
                    error = f"its process {outcome.cause}"
                    outcome = Run(run=job.run or 0, seed=self.protocol.seed, error=error), {}
                yield Made(job, *outcome)

    def _outcomes(self, jobs: Sequence[Job]) -> Generator[tuple[Job, Any], None, None]:
        if jobs and self.resources.scheduler:
            yield from _on_cluster(self._cluster_requests(jobs), self.resources.scheduler)
            return
        hashes = [agent.code_hash for agent in self.agents]
        by_code = grouped(jobs, lambda job: hashes[job.agent])
        if self.resources.jobs == 1:
            prepare = self._preparer(built_in := by_code.pop(None, []), None)
            yield from ((job, prepare(job)()) for job in built_in)
        elif None in by_code:
            start_method(_PRELOAD)  # The fork server starts up meanwhile.
            self._compile(by_code[None])
        requests: list[Request[Job, Any]] = []
        for group in by_code.values():
            agent = self.agents[group[0].agent]
            prepare = self._preparer(group, Importer(agent.code) if agent.code else None)
            parcel: Parcel[Any] = Parcel(prepare, agent.name)
            requests += [self._request(parcel, job) for job in group]
        yield from in_children(requests, self.resources.jobs, _PRELOAD)

    def _cluster_requests(self, jobs: Iterable[Job]) -> Iterator[Request[Job, Any]]:
        importers = [Importer(a.code, remote=True) if a.code else None for a in self.agents]
        for job in jobs:
            prepare = self._preparer([job], importers[job.agent])
            yield self._request(Parcel(prepare, self.agents[job.agent].name), job)

    def _compile(self, jobs: Iterable[Job]) -> None:
        """Once, here, and not in every worker."""
        for agent, task in {job.agent: job.task for job in jobs}.items():
            attempt(self.tasks[task], self.agents[agent], Protocol(trials=1), 0)

    def _preparer(self, jobs: Sequence[Job], importer: Importer | None) -> "_Preparer":
        tasks = {task: self._task_parcels[task] for task in {job.task for job in jobs}}
        agents = {agent: self._agent_parcels[agent] for agent in {job.agent for job in jobs}}
        return _Preparer(tasks, agents, self.protocol, importer)

    def _request(self, prepare: Parcel[Any], job: Job) -> Request[Job, Any]:
        if self.agents[job.agent].built_in or job.run is None:
            return Request(prepare, job, isolated=False)
        return Request(prepare, job, isolated=True, seconds=self.resources.time_limit)

    @cached_property
    def _task_parcels(self) -> list[Parcel[Task]]:
        return [Parcel(task, task.name) for task in self.tasks]

    @cached_property
    def _agent_parcels(self) -> list[Parcel[Agent]]:
        return [Parcel(agent, agent.name) for agent in self.agents]


def in_own_process(
    agent: Agent, work: Callable[[], Outcome], time_limit: float | None
) -> Outcome | Died:
    """Do work that involves a user's agent."""
    assert agent.code
    prepare = partial(_unpacked, Importer(agent.code), Parcel(work, "it"))
    return _answer(Request(Parcel(prepare, "it"), None, isolated=False, seconds=time_limit))


def check_sendable(agent: Agent) -> None:
    """Refuse an agent that could not go to a cluster."""
    _ = Parcel(agent, "it").pickled


class _Preparer(NamedTuple):
    """Wherever a job is to be done, it loads what the job needs, and gives the call to make."""

    tasks: Mapping[int, Parcel[Task]]
    agents: Mapping[int, Parcel[Agent]]
    protocol: Protocol
    importer: Importer | None  # for a user's agent

    def __call__(self, job: Job) -> Callable[[], tuple[Run, dict[str, str]] | None]:
        agent = _unpacked(self.importer, self.agents[job.agent])
        task = self.tasks[job.task].contents

        def call() -> tuple[Run, dict[str, str]] | None:
            if job.run is None:
                return None
            run = attempt(task, agent, self.protocol, job.run)
            return run, self.importer.unforeseen() if self.importer else {}

        return call


def _unpacked(importer: Importer | None, parcel: Parcel[Outcome], _: None = None) -> Outcome:
    if importer is None:
        return parcel.contents
    with chdir(Path.cwd()):  # It comes back, wherever the user's modules go as they are imported.
        importer.install()
        return parcel.contents


def _answer(request: Request[Any, Outcome]) -> Outcome | Died:
    [(_, outcome)] = in_children([request], 1, _PRELOAD)
    return outcome


def _on_dask_worker(version: str, pickled: bytes, job: Job, seconds: float | None) -> Any:
    """The work comes as bytes, or dask would make its arrays read-only."""
    if version != VERSION:
        raise MazeError(f"a worker has MASS {VERSION}, and this is {version}")
    prepare = pickle.loads(pickled)
    if prepare.importer is None:
        return job, prepare(job)()
    return job, _answer(Request(Parcel(prepare, "the agent"), job, isolated=False, seconds=seconds))


def _on_cluster(
    requests: Iterable[Request[Job, Any]], address: str
) -> Generator[tuple[Job, Any], None, None]:
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise MazeError('--scheduler needs the cluster extra: pip install ".[cluster]"') from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise MazeError(f"no dask scheduler answers at {address}") from error
    with client:
        submit = partial(client.submit, _on_dask_worker, VERSION, pure=False)
        futures = (submit(each.prepare.pickled, each.item, each.seconds) for each in requests)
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
