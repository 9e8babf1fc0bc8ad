"""A strict reader of .POMDP files, written from the format's description and grammar.

See pomdp.org/code/pomdp-file-spec.html and pomdp-file-grammar.html. It takes the entry-by-entry
form of T, O and R, and refuses anything that the format does not allow.
"""

import re
from types import SimpleNamespace

import numpy as np

RESERVED = {
    *("discount", "values", "states", "actions", "observations", "start", "include", "exclude"),
    *("T", "O", "R", "uniform", "identity", "reward", "cost", "reset"),
}
PREAMBLE = {"discount", "values", "states", "actions", "observations"}


def real(token):
    assert re.fullmatch(r"[+-]?\d+\.\d+", token), token
    return float(token)


def read_pomdp(text):
    assert text.isascii()
    _, *pieces = re.split(
        r"\b(discount|values|states|actions|observations|start|T|O|R)\s*:", re.sub("#.*", "", text)
    )
    entries = list(zip(pieces[::2], pieces[1::2], strict=True))
    preamble = {key: body.split() for key, body in entries[:5]}
    assert preamble.keys() == PREAMBLE
    assert preamble["values"] == ["reward"]
    states, actions, seen = (preamble[key] for key in ("states", "actions", "observations"))
    for names in (states, actions, seen):
        assert len(set(names) - RESERVED) == len(names)
        assert all(re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]*", name) for name in names)
    assert entries[5][0] == "start"
    start = np.array([real(token) for token in entries[5][1].split()])

    axes = {
        "T": (actions, states, states),
        "O": (actions, states, seen),
        "R": (actions, states, states, seen),
    }
    tables = {key: np.zeros([len(names) for names in axes[key]]) for key in axes}
    for key, body in entries[6:]:
        *path, value = body.replace(":", " ").split()
        assert body.count(":") == len(axes[key]) - 1
        index = [
            slice(None) if name == "*" else names.index(name)
            for name, names in zip(path, axes[key], strict=True)
        ]
        tables[key][*index] = real(value)
    assert len(start) == len(states)
    for distribution in (start, tables["T"], tables["O"]):
        assert np.allclose(distribution.sum(axis=-1), 1, rtol=0, atol=1e-9)
    return SimpleNamespace(
        discount=real(*preamble["discount"]),
        states=states,
        observations=seen,
        start=start,
        **tables,
    )
