"""`mass counterexample`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Exit, Option

from mass.cli.console import announcing_compilation, note, saying_how_to_resume, show
from mass.cli.flags import MANY_JOBS, Force, FormatOption, as_wrong_call, many_jobs, with_flags
from mass.cli.learners import AGENT_HELP, Settings, design_of, pairs_of, say_what_went_wrong
from mass.counterexamples.options import SEARCHING
from mass.defaults import Format
from mass.errors import blaming
from mass.experiments.protocol import Protocol
from mass.utils.escaping import printable
from mass.utils.options import Keywords

if TYPE_CHECKING:
    from mass.counterexamples.counterexample import Counterexample


@with_flags(*SEARCHING, MANY_JOBS)
def counterexample(
    options: Keywords,
    agent: Annotated[str | None, Option("--agent", metavar="NAME", help=AGENT_HELP)] = None,
    policy: Annotated[
        str | None,
        Option(
            metavar="MODULE:FUNCTION",
            help="In place of a learner: a policy, or a function that gives one for each maze, as "
            "mass:expert does.",
        ),
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Save the maze.")
    ] = None,
    settings: Settings = None,
    format: FormatOption = "table",
    force: Force = False,
) -> None:
    """Find a small maze on which a learner fails.

    To fail is to end more than 10% above the optimum in most runs. The maze is shrunk until no
    cell can be closed, and the failure is confirmed on fresh runs. The options of mass generate
    bound the search. A range A:B includes both ends.

    \b
    Examples:
      mass counterexample --agent acs2 -o small.txt
      mass counterexample --agent agentp-gradual --type II --effector-noise 0.1
    """
    import mass
    from mass.counterexamples.search import Search
    from mass.counterexamples.subjects import policy_in, subject_of
    from mass.experiments.policies import policy_source
    from mass.maze.write import dialect_for
    from mass.utils.files import check_free
    from mass.utils.processes import printing_to_stderr

    if (agent is None) == (policy is None):
        raise BadParameter("give either --agent or --policy")
    if output:
        check_free(output, force)
        with blaming(str(output)):
            dialect_for(None, output.suffix.lower())
    with printing_to_stderr(), announcing_compilation(), saying_how_to_resume(None, force):
        # A fault in a user's file is bad input, not a wrong call.
        source = policy_in(agent) if policy is None else policy_source(policy)
        given = source or design_of((), [agent or ""], settings).agents[0]
        with as_wrong_call():
            subject = subject_of(given, source and pairs_of(settings), Protocol.among(options))
            search = Search(subject, {"jobs": many_jobs(), **options})
        found = search.conduct()
    try:  # First, so that a closed pipe cannot lose the maze.
        if output and found.maze:
            note(str(output), mass.save(found.maze, output, force=force))
        elif output:
            note(str(output), ["there is no maze to save"])
    finally:
        _print(found, format)
    if found.result:
        say_what_went_wrong([found.result], None, "mass evaluate ")
        if found.result.failed_runs:
            raise Exit(1)


def _print(found: "Counterexample", format: Format) -> None:
    from mass.measures.analysis import analyze
    from mass.show.terminal import aliasing_view

    if format == "table" and (maze := found.maze):
        print(printable(found.headline()))
        show(lambda width: aliasing_view(maze, analyze(maze, quick=True), width))
        sys.stdout.write("\n" + found.details())
    else:
        sys.stdout.write(found.text(format))
