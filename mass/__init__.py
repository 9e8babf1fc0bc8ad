"""MASS: how hard a maze is for an agent that sees only its neighbours, and why.

The names below are the public interface. Everything else in the package may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from mass.defaults import VERSION
from mass.environments.registration import register_when_possible

if TYPE_CHECKING:
    from mass.controller.controller import Controller as Controller
    from mass.counterexamples.counterexample import Counterexample as Counterexample
    from mass.counterexamples.search import counterexample as counterexample
    from mass.errors import MazeError as MazeError
    from mass.experiments.checker import check_agent as check_agent
    from mass.experiments.experiment import evaluate as evaluate
    from mass.experiments.explanation import Correlation as Correlation
    from mass.experiments.explanation import explain as explain
    from mass.experiments.results import Result as Result
    from mass.experiments.score import Score as Score
    from mass.experiments.score import score as score
    from mass.experiments.statistics.aggregate import Aggregate as Aggregate
    from mass.experiments.statistics.comparison import compare as compare
    from mass.experiments.statistics.contrasts import Estimate as Estimate
    from mass.experiments.statistics.ranking import Rank as Rank
    from mass.experiments.store import load_results as load_results
    from mass.exporting.export import export as export
    from mass.exporting.saving import save as save
    from mass.generation.generate import generate as generate
    from mass.maze.maze import Maze as Maze
    from mass.maze.sources import builtin_names as builtin_names
    from mass.measures.analysis import analyze as analyze
    from mass.measures.pomdps import POMDPProfile as POMDPProfile
    from mass.measures.profile import Profile as Profile
    from mass.pomdp.gym.discretiser import Discretiser as Discretiser
    from mass.pomdp.named import POMDPModel as POMDPModel
    from mass.problem.sources import load as load
    from mass.problem.sources import parse as parse
    from mass.show.charts.plot import plot as plot
    from mass.show.maps.drawing import Drawing as Drawing
    from mass.show.maps.drawing import render as render
    from mass.show.pages.report import report as report
    from mass.show.tables.tabulate import tabulate as tabulate
    from mass.show.tables.tabulate import to_frame as to_frame
    from mass.solvers.expert import expert as expert
    from mass.training.trace import Trace as Trace
    from mass.training.trace import trace as trace
    from mass.training.train import Trained as Trained
    from mass.training.train import train as train

__version__ = VERSION

# Imported on first use, so that `mass --help` does not wait for numpy and numba.
_HOMES = {
    "Aggregate": "experiments.statistics.aggregate",
    "Controller": "controller.controller",
    "Correlation": "experiments.explanation",
    "Counterexample": "counterexamples.counterexample",
    "Discretiser": "pomdp.gym.discretiser",
    "Drawing": "show.maps.drawing",
    "Estimate": "experiments.statistics.contrasts",
    "Maze": "maze.maze",
    "MazeError": "errors",
    "POMDPModel": "pomdp.named",
    "POMDPProfile": "measures.pomdps",
    "Profile": "measures.profile",
    "Rank": "experiments.statistics.ranking",
    "Result": "experiments.results",
    "Score": "experiments.score",
    "Trace": "training.trace",
    "Trained": "training.train",
    "analyze": "measures.analysis",
    "builtin_names": "maze.sources",
    "check_agent": "experiments.checker",
    "compare": "experiments.statistics.comparison",
    "counterexample": "counterexamples.search",
    "evaluate": "experiments.experiment",
    "expert": "solvers.expert",
    "explain": "experiments.explanation",
    "export": "exporting.export",
    "generate": "generation.generate",
    "load": "problem.sources",
    "load_results": "experiments.store",
    "parse": "problem.sources",
    "plot": "show.charts.plot",
    "render": "show.maps.drawing",
    "report": "show.pages.report",
    "save": "exporting.saving",
    "score": "experiments.score",
    "tabulate": "show.tables.tabulate",
    "to_frame": "show.tables.tabulate",
    "trace": "training.trace",
    "train": "training.train",
}
__all__ = list(_HOMES)

register_when_possible()

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'mass' has no attribute {name!r}")
        return getattr(import_module(f"mass.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
