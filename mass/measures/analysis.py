"""Taking every measure of a maze."""

from dataclasses import replace
from typing import Any, Final, overload

import numpy as np

from mass.defaults import MAZE_TYPES
from mass.kernels.arrays import Flags
from mass.maze.cells import EMPTY, Grid
from mass.maze.maze import Maze
from mass.maze.sources import Source
from mass.maze.views import percept_texts
from mass.maze.world import (
    World,
    at_starts,
    locate,
    start_count,
    total_distance,
    valencies,
)
from mass.measures import physical
from mass.measures.aliasing import (
    CELL_TYPES,
    cell_types,
    chain_lengths,
    communicating_cells,
    count_by_type,
    generalisation,
    mismatched_states,
    state_types,
)
from mass.measures.memoryless import Memoryless, best_memoryless
from mass.measures.optima import (
    Optimum,
    Yardsticks,
    best_stochastic_memoryless,
    capped_memoryless,
    informed_mean,
    yardsticks,
)
from mass.measures.options import ANALYSING, Measuring
from mass.measures.pomdps import POMDPProfile, analyze_pomdp
from mass.measures.profile import AliasingState, Profile, QLearning
from mass.measures.q_learning import protocol_for, seeded_runs
from mass.measures.values import optimum_of
from mass.pomdp.named import POMDPModel
from mass.problem.problem import MazeProblem, ModelProblem, Problem
from mass.problem.sources import Subject, problem_of
from mass.solvers.exact.safety import hides_enemies
from mass.utils.interrupts import guarding
from mass.utils.options import takes

MOST_LISTED_CELLS: Final = 10_000


@overload
def analyze(maze: Maze, **options: Any) -> Profile: ...
@overload
def analyze(maze: POMDPModel, **options: Any) -> POMDPProfile: ...
@overload
def analyze(maze: Subject | Source, **options: Any) -> Any: ...


@takes(*ANALYSING)
def analyze(
    maze: Subject | Source, *, locations: bool | None = None, **options: Any
) -> Profile | POMDPProfile:
    """Measure how hard a maze or a POMDP is. Returns a `Profile` or a `POMDPProfile`.

    With noise of either kind, or a cap, the measures that assume none are left out.

    Args:
        maze: A maze or a POMDP, or a path or name for `mass.load`.
        locations: Whether to list the aliasing states. By default, up to 10,000 aliasing cells.
        **options: Listed here by `takes`.

    >>> import mass
    >>> profile = mass.analyze("woods101", quick=True)
    >>> profile.aliasing_type, profile.phi
    ('III', 2.7)
    """
    measuring = Measuring.among(options)
    return profile_of(problem_of(maze, options), measuring, locations)


@guarding()
def profile_of(
    problem: Problem, measuring: Measuring, locations: bool | None = None
) -> Profile | POMDPProfile:
    profile: Profile | POMDPProfile
    if isinstance(problem, ModelProblem):
        measuring.refuse_q_learning(f"on {problem.described}")
        profile, optimum = analyze_pomdp(problem, measuring.quick, locations, measuring.effort)
    else:
        problem = MazeProblem.required(problem, "only a maze or a POMDP can be analysed")
        profile, optimum = _analyze_maze(problem, measuring, locations)
    if not measuring.memory:
        return profile
    from mass.measures.memory.fields import memory_fields

    optimum = optimum or optimum_of(problem, measuring.effort)
    return replace(profile, **memory_fields(problem, optimum, measuring))


def _analyze_maze(
    problem: MazeProblem, measuring: Measuring, locations: bool | None
) -> tuple[Profile, Optimum | None]:
    """With the optimum, unless the analysis is quick."""
    profile = quick_profile(problem.maze, problem.world, locations)
    if problem.maze.sensor or not measuring.quick:
        verdict, smallest = generalisation(problem.maze, problem.world)
        profile = replace(profile, generalisation=verdict, smallest_sensor=smallest)
    found = None if measuring.quick else yardsticks(problem, measuring.effort, measuring.seed)
    if problem.noise.is_present or problem.conditions.cap:
        profile = _with_noise_or_cap(profile, problem, found, measuring.effort)
    elif found or measuring.memory:
        profile = _with_searches(profile, problem, found, measuring)
    return profile, found and found.optimum


def _with_searches(
    profile: Profile, problem: MazeProblem, found: Yardsticks | None, measuring: Measuring
) -> Profile:
    """The profile with the slower measures of a maze without noise."""
    maze = problem.maze
    world = problem.world
    effort = measuring.effort
    memoryless = best_memoryless(world, effort)
    profile = _with_memoryless(profile, memoryless)
    if found:
        profile = _with_optima(profile, world, found)
        profile = _with_stochastic(profile, maze, world, memoryless, effort)
    if measuring.q_runs and not measuring.quick:
        profile = _with_q_learning(profile, world, measuring)
    return profile


def quick_profile(maze: Maze, world: World, locations: bool | None) -> Profile:
    """The profile with only the physical measures and the aliasing."""
    empty = len(world.successor)
    size = maze.width * maze.height
    phi = total_distance(world) / start_count(world)
    density = physical.density(maze)
    types = cell_types(world)
    mismatched = mismatched_states(world)
    communicating = communicating_cells(world)
    aliasing_number = int(np.count_nonzero(types))
    listed = aliasing_number <= MOST_LISTED_CELLS if locations is None else locations
    return Profile(
        name=maze.name,
        source=maze.source,
        dialect=maze.dialect,
        width=maze.width,
        height=maze.height,
        toroidal=maze.toroidal,
        moves=maze.moves,
        sensor=maze.sensor or str(maze.moves),
        informed_steps=phi,
        starts=maze.starts,
        corners=maze.corners,
        notes=maze.notes,
        size=size,
        size_class=physical.size_class(size),
        empty_cells=empty,
        unreachable_cells=int(np.count_nonzero(maze.cells == EMPTY)) - empty,
        obstacles=physical.obstacles(maze),
        density=density,
        density_class=physical.density_class(density),
        phi=phi,
        max_steps=int(at_starts(world, world.distance).max()),
        distance_class=physical.distance_class(phi),
        possible_moves=physical.possible_moves(maze, world),
        aliasing_type=MAZE_TYPES[types.max()],
        aliasing_number=aliasing_number,
        max_valency=int(valencies(world).max()),
        cells_by_type=count_by_type(types),
        states_by_type=count_by_type(state_types(world, types)),
        predictive_mismatch=bool(mismatched.any()),
        mismatched_cells_by_type=count_by_type(types[mismatched[world.observation[:empty]]]),
        chain_lengths=tuple(chain_lengths(world, types)),
        communicating_cells=int(np.count_nonzero(communicating)),
        aliasing_states=(
            _aliasing_states(maze, world, types, mismatched, communicating) if listed else None
        ),
    )


def _aliasing_states(
    maze: Maze, world: World, types: Grid, mismatched: Flags, communicating: Flags
) -> tuple[AliasingState, ...]:
    """The aliasing states in the order of their first cells, with cells in reading order."""
    aliased = np.flatnonzero(types)
    members: dict[int, list[int]] = {}
    for index, state in enumerate(world.observation[aliased].tolist()):
        members.setdefault(state, []).append(index)
    places = locate(maze, world, aliased)
    percepts = percept_texts(maze, world, list(members))
    codes = types[aliased].tolist()
    shared = communicating[aliased].tolist()
    return tuple(
        AliasingState(
            percept=percept,
            type=CELL_TYPES[max(codes[cell] for cell in cells)],
            valency=len(cells),
            predictive_mismatch=bool(mismatched[state]),
            cells=tuple(places[cell] for cell in cells),
            cell_types=tuple(CELL_TYPES[codes[cell]] for cell in cells),
            communicating_cells=tuple(places[cell] for cell in cells if shared[cell]),
        )
        for percept, (state, cells) in zip(percepts, members.items(), strict=True)
    )


def _with_optima(profile: Profile, world: World, found: Yardsticks) -> Profile:
    """The profile with φ′ and φ* filled in."""
    phi_prime, error, samples = found.phi_prime
    return replace(
        profile,
        phi_prime=phi_prime,
        phi_prime_error=error,
        phi_prime_samples=samples,
        phi_star=found.phi_star,
        phi_star_bounds=found.bounds,
        hidden_enemies=hides_enemies(world),
        solvable=False if found.lower == np.inf else (found.upper < np.inf or None),
    )


def _with_memoryless(profile: Profile, best: Memoryless) -> Profile:
    proven = best.lower == best.mean
    return replace(
        profile,
        memoryless_steps=best.mean if proven else None,
        memoryless_stuck=best.stuck if proven else None,
        memoryless_bounds=(best.lower, best.mean),
        memoryless_stuck_found=best.stuck,
        stuck_cap=best.cap,
    )


def _with_stochastic(
    profile: Profile, maze: Maze, world: World, deterministic: Memoryless, effort: float
) -> Profile:
    steps: float | None = deterministic.mean
    if steps != profile.phi_star:
        found = best_stochastic_memoryless(maze, world, deterministic, effort)
        steps = found.cost if found else None
    # φ* takes no risk of an enemy, and a memoryless policy may, so they cannot always be compared.
    return _with_gap(profile, steps, None if profile.hidden_enemies else profile.phi_star)


def _with_gap(profile: Profile, steps: float | None, phi_star: float | None) -> Profile:
    gap = steps / phi_star if steps and phi_star else None
    return replace(profile, stochastic_memoryless_steps=steps, memory_gap=gap)


def _with_noise_or_cap(
    profile: Profile, problem: MazeProblem, found: Yardsticks | None, effort: float
) -> Profile:
    """The profile with the measures that allow for those."""
    profile = replace(profile, **problem.noise._asdict(), cap=problem.conditions.cap)
    if found is None:
        informed, cap = informed_mean(problem, effort)
        return replace(
            profile, informed_steps=informed, stuck_cap=cap if problem.has_enemies else None
        )
    steps = found.memoryless
    if steps is None and found.is_exact:
        steps = capped_memoryless(problem, effort)
    profile = replace(
        profile,
        stuck_cap=found.cap if problem.has_enemies else None,
        informed_steps=found.informed,
        phi_star=found.phi_star,
        phi_star_bounds=found.bounds,
    )
    # A memoryless policy that is as good as the best plan leaves no gap.
    is_best = found.phi_star and steps and steps <= found.upper * (1 + 1e-9)
    return _with_gap(profile, steps, steps if is_best else found.phi_star)


def _with_q_learning(profile: Profile, world: World, measuring: Measuring) -> Profile:
    protocol = protocol_for(world, measuring.alpha, measuring.gamma, measuring.effort)
    totals, stuck, trials = [], [], []
    for run in seeded_runs(world, protocol, measuring.seed, range(measuring.q_runs)):
        steps = at_starts(world, run.steps)
        totals.append(int(steps.sum(dtype=np.int64)))
        stuck.append(np.mean(steps == protocol.stuck_cap))
        trials.append(run.trials)
    median = float(np.median(totals))
    shortest = total_distance(world)
    return replace(
        profile,
        phi_q=median / start_count(world),
        psi=median / shortest,
        psi_range=(min(totals) / shortest, max(totals) / shortest),
        q_learning=QLearning(
            runs=measuring.q_runs,
            seed=measuring.seed,
            alpha=measuring.alpha,
            gamma=measuring.gamma,
            effort=measuring.effort,
            trials=min(trials),
            trial_cap=protocol.trial_cap,
            stuck_cap=protocol.stuck_cap,
            stuck_share=float(np.mean(stuck)),
        ),
    )
