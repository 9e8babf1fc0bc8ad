"""What the default budget of `mass counterexample` comes to, on two cores."""

from collections.abc import Iterator

from benchmarks.measuring import Result, command

_ABOUT_A_MINUTE = 90  # seconds
# Nothing defeats the cartographer or the expert, so they use the whole budget. XCS is the slowest.
_SEARCHES = (
    "--agent acs2",
    "--agent xcs",
    "--agent cartographer",
    "--agent cartographer --effector-noise 0.25",
    "--agent expert",
)


def run() -> Iterator[Result]:
    for search in _SEARCHES:
        flags = "counterexample", *search.split(), "--jobs", 2
        command(*flags, "--effort", 0.001, repeats=1)  # Compiling is not timed.
        yield Result(search, command(*flags, repeats=1)[0], "s", at_most=_ABOUT_A_MINUTE)
