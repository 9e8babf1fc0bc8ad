"""Any model as a .POMDP file, which has the same values for every program that reads it."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Final

import numpy as np

from mass.pomdp.cassandra.extras import Extras, digest_of
from mass.pomdp.cassandra.reader import MAX_BYTES
from mass.pomdp.cassandra.tokens import MOST_NAMES
from mass.pomdp.interface import distinct
from mass.pomdp.model import listed_rows
from mass.pomdp.named import POMDPModel, tables_of
from mass.pomdp.tables import Tables
from mass.pomdp.textbook import needs_free_step, with_free_step, with_mean_rewards

_RESERVED: Final = {
    *("discount", "values", "states", "actions", "observations", "t", "o", "r"),
    *("uniform", "identity", "reward", "cost", "start", "include", "exclude", "reset"),
}
_LONGEST_NAME: Final = 100


def pomdp_text(model: POMDPModel) -> tuple[str, list[str]]:
    """With notes on what other programs, or MASS, will make of it."""
    own = tables_of(model)
    tables = with_mean_rewards(own)
    states = model.states
    notes = []
    if free_step := needs_free_step(tables):
        tables = with_free_step(tables, model.discount)
        states = (*states, "begin")
        scaled = ", so rewards are divided by the discount" if 0 < (model.discount or 0) < 1 else ""
        notes.append(f"a free first step shows the start to other programs{scaled}")
    if own.horizon:
        notes.append(f"other programs must be given the horizon, {own.horizon + free_step} steps")
    names = _tokens(states, "s"), _tokens(model.actions, "a"), _tokens(model.observations, "o")
    body = "".join(f"{line}\n" for line in _statements(tables, model.discount, *names))
    heading = [f"# The model {model.name[:200]!a}, written by MASS."]
    heading += [f"# {note[0].upper()}{note[1:]}." for note in notes]
    if own.start_is_seen or own.horizon or own.goal or own.sampling:
        extras = Extras(
            digest_of(body), own.start_is_seen, free_step, own.horizon, own.goal, own.sampling
        )
        heading.insert(0, extras.line())
    if len(body) > MAX_BYTES or max(len(states), len(model.observations)) > MOST_NAMES["state"]:
        notes.append("it is past the limits on a POMDP file, so MASS cannot read it back")
    return "\n".join([*heading, body]), notes


def _tokens(names: Sequence[str], letter: str) -> list[str]:
    """Names as the format has them: a letter, and then letters, digits, - and _.

    >>> _tokens(["left", "(1, 2)", "start"], "s"), _tokens(["0", "1"], "s")
    (['left', 's1_2', 's_start'], ['0', '1'])
    """
    if list(names) == list(map(str, range(len(names)))):
        return list(names)
    words = (re.sub(r"[^\w-]+", "_", each, flags=re.ASCII).strip("_") for each in names)
    words = (f"{letter}_{each}" if each.lower() in _RESERVED else each for each in words)
    return distinct([(letter * (not each[:1].isalpha()) + each)[:_LONGEST_NAME] for each in words])


def _statements(
    tables: Tables, discount: float | None, states: list[str], actions: list[str], seen: list[str]
) -> Iterator[str]:
    if discount is not None:
        yield f"discount: {real(discount)}"
    yield "values: reward"
    for kind, names in (("states", states), ("actions", actions), ("observations", seen)):
        yield f"{kind}: {len(names) if names[0] == '0' else ' '.join(names)}"
    yield "start: " + " ".join(map(real, tables.start.tolist()))
    # A line for each action, since PAYNT misreads * in their place.
    rows = [f"{action} : {state}" for state in states for action in actions]
    for kind, table, names in (("T", tables.transitions, states), ("O", tables.observations, seen)):
        yield ""
        for row, entries in zip(rows, listed_rows(table), strict=True):
            yield from (f"{kind}: {row} : {names[to]} {real(chance)}" for to, chance in entries)
    yield ""
    paid = tables.transitions._replace(probability=tables.reward)
    for row, entries in zip(rows, listed_rows(paid), strict=True):
        is_one = len({reward for _, reward in entries}) == 1
        for to, reward in entries[:1] if is_one else entries:
            if reward:
                yield f"R: {row} : {'*' if is_one else states[to]} : * {real(reward)}"


@lru_cache(256)
def real(value: float) -> str:
    """A number as the format wants it: a digit on each side of the point, and no exponent."""
    return np.format_float_positional(float(value), trim="0")
