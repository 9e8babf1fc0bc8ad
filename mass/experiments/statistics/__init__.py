"""Estimates, tests and ranks by which agents are compared."""
