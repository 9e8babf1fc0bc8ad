"""The names under which tasks and agents are shown, with whatever tells namesakes apart."""

from collections import Counter
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final, Self

from mass.errors import MazeError, hint
from mass.experiments.key import TaskFacts
from mass.experiments.protocol import WITH_PUBLISHED_PROTOCOL
from mass.experiments.results import PROTOCOL, Configuration, Result, agents_by
from mass.problem.conditions import MAZE_RULES, NOISES, in_words, unusual
from mass.utils.iterables import grouped
from mass.utils.settings import base_name, settings_in, value_text

if TYPE_CHECKING:
    from mass.experiments.statistics.contrasts import Estimate

Traits = Mapping[str, Any]

_MOST_LISTED: Final = 8  # tasks or agents in one note
_HASH_DIGITS: Final = 6
_NONE_MEANS: Final = {"starts": "all", "explore_cap": "usual"}
# Mazes differ in these by their nature, as they do in their layout.
_PART_OF_A_MAZE: Final = frozenset({*MAZE_RULES, "cap"})
_NATIVE_SENSORS: Final = (None, "4", "8")


class Label(str):
    """A name with values in brackets. It keeps its parts, so that its text is never parsed.

    >>> label = Label.of("acs2").adding({"beta": 0.05, "ga": True})
    >>> label, label.name, label.shown
    ('acs2[beta=0.05,ga=true]', 'acs2', {'beta': '0.05', 'ga': 'true'})
    """

    name: str
    shown: dict[str, str]

    @classmethod
    def _made(cls, text: str, name: str, shown: dict[str, str]) -> Self:
        label = cls(text)
        label.name = name
        label.shown = shown
        return label

    @classmethod
    def of(cls, name: str) -> Self:
        """A label as it is, or the label of a plain name, such as a task's."""
        return name if isinstance(name, cls) else cls._made(name, name, {})

    @classmethod
    def typed(cls, text: str) -> Self:
        """A label as it is, or that of a name that a user gave, such as "acs2[beta=0.05]"."""
        if isinstance(text, cls):
            return text
        try:
            return cls._made(text, base_name(text), settings_in(text))
        except MazeError:  # A scored policy may be called anything.
            return cls.of(text)

    @property
    def brackets(self) -> str:
        return self.removeprefix(self.name)

    def adding(self, values: Traits) -> Self:
        return self._showing({key: value_text(value) for key, value in values.items()})

    def without(self, keys: Container[str]) -> Self:
        kept = {k: v for k, v in self.shown.items() if k.replace("-", "_") not in keys}
        return self if kept == self.shown else self._made(self.name, self.name, {})._showing(kept)

    def renamed(self, name: str) -> Self:
        return self._made(name + self.brackets, name, self.shown)

    def _showing(self, texts: dict[str, str]) -> Self:
        if not texts:
            return self
        added = ",".join(f"{key}={text}" for key, text in texts.items())
        opening = f"{self[:-1]}," if self.shown else f"{self}["
        return self._made(f"{opening}{added}]", self.name, self.shown | texts)


def agents_apart(results: Sequence[Result]) -> list[Result]:
    """With namesakes labelled by any settings, code or protocol in which their runs differ."""
    names = [Label.typed(each.agent) for each in results]
    labels = _told_apart(results, names, attrgetter("agent_key"), (attrgetter("settings"), _code))
    unequal = _unequal_protocols(results, labels)
    seen = Counter[tuple[Hashable, str]]()
    labelled = []
    for result, label in zip(results, labels, strict=True):
        if not result.is_scored:
            unsaid = [key for key in PROTOCOL if key in unequal[label] and key not in label.shown]
            label = label.adding(_picked(_protocol(result), unsaid))
        # Any that still share a label are the same runs, with other outcomes.
        seen[result.task_key, label] += 1
        if (copy := seen[result.task_key, label]) > 1:
            label = label.adding({"repeat": copy})
        labelled.append(replace(result, agent=label))
    return labelled


def _unequal_protocols(results: Sequence[Result], labels: Sequence[Label]) -> dict[Label, set[str]]:
    """For each agent, what tells apart the protocols that it had on one task."""
    unequal: dict[Label, set[str]] = {label: set() for label in labels}
    trained = (pair for pair in zip(labels, results, strict=True) if not pair[1].is_scored)
    for (label, _), pairs in grouped(trained, lambda pair: (pair[0], pair[1].task_key)).items():
        protocols = [_protocol(result) for _, result in pairs]
        # The gap between measurements follows from the length, so it is shown only if it must be.
        unequal[label] |= set(differing(protocols)) - {"every"}
        for alike in grouped(protocols, lambda each: repr({**each, "every": None})).values():
            unequal[label] |= set(differing(alike))
    return unequal


def protocol_notes(results: Iterable[Result]) -> list[str]:
    """Sentences that give each agent's trials, if the agents on some task had different ones."""
    trained = [each for each in results if not each.is_scored]
    on_each_task = grouped(trained, attrgetter("task_key")).values()
    if all(len(set(map(_trials_text, rivals))) == 1 for rivals in on_each_task):
        return []
    notes = []
    for text, agents in agents_by(trained, _trials_text).items():
        own = [each for each in trained if _trials_text(each) == text]
        names = {each.agent for each in own}
        varies = sum(each.agent in names for each in trained) > len(own)
        where = f" on {some_of(list(dict.fromkeys(each.task for each in own)))}" if varies else ""
        notes.append(f"Trials of {some_of(agents)}{where}: {text}.")
    return notes


def _trials_text(run: Configuration) -> str:
    """How many trials a run had, and what each of them was."""
    if run.explore_only or run.task_kind in WITH_PUBLISHED_PROTOCOL:
        kind = "that explore"
    elif run.count_explore:
        kind = "that explore and exploit in turn"
    else:
        kind = "explore-exploit pairs"
    text = f"{'up to ' if run.until_converged else ''}{run.trials:,} {kind}"
    if run.explore_cap:
        text += f" (exploring is cut at {run.explore_cap:,} steps)"
    return f"{text}, then {run.final_trials:,} that exploit" if run.final_trials else text


def some_of(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(names[:_MOST_LISTED]) + more


def tasks_apart(results: Sequence[Result]) -> list[Result]:
    """With tasks labelled by the conditions, settings or content in which namesakes differ."""
    names = [Label.of(each.task) for each in results]
    labels = _told_apart(results, names, attrgetter("task_key"), (task_traits, _cap, _content))
    return [replace(each, task=label) for each, label in zip(results, labels, strict=True)]


def with_noise_shown(results: Sequence[Result]) -> list[Result]:
    """With any noise in the labels of the tasks, unless they all have the same."""
    noises = [_picked(unusual(each.conditions), NOISES) for each in results]
    if not differing(noises):
        return list(results)
    labels = (Label.of(each.task) for each in results)
    return [
        replace(each, task=label.adding({k: v for k, v in noise.items() if k not in label.shown}))
        for each, label, noise in zip(results, labels, noises, strict=True)
    ]


def renamed(results: Sequence[Result], names: Mapping[str, str]) -> list[Result]:
    """With agents and tasks under other names. A name without brackets keeps any that it has."""
    agents = [Label.typed(each.agent) for each in results]
    tasks = [Label.of(each.task) for each in results]
    labelled = [label for pair in zip(agents, tasks, strict=True) for label in pair]
    known = dict.fromkeys(text for label in labelled for text in (label, label.name))
    for old in names:
        if old not in known:
            raise MazeError(f"no agent or task {old!r} to rename{hint(old, known)}")

    def new(label: Label) -> Label:
        if names.get(label):
            return Label.typed(names[label])
        return label.renamed(names.get(label.name, label.name))

    for kind, labels in (("agents", agents), ("tasks", tasks)):
        for name, namesakes in grouped(dict.fromkeys(labels), new).items():
            if len(namesakes) > 1:
                raise MazeError(f"two {kind} would be renamed {name!r}")
    return [
        replace(each, agent=new(agent), task=new(task))
        for each, agent, task in zip(results, agents, tasks, strict=True)
    ]


def by_conditions(results: Sequence[Result]) -> dict[Label, list[Result]]:
    """Groups whose tasks may be summed up together, under labels such as "[sensor=4]".

    What is part of a maze splits the groups only where one task was run with several values of it.
    """
    traits = [each.conditions for each in results]
    ignored = _PART_OF_A_MAZE - varied_traits(results, traits)
    keys = [key for key in differing(traits) if key not in ignored]
    unnamed = Label.of("")
    return grouped(results, lambda each: unnamed.adding(_picked(_known(each.conditions), keys)))


def varied_traits(results: Iterable[Result], traits: Iterable[Traits]) -> set[str]:
    """The keys that were varied on purpose: those in the tasks' labels, and an unusual sensor."""
    varied = {key for each in results for key in Label.of(each.task).shown}
    if any(each.get("sensor") not in _NATIVE_SENSORS for each in traits):
        varied.add("sensor")
    return varied


def condition_notes(
    results: Iterable["Result | Estimate"], *, with_cap: bool = True
) -> Iterator[str]:
    """Sentences that give the conditions of the tasks, where their labels do not."""
    conditions = {each.task: each.conditions for each in results}

    def unsaid(task: str) -> str:
        shown = Label.of(task).shown
        return in_words({k: v for k, v in unusual(conditions[task]).items() if k not in shown})

    groups = grouped(conditions, unsaid)
    for words, names in groups.items():
        if words and len(groups) == 1:
            yield f"With {words}."
        elif words:
            yield f"With {words}: {some_of(names)}."
    caps = sorted({each["cap"] for each in conditions.values() if each.get("cap")})
    if caps and with_cap:
        span = f"{caps[0]:,}" if len(caps) == 1 else f"{caps[0]:,} to {caps[-1]:,}"
        yield f"The cap on a walk is {span} steps."


def numbered(names: Sequence[str], traits: Sequence[object] | None = None) -> list[str]:
    """The names, with a number for each that repeats one with the same traits.

    >>> numbered(["a", "a", "a"], [{"cap": 9}, {"cap": 50}, {"cap": 9}])
    ['a', 'a', 'a (2)']
    """
    taken: dict[str, set[str]] = {}
    apart = []
    for name, own in zip(names, traits or [None] * len(names), strict=True):
        used = taken.setdefault(repr(own), set())
        if name in used:
            name = next(new for n in count(2) if (new := f"{name} ({n})") not in used)
        used.add(name)
        apart.append(name)
    return apart


def files_apart(names: Sequence[str], paths: Sequence[str | None]) -> list[str]:
    """The names of files, with as many of their folders as tell namesakes apart, or a number.

    >>> files_apart(["m", "m", "n", "n"], ["sets/a/m.txt", "sets/b/m.txt", None, None])
    ['a/m', 'b/m', 'n', 'n (2)']
    """
    folders = [Path(path or "").parent.parts for path in paths]
    apart = list(names)
    for namesakes in grouped(range(len(names)), names.__getitem__).values():
        distinct = {folders[index] for index in namesakes}
        if len(distinct) > 1:
            depth = next(n for n in count(1) if len({f[-n:] for f in distinct}) == len(distinct))
            for index in namesakes:
                apart[index] = _in_folders(folders[index][-depth:], names[index])
    return numbered(apart)


def task_traits(task: TaskFacts) -> dict[str, Any]:
    """Its settings and conditions, but for the cap, which often follows from them."""
    traits = task.task_settings | _known(task.conditions)
    return {key: value for key, value in traits.items() if key != "cap"}


def named_in_full(task: TaskFacts) -> str:
    """Its name, with the settings from which its world was made, such as "corridor[size=20]"."""
    own = {k: v for k, v in _known(task.task_settings).items() if k not in task.conditions}
    return Label.of(Label.of(task.task).name).adding(own)


def differing(traits: Sequence[Traits]) -> list[str]:
    """The keys whose values are not the same in all."""
    keys = dict.fromkeys(key for each in traits for key in each)
    return [key for key in keys if any(each.get(key) != traits[0].get(key) for each in traits)]


def _told_apart(
    results: Sequence[Result],
    names: Sequence[Label],
    key_of: Callable[[Result], Hashable],
    tiers: Sequence[Callable[[Result], Traits]],
) -> list[Label]:
    """A label for each result. A tier of traits is shown only where those before leave a clash."""
    named = list(zip(names, results, strict=True))
    found: dict[str, dict[Hashable, Label]] = {}
    for name, namesakes in grouped(named, lambda pair: pair[0]).items():
        distinct = {key_of(result): result for _, result in namesakes}
        labels = dict.fromkeys(distinct, name)
        for traits_of in tiers:
            traits = {key: traits_of(result) for key, result in distinct.items()}
            clashes = grouped(labels, labels.get).values()
            shown = [trait for keys in clashes for trait in differing([traits[k] for k in keys])]
            labels = {key: labels[key].adding(_picked(traits[key], shown)) for key in labels}
        found[name] = labels
    return [found[name][key_of(result)] for name, result in named]


def _picked(traits: Traits, keys: Iterable[str]) -> Traits:
    present = (key for key in keys if key in traits)
    return {key: _NONE_MEANS.get(key) if traits[key] is None else traits[key] for key in present}


def _known(traits: Traits) -> dict[str, Any]:
    """Without those that do not apply or were not recorded, which no label shows."""
    return {key: value for key, value in traits.items() if value is not None or key in _NONE_MEANS}


def _in_folders(folders: Sequence[str], name: str) -> str:
    return f"{Path(*folders).as_posix().rstrip('/')}/{name}" if folders else name


def _protocol(result: Result) -> Traits:
    return {key: getattr(result, key) for key in PROTOCOL}


def _cap(result: Result) -> Traits:
    return _known({"cap": result.conditions.get("cap")})


def _code(result: Result) -> Traits:
    return {**_known({"revision": result.revision}), **_digests(code=result.code_hash)}


def _content(result: Result) -> Traits:
    return _digests(hash=result.task_hash, environment=result.environment_hash)


def _digests(**digests: str | None) -> Traits:
    return {key: digest[:_HASH_DIGITS] for key, digest in digests.items() if digest}
