"""Maze files: text in many dialects, and bitmaps."""
