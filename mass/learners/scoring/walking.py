"""These are in `python.py`."""

from mass.learners.scoring.python import PolicyAgent, Walker, checked_action, generator_states

__all__ = ["PolicyAgent", "Walker", "checked_action", "generator_states"]
