"""The published mazes, one native file each. Installed as ``mass.mazes``."""
