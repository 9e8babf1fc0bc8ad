"""A problem: a world, its conditions and its objective."""
