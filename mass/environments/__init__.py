"""Mazes, POMDP files and other problems as environments for learners."""
