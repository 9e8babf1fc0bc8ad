"""A profile in a few plain sentences."""

from collections.abc import Iterator

from mass.complexity.profile import Profile
from mass.reporting import figures
from mass.reporting.figures import counted

_CONSEQUENCES = {
    "pseudo": "Look-alikes are equally far from food and share a best move, so mistaking one for "
    "another does no harm.",
    "I": "Look-alikes share a best move, but some are farther from food than others, which "
    "unsettles a learner's estimates.",
    "II": "Some look-alikes need different moves and lie at different distances from food, so no "
    "one move is best for all of them.",
    "III": "Some look-alikes need different moves although they are equally far from food, so "
    "neither the percept nor the reward tells them apart.",
}


def summary(profile: Profile) -> list[str]:
    """A short paragraph for each of layout, aliasing and learning."""
    paragraphs = (_layout(profile), _aliasing(profile), _learning(profile))
    return [text for sentences in paragraphs if (text := " ".join(sentences))]


def _layout(profile: Profile) -> Iterator[str]:
    shape = "whose edges wrap" if profile.toroidal else "with a wall around it"
    starts = counted(profile.empty_cells, "empty cell")
    yield f"This is a {profile.size_class} maze {shape}. It has {starts} to start from."
    yield (
        f"An agent that knew where it was would reach food in {profile.phi:.2f} steps on average, "
        f"and in {profile.max_steps:,} at most."
    )


def _aliasing(profile: Profile) -> Iterator[str]:
    if not profile.aliasing_number:
        yield "No two cells look alike, so what an agent sees tells it where it is."
        return
    yield f"{profile.aliasing_number:,} of those cells look just like some other."
    yield _CONSEQUENCES[profile.aliasing_type]
    optimum = figures.phi_star(profile)
    if profile.phi_star is not None:
        yield f"Even with unlimited memory, an agent needs {optimum} steps on average."
    elif profile.phi_star_bounds:
        yield f"With unlimited memory, the best agent needs from {optimum} steps (proven bounds)."


def _learning(profile: Profile) -> Iterator[str]:
    learning = profile.q_learning
    if learning is None or profile.psi is None:
        return
    runs = counted(learning.runs, "run")
    yield (
        f"A Q-learner with no memory takes {figures.ratio(profile.psi)} times the shortest routes' "
        f"steps (the median of {runs}, which range {figures.psi_range(profile)})."
    )
    if learning.stuck_share:
        yield (
            f"It never arrives from {figures.share(learning.stuck_share)} of starts, and each of "
            f"those counts as {learning.stuck_cap:,} steps."
        )
