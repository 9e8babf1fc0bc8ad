"""A maze as a POMDP, and as the spaces of a learner."""

import numpy as np

from mass.defaults import FOOD_REWARD
from mass.maze.cells import EMPTY, SYMBOLS, headings_of, move_names
from mass.maze.maze import Maze
from mass.maze.noise import NO_NOISE, Noise
from mass.maze.sensors import points_of, sight_of
from mass.maze.views import kinds_shown, views
from mass.maze.world import World, stuck_cap
from mass.pomdp.model import POMDP, UNSEEN, Spaces, deterministic_pomdp, with_noise, with_starts


def maze_pomdp(
    maze: Maze,
    world: World,
    noise: Noise = NO_NOISE,
    food_reward: float = FOOD_REWARD,
    enemy_reward: float = 0.0,
    step_reward: float = 0.0,
) -> POMDP:
    """Its states are the world's cells."""
    empty = len(world.successor)
    is_food = world.distance == 0
    reward = np.where(is_food, float(food_reward), float(enemy_reward))
    reward[:empty] = step_reward
    # Food and enemies have views of their own, for learners that predict the next percept.
    terminal = np.arange(empty, len(is_food))
    observation = np.append(world.observation[:empty], terminal - empty + len(world.percept_key))
    percepts = views(maze, world, np.append(world.members[world.first_member[:-1]], terminal))
    pomdp = deterministic_pomdp(world.successor, reward, is_food, observation, percepts)
    pomdp = with_starts(pomdp, np.flatnonzero(world.is_start))
    return with_noise(pomdp, noise, kinds_shown(maze), headings_of(maze.moves))


def steps_pomdp(maze: Maze, world: World, noise: Noise = NO_NOISE) -> POMDP:
    """The same, where each step costs 1 and a step onto an enemy the stuck cap."""
    return maze_pomdp(maze, world, noise, -1, -stuck_cap(world), -1)


def maze_spaces(maze: Maze) -> Spaces:
    moves = move_names(maze.moves)
    points = points_of(maze.sensor, maze.moves)
    ahead = [points.index(move) if move in points else UNSEEN for move in moves]
    beside = [(UNSEEN, UNSEEN)] * maze.moves
    for diagonal in range(1, 8, 2) if maze.corners == "blocked" else ():
        beside[diagonal] = ahead[diagonal - 1], ahead[(diagonal + 1) % 8]
        if UNSEEN in beside[diagonal] or maze.partitions is not None:
            ahead[diagonal] = UNSEEN  # What blocks it may be out of sight.
    attributes = len(sight_of(maze.sensor, maze.moves, maze.toroidal).places)
    symbols = [kinds_shown(maze)] * attributes
    everywhere = not maze.starts or len(maze.starts) == np.count_nonzero(maze.cells == EMPTY)
    return Spaces(moves, symbols, len(SYMBOLS), ahead, SYMBOLS, beside, everywhere)
