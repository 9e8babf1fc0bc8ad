"""Mazes as environments for learners."""
