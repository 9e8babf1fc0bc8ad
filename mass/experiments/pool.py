"""Runs in this process, on several cores, or on a cluster. The results are the same.

Each run of a user's agent has a process to itself, so that it can neither harm nor help another.
"""

import pickle
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import chain, islice, starmap
from typing import Any, Final, NamedTuple

from mass.defaults import VERSION
from mass.errors import MazeError
from mass.experiments.protocol import Protocol, Resources
from mass.experiments.results import Run
from mass.experiments.run import attempt
from mass.experiments.tasks import Task
from mass.learners.agent import Agent
from mass.learners.user.sources import Importer, UserCode, code_of, with_importer
from mass.learners.user.state import State, assign
from mass.problem.environments import GymProblem
from mass.utils.fingerprints import is_users
from mass.utils.iterables import grouped
from mass.utils.parcels import Parcel
from mass.utils.processes import Died, Request, in_child, in_children

Pair = tuple[int, int]  # a task and an agent, by their places

_MOST_QUEUED: Final = 2000  # on a cluster
_CONNECT_SECONDS: Final = 10
_WORKER_DIED: Final = "a worker process died, through a crash in the agent or want of memory"


class Job(NamedTuple):
    task: int
    agent: int
    run: int | None  # None to load the task and the agent, and make no run

    @property
    def pair(self) -> Pair:
        return self.task, self.agent


Outcomes = Iterator[tuple[Job, Any]]  # each with what was `Made` of it, or how its process `Died`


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
        with self._doing(jobs) as outcomes:
            for job, outcome in outcomes:
                if isinstance(outcome, Died):
                    raise MazeError(f"{self.agents[job.agent].name}: its process {outcome.cause}")

    @contextmanager
    def making(self, jobs: Sequence[Job]) -> Iterator[Iterator[Made]]:
        """The runs, as they finish."""

        def made(job: Job, outcome: Made | Died) -> Made:
            if isinstance(outcome, Made):
                return outcome
            error = f"its process {outcome.cause}"
            return Made(job, Run(run=job.run or 0, seed=self.protocol.seed, error=error), {})

        with self._doing(jobs) as outcomes:
            yield starmap(made, outcomes)

    def _doing(self, jobs: Sequence[Job]) -> AbstractContextManager[Outcomes]:
        if not (jobs and self.resources.scheduler):
            return self._on_this_machine(jobs)
        by_pair = grouped(jobs, lambda job: job.pair)
        requests = chain.from_iterable(map(self._requests, by_pair.values()))
        built_in = [agent.built_in for agent in self.agents]
        return closing(_on_cluster(requests, built_in, self.resources.scheduler))

    @contextmanager
    def _on_this_machine(self, jobs: Sequence[Job]) -> Iterator[Outcomes]:
        hashes = [agent.code_hash for agent in self.agents]
        by_code = grouped(jobs, lambda job: hashes[job.agent])
        requests = {code: self._requests(group) for code, group in by_code.items()}
        built_in = requests.pop(None, [])
        users = chain(*requests.values())
        if self.resources.jobs == 1:
            with in_children(users, 1) as outcomes:
                yield chain(map(_done_here, built_in), outcomes)
        else:
            self._compile(request.item for request in built_in)
            with in_children(chain(built_in, users), self.resources.jobs) as outcomes:
                yield outcomes

    def _compile(self, jobs: Iterable[Job]) -> None:
        """Once, here, and not in every worker."""
        for agent, task in {job.agent: job.task for job in jobs}.items():
            attempt(self.tasks[task], self.agents[agent], Protocol(trials=1), 0)

    def _requests(self, jobs: Sequence[Job]) -> list[Request]:
        """For jobs that can share a worker: all of built-in learners, or all of the same code."""
        agents = {job.agent: self.agents[job.agent] for job in jobs}
        tasks = {job.task: self._task_parcels[job.task] for job in jobs}
        first = jobs[0].agent
        importer = self._importers[first]
        preparer = _Preparer(importer, agents, tasks, self.protocol)
        prepare = with_importer(importer, preparer, agents[first].name)
        if agents[first].built_in:
            may_fork = all(self.tasks[task].facts.task_kind != "gymnasium" for task in tasks)
            return [Request(prepare, job, may_fork=may_fork) for job in jobs]
        if jobs[0].run is None:
            return [Request(prepare, job) for job in jobs]
        return [Request(prepare, job, self.resources.time_limit, isolated=True) for job in jobs]

    @cached_property
    def _task_parcels(self) -> list[Parcel["_SentTask"]]:
        in_this_process = self.resources.jobs == 1 and not self.resources.scheduler
        is_sent = not (in_this_process and all(agent.built_in for agent in self.agents))
        code_of_kind = cache(code_of)
        parcels = []
        for task in self.tasks:
            kinds = task.problem.adapter.kinds if isinstance(task.problem, GymProblem) else []
            codes = [code_of_kind(each) for each in kinds if is_sent and is_users(each.__module__)]
            parcels.append(Parcel(_SentTask(task, codes), task.name))
        return parcels

    @cached_property
    def _importers(self) -> list[Importer | None]:
        remote = bool(self.resources.scheduler)
        return [Importer(a.code, remote=remote) if a.code else None for a in self.agents]


class _SentTask:
    """A task that brings along what the program has changed in its environment's modules."""

    def __init__(self, task: Task, codes: Sequence[UserCode]) -> None:
        self.task = task
        self._codes = codes

    def __getstate__(self) -> tuple[Task, list[State]]:
        for code in self._codes:
            if code.fault:
                raise ImportError(code.fault)
        return self.task, [code.changes.contents for code in self._codes if code.changes]

    def __setstate__(self, state: tuple[Task, list[State]]) -> None:
        self.task, changes = state
        for each in changes:
            assign(each)


@dataclass(frozen=True)
class _Preparer:
    """Wherever a job is to be done, it loads what the job needs, and gives the call to make."""

    importer: Importer | None
    agents: Mapping[int, Agent]
    tasks: Mapping[int, Parcel[_SentTask]]  # Each is unpickled only where it is needed.
    protocol: Protocol

    def __call__(self, job: Job) -> Callable[[], Made | None]:
        return partial(self._do, job, self.tasks[job.task].contents.task)

    def _do(self, job: Job, task: Task) -> Made | None:
        if job.run is None:
            return None
        agent = self.agents[job.agent]
        run = attempt(task, agent, self.protocol.for_agent(agent, task), job.run)
        return Made(job, run, self.importer.unforeseen() if self.importer else {})


def _done_here(request: Request) -> tuple[Job, Any]:
    call = request.prepare.contents(request.item)
    return request.item, call()


def _on_dask_worker(version: str, pickled: bytes, is_built_in: bool) -> tuple[Job, Any]:
    """The request comes as bytes, or dask would make its arrays read-only."""
    if version != VERSION:
        raise MazeError(f"a worker has MASS {VERSION}, and this is {version}")
    request = pickle.loads(pickled)
    return _done_here(request) if is_built_in else (request.item, in_child(request))


def _on_cluster(
    requests: Iterable[Request], built_in: Sequence[bool], address: str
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
        futures = (submit(pickle.dumps(each), built_in[each.item.agent]) for each in requests)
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
