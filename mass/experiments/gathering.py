"""Results from anywhere, made fit to show together: pooled if they may be, else named apart."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

from mass.errors import MazeError, hint
from mass.experiments.results import PROTOCOL, Result, Run, summarise
from mass.maze.noise import Noise
from mass.problem.conditions import CONDITIONS
from mass.utils.iterables import grouped
from mass.utils.labels import base_name, labelled, mentions

Traits = Callable[[Result], Mapping[str, Any]]


def pooled(results: Iterable[Result]) -> list[Result]:
    """Join results whose runs differ only in seed and number. Each run counts once."""
    pools: list[tuple[list[Result], dict[tuple[int, int], Run]]] = []
    by_key: dict[str, list[int]] = {}
    for result in results:
        runs = {(run.seed, run.run): run for run in result.history}
        candidates = by_key.setdefault(result.key, [])
        for members, held in (pools[index] for index in candidates):
            twice = runs.keys() & held.keys()
            # Runs that were asked for under two names are shown under both.
            if not twice or (
                members[0].agent == result.agent and all(_agree(runs[n], held[n]) for n in twice)
            ):
                members.append(result)
                held.update({n: run for n, run in runs.items() if n not in twice})
                break
        else:
            candidates.append(len(pools))
            pools.append(([result], runs))
    return [_joined(members, held.values()) for members, held in pools]


def agents_apart(results: Sequence[Result]) -> list[Result]:
    """Add to agents' names any settings or protocol in which their runs differ."""
    unequal = {
        key
        for group in grouped(results, attrgetter("task_key")).values()
        for key in differing([_protocol(each) for each in group if not each.is_scored])
    }
    seen, numbered = Counter[tuple[str, str]](), []
    for each in _named_apart(results, "agent", (attrgetter("settings"), _code)):
        unsaid = (key for key in PROTOCOL if key in unequal and not mentions(each.agent, key))
        shown = {str(key): _known(key, getattr(each, key)) for key in unsaid if not each.is_scored}
        each = replace(each, agent=labelled(each.agent, shown))
        # Any that still share a name have one address and two outcomes.
        seen[each.task_key, each.agent] += 1
        if (copy := seen[each.task_key, each.agent]) > 1:
            each = replace(each, agent=labelled(each.agent, {"repeat": copy}))
        numbered.append(each)
    return numbered


def tasks_apart(results: Sequence[Result]) -> list[Result]:
    """Add to tasks' names the conditions and settings in which namesakes differ."""
    return _named_apart(results, "task", (task_traits, _cap, _content))


def by_conditions(results: Sequence[Result]) -> dict[str, list[Result]]:
    """Groups whose tasks may be summed up together, under labels such as "[sensor=4]".

    A maze's own moves, starts, corners and cap are part of that maze. They part the groups only
    where one task was run under several, as its name then shows.
    """
    named = {key for each in results for key in CONDITIONS if mentions(each.task, key)}
    if any(each.conditions.get("sensor") not in (None, "4", "8") for each in results):
        named.add("sensor")
    keys = [
        key
        for key in differing([each.conditions for each in results])
        if key in named or key in Noise._fields
    ]
    return grouped(
        results, lambda r: labelled("", {k: _known(k, r.conditions.get(k)) for k in keys})
    )


def task_traits(result: Result) -> dict[str, Any]:
    """Its settings and conditions, but for the cap, which often follows from them."""
    return {k: v for k, v in (result.task_settings | result.conditions).items() if k != "cap"}


def differing(traits: Sequence[Mapping[str, Any]]) -> list[str]:
    """The keys whose values are not the same in all."""
    keys = dict.fromkeys(key for each in traits for key in each)
    return [key for key in keys if any(each.get(key) != traits[0].get(key) for each in traits)]


def _named_apart(results: Sequence[Result], kind: str, tiers: Sequence[Traits]) -> list[Result]:
    """Each tier of traits is shown only where those before it leave two things with one name."""
    name_of, key_of = attrgetter(kind), attrgetter(f"{kind}_key")
    names: dict[tuple[str, str], str] = {}
    for name, group in grouped(results, name_of).items():
        distinct = {key_of(each): each for each in group}
        labels = dict.fromkeys(distinct, name)
        for traits in tiers:
            clashes = [keys for keys in grouped(labels, labels.get).values() if len(keys) > 1]
            shown = [k for keys in clashes for k in differing([traits(distinct[n]) for n in keys])]
            for key, each in distinct.items():
                values = traits(each)
                labels[key] = labelled(labels[key], {k: _known(k, values.get(k)) for k in shown})
        names |= {(name, key): label for key, label in labels.items()}
    changes: Iterable[Any] = ({kind: names[name_of(each), key_of(each)]} for each in results)
    return [replace(each, **change) for each, change in zip(results, changes, strict=True)]


def _known(key: str, value: Any) -> Any:
    """A value, or what None means for that key. Format 1 recorded less."""
    meanings = {"starts": "all", "explore_cap": "usual"}
    meanings |= dict.fromkeys(("sensor", "cap", "environment"), "unrecorded")
    return meanings.get(key) if value is None else value


def _protocol(result: Result) -> dict[str, Any]:
    return {key: getattr(result, key) for key in PROTOCOL}


def _cap(result: Result) -> dict[str, Any]:
    return {"cap": result.conditions.get("cap")}


def _code(result: Result) -> dict[str, Any]:
    return {"code": result.code_hash and result.code_hash[:6]}


def _content(result: Result) -> dict[str, Any]:
    environment = result.environment_hash and result.environment_hash[:6]
    return {"hash": result.task_hash[:6], "environment": environment}


def _agree(one: Run, other: Run) -> bool:
    """A traceback names this machine's files, and notes change with the release."""
    return replace(one, error=None, notes=()) == replace(other, error=None, notes=())


def _joined(members: Sequence[Result], runs: Iterable[Run]) -> Result:
    if len(members) == 1:
        return members[0]
    fullest = max(members, key=lambda each: each.conditions.get("sensor") is not None)
    seed = min(each.seed for each in members)
    return summarise(replace(fullest, agent=members[0].agent, seed=seed), runs)


def renamed(results: Sequence[Result], names: Mapping[str, str]) -> list[Result]:
    """With agents and tasks shown under other names. A name without brackets keeps any it has."""
    labels = dict.fromkeys(name for each in results for name in (each.agent, each.task))
    known = dict.fromkeys(name for label in labels for name in (label, base_name(label)))
    for old in names:
        if old not in known:
            raise MazeError(f"no agent or task {old!r} to rename{hint(old, known)}")

    def new(label: str) -> str:
        base = base_name(label)
        return names.get(label) or names.get(base, base) + label[len(base) :]

    for kind in ("agent", "task"):
        shown = Counter(map(new, {getattr(each, kind) for each in results}))
        if twice := [name for name, count in shown.items() if count > 1]:
            raise MazeError(f"two {kind}s would be renamed {twice[0]!r}")
    return [replace(each, agent=new(each.agent), task=new(each.task)) for each in results]
