"""Mazes typed as text."""
