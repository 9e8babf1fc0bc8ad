"""Learners, the trial loop that they share, and the measuring of a frozen policy."""
