"""Mazes in the formats of other tools."""
