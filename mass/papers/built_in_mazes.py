"""Our own measures of every built-in maze."""

from collections.abc import Sequence

from mass.measures.profile import Profile
from mass.papers.exhibit import Exhibit
from mass.papers.studies import Studies, built_in
from mass.show.tables.profiles import profile_table, profiles_text


def every_measure(studies: Studies) -> Exhibit:
    return _exhibit("As mass analyze gives them.", studies.profiles(built_in()))


def memory_needed(studies: Studies) -> Exhibit:
    profiles = studies.profiles(built_in(), q_runs=0, memory=True)
    return _exhibit("As mass analyze --memory --q-runs 0 gives them.", profiles)


def _exhibit(introduction: str, profiles: Sequence[Profile]) -> Exhibit:
    return Exhibit(introduction, {"": profile_table(profiles)}, profiles_text(profiles, "csv"))
