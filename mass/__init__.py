"""MASS: how hard a maze is for an agent that sees only its neighbours, and why.

The names below are the public interface. Everything else in the package may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from mass.defaults import VERSION
from mass.environments.registration import register_when_possible

if TYPE_CHECKING:
    from mass.errors import MazeError
    from mass.experiments.checker import check_agent
    from mass.experiments.evaluate import evaluate
    from mass.experiments.results import Result
    from mass.experiments.score import score
    from mass.experiments.scores import Score
    from mass.experiments.statistics.comparison import Estimate, compare
    from mass.experiments.statistics.ranking import Rank
    from mass.experiments.store import load_results
    from mass.exporting.export import export
    from mass.generation.generate import generate
    from mass.maze.maze import Maze
    from mass.maze.sources import builtin_names
    from mass.maze.write import save
    from mass.measures.analysis import analyze
    from mass.measures.pomdps import POMDPProfile
    from mass.measures.profile import Profile
    from mass.pomdp.gym.discretiser import Discretiser
    from mass.pomdp.named import POMDPModel
    from mass.problem.sources import load, parse
    from mass.show.charts.plot import plot
    from mass.show.maps.drawing import Drawing, render
    from mass.show.pages.report import report
    from mass.show.tables.frames import to_frame
    from mass.show.tables.tabulate import tabulate
    from mass.solvers.expert import expert
    from mass.training.trace import Trace, trace
    from mass.training.train import Trained, train

__version__ = VERSION
__all__ = [
    "Discretiser",
    "Drawing",
    "Estimate",
    "Maze",
    "MazeError",
    "POMDPModel",
    "POMDPProfile",
    "Profile",
    "Rank",
    "Result",
    "Score",
    "Trace",
    "Trained",
    "analyze",
    "builtin_names",
    "check_agent",
    "compare",
    "evaluate",
    "expert",
    "export",
    "generate",
    "load",
    "load_results",
    "parse",
    "plot",
    "render",
    "report",
    "save",
    "score",
    "tabulate",
    "to_frame",
    "trace",
    "train",
]

# Imported on first use, so that `mass --help` does not wait for numpy and numba.
_HOMES = {
    "Discretiser": "pomdp.gym.discretiser",
    "Drawing": "show.maps.drawing",
    "Estimate": "experiments.statistics.comparison",
    "Maze": "maze.maze",
    "MazeError": "errors",
    "POMDPModel": "pomdp.named",
    "POMDPProfile": "measures.pomdps",
    "Profile": "measures.profile",
    "Rank": "experiments.statistics.ranking",
    "Result": "experiments.results",
    "Score": "experiments.scores",
    "Trace": "training.trace",
    "Trained": "training.train",
    "analyze": "measures.analysis",
    "builtin_names": "maze.sources",
    "check_agent": "experiments.checker",
    "compare": "experiments.statistics.comparison",
    "evaluate": "experiments.evaluate",
    "expert": "solvers.expert",
    "export": "exporting.export",
    "generate": "generation.generate",
    "load": "problem.sources",
    "load_results": "experiments.store",
    "parse": "problem.sources",
    "plot": "show.charts.plot",
    "render": "show.maps.drawing",
    "report": "show.pages.report",
    "save": "maze.write",
    "score": "experiments.score",
    "tabulate": "show.tables.tabulate",
    "to_frame": "show.tables.frames",
    "trace": "training.trace",
    "train": "training.train",
}

register_when_possible()

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'mass' has no attribute {name!r}")
        return getattr(import_module(f"mass.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
