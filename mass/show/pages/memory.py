"""The part of a maze's or a POMDP's page that shows its memory."""

from mass.maze.maze import Maze
from mass.measures.memory.smallest import standing
from mass.measures.pomdps import POMDPProfile
from mass.show.maps.diagram import Diagram
from mass.show.maps.scene import svg_text
from mass.show.wording.memory import Measured, curve_table
from mass.show.wording.subjects import conditions_of, conditions_text


def memory_content(profile: Measured, maze: Maze | None = None) -> dict[str, object]:
    drawn = None
    rules = profile.controller_to_be_optimal
    if rules and (bounds := profile.memory_states_to_be_optimal_bounds):
        is_estimated = isinstance(profile, POMDPProfile) and profile.estimated
        known = standing(bounds, profile.tolerance)
        conditions = conditions_text(conditions_of(profile))
        diagram = Diagram(profile.name, rules, known, maze, is_estimated, conditions)
        drawn = svg_text(diagram.scene(), diagram.title)
    return {"controller": drawn, "curve": curve_table(profile)}
