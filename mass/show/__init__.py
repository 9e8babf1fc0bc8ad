"""Mazes, measures and results as maps, tables, charts and pages."""
