"""Small worlds as their users would write them: step functions and Gymnasium environments."""

import gymnasium
from gymnasium import spaces

import mass

DOOR_ACTIONS = ["west", "east", "up", "down"]


def doors_step(state, action):
    """A corridor of five cells, with a sign at the west end that tells which door has the prize."""
    cell, prize = state
    if action in ("up", "down"):
        return [(1, state, float(cell == 4 and action == prize), cell == 4)]
    return [(1, (min(max(cell + (1 if action == "east" else -1), 0), 4), prize), 0, False)]


def doors_observe(state):
    cell, prize = state
    return {0: prize, 4: "doors"}.get(cell, "corridor")


def doors(step=doors_step, observe=doors_observe, **keywords):
    start = {(2, "up"): 0.5, (2, "down"): 0.5}
    return mass.POMDPModel.from_function(start, step, observe, DOOR_ACTIONS, **keywords)


class Doors(gymnasium.Env):
    """The same as an environment. A move fails with the chance `slip`."""

    observation_space = spaces.Discrete(4)
    action_space = spaces.Discrete(4)
    SHOWN = ("corridor", "doors", "up", "down")

    def __init__(self, slip=0.0):
        self.slip = slip

    def draw_prize(self):
        return self.np_random.choice(["up", "down"]).item()

    def slips(self):
        return self.slip and self.np_random.random() < self.slip

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = 2, self.draw_prize()
        self.steps = 0
        return self.shown(), {}

    def shown(self):
        return self.SHOWN.index(doors_observe(self.state))

    def step(self, action):
        self.steps += 1
        [(_, state, reward, terminated)] = doors_step(self.state, DOOR_ACTIONS[action])
        if terminated or not self.slips():
            self.state = state
        return self.shown(), reward, terminated, False, {}


def whole_state(env):
    return env.unwrapped.state


def episode(policy, env, seed):
    """Its steps and its reward, in the real environment."""
    observation, _ = env.reset(seed=seed)
    action = memory = None
    steps = earned = 0
    while True:
        action, memory = policy(observation, action, memory)
        observation, reward, terminated, truncated, _ = env.step(action)
        steps += 1
        earned += reward
        if terminated or truncated:
            return steps, earned
