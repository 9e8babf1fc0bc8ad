"""Recipes of benchmark sets, in TOML. Installed as ``mass.recipes``."""
