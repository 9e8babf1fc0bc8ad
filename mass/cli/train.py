"""`mass train` and `mass check`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from mass.cli.console import announcing_compilation
from mass.cli.options import (
    DetectorNoise,
    EffectorNoise,
    Force,
    FormatOption,
    ReachableOnly,
    Seed,
    SlipOption,
    as_wrong_call,
    cell_from,
)
from mass.cli.reading import Reading, reads_mazes
from mass.cli.studies import (
    AGENT_HELP,
    TASK_HELP,
    Cap,
    CountExplore,
    ExploreCap,
    ExploreOnly,
    FinalTrials,
    Settings,
    TimeLimit,
    Trials,
    pairs_of,
    say_what_went_wrong,
    study_of,
    tasks_of,
)
from mass.defaults import CHECK_SECONDS
from mass.errors import MazeError


@reads_mazes
def train(
    reading: Reading,
    task: Annotated[str, Argument(metavar="TASK", help=TASK_HELP)],
    agent: Annotated[str, Option("--agent", metavar="NAME", help=AGENT_HELP)],
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="FILE", help="Save the rules: .txt, .json, .csv, .md, .tex."
        ),
    ] = None,
    draw: Annotated[
        Path | None,
        Option(metavar="FILE", help="Draw what it learnt: .png, .svg or .txt; a trace also .gif."),
    ] = None,
    arrows: Annotated[
        bool, Option("--arrows", help="Draw its moves, even if it has a map of its own.")
    ] = False,
    trace: Annotated[
        str | None,
        Option(metavar="ROW,COL", help="Show one trial from this cell, in place of the rules."),
    ] = None,
    run: Annotated[
        int, Option(min=0, metavar="N", help="Make the same run as number N of mass evaluate.")
    ] = 0,
    trials: Trials = None,
    final_trials: FinalTrials = 0,
    explore_only: ExploreOnly = False,
    count_explore: CountExplore = False,
    explore_cap: ExploreCap = None,
    settings: Settings = None,
    format: FormatOption = "table",
    effector_noise: EffectorNoise = 0,
    detector_noise: DetectorNoise = 0,
    slip: SlipOption = "any",
    cap: Cap = None,
    reachable_only: ReachableOnly = False,
    seed: Seed = 0,
    time_limit: TimeLimit = None,
    force: Force = False,
) -> None:
    """Train one learner, and print, save or draw what it learnt.

    \b
    Examples:
      mass train woods101 --agent agentp-gradual
      mass train woods101 --agent agentp-gradual --trace 3,1
    """
    from mass.experiments.checker import safely
    from mass.experiments.protocol import Protocol, Resources
    from mass.maze.world import cell_at, solvable_world
    from mass.show.maps.drawing import SUFFIXES
    from mass.show.tables.results import results_text
    from mass.training import trace as tracing
    from mass.training.train import RULE_FILES, Trained, check_drawable
    from mass.utils.files import check_output
    from mass.utils.processes import printing_to_stderr

    start = None if trace is None else cell_from(trace, "--trace")
    pictures = tracing.TRACE_SUFFIXES if start else SUFFIXES
    for path, suffixes in ((output, list(RULE_FILES)), (draw, pictures)):
        if path:
            check_output(path, suffixes)
    conditions: dict[str, Any] = {
        "effector_noise": effector_noise,
        "detector_noise": detector_noise,
        "slip": slip,
        "cap": cap,
    }
    with printing_to_stderr(), announcing_compilation():
        study = study_of([task], [agent], settings, reachable_only=reachable_only, **conditions)
        made, _ = tasks_of(study, reading, 1)
        with as_wrong_call():
            protocol = Protocol(
                seed,
                trials,
                final_trials=final_trials,
                explore_only=explore_only,
                count_explore=count_explore,
                explore_cap=explore_cap,
            )
            Resources(time_limit=time_limit).checked()
            if len(made) > 1:
                raise MazeError("train takes one task")
            if arrows and (start or not draw):
                raise MazeError("--arrows goes with --draw, and not with --trace")
            if draw or start:
                check_drawable(made[0])
            if start and (maze := made[0].maze):
                cell_at(maze, solvable_world(maze, reachable_only=True), start)
        [chosen] = study.agents

        def work() -> tuple[Trained, str]:
            """A user's agent stays in its own process, so it is traced and drawn there."""
            trained, text = Trained(made[0], chosen, protocol, run), ""
            if start and made[0].maze:
                trial = tracing.trace(
                    trained.policy,
                    made[0].maze,
                    start,
                    seed=seed,
                    reachable_only=True,
                    **conditions,
                )
                text = trial.text(format)
            if draw:
                (trial if start else trained.draw(arrows=arrows)).save(draw, force=force)
            return trained, text

        trained, traced = safely(chosen, work, time_limit)
    if output:
        trained.save(output, force=force)
    if traced:
        sys.stdout.write(traced + ("\n" if format == "table" else ""))
    elif not output:
        sys.stdout.write(trained.text(format) + ("\n" if format == "table" else ""))
    if (output and not traced) or format == "table":
        sys.stdout.write(results_text([trained.result], format))
    say_what_went_wrong([trained.result], None)


def check(
    agent: Annotated[
        str, Argument(metavar="AGENT", help="Your agent, as module:Class or file.py:Class.")
    ],
    settings: Settings = None,
    time_limit: TimeLimit = CHECK_SECONDS,
) -> None:
    """Try your own agent briefly, and say what is wrong, if anything.

    An agent is a class with __init__(actions, rng), act(percept, explore) and learn(percept,
    action, reward, result, terminated).

    \b
    Example:
      mass check my_agent:Learner
    """
    from mass.experiments.checker import check_agent
    from mass.utils.escaping import printable

    with announcing_compilation():
        check_agent(agent, pairs_of(settings), time_limit=time_limit)
    print(f"{printable(agent)} follows the protocol")
