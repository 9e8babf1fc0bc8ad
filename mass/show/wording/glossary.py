"""What each term means, for a reader who knows reinforcement learning.

A web page gives a meaning whole. The notes below a table of text give only its first sentence.
"""

from collections.abc import Iterable, Mapping
from typing import Final

from mass.experiments.run import BAND, WINDOW
from mass.show.tables.table import Definitions

PSI: Final = "learning complexity ψ"
GAP: Final = "memory gap"
DETOUR: Final = "cost of look-alikes"
CONFLICTS: Final = "share in conflict"
DISTANCE: Final = "mean distance φ"

_MEMORY: Final = {
    "states to arrive": "The fewest memory states of a deterministic agent that always arrives.",
    "states to be optimal": "The fewest memory states of a deterministic agent that is optimal.",
    "bits to be optimal": "The bits of memory that are needed to be optimal. The measure is "
    "Littman's.",
    "window to arrive": "The fewest latest percepts from which a deterministic policy always "
    "arrives. Before the start they are blank.",
    "window to be optimal": "The fewest latest percepts from which a deterministic policy is "
    "optimal. It is how many frames to stack.",
}
_MEMORY_COLUMNS: Final = _MEMORY | {
    "to arrive": _MEMORY["states to arrive"],
    "to be optimal": _MEMORY["states to be optimal"],
    "h": _MEMORY["bits to be optimal"],
}
_STUCK = (
    "The share of starts from which the trained Q-learner never reaches food, over all its runs "
    "together."
)

# By the names in `statements.py`.
MEASURES: Final = {
    "size": "Width times height, with any surrounding wall. Small, medium and large are classes "
    "of size, and say nothing of difficulty.",
    "empty cells": "The cells on which an agent can stand.",
    "starts": "The cells in which a trial (an episode) can begin.",
    "obstacles": "Inner walls and partitions, and half of any surrounding wall, as the papers "
    "count them. So it need not be the number of wall cells on the map.",
    "density": "Obstacles as a share of the maze's area, less half of any surrounding wall.",
    "possible moves": "Pairs of an empty cell and a move that leads onto an empty cell or food.",
    "type": "The worst kind of look-alikes in the maze. Pseudo: the same best move and the same "
    "distance to food. I: the same move, different distances. II: different moves, different "
    "distances. III: different moves, the same distance.",
    "aliasing cells": "Cells that look like another. That is, they give the same percept.",
    "aliasing states": "Percepts that two or more cells give. Each has a number on the first map.",
    "highest valency": "The most cells that give one and the same percept.",
    "predictive mismatch": "Look-alike cells in a group where one move can lead to different "
    "percepts. A learner that predicts its next percept can notice these.",
    "chains": "Groups of two or more aliasing cells that lie next to one another, so that an agent "
    "can be unsure where it is for several steps.",
    "communicating cells": "Look-alikes that can be entered from one and the same cell, so that "
    "remembering the last percept does not tell them apart.",
    "generalisation": "What the chosen sensor costs, against seeing every neighbour. Beneficial: "
    "it adds harmless look-alikes at most. Mixed: it adds type I. Over-general: it adds type II or "
    "III.",
    "fewest neighbours": "The fewest neighbours that add no type II or III aliasing. An agent that "
    "saw only these would confuse no further cells that need different moves. It may still need "
    "more steps, since it has less to tell where it is.",
    "mean distance": "Mean steps to food of an agent that knows where it is. They are those of "
    "the shortest routes, averaged over the starts.",
    "max steps": "Steps of the shortest route from the farthest start.",
    "informed steps": "The fewest expected steps, under these conditions, of an agent that knows "
    "where it is.",
    "true optimum": "Least steps of any agent with these percepts. This is the optimum, as a mean "
    "over the starts, however much the agent remembers.",
    "the other measures": "These are defined only for a maze without noise.",
    "alias-expected": "Steps of an agent that assumes it is in the look-alike nearest to food. It "
    "knows the map, and keeps that assumption until it is sure where it is. These alias-expected "
    "steps are what the literature quotes as optimal, and are never below φ*.",
    "stochastic memoryless": "Steps of the best memoryless policy found with a chance of each move "
    "for each percept. Its random moves can break a loop.",
    "memory gap": "The steps of the best policy found without memory, over the optimum's. At 1, "
    "memory saves nothing.",
    "deterministic memoryless": "The mean steps of the best policy that always makes the same move "
    "on the same percept.",
    "its stuck starts": "The starts from which that deterministic policy never reaches food.",
    **_MEMORY,
    "Wilson's class": "It is 1 if an agent can be optimal without memory, and otherwise 2.",
    "steps once trained": "The mean steps to food of a tabular Q-learner over percepts, acting "
    "greedily after its training.",
    "learning complexity": "The steps of a trained Q-learner without memory, over those of the "
    "shortest routes. 1 is perfect. A large value mostly counts starts from which it never "
    "arrives.",
    "stuck starts": _STUCK + " The maps show one run, which may have more or fewer.",
    "training trials": "The episodes in each run. α is the learning rate and γ the discount.",
}

# By the names in `pomdps.py`.
POMDP_MEASURES: Final = {
    "states": "The situations that the world can be in. The agent is not told which.",
    "actions": "What the agent can choose among at each step.",
    "observations": "What the agent can be shown after an action.",
    "discount": "What a reward is multiplied by for each step that it is delayed.",
    "first look": "The agent is shown an observation of the start before its first action.",
    "absorbing ends": "A state that leads only to itself ends the episode, and so pays nothing.",
    "conflicting states": "States that can look alike, although no one action is best in all of "
    "them.",
    "informed value": "The value of the start to an agent that knows the state. A value is an "
    "expected discounted reward.",
    "optimum": "The most reward that any policy can expect, or proven bounds on it. The policy has "
    "only the observations, but may remember them all.",
    "memoryless": "The value of the best stochastic policy found that has no memory. It acts on "
    "the latest observation alone.",
    "cap": "The steps after which an episode ends.",
    "unseen": "The estimated chance that a start or a step does what none in the sample did.",
    "mean distance": "The least mean steps to the goal of an agent that knows the state.",
    "true optimum": "The least mean steps of any policy. It has only the observations, but may "
    "remember them all.",
    "success": "The best chance of arriving. The quickest policy may take more risk.",
    "memoryless steps": "The mean steps of the best policy found that has no memory. It may be "
    "stochastic.",
    "its success": "That policy's chance of arriving.",
    "memory gap": "How many times the optimum's steps that policy takes.",
    **_MEMORY,
}

# Each of the …_COLUMNS is by the headings of a table.
MAZE_COLUMNS: Final = {
    "size": "Width by height, with any surrounding wall.",
    "empty": MEASURES["empty cells"],
    "left out": "Cells that cannot reach food.",
    "δ": "Density of obstacles. " + MEASURES["density"],
    "φ": MEASURES["mean distance"],
    "max": MEASURES["max steps"],
    "type": MEASURES["type"],
    "aliased": MEASURES["aliasing cells"],
    "ν": MEASURES["highest valency"] + " It is called the highest valency.",
    "φ′": MEASURES["alias-expected"],
    "φ*": MEASURES["true optimum"],
    "informed steps": MEASURES["informed steps"],
    "stochastic": MEASURES["stochastic memoryless"],
    "gap": MEASURES["memory gap"],
    "deterministic": MEASURES["deterministic memoryless"],
    "stuck starts": MEASURES["its stuck starts"],
    **_MEMORY_COLUMNS,
    "class": "Wilson's class, 1 if an agent can be optimal without memory and otherwise 2.",
    "generalisation": MEASURES["generalisation"],
    "smallest sensor": MEASURES["fewest neighbours"],
    "ψ": "Learning complexity, in the median run. " + MEASURES["learning complexity"],
    "range": "The lowest and the highest ψ of the runs.",
    "Q stuck": _STUCK,
    "read as": "The file's format, the moves, and whether the edges wrap round.",
    "with": "Its noise and its cap.",
}

POMDP_COLUMNS: Final = POMDP_MEASURES | {
    **_MEMORY_COLUMNS,
    "γ": "Discount. " + POMDP_MEASURES["discount"],
    "conflicts": POMDP_MEASURES["conflicting states"],
    "φ": POMDP_MEASURES["mean distance"],
    "φ*": POMDP_MEASURES["true optimum"],
    "no memory": POMDP_MEASURES["memoryless steps"],
    "needs memory": "Whether it is proven that no policy without memory is optimal, or one was "
    "found that is.",
}

# The measures by which a maze is set beside the published ones.
STANDINGS: Final = {
    GAP: MEASURES["memory gap"],
    PSI: MEASURES["learning complexity"],
    DETOUR: "The optimum's steps, over those of an agent that knows where it is. At 1, finding "
    "out where one is costs nothing.",
    CONFLICTS: "The share of empty cells that look like another which needs a different move.",
    DISTANCE: MEASURES["mean distance"] + " Distant food is slow to find by exploring.",
}

METRICS: Final = {
    "correctness": "mean steps to food once training is over and learning is frozen",
    "value": "expected discounted reward once training is over and learning is frozen",
    "knowledge": "share of moves whose outcome is predicted once training is over",
    "reward": "reward of a trial at the end of training",
}

RESULT_COLUMNS: Final = {
    "c": "Mean steps to food with learning frozen. This is called correctness, and is taken once "
    "training is over. Lower is better.",
    "online": "Mean steps of the last trials, still learning.",
    "φ′": MEASURES["alias-expected"],
    "φ*": MEASURES["true optimum"],
    "informed steps": MEASURES["informed steps"] + " Meeting an enemy counts as the cap.",
    "c≤φ′": "Runs with c at most φ′. That is the papers' test of success, and they call such a "
    "run optimal.",
    "c=φ*": "Runs that reach the true optimum, with every walk arriving.",
    "solved": "Runs with c at most φ′, or what AgentP scores with a perfect map.",
    "c/φ*": "Those steps over the optimum's. 1 is perfect.",
    "optimum": POMDP_MEASURES["optimum"],
    "memoryless": POMDP_MEASURES["memoryless"],
    "value": "Expected discounted reward with learning frozen. Higher is better.",
    "env steps": "Steps in the environment that a run's training took. They are its cost.",
    "cut": "The share of the frozen policy's walks that were stopped at the cap. Each counts as "
    "that many steps, or earns no more reward.",
    "fell": "The share of the frozen policy's walks that ended on an enemy or in a hole. Each "
    "counts as many steps as the cap.",
    "converged": f"Runs in which c settled, changing by at most {BAND:.0%} over {WINDOW} trials "
    "with every start arriving.",
    "at trial": "When those runs converged. It cannot be before the first measurement.",
    "rules": "The size of what was learnt: classifiers, or entries of a table.",
    "steps kept": "Steps of experience that the agent remembers, apart from its rules.",
    "knowledge": "The share of moves whose outcome is predicted.",
    "general": "The share of wildcards in conditions. It says how far the rules generalise.",
    "reward": "Of a trial, at the end.",
    "ms/trial": "Milliseconds that a trial took, by the clock.",
    "failed": "Runs that raised an error, crashed or ran out of time, left out of the rest.",
}

LEADER_COLUMNS: Final = {
    "95% interval": "Student's confidence interval for that mean.",
    "env steps": "The environment steps that a run of that agent took, on average.",
    "optimum": "The best that any agent can do with these observations, however much it "
    "remembers. Two figures are proven bounds.",
    "p-value": "That of its weakest lead over another agent: one-sided, and for that pair alone.",
    "lead": "Clear if its lead over every other agent is significant at the 5% level, allowing for "
    "every pair on every task here.",
}

MAPS: Final = {
    "aliasing": "Which cells look alike. Those with one number give the same percept, and the "
    "colour is the type of their aliasing.",
    "steps": "The fewest steps from each cell to food.",
    "policy": "Every move that begins a shortest route. Trouble starts where look-alikes have no "
    "arrow in common.",
    "memoryless": "The best policy with one fixed move for each percept. From a stuck cell it "
    "loops for ever, or meets an enemy.",
    "stochastic": "The best policy found that has no memory but may choose at random, which can "
    "break such loops.",
    "q-steps": "The steps that the trained Q-learner takes from each cell, acting greedily.",
    "q-values": "That Q-learner's value of each move, on that side of the cell. Look-alikes share "
    "their values.",
}


def in_brief(meanings: Mapping[str, str], headings: Iterable[str]) -> Definitions:
    """The first sentence on each of these columns, as a note below a table.

    >>> in_brief(MAZE_COLUMNS, ["δ", "h"])
    'δ: density of obstacles. h: the bits of memory that are needed to be optimal.'
    """

    def brief(heading: str) -> str:
        first = meanings[heading].partition(". ")[0].removesuffix(".")
        is_name = first.split()[0].endswith("'s")
        return f"{heading}: {first if is_name else first[0].lower() + first[1:]}."

    return Definitions(" ".join(map(brief, headings)))
