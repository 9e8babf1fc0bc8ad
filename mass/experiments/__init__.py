"""Judging learners: tasks, runs, stored results, and their execution."""
