"""Measures and results in words."""
