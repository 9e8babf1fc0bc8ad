"""Bayesian estimation, and tests of ranks."""
