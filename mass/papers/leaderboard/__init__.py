"""Every learner on every built-in maze, ranked."""
