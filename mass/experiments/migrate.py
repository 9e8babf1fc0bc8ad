"""Folders of results that earlier releases wrote. Nothing else in MASS knows of their formats.

They are brought up to date in memory as they are read, so reading needs no right to write.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Final

from mass.errors import MazeError
from mass.learners.agent import agent_from
from mass.learners.catalogue import BUILT_IN
from mass.utils.settings import base_name

FORMAT_VERSION: Final = 3

Record = dict[str, Any]

# Settings that runs were stored without, at the values that those runs were made with.
_ADDED_TO_AGENTP: Final = {"move_arrows": True, "elimination": True, "bumps": False}
_ADDED_SETTINGS: Final[dict[str, Record]] = {
    "agentp-self-adjusting": _ADDED_TO_AGENTP,
    "agentp-gradual": _ADDED_TO_AGENTP
    | {"whole_trail": True, "withdraw_contradicted": True, "keep_valency": True},
}


def description(stored: Record) -> Record:
    """What `experiment.json` holds, in the present format."""
    if _format_of(stored) == 1:
        planned = stored["runs"] * len(stored["tasks"]) * len(stored["agents"])
        stored = {"planned_runs": planned} | stored
    return stored | {"format_version": FORMAT_VERSION}


def configuration(row: Record, description: Record) -> Record:
    """What a line of `runs.jsonl` says of its task, agent and protocol, in the present format."""
    if _format_of(row) < 2:
        row = _in_format_2(row, description)
    if _format_of(row) < 3:
        row = _in_format_3(row)
    return row


def unrecorded_charts(stored: Record) -> Iterator[str]:
    """The names that format 1 gave to its charts, of which it kept no record."""
    if _format_of(stored) == 1:
        yield from ("charts/curves.png", "charts/types.png")
        for number, task in enumerate(stored["tasks"], 1):
            yield from (f"charts/latent-{number}.png", f"charts/latent-{task}.png")


def _format_of(stored: Record) -> int:
    version: int = stored["format_version"]
    if version not in range(1, FORMAT_VERSION + 1):
        raise MazeError(f"format_version {version!r} needs a later release of MASS")
    return version


def _in_format_2(row: Record, description: Record) -> Record:
    """Format 1 had no conditions, and kept a part of each configuration in `experiment.json`."""
    given = row["task_settings"]
    on_maze = row["aliasing_type"] is not None
    usual_gap = 10 if on_maze else min(max(1, row["trials"] // 50), 100_000)
    return row | {
        "format_version": 2,
        "conditions": {
            "sensor": None,  # It was not recorded.
            "effector_noise": given.get("effector_noise", 0.0),
            "detector_noise": given.get("detector_noise", 0.0),
            "slip": given.get("slip", "any"),
            "starts": None,
            "corners": "cut" if on_maze else None,
            "cap": row["walk_cap"],
        },
        "every": description["every"] or usual_gap,
        "until_converged": description["until_converged"],
        "code_hash": description["agents"][row["agent"]]["code_hash"],
    }


def _in_format_3(row: Record) -> Record:
    """Format 2 had no kinds of task, no revisions, and only a part of what learners need."""
    row = row | {"format_version": 3, "task_kind": _task_kind(row)}
    agent = base_name(row["agent"])
    row["settings"] = row["settings"] | {
        key: value
        for key, value in _ADDED_SETTINGS.get(agent, {}).items()
        if key not in row["settings"]
    }
    if agent == "cartographer":
        row |= {"revision": _cartographers_revision(row), "code_hash": None}
    elif row["code_hash"] is None:
        row["revision"] = 1
    if row["code_hash"] is None and agent in BUILT_IN:
        row |= replace(agent_from(agent), given=row["settings"]).needs
    if row["task_kind"] == "maze" and "explore_cap" in row["task_settings"]:
        row |= _explore_cap_in_protocol(row)
    return row


def _task_kind(row: Record) -> str:
    if "low" in row["task_settings"]:
        return "gymnasium"
    if row["aliasing_type"] is not None:
        return "maze"
    if row.get("discount") is not None:
        return "pomdp"
    return "multiplexer" if row["walk_cap"] is None else "gridworld"


def _cartographers_revision(row: Record) -> int:
    """Where the world might be random it once fell back on Q-learning. Its runs there were given a
    `code_hash` when that changed.
    """
    has_noise = row["conditions"]["effector_noise"] or row["conditions"]["detector_noise"]
    may_be_random = has_noise or row["task_kind"] in ("gymnasium", "multiplexer")
    return 0 if may_be_random and row["code_hash"] is None else 1


def _explore_cap_in_protocol(row: Record) -> Record:
    """`mass reproduce` kept it among the task's settings. A maze's usual one is not recorded."""
    task_settings = dict(row["task_settings"])
    of_task = task_settings.pop("explore_cap")
    cap = row.get("explore_cap") or of_task
    is_usual = cap == 4 * row["walk_cap"]
    return {"task_settings": task_settings, "explore_cap": None if is_usual else cap}
