"""The cartographer where the world is not deterministic: its map is a hidden Markov model."""
