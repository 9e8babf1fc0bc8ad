"""A controller as a table of rules, and following one through the options."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import product
from typing import Final, NamedTuple

from mass.solvers.controllers.options import Options

# (internal state, observation) → (move, next internal state). Trials begin in internal state 0.
ControllerTable = dict[tuple[int, int], tuple[int, int]]
Rules = Callable[[tuple[int, int]], tuple[int, int]]  # the same, looked up as they are needed
Rule = tuple[int, int, int, int]  # an entry of a table, and then what it holds
Node = tuple[int, int]  # a situation and an internal state

_NO_RULE: Final = (-1, 0)
_MOST_TIDIED: Final = 500_000  # rules times situations


class Cut(NamedTuple):
    """A controller that comes to one of these nodes needs one of these rules to end its trials."""

    inside: set[Node]
    exits: set[Rule]


class Followed(NamedTuple):
    used: ControllerTable
    after: dict[Node, list[Node]]  # for each node that it comes to


def follow(options: Options, rules: Rules) -> Followed | None:
    """Go wherever the controller can from every start. None if it makes a move that it may not."""
    nodes = [(start, 0) for start in options.starts]
    followed = Followed({}, {node: [] for node in nodes})
    for situation, internal in nodes:  # It grows as they are met.
        entry = internal, options.observation[situation]
        move, following = followed.used[entry] = rules(entry)
        if (outcomes := options.moves[situation].get(move)) is None:
            return None
        for outcome in outcomes:
            followed.after[situation, internal].append(node := (outcome, following))
            if node not in followed.after:
                followed.after[node] = []
                nodes.append(node)
    return followed


def traps(options: Options, followed: Followed) -> Iterator[list[Node]]:
    """Sets of nodes that the controller comes to and never leaves, if its trials must end."""
    if not options.ends:
        return
    before = defaultdict[Node, list[Node]](list)
    ending = []
    for (situation, internal), following in followed.after.items():
        for each in following:
            before[each].append((situation, internal))
        if followed.used[internal, options.observation[situation]][0] in options.ends[situation]:
            ending.append((situation, internal))
    explained = set(_closure(before, ending))
    for node in followed.after:
        if node not in explained:
            # From the farthest node, the way into the trap is left behind.
            trap = _closure(followed.after, _closure(followed.after, [node])[-1:])
            explained.update(_closure(before, trap))
            yield trap


def kept_to(options: Options, table: ControllerTable) -> ControllerTable | None:
    """The rules that it uses, if it has them all, keeps to the options and is never trapped."""
    followed = follow(options, lambda entry: table.get(entry, _NO_RULE))
    return followed.used if followed and not any(traps(options, followed)) else None


def cuts(options: Options, rules: Rules, size: int, trapped: Iterable[Node]) -> Iterator[Cut]:
    """Around each node, all the nodes from which this controller could never end a trial."""
    hopeful = _with_an_end(options, rules, size)
    covered = set[Node]()
    for node in trapped:
        if node not in covered:
            cut = _cut_around(node, options, size, hopeful)
            covered |= cut.inside
            yield cut


def _with_an_end(options: Options, rules: Rules, size: int) -> set[Node]:
    """The nodes from which the controller can end a trial, whether it comes to them or not."""
    assert options.ends
    before = defaultdict[Node, list[Node]](list)
    ending = []
    for (situation, seen), internal in product(enumerate(options.observation), range(size)):
        move, following = rules((internal, seen))
        for outcome in options.moves[situation].get(move, ()):
            before[outcome, following].append((situation, internal))
        if move in options.ends[situation]:
            ending.append((situation, internal))
    return set(_closure(before, ending))


def _cut_around(node: Node, options: Options, size: int, outside: set[Node]) -> Cut:
    assert options.ends
    cut = Cut({node}, set())
    waiting = [node]
    for situation, internal in waiting:
        for (move, to), following in product(options.moves[situation].items(), range(size)):
            ahead = [(outcome, following) for outcome in to]
            if move in options.ends[situation] or not outside.isdisjoint(ahead):
                cut.exits.add((internal, options.observation[situation], move, following))
            else:
                waiting += (each for each in ahead if each not in cut.inside)
                cut.inside.update(ahead)
    return cut


def _closure(edges: Mapping[Node, list[Node]], first: Iterable[Node]) -> list[Node]:
    """These nodes and all that they lead to, the nearest first."""
    nodes = list(first)
    met = set(nodes)
    for node in nodes:
        for each in edges[node]:
            if each not in met:
                met.add(each)
                nodes.append(each)
    return nodes


def size_of(table: ControllerTable) -> int:
    return len({internal for internal, _ in table})


def renumbered(table: ControllerTable) -> ControllerTable:
    """With its internal states numbered without gaps. A rule that ends the trial leads to 0."""
    number = {old: new for new, old in enumerate(sorted({internal for internal, _ in table}))}
    return {
        (number[internal], seen): (move, number.get(following, 0))
        for (internal, seen), (move, following) in sorted(table.items())
    }


def tidied(options: Options, table: ControllerTable) -> ControllerTable:
    """With each rule that need not change the state leaving it as it is, which reads better."""
    if len(table) * len(options.moves) > _MOST_TIDIED:
        return table
    for entry in list(table):
        if entry in table and table[entry][1] != entry[0]:
            tried = table | {entry: (table[entry][0], entry[0])}
            table = kept_to(options, tried) or table
    return table
