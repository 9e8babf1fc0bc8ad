"""Planning where moves or percepts are uncertain: noisy mazes, and any finite POMDP."""
