"""Agents as users might write them, rightly and wrongly."""

import os
import random
import subprocess
import sys
import threading
import time
from collections import defaultdict


class Fixed:
    """Always makes one move."""

    def __init__(self, actions, rng, move=2):
        self.actions, self.rng, self.move = actions, rng, move

    def act(self, percept, explore):
        return self.move

    def learn(self, percept, action, reward, result, terminated):
        pass


class Wanderer(Fixed):
    def act(self, percept, explore):
        return self.rng.integers(self.actions)


class Pacer(Fixed):
    """Goes east to the wall, and then west: it needs its memory of the trial."""

    def start(self):
        self.move = 2

    def act(self, percept, explore):
        self.move = 6 if percept[2] == 1 else self.move
        return self.move


class Learner:
    def __init__(self, actions, rng, alpha=0.2, pause=0.0):
        self.actions, self.rng, self.alpha = actions, rng, alpha
        self.values = defaultdict(lambda: [0.0] * actions)
        time.sleep(pause)

    def act(self, percept, explore):
        values = self.values[percept]
        return int(self.rng.integers(self.actions)) if explore else values.index(max(values))

    def learn(self, percept, action, reward, result, terminated):
        target = reward + (0 if terminated else 0.7 * max(self.values[result]))
        self.values[percept][action] += self.alpha * (target - self.values[percept][action])

    def rules(self):
        return self.values.items()


class Fragile(Wanderer):
    def __init__(self, actions, rng):
        super().__init__(actions, rng)
        print("chatter")
        self.doomed = rng.random() < 0.5

    def learn(self, percept, action, reward, result, terminated):
        return 1 / (not self.doomed)


class Crashing(Fixed):
    def act(self, percept, explore):
        os._exit(3)


class Exiting(Fixed):
    def learn(self, percept, action, reward, result, terminated):
        sys.exit(0)


class Aborting(Fixed):
    def start(self):
        os.abort()


class Interrupting(Fixed):
    def start(self):
        raise KeyboardInterrupt


class Hanging(Fixed):
    def start(self):
        time.sleep(1000)


class Spawning(Hanging):
    def start(self):
        self.helper = subprocess.Popen(["sleep", "1000"])
        print("spawned")
        super().start()


class Needy(Fixed):
    """Fails for a reason that is outside its code."""

    def start(self):
        os.environ["NEEDED"]


class Unloadable:
    """It can be pickled, but not unpickled."""

    def __reduce__(self):
        return int, ("nothing",)


class Meddling(Fixed):
    """Leaves its folder, and prints as C does."""

    def __init__(self, actions, rng):
        super().__init__(actions, rng)
        os.chdir(os.pardir)
        os.write(1, b"native chatter\n")


class Doubting(Fixed):
    def knows(self, percept, action, result):
        return "no"


class Lazy(Learner):
    """A deep copy shares the lambda, and so draws from the original's generator."""

    def __init__(self, actions, rng):
        super().__init__(actions, rng)
        self.values = defaultdict(lambda: self.rng.random(actions).tolist())


class Unseeded(Fixed):
    def act(self, percept, explore):
        return random.randrange(self.actions)


class Sharing(Learner):
    table = defaultdict(lambda: [0.0] * 8)  # noqa: RUF012

    def __init__(self, actions, rng):
        super().__init__(actions, rng)
        self.values = Sharing.table


class Locked(Learner):
    def start(self):
        self.lock = threading.Lock()


class Native(Learner):
    def __deepcopy__(self, memo):
        os.abort()


class OwnPolicy(Native):
    def frozen_policy(self):
        def policy(percept, last_action, memory):
            values = self.values.get(percept, [0])
            return values.index(max(values)), None

        return policy


class Counting(Fixed):
    def rules(self):
        return 3


class Wordy(Fixed):
    def act(self, percept, explore):
        return "north"


class Misshapen:
    def __init__(self):
        pass

    def act(self, percept):
        return 0
