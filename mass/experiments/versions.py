"""Versions of a user's code, where a part of it comes to light only as runs are made.

Most of an agent's files are found by reading its imports. One that it imports by a computed name
is known only once a run has loaded it, and another run may load another. Runs are of one version
unless they disagree about a file, and a version's `code_hash` covers the files of all its runs.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from hashlib import sha256
from typing import Final, TypeVar

from mass.experiments.results import Configuration
from mass.learners.user.sources import UserCode

Version = dict[str, str]  # the digest of each unforeseen file, and one for the rest of the code
Described = TypeVar("Described", bound=Configuration)

_FORESEEN: Final = "*"


def version_of(configuration: Configuration) -> Version:
    return configuration.code_parts or {_FORESEEN: configuration.code_hash or ""}


def in_version(configuration: Described, version: Version) -> Described:
    if version.keys() == {_FORESEEN}:
        return configuration
    parts = dict(sorted(version.items()))
    code_hash = sha256(json.dumps(parts).encode()).hexdigest()
    return replace(configuration, code_parts=parts, code_hash=code_hash)


def present_version(code: UserCode, stored: Iterable[Configuration]) -> Version:
    """The stored version whose files are unchanged, or else one that disagrees with them all."""
    versions = [each for each in map(version_of, stored) if each[_FORESEEN] == code.digest]
    files = {file for version in versions for file in version} - {_FORESEEN}
    now = {_FORESEEN: code.digest} | code.digests_now(files)
    return dict(next((version for version in versions if not disagreements(version, now)), now))


def disagreements(one: Version, other: Version) -> list[str]:
    return [file for file in one.keys() & other.keys() if one[file] != other[file]]


def reconciled(configurations: Sequence[Described]) -> list[Described]:
    """Each in the first version that it agrees with, so that those of one version pool."""
    if not any(configuration.code_parts for configuration in configurations):
        return list(configurations)
    known: dict[str, list[Version]] = {}
    joined = []
    for own in map(version_of, configurations):
        kin = known.setdefault(own[_FORESEEN], [])
        version = next((each for each in kin if not disagreements(each, own)), None)
        if version is None:
            kin.append(version := {})
        version.update(own)
        joined.append(version)
    return list(map(in_version, configurations, joined))
