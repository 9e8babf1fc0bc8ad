"""Mazes in workbooks and arrays."""
